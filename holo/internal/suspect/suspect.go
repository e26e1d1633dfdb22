// Package suspect finds out why a fit does not explain its data.
package suspect

import (
	"cmp"
	"context"
	"errors"

	"github.com/holode/holode/holo"
)

// A Suspect is a common slip, and the problem that would explain data that have it.
type Suspect struct {
	Problem func() (holo.Problem, error)
	Cause   func(*holo.Result) string
}

// Say returns the Cause that is always the same text.
func Say(text string) func(*holo.Result) string {
	return func(*holo.Result) string { return text }
}

// Fit is [holo.Fit]. After a misfit it tries the suspects in turn, and gives the
// error the cause of the first that explains the data.
func Fit(ctx context.Context, p holo.Problem, settings *holo.Settings, suspects []Suspect) (*holo.Result, error) {
	result, err := holo.Fit(ctx, p, settings)
	misfit, ok := errors.AsType[*holo.MisfitError](err)
	if !ok {
		return result, err
	}
	for _, s := range suspects {
		problem, err := s.Problem()
		if err != nil {
			continue
		}
		other, err := holo.Fit(ctx, problem, &holo.Settings{NoKnots: true})
		if err == nil && other.Data[misfit.Index].Residual < result.Data[misfit.Index].Residual {
			misfit.Cause = s.Cause(other)
			break
		}
	}
	return result, cmp.Or(ctx.Err(), err)
}
