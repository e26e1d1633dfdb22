package adjoint_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// signs are ways to write the sign of a − b. Those that the solver cannot locate are hidden.
var signs = map[string]struct {
	hidden bool
	of     func(a, b sym.Real) sym.Real
}{
	"root of a square": {false, func(a, b sym.Real) sym.Real { return a.Sub(b).Div(a.Sub(b).Mul(a.Sub(b)).Sqrt()) }},
	"complex root": {false, func(a, b sym.Real) sym.Real {
		z := sym.Complex{Re: one.Neg(), Im: a.Sub(b)}
		return z.Sqrt().Im.Div(z.Abs().Shift(1).Scale(0.5).Sqrt())
	}},
	"External": {true, func(a, b sym.Real) sym.Real {
		sign := make(reals, 1)
		sym.External(sign, func(dst, v []float64) { dst[0] = math.Copysign(1, v[0]-v[1]) }, func(_, _ []float64) {}, a, b)
		return sign[0]
	}},
	"ramp over its argument": {true, func(a, b sym.Real) sym.Real { return a.Sub(b).ReLU().Div(a.Sub(b)).Scale(2).Shift(-1) }},
	"hypot":                  {true, func(a, b sym.Real) sym.Real { return a.Sub(b).Div(a.Sub(b).Hypot(a.Sub(b))).Scale(math.Sqrt2) }},
	"arctangent of a pole": {true, func(a, b sym.Real) sym.Real {
		return a.Sub(b).Inv().Scale(1e20).Atan().Scale(2 / math.Pi)
	}},
	"unresolved layer": {true, func(a, b sym.Real) sym.Real { return a.Sub(b).Scale(1e18).Tanh() }},
}

// However a jump is written, its derivatives are right or refused.
func TestHiddenJumps(t *testing.T) {
	for name, sign := range signs {
		for height, methods := range map[float64][]ode.Method{0.5: {ode.DOP853}, 1e-4: {ode.Tsit5}} {
			inState := known{
				oneEquation(1, func(_, y sym.Real, p reals) sym.Real { return sign.of(y, p[0]).Scale(height).Shift(1) }),
				0, 3, nil, []float64{0.7}, []float64{0.1, 0.23},
				func(p, x []float64) []float64 { return []float64{p[0] + (1+height)*(3-(p[0]-x[0])/(1-height))} },
			}
			inTime := known{
				oneEquation(1, func(t, _ sym.Real, p reals) sym.Real { return sign.of(t, p[0]).Scale(height).Add(t.Cos()) }),
				0, 3, nil, []float64{0.7}, []float64{0.1},
				func(p, x []float64) []float64 { return []float64{x[0] + math.Sin(3) + height*(3-2*p[0])} },
			}
			if name == "External" || !sign.hidden {
				methods = append(methods, ode.Radau{})
			}
			t.Run(name, func(t *testing.T) {
				inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
					clocked := inTime
					clocked.sys.Span = func(_, _ reals) (t0, t1 sym.Real) { return sym.Real{}, sym.Const(3) }
					for i, k := range []known{inState, inTime, clocked, inTime, clocked} {
						if i > 2 { // steps that end on the jump do not make it stay
							s.ODE.Breakpoints = k.p
						}
						_, err := jacobian(t, newSolver(t, k.sys, k.t0, k.t1, s), k.p, k.x, 1)
						if err == nil || !sign.hidden {
							k.check(t, *s, 1e-7)
						} else if !errors.Is(err, ode.ErrJump) || !strings.Contains(err.Error(), "sym.Where") {
							t.Errorf("got %v", err)
						}
					}
				}, methods...)
			})
		}
	}
}

// The quotient loses all its digits at the jump.
func TestSignInAQuotientThatCancels(t *testing.T) {
	sys := oneEquation(1, func(t, _ sym.Real, p reals) sym.Real { return t.Square().Sub(p[0].Square()).Div(t.Sub(p[0]).Abs()) })
	k := known{sys, 0, 2, nil, []float64{0.7}, []float64{0.1}, func(p, x []float64) []float64 {
		return []float64{x[0] + 2 + 2*p[0] - 3*p[0]*p[0]}
	}}
	inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) { k.check(t, *s, 1e-7) }, ode.DOP853, ode.Radau{})
}

// The time at which such a switch turns is not where its function would reach zero.
func TestSwitchOnAHiddenJump(t *testing.T) {
	sys := oneEquation(1, func(t, y sym.Real, p reals) sym.Real {
		return sym.Where(signs["External"].of(t, p[0]).Scale(9).Add(y), two, one)
	})
	inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
		solver, out := newSolver(t, sys, 0, 2, s), []float64{0}
		if err := solver.Solve(t.Context(), out, []float64{0.7}, []float64{0}); err != nil {
			t.Error(err)
		}
		expect(t, 3.3, out[0], 1e-9)
		if got, err := jacobian(t, solver, []float64{0.7}, []float64{0}, 1); !errors.Is(err, ode.ErrJump) {
			t.Errorf("got %v, %v", got, err)
		}
	}, ode.DOP853)
}

// A hidden jump does no harm where nothing that is differentiated by moves it.
func TestHiddenJumpThatStays(t *testing.T) {
	for name, sign := range signs {
		sys := sym.System{States: 1, Params: 1, Inputs: 1, Start: func(reals, sym.Real, reals, reals) {},
			Slope: slope(func(t sym.Real, _, p, x reals) reals { return reals{sign.of(t, x[0]).Mul(p[0])} }),
		}
		t.Run(name, func(t *testing.T) {
			inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) {
				dp := make([]float64, 1)
				if _, err := newSolver(t, sys, 0, 3, s).Gradient(t.Context(), dp, nil, []float64{2}, []float64{0.7}, nil); err != nil {
					t.Fatal(err)
				}
				expect(t, 1.6, dp[0], 1e-7)
			}, ode.DOP853, ode.Radau{})
		})
	}
}

func TestEventInANarrowPulse(t *testing.T) {
	sys := oneEquation(1, func(_, _ sym.Real, p reals) sym.Real { return p[0] })
	sys.Output = func(t sym.Real, _, _, _ reals) reals { return reals{t} }
	sys.Events = []sym.Event{{Terminal: true, When: func(_ sym.Real, y, _, _ reals) sym.Real {
		return y[0].Shift(-5).Scale(1e3).Square().Neg().Exp().Shift(-1 / math.E)
	}}}
	known{sys, 0, 20, nil, []float64{0.7}, []float64{0, 1.3}, func(p, x []float64) []float64 {
		return []float64{(4.999 - x[0]) / p[0]}
	}}.checkEveryMode(t)
}

// A level rises by y′ = 1 − √max(y − p, 0), whose derivatives are infinite at the edge.
func TestOverflowOfAWeir(t *testing.T) {
	sys := oneEquation(1, func(_, y sym.Real, p reals) sym.Real { return one.Sub(y.Sub(p[0]).ReLU().Sqrt()) })
	k := known{sys, 0, 4, nil, []float64{2}, []float64{0.2, 0.71, 1.13}, func(p, x []float64) []float64 {
		flow := 0.0 // which takes the time −2 flow − 2 ln(1 − flow) to reach
		for range 200 {
			flow = -math.Expm1(-flow - (4-p[0]+x[0])/2)
		}
		return []float64{p[0] + flow*flow}
	}}
	inEveryMode(t, ode.Settings{}, func(t *testing.T, s *adjoint.Settings) { k.check(t, *s, 3e-7) }, ode.DOP853, ode.Radau{})
}

// y₀ moves at a steady rate, and y₁ gathers a pulse that is far narrower than a step.
func TestNarrowPulses(t *testing.T) {
	const w = 1e-3
	ramps := func(u sym.Real) sym.Real { return u.Shift(1).ReLU().Sub(u.ReLU().Scale(2)).Add(u.Shift(-1).ReLU()) }
	constants := func(a, b, c float64) reals { return reals{sym.Const(a), sym.Const(b), sym.Const(c)} }
	narrow := func(u sym.Real, at float64) sym.Real { return one.Sub(u.Shift(-at).Abs().Scale(100)).ReLU() }
	above := func(level float64) float64 { // the area of a Gaussian
		u := math.Sqrt(-math.Log(level))
		return math.SqrtPi*math.Erf(u) - 2*u*level
	}
	for name, pulse := range map[string]struct {
		area float64
		of   func(u sym.Real) sym.Real
	}{
		"hat":      {1, func(u sym.Real) sym.Real { return one.Sub(u.Abs()).ReLU() }},
		"parabola": {4. / 3, func(u sym.Real) sym.Real { return one.Sub(u.Square()).ReLU() }},
		"product":  {1. / 6, func(u sym.Real) sym.Real { return u.ReLU().Mul(one.Sub(u).ReLU()) }},
		"cone":     {0.8 - 0.36*math.Asinh(0.8/0.6), func(u sym.Real) sym.Real { return one.Sub(u.Hypot(sym.Const(0.6))).ReLU() }},
		"ramps":    {1, ramps},
		"layer": {1, func(u sym.Real) sym.Real {
			return sym.Dot(constants(1, -2, 1), sym.Layer(sym.Real.ReLU, constants(1, 1, 1), reals{u}, constants(1, 0, -1)))
		}},
		"hat of a hat":   {0.02, func(u sym.Real) sym.Real { return narrow(one.Sub(u.Abs()).ReLU(), 0.3) }},
		"hat of a pulse": {100 * (above(0.29) - 2*above(0.3) + above(0.31)), func(u sym.Real) sym.Real { return narrow(u.Square().Neg().Exp(), 0.3) }},
		"clipped pulse":  {above(0.9), func(u sym.Real) sym.Real { return u.Square().Neg().Exp().Shift(-0.9).ReLU() }},
		"Gaussian":       {math.SqrtPi, func(u sym.Real) sym.Real { return u.Square().Neg().Exp() }},
		"sech":           {2, func(u sym.Real) sym.Real { return u.Cosh().Pow(-2) }},
		"smooth steps":   {4, func(u sym.Real) sym.Real { return u.Shift(1).Tanh().Sub(u.Shift(-1).Tanh()) }},
	} {
		for of, position := range map[string]func(t sym.Real, y, p, x reals) sym.Real{
			"state": func(_ sym.Real, y, _, _ reals) sym.Real { return y[0] },
			"time":  func(t sym.Real, _, p, x reals) sym.Real { return x[0].Add(p[0].Mul(t)) },
		} {
			sys := sym.System{States: 2, Params: 2, Inputs: 1,
				Start: func(y0 reals, _ sym.Real, _, x reals) { y0[0] = x[0] },
				Slope: slope(func(t sym.Real, y, p, x reals) reals {
					return reals{p[0], pulse.of(position(t, y, p, x).Sub(p[1]).Scale(1 / w))}
				}),
			}
			k := known{sys, 0, 20, nil, []float64{0.8, 7}, []float64{0, -2}, func(p, x []float64) []float64 {
				return []float64{x[0] + 20*p[0], w * pulse.area / p[0]}
			}}
			t.Run(name+" of the "+of, func(t *testing.T) {
				for _, s := range []adjoint.Settings{
					{Mode: adjoint.Discrete}, {Mode: adjoint.Continuous}, {ODE: ode.Settings{Method: ode.Dopri8}},
					{ODE: ode.Settings{Method: ode.Radau{Mass: mat.NewDiagDense(2, []float64{1, 1})}}},
				} {
					k.check(t, s, 1e-6)
				}
			})
		}
	}
}
