package metricfn_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

func TestAdaptiveStepsSeeEveryLayer(t *testing.T) {
	weights := make([]float64, 1001)
	weights[617] = 1000
	layers, err := metricfn.NewLayers(floats.Span(make([]float64, len(weights)), 0, 1), weights)
	if err != nil {
		t.Fatal(err)
	}
	b, err := ode.NewBatch(sym.System{
		States: 1, Inputs: 1, Params: len(weights),
		Slope: func(dydt []sym.Real, z sym.Real, _, p, _ []sym.Real) { dydt[0] = layers.Trace(z, p) },
	}, 0, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	area := []float64{0}
	if err := b.Solve(t.Context(), area, weights, []float64{0}); err != nil || math.Abs(area[0]-1) > 1e-9 {
		t.Errorf("the area under one layer is %v, with error %v; want 1", area[0], err)
	}
}
