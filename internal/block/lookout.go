package block

import (
	"math"

	"github.com/holode/holode/internal/crossing"
	"github.com/holode/holode/internal/tape"
)

// Step control carries the state across a jump of the slope that no switch declares,
// but the derivatives then miss how the jump moves. Whatever hides it, such a jump
// shows in the steps: they are rejected until one is short enough to cross it. So a
// lookout examines the slope along the short steps that follow a rejection.
type lookout struct {
	watchfulness

	// The slope has a frame of its own, in which the columns can be nudged.
	frame          *tape.Frame
	p, x, y, nudge []float64
	way            float64   // of the present nudge: −1, 0 or 1
	samples        []float64 // of the slope, at each of the points of a step
	slope          []float64 // at one instant
	response       []float64 // of that at the start to a nudge either way
}

type watchfulness struct {
	longest  float64 // step so far
	rejected int     // steps, at the last look
	wary     int     // for so many more steps
}

const (
	warySteps = 4    // get past the end of a rejected one
	collapse  = 4    // a step is short if the longest was this many times longer
	nudge     = 1e-5 // of a value: far more than is left open of a jump's place
)

// lookOut fails the lanes whose last step has crossed an undeclared jump that the
// columns move. A unit of the stepper's time is at most the given one of a lane's.
func (w *Worker) lookOut(s Stepper, from, unit float64) {
	o, h := &w.lookout, unit*math.Abs(s.T()-from)
	if o.longest = max(o.longest, h); collapse*h > o.longest || w.varied == (Varied{}) {
		return
	}
	if rejected := s.Work().Rejected; rejected != o.rejected {
		o.rejected, o.wary = rejected, warySteps
	}
	if o.wary == 0 {
		return
	}
	o.wary--
	w.sampleSlope(s, from)
	for l := 0; l < w.Count; l += w.Copies {
		if !w.Failed(l) && (w.clocks == nil || !w.clocks.lanes[l].switched) {
			w.examine(s, l, from, o.longest/unit)
		}
	}
}

// sampleSlope samples the slope along the last step, and nudged at its start.
func (w *Worker) sampleSlope(s Stepper, from float64) {
	o, n := &w.lookout, len(w.Slope)
	if o.frame == nil {
		o.frame, o.y, o.slope = w.newFrame(w.kernels.slope), w.NewRows(n), w.NewRows(n)
		o.samples, o.nudge, o.response = w.NewRows(n*len(crossing.Points)), w.NewRows(w.States()), w.NewRows(w.States())
		o.frame.Members = w.Count
		if w.Store != nil {
			o.frame.Memory[tape.Kept] = w.NewRows(w.Store.Rows)
		}
	}
	w.nudgeColumns(0)
	for j, theta := range crossing.Points {
		copy(o.samples[j*len(o.y):], w.slopeOnChord(s, from, theta))
	}
	for i := range o.nudge {
		size := math.Abs(s.Y()[i]) + math.Abs(o.samples[i]*(s.T()-from))
		o.nudge[i] = nudge * tape.Irregular(i/w.lanes) * size
	}
	clear(o.response)
	for _, way := range [...]float64{-1, 1} {
		w.nudgeColumns(way)
		for i, v := range w.slopeOnChord(s, from, 0)[:len(o.response)] {
			if change := math.Abs(v - o.samples[i]); change > o.response[i] {
				o.response[i] = change
			}
		}
	}
}

// examine searches the roughest component of a lane's slope for a jump that would
// have stopped a step of the given length.
func (w *Worker) examine(s Stepper, lane int, from, length float64) {
	o := &w.lookout
	worst, least, most := -1, 0.0, 1.0
	for i := lane; i < len(o.nudge); i += w.lanes {
		var g crossing.Samples
		Gather(g[:], o.samples[i:], len(o.y))
		// Less may be rounding: of the arguments, even at a cusp, or of the slope itself.
		floor := max(10*s.Tolerance(i)/length, 1e-4*o.response[i], 1e-7*math.Abs(g.First()))
		if roughness := g.Tail() / floor; floor > 0 && roughness > most {
			worst, least, most = i, floor, roughness
		}
	}
	if worst < 0 {
		return
	}
	slope := func(theta float64) float64 { return w.slopeOnChord(s, from, theta)[worst] }
	w.nudgeColumns(0)
	a, b, found := crossing.Jump(slope, least)
	height := slope(b) - slope(a)
	w.nudgeColumns(1)
	stays := math.Abs(slope(b)-slope(a)) > math.Abs(height)/2
	if !found || stays {
		return
	}
	w.overran = w.overran || w.cuts
	w.Fail(lane, w.NewError(w.Time(lane, from+a*(s.T()-from)), Undeclared,
		"%s jumps, and its derivatives cannot allow for that unless it is written with sym.Where; "+
			"look for a branch in an External, or a quotient whose denominator passes zero", w.Component("dydt[%d]", worst/w.lanes, lane)))
}

// slopeOnChord returns the slope on the straight line between the ends of the last step.
func (w *Worker) slopeOnChord(s Stepper, from, theta float64) []float64 {
	o := &w.lookout
	for i, y := range s.Before()[:len(o.nudge)] {
		o.y[i] = y + theta*(s.Y()[i]-y) + o.way*o.nudge[i]
	}
	run(o.frame, o.slope, from+theta*(s.T()-from), o.y)
	return o.slope
}

// nudgeColumns sets the parameters and inputs of the lookout's frame.
func (w *Worker) nudgeColumns(way float64) {
	o := &w.lookout
	o.way = way
	o.p, o.x = append(o.p[:0], w.slope.Memory[tape.Param]...), append(o.x[:0], w.X...)
	move := func(values []float64, stride, seed int) {
		for i, v := range values {
			if v == 0 {
				v = 1
			}
			values[i] += way * v * nudge * math.Abs(tape.Irregular(seed+i/stride))
		}
	}
	if w.varied.Params {
		move(o.p[:w.Params], 1, len(w.Slope))
	}
	if w.varied.Inputs {
		move(o.x[:w.Inputs*w.lanes], w.lanes, len(w.Slope)+w.Params)
	}
	o.frame.Bind(o.p)
	o.frame.Memory[tape.Input] = o.x
}
