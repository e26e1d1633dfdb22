package shear_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
)

var paperCutoffs = shear.Cutoffs{UV: shear.PaperUV, IR: shear.PaperIR}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func solve(t testing.TB, f metricfn.Func, s *shear.Settings, omega ...float64) []complex128 {
	t.Helper()
	eta, err := shear.Solve(t.Context(), f, omega, s)
	if err != nil {
		t.Fatal(err)
	}
	return eta
}

// checkClose compares complex numbers by their relative distance.
func checkClose(t *testing.T, what string, got, want []complex128, tol float64) {
	t.Helper()
	for i := range want {
		if miss := cmplx.Abs(got[i]/want[i] - 1); !(miss <= tol) {
			t.Errorf("%s, value %d: %v misses %v by %.1e", what, i, got[i], want[i], miss)
		}
	}
}

func TestReferenceValues(t *testing.T) {
	text := must(os.ReadFile("../../testdata/reference/shear-values.csv"))
	for _, row := range must(csv.NewReader(strings.NewReader(string(text))).ReadAll())[1:] {
		number := func(i int) float64 { return must(strconv.ParseFloat(row[i], 64)) }
		f, omega, want := must(metricfn.Named(row[0])), number(2), []complex128{complex(number(3), number(4))}
		s, tol := &shear.Settings{}, 1e-11
		if n, ok := strings.CutPrefix(row[1], "layers="); ok {
			s.Layers, tol = must(strconv.Atoi(n)), 1e-14
		} else if row[1] == "cutoffs" {
			s.Cutoffs = paperCutoffs
		}
		checkClose(t, fmt.Sprint(row[:3]), solve(t, f, s, omega), want, tol)
		if s.Tol = 1e-15; s.Layers == 0 && omega <= 1 {
			checkClose(t, fmt.Sprint(row[:3], " tight"), solve(t, f, s, omega), want, 2e-14)
		}
	}
}

func TestEveryLayerIsEquation11(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, s := range []shear.Settings{
		{Layers: 10, Cutoffs: paperCutoffs},
		{Layers: 1, Cutoffs: paperCutoffs},
		{Layers: 37, Cutoffs: shear.Cutoffs{UV: 0.2, IR: 1}},
	} {
		dz := (s.Cutoffs.IR - s.Cutoffs.UV) / float64(s.Layers)
		weights := make([]float64, s.Layers)
		for n := range weights {
			weights[n] = 0.5 + rng.Float64()
		}
		f, omega := must(metricfn.NewLayers(must(s.Nodes()), weights)), []float64{0.3, -1}
		got := must(shear.SolveLayers(t.Context(), f, omega, nil)) // the weights bring their grid
		for i, w := range omega {
			want := make([]complex128, s.Layers+1)
			want[s.Layers] = complex(1, w)
			for n := s.Layers; n >= 1; n-- {
				z, f := s.Cutoffs.UV+float64(n)*dz, weights[n-1]
				re, im := real(want[n]), imag(want[n])
				want[n-1] = complex(
					re*(1-dz*2*w*z*z/f*(im-w/z)),
					im-dz*w*z*z/f*((1-f)/(z*z*z*z)-re*re+(im-w/z)*(im-w/z)))
			}
			checkClose(t, fmt.Sprint(s, w), got[i], want, 1e-13)
		}
	}
}

func TestPropertiesOfAnyMetric(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 10 {
		coef := make([]float64, 6)
		for i := range coef {
			coef[i] = 4*rng.Float64() - 1.5
		}
		f := metricfn.Blackening{G: must(metricfn.NewSpline(3, []float64{0, 0.3, 0.3 + rng.Float64()/2, 1}, coef))}
		w := 8 * rng.Float64()
		eta := solve(t, f, nil, 0, w, -w)
		if eta[0] != 1 || eta[2] != cmplx.Conj(eta[1]) || real(eta[1]) <= 0 {
			t.Errorf("G = %v: η(0, ±%v) = %v", coef, w, eta)
		}
	}
}

func TestSumRule(t *testing.T) {
	const end = 25.0
	omega, weights := make([]float64, 96), make([]float64, 96)
	quad.Legendre{}.FixedLocations(omega, weights, 0, end)
	omega, weights = append(omega, end), append(weights, end/3) // the tail falls as 1/ω⁴
	var sum float64
	for i, eta := range solve(t, metricfn.Schwarzschild(), nil, omega...) {
		sum += 2 / math.Pi * weights[i] * (real(eta) - omega[i]*omega[i])
	}
	if !(math.Abs(sum-0.75) < 1e-8) {
		t.Errorf("the sum is %v, want 3/4", sum)
	}
}

// At large ω, η = ω² + 3i(1 + q²/4)/4ω however cold the black hole is.
func TestHighFrequencies(t *testing.T) {
	for _, q := range []float64{0, 3.4, 3.46410161} {
		var want []complex128
		omega := []float64{spectral.MaxOmega, -200}
		for _, w := range omega {
			want = append(want, complex(w*w, 0.75*(1+q*q/4)/w))
		}
		checkClose(t, fmt.Sprint("q = ", q), solve(t, metricfn.ReissnerNordstrom(q), nil, omega...), want, 3e-9)
	}
}

func TestStiffFrequenciesAgreeWithExplicitSteps(t *testing.T) {
	f, omega := metricfn.ReissnerNordstrom(3.463), []float64{5, 0.01}
	flow := must(shear.NewFlow(f, nil))
	out := make([]float64, 4)
	if err := must(ode.NewBatch(flow.System, flow.From, flow.To, &flow.ODE)).Solve(t.Context(), out, f.Params(), omega); err != nil {
		t.Fatal(err)
	}
	checkClose(t, "η", solve(t, f, nil, omega...), []complex128{complex(out[0], out[1]), complex(out[2], out[3])}, 1e-10)
}

func TestTablesAndFunctions(t *testing.T) {
	emd := metricfn.EMD(5)
	bump := metricfn.Blackening{G: metricfn.Fixed(func(z float64) float64 { return 1 + math.Exp(-200*(z-0.4)*(z-0.4)) })}
	spike := metricfn.Blackening{G: metricfn.Fixed(func(z float64) float64 { return 1 + math.Exp(-1e8*(z-0.437)*(z-0.437)) }, 0.436, 0.437, 0.438)}
	table := func(f metricfn.Func, rows int, from, to float64, format string) metricfn.Blackening {
		z, values := floats.Span(make([]float64, rows), from, to), make([]float64, rows)
		for i := range z {
			values[i] = must(strconv.ParseFloat(fmt.Sprintf(format, f.At(z[i])), 64))
		}
		return must(metricfn.FromTable(z, values))
	}
	omega := []float64{0.1, 1, 5}
	for name, c := range map[string]struct {
		f, truth metricfn.Func
		tol      float64
	}{
		"101 rows":          {table(emd, 101, 0, 1, "%v"), emd, 1e-9},
		"11 rows":           {table(emd, 11, 0, 1, "%v"), emd, 1e-4},
		"no ends, falling":  {table(emd, 99, 0.99, 0.01, "%v"), emd, 1e-9},
		"six digits":        {table(emd, 101, 0, 1, "%.6g"), emd, 1e-5},
		"dense, six digits": {table(emd, 20001, 0, 1, "%.6g"), emd, 1e-5},
		"bump":              {table(bump, 101, 0, 1, "%v"), bump, 1e-6},
		"dense bump":        {table(bump, 20001, 0, 1, "%v"), bump, 1e-9},
		"rounded bump":      {table(bump, 20001, 0, 1, "%.6f"), bump, 3e-5},
		"function":          {must(metricfn.FromFunc(emd.At)), emd, 1e-11},
		"bump function":     {must(metricfn.FromFunc(bump.At)), bump, 1e-11},
		"spike":             {must(metricfn.FromFunc(spike.At)), spike, 1e-11},
		"cold function": {
			must(metricfn.FromFunc(func(z float64) float64 { return 1 - z*z*z - 2.89*z*z*z*(1-z) })),
			metricfn.ReissnerNordstrom(3.4), 1e-11,
		},
	} {
		checkClose(t, name, solve(t, c.f, nil, omega...), solve(t, c.truth, nil, omega...), c.tol)
	}
}

func TestSolveNamesWhatIsWrong(t *testing.T) {
	good := metricfn.Schwarzschild()
	weights := func(w ...float64) metricfn.Func {
		return must(metricfn.NewLayers(must((&shear.Settings{Layers: len(w)}).Nodes()), w))
	}
	for cause, c := range map[string]struct {
		f     metricfn.Func
		s     shear.Settings
		omega float64
	}{
		"number of layers is -1": {f: good, s: shear.Settings{Layers: -1}},
		"from 1 to 1000000":      {f: good, s: shear.Settings{Layers: metricfn.MaxLayers + 1}},
		"out of order":           {f: good, s: shear.Settings{Cutoffs: shear.Cutoffs{UV: 0.9, IR: 0.1}}},
		"tolerance":              {f: good, s: shear.Settings{Tol: -1}},
		"z = 0.5 is zero":        {f: weights(0, 1)},
		"z = 1 is zero":          {f: good, s: shear.Settings{Layers: 3, Cutoffs: shear.Cutoffs{IR: 1}}},
		"not positive":           {f: weights(1, -1)},
		"cannot run as 3 layers": {f: weights(1, 1), s: shear.Settings{Layers: 3}},
		"equal layers":           {f: must(metricfn.NewLayers([]float64{0.4, 0.5, 0.9}, []float64{1, 1, 1}))},
		"no regular horizon":     {f: metricfn.ReissnerNordstrom(3.5)},
		"Blackening":             {f: metricfn.Constant(1)},
		"is nil":                 {},
		"is NaN":                 {f: good, omega: math.NaN()},
		"at most 1000":           {f: good, omega: -1001},
		"diverge at ω = 50":      {f: good, s: shear.Settings{Layers: 20}, omega: 50},
	} {
		if _, err := shear.Solve(t.Context(), c.f, []float64{c.omega}, &c.s); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := shear.Solve(ctx, good, []float64{1}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled solve gives %v", err)
	}
}

func BenchmarkSolve(b *testing.B) {
	for _, n := range []int{2, 2000, 20_000} {
		omega := floats.Span(make([]float64, n), 0, 1)
		for _, layers := range []int{0, 10, 1000, 10_000} {
			b.Run(fmt.Sprintf("points=%d/layers=%d", n, layers), func(b *testing.B) {
				for b.Loop() {
					solve(b, metricfn.EMD(5), &shear.Settings{Layers: layers}, omega...)
				}
			})
		}
	}
}
