package main

import (
	"testing"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/internal/vec"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// BenchmarkBlock runs one block of members with no checks of accuracy, which is
// little enough for instructions.sh to count under emulation.
func BenchmarkBlock(b *testing.B) {
	shear := shearFlow(b)
	net, err := metricfn.NewNetwork(0, 2, 32, 2)
	check(b, err)
	neural := sym.System{States: 2, Params: len(net.Params()), Inputs: 2, Slope: func(dydt []sym.Real, _ sym.Real, y, p, _ []sym.Real) {
		copy(dydt, net.Forward(y, p))
	}}
	for _, w := range []struct {
		name     string
		sys      sym.System
		from, to float64
		p        []float64
		gradient bool
	}{
		{"flow", shear.System, shear.From, shear.To, theta, false},
		{"gradient", shear.System, shear.From, shear.To, theta, true},
		{"pendulum", drivenPendulum, 0, 5, []float64{0.1}, false},
		{"mlp", neural, 0, 1, net.Params(), true},
	} {
		b.Run(w.name, func(b *testing.B) {
			s, err := adjoint.New(w.sys, w.from, w.to, &adjoint.Settings{ODE: ode.Settings{RelTol: 1e-8, AbsTol: 1e-8}})
			check(b, err)
			x, out, dp := omega[len(omega)-vec.Lanes*w.sys.Inputs:], make([]float64, vec.Lanes*s.Outputs()), make([]float64, len(w.p))
			for b.Loop() {
				if w.gradient {
					_, err = s.Gradient(ctx, dp, nil, w.p, x, nil)
				} else {
					err = s.Solve(ctx, out, w.p, x)
				}
				check(b, err)
			}
		})
	}
}
