package ode_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/holode/holode/ode"
)

func oscillator(_ float64, y, dydt []float64) { dydt[0], dydt[1] = y[1], -y[0] }

func ExampleSolve() {
	sol, err := ode.Solve(context.Background(), oscillator, 0, 3, []float64{1, 0}, &ode.Settings{Times: []float64{1, 2, 3}})
	if err != nil {
		log.Fatal(err)
	}
	for i, t := range sol.T {
		fmt.Printf("cos %v = %.6f\n", t, sol.Y[i][0])
	}
	// Output:
	// cos 1 = 0.540302
	// cos 2 = -0.416147
	// cos 3 = -0.989992
}

func ExampleSolution_At() {
	sol, err := ode.Solve(context.Background(), oscillator, 0, 3, []float64{1, 0}, &ode.Settings{Dense: true})
	if err != nil {
		log.Fatal(err)
	}
	y := make([]float64, 2)
	if err := sol.At(y, math.Pi/3); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f\n", y)
	// Output:
	// [0.500000 -0.866025]
}

// A ball loses half its speed at each bounce.
func ExampleEvent() {
	fall := func(_ float64, y, dydt []float64) { dydt[0], dydt[1] = y[1], -2 }
	settings := &ode.Settings{Events: []ode.Event{{
		Func:     func(_ float64, y []float64) float64 { return y[0] },
		Terminal: true,
	}}}
	t, y := 0.0, []float64{1, 0}
	for range 4 {
		sol, err := ode.Solve(context.Background(), fall, t, 10, y, settings)
		if err != nil {
			log.Fatal(err)
		}
		t, y = sol.End, sol.Final
		y[1] /= -2
		fmt.Printf("impact at %.6f\n", t)
	}
	// Output:
	// impact at 1.000000
	// impact at 2.000000
	// impact at 2.500000
	// impact at 2.750000
}

// Robertson's reaction is stiff, and the default method says so.
func ExampleRadau() {
	reaction := func(_ float64, y, dydt []float64) {
		slow, fast := 0.04*y[0]-1e4*y[1]*y[2], 3e7*y[1]*y[1]
		dydt[0], dydt[1], dydt[2] = -slow, slow-fast, fast
	}
	ctx, y0 := context.Background(), []float64{1, 0, 0}
	sol, err := ode.Solve(ctx, reaction, 0, 1e11, y0, nil)
	if errors.Is(err, ode.ErrStiff) {
		sol, err = ode.Solve(ctx, reaction, 0, 1e11, y0, &ode.Settings{Method: ode.Radau{}, RelTol: 1e-6, AbsTol: 1e-16})
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4g\n", sol.Final)
	// Output:
	// [2.083e-08 8.333e-14 1]
}

func ExampleComplex() {
	turn := ode.Complex(func(_ float64, y, dydt []complex128) { dydt[0] = 1i * y[0] })
	sol, err := ode.Solve(context.Background(), turn, 0, math.Pi/6, ode.AsReal([]complex128{1}), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f\n", ode.AsComplex(sol.Final))
	// Output:
	// [(0.866025+0.500000i)]
}

func ExampleTableau() {
	midpoint := &ode.Tableau{Order: 2, C: []float64{0, 0.5}, A: [][]float64{{}, {0.5}}, B: []float64{0, 1}}
	grow := func(_ float64, y, dydt []float64) { dydt[0] = y[0] }
	sol, err := ode.Solve(context.Background(), grow, 0, 1, []float64{1}, &ode.Settings{Method: midpoint, Grid: []float64{0, 0.5, 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sol.T, sol.Y)
	// Output:
	// [0 0.5 1] [[1] [1.625] [2.640625]]
}

func ExampleStepper() {
	s, err := ode.NewStepper(oscillator, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	err = s.Reset(0, math.Pi, []float64{1, 0})
	for err == nil && !s.Done() {
		err = s.Step()
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f\n", s.Y()[0])
	// Output:
	// -1.000000
}
