package scalar

import "github.com/holode/holode/ode/sym"

// withTangents returns the system whose outputs are those of sys, and then their
// derivatives by each of its first n inputs in turn. These inputs may enter only
// through the start. The derivatives can be differentiated like any output.
func withTangents(sys sym.System, n int) sym.System {
	states := sys.States
	// along appends the derivatives of values along each tangent of the state y.
	along := func(values, y []sym.Real) []sym.Real {
		all := values
		for k := 1; k <= n; k++ {
			for _, v := range values {
				var d sym.Real
				for j := range states {
					d = d.Add(sym.Derivative(v, y[j]).Mul(y[k*states+j]))
				}
				all = append(all, d)
			}
		}
		return all
	}
	wide := sys
	wide.States *= 1 + n
	wide.Start = func(y []sym.Real, z sym.Real, p, x []sym.Real) {
		copy(y[:states], x)
		if sys.Start != nil {
			sys.Start(y[:states], z, p, x)
		}
		for i := range n * states {
			y[states+i] = sym.Derivative(y[i%states], x[i/states])
		}
	}
	wide.Slope = func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) {
		own := make([]sym.Real, states)
		sys.Slope(own, z, y[:states], p, x)
		copy(slope, along(own, y))
	}
	wide.Output = func(z sym.Real, y, p, x []sym.Real) []sym.Real { return along(sys.Output(z, y[:states], p, x), y) }
	return wide
}
