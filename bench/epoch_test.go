package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/scalar"
)

// The epoch workload is the BTZ paper's training at w = 0: 2000 points in batches
// of 10, nine layers, the activation of Eq. 4.2, E_reg and Adam.
const epochPoints, epochBatch = 2000, 10

// epochSamples returns points across the band that passes the horizon test.
func epochSamples() []scalar.Sample {
	samples := make([]scalar.Sample, epochPoints)
	for i := range samples {
		phi := 0.4 * float64(i+1) / epochPoints
		samples[i] = scalar.Sample{Point: scalar.Point{Phi: phi, Pi: -0.4*phi + 0.02*math.Sin(float64(i*i))}, Label: i % 2}
	}
	return samples
}

// epochLoss is the loss of all the samples, written out directly.
func epochLoss(w []float64, samples []scalar.Sample) (loss float64) {
	for _, s := range samples {
		phi, pi := s.Phi, s.Pi
		for n := len(w) - 1; n >= 0; n-- {
			phi, pi = phi-0.1*pi, pi+0.1*(w[n]*pi+phi+phi*phi*phi)
		}
		f := 20*pi + phi + phi*phi*phi
		loss += math.Abs(1 + (math.Tanh(100*(f-0.1))-math.Tanh(100*(f+0.1)))/2 - float64(s.Label))
	}
	for n := 1; n < len(w); n++ {
		loss += 3 * math.Pow(0.1*float64(n+2), 4) * (w[n] - w[n-1]) * (w[n] - w[n-1])
	}
	return loss
}

func epoch(t testing.TB) func() error {
	samples, v := epochSamples(), scalar.Potential{scalar.M2: -1, scalar.Lambda: -1}
	recipe := scalar.PaperRecipe(0)
	recipe.Validation = -1

	// With one batch the order does not matter, so Adam can be followed by hand.
	recipe.Batch = epochPoints
	whole, err := scalar.NewTrainer(samples, v, &recipe)
	check(t, err)
	start := whole.Weights().Params()
	want, mean, square := whole.Weights().Params(), make([]float64, len(start)), make([]float64, len(start))
	for step := 1.0; step <= 5; step++ {
		check(t, whole.Epoch(ctx))
		for n, g := range fd.Gradient(nil, func(w []float64) float64 { return epochLoss(w, samples) }, want, &fd.Settings{Formula: fd.Central, Step: 1e-7}) {
			mean[n], square[n] = 0.9*mean[n]+0.1*g, 0.999*square[n]+0.001*g*g
			want[n] -= recipe.Rate * mean[n] / (1 - math.Pow(0.9, step)) / (math.Sqrt(square[n]/(1-math.Pow(0.999, step))) + 1e-8)
		}
	}
	got := whole.Weights().Params()
	floats.Sub(got, start)
	floats.Sub(want, start)
	near(t, "the change of the weights", got, want, 1e-6)

	recipe.Batch = epochBatch
	trainer, err := scalar.NewTrainer(samples, v, &recipe)
	check(t, err)
	return func() error { return trainer.Epoch(ctx) }
}
