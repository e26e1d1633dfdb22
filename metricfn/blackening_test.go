package metricfn_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/holode/holode/metricfn"
)

func TestNamedMetricsMatchTheReference(t *testing.T) {
	rows := must(csv.NewReader(bytes.NewReader(must(os.ReadFile("../testdata/reference/metrics.csv")))).ReadAll())
	for column := 1; column < len(rows[0]); column++ {
		f := must(metricfn.Named(rows[0][column]))
		for _, row := range rows[1:] {
			z, want := must(strconv.ParseFloat(row[0], 64)), must(strconv.ParseFloat(row[column], 64))
			if got := f.At(z); !(math.Abs(got-want) <= 5e-15*want+1e-25) || math.Abs(f.Deficit(z)*z*z-(1-want)) > 2e-15 {
				t.Errorf("%s at %v: f = %v and deficit %v, want f = %v", rows[0][column], z, got, f.Deficit(z), want)
			}
		}
	}
}

// In the coordinate u the EMD metric is explicit.
func TestEMDAtAnyCharge(t *testing.T) {
	for _, q := range []float64{-0.5, 0, 1e-6, 30, 1e6} {
		f := metricfn.EMD(q)
		for _, u := range []float64{1.5, 10, 1e3, 1e7} {
			r := func(u float64) float64 { return u * math.Pow(1+q/u, 0.75) }
			x := (1 + q) / (u + q)
			want := (1 - x*x*x) * r(u) / u * (1 - 0.75*q/(u+q))
			if got := f.At(r(1) / r(u)); !(math.Abs(got/want-1) < 1e-14*(1+math.Abs(q))) {
				t.Errorf("Q = %v, u = %v: got %v, want %v", q, u, got, want)
			}
		}
		if got, want := 4*math.Pi*f.Temperature(), 3/math.Pow(1+q, 0.25); !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("Q = %v: 4πT = %v, want %v", q, got, want)
		}
	}
}

func TestNearestFindsNamedMetrics(t *testing.T) {
	for spec, want := range map[string]metricfn.Match{
		"Schwarzschild": {Name: "schwarzschild"},
		"rn:q=0.01":     {Name: "rn", Value: 0.01},
		"RN: q = -3.4":  {Name: "rn", Value: 3.4},
		"emd:Q=0.1":     {Name: "emd", Value: 0.1},
		"emd:q=500":     {Name: "emd", Value: 500},
	} {
		f := must(metricfn.Named(spec))
		for _, g := range []metricfn.Func{f, must(metricfn.Sample(f, []float64{0.2, 0.5, 0.9}))} {
			got := metricfn.Nearest(g)
			if got.Name != want.Name || !(math.Abs(got.Value-want.Value) <= 1e-8*want.Value && got.Distance < 1e-12) {
				t.Errorf("%s: got %#v", spec, got)
			}
			checkSame(t, got.String(), must(metricfn.Named(got.String())).At, f.At, 1e-10)
		}
	}
}

func tabulate(f func(float64) float64, n int, from, to float64) (z, values []float64) {
	z = floats.Span(make([]float64, n), from, to)
	for _, z := range z {
		values = append(values, f(z))
	}
	return z, values
}

func TestTableInAnyOrderWithRepeatsAndNoise(t *testing.T) {
	rng, truth := rand.New(rand.NewPCG(1, 2)), metricfn.EMD(5)
	for _, noise := range []float64{0, 1e-9, 1e-5} {
		for _, n := range []int{21, 60, 1000} {
			z, f := tabulate(func(z float64) float64 { return truth.At(z) + noise*rng.NormFloat64() }, n, 0, 1)
			z, f = append(z, z[3]), append(f, f[3])
			rng.Shuffle(len(z), func(i, j int) { z[i], z[j], f[i], f[j] = z[j], z[i], f[j], f[i] })
			got, err := metricfn.FromTable(z, f)
			if err != nil {
				t.Fatalf("%d rows, noise %v: %v", n, noise, err)
			}
			checkSame(t, fmt.Sprint(n, " rows, noise ", noise), got.At, truth.At, 5*noise+0.1/math.Pow(float64(n), 4)+1e-12)
		}
	}
}

func TestFuncTakesAnInterpolator(t *testing.T) {
	truth := metricfn.Schwarzschild()
	var cubic interp.NotAKnotCubic
	if err := cubic.Fit(tabulate(truth.At, 11, 0, 1)); err != nil {
		t.Fatal(err)
	}
	checkSame(t, "deficit", must(metricfn.FromFunc(cubic.Predict)).Deficit, truth.Deficit, 1e-9)
}

func TestWrongMetricsAreNamed(t *testing.T) {
	good := metricfn.EMD(1).At
	for cause, f := range map[string]func(float64) float64{
		"f(0) = 1.001":       func(z float64) float64 { return 1.001 * good(z) },
		"f(0) = 2":           func(z float64) float64 { return 2 * good(z) },
		"f′(0) = 0.01":       func(z float64) float64 { return (1 + z/100) * good(z) },
		"needs a horizon":    func(z float64) float64 { return good(0.999 * z) },
		"is not positive":    func(z float64) float64 { return good(z) - 20*z*z*(1-z)*(1-z) },
		"no regular horizon": metricfn.ReissnerNordstrom(math.Sqrt(12)).At,
		"NaN":                func(z float64) float64 { return good(z) + 0*math.Sqrt(math.Abs(z-0.5)-0.1) },
	} {
		checkCauses(t, map[string]error{cause: errOf(metricfn.FromFunc(f))})
		checkCauses(t, map[string]error{cause: errOf(metricfn.FromTable(tabulate(f, 101, 0, 1)))})
	}
	checkCauses(t, map[string]error{
		"too few":        errOf(metricfn.FromTable(tabulate(good, 4, 0, 1))),
		"covers only":    errOf(metricfn.FromTable(tabulate(good, 50, 0, 0.5))),
		"too wide a gap": errOf(metricfn.FromTable([]float64{0, 0.1, 0.2, 0.9, 1}, []float64{1, 1, 1, 0.3, 0})),
		"changes too fast": errOf(metricfn.FromTable(tabulate(func(z float64) float64 {
			return good(z) * (1 + z*z*math.Tanh(30*(z-0.1)))
		}, 101, 0.11, 1))),
		"rescale z":     errOf(metricfn.FromTable(tabulate(good, 50, 0, 2))),
		"both f = ":     errOf(metricfn.FromTable([]float64{0.5, 0.5}, []float64{1, 2})),
		"but 0 of f":    errOf(metricfn.FromTable([]float64{0.5}, nil)),
		"q² < 12":       errOf(metricfn.Named("rn:q=4")),
		"Q ≥ 0":         errOf(metricfn.Named("emd:Q=-0.1")),
		"as in rn:q=2":  errOf(metricfn.Named("rn")),
		"as in emd:Q=2": errOf(metricfn.Named("emd:Q=NaN")),
		"no parameter":  errOf(metricfn.Named("schwarzschild:q=1")),
		"not finite":    metricfn.EMD(-2).Check(),
		"empty":         metricfn.Blackening{}.Check(),
	})
	if err := errOf(metricfn.Named(`C:\metric.csv`)); !errors.Is(err, metricfn.ErrUnknownName) {
		t.Errorf("a path gives %v", err)
	}
}

func BenchmarkFromTable(b *testing.B) {
	for _, n := range []int{101, 100_001, 1_000_001} {
		z, f := tabulate(func(z float64) float64 { return (1 - z*z) * (1 + z*z*math.Exp(-200*(z-0.5)*(z-0.5))) }, n, 0, 1)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				must(metricfn.FromTable(z, f))
			}
		})
	}
}
