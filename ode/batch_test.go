package ode_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// Three oscillators y″ = −k²y, which differ in k, are solved together.
func ExampleBatch() {
	oscillator := sym.System{
		States: 2, Inputs: 1,
		Start: func(y0 []sym.Real, _ sym.Real, _, _ []sym.Real) { y0[0] = sym.Const(1) },
		Slope: func(dydt []sym.Real, _ sym.Real, y, _, k []sym.Real) {
			dydt[0], dydt[1] = y[1], k[0].Square().Mul(y[0]).Neg()
		},
		Output: func(_ sym.Real, y, _, _ []sym.Real) []sym.Real { return y[:1] },
	}
	batch, err := ode.NewBatch(oscillator, 0, math.Pi/3, nil)
	if err != nil {
		log.Fatal(err)
	}
	k, y := []float64{1, 2, 3}, make([]float64, 3)
	if err := batch.Solve(context.Background(), y, nil, k); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.7f\n", y)
	// Output: [0.5000000 -0.5000000 -1.0000000]
}

// Two members grow from different starts, and are read at times of their own. The
// second has only one.
func ExampleBatch_ownTimes() {
	growth := sym.System{
		States: 1, Inputs: 3,
		Start: func(y0 []sym.Real, _ sym.Real, _, _ []sym.Real) { y0[0] = sym.Const(1) },
		Slope: func(dydt []sym.Real, _ sym.Real, y, _, _ []sym.Real) { dydt[0] = y[0].Scale(math.Ln2) },
		Span:  func(_, x []sym.Real) (t0, t1 sym.Real) { return x[0], sym.Const(10) },
		Times: func(_, x []sym.Real) []sym.Real { return x[1:] },
	}
	batch, err := ode.NewBatch(growth, 0, 10, nil)
	if err != nil {
		log.Fatal(err)
	}
	y := make([]float64, 4)
	err = batch.Solve(context.Background(), y, nil, []float64{0, 1, 3, 5, 7, math.NaN()})
	fmt.Printf("%.6f %v %v\n", y, batch.Stats().Steps > 0, err)
	// Output: [2.000000 8.000000 4.000000 NaN] true <nil>
}

// swinging is y′ = y cos t, whose solution is y0 exp(sin t − sin t0).
var swinging = sym.System{
	States: 1, Inputs: 1,
	Slope: func(dydt []sym.Real, t sym.Real, y, _, _ []sym.Real) { dydt[0] = y[0].Mul(t.Cos()) },
}

func solveBatch(t *testing.T, sys sym.System, t0, t1 float64, s *ode.Settings, x []float64) ([]float64, error) {
	t.Helper()
	b, err := ode.NewBatch(sys, t0, t1, s)
	if err != nil {
		t.Fatal(err)
	}
	out := make([]float64, len(x)/sys.Inputs*b.Outputs())
	return out, b.Solve(t.Context(), out, nil, x)
}

func TestBatchAgainstClosedForm(t *testing.T) {
	for _, s := range []ode.Settings{
		{}, {Method: ode.Tsit5}, {Method: ode.Radau{}},
		{Method: ode.RK4, Grid: floats.Span(make([]float64, 301), 0, 2)},
	} {
		for _, times := range [][]float64{{0, 0, 1, 1, 2, 2}, {2, 0.5, 0}} {
			for _, members := range []int{0, 1, 47, 48, 49, 150} {
				var x, want []float64
				for m := range members {
					x = append(x, float64(m+1))
					for _, at := range times {
						want = append(want, x[m]*math.Exp(math.Sin(at)-math.Sin(times[0])))
					}
				}
				s.Times = times
				got, err := solveBatch(t, swinging, times[0], 2-times[0], &s, x)
				if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-8, 0), cmpopts.EquateEmpty()); err != nil || diff != "" {
					t.Fatalf("%v, %d members, at %v: %v\n%s", s.Method, members, times, err, diff)
				}
			}
		}
	}
}

func TestBatchMembersDoNotDiluteOneAnother(t *testing.T) {
	for _, method := range []ode.Method{ode.DOP853, ode.Tsit5} {
		s := &ode.Settings{Method: method, RelTol: 1e-6, AbsTol: 1e-6}
		alone, _ := solveBatch(t, swinging, 0, 20, s, []float64{1})
		x := make([]float64, 10_000)
		x[6001] = 1
		got, err := solveBatch(t, swinging, 0, 20, s, x)
		if err != nil || got[6001] != alone[0] || math.Abs(alone[0]-math.Exp(math.Sin(20))) > 1e-4 {
			t.Errorf("%v: got %v in the batch and %v alone (%v)", method, got[6001], alone[0], err)
		}
	}
}

func TestBatchMembersDoNotPoisonOneAnother(t *testing.T) {
	square := swinging // y(1) = y0/(1 − y0)
	square.Slope = func(dydt []sym.Real, _ sym.Real, y, _, _ []sym.Real) { dydt[0] = y[0].Square() }
	x, want := slices.Repeat([]float64{0.5}, 100), slices.Repeat([]float64{1}, 100)
	bad := []int{3, 4, 60, 99}
	for i, m := range bad {
		x[m], want[m] = []float64{50, math.NaN(), math.Inf(1), 20}[i], math.NaN()
	}
	for _, s := range []ode.Settings{
		{}, {Method: ode.Tsit5}, {Method: ode.Radau{}}, {Method: ode.RK4, Grid: floats.Span(make([]float64, 101), 0, 1)},
	} {
		got, err := solveBatch(t, square, 0, 1, &s, x)
		var failed *ode.BatchError
		if !errors.As(err, &failed) || !slices.Equal(failed.Members, bad) || !strings.Contains(err.Error(), "member 3") {
			t.Errorf("%v: got %v; want members %v to fail", s.Method, err, bad)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-8, 0), cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("%v:\n%s", s.Method, diff)
		}
	}
}

func TestBatchIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	x := floats.LogSpan(make([]float64, 1000), 1e-12, 1)
	want, _ := solveBatch(t, swinging, 0, 9, nil, x)
	for _, cores := range []int{2, 7} {
		runtime.GOMAXPROCS(cores)
		if got, err := solveBatch(t, swinging, 0, 9, nil, x); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d cores give other results than one (%v)", cores, err)
		}
	}
}

// The outputs pass through a window of 48 times.
func TestBatchWithManyTimes(t *testing.T) {
	square := sym.System{States: 1, Inputs: 1, Slope: func(dydt []sym.Real, _ sym.Real, y, _, _ []sym.Real) { dydt[0] = y[0].Square() }}
	for _, m := range []ode.Method{ode.DOP853, ode.Radau{}} {
		times := floats.Span(make([]float64, 130), 0, 1)
		b, err := ode.NewBatch(square, 0, 5, &ode.Settings{Method: m, Times: times})
		if err != nil {
			t.Fatal(err)
		}
		y := make([]float64, 3*len(times))
		var failed *ode.BatchError
		if err := b.Solve(t.Context(), y, nil, []float64{0.5, 2, -1}); !errors.As(err, &failed) || len(failed.Members) != 1 {
			t.Fatalf("%v: got %v; want the second member to fail", m, err)
		}
		for k, at := range times {
			near(t, []float64{y[k], y[260+k]}, []float64{1 / (2 - at), -1 / (1 + at)}, 1e-8)
			if !math.IsNaN(y[130+k]) {
				t.Fatalf("%v: the failed member has the output %v", m, y[130+k])
			}
		}
	}
}

func TestBatchAllocatesNothingPerStep(t *testing.T) {
	b, err := ode.NewBatch(swinging, 0, 2, &ode.Settings{MaxStep: 0.01})
	if err != nil {
		t.Fatal(err)
	}
	x, out := slices.Repeat([]float64{1}, 500), make([]float64, 500)
	if n := testing.AllocsPerRun(3, func() { err = b.Solve(context.Background(), out, nil, x) }); n > 5 || err != nil {
		t.Errorf("11 blocks of 200 steps allocate %v times (%v)", n, err)
	}
}

func TestBatchRefusals(t *testing.T) {
	one := []float64{1}
	for cause, c := range map[string]struct {
		sys       sym.System
		t1        float64
		s         ode.Settings
		dst, p, x []float64
	}{
		"no Slope":         {sym.System{States: 1}, 1, ode.Settings{}, one, nil, one},
		"without Start":    {sym.System{States: 1, Slope: swinging.Slope}, 1, ode.Settings{}, one, nil, nil},
		"t1 is NaN":        {swinging, math.NaN(), ode.Settings{}, one, nil, one},
		"Times[1]":         {swinging, 1, ode.Settings{Times: []float64{0.5, 0.2}}, one, nil, one},
		"give it a Grid":   {swinging, 1, ode.Settings{Method: ode.Euler}, one, nil, one},
		"dense output":     {swinging, 1, ode.Settings{Dense: true}, one, nil, one},
		"p has 1 values":   {swinging, 1, ode.Settings{}, one, one, one},
		"dst has 0 values": {swinging, 1, ode.Settings{}, nil, nil, one},
	} {
		b, err := ode.NewBatch(c.sys, 0, c.t1, &c.s)
		if err == nil {
			err = b.Solve(t.Context(), c.dst, c.p, c.x)
		}
		if !errors.Is(err, ode.ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want an input error with %q", err, cause)
		}
	}
}

// A lone member has its outputs computed for many times at once, unless they read the time.
func TestLoneMemberAtManyTimes(t *testing.T) {
	for _, drift := range []float64{0, 0.5} {
		sys := sym.System{
			States: 1, Params: 1, Inputs: 2,
			Slope: func(dydt []sym.Real, _ sym.Real, y, _, _ []sym.Real) { dydt[0] = y[0].Neg() },
			Output: func(t sym.Real, y, p, x []sym.Real) []sym.Real {
				return []sym.Real{y[0].Log().Mul(x[1]).Add(t.Scale(drift)), y[0].Mul(p[0])}
			},
		}
		for _, count := range []int{2, 9, 48, 49, 100} {
			times := floats.Span(make([]float64, count), 0, 2)
			batch, err := ode.NewBatch(sys, 0, 2, &ode.Settings{Times: times, RelTol: 1e-12})
			must(t, err)
			for _, p := range []float64{3, -4} {
				got, want := make([]float64, 2*count), []float64(nil)
				must(t, batch.Solve(t.Context(), got, []float64{p}, []float64{2, p + 1}))
				for _, at := range times {
					want = append(want, (math.Ln2-at)*(p+1)+drift*at, 2*math.Exp(-at)*p)
				}
				near(t, got, want, 1e-10)
			}
		}
	}
}
