package ode

// Heun is the explicit trapezoidal rule, of order 2, with an Euler step as its
// error estimate.
//
// K. Heun, Neue Methode zur approximativen Integration der
// Differentialgleichungen einer unabhängigen Veränderlichen, Z. Math. Phys. 45
// (1900) 23–38.
var Heun = &Tableau{
	Name:  "Heun",
	Order: 2,
	C:     []float64{0, 1},
	A:     [][]float64{{}, {1}},
	B:     []float64{0.5, 0.5},

	EOrder: 1,
	E:      []float64{-0.5, 0.5},

	DenseOrder: 2,
}
