package block

import (
	"math"

	"github.com/holode/holode/internal/crossing"
	"github.com/holode/holode/internal/dense"
	"github.com/holode/holode/internal/finite"
)

// Zeros chatter if this many in a row each follow the last within this share of
// the time since the start. At that rate the limit on events would be reached
// before that time had doubled.
const (
	chatterCount = 200
	chatterGap   = 1e-6
)

// A watch finds the zeros of a flow's levels. Its slices hold a row for each.
type watch struct {
	samples []float64 // at each of the points of a step
	values  []float64 // at one instant
	signs   []float64 // the flow's signs there

	// After a jump that leaves a member on the event's surface, rounding says
	// nothing of its side. So zero is moved to its value, and its side is that
	// to which it is heading.
	offsets, leans []float64
	reached        []float64 // the distance from zero at the last event
	leapt          []float64 // positive if that came by a leap

	scanner crossing.Scanner
	zeros   []zero // of one lane in one step
}

// A zero is where a level leaves a side, within the piece of a step from start on.
type zero struct {
	level        int
	start, theta float64
	side         float64
	strict       bool // a value of 0 is still on that side
}

func (z zero) past(v float64) bool { return z.side*v < 0 || v == 0 && !z.strict || math.IsNaN(v) }

func (w *Worker) newWatch() watch {
	n := len(w.levels)
	return watch{
		samples: w.NewRows(n * len(crossing.Points)), values: w.NewRows(n), signs: w.NewRows(n),
		offsets: w.NewRows(n), leans: w.NewRows(n), reached: w.NewRows(n), leapt: w.NewRows(n),
	}
}

func (a *watch) reset() {
	clear(a.offsets)
	clear(a.leans)
}

// switches returns the number of the levels that are switches.
func (f *Flow) switches() int { return len(f.levels) - len(f.watched) }

// settle sets the modes from the state between legs, in the lanes where the mask is positive.
func (w *Worker) settle(mask []float64) {
	c := w.clocks
	if c.signs == nil {
		return
	}
	run(c.signs, c.watch.signs, 0, w.y)
	for j := range w.switches() {
		modes := w.input(w.modes + j)
		for l, g := range w.Row(c.watch.signs, j) {
			if mask[l] > 0 {
				modes[l] = -1
				if g > 0 {
					modes[l] = 1
				}
			}
		}
	}
	run(c.levels, c.watch.values, 0, w.y)
}

// onSurface reports whether a lane has settled where it met a watched event.
func (w *Worker) onSurface(lane, watched int) bool {
	a, i := &w.clocks.watch, (w.switches()+watched)*w.lanes+lane
	return math.Abs(a.values[i]-a.offsets[i]) <= a.reached[i]
}

// leave notes where a lane has settled after the watched event of the given index.
func (w *Worker) leave(lane, watched int) {
	a, i := &w.clocks.watch, (w.switches()+watched)*w.lanes+lane
	switch {
	case a.leapt[i] > 0 || !w.onSurface(lane, watched):
		a.offsets[i], a.leans[i] = 0, 0
	case a.signs[i] != 0:
		a.offsets[i], a.leans[i] = a.values[i], math.Copysign(1, a.signs[i]*w.outputs.dir)
	default: // it stays on the side that it came from
		a.offsets[i] = a.values[i]
	}
}

// watchStep finds where each lane first meets a zero in the last step, and reports
// whether any does.
func (w *Worker) watchStep(s Stepper, from float64) (found bool) {
	c := w.clocks
	w.sampleLevels(s, from)
	for l := range w.Count {
		k := &c.lanes[l]
		k.cut, c.watch.zeros = 1, c.watch.zeros[:0]
		if k.done || w.Failed(l) {
			continue
		}
		k.cut = min(k.turn, 1)
		for level := 0; level < len(w.levels) && !w.Failed(l); level++ {
			w.search(s, l, from, level)
		}
		if !w.Failed(l) && w.meet(s, l, from) {
			found = true
		} else if k.turn <= 1 {
			found, k.misses = true, k.misses+1
		}
	}
	return found
}

// sampleLevels evaluates the levels at each of the points of the last step.
func (w *Worker) sampleLevels(s Stepper, from float64) {
	c := w.clocks
	if c.levels == nil {
		return
	}
	y0, coef := s.Interpolant()
	for j, theta := range crossing.Points {
		y := s.Y()
		if theta < 1 {
			y = c.other
			dense.Eval(y, y0, coef, theta)
		}
		for l := range w.Count {
			if !c.lanes[l].done {
				w.input(w.now)[l] = w.timeAt(s, l, from, theta)
			}
		}
		run(c.levels, c.watch.samples[j*len(c.watch.values):], 0, y)
	}
}

// level returns the value in rows of a lane's level. A switch takes NaN as negative.
func (w *Worker) level(rows []float64, lane, level int) float64 {
	i := level*w.lanes + lane
	if level < w.switches() {
		return nanAsNegative(rows[i])
	}
	return rows[i] - w.clocks.watch.offsets[i]
}

// evalLevels sets a lane of the values to those at the fraction theta of the last step.
func (w *Worker) evalLevels(s Stepper, lane int, from, theta float64) []float64 {
	c := w.clocks
	w.interpolate(c.other, s, lane, theta)
	w.input(w.now)[lane] = w.timeAt(s, lane, from, theta)
	run(c.levels, c.watch.values, 0, c.other)
	return c.watch.values
}

// search adds the first zero of a level that counts, if it has one in the last step.
func (w *Worker) search(s Stepper, lane int, from float64, level int) {
	a := &w.clocks.watch
	g := &a.scanner.Samples
	for j := range g {
		g[j] = w.level(a.samples[j*len(a.values):], lane, level)
	}
	isSwitch, direction, lean := level < w.switches(), 0.0, &a.leans[level*w.lanes+lane]
	if isSwitch {
		*lean = w.input(w.modes + level)[lane]
	} else {
		direction = float64(w.events[w.watched[level-w.switches()]].Direction)
		if g.First() != 0 {
			*lean = math.Copysign(1, g.First())
		}
	}
	side := *lean
	value := func(theta float64) float64 { return w.level(w.evalLevels(s, lane, from, theta), lane, level) }
	visit := func(start, end float64) bool {
		z := zero{level: level, start: start, side: side, strict: g.Last() != 0 && isSwitch || g.First() == 0}
		switch {
		case !isSwitch && finite.FirstNot(g[:]) >= 0:
			w.Fail(lane, w.NewError(w.timeAt(s, lane, from, start), BadEvent, "%s is %v", w.levelName(level), g[finite.FirstNot(g[:])]))
			return false
		case isSwitch && (g.Last() > 0) == (side > 0):
		case side == 0 && g.Last() != 0:
			side = math.Copysign(1, g.Last())
		case side == 0 || !isSwitch && !z.past(g.Last()):
		case side*direction > 0:
			side = -side
		default:
			z.theta = g.Locate(value, start, end, z.past)
			a.zeros, *lean = append(a.zeros, z), side
			return false
		}
		*lean = side
		return true
	}
	if !a.scanner.Refine(value, 0, 1, visit) {
		w.Fail(lane, w.NewError(w.timeAt(s, lane, from, 0), BadEvent,
			"%s changes sign too often within one step; if that is not rounding noise, set MaxStep", w.levelName(level)))
	}
}

// meet cuts a lane's step at its first zero, and lists all that is due there. It
// reports whether the lane gets that far.
func (w *Worker) meet(s Stepper, lane int, from float64) bool {
	a, k := &w.clocks.watch, &w.clocks.lanes[lane]
	first := zero{theta: math.Inf(1)}
	for _, z := range a.zeros {
		if z.theta < first.theta {
			first = z
		}
	}
	if first.theta > k.cut {
		return false
	}
	k.cut = first.theta
	values := w.evalLevels(s, lane, from, k.cut)
	for j := range w.switches() {
		k.switched = k.switched || w.level(values, lane, j) > 0 != (w.input(w.modes + j)[lane] > 0)
	}
	for _, z := range a.zeros {
		if v := w.level(values, lane, z.level); z.level >= w.switches() && z.start < k.cut && z.past(v) {
			watched := z.level - w.switches()
			run(w.clocks.leaps, a.signs, 0, w.clocks.other)
			i := z.level*w.lanes + lane
			k.crossed, a.reached[i], a.leapt[i] = append(k.crossed, watched), math.Abs(v), w.Row(a.signs, watched)[lane]
		}
	}
	w.refuseLeap(lane, first.level, w.level(values, lane, first.level))
	w.count(lane, first.level, chatterGap*math.Abs(w.input(w.rate)[lane])*(s.T()-from))
	return true
}

// refuseLeap fails a lane whose level has the value v just past its zero, if that shows a
// hidden jump. The derivatives of that time would be read off the level's slope.
func (w *Worker) refuseLeap(lane, level int, v float64) {
	a := &w.clocks.watch
	if w.varied == (Varied{}) || level >= w.switches() && a.leapt[level*w.lanes+lane] > 0 {
		return
	}
	var largest float64
	for j := range crossing.Points {
		largest = max(largest, math.Abs(w.level(a.samples[j*len(a.values):], lane, level)))
	}
	if math.Abs(v) > 1e-3*largest {
		w.Fail(lane, w.NewError(w.input(w.now)[lane], Undeclared, "the function of %s leaps across zero, and derivatives cannot allow for that "+
			"unless the leap is written with sym.Where, or its time is an event with At", w.levelName(level)))
	}
}

// justBefore returns the last fraction of the step before a lane's cut at which no
// switch is exactly zero, as a branch such as u/|u| needs.
func (w *Worker) justBefore(s Stepper, lane int, from float64) float64 {
	cut := w.clocks.lanes[lane].cut
	for gap := 0x1p-52 * max(cut, 0x1p-52); gap < 0x1p-30; gap *= 4 {
		values, tied := w.evalLevels(s, lane, from, max(cut-gap, 0)), false
		for j := range w.switches() {
			tied = tied || w.level(values, lane, j) == 0
		}
		if !tied {
			return max(cut-gap, 0)
		}
	}
	return math.Nextafter(cut, 0)
}

// count fails a lane whose zeros have no end. Times shorter than least count as
// that long, so that chatter shows from the very start.
func (w *Worker) count(lane, level int, least float64) {
	k, t := &w.clocks.lanes[lane], w.input(w.now)[lane]
	k.events++
	k.chatter++
	if math.Abs(t-k.last) > chatterGap*max(math.Abs(t-k.start), least) {
		k.chatter = 0
	}
	k.last = t
	switch {
	case k.chatter > chatterCount && level < w.switches():
		w.Fail(lane, w.NewError(t, Chatter, "the solution slides along a switch, whose two sides push it back; smooth the switch, or give the sliding its own branch"))
	case k.chatter > chatterCount:
		w.Fail(lane, w.NewError(t, Chatter, "%s fires again and again in no time; end the solve with a terminal event before then", w.levelName(level)))
	case k.events > w.MaxEvents:
		w.Fail(lane, w.NewError(t, Endless, "%s has fired without end, %d times in all; if that is meant, raise MaxSteps", w.levelName(level), w.MaxEvents))
	}
}

func (f *Flow) levelName(level int) string {
	if level < f.switches() {
		return f.mapName(len(f.events))
	}
	return f.mapName(f.watched[level-f.switches()])
}
