package verify

import (
	"cmp"
	"context"
	"math"

	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/metricfn"
)

func (r *Report) scalar(ctx context.Context) error {
	return cmp.Or(r.scalarClosedForm(ctx), r.scalarDerivatives(ctx), r.scalarLayers(ctx))
}

// inverseAGM returns φ = 1/AGM(1, cosh z) and its derivative. It is the regular
// solution for the BTZ black hole with m² = −1 and λ = 0.
func inverseAGM(z float64) scalar.Point {
	a, b, da, db := 1.0, math.Cosh(z), 0.0, math.Sinh(z)
	for range 8 {
		g := math.Sqrt(a * b)
		a, b, da, db = (a+b)/2, g, (da+db)/2, (a*db+b*da)/(2*g)
	}
	return scalar.Point{Phi: 1 / a, Pi: -da / (a * a)}
}

func (r *Report) scalarClosedForm(ctx context.Context) error {
	free := scalar.Potential{scalar.M2: -1}
	distance := func(got, want scalar.Point) float64 {
		return relativeError([]float64{got.Phi, got.Pi}, []float64{want.Phi, want.Pi})
	}
	outward, err := scalar.Response(ctx, metricfn.BTZ(), free, []float64{1}, nil)
	if err != nil {
		return err
	}
	r.check("scalar", distance(outward[0], inverseAGM(1)), 1e-10, "BTZ: φ = 1/AGM(1, cosh z), out from the horizon")
	inward, err := scalar.Propagate(ctx, metricfn.BTZ(), free, []scalar.Point{inverseAGM(1)}, nil)
	if err != nil {
		return err
	}
	r.check("scalar", distance(inward[0].Point, inverseAGM(scalar.PaperCutoff)), 1e-10, "BTZ: the same, in to the cutoff")
	return nil
}

func (r *Report) scalarDerivatives(ctx context.Context) error {
	flow, err := scalar.NewRegularFlow(metricfn.Quintessence(-0.5), scalar.Potential{scalar.M2: -1, scalar.Lambda: -1}, nil)
	if err != nil {
		return err
	}
	return r.derivatives(ctx, "scalar", family{flow.System, flow.From, flow.To, flow.ODE, flow.Params, []float64{0.3, 1.2}})
}

// scalarLayers follows the regular solution inward. The network's last layer is
// at the cutoff, and stands for the horizon, where φ = 1 and π = 0.
func (r *Report) scalarLayers(ctx context.Context) error {
	cut := inverseAGM(scalar.PaperCutoff)
	_, err := r.layers(ctx, "scalar", "BTZ", Flow{
		Layers: func(ctx context.Context, n int) ([]float64, error) {
			ends, err := scalar.Propagate(ctx, metricfn.BTZ(), scalar.Potential{scalar.M2: -1},
				[]scalar.Point{inverseAGM(1)}, &scalar.Settings{Layers: n})
			if err != nil {
				return nil, err
			}
			return []float64{ends[0].Phi, ends[0].Pi}, nil
		},
		Cutoffs: []float64{cut.Phi, cut.Pi},
		Exact:   []float64{1, 0},
	}, scalar.PaperLayers)
	return err
}
