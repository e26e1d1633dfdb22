package adjoint_test

import (
	"errors"
	"flag"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

type layerFunc func(f func(sym.Real) sym.Real, w, x, bias []sym.Real) []sym.Real

// dotLayer is sym.Layer in plain arithmetic.
func dotLayer(f func(sym.Real) sym.Real, w, x, bias []sym.Real) (y []sym.Real) {
	for i, b := range bias {
		y = append(y, f(sym.Dot(w[i*len(x):][:len(x)], x).Add(b)))
	}
	return y
}

func same(x sym.Real) sym.Real { return x }

// hybrid returns a system with a network of two hidden layers in its slope, its
// start and its output, and with a parameter and a weight in plain arithmetic too.
func hybrid(layer layerFunc, hidden int) (sys sym.System, p []float64) {
	net := func(x, p []sym.Real) []sym.Real {
		for l, n := range []int{hidden, hidden, 2} {
			f := []func(sym.Real) sym.Real{sym.Real.Tanh, sym.Real.Softplus, same}[l]
			x, p = layer(f, p[:n*len(x)], x, p[n*len(x):][:n]), p[n*len(x)+n:]
		}
		return x
	}
	p = waves(1+(hidden+6)*hidden+2, 1/math.Sqrt(float64(hidden)))
	return sym.System{
		States: 2, Params: len(p), Inputs: 2,
		Start: func(y []sym.Real, _ sym.Real, p, x []sym.Real) {
			y[0], y[1] = x[0], net(x, p[1:])[1]
		},
		Slope: func(dydt []sym.Real, t sym.Real, y, p, _ []sym.Real) {
			v := net([]sym.Real{y[0].Add(t), y[1]}, p[1:])
			dydt[0], dydt[1] = v[0].Sub(p[0].Mul(y[1])), v[1].Add(p[3].Mul(y[0]))
		},
		Output: func(_ sym.Real, y, p, _ []sym.Real) []sym.Real { return []sym.Real{y[0].Mul(net(y, p[1:])[0])} },
	}, p
}

func waves(n int, size float64) []float64 {
	s := make([]float64, n)
	for i := range s {
		s[i] = size * math.Sin(float64((i+2)*(i+1)))
	}
	return s
}

// derivatives returns the loss, a gradient and, for a few members, a Jacobian.
func derivatives(t *testing.T, s *adjoint.Solver, p, x []float64) []float64 {
	t.Helper()
	dp, dx := make([]float64, len(p)), make([]float64, len(x))
	loss, err := s.Gradient(t.Context(), dp, dx, p, x, nil)
	x = x[:min(len(x), 6)]
	out := make([]float64, len(x)/2*s.Outputs())
	jp, jx := make([]float64, len(out)*len(p)), make([]float64, len(out)*2)
	if err = errors.Join(err, s.Jacobian(t.Context(), out, jp, jx, p, x)); err != nil {
		t.Fatal(err)
	}
	return slices.Concat([]float64{loss}, dp, dx, out, jp, jx)
}

func distance(got, want []float64) float64 {
	if floats.HasNaN(got) || floats.HasNaN(want) {
		return math.Inf(1)
	}
	return floats.Distance(got, want, math.Inf(1)) / floats.Norm(want, math.Inf(1))
}

func TestMatrixProductsMatchPlainArithmetic(t *testing.T) {
	times := []float64{0.3, 1}
	loose := ode.Settings{Method: ode.Tsit5, RelTol: 1e-9, Times: times}
	settings := map[string]adjoint.Settings{
		"default":     {ODE: ode.Settings{Times: times}, Mode: adjoint.Discrete},
		"Tsit5":       {ODE: loose, Mode: adjoint.Discrete, StateOnly: true},
		"half kept":   {ODE: loose, Memory: 1 << 19},
		"checkpoints": {ODE: loose, Memory: 1},
		"grid":        {ODE: ode.Settings{Grid: []float64{0, 0.15, 0.3, 0.5, 0.75, 1}, Times: times}},
		"Continuous":  {ODE: loose, Mode: adjoint.Continuous},
		"Forward":     {ODE: loose, Mode: adjoint.Forward},
	}
	variants := map[string]func(*sym.System){
		"smooth": func(*sym.System) {},
		"jump": func(sys *sym.System) {
			sys.Events = []sym.Event{{
				At:   func(_, x []sym.Real) sym.Real { return x[0].Scale(0.1).Shift(0.6) },
				Jump: func(_ sym.Real, y, p, _ []sym.Real) { copy(y, sym.MatVec(p[2:6], y)) },
			}}
		},
	}
	for variant, change := range variants {
		for _, size := range []struct{ hidden, members int }{{3, 1}, {3, 53}, {27, 2}} {
			sys, p := hybrid(dotLayer, size.hidden)
			change(&sys)
			x := waves(2*size.members, 1)
			want := derivatives(t, newSolver(t, sys, 0, 1, new(settings["default"])), p, x)
			sys, _ = hybrid(sym.Layer, size.hidden)
			change(&sys)
			for name, set := range settings {
				if name == "Forward" && size.hidden > 3 || name == "Continuous" && size.members > 2 {
					continue
				}
				if e := distance(derivatives(t, newSolver(t, sys, 0, 1, &set), p, x), want); !(e < 1e-7) {
					t.Errorf("%s, %v, %s: off by %.2g", variant, size, name, e)
				}
			}
		}
	}
}

// neuralODE returns a network as a right-hand side.
func neuralODE(t *testing.T, activation func(sym.Real) sym.Real, seed uint64, widths ...int) (sym.System, []float64) {
	net, err := metricfn.NewNetworkWith(activation, seed, widths...)
	if err != nil {
		t.Fatal(err)
	}
	p := net.Params()
	return sym.System{
		States: widths[0], Params: len(p), Inputs: widths[0],
		Slope: func(dydt []sym.Real, _ sym.Real, y, p, _ []sym.Real) { copy(dydt, net.Forward(y, p)) },
	}, p
}

func TestJacobianOfManyWeightsSumsToTheGradient(t *testing.T) {
	sys, p := neuralODE(t, sym.Real.Sigmoid, 1, 2, 50, 50, 2)
	s, x := newSolver(t, sys, 0, 1, &adjoint.Settings{}), waves(6, 1)
	all := derivatives(t, s, p, x)
	dp, jp, sum := all[1:][:len(p)], all[1+len(p)+2*len(x):], make([]float64, len(p))
	for row := range x {
		floats.Add(sum, jp[row*len(p):][:len(p)])
	}
	if e := distance(sum, dp); !(e < 1e-8) {
		t.Errorf("off by %.2g", e)
	}
}

func TestFailedMembersAddNothingToWeights(t *testing.T) {
	// The second input fails a member in its solve if it is negative, in its loss if
	// it is 2, and in the derivative by a weight alone if it is huge.
	sys := sym.System{
		States: 1, Params: 8, Inputs: 2,
		Slope: func(dydt []sym.Real, _ sym.Real, y, p, x []sym.Real) {
			dydt[0] = sym.MatVec(p[6:], sym.Layer(sym.Real.Tanh, p[:4], []sym.Real{y[0].Add(x[1].Sqrt().Min(sym.Const(1))), x[1]}, p[4:6]))[0]
		},
	}
	p, x := []float64{0.5, 0, -0.7, 0, 0.1, 0.2, 0.9, -0.8}, make([]float64, 2*60)
	bad := map[int]float64{3: -1, 17: 1e308, 20: 2, 40: 1e308, 55: 1e308}
	var good []float64
	for m := range 60 {
		x[2*m], x[2*m+1] = math.Sin(float64(m)), bad[m]
		if bad[m] == 0 {
			good = append(good, x[2*m], 0)
		}
	}
	s := newSolver(t, sys, 0, 1, &adjoint.Settings{StateOnly: true})
	gradient := func(x []float64) ([]float64, error) {
		dp := make([]float64, len(p))
		loss, err := s.Gradient(t.Context(), dp, nil, p, x, func(m int, out, grad []float64) float64 {
			grad[0] = 1e3
			return 1e3*out[0] + 0/(x[2*m+1]-2)
		})
		return append(dp, loss), err
	}
	want, err := gradient(good)
	if err != nil {
		t.Fatal(err)
	}
	got, err := gradient(x)
	if e := (*ode.BatchError)(nil); !errors.As(err, &e) || !slices.Equal(e.Members, []int{3, 17, 20, 40, 55}) {
		t.Fatalf("got the error %v", err)
	}
	if e := distance(got, want); !(e < 1e-8) {
		t.Errorf("off by %.2g", e)
	}
}

func TestLargeNetworksTakeLittleMemoryOnAnyCores(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a minute under emulation")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	sys, p := neuralODE(t, sym.Real.Tanh, 1, 2, 256, 256, 256, 2)
	var results [][]float64
	for cores := range 2 {
		runtime.GOMAXPROCS(1 + cores)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s, dp := newSolver(t, sys, 0, 0.1, &adjoint.Settings{ODE: ode.Settings{Method: ode.BS3, RelTol: 1e-2}}), make([]float64, len(p))
		if _, err := s.Gradient(t.Context(), dp, nil, p, waves(2*48*7, 1), nil); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		if perWeight := (after.TotalAlloc - before.TotalAlloc) / uint64(len(p)); perWeight > 384 {
			t.Errorf("%d bytes are allocated for each weight", perWeight)
		}
		results = append(results, dp)
	}
	if !slices.Equal(results[0], results[1]) {
		t.Error("the gradient depends on the number of cores")
	}
}

// A trial is the gradient of a sum of squares through a network, for 16 members.
type trial struct {
	sys  sym.System
	p, x []float64
}

func newTrial(t *testing.T, activation func(sym.Real) sym.Real, seed int, gain float64, widths ...int) trial {
	sys, p := neuralODE(t, activation, uint64(seed), widths...)
	floats.Scale(gain, p)
	return trial{sys, p, waves(16*widths[0], 1)}
}

// run returns the gradient and the evaluations that each member took.
func (c trial) run(t *testing.T, set adjoint.Settings) (dp []float64, evals float64) {
	s, dp := newSolver(t, c.sys, 0, 2, &set), make([]float64, len(c.p))
	if _, err := s.Gradient(t.Context(), dp, nil, c.p, c.x, func(_ int, y, grad []float64) float64 {
		floats.ScaleTo(grad, 2, y)
		return floats.Dot(y, y)
	}); err != nil {
		t.Fatal(err)
	}
	return dp, float64(s.Stats().Evals) / 16
}

func (c trial) onGrid(t *testing.T, steps int) []float64 {
	dp, _ := c.run(t, adjoint.Settings{ODE: ode.Settings{Method: ode.RK4, Grid: floats.Span(make([]float64, steps+1), 0, 2)}})
	return dp
}

// measure returns the default's evaluations, their ratio to StateOnly's, and its error.
func (c trial) measure(t *testing.T, tol float64, want []float64) (evals, ratio, e float64) {
	set := ode.Settings{Method: ode.Tsit5, RelTol: tol, AbsTol: tol}
	got, evals := c.run(t, adjoint.Settings{ODE: set})
	_, least := c.run(t, adjoint.Settings{ODE: set, StateOnly: true})
	return evals, evals / least, floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

func TestReLUTakesFewSteps(t *testing.T) {
	c := newTrial(t, sym.Real.ReLU, 9, 2, 2, 24, 24, 2)
	if _, ratio, e := c.measure(t, 1e-6, c.onGrid(t, 1000)); !(e < 1e-2) || ratio > 1.5 {
		t.Errorf("off by %.2g after %.2g times the evaluations that the state needs", e, ratio)
	}
}

// A ramp that is written with Where has its kinks located as switches, unit by unit.
func TestReLUGradientMeetsATightTolerance(t *testing.T) {
	ramp := func(z sym.Real) sym.Real { return sym.Where(z, z, sym.Real{}) }
	for seed := range 3 {
		want, _ := newTrial(t, ramp, seed, 2, 2, 6, 6, 2).run(t, adjoint.Settings{ODE: ode.Settings{RelTol: 1e-12}})
		c := newTrial(t, sym.Real.ReLU, seed, 2, 2, 6, 6, 2)
		for _, set := range []adjoint.Settings{{}, {Memory: 1}, {Mode: adjoint.Continuous}, {ODE: ode.Settings{Method: ode.Tsit5}}} {
			if got, _ := c.run(t, set); !(distance(got, want) < 1e-8) {
				t.Errorf("seed %d, %+v: off by %.2g", seed, set, distance(got, want))
			}
		}
	}
}

// A last layer of zeros leaves the state at rest, but not its derivatives.
func TestProbeSeesWeightsThatDoNothingYet(t *testing.T) {
	c := trial{p: append(waves(16, 1), make([]float64, 8)...), x: waves(16, 1), sys: sym.System{
		States: 1, Params: 24, Inputs: 1,
		Slope: func(dydt []sym.Real, t sym.Real, y, p, _ []sym.Real) {
			copy(dydt, sym.MatVec(p[16:], sym.Layer(sym.Real.Tanh, p[:16], []sym.Real{y[0], t.Scale(40).Sin()}, nil)))
		},
	}}
	if _, _, e := c.measure(t, 1e-8, c.onGrid(t, 2000)); !(e < 1e-6) {
		t.Errorf("off by %.2g", e)
	}
}

var study = flag.Bool("study", false, "measure the accuracy of networks' gradients, which takes a minute")

func TestNetworkStudy(t *testing.T) {
	if !*study {
		t.Skip("needs -study")
	}
	for _, a := range []struct {
		name  string
		f     func(sym.Real) sym.Real
		steps int
		bound func(tol float64) float64
	}{
		{"tanh", sym.Real.Tanh, 1000, func(tol float64) float64 { return 10 * tol }},
		{"ReLU", sym.Real.ReLU, 40_000, func(tol float64) float64 { return pick(1e-6-tol, 10*tol, 100*math.Sqrt(tol)) }},
	} {
		tols := []float64{1e-4, 1e-6, 1e-7, 1e-9}
		var evals, ratios, errs [4][]float64
		for seed, widths := range [][]int{{2, 32, 2}, {2, 64, 64, 2}, {8, 64, 64, 8}, {4, 32, 32, 32, 4}} {
			for _, gain := range []float64{1, 2.5} {
				c := newTrial(t, a.f, 10+seed, gain, widths...)
				want, _ := c.run(t, adjoint.Settings{ODE: ode.Settings{RelTol: 1e-13}})
				if e := distance(c.onGrid(t, a.steps), want); !(e < 1e-5) {
					t.Errorf("the reference is %.2g from a fine grid's", e)
				}
				for i, tol := range tols {
					n, ratio, e := c.measure(t, tol, want)
					evals[i], ratios[i], errs[i] = append(evals[i], n), append(ratios[i], ratio), append(errs[i], e)
				}
			}
		}
		for i, tol := range tols {
			t.Logf("| %s | %.0e | %.0f | %.1f | %.0e | %.0e |", a.name, tol,
				stat.GeometricMean(evals[i], nil), stat.GeometricMean(ratios[i], nil), stat.GeometricMean(errs[i], nil), floats.Max(errs[i]))
			if !(floats.Max(errs[i]) < a.bound(tol)) {
				t.Errorf("want errors below %.0e", a.bound(tol))
			}
		}
	}
}
