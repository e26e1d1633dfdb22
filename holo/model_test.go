package holo_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/entropy"
	"github.com/holode/holode/holo/graviton"
	"github.com/holode/holode/holo/internal/trial"
	"github.com/holode/holode/holo/scalar"
)

func TestModelFileIsExact(t *testing.T) {
	want := mustFit(t, problem(transform(50, 10, 1e-6)), nil).Model
	file, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	got, err := holo.ReadModel(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(append(want.At("u", 0, 0.4, 1), want.Scalar("c")), append(got.At("u", 0, 0.4, 1), got.Scalar("c"))); diff != "" {
		t.Error(diff)
	}
}

func TestPredictAgreesWithEstimate(t *testing.T) {
	m := mustFit(t, problem(transform(50, 10, 1e-4)), nil).Model
	predict, _ := laplace(m, []float64{-2, 5, 30}, 0)
	got, err := m.Predict(t.Context(), predict, 3, "u", "c")
	want, _ := m.Estimate(func(m *holo.Model) ([]float64, error) {
		values := make([]float64, 3)
		return values, predict(t.Context(), values, nil, m.Params("u", "c"))
	})
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-4, 0)); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if !(got[1].Error < 1e-4 && got[0].Error > 1e-3) {
		t.Errorf("got %v, want small errors among the data and large ones beyond", got)
	}
}

// The band of a function that rises with one Gaussian number is that function of its band.
func TestBandsOfQuantitiesThatKeepTheirSign(t *testing.T) {
	for _, size := range []float64{0.01, 0.2, 0.4, 3} {
		file := fmt.Sprintf(`%s"scalars": {"q": 1}, "uncertainty": [{"size": %v, "direction": {"q": [1]}}]}`, head, size)
		m := trial.Must(holo.ReadModel(strings.NewReader(file)))
		all := func(q float64) []float64 { return []float64{q - 1, -math.Exp(-q), math.Exp(2 * q)} }
		lows, highs := all(1-holo.Coverage95*size), all(1+holo.Coverage95*size)
		for i, e := range trial.Must(m.Estimate(func(m *holo.Model) ([]float64, error) { return all(m.Scalars["q"]), nil })) {
			low, high := e.Band()
			if diff := cmp.Diff([]float64{lows[i], highs[i]}, []float64{low, high}, cmpopts.EquateApprox(2e-3, 0)); diff != "" {
				t.Errorf("quantity %d, with the error %v: %s", i, size, diff)
			}
		}
	}
}

func TestEstimateString(t *testing.T) {
	for want, e := range map[string]holo.Estimate{
		"1.2346 ± 0.0012": {Value: 1.23456789, Error: 0.00123},
		"-20.0 ± 3":       {Value: -20, Error: 3},
		"1170 ± 150":      {Value: 1168, Error: 147},
		"0 ± 45":          {Value: 0.1, Error: 45},
		"1.5":             {Value: 1.5, Error: 0},
		"NaN":             {Value: math.NaN(), Error: 1},
	} {
		if got := e.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

const head = `{"format": "holode model", "version": 1, `

var badModels = map[string]string{
	``:                   "unexpected end",
	`{"z": 1}`:           "not a model file",
	head + `"other": 1}`: "no functions and no scalars",
	`{"format": "holode model", "version": 3, "functions": 7}`:                                                         "version 3",
	head + `"functions": {"f": {}}}`:                                                                                   "either a spline or layers",
	head + `"scalars": {"q": null}}`:                                                                                   "needs a number",
	head + `"functions": {"f": {"spline": {"degree": 2, "knots": [0, 1], "coefficients": [1]}}}}`:                      "3 coefficients, not 1",
	head + `"functions": {"f": {"blackening": true, "spline": {"degree": 0, "knots": [0, 1], "coefficients": [-3]}}}}`: "no regular horizon",
	head + `"scalars": {"q": 1}, "uncertainty": [{"size": 1, "direction": {"q": [1, 2]}}]}`:                            `2 numbers for "q"`,
	head + `"scalars": {"q": 1}, "uncertainty": [{"size": -1}]}`:                                                       "negative size",
	head + `"scalars": {"q": 1}, "mixture": [{"weight": 1, "mean": [0], "spread": [1]}]}`:                              "part 1 of the mixture",
	head + `"scalars": {"q": 1}, "mixture": [{"weight": 0.5}]}`:                                                        "add up to 0.5",
}

func TestReadModelNamesTheFault(t *testing.T) {
	for file, want := range badModels {
		if m, err := holo.ReadModel(strings.NewReader(file)); m != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", file, err, want)
		}
	}
}

func FuzzReadModel(f *testing.F) {
	for file := range badModels {
		f.Add(file)
	}
	f.Add(head + `"functions": {"f": {"blackening": true, "spline": {"degree": 1, "knots": [0, 0.5, 1], "coefficients": [1, 2, 1]}},
		"w": {"layers": {"nodes": [0.5, 1], "weights": [1, 2]}}}, "scalars": {"q": 2},
		"uncertainty": [{"size": 0.1, "direction": {"f": [1, 0, -1], "w": [0, 1], "q": [1]}}], "unseen": {"f": {"reach": 0.5, "size": 1}}}`)
	f.Fuzz(func(t *testing.T, file string) {
		m, err := holo.ReadModel(strings.NewReader(file))
		if err != nil {
			return
		}
		written, err := json.Marshal(m)
		if err != nil {
			t.Fatal(err)
		}
		again, err := holo.ReadModel(bytes.NewReader(written))
		if err != nil {
			t.Fatal(err)
		}
		for name := range m.Functions {
			if diff := cmp.Diff(m.At(name, 0, 0.7, 1), again.At(name, 0, 0.7, 1), cmpopts.EquateNaNs()); diff != "" {
				t.Error(diff)
			}
		}
	})
}

// Users keep their model files, so these must never be written anew. The numbers are
// rows of the metric.csv that came with each.
func TestVersion1ModelFilesOpen(t *testing.T) {
	at := func(name string) func(*holo.Model) holo.Estimate {
		return func(m *holo.Model) holo.Estimate { return m.At(name, 0.5)[0] }
	}
	friction := func(m *holo.Model) holo.Estimate {
		r, _, err := scalar.Profile(m, 0.5)
		if err != nil {
			t.Fatal(err)
		}
		return r[0]
	}
	for name, c := range map[string]struct {
		read        func(*holo.Model) holo.Estimate
		value, high float64
		layers      int
	}{
		"shear":        {at("f"), 0.8231726596137842, 0.8329022475301314, 0},
		"conductivity": {at("f"), 0.8124992895845532, 0.8125028756466939, 0},
		"graviton":     {func(m *holo.Model) holo.Estimate { return graviton.MassSquared(m, 0.5)[0] }, 0.5000001117613284, 0.5000021399231762, 0},
		"entropy":      {func(m *holo.Model) holo.Estimate { return trial.Must(entropy.B(m, 0.5))[0] }, 1.0834825634576561, 1.0834831659476807, 0},
		"curve":        {friction, 2.4088721216486837, 2.408872425769501, 0},
		"labels":       {friction, 2.623961312814022, 2.6328748512783045, 9},
		"training":     {friction, 2.4844093686679716, 2.4844093686679716, 9},
		"condensate":   {friction, 0.9242316715736658, 5.531170614294708, 0},
	} {
		m := trial.Must(holo.ReadModel(bytes.NewReader(trial.Must(os.ReadFile("testdata/v1/" + name + ".json")))))
		m = trial.Must(holo.ReadModel(bytes.NewReader(trial.Must(json.Marshal(m))))) // as version 2
		got := c.read(m)
		if _, high := got.Band(); math.Abs(got.Value-c.value) > 1e-13 || math.Abs(high-c.high) > 1e-6*(c.high-c.value)+1e-13 || scalar.FlowSettings(m).Layers != c.layers {
			t.Errorf("%s: %v up to %v with %v, want %+v", name, got.Value, high, m.Settings, c)
		}
	}
}
