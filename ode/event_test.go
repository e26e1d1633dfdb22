package ode_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/holode/holode/ode"
)

func atTime(when float64) ode.Event {
	return ode.Event{Func: func(t float64, _ []float64) float64 { return t - when }}
}

// zerosOf makes an event of a function of the first component.
func zerosOf(g func(y float64) float64) ode.Event {
	return ode.Event{Func: func(_ float64, y []float64) float64 { return g(y[0]) }}
}

func terminal(e ode.Event) ode.Event {
	e.Terminal = true
	return e
}

func eventTimes(sol *ode.Solution) []float64 {
	var times []float64
	for _, e := range sol.Events {
		times = append(times, e.T)
	}
	return times
}

// watch solves y = t from 0 to 9 in steps of 3.
func (v variant) watch(t *testing.T, events ...ode.Event) (*ode.Solution, error) {
	t.Helper()
	return v.solve(t, unitSlope, 0, 9, []float64{0}, ode.Settings{Grid: []float64{3, 6}, Events: events})
}

func (v variant) wantEvents(t *testing.T, want []float64, events ...ode.Event) {
	t.Helper()
	sol, err := v.watch(t, events...)
	if err != nil {
		t.Fatal(err)
	}
	near(t, eventTimes(sol), want, 1e-12)
}

func TestCrossingsWithinOneStep(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		for _, second := range []float64{4.5, 4.01, 4.000001} {
			e := zerosOf(func(y float64) float64 { return (y - 4) * (y - second) })
			v.wantEvents(t, []float64{4, second}, e)
			v.wantEvents(t, []float64{4}, terminal(e))
			e.Direction = -1
			v.wantEvents(t, []float64{4}, e)
			e.Direction = 1
			v.wantEvents(t, []float64{second}, terminal(e))
		}
		v.wantEvents(t, nil, zerosOf(func(y float64) float64 { return (y-4)*(y-4) + 1e-9 }))
		v.wantEvents(t, nil, zerosOf(func(float64) float64 { return 0 }))
		v.wantEvents(t, []float64{4}, zerosOf(func(y float64) float64 { return math.Copysign(1, y-4) }))
		v.wantEvents(t, []float64{4.1, 4.3}, zerosOf(func(y float64) float64 { return math.Abs(y-4.2) - 0.1 }))

		var many []float64
		for k := 1.0; k*math.Pi/20 < 9; k++ {
			many = append(many, k*math.Pi/20)
		}
		v.wantEvents(t, many, zerosOf(func(y float64) float64 { return math.Sin(20 * y) }))
	})
}

func TestRandomCrossings(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		roots := make([]float64, 1+rng.IntN(12))
		for i := range roots {
			roots[i] = 9 * rng.Float64()
		}
		slices.Sort(roots)
		variant{method: ode.RK4, dir: 1}.wantEvents(t, roots, zerosOf(func(y float64) float64 {
			g := math.Exp(y)
			for _, r := range roots {
				g *= y - r
			}
			return g
		}))
	}
}

func TestSeveralEvents(t *testing.T) {
	undefinedLater := zerosOf(func(y float64) float64 { return math.Sqrt(5-y) - 1 })
	forEach(t, func(t *testing.T, v variant) {
		v.wantEvents(t, []float64{3.5, 4, 5}, atTime(5), atTime(3.5), atTime(4))
		v.wantEvents(t, []float64{3.5, 4, 4}, terminal(atTime(5)), atTime(4), terminal(atTime(4)), atTime(3.5), atTime(4.1))
		v.wantEvents(t, []float64{4}, terminal(undefinedLater))
		v.wantEvents(t, []float64{4, 4.5}, undefinedLater, terminal(atTime(4.5)))
	})
}

func TestTerminalEventBeforeAnyOutput(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		sol := v.mustSolve(t, unitSlope, 0, 4, []float64{0}, ode.Settings{
			Times:  []float64{3, 4},
			Events: []ode.Event{terminal(zerosOf(func(y float64) float64 { return y - 2 }))},
			Dense:  true,
		})
		near(t, sol.Events, []ode.Crossing{{T: 2, Y: []float64{2}}}, 1e-12)
		near(t, []float64{sol.End, sol.Final[0]}, []float64{2, 2}, 1e-12)
		if len(sol.T) != 0 || len(sol.Y) != 0 || !sol.Terminated {
			t.Errorf("rows %v at %v, terminated %v", sol.Y, sol.T, sol.Terminated)
		}
		_ = failure(t, sol.At([]float64{0}, v.dir*2.001), ode.ErrInput, "outside")
	})
}

func TestRootOnStepEnd(t *testing.T) {
	mesh := []float64{0, 0.25, 0.5, 0.75, 1}
	forEach(t, func(t *testing.T, v variant) {
		s := ode.Settings{FirstStep: 0.25, MaxStep: 0.25, Events: []ode.Event{atTime(0), atTime(0.5), atTime(1)}}
		if v.relTol == 0 {
			s.Grid = mesh
		}
		sol := v.mustSolve(t, unitSlope, 0, 1, []float64{0}, s)
		near(t, eventTimes(sol), []float64{0.5, 1}, 0)
		near(t, sol.T, mesh, 0)
		s.Events[1].Terminal = true
		near(t, v.mustSolve(t, unitSlope, 0, 1, []float64{0}, s).T, mesh[:3], 0)
	})
}

func TestRestartOnEventSurface(t *testing.T) {
	fall := func(_ float64, y, dydt []float64) { dydt[0], dydt[1] = y[1], -2 }
	forEach(t, func(t *testing.T, v variant) {
		for _, c := range []struct {
			floor, bounce float64
			resetClock    bool
		}{{0, 0.5, false}, {0, 0.5, true}, {7.3, 0.9, false}, {0.1, 0.3, true}} {
			s := ode.Settings{Events: []ode.Event{terminal(zerosOf(func(x float64) float64 { return x - c.floor }))}}
			start, y, flight := 0.0, []float64{c.floor + 1, 0}, 1.0
			for i := range 4 {
				sol := v.mustSolve(t, fall, start, start+1.7*flight, y, s)
				near(t, eventTimes(sol), []float64{start + flight}, v.within)
				if start, y = sol.End, sol.Final; c.resetClock {
					start = 0
				}
				through := v.mustSolve(t, fall, start, start+1, y, s)
				near(t, eventTimes(through), nil, 0)
				y[1] *= -c.bounce
				flight = 2 * math.Pow(c.bounce, float64(i+1))
			}
		}
	})
}

func TestFailingEventFunction(t *testing.T) {
	forEach(t, func(t *testing.T, v variant) {
		for _, width := range []float64{0.1, 1e-9} {
			_, err := v.watch(t, atTime(8), zerosOf(func(y float64) float64 {
				if math.Abs(y-1) < width {
					return math.NaN()
				}
				return y - 1
			}))
			near(t, v.dir*failure(t, err, ode.ErrEvent, "Events[1] is NaN").T, 1-width, 1e-6)
		}
		_, err := v.watch(t, zerosOf(math.Log))
		_ = failure(t, err, ode.ErrEvent, "Events[0] is -Inf at the start")
	})
	rng := rand.New(rand.NewPCG(1, 2))
	_, err := variant{method: ode.Euler, dir: 1}.watch(t, zerosOf(func(float64) float64 { return rng.NormFloat64() }))
	_ = failure(t, err, ode.ErrEvent, "too often")
}
