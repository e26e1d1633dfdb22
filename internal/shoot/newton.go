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

// A descent is one run of Newton's method.
type descent struct {
	*search
	work, ahead []float64 // room for two steps

	exact   bool    // trials bring their own slopes
	largest float64 // the miss that a root's neighbours may have; a pole's have more

	share float64 // of the next step that is to be taken
	reach float64 // the longest step, which from a crest would leap anywhere
	kept  float64 // the size of the last step, if that was Newton's own and did as it promised
	slow  bool    // the last step was Newton's own, on an old slope, and did not
}

func (s *search) newDescent() descent {
	n, room := len(s.U), slices.Concat(s.U, s.U, s.Slope)
	d := descent{
		search: s, work: room[:n], ahead: room[n : 2*n], exact: s.at.Slope != nil,
		largest: math.Inf(1), share: 1, reach: cmp.Or(s.Spacing, floats.Norm(s.first, 2)/2),
	}
	s.Doubt, s.fresh = 0, d.exact
	switch {
	case d.exact:
		s.Slope = s.at.Slope
	case s.Slope != nil: // which is the caller's
		s.Slope = room[2*n:]
	}
	if s.brackets != nil && !s.Rising {
		d.largest = math.Abs(s.brackets[1].Miss[0])
	}
	return d
}

// newton goes from the current trial to a root.
func (s *search) newton() error {
	d, maxSteps := s.newDescent(), 40
	if len(s.U) == 1 { // which may have to bisect down to rounding
		maxSteps = 120
	}
	for range maxSteps {
		if s.Slope == nil && !s.differentiate() || s.stopped {
			break
		}
		step, size := s.step(d.work, s.at.Miss)
		switch {
		case step == nil && s.brackets != nil:
			step, d.slow = d.work, true
			step[0] = math.Inf(1)
		case step == nil && s.fresh && slices.Equal(s.at.U, s.first):
			return ErrFlat
		case step == nil && s.fresh:
			return ErrNoRoot
		case size < noise && math.Abs(s.at.Miss[0]) > d.largest:
			return fmt.Errorf("%w: the condition changes sign at a pole", ErrNoRoot)
		case d.converged(size):
			s.Tried = s.at.U
			floats.AddTo(s.U, s.at.U, step) // its error is about the next step
			return nil
		case step == nil || size <= s.tol: // a slope from afar may be far too steep
			s.Slope = nil
			continue
		}
		if stalled, err := d.take(step, size); stalled || err != nil {
			return err
		}
	}
	return ErrNoRoot
}

// trusted reports whether the slope is new, or has just proved good.
func (d *descent) trusted() bool { return d.fresh || d.kept > 0 }

// converged reports whether a step of this size is within the tolerance, or the next
// one will be at the rate that they are shrinking.
func (d *descent) converged(size float64) bool {
	if size <= d.tol && d.trusted() {
		return true
	}
	return !d.exact && size < 1e-3*d.kept && d.kept < 1e-2 && size*size/d.kept <= d.tol
}

// take tries a step, or a part of it, and moves if that gains anything. It reports
// whether the search has stalled at a root that rounding hides.
func (d *descent) take(step []float64, size float64) (stalled bool, err error) {
	const minShare, astray = 1e-3, 3 // spacings, beyond which trials are dear and roots are others
	taken := d.share
	if length := floats.Norm(step, 2); d.brackets == nil && d.reach > 0 && d.share*length > d.reach {
		taken, d.reach = d.reach/length, 2*d.reach
	}
	creeping := d.exact && d.kept > 0 && size > d.kept // steps grow as they leave a pole
	u, own := d.propose(step, taken, d.slow && !d.exact || creeping)
	if d.Spacing > 0 && d.brackets == nil && floats.Distance(u, d.first, 2) > astray*d.Spacing {
		return false, ErrNoRoot
	}

	next, nextSize := d.try(u)[0], math.Inf(1)
	if next.Err == nil {
		_, nextSize = d.step(d.ahead, next.Miss)
	}
	if len(d.U) == 1 && d.brackets == nil && next.Err == nil && size < 1e-3 && opposed(d.at, next) {
		d.brackets = []*Trial{d.at, next}
	}
	d.narrow(next)
	bracketed, promised := d.brackets != nil && next.Err == nil, own && nextSize < size/2
	stalled = d.stalled(size, bracketed, promised)
	d.kept, d.slow = 0, own && !promised && !d.fresh
	if promised {
		d.kept = size
	}

	switch {
	case stalled:
		d.Tried = d.at.U
		copy(d.U, d.at.U)
		if !bracketed {
			d.Doubt = size
		}
	case nextSize < size || bracketed:
		d.update(next)
		if d.brackets == nil && !promised {
			d.Slope = nil
		} else if d.brackets != nil && !d.Rising { // from the larger miss, a secant promises too much
			d.at = slices.MinFunc(d.brackets, byMiss)
		}
		d.share = min(1, 2*d.share)
	case d.Rising: // the bracket has narrowed
	case !d.fresh && next.Err == nil:
		d.Slope = nil
	case d.share < minShare:
		return false, ErrNoRoot
	default:
		d.share = taken / 2
	}
	return stalled, nil
}

// stalled reports whether no further step can gain anything.
func (d *descent) stalled(size float64, bracketed, promised bool) bool {
	if bracketed && !d.exact { // which goes on to narrow, however rough the miss is
		return math.Abs(d.brackets[0].U[0]-d.brackets[1].U[0]) <= 4*d.tol*d.scale(0)
	}
	// Misses that are all noise give steps about as long as those of the differences.
	return !promised && size <= max(noise, fine/50*d.Spacing/d.scale(0)) && d.trusted()
}

// propose returns the next point to try, and whether it is that of the whole step.
// Within a bracket, it is the middle if the step leaves that or the last was slow.
func (d *descent) propose(step []float64, share float64, slow bool) (u []float64, own bool) {
	u = floats.AddScaledTo(step, d.at.U, share, step)
	if d.brackets == nil {
		copy(d.ahead, u)
		u = d.inside(u, d.at.U)
		return u, share == 1 && slices.Equal(u, d.ahead)
	}
	a, b, at := d.brackets[0].U[0], d.brackets[1].U[0], d.at.U[0]
	if d.Rising && b > 3*at {
		b, slow = 3*at, false
	}
	if !slow && (u[0]-a)*(u[0]-b) < 0 {
		return u, share == 1
	}
	u[0] = at + share*((a+b)/2-at)
	return u, false
}

// update moves to a trial. Unless that has a slope, the old one gets the least
// change that explains it.
func (d *descent) update(t *Trial) {
	if t.Slope != nil {
		d.at, d.Slope = t, t.Slope
		return
	}
	n := len(t.U)
	moved, weights := floats.SubTo(d.work, t.U, d.at.U), d.ahead
	for k, m := range moved {
		weights[k] = m / (d.scale(k) * d.scale(k))
	}
	for r := range n {
		row := d.Slope[r*n:][:n]
		surprise := t.Miss[r] - d.at.Miss[r] - floats.Dot(row, moved)
		floats.AddScaled(row, surprise/floats.Dot(weights, moved), weights)
	}
	d.at, d.fresh = t, false
}
