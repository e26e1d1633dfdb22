package block

import (
	"cmp"
	"math"
	"slices"

	"github.com/holode/holode/internal/crossing"
	"github.com/holode/holode/internal/tape"
)

// Step control carries the state across a jump of the slope that no switch declares,
// but the derivatives then miss how the jump moves. Whatever hides it, such a jump
// shows in the steps: they are rejected until one is short enough to cross it, unless
// they happen to end on it. So a lookout examines the slope along the short steps that
// follow a rejection, and across the breakpoints. Go code may well have a jump too small
// for that, so a slope with any is examined along every step.
type lookout struct {
	watchfulness
	path

	// The slope has a frame of its own, in which the columns and the state are nudged.
	frame    *tape.Frame
	p, x, y  []float64
	way      float64   // of the nudge: −1, 0 or 1
	slope    []float64 // at one place
	samples  []float64 // of that, along the path
	response []float64 // of the first to a nudge either way
}

type watchfulness struct {
	longest  float64 // step so far
	rejected int     // steps, at the last look
	wary     int     // for so many more steps
}

// A path is a straight line in the stepper's time and the state. If its ends are the
// same, it runs from just before that time to just after.
type path struct {
	from, to float64
	y0, y1   []float64
}

const (
	warySteps = 4    // get past the end of a rejected one
	collapse  = 4    // a step is short if the longest was this many times longer
	nudge     = 1e-5 // of a value: far more than is left open of a jump's place
)

// lookOut fails the lanes whose last step has met an undeclared jump that the columns
// move. A unit of the stepper's time is at most the given one of a lane's.
func (w *Worker) lookOut(s Stepper, from, unit float64) {
	if w.varied == (Varied{}) {
		return
	}
	o, h := &w.lookout, unit*math.Abs(s.T()-from)
	o.longest = max(o.longest, h)
	if w.opaque || collapse*h < o.longest && o.followsRejection(s) {
		o.path = path{from, s.T(), s.Before(), s.Y()}
		w.examine(s, crossing.Points[:], o.longest/unit)
	}
	if _, found := slices.BinarySearch(w.Breaks(), s.T()); found && s.T() != w.T1 || w.clocked && s.T() == 1 {
		o.path = path{s.T(), s.T(), s.Y(), s.Y()}
		w.examine(s, []float64{0, 1}, o.longest/unit)
	}
}

// followsRejection reports whether the last step is among the first after a rejected one.
func (o *watchfulness) followsRejection(s Stepper) bool {
	if rejected := s.Work().Rejected; rejected != o.rejected {
		o.rejected, o.wary = rejected, warySteps
	}
	o.wary--
	return o.wary >= 0
}

// examine samples the slope at the points of the path, and searches the roughest
// component of each lane for a jump that would have stopped a step of the given length.
func (w *Worker) examine(s Stepper, points []float64, length float64) {
	o := &w.lookout
	w.setNudge(0)
	for j, theta := range points {
		copy(o.samples[j*len(o.y):], w.slopeOnPath(theta))
	}
	clear(o.response)
	responded := false
	for l := 0; l < w.Count; l += w.Copies {
		i, least := w.roughest(s, l, length)
		if i >= 0 && !responded {
			w.respond()
			responded = true
			i, least = w.roughest(s, l, length)
		}
		if i >= 0 && !w.Failed(l) && !w.explained(l) {
			w.pursue(i, least)
		}
	}
}

// roughest returns the value of a lane's slope that is the most times rougher than it
// need be without a jump, or −1, and how rough that is.
func (w *Worker) roughest(s Stepper, lane int, length float64) (worst int, least float64) {
	o, most := &w.lookout, 1.0
	worst = -1
	for i := lane; i < len(o.response); i += w.lanes {
		var g crossing.Samples
		Gather(g[:], o.samples[i:], len(o.y))
		roughness, size := g.Tail(), max(math.Abs(g.First()), math.Abs(g.Last()))
		if o.from == o.to {
			roughness, size = math.Abs(g[1]-g[0])/10, math.Abs(g[0])
		}
		// Less may be the rounding of the arguments, even at a cusp, or the error of Go code
		// that iterates or works in single precision.
		floor := max(s.Tolerance(i)/length, 1e-4*o.response[i], 1e-6*size)
		if floor > 0 && roughness > most*floor {
			worst, least, most = i, floor, roughness/floor
		}
	}
	return worst, least
}

// explained reports whether a lane meets a switch on the path, or an event at its end.
func (w *Worker) explained(lane int) bool {
	if !w.clocked {
		return false
	}
	k := &w.clocks.lanes[lane]
	if o := &w.lookout; o.from != o.to {
		return k.switched
	}
	return k.switched || k.cut < 1 || len(k.agenda) > 0 && k.agenda[0].event != knot && k.agenda[0].t == w.input(w.stop)[lane]
}

// pursue fails the lane of value i of the slope if that jumps on the path, and no longer
// does in the same place after a nudge.
func (w *Worker) pursue(i int, least float64) {
	o, lane := &w.lookout, i%w.lanes
	slope := func(theta float64) float64 { return w.slopeOnPath(theta)[i] }
	w.setNudge(0)
	a, b, found := 0.0, 1.0, false
	if o.from != o.to {
		a, b, found = crossing.Jump(slope, least)
	} else { // a steep kink, unlike a jump, grows with the distance
		found = !(math.Abs(slope(50)-slope(-49)) > 10*math.Abs(slope(1)-slope(0)))
	}
	height := slope(b) - slope(a)
	w.setNudge(1)
	if !found || math.Abs(slope(b)-slope(a)) > math.Abs(height)/2 {
		return
	}
	w.needsClocks = w.needsClocks || w.cuts
	w.Fail(lane, w.NewError(w.Time(lane, o.from+a*(o.to-o.from)), Undeclared,
		"%s jumps, and its derivatives cannot allow for that unless it is written with sym.Where; "+
			"look for a branch in an External, a quotient whose denominator passes zero, or a smooth step that is too steep",
		w.Component("dydt[%d]", i/w.lanes, lane)))
}

// respond sets the response.
func (w *Worker) respond() {
	o := &w.lookout
	for _, way := range [...]float64{-1, 1} {
		w.setNudge(way)
		for i, v := range w.slopeOnPath(0)[:len(o.response)] {
			if change := math.Abs(v - o.samples[i]); change > o.response[i] {
				o.response[i] = change
			}
		}
	}
}

// slopeOnPath returns the slope at the fraction theta of the path.
func (w *Worker) slopeOnPath(theta float64) []float64 {
	o := &w.lookout
	for i, y := range o.y0[:len(o.response)] {
		o.y[i] = y + theta*(o.y1[i]-y)
		if o.way != 0 {
			o.y[i] += o.way * nudge * tape.Irregular(i/w.lanes) * (math.Abs(y) + math.Abs(o.y1[i]-y))
		}
	}
	t := o.from + theta*(o.to-o.from)
	if side := 2*theta - 1; o.from == o.to && w.clocked {
		for l, stop := range w.input(w.stop) {
			if stop != w.clocks.lanes[l].end {
				stop = besides(stop, side)
				w.Row(o.x, w.low)[l], w.Row(o.x, w.high)[l] = stop, stop
			}
		}
	} else if o.from == o.to {
		t = besides(t, side)
	}
	run(o.frame, o.slope, t, o.y)
	return o.slope
}

// besides returns the time just past the rounding of t, on the side −1 or 1.
func besides(t, side float64) float64 { return t + side*(0x1p-48*math.Abs(t)+0x1p-1022) }

// setNudge sets the parameters and the inputs of the lookout's frame.
func (w *Worker) setNudge(way float64) {
	o, n := &w.lookout, len(w.Slope)
	if o.frame == nil {
		o.frame, o.y, o.slope = w.newFrame(w.kernels.slope), w.NewRows(n), w.NewRows(n)
		o.samples, o.response = w.NewRows(n*len(crossing.Points)), w.NewRows(w.States())
		o.frame.Members = w.Count
		if w.Store != nil {
			o.frame.Memory[tape.Kept] = w.NewRows(w.Store.Rows)
		}
	}
	o.way, o.p, o.x = way, append(o.p[:0], w.slope.Memory[tape.Param]...), append(o.x[:0], w.X...)
	move := func(values []float64, stride, seed int) {
		for i, v := range values {
			values[i] += way * nudge * cmp.Or(v, 1) * math.Abs(tape.Irregular(seed+i/stride))
		}
	}
	if way != 0 && w.varied.Params {
		move(o.p[:w.Params], 1, n)
	}
	if way != 0 && w.varied.Inputs {
		move(o.x[:w.Inputs*w.lanes], w.lanes, n+w.Params)
	}
	o.frame.Bind(o.p)
	o.frame.Memory[tape.Input] = o.x
}
