package scalar

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/holode/holode/holo"
)

// The data fix only a few directions in R, so the prior matters. A smooth horizon
// makes R odd with the residue 1, and to assume that is worth a great deal where it
// holds. But a bump in R can all but hide from the data. So a fit runs with a smooth
// R and a rough one, and with the residue 1 and a learned one, and blends them.
//
// These are logarithms of odds.
const (
	residueCost = 1.5 // against a learned residue
	roughCost   = 3   // against a rough R for the estimate
	roughBonus  = 0.2 // for a rough R in the bands, which have to hold a bump too
)

// A fitter fits one set of data under one prior. The residue is 1 by default.
type fitter func(s FitSettings, rough bool) (*holo.Result, error)

// An attempt is what a fitter gave, with its log probability as the estimate and
// in the bands.
type attempt struct {
	*holo.Result
	err           error
	score, weight float64
}

// blend runs the fit under each prior that the settings allow, and returns the
// best result with the errors of all that explain the data.
func (fit fitter) blend(ctx context.Context, s FitSettings) (*holo.Result, error) {
	var attempts []attempt
	if free := s; s.Residue == 0 && !s.LearnResidue {
		free.LearnResidue = true
		attempts = fit.pair(free, residueCost)
	}
	if attempts == nil || slices.ContainsFunc(attempts, attempt.allowsUnitResidue) {
		attempts = append(fit.pair(s, 0), attempts...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(attempts, func(a, b attempt) int { return cmp.Compare(b.score, a.score) })
	var good []holo.Alternative
	for _, a := range attempts {
		if a.err == nil {
			if good != nil {
				a.weight = min(a.weight, good[0].LogWeight)
			}
			good = append(good, holo.Alternative{Result: a.Result, LogWeight: a.weight})
		}
	}
	if good == nil {
		return attempts[0].Result, attempts[0].err
	}
	return holo.Blend(good...), nil
}

// pair fits a smooth R and a rough one, both at a cost in evidence.
func (fit fitter) pair(s FitSettings, cost float64) []attempt {
	try := func(rough bool, score, weight float64) attempt {
		result, err := fit(s, rough)
		if result == nil {
			return attempt{err: err, score: math.Inf(-1)}
		}
		return attempt{result, err, result.LogEvidence - cost + score, result.LogEvidence - cost + weight}
	}
	var rough attempt
	var group sync.WaitGroup
	group.Go(func() { rough = try(true, -roughCost, roughBonus) })
	smooth := try(false, 0, 0)
	group.Wait()
	return []attempt{smooth, rough}
}

// allowsUnitResidue reports whether a fit with the residue 1 is worth making.
func (a attempt) allowsUnitResidue() bool {
	if a.err != nil {
		return true
	}
	r := a.Scalar(ResidueName)
	return math.Abs(r.Value-1) < max(6*r.Error, 0.01)
}
