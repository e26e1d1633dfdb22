package main

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
)

// A workload returns the call to time, once it has checked the call's accuracy.
type workload func(testing.TB) func() error

// A controlled workload can let the state alone choose the steps.
type controlled func(t testing.TB, stateOnly bool) func() error

func (c controlled) byDefault(t testing.TB) func() error { return c(t, false) }
func (c controlled) stateOnly(t testing.TB) func() error { return c(t, true) }

// workloads are those of the peers. A plain name is the form that is compared:
// StateOnly where the fastest peer is Diffrax, whose steps follow the state
// alone, and otherwise the default. A suffix marks the other form.
var workloads = []struct {
	name string
	workload
}{
	{"flow", flow},
	{"gradient", controlled(gradient).byDefault},
	{"gradient-stateonly", controlled(gradient).stateOnly},
	{"jacobian", controlled(jacobian).byDefault},
	{"jacobian-stateonly", controlled(jacobian).stateOnly},
	{"layers", layers},
	{"single", single},
	{"ragged", ragged},
	{"pendulum", pendulum},
	{"orbit", orbit},
	{"orbit-plain", plainOrbit},
	{"tight", tight},
	{"stiff", stiff},
	{"pde", pde},
	{"mlp", controlled(mlp).stateOnly},
	{"mlp-default", controlled(mlp).byDefault},
	{"deep", controlled(deep).stateOnly},
	{"deep-default", controlled(deep).byDefault},
	{"deepone", controlled(deepone).stateOnly},
	{"deepone-default", controlled(deepone).byDefault},
	{"epoch", epoch},
}

func BenchmarkPeer(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) { timeEach(b, w.workload(b)) })
	}
}

// timeEach reports the median and the least time of a call, as the peers do.
func timeEach(b *testing.B, call func() error) {
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		err := call()
		times = append(times, time.Since(start))
		check(b, err)
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "ns/op")
	b.ReportMetric(float64(times[0]), "least-ns")
}

// The workloads meet their accuracy, whether or not anyone times them.
func TestWorkloads(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) { check(t, w.workload(t)()) })
	}
}

var ctx = context.Background()

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// near fails unless got is within tol of want, relative to its largest value.
func near(t testing.TB, what string, got, want []float64, tol float64) {
	t.Helper()
	if e := floats.Distance(got, want, math.Inf(1)) / floats.Norm(want, math.Inf(1)); !(e <= tol) {
		t.Fatalf("%s is off by %.2g; want at most %g", what, e, tol)
	}
}

// relativeError is the largest relative error of a value.
func relativeError(got, want []float64) (worst float64) {
	for i, w := range want {
		worst = max(worst, math.Abs(got[i]/w-1))
	}
	return worst
}

// sinSquare is sin n², from which the peers make their generic numbers.
func sinSquare(n int) float64 { return math.Sin(float64(n * n)) }

// reference returns the states of a plain function at the times, at a tight
// tolerance.
func reference(t testing.TB, f ode.Func, y0 []float64, times ...float64) [][]float64 {
	t.Helper()
	sol, err := ode.Solve(ctx, f, 0, times[len(times)-1], y0, &ode.Settings{Method: ode.Dopri5, RelTol: 1e-12, AbsTol: 1e-12, Times: times})
	check(t, err)
	return sol.Y
}

// tighten calls errorAt with tighter and tighter tolerances, in quarter decades,
// until the error is within the bound. The peers get theirs in the same way.
func tighten(t testing.TB, method ode.Method, bound float64, errorAt func(ode.Settings) float64) {
	t.Helper()
	for digits := 3.0; digits <= 14; digits += 0.25 {
		tol := math.Pow(10, -digits)
		if errorAt(ode.Settings{Method: method, RelTol: tol, AbsTol: tol}) <= bound {
			return
		}
	}
	t.Fatalf("no tolerance gives an error of %g", bound)
}
