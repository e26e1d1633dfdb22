package main

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo/conductivity"
	"github.com/holode/holode/holo/entropy"
	"github.com/holode/holode/holo/graviton"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
)

// A feature returns a call that works on the points x, which lie in (0, 1]. The
// call includes its own tracing and allocation, as a user's first call does.
type feature func(b *testing.B, x []float64) func() error

var emd = metricfn.EMD(2.5)

func solveShear(s shear.Settings) feature {
	return func(_ *testing.B, x []float64) func() error {
		return func() error { return second(shear.Solve(ctx, emd, x, &s)) }
	}
}

func differentiate(mode adjoint.Mode, s shear.Settings) feature {
	return func(b *testing.B, x []float64) func() error {
		g, err := metricfn.NewSpline(5, []float64{0, 1}, []float64{1, 0.8, 1.1, 0.7, 0.9, 0.6})
		check(b, err)
		f, err := shear.NewFlow(metricfn.Blackening{G: g}, &s)
		check(b, err)
		return func() error {
			solver, err := adjoint.New(f.System, f.From, f.To, &adjoint.Settings{ODE: f.ODE, Mode: mode})
			if err != nil {
				return err
			}
			return second(solver.Gradient(ctx, make([]float64, 6), nil, g.Params(), x, nil))
		}
	}
}

func second[T any](_ T, err error) error { return err }

var features = []struct {
	name string
	most int // members
	feature
}{
	{"shear/loose", 200_000, solveShear(shear.Settings{Tol: 1e-6})},
	{"shear/tight", 200_000, solveShear(shear.Settings{})},
	{"shear/layers", 200_000, solveShear(shear.Settings{Layers: 10})},
	{"discrete/loose", 200_000, differentiate(adjoint.Discrete, shear.Settings{Tol: 1e-6})},
	{"discrete/tight", 200_000, differentiate(adjoint.Discrete, shear.Settings{})},
	{"forward/tight", 200_000, differentiate(adjoint.Forward, shear.Settings{})},
	{"continuous/loose", 2000, differentiate(adjoint.Continuous, shear.Settings{Tol: 1e-6})},
	{"scalar", 200_000, func(_ *testing.B, x []float64) func() error {
		return func() error {
			return second(scalar.Response(ctx, metricfn.BTZ(), scalar.Potential{scalar.M2: -1, scalar.Lambda: -1}, x, nil))
		}
	}},
	{"entropy", 200_000, func(_ *testing.B, x []float64) func() error {
		return func() error { return second(entropy.Solve(ctx, emd, x)) }
	}},
	{"graviton", 200_000, func(_ *testing.B, x []float64) func() error {
		return func() error { return second(graviton.Solve(ctx, emd, metricfn.Constant(1), x)) }
	}},
	{"conductivity", 200_000, func(_ *testing.B, x []float64) func() error {
		return func() error { return second(conductivity.Solve(ctx, metricfn.ReissnerNordstrom(1), 1, x)) }
	}},
}

func timeCall(b *testing.B, call func() error) {
	b.ReportAllocs()
	for b.Loop() {
		check(b, call())
	}
}

// BenchmarkSweep shows how each feature's cost grows with the members.
func BenchmarkSweep(b *testing.B) {
	for _, f := range features {
		for _, n := range []int{1, 20, 2000, 20_000, 200_000} {
			if n <= f.most {
				x := floats.Span(make([]float64, n+1), 0, 1)[1:]
				b.Run(fmt.Sprint(f.name, "/", n), func(b *testing.B) { timeCall(b, f.feature(b, x)) })
			}
		}
	}
}

// BenchmarkLayers shows how a gradient by every weight grows with the layers.
func BenchmarkLayers(b *testing.B) {
	for _, n := range []int{10, 100, 1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			nodes, err := (&shear.Settings{Layers: n}).Nodes()
			check(b, err)
			weights, err := metricfn.Sample(emd, nodes)
			check(b, err)
			f, err := shear.NewFlow(weights, nil)
			check(b, err)
			s, err := adjoint.New(f.System, f.From, f.To, &adjoint.Settings{ODE: f.ODE})
			check(b, err)
			p, dp := weights.Params(), make([]float64, n)
			call := func() error { return second(s.Gradient(ctx, dp, nil, p, omega[:480], nil)) }
			check(b, call()) // which compiles, and sizes the memory
			timeCall(b, call)
		})
	}
}

// BenchmarkSingle times one call of ode.Solve, which is all that a small job pays.
func BenchmarkSingle(b *testing.B) {
	for _, m := range []ode.Method{ode.DOP853, ode.Tsit5, ode.Radau{}} {
		for _, tol := range []float64{1e-4, 1e-12} {
			b.Run(fmt.Sprint(m, "/", tol), func(b *testing.B) {
				set := &ode.Settings{Method: m, RelTol: tol, AbsTol: tol, Times: []float64{orbitPeriod}}
				timeCall(b, func() error { return second(ode.Solve(ctx, arenstorf, 0, orbitPeriod, orbitStart, set)) })
			})
		}
	}
}
