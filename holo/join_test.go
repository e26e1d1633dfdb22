package holo_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/conductivity"
	"github.com/holode/holode/holo/entropy"
	"github.com/holode/holode/holo/graviton"
	"github.com/holode/holode/holo/internal/trial"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

// Two spectra of one black hole, measured with probes of different charge.
func ExampleJoin() {
	ctx, omega := context.Background(), []float64{0.5, 1, 1.5, 2, 3, 4}
	var problems []holo.Problem
	for k, q := range []float64{1, 2} {
		sigma, err := conductivity.Solve(ctx, metricfn.Schwarzschild(), q, omega)
		if err != nil {
			log.Fatal(err)
		}
		p, err := conductivity.NewSpectrum(omega, sigma).Problem(nil)
		if err != nil {
			log.Fatal(err)
		}
		problems = append(problems, p.Rename(conductivity.ChargeName, fmt.Sprint("q", k+1)))
	}
	joint, err := holo.Join(problems...)
	if err != nil {
		log.Fatal(err)
	}
	result, err := holo.Fit(ctx, joint, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("q1 = %.5f, q2 = %.5f, f(0.5) = %.5f\n", result.Scalars["q1"], result.Scalars["q2"], result.Functions["f"].At(0.5))
	// Output: q1 = 1.00000, q2 = 2.00000, f(0.5) = 0.87500
}

// Re η alone cannot part the metric from the mass. Entropy or conductivity does.
func TestJoinDeterminesMetricAndMass(t *testing.T) {
	ctx, f, z := t.Context(), metricfn.EMD(2), trial.Z()
	mu := metricfn.Fixed(func(z float64) float64 { return 2 / (1 + 2*z*z) })
	x := trial.Span(0.05, 5, 60)
	massive := graviton.Spectrum{Omega: x, Re: trial.Rounded(trial.Must(graviton.Solve(ctx, f, mu, x)), 6)}
	strips := entropy.NewTable(x, trial.Must(entropy.Solve(ctx, f, x)))
	strips.Entropy = trial.Rounded(strips.Entropy.Values, 6)
	sigma := conductivity.NewSpectrum(x, trial.Must(conductivity.Solve(ctx, f, 1.5, x)))
	sigma.Re, sigma.Im = trial.Rounded(sigma.Re.Values, 6), trial.Rounded(sigma.Im.Values, 6)

	for _, other := range []holo.Problem{
		trial.Must(strips.Problem(nil)).Rename(entropy.RadialName, graviton.MetricName),
		trial.Must(sigma.Problem(nil)),
	} {
		result := trial.Must(holo.Fit(ctx, trial.Must(holo.Join(trial.Must(massive.Problem(nil)), other)), nil))
		metric, mass := trial.Judge(result.At(graviton.MetricName, z...), z, f.At), trial.Judge(result.At(graviton.MassName, z...), z, mu.At)
		if t.Logf("f %+v, μ %+v", metric, mass); metric.Mean > 1e-5 || mass.Mean > 2e-3 || mass.Width > 0.01 {
			t.Errorf("%s does not determine both", other.Data[0].Name)
		}
	}
}

func TestJoinSharesScalarsButNotUnits(t *testing.T) {
	const temperature, factor = 3, 2.5
	f := metricfn.ReissnerNordstrom(1)
	problem := func(omega []float64, s shear.FitSettings) holo.Problem {
		data := shear.NewSpectrum(omega, trial.Must(shear.Solve(t.Context(), f, omega, nil)))
		floats.Scale(factor, data.Re.Values)
		floats.Scale(factor, data.Im.Values)
		if s.Normalisation = true; s.Temperature > 0 {
			floats.Scale(s.Temperature/f.Temperature(), data.Omega)
		}
		return trial.Must(data.Problem(&s))
	}
	low, high := problem(trial.Span(0, 1, 6), shear.FitSettings{}), problem(trial.Span(2, 3, 6), shear.FitSettings{Temperature: temperature})
	result := trial.Must(holo.Fit(t.Context(), trial.Must(holo.Join(low, high)), nil))
	if s := trial.Judge(result.At(shear.MetricName, trial.Z()...), trial.Z(), f.At); s.Mean > 1e-8 || math.Abs(result.Scalars[shear.NormalisationName]-factor) > 1e-9 {
		t.Errorf("%+v with the factor %v", s, result.Scalar(shear.NormalisationName))
	}
	_, err := holo.Join(high, problem(trial.Span(2, 3, 6), shear.FitSettings{Temperature: 1}))
	trial.Fails(t, "is both 3 and 1", err)
}

func TestJoinKeepsWhatIsKnown(t *testing.T) {
	with := func(f holo.Function) holo.Problem { return holo.Problem{Functions: []holo.Function{f}} }
	unknown, known := with(holo.Function{Name: "f", Blackening: true}), with(holo.Function{Name: "f", Known: metricfn.EMD(1)})
	if p := trial.Must(holo.Join(unknown, known, known, unknown)); len(p.Functions) != 1 || p.Functions[0].Known == nil {
		t.Errorf("got %+v, want the one known function", p.Functions)
	}
	for _, other := range []holo.Function{{Name: "f", Known: metricfn.EMD(2)}, {Name: "f"}} {
		_, err := holo.Join(known, with(other))
		trial.Fails(t, `disagree about the function "f"`, err)
	}
}
