package sym_test

import (
	"context"
	"fmt"
	"log"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// The Lane–Emden equation θ″ + 2θ′/ξ + θ⁵ = 0 is singular at the centre, ξ = 0.
// Its regular solution with θ(0) = 1 is 1/√(1 + ξ²/3).
func ExampleSystem_Regular() {
	star := sym.System{
		States: 2,
		Start:  func(y0 []sym.Real, _ sym.Real, _, _ []sym.Real) { y0[0] = sym.Const(1) },
		Slope: func(dydt []sym.Real, xi sym.Real, y, _, _ []sym.Real) {
			dydt[0] = y[1]
			dydt[1] = y[1].Scale(2).Div(xi).Add(y[0].Pow(5)).Neg()
		},
	}
	batch, err := ode.NewBatch(star.Regular(0), 1e-8, 3, nil)
	if err != nil {
		log.Fatal(err)
	}
	end := make([]float64, 2)
	if err := batch.Solve(context.Background(), end, nil, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("θ(3) = %.8f\n", end[0])
	// Output: θ(3) = 0.50000000
}
