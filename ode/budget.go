package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	reviewInterval = 2000 // the most steps between two reviews
	stiffReviews   = 10   // and the reviews between two looks for stiffness, which may pass
)

// A budget counts the steps that each member has tried.
type budget struct {
	limit int       // for each member
	given bool      // the user chose that
	stops int       // steps that breakpoints and output times call for
	spent []float64 // by member

	reviews int     // so far
	since   float64 // the time of the last
	lease   int     // the steps from there to the next
	left    int     // of those
	resumed bool    // a new start goes on with this budget
}

// start sets the limit, by default on top of the steps that MaxStep forces.
func (b *budget) start(t float64, maxSteps int, forced float64) {
	b.since = t
	if b.resumed {
		return
	}
	if b.given = maxSteps != 0; !b.given {
		maxSteps = defaultMaxSteps + 2*b.stops + int(min(forced, 1e9))
	}
	b.limit, b.reviews = maxSteps, 0
	clear(b.spent)
	b.renew(t, 0)
}

// renew sets the next review, for a member that has spent the most steps.
func (b *budget) renew(t, most float64) {
	b.since, b.lease = t, min(max(1, b.limit-int(most)), reviewInterval)
	b.left = b.lease
}

// review fails the members that have used up their steps, or cannot but do so. Each is
// charged for those that it would have needed alone, judging by its last error, so
// that a slow member does not fail the others.
func (s *Stepper) review() {
	b, worst := &s.budget, s.norm.worst(s.members.failed)
	b.reviews++
	var most float64
	for lane, err := range s.members.errs {
		if err != nil {
			continue
		}
		share := 1.0
		if e := s.norm.member(lane); e < worst {
			share = math.Pow(e/worst, s.control.exponent)
		}
		b.spent[lane] += share * float64(b.lease)
		if err := s.outlook(lane, share); err != nil {
			s.fail(lane, err)
		} else {
			most = max(most, b.spent[lane])
		}
	}
	b.renew(s.t, most)
}

// outlook returns why a member that needs the given share of the steps will not reach
// the end, or nil if it may.
func (s *Stepper) outlook(lane int, share float64) *Error {
	b, h := &s.budget, min(s.control.h, s.maxStep)
	pace := max(h, math.Abs(s.t-b.since)/float64(b.lease))
	left, limit := math.Abs(s.t1-s.t)/pace, float64(b.limit)
	spent := b.spent[lane] > limit-0.5
	needed, endless := share*left, math.IsInf(s.t1, 0)
	if !spent && (left < limit/10 || s.creeps(lane) && s.allowForTerms(lane)) {
		return nil
	}
	switch err := s.chatter(lane); {
	case err != nil:
		return err
	case spent && endless:
		return errorAt(s.t, ErrEndless, "no terminal event has occurred in %d steps; check its function and direction, or raise MaxSteps", b.limit)
	case spent || !b.given && !endless && needed > 10*limit && b.reviews%stiffReviews == 0:
		if err := s.stiffness(lane, h, needed); err != nil || !spent {
			return err
		}
		return errorAt(s.t, ErrStepLimit, "%d steps were not enough; raise MaxSteps or loosen the tolerances%s", b.limit, s.coarseTime())
	}
	return nil
}

// creeps reports whether the last attempt moved a member by little more than its
// tolerance, as when its slope is noise.
func (s *Stepper) creeps(lane int) bool {
	if !s.norm.floors.low {
		return false
	}
	var moved float64
	for i := lane; i < len(s.y); i += s.lanes {
		moved = max(moved, math.Abs(s.other[i]-s.y[i]))
	}
	return moved < 1e4*floats.Min(s.norm.rtol)*s.norm.floors.peaks[lane]
}
