package verify_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/verify"
)

func ExampleOrderConditions() {
	// Kutta's third-order method has A[2] = {-1, 2}.
	mistyped := &ode.Tableau{
		Name: "Kutta3", Order: 3,
		C: []float64{0, 0.5, 1},
		A: [][]float64{{}, {0.5}, {2, -1}},
		B: []float64{1.0 / 6, 2.0 / 3, 1.0 / 6},
	}
	_, err := verify.OrderConditions(mistyped)
	fmt.Println(err)
	// Output:
	// verify: the step of Kutta3: order 2, not 3: the condition of tree [[τ]] is missed by 0.25
}

func ExampleConvergence() {
	o, err := verify.Convergence(context.Background(), verify.Kepler(), ode.RK4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("order %.1f, interpolant %.1f\n", o.Step, o.Dense)
	// Output:
	// order 4.0, interpolant 3.0
}

func ExampleGradient() {
	f := func(x []float64) (float64, error) { return x[0] * math.Sin(x[1]), nil }
	x := []float64{2, 1}
	grad := []float64{math.Sin(x[1]), math.Cos(x[1])} // lacks a factor x[0]
	worst, err := verify.Gradient(f, x, grad, 1e-6)
	if err != nil {
		fmt.Printf("entry %d is %.4f, not %.4f\n", worst.Col, worst.Measured, worst.Given)
	}
	// Output:
	// entry 1 is 1.0806, not 0.5403
}

func ExampleFlow() {
	// Euler steps for y′ = y from 0 to 1.
	flow := verify.Flow{
		Layers: func(_ context.Context, n int) ([]float64, error) {
			return []float64{math.Pow(1+1/float64(n), float64(n))}, nil
		},
		Cutoffs: []float64{math.E},
	}
	ctx := context.Background()
	e, err := flow.Compare(ctx, 10)
	if err != nil {
		log.Fatal(err)
	}
	n, err := flow.LayersNeeded(ctx, 1e-3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("10 layers: %.3f, extrapolated %.3f; 0.001 needs %d\n", e.Step, e.Extrapolated, n)
	// Output:
	// 10 layers: 0.046, extrapolated 0.002; 0.001 needs 500
}
