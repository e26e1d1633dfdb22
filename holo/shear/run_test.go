package shear

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/diff/fd"
)

func TestRegulariserIsEquation13(t *testing.T) {
	const c1, c2 = 0.3, 1.5
	equation := func(f []float64) float64 {
		return c1*((f[1]-f[0])*(f[1]-f[0])/math.Pow(0.2, c2)+(f[2]-f[1])*(f[2]-f[1])/math.Pow(0.5, c2)) + 15*c1*f[2]*f[2]
	}
	w, grad := []float64{1, 0.7, 0.1}, make([]float64, 3)
	value := regulariser{c1, c2}.penalty([]float64{0.2, 0.5, 0.8})(grad, w)
	want := append(fd.Gradient(nil, equation, w, &fd.Settings{Formula: fd.Central}), equation(w))
	if diff := cmp.Diff(want, append(grad, value), cmpopts.EquateApprox(1e-8, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestScanClosesInOnTheLeastLoss(t *testing.T) {
	want := regulariser{8.7e-4, 0.61}
	distance := func(r regulariser) float64 { return math.Hypot((r.c1-want.c1)/1e-5, (r.c2-want.c2)/0.01) }
	best := regulariser{2.5e-4, 1.2}
	scan(best, func(grid []regulariser) (regulariser, bool) {
		for _, r := range grid {
			if r.c1 <= 0 {
				t.Errorf("the scan tries %v", r)
			}
			if distance(r) < distance(best) {
				best = r
			}
		}
		return best, true
	})
	if distance(best) > 1 {
		t.Errorf("the scan ends at %v, want %v", best, want)
	}
}
