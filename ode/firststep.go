package ode

import (
	"math"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/vec"
)

// chooseStep checks the slope at the current state and picks a step length.
func (s *Stepper) chooseStep(limit float64) {
	limit = s.nearer(limit, s.horizon())
	s.stageTimes([]float64{0}, limit)
	s.prepare(1)
	s.needSlope()
	s.failNotFinite(s.slope, ErrNotFinite, "the right-hand side gives %s = %v; check it at this time and state", "dydt[%d]")
	switch {
	case s.err != nil:
	case s.firstStep > 0 && s.stats.Steps+s.stats.Rejected == 0:
		s.control.h = s.firstStep
	case s.brief > 0:
		s.control.h = max(s.brief, minStep(s.t))
	default:
		s.control.h = max(s.guessStep(limit), minStep(s.t))
	}
}

// guessStep estimates a step from the first three derivatives, much as in section II.4
// of Hairer, Nørsett and Wanner, but in the problem's own unit of time. It takes
// the tolerances a little way ahead, so that a component that starts at zero
// does not force a tiny step.
func (s *Stepper) guessStep(limit float64) float64 {
	span, left := math.Abs(s.horizon()-s.t), math.Abs(limit-s.t)
	ahead := s.extrapolate(0.05 * span)
	size, speed := s.magnitude(s.y, ahead), s.magnitude(s.slope, ahead)
	unit := min(size/speed, span)
	if !(size > 1e-5 && speed*span > 1 && unit > 0) {
		unit = 0.01 * span
	}
	probe := min(0.01*unit, s.maxStep, left)
	s.differences(probe, limit)
	ahead = s.extrapolate(0.1 * unit)
	bend, jerk := s.magnitude(s.other, ahead)/probe, s.magnitude(s.second, ahead)*4/probe/probe
	change := unit * max(speed, bend*unit)
	if !finite.Is(change) {
		return probe
	}
	step := func(unit, change float64) float64 {
		return unit * exp2(-2*s.control.exponent*log2(max(100*change, 1)))
	}
	h := step(unit, change)
	// Near a singular point a derivative turns much sooner than the state moves. If the
	// singular part is small, only a higher one shows it.
	if turn := speed / bend; turn < unit && speed*turn > 1 {
		h = min(h, step(turn, speed*turn))
	}
	if turn := 2 * bend / jerk; turn < unit && bend*turn*turn > 1 {
		h = min(h, step(turn, bend*turn*turn))
	}
	return h
}

// differences sets s.other to the change of the slope over an Euler step of length h,
// and s.second to its second difference.
func (s *Stepper) differences(h, limit float64) {
	share := h / math.Abs(limit-s.t)
	s.stageTimes([]float64{0, share / 2, share}, limit)
	s.prepare(3)
	s.eval(1, s.extrapolate(h/2), s.second)
	s.eval(2, s.extrapolate(h), s.other)
	vec.Combine(s.other, s.other, -1, alone, s.slope, 0)
	vec.Combine(s.second, s.second, -1, alone, s.slope, 0)
	vec.Combine(s.second, s.other, -2, alone, s.second, 0)
}

// extrapolate returns the end of an Euler step of length h, in s.work.
func (s *Stepper) extrapolate(h float64) []float64 {
	vec.Combine(s.work, s.y, s.dir*h, alone, s.slope, len(s.y))
	return s.work
}

// magnitude returns the largest norm of v among the members that have not
// failed, in units of the tolerance at the larger of the current state and y.
func (s *Stepper) magnitude(v, y []float64) float64 {
	return math.Sqrt(s.norm.measure(v, nil, s.y, y, s.members.failed))
}
