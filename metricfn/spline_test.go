package metricfn_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/metricfn"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// checkCauses wants each error to mention its key.
func checkCauses(t *testing.T, errs map[string]error) {
	t.Helper()
	for cause, err := range errs {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

// checkSame compares two functions on [0, 1].
func checkSame(t *testing.T, what string, got, want func(float64) float64, tol float64) {
	t.Helper()
	for _, z := range floats.Span(make([]float64, 58), 0, 1) {
		if g, w := got(z), want(z); !(math.Abs(g-w) <= tol*max(1, math.Abs(w))) {
			t.Errorf("%s at %v: got %v, want %v", what, z, g, w)
			return
		}
	}
}

// randomSplines covers [0, 1] with no, simple and fully repeated interior knots.
func randomSplines() (splines []*metricfn.Spline) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, degree := range []int{0, 1, 2, 3, 7, 30} {
		for _, inner := range [][]float64{nil, {0.001, 0.3, 0.31, 0.8}, slices.Repeat([]float64{0.4}, degree+1)} {
			knots := slices.Concat([]float64{-0.125}, inner, []float64{1})
			coef := make([]float64, degree+len(knots)-1)
			for i := range coef {
				coef[i] = 2*rng.Float64() - 1
			}
			splines = append(splines, must(metricfn.NewSpline(degree, knots, coef)))
		}
	}
	return splines
}

// Marsden's identity gives the coefficients of (z + 1)^degree on any knots.
func TestSplineMeetsMarsdensIdentity(t *testing.T) {
	for _, s := range randomSplines() {
		d, knots, coef := s.Degree(), s.Knots(), s.Params()
		for i := range coef {
			coef[i] = 1
			for j := 1; j <= d; j++ {
				coef[i] *= knots[min(max(i+j-d, 0), len(knots)-1)] + 1
			}
		}
		power := s.With(coef).(*metricfn.Spline)
		what := fmt.Sprint("degree ", d, " on ", knots)
		checkSame(t, what, power.At, func(z float64) float64 { return math.Pow(z+1, float64(d)) }, 2e-14)
		checkSame(t, what+", derivative", power.Derivative().At, func(z float64) float64 { return float64(d) * math.Pow(z+1, float64(d-1)) }, 1e-12)
	}
}

func TestSplineOperationsKeepTheFunction(t *testing.T) {
	for _, s := range randomSplines() {
		p := s.Params()
		decoded := new(metricfn.Spline)
		if err := json.Unmarshal(must(json.Marshal(s)), decoded); err != nil {
			t.Fatal(err)
		}
		what := fmt.Sprint(" of degree ", s.Degree(), " on ", s.Knots())
		checkSame(t, "JSON"+what, decoded.At, s.At, 0)
		checkSame(t, "Elevate"+what, must(must(s.Elevate()).Elevate()).At, s.At, 1e-14)
		checkSame(t, "Insert"+what, must(s.Insert(0.9, 0.305, 0.0001)).At, s.At, 1e-14)
		checkSame(t, "Project"+what, must(s.Project(s.At)).At, s.At, 1e-13)
		checkSame(t, "Grad"+what, func(z float64) float64 {
			basis := make([]float64, len(p))
			first, n := s.Grad(basis, z, p)
			return floats.Dot(basis[:n], p[first:first+n])
		}, s.At, 1e-14)
		if got, want := s.Derivative().At(0.6), fd.Derivative(s.At, 0.6, &fd.Settings{Formula: fd.Central}); !cmp.Equal(got, want, cmpopts.EquateApprox(1e-6, 1e-7)) {
			t.Errorf("Derivative%s: got %v, want %v", what, got, want)
		}
	}
}

func TestSplineDoesNotAllocate(t *testing.T) {
	for _, s := range randomSplines() {
		p, dst, zs := s.Params(), s.Params(), []float64{0.5}
		if n := testing.AllocsPerRun(3, func() { s.Eval(dst[:1], zs, p); s.Grad(dst, 0.5, p); s.At(0.5) }); n != 0 {
			t.Errorf("degree %d: %v allocations", s.Degree(), n)
		}
	}
}

func TestProjectionConverges(t *testing.T) {
	checkSame(t, "exp", must(must(metricfn.NewSpline(40, []float64{0, 1}, nil)).Project(math.Exp)).At, math.Exp, 1e-14)
}

func TestBadSplinesAndLayers(t *testing.T) {
	unit := []float64{0, 1}
	decode := func(text string, into any) error { return json.Unmarshal([]byte(text), into) }
	checkCauses(t, map[string]error{
		"degree 64":        errOf(must(metricfn.NewSpline(metricfn.MaxDegree, unit, nil)).Elevate()),
		"two knots":        errOf(metricfn.NewSpline(1, unit[:1], nil)),
		"past the limit":   errOf(metricfn.NewSpline(1, make([]float64, 2000), nil)),
		"knots must rise":  errOf(metricfn.NewSpline(1, []float64{0, 2, 1}, nil)),
		"each end once":    errOf(metricfn.NewSpline(1, []float64{0, 0, 1}, nil)),
		"more than 1 time": errOf(metricfn.Constant(1).Insert(0.5, 0.5)),
		"not inside":       errOf(metricfn.Constant(1).Insert(math.NaN())),
		"2 of 2 is NaN":    errOf(metricfn.NewSpline(1, unit, []float64{0, math.NaN()})),
		"to project is":    errOf(metricfn.Constant(1).Project(math.Acosh)),
		"not 1":            decode(`{"degree":1,"knots":[0,1],"coefficients":[1]}`, new(metricfn.Spline)),
		"no coefficients":  decode(`{"degree":1,"knots":[0,1]}`, new(metricfn.Spline)),
		"is null":          decode(`{"knots":[0,1],"coefficients":[null]}`, new(metricfn.Spline)),
		"0 layers":         decode(`{}`, new(metricfn.Layers)),
		"but 1 weights":    decode(`{"nodes":[0,1],"weights":[1]}`, new(metricfn.Layers)),
		"nodes must rise":  errOf(metricfn.NewLayers([]float64{1, 1}, unit)),
	})
}

func TestLayersTakeTheNearestNode(t *testing.T) {
	var l metricfn.Layers
	sampled := must(metricfn.Sample(metricfn.Fixed(math.Sqrt), []float64{0.01, 0.04, 0.81}))
	if err := json.Unmarshal(must(json.Marshal(sampled)), &l); err != nil {
		t.Fatal(err)
	}
	got := make([]float64, 6)
	l.Eval(got, []float64{-5, 0.024, 0.026, 0.04, 0.81, 9}, l.Params())
	if diff := cmp.Diff([]float64{0.1, 0.1, 0.2, 0.2, 0.9, 0.9}, got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkSpline(b *testing.B) {
	for _, s := range randomSplines()[9:] {
		p, zs, dst := s.Params(), floats.Span(make([]float64, 12), 0.5, 0.6), make([]float64, 64)
		b.Run(fmt.Sprintf("degree=%d/knots=%d", s.Degree(), len(s.Knots())), func(b *testing.B) {
			for b.Loop() {
				s.Eval(dst[:12], zs, p)
			}
		})
	}
}
