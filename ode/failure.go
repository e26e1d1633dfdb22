package ode

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
)

const (
	reviewInterval = 2000   // the most steps between two checks of progress
	stiffInterval  = 20_000 // and between two for stiffness, which may pass
)

// members tracks which members have failed and the steps that the rest have
// left. A single trajectory is a block of one.
type members struct {
	errs    []*Error  // by lane
	failed  []int     // the lanes that have an error
	spent   []float64 // by lane: the share of the limit that is used up
	stops   int       // steps that breakpoints and output times call for
	limit   int       // the steps allowed to each member
	given   bool      // the user chose that limit
	lease   int       // the steps between the last review of spent and the next
	tried   int       // the steps up to the last review
	budget  int       // the steps left until that review
	resumed bool      // a new start goes on with what is left of all that
}

func newMembers(lanes, stops int) members {
	return members{
		errs:   make([]*Error, lanes),
		failed: make([]int, 0, lanes),
		spent:  make([]float64, lanes),
		stops:  stops,
	}
}

func (m *members) reset() {
	for _, lane := range m.failed {
		m.errs[lane] = nil
	}
	m.failed = m.failed[:0]
}

// allow sets the step limit, by default on top of the steps that MaxStep forces.
func (m *members) allow(maxSteps int, forced float64) {
	if m.resumed {
		return
	}
	if m.given = maxSteps != 0; !m.given {
		maxSteps = defaultMaxSteps + 2*m.stops + int(min(forced, 1e9))
	}
	m.limit, m.lease = maxSteps, min(maxSteps, reviewInterval)
	m.budget, m.tried = m.lease, 0
	clear(m.spent)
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

// A named block knows better names for its components than their indices.
type named interface {
	Component(format string, i, lane int) string
}

// component names value i of the state. The format takes the component's index.
func (s *Stepper) component(format string, i int) string {
	if b, ok := s.block.(named); ok {
		return b.Component(format, i/s.lanes, i%s.lanes)
	}
	return fmt.Sprintf(format, i/s.lanes)
}

// failUnderflow fails the members that reject even the shortest step.
func (s *Stepper) failUnderflow() {
	hint := s.coarseTime()
	if radauOf(s.method).Mass != nil {
		hint += "; algebraic equations must have index 1, and tolerances above their rounding error"
	}
	s.failNotFinite(s.other, ErrNotFinite,
		"even the shortest step makes %s %v; the solution overflows or leaves the domain of the right-hand side"+hint, "y[%d]")
	for lane, err := range s.members.errs {
		if err == nil && (s.lanes == 1 || s.norm.member(lane) > 1) && !s.norm.floors.raise(lane) {
			s.fail(lane, cmp.Or(s.chatter(lane), errorAt(s.t, ErrStepSize,
				"the solution may be singular here; if the right-hand side jumps, list the time in Breakpoints%s", hint)))
		}
	}
	s.control.restart()
}

// failRest fails every member that has not failed yet.
func (s *Stepper) failRest(cause *Error) {
	for lane, err := range s.members.errs {
		if err == nil {
			s.fail(lane, cause)
		}
	}
}

// coarseTime returns a remedy if the rounding of t is as large as the tolerance.
func (s *Stepper) coarseTime() string {
	if rounding := epsilon * math.Abs(s.t); rounding > s.span*floats.Min(s.norm.rtol) && math.Abs(s.t) > 100*s.span {
		return fmt.Sprintf("; times this large are rounded by %.1g, so measure them from t0", rounding)
	}
	return ""
}

// review fails the members that have used up the step limit, or are so stiff
// that they will. Each is charged for the steps that it would have needed alone,
// judging by its last error, so that a slow member does not fail the others.
func (s *Stepper) review() {
	m := &s.members
	worst := s.norm.worst(m.failed)
	m.tried += m.lease
	var most float64
	for lane, err := range m.errs {
		if err != nil {
			continue
		}
		share := 1.0
		if e := s.norm.member(lane); e < worst {
			share = math.Pow(e/worst, s.control.exponent)
		}
		m.spent[lane] += share * float64(m.lease)
		if err := s.overBudget(lane, share); err != nil {
			s.fail(lane, err)
		} else {
			most = max(most, m.spent[lane])
		}
	}
	m.lease = min(max(1, m.limit-int(most)), reviewInterval)
	m.budget = m.lease
}

// overBudget returns the error of a member that is out of steps, or nil.
func (s *Stepper) overBudget(lane int, share float64) *Error {
	m := &s.members
	h := min(s.control.h, s.maxStep)
	needed := share * math.Abs(s.t1-s.t) / h
	spent := m.spent[lane] > float64(m.limit)-0.5
	if !spent && needed > float64(m.limit) && s.creeps(lane) && s.norm.floors.raise(lane) {
		return nil
	}
	if spent || !m.given && math.Abs(s.t1-s.t)/h > float64(m.limit)/10 {
		if err := s.chatter(lane); err != nil {
			return err
		}
	}
	if math.IsInf(s.t1, 0) {
		if spent {
			return errorAt(s.t, ErrEndless, "no terminal event has occurred in %d steps; check its function and direction, or raise MaxSteps", m.limit)
		}
		return nil
	}
	hopeless := !m.given && needed > 10*float64(m.limit) && m.tried%stiffInterval < m.lease
	if spent || hopeless {
		if rate, stiff := s.stiff(lane, h); stiff {
			unit := s.timeUnit(lane)
			return errorAt(s.t, ErrStiff, "a mode with rate %.2g holds %v to steps of %.2g, and %.2g more would be needed; "+
				"use the method Radau, or raise MaxSteps", rate/unit, s.method, h*unit, math.Ceil(needed))
		}
	}
	if spent {
		return errorAt(s.t, ErrStepLimit, "%d steps were not enough; raise MaxSteps or loosen the tolerances%s", m.limit, s.coarseTime())
	}
	return nil
}

// A clocked block has a time for each member, which is linear in the stepper's.
type clocked interface {
	Time(lane int, t float64) float64
}

// timeUnit returns how much of a member's time passes in one unit of the stepper's.
func (s *Stepper) timeUnit(lane int) float64 {
	if c, ok := s.block.(clocked); ok {
		return math.Abs(c.Time(lane, 1) - c.Time(lane, 0))
	}
	return 1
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
