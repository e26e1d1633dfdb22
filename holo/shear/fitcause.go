package shear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo"
)

// A suspect is a common slip, and the fit that would explain data that have it.
type suspect struct {
	spectrum Spectrum
	settings FitSettings
	cause    func(*holo.Result) string
}

// diagnose returns the error of a fit. For a misfit, it tries the usual suspects
// and names the first that explains the data. It tries them on a doubtful fit
// too, since a contorted metric can follow wrong data to within a little noise.
func (s FitSettings) diagnose(ctx context.Context, spectrum Spectrum, result *holo.Result, err error) error {
	const (
		maxSteps = 25
		decisive = 15 // in the logarithm of the evidence
	)
	misfit, failed := errors.AsType[*holo.MisfitError](err)
	if !failed && !doubtful(result) {
		return nil
	}
	report := result.Data[0]
	for _, suspect := range s.suspects(spectrum) {
		suspect.settings.Start, suspect.settings.NoKnots = nil, true
		other, err := suspect.settings.fit(ctx, suspect.spectrum, maxSteps)
		switch {
		case err != nil:
		case failed && other.Data[0].Residual < report.Residual:
			misfit.Cause = suspect.cause(other)
			return misfit
		case !failed && other.LogEvidence > result.LogEvidence+decisive && other.Data[0].Residual < 2*report.Residual:
			return &holo.MisfitError{Data: dataName, Residual: report.Residual, Noise: other.Data[0].Residual, Strained: true, Cause: suspect.cause(other)}
		}
	}
	if failed {
		misfit.Cause = "check the units of the frequencies (give the temperature if they are not the horizon's), the errors, and any layers or cutoffs behind the data"
	}
	return cmp.Or(ctx.Err(), err)
}

// doubtful reports whether a fit that passes may yet be wrong: it has not
// converged, or it had to judge the noise by its own residuals, or it has bent
// the metric far more than a black hole's bends.
func doubtful(result *holo.Result) bool {
	const computed, bent = 1e-9, 1.5
	report, g := result.Data[0], result.Splines[MetricName]
	if report.Relative < computed && result.Stop == fit.Converged {
		return false
	}
	var bend float64
	for _, z := range floats.Span(make([]float64, 21), 0, 1) {
		bend = max(bend, math.Abs(g.At(z)-(1-z)*g.At(0)-z*g.At(1)))
	}
	return result.Stop != fit.Converged || report.Noise == holo.FromResiduals || bend > bent
}

func (s FitSettings) suspects(spectrum Spectrum) (list []suspect) {
	say := func(text string) func(*holo.Result) string { return func(*holo.Result) string { return text } }
	if slices.ContainsFunc(spectrum.Im.Values, func(v float64) bool { return !math.IsNaN(v) }) {
		mirrored := spectrum
		mirrored.Im.Values = floats.ScaleTo(make([]float64, len(spectrum.Omega)), -1, spectrum.Im.Values)
		list = append(list, suspect{mirrored, s, say("Im η seems to have the opposite sign convention: time dependence here is exp(-iωt), so negate that column")})
	}
	if other := s; s.Layers == 0 {
		other.Layers = PaperLayers
		list = append(list, suspect{spectrum, other, say(fmt.Sprintf("the data come from a layered network: fit them with %d layers", PaperLayers))})
	} else {
		other.Layers, other.Cutoffs = 0, Cutoffs{}
		list = append(list, suspect{spectrum, other, say("the data come from the continuous flow: fit them without layers")})
	}
	if other := s; !s.Normalisation {
		other.Normalisation = true
		list = append(list, suspect{spectrum, other, func(r *holo.Result) string {
			return fmt.Sprintf("η(0) is %.6g, not 1: divide the data by it, or let the fit learn the normalisation", r.Scalars[NormalisationName])
		}})
	}
	if other := s; !s.Contact {
		other.Contact = true
		list = append(list, suspect{spectrum, other, func(r *holo.Result) string {
			return fmt.Sprintf("η seems to have a contact term -iωM with M = %v: let the fit learn it", r.Scalar(ContactName))
		}})
	}
	return list
}
