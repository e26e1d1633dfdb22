package ode

// Euler is the explicit Euler method, of order 1. It has no error estimate and
// so needs [Settings.Grid].
//
// E. Hairer, S. P. Nørsett and G. Wanner, Solving Ordinary Differential
// Equations I, 2nd ed., Springer (1993), section I.7.
var Euler = &Tableau{
	Name:  "Euler",
	Order: 1,
	C:     []float64{0},
	A:     [][]float64{{}},
	B:     []float64{1},

	DenseOrder: 1,
}
