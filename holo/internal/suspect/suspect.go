// Package suspect finds out why a fit does not explain its data.
package suspect

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo"
)

// A Suspect is a common slip, and the problem that would explain data that have it.
type Suspect struct {
	problem func() (holo.Problem, error)
	cause   string
	scalars []string
}

// New returns the suspect whose problem has the given settings. The cause is a
// format for the values that its fit finds for the named scalars.
func New[S any](problem func(*S) (holo.Problem, error), settings S, cause string, scalars ...string) Suspect {
	return Suspect{func() (holo.Problem, error) { return problem(&settings) }, cause, scalars}
}

// Fit is [holo.Fit]. After a misfit it tries the suspects, and gives the error the
// cause of the likeliest that explains the data, or else the advice. It tries them
// on a doubtful fit too, since a contorted metric can follow wrong data to within
// a little noise. The suspects are slips in the first data set.
func Fit(ctx context.Context, p holo.Problem, settings *holo.Settings, suspects []Suspect, advice string) (*holo.Result, error) {
	const (
		maxSteps = 25
		decisive = 15 // in the logarithm of the evidence
	)
	result, verdict := holo.Fit(ctx, p, settings)
	misfit, failed := errors.AsType[*holo.MisfitError](verdict)
	if result == nil || failed && misfit.Index > 0 || !failed && !doubtful(result) {
		return result, verdict
	}
	var best *holo.Result
	cause, residual := advice, result.Data[0].Residual
	for _, s := range suspects {
		problem, err := s.problem()
		if err != nil {
			continue
		}
		other, err := holo.Fit(ctx, problem, &holo.Settings{NoKnots: true, MaxSteps: maxSteps})
		if err == nil && other.Data[0].Residual < 1.2*residual && (best == nil || other.LogEvidence > best.LogEvidence) {
			best, cause = other, s.explain(other)
		}
	}
	convicted := best != nil && (failed || best.LogEvidence > result.LogEvidence+decisive)
	if convicted { // or it has only come upon a better minimum
		again, err := holo.Fit(ctx, p, &holo.Settings{Start: best.Model, NoKnots: true, MaxSteps: maxSteps})
		if err == nil && again.LogEvidence > best.LogEvidence {
			return again, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case failed:
		misfit.Cause = cause
	case convicted:
		verdict = &holo.MisfitError{Data: p.Data[0].Name, Residual: residual, Noise: best.Data[0].Residual, Strained: true, Cause: cause}
	}
	return result, verdict
}

func (s Suspect) explain(result *holo.Result) string {
	var values []any
	for _, name := range s.scalars {
		values = append(values, result.Scalars[name])
	}
	return fmt.Sprintf(s.cause, values...)
}

// doubtful reports whether a fit that passes may yet be wrong: it has not
// converged, or it had to judge the noise by its own residuals, or it has bent
// a metric far more than a black hole's bends.
func doubtful(result *holo.Result) bool {
	const computed, jumpy, bent = 1e-9, 1e4, 1.5
	report := result.Data[0]
	unexplained := report.Noise == holo.FromResiduals && (report.Relative > computed || report.Excess > jumpy)
	var bend float64
	for _, g := range result.Splines {
		for _, z := range floats.Span(make([]float64, 21), 0, 1) {
			bend = max(bend, math.Abs(g.At(z)-(1-z)*g.At(0)-z*g.At(1)))
		}
	}
	return result.Stop != fit.Converged || unexplained || bend > bent
}
