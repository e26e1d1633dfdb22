package ode_test

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
)

func TestNonFiniteInput(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			_, err := v.solve(t, unitSlope, 0, 1, []float64{0, bad}, ode.Settings{})
			_ = failure(t, err, ode.ErrInput, "y0[1]")
			_, err = v.solve(t, unitSlope, 0, bad, []float64{0}, ode.Settings{})
			_ = failure(t, err, ode.ErrInput, "t1 is")
			_, err = v.solve(t, unitSlope, bad, 1, []float64{0}, ode.Settings{})
			_ = failure(t, err, ode.ErrInput, "t0 is")
			for _, first := range []float64{0, 0.1} {
				f := scalar(func(_, _ float64) float64 { return bad })
				sol, err := v.solve(t, f, 0, 1, []float64{0}, ode.Settings{FirstStep: first})
				if e := failure(t, err, ode.ErrNotFinite, "right-hand side"); e.T != 0 || sol.Stats.Evals > 4 {
					t.Errorf("failed at t = %v after %d evaluations", e.T, sol.Stats.Evals)
				}
			}
		}
	})
}

func TestTrialStageLeavesDomain(t *testing.T) {
	f := scalar(func(_, y float64) float64 { return -y * math.Sqrt(y) })
	forAdaptive(t, func(t *testing.T, v variant) {
		for _, first := range []float64{50, 100, 1e9} {
			sol := v.mustSolve(t, f, 0, 100, []float64{1}, ode.Settings{FirstStep: first})
			near(t, 2601*sol.Final[0], 1, v.within)
		}
	})
}

func TestSolutionEnds(t *testing.T) {
	for _, c := range []struct {
		name string
		f    func(t, y float64) float64
		end  float64
	}{
		{"pole", func(_, y float64) float64 { return y * y }, 1},
		{"tangent", func(_, y float64) float64 { return 1 + y*y }, math.Pi / 4},
		{"edge of domain", func(t, _ float64) float64 { return math.Sqrt(1.5 - t) }, 1.5},
		{"overflow", func(_, _ float64) float64 { return 1e306 }, math.MaxFloat64 / 1e306},
	} {
		t.Run(c.name, func(t *testing.T) {
			forAdaptive(t, func(t *testing.T, v variant) {
				sol, err := v.solve(t, scalar(c.f), 0, 2*c.end, []float64{1}, ode.Settings{})
				var e *ode.Error
				if !errors.As(err, &e) {
					t.Fatalf("got error %v", err)
				}
				near(t, v.dir*e.T, c.end, v.within)
				if last := sol.T[len(sol.T)-1]; last != v.dir*e.T || sol.End != last || !(sol.Final[0] <= math.MaxFloat64) {
					t.Errorf("the solution ends with y(%v) = %v, the error at %v", last, sol.Final, e.T)
				}
			})
		})
	}
}

func TestEvaluationsStayInSpan(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		const end = 1e-6
		root := scalar(func(t, _ float64) float64 { return math.Sqrt(end - t) })
		sol := v.mustSolve(t, root, 0, end, []float64{0}, ode.Settings{AbsTol: 1e-18})
		near(t, sol.Final[0]/(end*math.Sqrt(end)), 2.0/3, max(v.within, 1e-5))

		for _, span := range [][2]float64{{0.3, 0.9}, {0.1, 0.7}, {-0.3, 1e-20}, {1, math.Nextafter(1, 2)}} {
			latest := span[0]
			f := scalar(func(t, _ float64) float64 { latest = max(latest, t); return 1 })
			s := ode.Settings{FirstStep: 0.6, Dense: true}
			if v.relTol == 0 {
				s.Grid = span[:]
			}
			sol = v.mustSolve(t, f, span[0], span[1], []float64{0}, s)
			if !slices.Equal(sol.T, span[:]) || latest != span[1] {
				t.Errorf("span %v: mesh %v, latest evaluation at %v", span, sol.T, latest)
			}
		}
	})
}

func TestEmptySpan(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		sol := v.mustSolve(t, expSine, 2, 2, []float64{3}, ode.Settings{Dense: true})
		near(t, sol.Y, [][]float64{{3}}, 0)
		y := []float64{0}
		if err := sol.At(y, 2*v.dir); err != nil || y[0] != 3 || sol.Stats.Evals != 0 {
			t.Errorf("At gives %v, %v after %d evaluations", y, err, sol.Stats.Evals)
		}
		sol = v.mustSolve(t, expSine, 2, 2, []float64{3}, ode.Settings{Times: []float64{2, 2}})
		near(t, sol.Y, [][]float64{{3}, {3}}, 0)
	})
}

func TestRepeatedOutputTimes(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		times := []float64{0, 0, 1, 1, 2, 2}
		sol := v.mustSolve(t, unitSlope, 0, 2, []float64{0}, ode.Settings{Times: times})
		near(t, sol.T, times, 0)
		near(t, slices.Concat(sol.Y...), times, 1e-12)
	})
}

func TestBackwardTime(t *testing.T) {
	f := scalar(func(t, y float64) float64 { return 2 * t * y })
	forEach(t, func(t *testing.T, v variant) {
		sol := v.mustSolve(t, f, 2, 1, []float64{1}, ode.Settings{MaxStep: 0.1, Events: []ode.Event{atTime(1.5)}})
		near(t, sol.Final[0], math.Exp(-3), v.within)
		near(t, eventTimes(sol), []float64{1.5}, 0)
		for i, end := range sol.T[1:] {
			if h := sol.T[i] - end; h > 0.1 || h <= 0 {
				t.Errorf("step %d has length %v", i, h)
			}
		}
	})
}

func TestZeroAbsoluteTolerance(t *testing.T) {
	f := func(t float64, _, dydt []float64) { dydt[0], dydt[1] = math.Cos(t), 0 }
	forAdaptive(t, func(t *testing.T, v variant) {
		for _, s := range []ode.Settings{{AbsTol: ode.NoAbsTol}, {AbsTols: []float64{0, 0}}} {
			near(t, v.mustSolve(t, f, 0, 1, []float64{0, 0}, s).Final, []float64{math.Sin(1), 0}, v.within)
			tiny := v.mustSolve(t, func(t float64, y, dydt []float64) {
				dydt[0], dydt[1] = y[0]*math.Cos(t), 0
			}, 0, 2, []float64{1e-200, 0}, s)
			near(t, 1e200*tiny.Final[0], math.Exp(math.Sin(2)), v.within)
		}
	})
}

func TestPulse(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		for _, on := range []func(float64) bool{
			func(t float64) bool { return t >= 7 && t < 7.01 },
			func(t float64) bool { return t > 7 && t <= 7.01 },
			func(t float64) bool { return t >= 7 && t <= 7.01 },
		} {
			f := scalar(func(t, _ float64) float64 {
				if on(t) {
					return 100
				}
				return 0
			})
			sol := v.mustSolve(t, f, 0, 10, []float64{0}, ode.Settings{
				Breakpoints: []float64{7.01, 12, 7, 7, 0, 10},
				Times:       []float64{6.999, 7.005, 7.011, 10},
			})
			near(t, slices.Concat(sol.Y...), []float64{0, 0.5, 1, 1}, 1e-11)
			if sol.Stats.Rejected > 0 {
				t.Errorf("%d steps rejected", sol.Stats.Rejected)
			}
		}
	})
}

func TestStageTimesAndDenseOutput(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		times := floats.Span(make([]float64, 33), 0, 2)
		sol := v.mustSolve(t, expSine, 0, 2, []float64{1}, ode.Settings{Times: times, Dense: true})
		y := []float64{0}
		for i, x := range times {
			near(t, sol.Y[i][0], math.Exp(math.Sin(x)), v.within)
			if err := sol.At(y, v.dir*x); err != nil || y[0] != sol.Y[i][0] {
				t.Errorf("At(%v) gives %v, %v; the output is %v", x, y, err, sol.Y[i])
			}
		}
		for _, x := range []float64{-0.1, 2.1, math.NaN()} {
			_ = failure(t, sol.At(y, v.dir*x), ode.ErrInput, "outside the solution")
		}
	})
}

// An interpolant of order p is exact for y = tᵖ.
func TestInterpolantIsExactOnPolynomials(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		order := 3
		if m, ok := v.method.(*ode.Tableau); ok {
			order = m.DenseOrder
		}
		for p := 1.0; p <= float64(order); p++ {
			f := scalar(func(t, _ float64) float64 { return p * math.Pow(t, p-1) })
			sol := v.mustSolve(t, f, 0, 1, []float64{0}, ode.Settings{Grid: []float64{0, 1}, Times: []float64{0.2, 0.5}})
			near(t, sol.Y, [][]float64{{math.Pow(0.2, p)}, {math.Pow(0.5, p)}}, 1e-13)
		}
	})
}

func TestFirstStageAfterRejection(t *testing.T) {
	f := scalar(func(t, y float64) float64 { return -200*(y-math.Sin(t)) + math.Cos(t) })
	forAdaptive(t, func(t *testing.T, v variant) {
		sol := v.mustSolve(t, f, 0, 1, []float64{0}, ode.Settings{FirstStep: 1})
		near(t, sol.Final[0], math.Sin(1), v.within)
		if sol.Stats.Rejected == 0 {
			t.Error("no step was rejected")
		}
	})
}

func TestResultsShareNoMemory(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		y0 := []float64{1}
		sol := v.mustSolve(t, unitSlope, 0, 1, y0, ode.Settings{Times: []float64{0, 1, 1}, Dense: true})
		near(t, y0[0], 1, 0)
		y0[0], sol.Final[0], sol.Y[1][0] = -1, -1, -1
		_ = append(sol.Y[1], -1)
		near(t, []float64{sol.Y[0][0], sol.Y[2][0]}, []float64{1, 2}, 1e-12)
		sol.Y[0][0], sol.Y[2][0] = -1, -1
		for _, x := range []float64{0, 0.5, 1} {
			if err := sol.At(y0, v.dir*x); err != nil {
				t.Fatal(err)
			}
			near(t, y0[0], 1+x, 1e-12)
		}
	})
}

func TestComplexState(t *testing.T) {
	f := ode.Complex(func(_ float64, y, dydt []complex128) { dydt[0], dydt[1] = 1i*y[0], cmplx.Conj(y[0]) })
	forEach(t, func(t *testing.T, v variant) {
		sol := v.mustSolve(t, f, 0, 2, ode.AsReal([]complex128{1, 1i}), ode.Settings{})
		near(t, sol.Final, ode.AsReal([]complex128{cmplx.Exp(2i), 1i * cmplx.Exp(-2i)}), v.within)
	})
}

func TestComponentTolerances(t *testing.T) {
	f := func(t float64, _, dydt []float64) { dydt[0], dydt[1] = 1e-12*math.Cos(10*t), 1 }
	forAdaptive(t, func(t *testing.T, v variant) {
		tight := v.mustSolve(t, f, 0, 1, []float64{0, 0}, ode.Settings{AbsTols: []float64{1e-13 * v.relTol, 1}})
		near(t, 1e13*tight.Final[0], math.Sin(10), v.within)
		off := v.mustSolve(t, f, 0, 1, []float64{0, 0}, ode.Settings{AbsTols: []float64{math.Inf(1), 1}, RelTols: []float64{0, 1}})
		if off.Stats.Steps > 8 {
			t.Errorf("a component outside step control cost %d steps", off.Stats.Steps)
		}
	})
}

func TestTightestTolerance(t *testing.T) {
	for _, m := range []ode.Method{ode.DOP853, ode.Tsit5, ode.Radau{}} {
		for _, tol := range []float64{1e-15, 1e-30} {
			sol, err := ode.Solve(t.Context(), expSine, 0, 2, []float64{1}, &ode.Settings{Method: m, RelTol: tol})
			if err != nil {
				t.Fatal(m, err)
			}
			near(t, sol.Final[0], math.Exp(math.Sin(2)), 2e-14)
		}
	}
}

// The work must not depend on the unit of time or of the state.
func TestUnits(t *testing.T) {
	forAdaptive(t, func(t *testing.T, v variant) {
		base := v.mustSolve(t, expSine, 0, 2, []float64{1}, ode.Settings{})
		for _, unit := range []float64{1e-20, 1e20} {
			f := scalar(func(t, y float64) float64 { return y * math.Cos(t/unit) / unit })
			sol := v.mustSolve(t, f, 0, 2*unit, []float64{1e30}, ode.Settings{})
			near(t, sol.Final[0]/1e30, base.Final[0], v.within)
			if sol.Stats.Steps > base.Stats.Steps*11/10+3 {
				t.Errorf("%d steps in units of %g, against %d", sol.Stats.Steps, unit, base.Stats.Steps)
			}
		}
	})
}

func TestStepLimit(t *testing.T) {
	circle := func(_ float64, y, dydt []float64) { dydt[0], dydt[1] = 100*y[1], -y[0]/100 }
	forAdaptive(t, func(t *testing.T, v variant) {
		sol, err := v.solve(t, circle, 0, 1e6, []float64{1, 0}, ode.Settings{MaxSteps: 50})
		e := failure(t, err, ode.ErrStepLimit, "MaxSteps")
		if tried := sol.Stats.Steps + sol.Stats.Rejected; tried != 50 || sol.End != v.dir*e.T {
			t.Errorf("stopped after %d steps at %v, with the error at %v", tried, sol.End, e.T)
		}
	})
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sol, err := ode.Solve(ctx, scalar(func(t, _ float64) float64 {
		if t > 5 {
			cancel()
		}
		return 1
	}), 0, 100, []float64{0}, &ode.Settings{MaxStep: 1})
	if e := failure(t, err, context.Canceled, "t = "); e.T != sol.End || e.T <= 5 || e.T > 6 {
		t.Errorf("cancelled at %v, with a solution up to %v", e.T, sol.End)
	}
}

func TestBadSettings(t *testing.T) {
	midpoint := func(change func(*ode.Tableau)) ode.Settings {
		m := &ode.Tableau{Order: 2, C: []float64{0, 0.5}, A: [][]float64{{}, {0.5}}, B: []float64{0, 1}, EOrder: 1, E: []float64{-1, 1}}
		change(m)
		return ode.Settings{Method: m}
	}
	for text, s := range map[string]ode.Settings{
		"RelTol is -1":          {RelTol: -1},
		"AbsTol is NaN":         {AbsTol: math.NaN()},
		"FirstStep is -0.1":     {FirstStep: -0.1},
		"MaxSteps is -1":        {MaxSteps: -1},
		"MaxStep = 1e-20":       {MaxStep: 1e-20},
		"AbsTols has 2 entries": {AbsTols: []float64{1, 1}},
		"RelTols[0] is -1":      {RelTols: []float64{-1}},
		"Grid[1] is NaN":        {Grid: []float64{0, math.NaN()}},
		"Breakpoints[0] is":     {Breakpoints: []float64{math.Inf(1)}},
		"Times[0] = 2":          {Times: []float64{2}},
		"Times[0] = NaN":        {Times: []float64{math.NaN()}},
		"Times[1] = 0.2":        {Times: []float64{0.5, 0.2}},
		"Events[0].Func":        {Events: []ode.Event{{}}},
		"RK4 has no error":      {Method: ode.RK4},
		"nil *Tableau":          {Method: (*ode.Tableau)(nil)},
		"one per stage":         midpoint(func(m *ode.Tableau) { m.C = m.C[:1] }),
		"A[1] of the tableau":   midpoint(func(m *ode.Tableau) { m.A[1][0] = 0.4 }),
		"B of the tableau":      midpoint(func(m *ode.Tableau) { m.B[0] = math.NaN() }),
		"has 1 entries; want 2": midpoint(func(m *ode.Tableau) { m.E = m.E[:1] }),
		"EOrder":                midpoint(func(m *ode.Tableau) { m.EOrder = 0 }),
		"Dense[0]":              midpoint(func(m *ode.Tableau) { m.Dense = [][]float64{{1}} }),
		"outside its step":      midpoint(func(m *ode.Tableau) { m.C[1], m.A[1][0] = 2, 2 }),
	} {
		_, err := ode.Solve(t.Context(), unitSlope, 0, 1, []float64{0}, &s)
		_ = failure(t, err, ode.ErrInput, text)
	}
	_, err := ode.Solve(t.Context(), unitSlope, 0, 1, nil, nil)
	_ = failure(t, err, ode.ErrInput, "no components")
	_, err = ode.Solve(t.Context(), nil, 0, 1, []float64{0}, nil)
	_ = failure(t, err, ode.ErrInput, "nil")
}

// Plain sums would be off by tens of units in the last place after so many steps.
func TestRoundingDoesNotAddUp(t *testing.T) {
	wave := func(t float64, _, dydt []float64) { dydt[0] = math.Cos(t) }
	for _, end := range []float64{1, 2, 3} {
		sol, err := ode.Solve(t.Context(), wave, 0, end, []float64{100}, &ode.Settings{RelTol: 1e-15, MaxStep: 1e-4})
		if err != nil {
			t.Fatal(err)
		}
		if e := math.Abs(sol.Final[0] - (100 + math.Sin(end))); e > 0x1p-46 {
			t.Errorf("y(%v) is off by %.2g", end, e)
		}
	}
}

// The slope hardly shows the pole behind the start, but its derivatives do.
func TestFirstStepSeesAWeakPole(t *testing.T) {
	const gap, weight = 0.003, 1e-5
	f := func(t float64, _, dydt []float64) { dydt[0] = math.Cos(t) + weight/(t+gap) }
	for _, m := range []ode.Method{ode.Vern7, ode.DOP853, ode.Dopri8} {
		for _, tol := range floats.LogSpan(make([]float64, 13), 1e-7, 1e-10) {
			sol, err := ode.Solve(t.Context(), f, 0, 1, []float64{1}, &ode.Settings{Method: m, RelTol: tol})
			if err != nil {
				t.Fatal(err)
			}
			if e := math.Abs(sol.Final[0] - (1 + math.Sin(1) + weight*math.Log1p(1/gap))); e > tol {
				t.Errorf("%v at %.2g is off by %.2g", m, tol, e)
			}
		}
	}
}
