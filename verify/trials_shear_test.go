package verify_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/holode/holode/verify"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

// shearTrials returns trials for BandCoverage of the default shear fit, on 200
// frequencies above low and up to high, with noise whose size the fit is not
// told. Each of eight metrics, six of them not polynomial, meets each noise from
// 1e-8 to 1e-2 as often as repeats says, and each such pair is a group.
func shearTrials(low, high float64, repeats int) []verify.Trial {
	from := func(g func(z float64) float64) metricfn.Blackening { return metricfn.Blackening{G: metricfn.Fixed(g)} }
	omega := floats.Span(make([]float64, 201), low, high)[1:]
	var trials []verify.Trial
	for _, metric := range []struct {
		name string
		f    metricfn.Blackening
	}{
		{"Schwarzschild", metricfn.Schwarzschild()},
		{"RN q=2", metricfn.ReissnerNordstrom(2)},
		{"EMD Q=1", metricfn.EMD(1)},
		{"EMD Q=5", metricfn.EMD(5)},
		{"exponential", from(func(z float64) float64 { return 0.3 + math.Exp(-2*z) })},
		{"rational", from(func(z float64) float64 { return 2 / (1 + 4*z*z) })},
		{"sine", from(func(z float64) float64 { return 1 + 0.6*math.Sin(5*z) })},
		{"bump", from(func(z float64) float64 { return 1 + 0.5*math.Exp(-(z-0.55)*(z-0.55)/(0.15*0.15)) })},
	} {
		for _, noise := range []float64{1e-8, 1e-6, 1e-4, 1e-2} {
			trial := verify.Trial{Groups: []string{fmt.Sprintf("%s, noise %.0e", metric.name, noise)}}
			trial.Run = func(ctx context.Context, random *rand.Rand) ([]holo.Estimate, []float64, error) {
				return fitNoisyShear(ctx, random, metric.f, omega, noise)
			}
			for range repeats {
				trials = append(trials, trial)
			}
		}
	}
	return trials
}

// fitNoisyShear fits the spectrum of f with noise added.
func fitNoisyShear(ctx context.Context, random *rand.Rand, f metricfn.Blackening, omega []float64, noise float64) ([]holo.Estimate, []float64, error) {
	eta, err := shear.Solve(ctx, f, omega, nil)
	if err != nil {
		return nil, nil, err
	}
	for i := range eta {
		eta[i] += complex(noise*random.NormFloat64(), noise*random.NormFloat64())
	}
	data, err := shear.NewSpectrum(omega, eta).Data(nil)
	if err != nil {
		return nil, nil, err
	}
	return fitShear(ctx, f, data)
}

// fitShear returns the learned and the true metric at 99 depths.
func fitShear(ctx context.Context, f metricfn.Blackening, data observable.Data) ([]holo.Estimate, []float64, error) {
	result, err := observable.Fit(ctx, nil, data)
	if err != nil {
		return nil, nil, err
	}
	z := floats.Span(make([]float64, 99), 0.01, 0.99)
	truth := make([]float64, len(z))
	for i := range z {
		truth[i] = f.At(z[i])
	}
	return result.At(shear.MetricName, z...), truth, nil
}
