package problem

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/trial"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

var fits = []struct {
	problem, table, given string
	curve, truth          string
	reach                 float64 // up to which the data decide the curve
	numbers               map[string]float64
}{
	{"shear5", "shear5-deformed", "", "f", "(1 - x^4)*exp(-x^2/3)", 1, nil},
	{"correlator3", "correlator3-deformed", "", "f", "(1 - x^2)/(1 + x^2/3)", 1, map[string]float64{"Delta": 1.7}},
	{"axion", "axion", "", "f", "1 - 0.32*x^2 - 1.2425*x^3 + 0.5625*x^4", 1, map[string]float64{"mu": 1.5, "alpha": 0.8}},
	{"wilson", "wilson", "", "w", "exp(0.4*x^2)*(1 + x^2/10)", 1.2, map[string]float64{"V0": 0}},
	{"eos", "eos", "Lambda=1; c=1", "V", "-12*cosh(0.606*x) + (6*0.606^2 - 1.5)*x^2", 4.5, nil},
	{"oscillator", "oscillator", "", "F", "sin(x)", 2.5, map[string]float64{"gamma": 0.1}},
}

func fit(t *testing.T, sets ...observable.Data) *observable.Result {
	t.Helper()
	result, err := observable.Fit(t.Context(), nil, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// checkCurve checks that a curve is right up to reach, and that its band holds the truth.
func checkCurve(t *testing.T, result *observable.Result, name, truth string, reach float64) {
	t.Helper()
	want, err := metricfn.NewFormula(truth, "x", nil)
	if err != nil {
		t.Fatal(err)
	}
	profiles, err := result.Profiles()
	if err != nil {
		t.Fatal(err)
	}
	held := 0
	for _, p := range profiles {
		for i := 0; p.Name == name && i < len(p.Points); i++ {
			x, y := p.Points[i], want.At(p.Points[i])
			if low, high := p.Values[i].Band(); low-1e-15 <= y && y <= high+1e-15 {
				held++
			}
			if x <= reach && !(math.Abs(p.Values[i].Value-y) < 1e-6*max(math.Abs(y), 0.1)) {
				t.Fatalf("%s(%v) is %v, want %v", name, x, p.Values[i], y)
			}
		}
	}
	if held < 90 {
		t.Errorf("the band of %s holds the truth at %d of 101 points", name, held)
	}
}

func TestFitsRecoverTheTruth(t *testing.T) {
	for _, c := range fits {
		t.Run(c.problem, func(t *testing.T) {
			result := fit(t, read(t, load(t, example(t, c.problem), set(c.given)), c.table))
			checkCurve(t, result, c.curve, c.truth, c.reach)
			for name, want := range c.numbers {
				if got := result.Scalar(name); !(math.Abs(got.Value-want) < 1e-7) {
					t.Errorf("%s is %v, want %v", name, got, want)
				}
			}
		})
	}
}

func TestAMetricFromItsModes(t *testing.T) {
	for _, guess := range []string{"(1 - z^4)*(1 + z^2/8)", "1 - z^3", "1 - z^2", "1 - z^6"} { // the later ones have their modes far from the data
		text := strings.Replace(example(t, "modes5"), "1 - z^4", guess, 1)
		checkCurve(t, fit(t, read(t, load(t, text, nil), "modes5-plain")), "f", "1 - x^4", 1)
	}
}

// At this guess the exponents differ by a whole number, and the series has a logarithm.
func TestAnExponentIsLearnedFromAResonance(t *testing.T) {
	for _, guess := range []string{"1.5", "2"} {
		text := strings.Replace(example(t, "correlator3"), "guess = 1.6", "guess = "+guess, 1)
		result := fit(t, read(t, load(t, text, set("f=1 - z^2")), "correlator3-plain"))
		if got := result.Scalar("Delta"); !(math.Abs(got.Value-1.7) < 1e-9) {
			t.Errorf("from %s, Delta is %v", guess, got)
		}
	}
}

func TestAModelFileStandsAlone(t *testing.T) {
	o := load(t, example(t, "correlator3"), set("f=(1 - z^2)/(1 + z^2/3)"))
	d := read(t, o, "correlator3-deformed")
	text, err := json.Marshal(fit(t, d).Model)
	if err != nil {
		t.Fatal(err)
	}
	m, err := holo.ReadModel(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	predicted, err := load(t, m.Source, nil).Predict(t.Context(), m, d.Rows()[:2])
	if err != nil {
		t.Fatal(err)
	}
	if got, want := predicted[0][0], d.Columns[0].Values[0]; !(math.Abs(got.Value-want) < 1e-10 && got.Error > 0 && got.Error < 1e-8) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFileJoinsABuiltInObservable(t *testing.T) {
	truth := &holo.Model{Functions: map[string]metricfn.Func{"f": metricfn.ReissnerNordstrom(2)}}
	var sets []observable.Data
	for k, o := range []*observable.Observable{shear.Observable, load(t, example(t, "shear"), nil)} {
		omega := floats.Span(make([]float64, 20), float64(k)+0.1, float64(k)+1)
		columns, err := o.Solve(t.Context(), truth, omega)
		if err != nil {
			t.Fatal(err)
		}
		sets = append(sets, o.NewData(omega, holo.Column{Values: columns[0]}, holo.Column{Values: columns[1]}))
	}
	for range 2 {
		if got, want := fit(t, sets...).At("f", 0.5)[0], truth.Functions["f"].At(0.5); !(math.Abs(got.Value-want) < 1e-7) {
			t.Errorf("f(0.5) is %v, want %v", got, want)
		}
		sets[0], sets[1] = sets[1], sets[0]
	}
}

// At the guess, 1 + w is the rounding of a spline, and L has no relative accuracy.
func TestAFieldMayStartAsRounding(t *testing.T) {
	o := load(t, brief("0; k", "L' = (1 + w)/(1 + z); d' = exp(-L)", "L = 0; d = 0", "distance = d", "[functions.w]\nrange = [0, 2]\nguess = -1"), nil)
	k, distance := floats.Span(make([]float64, 12), 0.1, 2), make([]float64, 12)
	for i := range k {
		distance[i] = 2 * (math.Sqrt(1+k[i]) - 1)
	}
	if w := fit(t, o.NewData(k, holo.Column{Values: distance})).At("w", 1)[0]; math.Abs(w.Value+0.5) > 1e-9 {
		t.Errorf("w(1) is %v, want -0.5", w)
	}
}

// A few masses can be taken for noisy ones of a simple dilaton, or for exact ones of another.
func TestAShortSpectrumLeavesABandThatHolds(t *testing.T) {
	text, n := example(t, "softwall"), []float64{0, 1, 2, 3, 4, 5, 6, 7}
	for _, truth := range []string{"z^2 + 0.3*sin(z)^2", "0.8*z^2 + 0.3*z^2*exp(-z)"} {
		masses, err := load(t, text, set("Phi="+truth)).Solve(t.Context(), nil, n)
		if err != nil {
			t.Fatal(err)
		}
		result := fit(t, load(t, text, nil).NewData(n, holo.Column{Values: masses[0]}))
		checkCurve(t, result, "Phi", strings.ReplaceAll(truth, "z", "x"), 0)
	}
}

func TestShortTableFarFromTheGuessIsNotTakenForNoise(t *testing.T) {
	const table = `x0,time,position
1,5.5,0.33684075195
-2.5,9,-1.28627851904
2.5,1.5,1.77079230111
1,7,0.657367582966
2.5,9,1.28627851904
1,1.5,0.205492685882
-2.5,5,1.7490017854
1,2.5,-0.590616338072
-2.5,0.5,-2.4252043097
1,2,-0.230070747417
2.5,10,0.337536902515
2.5,9.5,0.894400371723
`
	result, err := fitText(t, string(trial.Must(fs.ReadFile(Examples, "oscillator.toml"))), table)
	if err != nil {
		t.Fatal(err)
	}
	if got := result.At("F", 2)[0].Value; math.Abs(got-math.Sin(2)) > 1e-4 {
		t.Errorf("F(2) = %v, want sin 2", got)
	}
}
