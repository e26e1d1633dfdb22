package ode_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
)

func sign(x float64) float64 { return math.Copysign(1, x) }

func TestSliding(t *testing.T) {
	for name, c := range map[string]struct {
		f    ode.Func
		y0   []float64
		from float64
	}{
		"relay":          {scalar(func(_, y float64) float64 { return -sign(y - 0.5) }), []float64{0}, 0.5},
		"moving surface": {scalar(func(t, y float64) float64 { return 1 - sign(y-t-0.25)/2 }), []float64{0}, 0.5},
		"dry friction": {func(_ float64, y, dydt []float64) {
			dydt[0], dydt[1] = y[1], -y[0]-0.75*sign(y[1])
		}, []float64{1, -1e-12}, math.Pi},
	} {
		t.Run(name, func(t *testing.T) {
			forAdaptive(t, func(t *testing.T, v variant) {
				sol, err := v.solve(t, c.f, 0, 100, c.y0, ode.Settings{})
				_ = failure(t, err, ode.ErrChatter, "sliding")
				near(t, sol.End, c.from, 0.2)
			})
		})
	}
}

// A small state is not taken for rounding noise because something else stops its steps.
func TestSmallStateThatSlides(t *testing.T) {
	for _, size := range []float64{1e-9, 1e-30} {
		_, err := ode.Solve(t.Context(), scalar(func(_, y float64) float64 { return -size * sign(y-size/2) }), 0, 1, []float64{0}, nil)
		_ = failure(t, err, ode.ErrChatter, "sliding")
	}
}

// The rounding of t keeps any step across this jump from the absolute tolerance.
func TestLargeJumpFromRest(t *testing.T) {
	forAdaptive(t, func(t *testing.T, v variant) {
		sol, err := v.solve(t, scalar(func(t, _ float64) float64 { return 1e5 * (1 + sign(t-8.7)) }), 0, 10, []float64{0}, ode.Settings{})
		must(t, err)
		near(t, sol.Final[0]/2.6e5, 1, 10*v.within)
	})
}

func TestSlidingMemberFailsAlone(t *testing.T) {
	members := []func(t, y float64) float64{smooth, func(_, y float64) float64 { return -sign(y - 0.5) }}
	forBlocks(t, members, ode.Settings{}, func(t *testing.T, v variant, s *ode.Stepper) {
		must(t, finish(s, 0, 20*v.dir, []float64{1, 0}))
		_ = failure(t, s.Failed(1), ode.ErrChatter, "dydt[0] jumps by 2")
		must(t, s.Failed(0))
		near(t, s.Y()[0], math.Exp(math.Sin(20)), 10*v.within)
	})
}

// Jumps that the solution passes through are no chatter, however many.
func TestRelayOscillator(t *testing.T) {
	f := func(_ float64, y, dydt []float64) { dydt[0], dydt[1] = y[1], -sign(y[0]) }
	sol, err := ode.Solve(t.Context(), f, 0, 8000, []float64{0.5, 0}, &ode.Settings{Method: ode.Tsit5})
	must(t, err)
	near(t, math.Abs(sol.Final[0])+sol.Final[1]*sol.Final[1]/2, 0.5, 1e-3)
}

func steep(_, y float64) float64 { return 1e50 / y }

func TestSteepStart(t *testing.T) {
	forAdaptive(t, func(t *testing.T, v variant) {
		for _, t0 := range []float64{0, 1, -1e6} {
			sol := v.mustSolve(t, scalar(steep), t0, t0+1, []float64{1e6}, ode.Settings{Dense: true})
			near(t, sol.Final[0], math.Sqrt2*1e25, v.within)
		}
		switched := scalar(func(t, y float64) float64 { return max(sign(t-1), 0) * steep(t, y) })
		sol := v.mustSolve(t, switched, 0, 2, []float64{1e6}, ode.Settings{Breakpoints: []float64{1}, Times: []float64{1.5, 2}})
		near(t, sol.Y, [][]float64{{1e25}, {math.Sqrt2 * 1e25}}, v.within)

		// A transient of the right-hand side itself cannot be resolved there.
		pole := scalar(func(t, _ float64) float64 { return 1 / (t - 1 + 1e-18) })
		_, err := v.solve(t, pole, 1, 2, []float64{1}, ode.Settings{})
		_ = failure(t, err, ode.ErrStepSize, "singular")
	})
	forBlocks(t, []func(t, y float64) float64{smooth, steep}, ode.Settings{}, func(t *testing.T, v variant, s *ode.Stepper) {
		must(t, finish(s, v.dir, 2*v.dir, []float64{1, 1e6}))
		near(t, s.Y(), []float64{math.Exp(math.Sin(2) - math.Sin(1)), math.Sqrt2 * 1e25}, v.within)
	})
}

func TestNoEndTime(t *testing.T) {
	forAdaptive(t, func(t *testing.T, v variant) {
		for _, speed := range []float64{1e20, 1, 1e-40} {
			reached := terminal(zerosOf(func(y float64) float64 { return y - 3 }))
			sol := v.mustSolve(t, scalar(func(_, _ float64) float64 { return speed }), 0, math.Inf(1), []float64{0}, ode.Settings{Events: []ode.Event{reached}})
			near(t, sol.End*speed, 3, 1e-12)
		}
		never := []ode.Event{terminal(zerosOf(func(y float64) float64 { return y + 1 }))}
		_, err := v.solve(t, unitSlope, 0, math.Inf(1), []float64{0}, ode.Settings{Events: never})
		_ = failure(t, err, ode.ErrEndless, "no terminal event")
		_, err = v.solve(t, expSine, 0, math.Inf(1), []float64{1}, ode.Settings{Events: never, MaxSteps: 100})
		_ = failure(t, err, ode.ErrEndless, "100 steps")
	})
}

// A step of Radau on many coupled equations is long, and must not be waited for.
func TestCancelWithinStep(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	sol, err := ode.Solve(ctx, func(_ float64, y, dydt []float64) {
		if calls++; calls == 10 {
			cancel()
		}
		floats.ScaleTo(dydt, -1000, y)
		floats.AddConst(math.Sin(floats.Sum(y)), dydt)
	}, 0, 1, slices.Repeat([]float64{1}, 2000), &ode.Settings{Method: ode.Radau{}})
	_ = failure(t, err, context.Canceled, "t = 0")
	if calls > 20 || sol.Stats.Factorizations > 0 {
		t.Errorf("went on to %+v", sol.Stats)
	}
}
