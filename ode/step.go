package ode

import (
	"math"

	"github.com/holode/holode/internal/finite"
)

func (s *Stepper) fixedStep(end float64) error {
	s.begin()
	s.scheme.attempt(end, false)
	if s.block == nil && s.err == nil {
		s.failNotFinite(s.other, ErrNotFinite,
			"a fixed step makes %s %v; check the right-hand side there, or take shorter steps", "y[%d]")
	}
	if s.err == nil {
		s.accept(end)
	}
	return s.err
}

func (s *Stepper) adaptiveStep(limit float64) error {
	s.begin()
	for s.err == nil {
		if s.control.h == 0 {
			s.chooseStep(limit)
			continue
		}
		if s.budget.left == 0 {
			s.review()
			continue
		}
		s.budget.left--
		end, shortened := s.nextEnd(limit)
		h := math.Abs(end - s.t)
		if h > 1e300 && math.IsInf(s.t1, 0) {
			s.failRest(errorAt(s.t, ErrEndless, "no terminal event has occurred; check its function and direction"))
			break
		}
		err2 := s.scheme.attempt(end, true)
		if err2 <= 1 && (s.block != nil || finite.FirstNot(s.other) < 0) {
			s.control.accept(h, err2, shortened)
			s.steep.over = s.steep.over || h > 64*minStep(s.t)
			if s.norm.floors.blurred && h > 0x1p30*minStep(s.t) {
				s.norm.floors.forgetNoise()
			}
			s.accept(end)
			return nil
		}
		s.stats.Rejected++
		for lane := 0; s.stats.Rejected%64 == 0 && lane < s.lanes; lane++ {
			s.norm.allowForSums(s.y, lane)
		}
		switch {
		case s.err != nil || s.cancelled():
		case h >= 2*minStep(s.t):
			s.control.reject(h, err2)
		case s.crossGap():
			return nil
		case !s.cancelled():
			s.failUnderflow()
		}
	}
	return s.err
}

// minStep is the shortest adaptive step from t, a few units in its last place.
func minStep(t float64) float64 { return 0x1p-50*math.Abs(t) + 1e-290 }

// nextEnd returns the end of the step to try, and whether limit shortened it.
func (s *Stepper) nextEnd(limit float64) (end float64, shortened bool) {
	h := s.control.h
	if h > s.maxStep || h < minStep(s.t) { // a branch, unlike min and max, does not hold up the next step
		h = max(min(h, s.maxStep), minStep(s.t))
	}
	left := math.Abs(limit - s.t)
	if left <= maxStretch*h && left <= s.maxStep {
		return limit, left < h
	}
	if shortened = left < 2*h; shortened {
		h = left / 2 // two equal steps are more accurate than a long and a short one
	}
	end = s.t + s.dir*h
	if math.Abs(end-s.t) > s.maxStep {
		end = math.Nextafter(end, s.t)
	}
	return end, shortened
}

// begin gives up the last step's interpolant, and takes over its final slope.
func (s *Stepper) begin() {
	if s.endSlope != nil && !s.onBreak {
		copy(s.slope, s.endSlope)
		s.haveSlope = true
	}
	s.prev, s.dense, s.endSlope = s.t, nil, nil
}

func (s *Stepper) accept(end float64) {
	s.advance(end)
	s.stats.Steps++
	s.scheme.accept()
}

// advance makes the other state the current one, at the time end.
func (s *Stepper) advance(end float64) {
	s.t, s.y, s.other, s.haveSlope = end, s.other, s.y, false
	s.grid.pass(end, s.dir)
	s.onBreak = s.breaks.pass(end, s.dir)
	s.fresh, s.steep.over = s.onBreak, s.steep.over && !s.onBreak
}
