package adjoint_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// The decay y′ = −ky is differentiated by its rate and by its initial state.
func ExampleSolver_Gradient() {
	decay := sym.System{
		States: 1, Params: 1, Inputs: 1,
		Slope: func(dydt []sym.Real, _ sym.Real, y, k, _ []sym.Real) { dydt[0] = k[0].Mul(y[0]).Neg() },
	}
	solver, err := adjoint.New(decay, 0, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	k, y0 := []float64{math.Ln2}, []float64{3}
	dk, dy0 := make([]float64, 1), make([]float64, 1)
	loss, err := solver.Gradient(context.Background(), dk, dy0, k, y0, func(_ int, y, grad []float64) float64 {
		grad[0] = 2 * y[0]
		return y[0] * y[0]
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y(1)² = %.6f, by k %.6f, by y0 %.6f\n", loss, dk[0], dy0[0])
	// Output: y(1)² = 2.250000, by k -4.500000, by y0 1.500000
}

// A network learns the spiral y′ = A y³ of Chen et al. (arXiv:1806.07366) from
// short pieces of one trajectory.
func Example_neuralODE() {
	ctx := context.Background()
	const pieces, dt = 96, 0.05
	spiral := func(_ float64, y, dydt []float64) {
		a, b := y[0]*y[0]*y[0], y[1]*y[1]*y[1]
		dydt[0], dydt[1] = -0.1*a-2*b, 2*a-0.1*b
	}
	times := floats.Span(make([]float64, pieces+1), 0, pieces*dt)
	data, err := ode.Solve(ctx, spiral, 0, times[pieces], []float64{1, 0}, &ode.Settings{Times: times})
	if err != nil {
		log.Fatal(err)
	}
	var starts []float64 // each piece is a member
	for _, y := range data.Y[:pieces] {
		starts = append(starts, y...)
	}

	net, err := metricfn.NewNetwork(1, 2, 16, 2)
	if err != nil {
		log.Fatal(err)
	}
	p := net.Params()
	solver, err := adjoint.New(sym.System{
		States: 2, Params: len(p), Inputs: 2,
		Slope: func(dydt []sym.Real, _ sym.Real, y, p, _ []sym.Real) {
			copy(dydt, net.Forward([]sym.Real{y[0].Pow(3), y[1].Pow(3)}, p))
		},
	}, 0, dt, &adjoint.Settings{ODE: ode.Settings{Method: ode.Tsit5, RelTol: 1e-4, AbsTol: 1e-4}})
	if err != nil {
		log.Fatal(err)
	}
	misfit := func(piece int, y, grad []float64) float64 {
		floats.SubTo(grad, y, data.Y[piece+1])
		return floats.Dot(grad, grad) / 2
	}

	adam, grad := fit.Adam{Rate: 0.02}, make([]float64, len(p))
	var losses []float64
	for range 400 {
		loss, err := solver.Gradient(ctx, grad, nil, p, starts, misfit)
		if err == nil {
			err = adam.Step(p, grad)
		}
		if err != nil {
			log.Fatal(err)
		}
		losses = append(losses, loss)
	}
	fmt.Println("the loss fell a thousandfold:", floats.Min(losses) < losses[0]/1000)
	// Output: the loss fell a thousandfold: true
}
