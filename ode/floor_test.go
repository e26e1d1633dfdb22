package ode_test

import (
	"math"
	"strings"
	"testing"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

func TestDefaultToleranceInAnyUnits(t *testing.T) {
	forAdaptive(t, func(t *testing.T, v variant) {
		for _, unit := range []float64{1e-7, 1e-20, 1e-120, 1e100} {
			for _, c := range []struct {
				f        func(t, y float64) float64
				y0, want float64
			}{
				{func(t, y float64) float64 { return y * math.Cos(t) }, 1, math.Exp(math.Sin(8))},
				{func(_, y float64) float64 { return -y * y }, 1, 1.0 / 9},
				{func(t, _ float64) float64 { return math.Cos(t) }, 0, math.Sin(8)},
				{func(t, _ float64) float64 { return math.Sin(t) }, 0, 1 - math.Cos(8)},
			} {
				f := scalar(func(t, y float64) float64 { return unit * c.f(t, y/unit) })
				near(t, v.mustSolve(t, f, 0, 8, []float64{unit * c.y0}, ode.Settings{}).Final[0]/unit, c.want, v.within)
			}
		}
	})
}

func TestMembersOfAnySize(t *testing.T) {
	b, err := ode.NewBatch(sym.System{
		States: 1, Inputs: 2,
		Slope: func(dydt []sym.Real, t sym.Real, y, _, x []sym.Real) { dydt[0] = y[0].Mul(t.Mul(x[1]).Cos()) },
	}, 0, 5, nil)
	if err != nil {
		t.Fatal(err)
	}
	y := make([]float64, 3)
	if err := b.Solve(t.Context(), y, nil, []float64{1, 0, 1e-30, 20, 0, 1}); err != nil {
		t.Fatal(err)
	}
	y[1] /= 1e-30
	near(t, y, []float64{math.Exp(5), math.Exp(math.Sin(100) / 20), 0}, 1e-8)
}

// A state that is small only because it is rounding noise must not stall a solve.
func TestStateOfNoise(t *testing.T) {
	for _, f := range []func(t, y float64) float64{
		func(t, _ float64) float64 { return math.Sin(t)*math.Sin(t) + math.Cos(t)*math.Cos(t) - 1 },
		func(_, y float64) float64 { return math.Sin(math.Pi + y) },
		func(_, y float64) float64 { return 2 - (math.Sqrt2+y)*(math.Sqrt2+y) },
	} {
		for _, m := range []ode.Method{ode.DOP853, ode.BS3, ode.Radau{}} {
			for _, y0 := range []float64{0, 1e-16, 1e-14} {
				sol, err := ode.Solve(t.Context(), scalar(f), 0, 10, []float64{y0}, &ode.Settings{Method: m})
				if err != nil || sol.Stats.Steps > 50_000 {
					t.Errorf("%v from %v: %d steps, error %v", m, y0, sol.Stats.Steps, err)
				}
				near(t, sol.Final[0], 0, 1e-11)
			}
		}
	}
}

func TestCoarseTimeIsNamed(t *testing.T) {
	_, err := ode.Solve(t.Context(), expSine, 1e13, 1e13+10, []float64{1}, &ode.Settings{MaxSteps: 1000})
	if err == nil || !strings.Contains(err.Error(), "measure them from t0") {
		t.Errorf("got %v", err)
	}
}
