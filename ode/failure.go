package ode

import "math"

// members tracks which members have failed and the steps that the rest have
// left. A single trajectory is a block of one.
type members struct {
	errs   []*Error  // by lane
	failed []int     // the lanes that have an error
	spent  []float64 // by lane: the share of the limit that is used up
	stops  int       // steps that breakpoints and output times call for
	limit  int       // the steps allowed to each member
	lease  int       // the steps between the last review of spent and the next
	budget int       // the steps left until that review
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
	if maxSteps == 0 {
		maxSteps = defaultMaxSteps + 2*m.stops + int(min(forced, 1e9))
	}
	m.limit, m.lease, m.budget = maxSteps, maxSteps, maxSteps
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
// format takes the component and its value.
func (s *Stepper) failNotFinite(v []float64, kind error, format string) {
	for i, x := range v {
		if !isFinite(x) && s.members.errs[i%s.lanes] == nil {
			s.fail(i%s.lanes, errorAt(s.t, kind, format, i/s.lanes, x))
		}
	}
}

// failUnderflow fails the members that reject even the shortest step.
func (s *Stepper) failUnderflow() {
	s.failNotFinite(s.other, ErrNotFinite,
		"even the shortest step makes y[%d] %v; the solution overflows or leaves the domain of the right-hand side")
	for lane, err := range s.members.errs {
		if err == nil && (s.lanes == 1 || s.norm.member(lane) > 1) {
			s.fail(lane, errorAt(s.t, ErrStepSize,
				"the solution may be singular here; if the right-hand side jumps, list the time in Breakpoints"))
		}
	}
	s.control.restart()
}

// failOverBudget fails the members that have used up the step limit. Each is
// charged for the steps that it would have needed alone, judging by its error
// in the last attempt, so that a slow member does not fail the others.
func (s *Stepper) failOverBudget() {
	m := &s.members
	worst := s.norm.worst(m.failed)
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
		if m.spent[lane] > float64(m.limit)-0.5 {
			s.fail(lane, s.stepLimitError(lane))
		} else {
			most = max(most, m.spent[lane])
		}
	}
	m.lease = max(1, m.limit-int(most))
	m.budget = m.lease
}

func (s *Stepper) stepLimitError(lane int) *Error {
	return errorAt(s.t, ErrStepLimit, "%d steps were not enough; raise MaxSteps or loosen the tolerances", s.members.limit)
}
