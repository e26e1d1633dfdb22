package verify_test

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/verify"
)

var repeats = flag.Int("repeats", 1, "trials of each metric, noise and band in TestShearBands; from 4, it also checks each group")

func TestBandCoverageOfKnownBands(t *testing.T) {
	gaussian := func(name string, claimed float64) verify.Trial {
		return verify.Trial{Groups: []string{name}, Run: func(_ context.Context, random *rand.Rand) ([]holo.Estimate, []float64, error) {
			learned := make([]holo.Estimate, 10000)
			for i := range learned {
				learned[i] = holo.Estimate{Value: random.NormFloat64(), Error: claimed}
			}
			return learned, make([]float64, len(learned)), nil
		}}
	}
	got, err := verify.BandCoverage(t.Context(), []verify.Trial{gaussian("honest", 1), gaussian("boastful", 0.5)}, 1)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []verify.Coverage{{"honest", 1, 0, 0.95, 2.906}, {"boastful", 1, 0, 0.673, 1.453}} {
		if g := got[i+1]; g.Group != want.Group || math.Abs(g.Held-want.Held) > 0.015 || math.Abs(g.Width/want.Width-1) > 0.04 {
			t.Errorf("got %+v, want %+v", g, want)
		}
	}
}

func TestShearBands(t *testing.T) {
	for _, c := range []struct {
		name   string
		trials []verify.Trial
		width  float64
	}{
		{"wide", slices.Concat(shearTrials(0, 1, *repeats), shearTrials(0, 5, *repeats)), 5},
		{"B", shearTrials(0.99, 1, *repeats), 20},
		{"C", shearTrials(0.01, 0.02, *repeats), 20},
	} {
		groups, err := verify.BandCoverage(t.Context(), c.trials, 1)
		if err != nil {
			t.Fatal(err)
		}
		all, worst := groups[0], slices.MinFunc(groups, func(a, b verify.Coverage) int { return int(1e6 * (a.Held - b.Held)) })
		t.Logf("%s: %+v, worst %+v", c.name, all, worst)
		if all.Held < 0.9 || all.Rejected > all.Trials/50 || all.Width > c.width || c.name == "wide" && *repeats >= 4 && worst.Held < 0.75 {
			t.Errorf("%s: %+v, worst %+v", c.name, all, worst)
		}
	}
}

var fits = flag.Int("fits", 16, "of each kind of noise in TestCalibration; from 300, it holds them to the figures in the manual")

func TestCalibration(t *testing.T) {
	for noise, least := range map[noiseKind]float64{
		independentNoise: 0.93, withCovariance: 0.93, withSamples: 0.93, withDiagonal: 0.9, withNoErrors: 0.85,
	} {
		groups, err := verify.BandCoverage(t.Context(), noiseTrials(noise, *fits), 4111)
		if err != nil {
			t.Fatal(err)
		}
		all := groups[0]
		t.Logf("%s: %+v", noise, all)
		if *fits < 300 { // so few leave the figures open by this much
			least -= 0.1
		} else if noise == independentNoise && (all.Held > 0.98 || all.Width >= 5) {
			t.Errorf("%s: the bands are too wide", noise)
		}
		if all.Held < least || all.Rejected > all.Trials/50 {
			t.Errorf("%s: want %v held, and under 2%% rejected", noise, least)
		}
	}
}

var features = flag.Int("features", 0, "fits in TestSharpFeatures")

// sharpTrial fits a metric with two steps or bumps of width 0.04 to 0.1, from 100
// frequencies up to between 1 and 5, with noise of 1e-10 to 1e-3.
func sharpTrial(ctx context.Context, random *rand.Rand) (learned []holo.Estimate, truth []float64, err error) {
	feature := func(from float64) func(float64) float64 {
		height, centre, width := (0.2+0.3*random.Float64())*float64(2*random.IntN(2)-1), from+0.3*random.Float64(), 0.04+0.06*random.Float64()
		shape := []func(float64) float64{math.Tanh, func(x float64) float64 { return math.Exp(-x * x) }}[random.IntN(2)]
		return func(z float64) float64 { return height * shape((z-centre)/width) }
	}
	first, second := feature(0.15), feature(0.55)
	f := metricfn.Blackening{G: metricfn.Fixed(func(z float64) float64 { return 1 + first(z) + second(z) })}
	omega, noise := floats.Span(make([]float64, 101), 0, 1+4*random.Float64())[1:], math.Pow(10, -3-7*random.Float64())
	return fitNoisyShear(ctx, random, f, omega, noise)
}

func TestSharpFeatures(t *testing.T) {
	if *features == 0 {
		t.Skip("a long study; give -features 100")
	}
	groups, err := verify.BandCoverage(t.Context(), slices.Repeat([]verify.Trial{{Run: sharpTrial}}, *features), 4111)
	if err != nil {
		t.Fatal(err)
	}
	all := groups[0]
	t.Logf("%+v", all)
	if all.Held < 0.85 || all.Rejected > all.Trials/20 {
		t.Error("want 85% held, and under 5% rejected")
	}
}
