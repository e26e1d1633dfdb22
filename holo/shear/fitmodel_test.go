package shear_test

import (
	"bytes"
	"math"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/shear"
)

// Users keep their model files, so these must never be written anew. Both are fits
// of EMD with Q = 5: to six digits, and to exact data from five layers.
func TestVersion1ModelFilesOpen(t *testing.T) {
	for name, c := range map[string]struct {
		z, f, high float64    // a row of the fit's metric.csv
		eta        complex128 // the data at ω = 1
	}{
		"continuous": {0.5, 0.778393350453149, 0.7784231399641628, 1.9688062580821217 + 0.32712121192471932i},
		"layered":    {0.598, 0.6600417141351438, 0.6600417143981739, 2.3661572106496429 + 0.13931089105111183i},
	} {
		m := must(holo.ReadModel(bytes.NewReader(must(os.ReadFile("testdata/" + name + "-v1.json")))))
		got, want := m.At(shear.MetricName, c.z)[0], holo.Estimate{Value: c.f, Error: (c.high - c.f) / holo.Coverage95}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		re, im, err := shear.Viscosity(t.Context(), m, []float64{1})
		if err != nil || math.Hypot(re[0].Value-real(c.eta), im[0].Value-imag(c.eta)) > 1e-5 {
			t.Errorf("%s: η(1) is %v + i%v (%v), want %v", name, re, im, err, c.eta)
		}
	}
}
