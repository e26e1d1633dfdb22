package adjoint_test

import (
	"strings"
	"testing"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// One sweep serves both parts of a holomorphic output, and of no other.
func TestComplexJacobian(t *testing.T) {
	same := func(c sym.Complex) sym.Complex { return c }
	for name, c := range map[string]struct{ slope, jump, output func(sym.Complex) sym.Complex }{
		"holomorphic":      {same, same, same},
		"holomorphic jump": {same, sym.Complex.Square, same},
		"conjugate slope":  {sym.Complex.Conj, same, same},
		"conjugate jump":   {same, sym.Complex.Conj, same},
		"conjugate output": {same, same, sym.Complex.Conj},
	} {
		pair := func(y []sym.Real) (u, v sym.Complex) {
			return sym.Complex{Re: y[0], Im: y[1]}, sym.Complex{Re: y[2], Im: y[3]}
		}
		sys := sym.System{
			States: 4, Params: 4, Inputs: 2,
			Start: func(y0 []sym.Real, _ sym.Real, p, x []sym.Real) {
				y0[0], y0[1], y0[2], y0[3] = x[0].Shift(1), p[0].Mul(x[0]), p[1], x[0].Square()
			},
			Slope: func(dydt []sym.Real, t sym.Real, y, p, x []sym.Real) {
				u, v := pair(y)
				a := c.slope(u).Scale(sym.Apply(hats{0, 0.7, 2}, t, p[1:])).Add(v.Square().MulI().Scale(x[0])).Neg()
				dydt[0], dydt[1], dydt[2], dydt[3] = v.Re, v.Im, a.Re, a.Im
			},
			Events: []sym.Event{{
				At: func(_, x []sym.Real) sym.Real { return x[1] },
				Jump: func(_ sym.Real, y, p, _ []sym.Real) {
					u, _ := pair(y)
					u = c.jump(u).MulI().Scale(p[0])
					y[0], y[1] = u.Re, u.Im
				},
			}},
			Output: func(_ sym.Real, y, p, _ []sym.Real) []sym.Real {
				u, v := pair(y)
				ratio := c.output(v).Div(u)
				return []sym.Real{ratio.Re.Add(p[3]), ratio.Im, u.Re, u.Im}
			},
		}
		if !strings.HasSuffix(name, "jump") {
			sys.Events = nil
		}
		t.Run(name, func(t *testing.T) {
			results := map[adjoint.Mode]result{}
			for _, mode := range []adjoint.Mode{adjoint.Discrete, adjoint.Forward} {
				set := &adjoint.Settings{Mode: mode, ODE: ode.Settings{RelTol: 1e-11, Times: []float64{0.3, 1}}}
				r, err := jacobian(t, newSolver(t, sys, 0, 1, set), []float64{0.8, 0.4, 0.9, 0.2}, []float64{0.1, 0.5, 0.3, 0.6, 0.2, 0.4}, 2)
				if err != nil {
					t.Fatal(err)
				}
				results[mode] = r
			}
			expect(t, results[adjoint.Forward], results[adjoint.Discrete], 1e-8)
		})
	}
}
