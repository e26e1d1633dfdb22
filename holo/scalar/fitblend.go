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
// These are the logarithms of the odds against a learned residue and a rough R.
const residueOdds, roughOdds = 2, 2

// A fitter fits one set of data under one prior. The residue is 1 by default.
type fitter func(s FitSettings, rough bool) (*holo.Result, error)

// An attempt is what a fitter gave.
type attempt struct {
	holo.Alternative
	err error
}

func attempted(r *holo.Result, err error) attempt {
	if r == nil {
		return attempt{holo.Alternative{LogWeight: math.Inf(-1)}, err}
	}
	return attempt{holo.Alternative{Result: r, LogWeight: r.LogEvidence}, err}
}

func likeliest(attempts []attempt) attempt {
	return slices.MaxFunc(attempts, func(a, b attempt) int { return cmp.Compare(a.LogWeight, b.LogWeight) })
}

// blend runs the fit under each prior that the settings allow. Of those attempts and
// the others, it returns the mixture of all that explain the data, or else the
// likeliest with its error.
func (fit fitter) blend(ctx context.Context, s FitSettings, others ...attempt) (*holo.Result, error) {
	var attempts []attempt
	if s.Residue == 0 && !s.LearnResidue {
		free := s
		free.LearnResidue = true
		attempts = fit.pair(free, residueOdds)
	}
	if attempts == nil || slices.ContainsFunc(attempts, attempt.allowsUnitResidue) {
		attempts = append(fit.pair(s, 0), attempts...)
	}
	attempts = append(attempts, others...)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var good []holo.Alternative
	for _, a := range attempts {
		if a.err == nil {
			good = append(good, a.Alternative)
		}
	}
	if good == nil {
		best := likeliest(attempts)
		return best.Result, best.err
	}
	return holo.Blend(good...), nil
}

// pair fits a smooth R and a rough one, both against some odds.
func (fit fitter) pair(s FitSettings, odds float64) []attempt {
	both := make([]attempt, 2)
	var group sync.WaitGroup
	for k := range both {
		group.Go(func() {
			both[k] = attempted(fit(s, k == 1))
			both[k].LogWeight -= odds + float64(k)*roughOdds
		})
	}
	group.Wait()
	return both
}

// allowsUnitResidue reports whether a fit with the residue 1 is worth making.
func (a attempt) allowsUnitResidue() bool {
	if a.err != nil {
		return true
	}
	r := a.Scalar(ResidueName)
	return math.Abs(r.Value-1) < max(6*r.Error, 0.01)
}
