package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// A shape is a variation of a workload. A zero field is as in the workload.
type shape struct {
	members, size int
	tol           float64
	activation    string
}

func (s shape) String() string {
	switch {
	case s.members != 0:
		return fmt.Sprint("members=", s.members)
	case s.size != 0:
		return fmt.Sprint("size=", s.size)
	case s.tol != 0:
		return fmt.Sprint("tol=", s.tol)
	}
	return cmp.Or(s.activation, "tuned")
}

func (s shape) settings(method ode.Method) ode.Settings {
	return ode.Settings{Method: method, RelTol: s.tol, AbsTol: s.tol}
}

// A job is one call, which returns the arithmetic that it did: its evaluations
// times the size of one.
type job func() (work float64, err error)

var families = []struct {
	name       string
	tuned      shape
	sizes      []int
	activation bool
	job        func(testing.TB, shape) job
}{
	{"flow", shape{members: 2000, tol: 1e-9}, nil, false, shearJob(false)},
	{"gradient", shape{members: 2000, size: 8, tol: 1e-7}, []int{4, 24}, false, gradientJob},
	{"layers", shape{members: 2000, size: layerCount}, []int{5, 30, 200}, false, layersJob},
	{"single", shape{members: 1, size: 1, tol: 1e-5}, []int{3, 10}, false, singleJob},
	{"orbit", shape{members: 1, size: 1, tol: 1e-6}, []int{3, 10}, false, orbitJob},
	{"jacobian", shape{members: 2000, tol: 1e-9}, nil, false, shearJob(true)},
	{"pendulum", shape{members: 2000, size: 1, tol: 1e-9}, []int{3, 10, 50}, false, pendulumJob},
	{"ragged", shape{members: 288, size: 1, tol: 1e-7}, []int{3, 10}, false, preyJob},
	{"stiff", shape{members: 480, size: 1, tol: 1e-5}, []int{2, 5}, false, robertsonJob},
	{"pde", shape{size: cells, tol: 1e-5}, []int{50, 5000}, false, brusselatorJob},
	{"mlp", shape{members: 256, size: 32, tol: 1e-6, activation: "tanh"}, []int{10, 21, 100}, true, networkJob(2, 1)},
	{"deep", shape{members: 256, size: 128, tol: 1e-6, activation: "tanh"}, []int{50, 100, 300}, true, networkJob(8, 2)},
}

// BenchmarkNeighbours changes one thing about a workload at a time. The metric
// "x-tuned" is the time over what the arithmetic predicts from the workload, and
// "of-48" is the time of one member over that of 48.
func BenchmarkNeighbours(b *testing.B) {
	for _, f := range families {
		changes := []shape{{}}
		if f.tuned.tol > 0 {
			changes = append(changes, shape{tol: 1e-3}, shape{tol: 1e-11})
		}
		for _, size := range f.sizes {
			changes = append(changes, shape{size: size})
		}
		if f.tuned.members > 0 {
			changes = append(changes, shape{members: 1}, shape{members: 5}, shape{members: 50}, shape{members: 5000})
		}
		if f.activation {
			changes = append(changes, shape{activation: "relu"}, shape{activation: "softplus"}, shape{activation: "sigmoid"})
		}
		changed := func(b *testing.B, c shape) job {
			t := f.tuned
			return f.job(b, shape{cmp.Or(c.members, t.members), cmp.Or(c.size, t.size), cmp.Or(c.tol, t.tol), cmp.Or(c.activation, t.activation)})
		}
		for _, c := range changes {
			b.Run(fmt.Sprint(f.name, "/", c), func(b *testing.B) {
				// The jobs take turns, so that a busy machine slows them alike.
				clocks := []stopwatch{{job: changed(b, c)}, {job: changed(b, shape{})}}
				if c.members == 1 {
					clocks = append(clocks, stopwatch{job: changed(b, shape{members: 48})})
				}
				for b.Loop() {
					for i := range clocks {
						clocks[i].run(b)
					}
				}
				this, tuned := clocks[0], clocks[1]
				b.ReportMetric(this.least, "ns/op")
				b.ReportMetric(this.least/this.work/(tuned.least/tuned.work), "x-tuned")
				if c.members == 1 {
					b.ReportMetric(this.least/clocks[2].least, "of-48")
				}
			})
		}
	}
}

// A stopwatch keeps the least time of a job.
type stopwatch struct {
	job
	least, work float64
}

// run calls the job twice, since the first call finds the caches cold.
func (s *stopwatch) run(t testing.TB) {
	for range 2 {
		start := time.Now()
		work, err := s.job()
		s.least, s.work = min(cmp.Or(s.least, math.Inf(1)), float64(time.Since(start))), work
		check(t, err)
	}
}

// spread returns n values up to hi, evenly spaced above lo.
func spread(n int, lo, hi float64) []float64 { return floats.Span(make([]float64, n+1), lo, hi)[1:] }

// solving and differentiating return the jobs of a system, one of whose
// evaluations has the given size.
func solving(t testing.TB, sys sym.System, t0, t1 float64, set ode.Settings, p, x []float64, size int) job {
	batch, err := ode.NewBatch(sys, t0, t1, &set)
	check(t, err)
	out := make([]float64, len(x)/sys.Inputs*batch.Outputs())
	return func() (float64, error) {
		err := batch.Solve(ctx, out, p, x)
		return float64(batch.Stats().Evals * size), err
	}
}

func differentiating(t testing.TB, sys sym.System, t0, t1 float64, set adjoint.Settings, p, x []float64, size int) job {
	s, err := adjoint.New(sys, t0, t1, &set)
	check(t, err)
	dp := make([]float64, len(p))
	return func() (float64, error) {
		_, err := s.Gradient(ctx, dp, nil, p, x, nil)
		return float64(s.Stats().Evals * size), err
	}
}

func shearJob(jacobian bool) func(testing.TB, shape) job {
	return func(t testing.TB, s shape) job {
		f, x := shearFlow(t), spread(s.members, 0, 1)
		if !jacobian {
			return solving(t, f.System, f.From, f.To, s.settings(ode.Vern7), theta, x, 1)
		}
		solver, err := adjoint.New(f.System, f.From, f.To, &adjoint.Settings{ODE: s.settings(ode.Vern7)})
		check(t, err)
		out, dp := make([]float64, 2*len(x)), make([]float64, 2*len(x)*len(theta))
		return func() (float64, error) {
			err := solver.Jacobian(ctx, out, dp, nil, theta, x)
			return float64(solver.Stats().Evals), err
		}
	}
}

// gradientJob has a g of the given number of coefficients, whose cost does not count.
func gradientJob(t testing.TB, s shape) job {
	p := floats.LogSpan(make([]float64, s.size), 1, 1e-2)
	f, err := shear.NewFlow(metricfn.Blackening{G: powers(p)}, &shear.Settings{Cutoffs: shear.Cutoffs{UV: zUV, IR: zIR}})
	check(t, err)
	return differentiating(t, withMisfit(f.System), f.From, f.To, adjoint.Settings{ODE: s.settings(ode.Vern7)}, p, spread(s.members, 0, 1), 1)
}

func layersJob(t testing.TB, s shape) job {
	sys, f, weights := layeredLoss(t, s.size)
	run := differentiating(t, sys, f.From, f.To, adjoint.Settings{ODE: f.ODE}, weights, spread(s.members, 0, 1), 1)
	return func() (float64, error) {
		_, err := run()
		return float64(s.members * s.size), err
	}
}

func singleJob(t testing.TB, s shape) job {
	set := s.settings(ode.Gauss{})
	set.Times = spread(100, 0, 10)
	return differentiating(t, copies(prey, s.size), 0, 10, adjoint.Settings{ODE: set}, preyTheta, spread(2*s.members, 0.5, 1.5), s.size)
}

func orbitJob(t testing.TB, s shape) job {
	return solving(t, copies(tracedArenstorf, s.size), 0, orbitPeriod, s.settings(ode.Gauss{}), nil, slices.Repeat(orbitStart, s.members), s.size)
}

// copies returns a system made of n copies of sys. Each is pulled weakly towards
// the one before it, and starts from a different multiple of the first input.
func copies(sys sym.System, n int) sym.System {
	all, m := sys, sys.States
	all.States = n * m
	inputs := func(x []sym.Real, i int) []sym.Real {
		return append([]sym.Real{x[0].Scale(1 - float64(i)/float64(4*n))}, x[1:]...)
	}
	all.Start = func(y0 []sym.Real, t0 sym.Real, p, x []sym.Real) {
		for i := range n {
			if sys.Start == nil {
				copy(y0[i*m:][:m], inputs(x, i))
			} else {
				sys.Start(y0[i*m:][:m], t0, p, inputs(x, i))
			}
		}
	}
	all.Slope = func(dydt []sym.Real, t sym.Real, y, p, x []sym.Real) {
		for i := range n {
			sys.Slope(dydt[i*m:][:m], t, y[i*m:][:m], p, inputs(x, i))
			if i > 0 {
				dydt[i*m] = dydt[i*m].Add(y[(i-1)*m].Sub(y[i*m]).Scale(1e-6))
			}
		}
	}
	return all
}

func pendulumJob(t testing.TB, s shape) job {
	return solving(t, copies(drivenPendulum, s.size), 0, 20, s.settings(ode.DOP853), []float64{0.1}, spread(s.members, 0, 2), s.size)
}

func preyJob(t testing.TB, s shape) job {
	sys := copies(prey, s.size)
	sys.Inputs, sys.Times = 12, func(_, x []sym.Real) []sym.Real { return x[2:] }
	var x []float64
	for m := range s.members {
		x = append(x, 1+math.Sin(float64(m))/2, 1+math.Cos(float64(m))/2)
		for k := range 10 {
			x = append(x, float64(k)+0.5+0.4*sinSquare(10*m+k))
		}
	}
	return differentiating(t, sys, 0, 10, adjoint.Settings{ODE: s.settings(ode.DOP853)}, preyTheta, x, s.size)
}

func robertsonJob(t testing.TB, s shape) job {
	set := ode.Settings{Method: ode.Radau{}, RelTol: s.tol, AbsTol: 1e-6 * s.tol}
	return solving(t, copies(robertson, s.size), 0, 1e5, set, nil, spread(s.members, 0.02, 0.06), s.size)
}

func brusselatorJob(_ testing.TB, s shape) job {
	var start []float64
	for i := range s.size {
		start = append(start, 1+math.Sin(2*math.Pi*float64(i+1)/float64(s.size+1)), 3)
	}
	set := s.settings(ode.Radau{})
	set.Times = []float64{10}
	return func() (float64, error) {
		sol, err := ode.Solve(ctx, brusselator, 0, 10, start, &set)
		return float64(sol.Stats.Evals * s.size), err
	}
}

func networkJob(states, layers int) func(testing.TB, shape) job {
	return func(t testing.TB, s shape) job {
		widths := slices.Concat([]int{states}, slices.Repeat([]int{s.size}, layers), []int{states})
		net, err := metricfn.NewNetworkWith(activations[s.activation], 1, widths...)
		check(t, err)
		set := adjoint.Settings{ODE: s.settings(ode.Tsit5), StateOnly: true}
		return differentiating(t, asSlope(net, states), 0, 1, set, net.Params(), cloud(s.members)[:states*s.members], len(net.Params()))
	}
}
