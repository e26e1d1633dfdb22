package verify

import (
	"context"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// madeUpFlow has the exact output 2, a relative cutoff error of 0.01 and a step
// error of c/n^order.
func madeUpFlow(c float64, order int) Flow {
	return Flow{
		Layers: func(_ context.Context, n int) ([]float64, error) {
			return []float64{2.02 + 2*c*math.Pow(float64(n), -float64(order))}, nil
		},
		Cutoffs: []float64{2.02}, Exact: []float64{2}, Order: order,
	}
}

func TestLayerErrors(t *testing.T) {
	for order, step := range map[int]float64{1: 0.1, 2: 0.01} {
		got, err := madeUpFlow(1, order).Compare(t.Context(), 10)
		want := LayerError{Layers: 10, Total: 0.01 + step, Cutoff: 0.01, Step: step, Limit: []float64{2.02}}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-14)); diff != "" || err != nil {
			t.Error(err, diff)
		}
	}
}

func TestLayersNeeded(t *testing.T) {
	for _, c := range []struct {
		c, accuracy float64
		want        int
	}{{1, 2, 1}, {1, 0.017, 143}, {-1, 0.011, 48}} {
		if got, err := madeUpFlow(c.c, 1).LayersNeeded(t.Context(), c.accuracy); got != c.want || err != nil {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
	_, err := madeUpFlow(1, 1).LayersNeeded(t.Context(), 0.005)
	wantError(t, err, "cutoffs alone cost 0.01")
	_, err = madeUpFlow(1, 1).LayersNeeded(t.Context(), 0.01+1e-9)
	wantError(t, err, "needs more than")
	_, err = Flow{}.LayersNeeded(t.Context(), 1)
	wantError(t, err, "needs Layers")
	_, err = madeUpFlow(1, 1).Compare(t.Context(), 0)
	wantError(t, err, "at least one layer")
}
