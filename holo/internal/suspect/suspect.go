// Package suspect finds out why a fit does not explain its data.
package suspect

import (
	"cmp"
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
// cause of the first that explains the data, or else the advice. It tries them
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
	report := result.Data[0]
	for _, s := range suspects {
		problem, err := s.problem()
		if err != nil {
			continue
		}
		switch other, err := holo.Fit(ctx, problem, &holo.Settings{NoKnots: true, MaxSteps: maxSteps}); {
		case err != nil:
		case failed && other.Data[0].Residual < report.Residual:
			misfit.Cause = s.explain(other)
			return result, misfit
		case !failed && other.LogEvidence > result.LogEvidence+decisive && other.Data[0].Residual < 2*report.Residual:
			return result, &holo.MisfitError{Data: p.Data[0].Name, Residual: report.Residual, Noise: other.Data[0].Residual, Strained: true, Cause: s.explain(other)}
		}
	}
	if failed {
		misfit.Cause = advice
	}
	return result, cmp.Or(ctx.Err(), verdict)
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
	const computed, bent = 1e-9, 1.5
	report := result.Data[0]
	if report.Relative < computed && result.Stop == fit.Converged {
		return false
	}
	var bend float64
	for _, g := range result.Splines {
		for _, z := range floats.Span(make([]float64, 21), 0, 1) {
			bend = max(bend, math.Abs(g.At(z)-(1-z)*g.At(0)-z*g.At(1)))
		}
	}
	return result.Stop != fit.Converged || report.Noise == holo.FromResiduals || bend > bent
}
