package block

import (
	"cmp"
	"math"
	"slices"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
)

// clocks are the times of members that do not share one. Between legs a lane's
// time is in the input row now.
type clocks struct {
	marks, levels, signs, leaps *tape.Frame
	maps                        []*tape.Frame
	times                       []float64 // the rows of Flow.marks
	other                       []float64 // a second state
	lanes                       []clock
	watch                       watch
}

// A clock is the progress of one member.
type clock struct {
	start, end float64
	until      float64       // how far it has to be solved
	horizon    float64       // and how far its agenda is complete
	agenda     []appointment // the timed events and knots that lie ahead, in order
	booked     []appointment // and its storage
	done       bool
	cut        float64 // the fraction of the last step at which it met a zero, or 1
	turn       float64 // the fraction of the last step at which it turned a held kink, or +Inf
	misses     int     // the legs that it has left for a kink since one last turned
	crossed    []int   // the watched events that are due there
	switched   bool    // and whether a switch is
	fired      int     // how many of those events it has been through

	events  int     // the zeros that it has met
	last    float64 // the time of the latest
	chatter int     // how many came hard on one another
}

type appointment struct {
	t     float64
	event int // or knot
}

// knot is the event of an appointment at which nothing happens but a stop.
const knot = -1

func (w *Worker) newClocks() *clocks {
	k := &w.kernels
	c := &clocks{
		marks: w.newFrame(k.marks), levels: w.newFrame(k.levels), signs: w.newFrame(k.signs), leaps: w.newFrame(k.leaps),
		times: w.NewRows(len(w.marks)), other: w.NewRows(len(w.Slope)), lanes: make([]clock, w.lanes), watch: w.newWatch(),
	}
	for _, m := range k.maps {
		c.maps = append(c.maps, w.newFrame(m))
	}
	return c
}

// solveLegs solves for members with clocks.
func (w *Worker) solveLegs(s Stepper) {
	w.startClocks()
	for last := 0.0; ; {
		jumped := w.fire()
		w.node(0, w.y)
		w.reportClocks()
		running, longest := w.planLeg()
		w.holdKinks()
		w.Trail.open(w.y, w.hiddenRows(), w.sideRows())
		if running == 0 {
			return
		}
		var going bool
		if w.sides > 0 && !jumped && last > 0 { // a kink is no reason to start the steps afresh
			w.collected = 0
			going = w.collect(s, s.Resume(w.y, longest/last))
		} else {
			going = w.restart(s, 0, 1)
		}
		going, last = going && w.runLeg(s, longest), longest
		w.Stats.Add(s.Work(), max(running/w.Copies, 1))
		if !going {
			return
		}
	}
}

func (w *Worker) startClocks() {
	c, dir := w.clocks, w.outputs.dir
	clear(w.hiddenRows())
	run(c.marks, c.times, 0, nil)
	starts, ends := w.Row(c.times, 0), w.Row(c.times, 1)
	for l := range c.lanes {
		t0, t1 := starts[l], ends[l]
		if !(finite.Is(t0) && dir*w.T0 <= dir*t0 && dir*t0 <= dir*t1 && dir*t1 <= dir*w.T1) {
			w.Fail(l, w.Refusal("the span from %v to %v does not run within the solver's, from %v to %v", t0, t1, w.T0, w.T1))
		}
		k := &c.lanes[l]
		*k = clock{start: t0, end: t1, booked: k.booked[:0], crossed: k.crossed[:0], done: l >= w.Count, cut: 1, turn: math.Inf(1), last: t0}
		k.until = t1
	}
	w.startOutputs(starts, ends)
	for l, t0 := range starts {
		if l < w.Count && !w.Fixed() {
			c.lanes[l].until = w.lastTime(l)
		}
		w.book(l)
		w.arrive(l, t0)
		w.input(w.before)[l] = w.input(w.after)[l]
	}
	run(w.start, w.y, 0, nil)
	copy(w.leftRows(), w.y)
	w.Trail.start(w.hiddenRows())
	Fill(w.input(w.firing), 1)
	w.settle(w.input(w.firing))
	c.watch.reset()
}

// book lists the timed events, the knots and the other bends within a lane's span.
func (w *Worker) book(lane int) {
	k := &w.clocks.lanes[lane]
	mark := func(i int) float64 { return w.Row(w.clocks.times, 2+i)[lane] }
	for i, event := range w.timed {
		k.add(mark(i), event)
	}
	for i, c := range w.sweeps {
		origin, rate := mark(len(w.timed)+2*i), mark(len(w.timed)+2*i+1)
		for _, level := range c.Knots {
			k.add((level-origin)/rate, knot)
		}
	}
	w.bookBends(lane, k.start, 0)
}

func (k *clock) add(t float64, event int) {
	if min(k.start, k.end) <= t && t <= max(k.start, k.end) && finite.Is(t) {
		k.booked = append(k.booked, appointment{t, event})
	}
}

// horizon is how many times longer than the solve so far a lane looks ahead, if it has no end.
const horizon = 16

// bookBends adds the bends from t to the lane's horizon, and puts the agenda in order.
// So many of its appointments are past.
func (w *Worker) bookBends(lane int, t float64, past int) {
	k, dir := &w.clocks.lanes[lane], w.outputs.dir
	k.horizon = k.until
	if math.IsInf(k.until, 0) {
		k.horizon = t + dir*horizon*max(1, math.Abs(t), math.Abs(t-k.start))
	}
	if w.timetable.frame != nil && !k.done && !w.Failed(lane) {
		for _, t := range w.bendTimes(lane, t, k.horizon) {
			k.add(t, knot)
		}
	}
	k.agenda = k.booked[past:]
	slices.SortStableFunc(k.agenda, func(a, b appointment) int { return cmp.Compare(dir*a.t, dir*b.t) })
}

// arrive sets the time of a lane between legs. The slope is never evaluated on a
// breakpoint, or outside the span.
func (w *Worker) arrive(lane int, t float64) {
	k := &w.clocks.lanes[lane]
	before, after := t, t
	if w.breaksAt(k, t) {
		before, after = math.Nextafter(t, k.start), math.Nextafter(t, k.end)
	}
	w.input(w.now)[lane], w.input(w.before)[lane], w.input(w.after)[lane] = t, before, after
}

func (w *Worker) breaksAt(k *clock, t float64) bool {
	_, found := slices.BinarySearch(w.Breakpoints, t)
	dir := w.outputs.dir
	_, booked := slices.BinarySearchFunc(k.booked, t, func(a appointment, t float64) int { return cmp.Compare(dir*a.t, dir*t) })
	return found || booked
}

// reportClocks takes the outputs that are due between legs, and all that a lane
// has left if a terminal event has ended it.
func (w *Worker) reportClocks() {
	for l, t := range w.input(w.now)[:w.Count] {
		for due := &w.outputs.due[l]; *due == t || w.clocks.lanes[l].done && !math.IsNaN(*due); {
			w.takeLane(l, t, w.y)
		}
	}
}

// planLeg sets every lane's clock for the next leg. It returns the number of lanes
// that run, and the longest time for which one does.
func (w *Worker) planLeg() (running int, longest float64) {
	for l, t := range w.input(w.now) {
		k := &w.clocks.lanes[l]
		if t == k.horizon && t != k.until {
			w.bookBends(l, t, len(k.booked)-len(k.agenda))
		}
		for len(k.agenda) > 0 && k.agenda[0].t == t { // only knots are left
			k.agenda = k.agenda[1:]
		}
		k.done = k.done || w.Failed(l) || math.IsNaN(w.outputs.due[l])
		stop, first, last := t, t, t
		if !k.done {
			stop = w.nextStop(l, t)
			first, last = w.input(w.after)[l], stop
			if w.breaksAt(k, stop) {
				last = math.Nextafter(stop, t)
			}
			running, longest = running+1, max(longest, math.Abs(stop-t))
		}
		w.input(w.origin)[l], w.input(w.rate)[l], w.input(w.stop)[l] = t, stop-t, stop
		w.input(w.low)[l], w.input(w.high)[l] = min(first, last), max(first, last)
	}
	return running, longest
}

// nextStop returns the end of a lane's leg from t.
func (w *Worker) nextStop(lane int, t float64) float64 {
	k := &w.clocks.lanes[lane]
	stop := w.sooner(w.sooner(k.horizon, w.following(w.Breakpoints, t)), w.following(w.Grid, t))
	if len(k.agenda) > 0 {
		stop = w.sooner(stop, k.agenda[0].t)
	}
	if w.Coarse {
		stop = w.sooner(stop, w.outputs.due[lane])
	}
	if !finite.Is(stop - t) {
		w.Fail(lane, w.NewError(t, Endless, "no terminal event has occurred; check its function and direction"))
		return t
	}
	return stop
}

// following returns the first of the ascending times that lies beyond t, or NaN.
func (w *Worker) following(times []float64, t float64) float64 {
	i, _ := slices.BinarySearch(times, math.Nextafter(t, math.Inf(1)))
	if w.outputs.dir < 0 {
		i, _ = slices.BinarySearch(times, t)
		i--
	}
	if i < 0 || i == len(times) {
		return math.NaN()
	}
	return times[i]
}

// runLeg steps to the end of a leg, or until a lane meets a zero. It reports
// whether the solve can go on.
func (w *Worker) runLeg(s Stepper, longest float64) bool {
	for ended := false; !ended; {
		from, limit := s.T(), 1.0
		if w.MaxStep > 0 && !w.Fixed() {
			limit = min(max(from+w.MaxStep/longest, math.Nextafter(from, 1)), 1)
		}
		if !w.step(s, limit) {
			return false
		}
		cut := w.watchStep(s, from)
		w.lookOut(s, from, longest)
		ended = cut || s.T() == 1
		if ended {
			copy(w.y, s.Y())
		}
		for l := range w.Count {
			w.follow(s, l, from, ended)
		}
		w.node(s.T(), s.Y())
	}
	return true
}

// follow takes a lane's outputs from the last step, and its time and state if
// that has ended the leg.
func (w *Worker) follow(s Stepper, lane int, from float64, ended bool) {
	k, o := &w.clocks.lanes[lane], &w.outputs
	if k.done || w.Failed(lane) {
		return
	}
	t := w.timeAt(s, lane, from, k.cut)
	for o.dir*o.due[lane] < o.dir*t {
		at := (o.due[lane] - w.input(w.origin)[lane]) / w.input(w.rate)[lane]
		w.interpolateLane(s, lane, min(max((at-from)/(s.T()-from), 0), k.cut))
	}
	if k.cut < 1 {
		w.interpolate(w.y, s, lane, k.cut)
		w.Trail.tap(k.cut, Onward, lane)
	}
	if ended {
		w.copyLane(w.leftRows(), w.y, lane)
		w.arrive(lane, t)
	}
	if k.switched {
		theta := w.justBefore(s, lane, from)
		w.input(w.now)[lane] = t
		w.interpolate(w.leftRows(), s, lane, theta)
		w.input(w.before)[lane] = w.sooner(w.input(w.before)[lane], w.timeAt(s, lane, from, theta))
	}
}

func (w *Worker) leftRows() []float64 { return w.X[w.left*w.lanes : w.end*w.lanes] }

// timeAt returns a lane's time at the fraction theta of the last step.
func (w *Worker) timeAt(s Stepper, lane int, from, theta float64) float64 {
	if theta == 1 {
		return w.Time(lane, s.T())
	}
	return w.Time(lane, from+theta*(s.T()-from))
}
