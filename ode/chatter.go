package ode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/crossing"
)

// chatter returns the error of a member that slides along a jump of the right-hand
// side, or nil.
func (s *Stepper) chatter(lane int) *Error {
	c, jump := s.sliding(lane)
	if jump == 0 {
		return nil
	}
	return errorAt(s.t, ErrChatter, "%s jumps by %.3g, and the flow on either side leads back to the jump; "+
		"stop there with a terminal event and go on with the equations of sliding, or smooth the jump",
		s.component("dydt[%d]", c*s.lanes+lane), jump)
}

// sliding returns the largest component of a jump that the flow carries a member over
// and then back, and its size. That is 0 if there is no such jump.
func (s *Stepper) sliding(lane int) (component int, size float64) {
	y, f := s.alone(lane)
	t, slope := s.t, make([]float64, len(y))
	var jumps [2][]float64
	for i := range jumps {
		// The jump lies a few steps or tolerances ahead.
		f(t, y, slope)
		var speed float64
		for c, v := range slope {
			if s.norm.controls(c) {
				speed = max(speed, math.Abs(v)/s.norm.tolerance(c, lane, y[c]))
			}
		}
		if t, jumps[i] = crossJump(f, t, y, slope, s.dir*max(100*s.control.h, 1000/speed)); jumps[i] == nil {
			return 0, 0
		}
	}
	there, back := jumps[0], jumps[1]
	if floats.Dot(there, back) > -0.9*floats.Norm(there, 2)*floats.Norm(back, 2) {
		return 0, 0
	}
	c := floats.MaxIdx(floats.MulTo(back, there, there))
	return c, math.Abs(there[c])
}

// crossJump moves y along its slope at t, for a time of up to h, to just past a jump of
// f. It returns the time there and the jump, which is nil if there is none.
func crossJump(f Func, t float64, y, slope []float64, h float64) (end float64, jump []float64) {
	start, value := slices.Clone(y), make([]float64, len(y))
	at := func(theta float64) []float64 {
		f(t+theta*h, floats.AddScaledTo(y, start, theta*h, slope), value)
		return value
	}
	change := floats.SubTo(make([]float64, len(y)), at(1), slope)
	size := floats.Norm(change, 2)
	if !(size > 0) {
		return t, nil
	}
	floats.Scale(1/size, change)
	a, b, found := crossing.Jump(func(theta float64) float64 { return floats.Dot(change, at(theta)) }, size/32)
	if !found {
		return t, nil
	}
	before := slices.Clone(at(a))
	return t + b*h, floats.SubTo(before, at(b), before)
}
