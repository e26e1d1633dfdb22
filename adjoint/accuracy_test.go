package adjoint_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// The state passes a narrow front, which the way back must not step over.
func TestFront(t *testing.T) {
	for _, params := range []int{1, 101} {
		sys := sym.System{States: 1, Params: params, Inputs: 1, Slope: slope(func(_ sym.Real, y, p, _ reals) reals {
			return reals{y[0].Sub(p[0]).Scale(100).Tanh().Scale(0.5).Shift(1.5)}
		})}
		inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
			got := gradient(t, newSolver(t, sys, 0, 2, s), slices.Repeat([]float64{1}, params), []float64{0}, nil)
			expect(t, []float64{-1, 2}, []float64{got.DP[0], got.DX[0]}, 1e-8)
		}, ode.DOP853, ode.Radau{})
	}
}

func TestRobertsonOverManyDecades(t *testing.T) {
	sys := sym.System{States: 3, Params: 3,
		Start: func(y0 reals, _ sym.Real, _, _ reals) { y0[0] = one },
		Slope: slope(func(_ sym.Real, y, p, _ reals) reals {
			a, b, c := p[0].Mul(y[0]), p[1].Mul(y[1]).Mul(y[2]), p[2].Mul(y[1].Square())
			return reals{b.Sub(a), a.Sub(b).Sub(c), c}
		}),
		Output: func(_ sym.Real, y, _, _ reals) reals { return reals{y[0].Log()} },
	}
	p := []float64{0.04, 1e4, 3e7}
	inEveryMode(t, ode.Settings{RelTol: 1e-7, AbsTol: 1e-20}, func(t *testing.T, s *adjoint.Settings) {
		// Late on, y₁ = p₁²/(p₀² p₂ t), to a part in 1e5.
		dp := gradient(t, newSolver(t, sys, 0, 1e11, s), p, nil, nil).DP
		expect(t, []float64{-2, 2, -1}, []float64{dp[0] * p[0], dp[1] * p[1], dp[2] * p[2]}, 1e-4)
	}, ode.Radau{})
}

func TestSteepStart(t *testing.T) {
	sys := sym.System{States: 1, Params: 1, Inputs: 1, Slope: slope(func(_ sym.Real, y, p, _ reals) reals { return reals{p[0].Div(y[0])} })}
	inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
		got := gradient(t, newSolver(t, sys, 1, 2, s), []float64{1e50}, []float64{1e6}, nil)
		expect(t, []float64{math.Sqrt2, 1 / math.Sqrt2}, []float64{got.Value[0] / 1e25, got.DP[0] * 1e25}, 1e-8)
	}, ode.DOP853, ode.Radau{})
}

// Only the second parameter's sensitivity needs short steps, whatever its unit and
// that of the first.
func TestUnitsOfParameters(t *testing.T) {
	const w = 20
	want := []float64{1 - math.Exp(-10), (math.Sin(10*w) - w*math.Cos(10*w) + w*math.Exp(-10)) / (1 + w*w)}
	for _, units := range [][2]float64{{1, 1}, {1, 0.1}, {1, 1e-2}, {1, 1e-3}, {1, 1e-6}, {1, 1e-11}, {1e11, 1}, {1e-30, 1e-30}, {1e40, 1e-40}} {
		sys := sym.System{States: 1, Params: 2, Inputs: 1, Slope: slope(func(t sym.Real, y, p, _ reals) reals {
			return reals{p[0].Scale(units[0]).Add(p[1].Scale(units[1]).Mul(t.Scale(w).Sin())).Sub(y[0])}
		})}
		t.Run(fmt.Sprint(units), func(t *testing.T) {
			inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
				for _, n := range []int{1, 30} {
					if s.Mode == adjoint.Continuous && n > 1 {
						break
					}
					solver, dp := newSolver(t, sys, 0, 10, s), make([]float64, 2)
					if _, err := solver.Gradient(t.Context(), dp, nil, []float64{1 / units[0], 0}, make([]float64, n), nil); err != nil {
						t.Fatal(err)
					}
					expect(t, []float64{1, 1}, []float64{dp[0] / units[0] / want[0] / float64(n), dp[1] / units[1] / want[1] / float64(n)}, 1e-7)
				}
			}, ode.DOP853)
		})
	}
}

// A derivative that is rounding noise cannot be followed, and must not spoil the rest.
func TestColumnOfNoise(t *testing.T) {
	sys := sym.System{States: 1, Params: 2, Inputs: 1, Slope: slope(func(t sym.Real, y, p, _ reals) reals {
		nothing := t.Sin().Square().Add(t.Cos().Square()).Shift(-1)
		return reals{p[0].Mul(y[0]).Add(p[1].Mul(nothing))}
	})}
	inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
		got := gradient(t, newSolver(t, sys, 0, 1, s), []float64{1, 1}, []float64{1}, nil)
		expect(t, result{[]float64{math.E}, []float64{math.E, 0}, []float64{math.E}}, got, 1e-8)
	}, ode.DOP853)
}

// Output times are read from the interpolant, as Solve reads them.
func TestSameAsSolve(t *testing.T) {
	for _, set := range []ode.Settings{
		{Method: ode.Euler, Grid: []float64{0, 0.5, 1}}, {Method: ode.RK4, Grid: []float64{0, 0.6}},
		{Method: ode.Tsit5, RelTol: 1e-4}, {Method: ode.Vern7, RelTol: 1e-4}, {Method: ode.Dopri8, RelTol: 1e-4}, {RelTol: 1e-4}, {Method: ode.Radau{}, RelTol: 1e-4},
	} {
		set.Times = []float64{0.25, 0.75, 1}
		sol, err := ode.Solve(t.Context(), func(_ float64, y, dydt []float64) { dydt[0] = y[0] }, 0, 1, []float64{1}, &set)
		if err != nil {
			t.Fatal(err)
		}
		s, out := newSolver(t, decay, 0, 1, &adjoint.Settings{ODE: set}), make([]float64, 3)
		if err := s.Solve(t.Context(), out, []float64{1}, []float64{1}); err != nil {
			t.Fatal(err)
		}
		expect(t, slices.Concat(sol.Y...), out, 1e-12)
		expect(t, sol.Stats.Steps, s.Stats().Steps, 0)
		if set.Method == ode.Euler {
			inEveryMode(t, set, func(t *testing.T, s *adjoint.Settings) {
				got, err := jacobian(t, newSolver(t, decay, 0, 1, s), []float64{1}, []float64{1}, 1)
				expect(t, []any{2.25, 2.25, nil}, []any{got.Value[2], got.DX[2], err}, 0)
			}, ode.Euler)
		}
	}
}

func TestMessagesNameTheDerivative(t *testing.T) {
	sys := sym.System{States: 2, Params: 3, Inputs: 2, Slope: slope(func(_ sym.Real, y, p, _ reals) reals {
		return reals{y[1].Mul(p[0]), p[2].Sqrt().Add(p[1])}
	})}
	inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
		for _, n := range []int{1, 20} {
			_, err := newSolver(t, sys, 0, 1, s).Gradient(t.Context(), make([]float64, 3), nil, []float64{1, 1, 0}, make([]float64, 2*n), nil)
			if err == nil || !strings.Contains(err.Error(), "derivative") || !strings.Contains(err.Error(), "by p[2]") {
				t.Errorf("%d members give %v", n, err)
			}
		}
	}, ode.DOP853, ode.Radau{})
}

func TestPanicsReachTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	p, x, dp := []float64{1}, slices.Repeat([]float64{1}, 500), []float64{0}
	inEveryMode(t, ode.Settings{MaxStep: 0.05}, func(t *testing.T, s *adjoint.Settings) {
		solver := newSolver(t, decay, 0, 1, s)
		for _, bad := range []int{0, 100, 250, 499} {
			func() {
				defer func() { expect(t, bad, recover(), 0) }()
				_, err := solver.Gradient(t.Context(), dp, nil, p, x, func(m int, _, _ []float64) float64 {
					if m == bad {
						panic(m)
					}
					return 0
				})
				t.Errorf("Gradient returned %v", err)
			}()
		}
		expect(t, []float64{500 * math.E}, gradient(t, solver, p, x, nil).DP, 1e-9)
	}, ode.DOP853)
}

// With so many members, later blocks wait to add to the sum after those that a panic has left undone.
func TestAPanicEndsTheBlocksThatWait(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	sys := decay
	sys.Params = 15
	p, x, dp := make([]float64, sys.Params), make([]float64, 2_000_000), make([]float64, sys.Params)
	solver := newSolver(t, sys, 0, 1, &adjoint.Settings{ODE: ode.Settings{Method: ode.Euler, Grid: []float64{0, 1}}})
	for bad := 0; bad < 300; bad += 96 {
		_, err := solver.Gradient(t.Context(), dp, nil, p, x[:20_000], squares) // which shows that the blocks are short
		expect(t, nil, err, 0)
		func() {
			defer func() { expect(t, bad, recover(), 0) }()
			_, err := solver.Gradient(t.Context(), dp, nil, p, x, func(m int, _, _ []float64) float64 {
				if m == bad {
					time.Sleep(100 * time.Millisecond) // for the other core to get that far
					panic(m)
				}
				return 0
			})
			t.Errorf("Gradient returned %v", err)
		}()
	}
}

func TestOnlyTheInputs(t *testing.T) {
	p, x := uniform(1, 6), uniform(2, 2*20)
	inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
		solver, dx := newSolver(t, tangled, 0, 2, s), make([]float64, len(x))
		want := gradient(t, solver, p, x, squares).DX
		_, err := solver.Gradient(t.Context(), nil, dx, p, x, squares)
		expect(t, []any{want, nil}, []any{dx, err}, 1e-7)
		if stats := solver.Stats(); stats.Steps < 20 || stats.Evals < 12*stats.Steps {
			t.Errorf("the work is %+v", stats)
		}

		value, err := solver.Gradient(t.Context(), nil, nil, p, x, squares)
		expect(t, []any{gradient(t, solver, p, x, squares).Value[0], nil}, []any{value, err}, 1e-7)
	}, ode.DOP853)
}

// The state crosses a narrow hat, of which it has no warning, at the speed 1 + p.
func TestKnotsOfTheState(t *testing.T) {
	hat, err := metricfn.NewSpline(1, []float64{0, 1, 1.01, 1.02, 5}, nil)
	if err != nil {
		t.Fatal(err)
	}
	sys := sym.System{States: 1, Params: 5, Inputs: 1, Slope: slope(func(_ sym.Real, y, p, _ reals) reals { return reals{hat.Trace(y[0], p).Shift(1)} })}
	for _, end := range []float64{3, math.Inf(1)} { // the second with clocks
		inEveryMode(t, ode.Settings{Times: []float64{3}}, func(t *testing.T, s *adjoint.Settings) {
			solver := newSolver(t, sys, 0, end, s)
			got := gradient(t, solver, []float64{0, 0, 1, 0, 0}, []float64{0.1, 0.5}, nil)
			expect(t, []float64{6.6 + 0.04*(1-math.Ln2), 0.04 * (math.Ln2 - 0.5)}, []float64{got.Value[0], got.DP[2]}, 1e-7)
			expect(t, 0.01, gradient(t, solver, make([]float64, 5), []float64{0.1}, nil).DP[2], 1e-7)
		}, ode.DOP853, ode.Tsit5, ode.Radau{})
	}
}

// A ramp from rest starts with a slope that is mostly the rounding of the time.
func TestRampFromRest(t *testing.T) {
	sys := sym.System{States: 1, Inputs: 1,
		Start: func(reals, sym.Real, reals, reals) {},
		Span:  func(_, x reals) (t0, t1 sym.Real) { return x[0].Shift(-9), sym.Const(20) },
		Slope: slope(func(t sym.Real, y, _, x reals) reals { return reals{t.Sub(x[0]).Scale(0.04).Max(sym.Real{}).Sub(y[0])} }),
	}
	s, out := newSolver(t, sys, -20, 20, &adjoint.Settings{ODE: ode.Settings{RelTol: 1e-12, MaxSteps: 1000}}), []float64{0}
	err := s.Solve(t.Context(), out, nil, []float64{5.1})
	expect(t, []any{0.04 * (13.9 + math.Exp(-14.9)), nil}, []any{out[0], err}, 1e-11)
}
