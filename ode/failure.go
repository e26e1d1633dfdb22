package ode

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/finite"
)

// members tracks which members have failed. A single trajectory is a block of one.
type members struct {
	errs   []*Error // by lane
	failed []int    // the lanes that have an error
}

func newMembers(lanes int) members {
	return members{errs: make([]*Error, lanes), failed: make([]int, 0, lanes)}
}

func (m *members) reset() {
	for _, lane := range m.failed {
		m.errs[lane] = nil
	}
	m.failed = m.failed[:0]
}

// Failed returns the [*Error] that stopped a member of a block, or nil.
func (s *Stepper) Failed(lane int) error {
	if err := s.members.errs[lane]; err != nil {
		return err
	}
	return nil
}

// fail takes a member out of step control. The last one ends the solve.
func (s *Stepper) fail(lane int, err *Error) {
	m := &s.members
	m.errs[lane] = err
	m.failed = append(m.failed, lane)
	if len(m.failed) == s.lanes {
		s.err = m.errs[0]
	}
}

// failRest fails every member that has not failed yet.
func (s *Stepper) failRest(cause *Error) {
	for lane, err := range s.members.errs {
		if err == nil {
			s.fail(lane, cause)
		}
	}
}

// failNotFinite fails the members that have a NaN or an infinity in v. The
// format takes the name of the component, such as y[%d], and its value.
func (s *Stepper) failNotFinite(v []float64, kind error, format, name string) {
	if s.lanes > 1 && finite.Is(floats.Sum(v)) {
		return
	}
	for i, x := range v {
		if !finite.Is(x) && s.members.errs[i%s.lanes] == nil {
			s.fail(i%s.lanes, errorAt(s.t, kind, format, s.component(name, i), x))
		}
	}
}

// failUnderflow fails the members that reject even the shortest step, unless that is
// for rounding noise which their tolerances can allow for.
func (s *Stepper) failUnderflow() {
	hint, n, failures := s.coarseTime(), &s.norm, len(s.members.failed)
	if radauOf(s.method).Mass != nil {
		hint += "; algebraic equations must have index 1, and tolerances above their rounding error"
	}
	s.failNotFinite(s.other, ErrNotFinite,
		"even the shortest step makes %s %v; the solution overflows or leaves the domain of the right-hand side"+hint, "y[%d]")
	for lane, err := range s.members.errs {
		if err != nil || s.lanes > 1 && n.member(lane) <= 1 {
			continue
		}
		if n.allowForSums(s.y, lane) || s.allowForTerms(lane) {
			continue
		}
		err = s.chatter(lane)
		if err == nil && s.steep.over && n.allowForTime(s.y, s.other, lane) {
			continue
		}
		s.fail(lane, cmp.Or(err, errorAt(s.t, ErrStepSize,
			"%s may be singular here; if the right-hand side jumps, list the time in Breakpoints%s", s.fastest(lane), hint)))
	}
	if len(s.members.failed) > failures { // the others need no such steps
		s.control.restart()
	}
}

// fastest names the component of a member that the last attempt has moved by the most
// tolerances.
func (s *Stepper) fastest(lane int) string {
	worst, most := lane, 0.0
	for i := lane; i < s.norm.size; i += s.lanes {
		moved := math.Abs(s.other[i]-s.y[i]) / s.norm.tolerance(i/s.lanes, lane, s.y[i])
		if moved > most && s.norm.controls(i/s.lanes) {
			worst, most = i, moved
		}
	}
	return s.component("y[%d]", worst)
}

// coarseTime returns a remedy if the rounding of t is as large as the tolerance.
func (s *Stepper) coarseTime() string {
	if rounding := epsilon * math.Abs(s.t); rounding > s.span*floats.Min(s.norm.rtol) && math.Abs(s.t) > 100*s.span {
		return fmt.Sprintf("; times this large are rounded by %.1g, so measure them from t0", rounding)
	}
	return ""
}

// component names value i of the state. The format takes the component's index.
func (s *Stepper) component(format string, i int) string {
	if b, ok := s.block.(interface {
		Component(format string, i, lane int) string
	}); ok {
		return b.Component(format, i/s.lanes, i%s.lanes)
	}
	return fmt.Sprintf(format, i/s.lanes)
}

// alone returns the state of one member, without its tangents, and its right-hand side
// at times a little way ahead. They serve to explain a failure.
func (s *Stepper) alone(lane int) (y []float64, f Func) {
	y = make([]float64, s.norm.floors.state/s.lanes)
	block.Gather(y, s.y[lane:], s.lanes)
	state, slope, limit := slices.Clone(s.y), make([]float64, len(s.y)), s.nearer(s.horizon(), s.breaks.next)
	return y, func(t float64, y, dydt []float64) {
		block.Scatter(state[lane:], y, s.lanes)
		s.stageTimes([]float64{0, min((t-s.t)/(limit-s.t), 1)}, limit)
		s.prepare(2)
		s.eval(1, state, slope)
		block.Gather(dydt, slope[lane:], s.lanes)
	}
}
