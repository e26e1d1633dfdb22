package ode

// RK4 is the classical Runge–Kutta method of order 4. It has no error estimate
// and so needs [Settings.Grid].
//
// W. Kutta, Beitrag zur näherungsweisen Integration totaler
// Differentialgleichungen, Z. Math. Phys. 46 (1901) 435–453.
var RK4 = &Tableau{
	Name:  "RK4",
	Order: 4,
	C:     []float64{0, 0.5, 0.5, 1},
	A:     [][]float64{{}, {0.5}, {0, 0.5}, {0, 0, 1}},
	B:     []float64{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6},

	DenseOrder: 3,
}
