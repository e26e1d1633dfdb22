package verify_test

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/holode/holode/verify"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

// A noiseKind is a kind of noise, with what a fit is told of it.
type noiseKind string

// The kinds of noise. All but the first have the correlation exp(−|Δω|/ℓ).
const (
	independentNoise noiseKind = "independent"
	withCovariance   noiseKind = "correlated, with the covariance"
	withSamples      noiseKind = "correlated, as 10 to 100 samples"
	withDiagonal     noiseKind = "correlated, with only the errors"
	withNoErrors     noiseKind = "correlated, with no errors"
)

// randomMetric draws from six families, none of them a polynomial.
func randomMetric(random *rand.Rand) metricfn.Blackening {
	a, b, c := 1.6*random.Float64()-0.8, random.Float64(), random.Float64()
	return metricfn.Blackening{G: metricfn.Fixed([]func(z float64) float64{
		func(z float64) float64 { return 0.6 + c + a*math.Log1p((1+6*b)*z) },
		func(z float64) float64 { return 1 + a*math.Tanh((z-c)/(0.2+0.4*b)) },
		func(z float64) float64 { return 0.5 + c + 2*a*(math.Sqrt(z+0.1+b)-1) },
		func(z float64) float64 { return 1 + a*math.Exp(-2*c*z)*math.Cos(6*b*z) },
		func(z float64) float64 { return 1 + a/math.Cosh((z-c)/(0.15+0.3*b)) },
		func(z float64) float64 { return 0.4 + c + a*math.J0((2+5*b)*z) },
	}[random.IntN(6)])}
}

// noiseTrials returns trials for BandCoverage of the default shear fit, on metrics
// drawn at random. Each has from 30 to 150 frequencies up to between 1 and 5, and noise
// of 1e-7 to 1e-2 that is absolute or relative, with ℓ from 0.3 to 1.5. Half of the
// fits to independent noise are told its size.
func noiseTrials(noise noiseKind, count int) []verify.Trial {
	return slices.Repeat([]verify.Trial{{Run: func(ctx context.Context, random *rand.Rand) ([]holo.Estimate, []float64, error) {
		f := randomMetric(random)
		omega := floats.Span(make([]float64, 31+random.IntN(121)), 0, 1+4*random.Float64())[1:]
		eta, err := shear.Solve(ctx, f, omega, nil)
		if err != nil {
			return nil, nil, err
		}
		return fitShear(ctx, f, noise.measure(random, omega, eta))
	}}}, count)
}

// measure returns a noisy table of the spectrum, whose frequencies are evenly spaced.
func (noise noiseKind) measure(random *rand.Rand, omega []float64, eta []complex128) observable.Data {
	n, samples := len(omega), 1
	size, power := math.Pow(10, -2-5*random.Float64()), float64(random.IntN(2))
	alike := math.Exp(-omega[0] / (0.3 + 1.2*random.Float64()))
	sigma := make([]float64, n)
	for i := range sigma {
		sigma[i] = size * math.Pow(cmplx.Abs(eta[i]), power)
	}
	d := observable.Data{Observable: shear.Observable, Inputs: make([]holo.Column, 1), Columns: make([]holo.Column, 2)}
	switch noise {
	case independentNoise:
		alike = 0
	case withSamples:
		samples, d.Sampling = 10+random.IntN(91), holo.Independent
	case withCovariance:
		for i := range 2 * n {
			d.Covariance = append(d.Covariance, make([]float64, 2*n))
			for j := range n {
				d.Covariance[i][i/n*n+j] = sigma[i%n] * sigma[j] * math.Pow(alike, math.Abs(float64(i%n-j)))
			}
		}
	}
	if noise == withDiagonal || noise == independentNoise && random.IntN(2) == 0 {
		d.Columns[0].Errors, d.Columns[1].Errors = sigma, sigma
	}
	normal := func() complex128 { return complex(random.NormFloat64(), random.NormFloat64()) }
	for k := range samples {
		e := normal()
		for i, exact := range eta {
			v := exact + e*complex(sigma[i]*math.Sqrt(float64(samples)), 0)
			d.Columns[0].Values, d.Columns[1].Values = append(d.Columns[0].Values, real(v)), append(d.Columns[1].Values, imag(v))
			d.Inputs[0].Values, d.Sample = append(d.Inputs[0].Values, omega[i]), append(d.Sample, float64(k))
			e = complex(alike, 0)*e + complex(math.Sqrt(1-alike*alike), 0)*normal()
		}
	}
	return d
}
