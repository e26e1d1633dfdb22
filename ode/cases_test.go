package ode_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
)

// variant is a method in one direction of time. Its solve method mirrors a
// problem stated forward, so every case also runs backward.
type variant struct {
	method ode.Method
	relTol float64 // 0 for a method that needs a grid
	within float64 // the accuracy to expect on an easy problem
	dir    float64
}

var variants = []variant{
	{method: ode.Heun, relTol: 1e-5, within: 2e-4},
	{method: ode.BS3, relTol: 1e-7, within: 1e-5},
	{method: ode.Dopri5, relTol: 1e-9, within: 3e-8},
	{method: ode.Tsit5, relTol: 1e-9, within: 3e-8},
	{method: ode.DOP853, relTol: 1e-9, within: 3e-8},
	{method: ode.Vern7, relTol: 1e-9, within: 3e-8},
	{method: ode.Dopri8, relTol: 1e-9, within: 3e-8},
	{method: ode.Radau{}, relTol: 1e-7, within: 1e-6},
	{method: ode.Gauss{}, relTol: 1e-9, within: 3e-8},
	{method: ode.Gauss{Stages: 3}, relTol: 1e-7, within: 1e-6},
	{method: ode.Euler, within: 2e-2},
	{method: ode.RK4, within: 1e-7},
}

func forEach(t *testing.T, test func(*testing.T, variant)) {
	t.Helper()
	for _, v := range variants {
		for _, v.dir = range []float64{1, -1} {
			t.Run(fmt.Sprintf("%v%+g", v.method, v.dir), func(t *testing.T) { test(t, v) })
		}
	}
}

func forAdaptive(t *testing.T, test func(*testing.T, variant)) {
	t.Helper()
	forEach(t, func(t *testing.T, v variant) {
		if v.relTol > 0 {
			test(t, v)
		}
	})
}

const maxEvals = 200_000

// solve runs a problem with a cap on its evaluations, and checks that they all
// lie in the span.
func (v variant) solve(t *testing.T, f ode.Func, t0, t1 float64, y0 []float64, s ode.Settings) (*ode.Solution, error) {
	t.Helper()
	mirror := func(x []float64) []float64 { return floats.ScaleTo(make([]float64, len(x)), v.dir, x) }
	if v.relTol == 0 && s.Grid == nil {
		s.Grid = []float64{0}
		if t0 != t1 && !math.IsNaN(t1-t0) && !math.IsInf(t1-t0, 0) {
			s.Grid = floats.Span(make([]float64, 401), t0, t1)
		}
	}
	s.Method, s.RelTol = v.method, v.relTol
	s.Grid, s.Times, s.Breakpoints = mirror(s.Grid), mirror(s.Times), mirror(s.Breakpoints)
	s.Events = slices.Clone(s.Events)
	for i, e := range s.Events {
		s.Events[i].Func = func(t float64, y []float64) float64 { return e.Func(v.dir*t, y) }
	}
	evals := 0
	sol, err := ode.Solve(t.Context(), func(x float64, y, dydt []float64) {
		x *= v.dir
		if evals++; evals > maxEvals || x < min(t0, t1) || x > max(t0, t1) {
			t.Fatalf("evaluation %d at t = %v, in a span from %v to %v", evals, x, t0, t1)
		}
		f(x, y, dydt)
		floats.Scale(v.dir, dydt)
	}, v.dir*t0, v.dir*t1, y0, &s)
	if sol.Stats.Evals != evals {
		t.Errorf("Stats.Evals = %d after %d evaluations", sol.Stats.Evals, evals)
	}
	sol.T, sol.End = mirror(sol.T), v.dir*sol.End
	for i := range sol.Events {
		sol.Events[i].T *= v.dir
	}
	return sol, err
}

func (v variant) mustSolve(t *testing.T, f ode.Func, t0, t1 float64, y0 []float64, s ode.Settings) *ode.Solution {
	t.Helper()
	sol, err := v.solve(t, f, t0, t1, y0, s)
	if err != nil {
		t.Fatal(err)
	}
	return sol
}

// scalar makes a Func of one equation.
func scalar(f func(t, y float64) float64) ode.Func {
	return func(t float64, y, dydt []float64) { dydt[0] = f(t, y[0]) }
}

var (
	unitSlope = scalar(func(_, _ float64) float64 { return 1 })
	expSine   = scalar(func(t, y float64) float64 { return y * math.Cos(t) })
)

// near fails unless got is within tol of want, relative to the larger of want and 1.
func near[T any](t *testing.T, got, want T, tol float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tol, tol), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("not within %g (-want +got):\n%s", tol, diff)
	}
}

// failure returns err if it is an *ode.Error of the given kind that has the text.
func failure(t *testing.T, err, kind error, text string) *ode.Error {
	t.Helper()
	var e *ode.Error
	if !errors.As(err, &e) || !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want %q with %q", err, kind, text)
	}
	return e
}
