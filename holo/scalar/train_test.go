package scalar_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/metricfn"
)

func TestTrainRecoversTheFriction(t *testing.T) {
	r := metricfn.Planar(3)
	samples := must(scalar.Draw(t.Context(), r, stable, &scalar.Sampling{Count: 300}, &network))
	run := must(scalar.Train(t.Context(), samples, stable, &scalar.Recipe{Epochs: 4000}))
	var mre float64
	for _, z := range run.Weights.Nodes() {
		mre += math.Abs(run.Weights.At(z)/r.At(z)-1) / scalar.PaperLayers
	}
	first, last := run.History[0], run.History[len(run.History)-1]
	if mre > 0.1 || last.Number != 4000 || !(last.Validation.Loss < first.Validation.Loss) {
		t.Errorf("the MRE is %.3g, and the run goes from %+v to %+v", mre, first, last)
	}
	near(t, must(scalar.Accuracy(t.Context(), run.Weights, stable, samples, nil)), run.Score.Accuracy, 1e-12, 0)
	near(t, run.Weights.Params(), must(scalar.Friction(run.Model())).Params(), 0, 0)
}

// The loss is Eq. 4.4 written out, and a field that blows up counts as y = 1.
func TestTrainingLoss(t *testing.T) {
	samples := append(referenceSamples("0")[:99], scalar.Sample{Point: scalar.Point{Phi: 1e6, Pi: 1e6}})
	recipe := scalar.PaperRecipe(-0.75)
	recipe.Epochs = 2
	run := must(scalar.Train(t.Context(), samples, stable, &recipe))
	var want float64
	for _, s := range samples {
		y := 1.0
		if f := must(scalar.Propagate(t.Context(), run.Weights, stable, []scalar.Point{s.Point}, nil))[0].F; !math.IsNaN(f) {
			y += math.Tanh(1.1*(f-0.1))/2 - math.Tanh(0.9*(f+0.1))/2
		}
		want += math.Abs(y-float64(s.Label)) / 100
	}
	near(t, want, run.Score.Loss, 1e-12, 0)
	near(t, run.Weights.Params(), must(scalar.Train(t.Context(), samples, stable, &recipe)).Weights.Params(), 0, 0)
}

func TestTrainKeepsItsResultWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run, err := scalar.Train(ctx, referenceSamples("0"), paper, &scalar.Recipe{Progress: func(e scalar.Epoch) {
		if e.Number > 0 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || run == nil || len(run.History) != 2 {
		t.Errorf("got %+v and %v", run, err)
	}
}

func TestRateTest(t *testing.T) {
	losses := must(scalar.RateTest(t.Context(), referenceSamples("0"), paper, nil, floats.LogSpan(make([]float64, 20), 1e-7, 1)))
	near(t, losses[0], losses[1], 1e-5, 0)
	if slices.Min(losses) > losses[0]-0.005 {
		t.Errorf("no rate lowers the loss: %v", losses)
	}
	for cause, r := range map[string]scalar.Recipe{"rate": {Rate: -1}, "batch": {Batch: -1}, "epochs": {Epochs: -1}, "none to train": {Validation: 1}} {
		_, err := scalar.Train(t.Context(), referenceSamples("0"), paper, &r)
		wantError(t, err, cause)
	}
}
