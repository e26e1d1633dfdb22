package ode_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// kepler starts at the pericentre of an orbit of period 2π, whose eccentricity is the
// input. It reports the energy and the angular momentum.
var kepler = sym.System{States: 4, Inputs: 1,
	Start: func(y0 []sym.Real, _ sym.Real, _, x []sym.Real) {
		y0[0] = x[0].Neg().Shift(1)
		y0[3] = x[0].Shift(1).Div(y0[0]).Sqrt()
	},
	Slope: func(dydt []sym.Real, _ sym.Real, y, _, _ []sym.Real) {
		pull := y[0].Square().Add(y[1].Square()).Pow(-1.5).Neg()
		dydt[0], dydt[1], dydt[2], dydt[3] = y[2], y[3], pull.Mul(y[0]), pull.Mul(y[1])
	},
	Output: func(_ sym.Real, y, _, _ []sym.Real) []sym.Real {
		kinetic := y[2].Square().Add(y[3].Square()).Scale(0.5)
		return []sym.Real{kinetic.Sub(y[0].Hypot(y[1]).Pow(-1)), y[0].Mul(y[3]).Sub(y[1].Mul(y[2]))}
	},
}

// On equal steps the energy of an orbit does not drift.
func ExampleGauss() {
	const orbits = 1000
	end := 2 * math.Pi * orbits
	batch, err := ode.NewBatch(kepler, 0, end, &ode.Settings{
		Method: ode.Gauss{}, Grid: floats.Span(make([]float64, 40*orbits+1), 0, end),
	})
	if err != nil {
		log.Fatal(err)
	}
	out := make([]float64, 2)
	if err := batch.Solve(context.Background(), out, nil, []float64{0.6}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("energy %.10f, angular momentum %.10f\n", out[0], out[1])
	// Output:
	// energy -0.5000000000, angular momentum 0.8000000000
}

// The steps are long, and out of tune with the period, so that the energy errs far
// more than rounding. It must err no more in the last orbits than in the first.
func TestEnergyDoesNotDrift(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a million steps")
	}
	const orbits = 10_000
	for _, c := range []struct {
		method ode.Method
		steps  float64 // in an orbit
		within float64
		drifts bool
	}{
		{ode.Gauss{}, 10 * math.Phi, 1e-6, false},
		{ode.Gauss{Stages: 3}, 20 * math.Phi, 1e-3, false},
		{ode.DOP853, 40 * math.Phi, 1e-2, true},
	} {
		end := 2 * math.Pi * orbits
		grid := floats.Span(make([]float64, int(c.steps*orbits)), 0, end)
		n := len(grid) / 10
		out, err := solveBatch(t, kepler, 0, end, &ode.Settings{Method: c.method, Grid: grid, Times: slices.Concat(grid[:n], grid[len(grid)-n:])}, []float64{0.6})
		must(t, err)
		var energy, momentum [2]float64 // the largest errors, early and late
		for i := range 2 * n {
			energy[i/n] = max(energy[i/n], math.Abs(out[2*i]+0.5))
			momentum[i/n] = max(momentum[i/n], math.Abs(out[2*i+1]-0.8))
		}
		t.Logf("%v: energy %.3g, angular momentum %.3g", c.method, energy, momentum)
		if drifts := energy[1] > 1.01*energy[0] || momentum[1] > 1e-11; drifts != c.drifts || energy[1] > c.within {
			t.Errorf("%v: the energy errs by %.3g, and the angular momentum by %.3g", c.method, energy, momentum)
		}
	}
}

// A step of y′ = y multiplies y by the diagonal Padé approximant of the exponential.
func TestGaussStepIsPade(t *testing.T) {
	const h = 0.9
	for stages := 1; stages <= 7; stages++ {
		var above, below float64
		for k, term := 0, 1.0; k <= stages; k++ {
			above, below = above+term, below+term*math.Pow(-1, float64(k))
			term *= h * float64(stages-k) / float64((k+1)*(2*stages-k))
		}
		sol, err := ode.Solve(t.Context(), scalar(func(_, y float64) float64 { return y }), 0, h, []float64{1},
			&ode.Settings{Method: ode.Gauss{Stages: stages}, Grid: []float64{h}})
		must(t, err)
		near(t, sol.Final[0], above/below, 2e-15)
	}
}

// Stages in lanes see their own times, and the inputs and parameters of each call.
func TestGaussInLanes(t *testing.T) {
	sys := sym.System{States: 1, Params: 1, Inputs: 2, Slope: func(dydt []sym.Real, t sym.Real, y, p, x []sym.Real) {
		dydt[0] = sym.Where(t.Shift(-1), p[0], x[1]).Mul(t.Cos()).Mul(y[0])
	}}
	for _, grid := range [][]float64{nil, floats.Span(make([]float64, 8), 0, 3)} {
		batch, err := ode.NewBatch(sys, 0, 3, &ode.Settings{Method: ode.Gauss{}, Grid: grid, Times: []float64{0.7, 3}})
		must(t, err)
		for _, p := range []float64{0.5, -1} {
			got, want := make([]float64, 4), []float64(nil)
			must(t, batch.Solve(t.Context(), got, []float64{p}, []float64{1, 0.25, 2, -0.5}))
			for _, x := range [][2]float64{{1, 0.25}, {2, -0.5}} {
				want = append(want, x[0]*math.Exp(x[1]*math.Sin(0.7)), x[0]*math.Exp(x[1]*math.Sin(1)+p*(math.Sin(3)-math.Sin(1))))
			}
			near(t, got, want, 1e-9)
		}
	}
}

// A chain of integrators from rest has no scale at first, and then very unequal ones.
func TestGaussFromRest(t *testing.T) {
	for _, force := range []float64{1e-30, 1, 1e30} {
		for _, grid := range [][]float64{nil, {1}} {
			sol, err := ode.Solve(t.Context(), func(t float64, y, dydt []float64) {
				copy(dydt, y[1:])
				dydt[3] = force * math.Sin(t)
			}, 0, 2, make([]float64, 4), &ode.Settings{Method: ode.Gauss{}, Grid: grid})
			must(t, err)
			near(t, sol.Final[0]/force, math.Sin(2)-2+8.0/6, 1e-10)
		}
	}
}

func TestGaussRefusals(t *testing.T) {
	_, err := ode.Solve(t.Context(), unitSlope, 0, 1, []float64{0}, &ode.Settings{Method: ode.Gauss{Stages: 8}})
	_ = failure(t, err, ode.ErrInput, "1 to 7 stages")
	_, err = ode.NewBatch(kepler, 0, 1, &ode.Settings{Method: ode.Gauss{Stages: -1}})
	_ = failure(t, err, ode.ErrInput, "1 to 7 stages")
	_, err = ode.Solve(t.Context(), relaxation(100, 0), 0, 1, []float64{1, 1}, &ode.Settings{Method: ode.Gauss{}, Grid: []float64{1}})
	_ = failure(t, err, ode.ErrStepSize, "shorter steps")
}

// Each round of the iteration wakes one more component of a chain at rest.
func TestGaussFollowsAChainFromRest(t *testing.T) {
	chain := func(_ float64, y, dydt []float64) {
		dydt[0] = 1
		copy(dydt[1:], y)
	}
	for _, grid := range [][]float64{nil, {0, 1}} {
		sol, err := ode.Solve(t.Context(), chain, 0, 1, make([]float64, 60), &ode.Settings{Method: ode.Gauss{}, RelTol: 1e-14, Grid: grid})
		if err != nil {
			t.Fatal(err)
		}
		for i, y := range sol.Final[:14] { // which a method of that order gets exactly
			if want := 1 / math.Gamma(float64(i+2)); math.Abs(y-want) > 1e-14 {
				t.Errorf("with the grid %v, y[%d] = %v; want %v", grid, i, y, want)
			}
		}
	}
}
