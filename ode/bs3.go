package ode

// BS3 is the Bogacki–Shampine pair of orders 3 and 2. It suits tolerances above
// about 1e-3.
//
// P. Bogacki and L. F. Shampine, A 3(2) pair of Runge–Kutta formulas, Appl.
// Math. Lett. 2 (1989) 321–325.
var BS3 = &Tableau{
	Name:  "BS3",
	Order: 3,
	C:     []float64{0, 0.5, 0.75},
	A:     [][]float64{{}, {0.5}, {0, 0.75}},
	B:     []float64{2.0 / 9, 1.0 / 3, 4.0 / 9},

	EOrder: 2,
	E:      []float64{-5.0 / 72, 1.0 / 12, 1.0 / 9, -1.0 / 8},

	DenseOrder: 3,
}
