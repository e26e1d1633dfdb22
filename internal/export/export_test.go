package export

import (
	"math"
	"math/rand/v2"
	"sort"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
)

// at sums the series term by term.
func at(pieces []piece, x float64) (y float64) {
	p := pieces[sort.Search(len(pieces)-1, func(i int) bool { return x < pieces[i].To })]
	angle := math.Acos(max(-1, min(1, (2*x-p.From-p.To)/(p.To-p.From))))
	for k, c := range p.Coefficients {
		y += c * math.Cos(float64(k)*angle)
	}
	return y
}

func TestSplinesConvertExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		degree, knots := rng.IntN(36), []float64{-rng.Float64()}
		for range 1 + rng.IntN(5) {
			knots = append(knots, knots[len(knots)-1]+rng.Float64())
		}
		coef := make([]float64, degree+len(knots)-1)
		for i := range coef {
			coef[i] = rng.NormFloat64()
		}
		s, err := metricfn.NewSpline(degree, knots, coef)
		if err != nil {
			t.Fatal(err)
		}
		e, err := stored("s", s, s)
		if err != nil {
			t.Fatal(err)
		}
		for range 50 {
			x := knots[0] + rng.Float64()*(knots[len(knots)-1]-knots[0])
			if got := at(e.Pieces, x); !(math.Abs(got-s.At(x)) < 1e-13) {
				t.Fatalf("degree %d at %v: got %v, want %v", degree, x, got, s.At(x))
			}
		}
	}
}

func TestApproximate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		f      func(float64) float64
		tol    float64
		pieces int
	}{
		"zero":        {func(float64) float64 { return 0 }, 0, 1},
		"near a pole": {func(x float64) float64 { return 1 / math.Sqrt(1.001-x) }, 1e-13, 16},
		"growing":     {func(x float64) float64 { return math.Exp(30 * x) }, 1e-12, 16},
		"oscillating": {func(x float64) float64 { return 2 + math.Sin(200*x) }, 1e-13, 32},
		"kink":        {func(x float64) float64 { return 1 + math.Pow(max(x-0.3, 0), 3) }, 1e-13, 32},
		"noisy":       {func(x float64) float64 { return 1 + x + 1e-11*rng.Float64() }, 1e-10, 2},
	} {
		pieces, err := approximate(pointwise(metricfn.Fixed(c.f)), 0, 1)
		if err != nil || len(pieces) > c.pieces {
			t.Errorf("%s: %d pieces, error %v", name, len(pieces), err)
			continue
		}
		for _, x := range observable.Hundredths(0, 100) {
			if got, want := at(pieces, x), c.f(x); !(math.Abs(got-want) <= c.tol*want) {
				t.Errorf("%s at %v: got %v, want %v", name, x, got, want)
			}
		}
	}
	for want, f := range map[string]func(float64) float64{"too rough": func(float64) float64 { return rng.Float64() }, "not finite": math.Log} {
		if _, err := approximate(pointwise(metricfn.Fixed(f)), -1, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

// Near its zero, a root of a difference has no digit right.
func TestRootOfAVanishingFunction(t *testing.T) {
	root := metricfn.Fixed(func(x float64) float64 { return math.Sqrt(1 - x*x*x*x) })
	pieces, err := approximate(pointwise(root), 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, x := range append(observable.Hundredths(0, 99), 0.9999) {
		if got := at(pieces, x); !(math.Abs(got-root.At(x)) < 1e-13) {
			t.Errorf("at %v: got %v, want %v", x, got, root.At(x))
		}
	}
}

func TestMathematica(t *testing.T) {
	layers, err := metricfn.NewLayers([]float64{0, 1}, []float64{2, -3e-20})
	if err != nil {
		t.Fatal(err)
	}
	m := &holo.Model{
		Functions: map[string]metricfn.Func{"f": metricfn.Blackening{G: metricfn.Constant(1)}, "N": layers},
		Scalars:   map[string]float64{"Δ": 1e21},
		Verdict:   "\"; Quit[]; \\\n",
	}
	var got strings.Builder
	draw := &holo.Model{Functions: m.Functions}
	if err := (Source{Model: m, Draws: []*holo.Model{draw, draw}}).Mathematica(t.Context(), &got); err != nil {
		t.Fatal(err)
	}
	functions := `<|
  "N" -> Function[x, Piecewise[{
    {holodeSeries[x, 0', 0.5', {2'}], x < 0.5'},
    {holodeSeries[x, 0.5', 1', {-3'*^-20}], True}}]],
  "f" -> Function[x, (1 - x) (1 + x + x^2 Piecewise[{
    {holodeSeries[x, 0', 1', {1'}], True}}])]`
	want := `"\"; Quit[]; \\\:000a";

model = ` + functions + `,
  "\:0394" -> 1'*^21|>;

f = model["f"];

errors = Association["\:0394" -> 0'];

draws = {` + functions + `|>, ` + functions + `|>};
`
	_, body, _ := strings.Cut(got.String(), "verdict = ")
	if diff := cmp.Diff(strings.ReplaceAll(want, "'", "`"), body); diff != "" {
		t.Error(diff)
	}
}

func TestCSV(t *testing.T) {
	constant := func(c float64) *holo.Model {
		return &holo.Model{Functions: map[string]metricfn.Func{"f": metricfn.Constant(c), "g": metricfn.Constant(-c)}, Scalars: map[string]float64{"q": 2 * c}}
	}
	s := Source{Model: constant(1), Draws: []*holo.Model{constant(2), constant(3)}, Profiles: []observable.Profile{
		{Curve: observable.Curve{Name: "f", Argument: "z", Points: []float64{0, 1}}},
		{Curve: observable.Curve{Name: "g", Argument: "x", Points: []float64{0.5}}},
	}}
	var got strings.Builder
	if err := s.CSV(t.Context(), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("draw,z,f,x,g,q\n1,0,2,0.5,-2,4\n1,1,2,,,4\n2,0,3,0.5,-3,6\n2,1,3,,,6\n", got.String()); diff != "" {
		t.Error(diff)
	}
}
