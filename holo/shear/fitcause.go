package shear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
)

// A suspect is a common slip, and the fit that would explain data that have it.
type suspect struct {
	spectrum Spectrum
	settings FitSettings
	cause    func(*holo.Result) string
}

// diagnose returns the error of a fit. For a misfit, it tries the usual suspects
// and names the one that explains the data.
func (s FitSettings) diagnose(ctx context.Context, spectrum Spectrum, result *holo.Result, err error) error {
	misfit, ok := errors.AsType[*holo.MisfitError](err)
	if !ok {
		return err
	}
	for _, suspect := range s.suspects(spectrum) {
		suspect.settings.Start, suspect.settings.NoKnots = nil, true
		if other, err := suspect.settings.fit(ctx, suspect.spectrum); err == nil && other.Data[0].Residual < result.Data[0].Residual {
			misfit.Cause = suspect.cause(other)
			break
		}
	}
	return cmp.Or(ctx.Err(), err)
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
	return list
}
