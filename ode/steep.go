package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/vec"
)

// A transient at the start of a solve, or after a breakpoint, can be far shorter
// than the rounding of t. Near t = 0 it is resolved like any other. Elsewhere the
// stepper goes through it from one floating-point time to the next, and a second
// stepper, whose clock starts at 0, takes the steps in between.
type steepStart struct {
	over  bool     // steps have outgrown the rounding of t
	inner *Stepper // made when first needed

	// An inner stepper evaluates the right-hand side at one time only.
	frozen bool
	at     float64
}

// crossGap advances to the next floating-point time, and reports whether it could.
// It cannot if the right-hand side tells the two times apart.
func (s *Stepper) crossGap() bool {
	if s.steep.over || s.steep.frozen {
		return false
	}
	end := math.Nextafter(s.t, s.t1)
	s.stageTimes([]float64{0}, end)
	inner := s.innerStepper()
	inner.ctx, inner.steep.at = s.ctx, s.times[0]
	err := inner.Reset(0, end-s.t, s.y)
	for _, lane := range s.members.failed {
		if inner.members.errs[lane] == nil {
			inner.fail(lane, s.members.errs[lane])
		}
	}
	for err == nil && !inner.Done() {
		err = inner.Step()
	}
	defer func() { s.stats.add(inner.stats) }()
	if err != nil || len(inner.members.failed) > len(s.members.failed) || !s.steadyOver(end, inner.y) {
		return false
	}
	copy(s.other, inner.y)
	s.advance(end)
	s.fresh, s.control.h = true, inner.control.h
	// No time lies within the step, so a straight line is its interpolant.
	s.dense = inner.scheme.interpolant()
	clear(s.dense)
	floats.SubTo(s.dense[:len(s.y)], s.y, s.other)
	return true
}

func (s *Stepper) innerStepper() *Stepper {
	if s.steep.inner == nil {
		set := Settings{Method: s.method, RelTols: s.norm.rtol, AbsTols: s.norm.atol}
		for len(set.RelTols) < len(s.y)/s.lanes {
			set.RelTols, set.AbsTols = append(set.RelTols, 1), append(set.AbsTols, math.Inf(1))
		}
		if s.norm.floors.peaks != nil {
			set.AbsTols = nil
		}
		inner := &Stepper{f: s.f, block: s.block, lanes: s.lanes, steep: steepStart{frozen: true}}
		s.steep.inner, _ = newStepper(inner, len(s.y)/s.lanes, &set) // the settings have passed once
	}
	return s.steep.inner
}

// steadyOver reports whether the slope at y is the same, to the tolerance, at both
// ends of a step to end.
func (s *Stepper) steadyOver(end float64, y []float64) bool {
	before, after := s.steep.inner.work, s.steep.inner.other
	s.stageTimes([]float64{0, 0, 1}, end)
	s.prepare(3)
	s.eval(1, y, before)
	s.eval(2, y, after)
	vec.Combine(after, nil, end-s.t, alone, floats.SubTo(after, after, before), len(y))
	return s.steep.inner.magnitude(after, y) <= 1
}
