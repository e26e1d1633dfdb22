package shear_test

import (
	"context"
	"fmt"
	"log"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

func ExampleSolve() {
	for _, s := range []*shear.Settings{nil, {Layers: 10}} {
		eta, err := shear.Solve(context.Background(), metricfn.Schwarzschild(), []float64{0.5, 1}, s)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.8f\n", eta)
	}
	// Output:
	// [(1.15136463+0.35517455i) (1.64742631+0.59438210i)]
	// [(1.15797288+0.34951172i) (1.73124090+0.62159449i)]
}

// The derivative of η(1) by the charge of a Reissner–Nordström black hole.
func ExampleNewFlow() {
	f := metricfn.ReissnerNordstrom(1)
	flow, err := shear.NewFlow(f, nil)
	if err != nil {
		log.Fatal(err)
	}
	solver, err := adjoint.New(flow.System, flow.From, flow.To, &adjoint.Settings{ODE: flow.ODE})
	if err != nil {
		log.Fatal(err)
	}
	eta, byCharge := make([]float64, 2), make([]float64, 2)
	if err := solver.Jacobian(context.Background(), eta, byCharge, nil, f.Params(), []float64{1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f %.4f\n", eta, byCharge)
	// Output: [1.6968 0.5454] [0.1038 -0.0962]
}

func ExampleModes() {
	modes, err := shear.Modes(metricfn.Schwarzschild(), 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f %.6f\n", modes[0].Omega, modes[1].Omega)
	// Output: (1.849421-2.663853i) (3.161257-4.916418i)
}
