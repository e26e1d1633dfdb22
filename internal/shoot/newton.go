package shoot

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// scale returns the size against which a change of unknown k is measured.
func (s *search) scale(k int) float64 {
	return cmp.Or(max(math.Abs(s.at.U[k]), 1e-2*floats.Norm(s.at.U, math.Inf(1)), 1e-4*math.Abs(s.first[k])), 1e-2)
}

// step returns, in dst, Newton's step for some misses, and its relative size.
func (s *search) step(dst, miss []float64) (step []float64, size float64) {
	step = floats.ScaleTo(dst, -1, miss)
	if !solve(step, s.Slope, len(step)) {
		return nil, math.Inf(1)
	}
	for k, d := range step {
		size = math.Hypot(size, d/s.scale(k))
	}
	return step, size
}

// differentiate sets the slope by differences, and reports whether it could.
func (s *search) differentiate() bool {
	n := len(s.U)
	for _, side := range []float64{1, -1} {
		points := [][]float64{s.at.U} // again, so that all take the same steps
		for k := range n {
			points = append(points, slices.Clone(s.at.U))
			points[k+1][k] += side * max(1e-6*s.scale(k), fine*s.Spacing)
		}
		trials := s.try(points...)
		if slices.ContainsFunc(trials, func(t *Trial) bool { return t.Err != nil }) {
			continue
		}
		s.Slope, s.fresh = make([]float64, n*n), true
		for k, t := range trials[1:] {
			for r := range n {
				s.Slope[r*n+k] = (t.Miss[r] - trials[0].Miss[r]) / (t.U[k] - s.at.U[k])
			}
		}
		return true
	}
	return false
}

// inside returns u, but halfway from an earlier point to any bound that it passes.
func (s *search) inside(u, earlier []float64) []float64 {
	for k := range s.Low {
		if low, high := min(s.Low[k], s.High[k]), max(s.Low[k], s.High[k]); u[k] < low || u[k] > high {
			u[k] = (earlier[k] + min(max(u[k], low), high)) / 2
		}
	}
	return u
}

func (s *search) newton() error {
	const minShare, astray = 1e-3, 3 // spacings, beyond which trials are dear and roots are others
	maxSteps := 40
	if len(s.U) == 1 { // which may have to bisect down to rounding
		maxSteps = 120
	}
	s.Doubt = 0
	room := slices.Concat(s.U, s.U, s.Slope)
	s.work, s.ahead = room[:len(s.U)], room[len(s.U):][:len(s.U)]
	if s.Slope != nil { // which is the caller's
		s.Slope = room[2*len(s.U):]
	}
	exact := s.at.Slope != nil
	s.fresh = exact
	if exact {
		s.Slope = s.at.Slope
	}
	largest := math.Inf(1) // miss that a root's neighbours may have
	if s.brackets != nil && !s.Rising {
		largest = math.Abs(s.brackets[1].Miss[0])
	}
	// The size of the last step is kept if that was Newton's own, and did as it promised.
	share, kept, slow := 1.0, 0.0, false
	reach := cmp.Or(s.Spacing, floats.Norm(s.first, 2)/2) // of a step, which from a crest would leap anywhere
	for range maxSteps {
		if s.Slope == nil && !s.differentiate() || s.stopped {
			break
		}
		step, size := s.step(s.work, s.at.Miss)
		switch {
		case step == nil && s.brackets != nil:
			step, slow = s.work, true
			step[0] = math.Inf(1)
		case step == nil && s.fresh && slices.Equal(s.at.U, s.first):
			return ErrFlat
		case step == nil && s.fresh:
			return ErrNoRoot
		case size < noise && math.Abs(s.at.Miss[0]) > largest:
			return fmt.Errorf("%w: the condition changes sign at a pole", ErrNoRoot)
		case size <= s.tol && (s.fresh || kept > 0) || !exact && size < 1e-3*kept && kept < 1e-2 && size*size/kept <= s.tol:
			s.Tried = s.at.U
			floats.AddTo(s.U, s.at.U, step) // its error is about the next step
			return nil
		case step == nil || size <= s.tol: // a slope from afar may be far too steep
			s.Slope = nil
			continue
		}
		taken := share
		if length := floats.Norm(step, 2); s.brackets == nil && reach > 0 && share*length > reach {
			taken, reach = reach/length, 2*reach
		}
		u, own := s.propose(step, taken, slow && !exact || exact && kept > 0 && size > kept) // steps grow as they creep away from a pole
		if s.Spacing > 0 && s.brackets == nil && floats.Distance(u, s.first, 2) > astray*s.Spacing {
			break
		}
		next, ahead := s.try(u)[0], math.Inf(1)
		if next.Err == nil {
			_, ahead = s.step(s.ahead, next.Miss)
		}
		if len(s.U) == 1 && s.brackets == nil && next.Err == nil && size < 1e-3 && opposed(s.at, next) {
			s.brackets = []*Trial{s.at, next}
		}
		bracketed, promised := s.bracket(next) && next.Err == nil, own && ahead < size/2
		// Misses that are all noise give steps about as long as those of the differences.
		stalled := !promised && size <= max(noise, fine/50*s.Spacing/s.scale(0)) && (s.fresh || kept > 0)
		if bracketed && !exact { // which goes on to narrow, however rough the miss is
			stalled = math.Abs(s.brackets[0].U[0]-s.brackets[1].U[0]) <= 4*s.tol*s.scale(0)
		}
		kept, slow = 0, own && !promised && !s.fresh
		if promised {
			kept = size
		}
		switch {
		case stalled:
			s.Tried = s.at.U
			copy(s.U, s.at.U)
			if !bracketed {
				s.Doubt = size
			}
			return nil
		case ahead < size || bracketed:
			s.update(next)
			if s.brackets == nil && !promised {
				s.Slope = nil
			} else if s.brackets != nil && !s.Rising { // from the larger miss, a secant promises too much
				s.at = slices.MinFunc(s.brackets, byMiss)
			}
			share = min(1, 2*share)
		case s.Rising: // the bracket has narrowed
		case !s.fresh && next.Err == nil:
			s.Slope = nil
		case share < minShare:
			return ErrNoRoot
		default:
			share = taken / 2
		}
	}
	return ErrNoRoot
}

// propose returns the next point to try, and whether it is that of the whole step.
// Within a bracket, it is the middle if the step leaves that or the last was slow.
func (s *search) propose(step []float64, share float64, slow bool) (u []float64, own bool) {
	u = floats.AddScaledTo(step, s.at.U, share, step)
	if s.brackets == nil {
		copy(s.ahead, u)
		u = s.inside(u, s.at.U)
		return u, share == 1 && slices.Equal(u, s.ahead)
	}
	a, b, at := s.brackets[0].U[0], s.brackets[1].U[0], s.at.U[0]
	if s.Rising && b > 3*at {
		b, slow = 3*at, false
	}
	if !slow && (u[0]-a)*(u[0]-b) < 0 {
		return u, share == 1
	}
	u[0] = at + share*((a+b)/2-at)
	return u, false
}

// bracket narrows the bracket by a trial, and reports whether there was one.
func (s *search) bracket(t *Trial) bool {
	switch {
	case s.brackets == nil:
		return false
	case t.Err != nil && !s.Rising:
	case t.Err != nil || opposed(s.brackets[0], t):
		s.brackets[1] = t
	default:
		s.brackets[0] = t
	}
	return true
}

// update moves to a trial. Unless that has a slope, the old one gets the least
// change that explains it.
func (s *search) update(t *Trial) {
	if t.Slope != nil {
		s.at, s.Slope = t, t.Slope
		return
	}
	n := len(t.U)
	moved, weights := floats.SubTo(s.work, t.U, s.at.U), s.ahead
	for k, d := range moved {
		weights[k] = d / (s.scale(k) * s.scale(k))
	}
	for r := range n {
		row := s.Slope[r*n:][:n]
		surprise := t.Miss[r] - s.at.Miss[r] - floats.Dot(row, moved)
		floats.AddScaled(row, surprise/floats.Dot(weights, moved), weights)
	}
	s.at, s.fresh = t, false
}
