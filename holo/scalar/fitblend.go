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
// The odds against each are calibrated by verify.LabelTrials and verify.CurveTrials.
// They are longer for labels, whose evidence is itself uncertain by a few units.
var (
	labelOdds = odds{residue: cost{3, 1.5}, rough: cost{4.5, 1.25}}
	curveOdds = odds{residue: cost{1.5, 1.5}, rough: cost{3, -0.2}}
)

// odds are the costs of a learned residue and of a rough R.
type odds struct{ residue, rough cost }

// A cost is the logarithm of the odds against a prior, when choosing the estimate
// and in the bands. These have to hold a bump too.
type cost struct{ estimate, bands float64 }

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
// best result with the errors, and the highest evidence, of all that explain the data.
func (fit fitter) blend(ctx context.Context, s FitSettings, against odds) (*holo.Result, error) {
	var attempts []attempt
	if free := s; s.Residue == 0 && !s.LearnResidue {
		free.LearnResidue = true
		attempts = fit.pair(free, against.residue, against.rough)
	}
	if attempts == nil || slices.ContainsFunc(attempts, attempt.allowsUnitResidue) {
		attempts = append(fit.pair(s, cost{}, against.rough), attempts...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(attempts, func(a, b attempt) int { return cmp.Compare(b.score, a.score) })
	var good []holo.Alternative
	evidence := math.Inf(-1)
	for _, a := range attempts {
		if a.err == nil {
			if good != nil {
				a.weight = min(a.weight, good[0].LogWeight)
			}
			good = append(good, holo.Alternative{Result: a.Result, LogWeight: a.weight})
			evidence = max(evidence, a.LogEvidence)
		}
	}
	if good == nil {
		return attempts[0].Result, attempts[0].err
	}
	result := holo.Blend(good...)
	result.LogEvidence = evidence
	return result, nil
}

// pair fits a smooth R and a rough one, both at a cost and the second at a further one.
func (fit fitter) pair(s FitSettings, both, roughCost cost) []attempt {
	try := func(rough bool, own cost) attempt {
		result, err := fit(s, rough)
		if result == nil {
			return attempt{err: err, score: math.Inf(-1)}
		}
		return attempt{result, err, result.LogEvidence - both.estimate - own.estimate, result.LogEvidence - both.bands - own.bands}
	}
	var rough attempt
	var group sync.WaitGroup
	group.Go(func() { rough = try(true, roughCost) })
	smooth := try(false, cost{})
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
