package shear_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

func TestTrainLearnsAndRepeats(t *testing.T) {
	truth, omega := metricfn.ReissnerNordstrom(2), floats.Span(make([]float64, 40), 0.025, 1)
	eta := solve(t, truth, &shear.Settings{Layers: 4}, omega...)
	var last shear.Progress
	recipe := &shear.Recipe{Layers: 4, Starts: 2, Seed: 3, Progress: func(p shear.Progress) { last = p }}
	got := must(shear.Train(t.Context(), omega, eta, recipe))
	for _, z := range got.Weights.Nodes() {
		if miss := got.Weights.At(z)/truth.At(z) - 1; !(math.Abs(miss) < 1e-3) {
			t.Errorf("the weight at %v is off by %.1e", z, miss)
		}
	}
	if last.Done != 2 || last.Total != 2 || !(last.Loss < 1e-10) || got.Runs != 2 {
		t.Errorf("last progress %+v, result %+v", last, got)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if again := must(shear.Train(t.Context(), omega, eta, recipe)); !slices.Equal(again.Weights.Params(), got.Weights.Params()) {
		t.Errorf("one core gives %v, and all %v", again.Weights.Params(), got.Weights.Params())
	}
}

func TestTrainKeepsTheBestWhenInterrupted(t *testing.T) {
	omega := floats.Span(make([]float64, 700), 0, 1)
	eta := solve(t, metricfn.Schwarzschild(), &shear.Settings{Layers: 10}, omega...)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got, err := shear.Train(ctx, omega, eta, &shear.Recipe{Scan: true, Progress: func(p shear.Progress) {
		if p.Loss < 1e-4 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || got == nil {
		t.Fatalf("got %v, error %v", got, err)
	}
	var loss float64
	for i, v := range solve(t, got.Weights, nil, omega...) {
		d := v - eta[i]
		loss += (real(d)*real(d) + imag(d)*imag(d)) / float64(len(eta))
	}
	if !(loss < 1e-3 && math.Abs(got.Loss/loss-1) < 1e-9) {
		t.Errorf("the weights have a loss of %v, reported as %v", loss, got.Loss)
	}
}

func TestTrainNamesWhatIsWrong(t *testing.T) {
	omega, eta := floats.Span(make([]float64, 20), 500, 1000), slices.Repeat([]complex128{1}, 20)
	if _, err := shear.Train(t.Context(), omega, eta, nil); !errors.Is(err, fit.ErrDiverged) || !strings.Contains(err.Error(), "overflows at ω") {
		t.Errorf("a diverging run gives %v", err)
	}
	for cause, c := range map[string]struct {
		eta    []complex128
		recipe shear.Recipe
	}{
		"number of layers": {eta, shear.Recipe{Layers: -1}},
		"out of order":     {eta, shear.Recipe{Cutoffs: shear.Cutoffs{UV: 1}}},
		"c1 = -1":          {eta, shear.Recipe{C1: -1}},
		"starts":           {eta, shear.Recipe{Starts: -1}},
		"too few":          {eta: eta[:9]},
		"both parts":       {eta: append(eta[1:], complex(1, math.NaN()))},
	} {
		if _, err := shear.Train(t.Context(), omega[:len(c.eta)], c.eta, &c.recipe); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}
