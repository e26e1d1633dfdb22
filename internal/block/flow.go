package block

import (
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/internal/tape"
)

// A Flow holds the expressions that a worker evaluates. Besides the members'
// inputs they read hidden ones, which the worker sets.
//
// Whatever happens at a time of a member's own is written so that it has the
// right derivatives although the worker holds that time fixed: the state is moved
// along the slope by δ, which is zero but varies as the time does.
type Flow struct {
	*Setup
	Params, Inputs int
	Rows           int // of the inputs, hidden ones included
	Outputs        int // at one time, without their tangents
	Tangents       int // the copies of the state that follow it

	Start, Slope, Output []*tape.Node

	// Store, unless it is nil, is what each slope also leaves for [Worker.Keep].
	Store *tape.Store

	// Own holds the output times, if members have their own or have clocks. While
	// the outputs are computed their time is in the row Now[0]. Any further lists
	// of as many expressions go to the further rows of Now.
	Own []*tape.Node
	Now []int

	// Maps take the state across each event, and then across the switches. That of
	// a terminal event is nil.
	Maps [][]*tape.Node

	hidden
	outputTimes int
	clocked     bool
	events      []Event
	timed       []int        // the events that have a time
	watched     []int        // and those that have a function
	sweeps      []tape.Sweep // the curves whose knots each member meets at times of its own
	marks       []*tape.Node // the start, the end, the time of each timed event, and the origin and rate of each sweep
	levels      []*tape.Node // the function of each frozen switch, then of each watched event
	signs       []*tape.Node // the same for free switches, then the rate of each watched event
	leaps       []*tape.Node // for each watched event, positive where its function has leapt across zero

	bending
}

// hidden gives the rows of the hidden inputs.
type hidden struct {
	// An output needs those from now up to context.
	now     int // the time of an instant
	present int // positive unless an output time is missing
	stopped int // for each event, positive if it has ended the solve
	modes   int // for each switch, 1 where its function is positive, else −1
	context int

	// On a leg the time is origin + rate·s, kept from low to high, up to stop.
	origin, rate, low, high, stop int

	before, after int // the times on either side of an instant
	firing        int // positive where an event takes place
	left          int // if there are switches, the state just before it, where their branches still hold
	end           int // and the branch of the first held kink
}

func newHidden(inputs, events, switches, states int) (h hidden) {
	h.now, h.present, h.stopped = inputs, inputs+1, inputs+2
	h.modes = h.stopped + events
	c := h.modes + switches
	h.context, h.origin, h.rate, h.low, h.high = c, c, c+1, c+2, c+3
	h.stop, h.before, h.after, h.firing, h.left = c+4, c+5, c+6, c+7, c+8
	h.end = h.left + min(switches, 1)*states
	return h
}

// NewFlow returns the flow that solves m as the setup says.
func NewFlow(m *Model, s *Setup) (*Flow, error) {
	original := m
	if !s.Fixed() {
		declared := *m
		declared.Slope, m = tape.FlattenGuards(m.Slope), &declared
		if !s.Mass {
			m.Slope = tape.DeclareJumps(m.Slope, s.Clocks && !s.Coarse)
		}
	}
	f := &Flow{
		Setup: s, Params: m.Params, Inputs: m.Inputs, Rows: m.Inputs, Outputs: len(m.Output),
		Start: m.Start, Slope: m.Slope, Output: m.Output, events: m.Events, outputTimes: len(s.Times),
	}
	bends := tape.FindBends(m.Slope)
	switches := bends.Switches
	for i, e := range m.Events {
		if e.At != nil {
			f.timed = append(f.timed, i)
		} else {
			f.watched = append(f.watched, i)
			bends.AddWatched(e.When)
		}
	}
	if s.Coarse && len(switches)+len(f.watched) > 0 {
		return nil, s.Refusal("the method's interpolant is too coarse to locate switches and events; use the default method")
	}
	f.clocked = s.Clocks || m.Span != nil || len(m.Events)+len(switches) > 0 || math.IsInf(s.T1, 0) || s.Coarse && m.Times != nil
	if !s.Fixed() { // the steps of a grid are the caller's choice
		f.follow(bends)
	}
	if f.clocked && f.cuts { // it has the clocks anyway
		clocked := *s
		clocked.Clocks = true
		return NewFlow(original, &clocked)
	}
	if f.clocked && s.Mass {
		return nil, s.Refusal("a system with a mass matrix can have no events, switches or spans of its members' own")
	}
	if !f.clocked && m.Times == nil {
		return f, nil
	}
	f.hidden = newHidden(m.Inputs, len(m.Events), len(switches), len(m.Slope))
	f.Rows, f.Now = f.end, []int{f.now}
	w := weaver{Flow: f, model: m, switches: switches}
	w.weaveOutputs()
	if f.clocked {
		w.weaveClocks()
	}
	f.outputTimes = len(f.Own)
	lists := [][]*tape.Node{f.Start, f.Slope, f.Output, f.Own, f.marks, f.levels, f.signs, f.leaps}
	if err := simplify(append(lists, f.Maps...)...); err != nil {
		return nil, s.Refusal("%v", err)
	}
	return f, nil
}

// Clocked reports whether each member has a clock.
func (f *Flow) Clocked() bool { return f.clocked }

// OutputTimes returns the number of output times.
func (f *Flow) OutputTimes() int { return f.outputTimes }

// Values returns the number of outputs of a member, over all output times.
func (f *Flow) Values() int { return f.outputTimes * len(f.Output) }

// States returns the length of the state, without its tangents.
func (f *Flow) States() int { return len(f.Slope) / (1 + f.Tangents) }

// Interpolates reports whether a solve may need the solution within a step.
func (f *Flow) Interpolates() bool {
	inside := func(t float64) bool {
		_, node := slices.BinarySearch(f.Grid, t)
		return !node && t != f.T0 && t != f.T1
	}
	return f.Own != nil || f.arguments != nil || !f.Coarse && slices.ContainsFunc(f.Times, inside)
}

func (f *Flow) mapName(index int) string {
	if index == len(f.events) {
		return "a switch"
	}
	return fmt.Sprintf("Events[%d]", index)
}
