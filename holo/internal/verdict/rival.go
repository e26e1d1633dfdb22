package verdict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/holo/internal/search"
)

// Close is how far behind a fit a rival may be, in the logarithm of its odds, and
// still explain the data about as well.
const Close = 3

// Unrivalled reports whether smooth functions follow the data to their last digits.
// A wrong account cannot do that, so no rival needs to be tried.
func Unrivalled(s *search.State) bool {
	return !slices.ContainsFunc(s.Prior, (*prior.Unknown).Rough) &&
		!slices.ContainsFunc(s.Sets, func(set *search.Set) bool { return !(set.Relative() < 100*likelihood.Solved) })
}

// Worth reports whether a rival with the given odds against it is worth trying on a
// fit that explains its data.
//
// A wrong account that does so has to bend a function, or to call its misfit
// correlated noise. If the fit does neither, a rival can at best tie with it. That
// is not enough against long odds, and it takes data that determine only a few terms.
func Worth(s *search.State, odds float64) bool {
	const bent, few = 0.6, 4.2 // of the expected bend; terms
	var terms float64
	for k, part := range s.Prior.Split(s.Determined) {
		if u := s.Prior[k]; !u.Number && u.Strain() > bent {
			return true
		} else if !u.Number {
			terms += floats.Sum(part)
		}
	}
	doubtful := func(set *search.Set) bool { return set.Loss || set.Noise.Kind != likelihood.Plain }
	return slices.ContainsFunc(s.Sets, doubtful) || odds < Close && terms < few
}

// Behind reports whether a rival has lost to the leader, with so much more odds against it.
//
// While a rival anneals, its residuals so far stand for the noise. If it is right,
// it is at every such noise about as likely as the leader, or likelier. So it is
// dropped as soon as it is decisively behind, which takes most only a few steps.
func Behind(rival, leader *search.State, odds float64) bool {
	if rival.Steps == 0 || !slices.EqualFunc(leader.Sets, rival.Sets, func(a, b *search.Set) bool { return a.Count == b.Count }) {
		return false
	}
	rival, leader = rival.Clone(), leader.Clone()
	for k, set := range rival.Sets {
		level, other := math.Log(likelihood.RMS(set.R)), leader.Sets[k]
		set.Noise = likelihood.Noise{Level: prior.Hyper{Value: max(level, 0)}}
		other.Noise = likelihood.Noise{Level: prior.Hyper{Value: max(level+(set.Volume-other.Volume)/float64(2*set.Count), 0)}}
	}
	rival.Whole = true
	return rival.Score()-leader.Score() > 2*(search.Decisive-odds)
}
