package block

import (
	"math"

	"github.com/holode/holode/internal/dense"
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/internal/vec"
)

// outputs holds the states at the output times until they become outputs.
type outputs struct {
	frame, own *tape.Frame
	across     *across // or nil
	dir        float64

	kept     int       // the latest output times whose values are kept
	states   []float64 // the state at each
	contexts []float64 // the hidden inputs there, if the times are the members' own
	values   []float64

	times   []float64 // the rows of Flow.Own
	next    []int     // by lane: the next output time; only the first counts if they are shared
	due     []float64 // by lane: its value, or NaN
	waiting int       // the lanes that have one
	basis   [dense.MaxTerms]float64
	thetas  [vec.Lanes]float64
}

func (w *Worker) newOutputs(keep bool) outputs {
	o := outputs{frame: w.newFrame(w.kernels.output), own: w.newFrame(w.kernels.own), dir: w.Dir(), kept: w.outputTimes}
	o.frame.Pad, o.across = false, w.newAcross()
	if w.Own != nil {
		o.times, o.due = w.NewRows(len(w.Own)), w.NewRows(1)
		o.contexts = w.NewRows(o.kept * (w.context - w.now))
	} else if !keep {
		o.kept = min(o.kept, vec.Lanes)
	}
	o.states, o.values, o.next = w.NewRows(o.kept*len(w.Slope)), w.NewRows(o.kept*len(w.Output)), make([]int, w.lanes)
	return o
}

// Results returns the outputs at all output times, if the worker keeps them.
// Those at a missing time are zero.
func (w *Worker) Results() []float64 { return w.outputs.values }

// missing reports whether a lane lacks output time k.
func (w *Worker) missing(k, lane int) bool {
	return w.Own != nil && math.IsNaN(w.outputs.times[k*w.lanes+lane])
}

func (w *Worker) state(k int) []float64 {
	if k >= w.outputs.kept {
		k %= w.outputs.kept
	}
	return w.outputs.states[k*len(w.y):][:len(w.y)]
}

func (w *Worker) contextAt(k int) []float64 {
	n := (w.context - w.now) * w.lanes
	return w.outputs.contexts[k*n:][:n]
}

// Recall makes f ready to run at output time k, and returns the state there and
// the index for f.Run. The times are recalled in order, from the given one on.
func (w *Worker) Recall(f *tape.Frame, k, from int) (y []float64, index int) {
	if w.Own == nil {
		first := k - k%vec.Lanes
		if k == first || k == from {
			f.Prepare(w.Times[first:min(first+vec.Lanes, len(w.Times))])
		}
		return w.state(k), k - first
	}
	copy(w.X[w.now*w.lanes:], w.contextAt(k))
	for j, row := range w.Now[1:] {
		copy(w.input(row), w.Row(w.outputs.times, (1+j)*w.outputTimes+k))
	}
	f.Prepare([]float64{0})
	return w.state(k), 0
}

// startOutputs checks the members' own times against their spans, which are nil
// unless those are their own too.
func (w *Worker) startOutputs(starts, ends []float64) {
	o := &w.outputs
	o.next[0], o.waiting = 0, 1
	if w.Own == nil {
		return
	}
	run(o.own, o.times, 0, nil)
	clear(o.contexts)
	o.waiting = w.Count
	for l := range w.Count {
		from, to := w.T0, w.T1
		if starts != nil {
			from, to = starts[l], ends[l]
		}
		w.checkTimes(l, from, to)
		o.next[l] = -1
		w.advance(l)
	}
}

func (w *Worker) checkTimes(lane int, from, to float64) {
	last, dir := from, w.outputs.dir
	for k := range w.outputTimes {
		switch t := w.outputs.times[k*w.lanes+lane]; {
		case dir*t < dir*from || dir*t > dir*to:
			w.Fail(lane, w.Refusal("Times[%d] = %v lies outside the span from %v to %v", k, t, from, to))
		case dir*t < dir*last:
			w.Fail(lane, w.Refusal("Times[%d] = %v follows %v; order them from t0 = %v to t1 = %v", k, t, last, from, to))
		case !math.IsNaN(t):
			last = t
		}
	}
}

// lastTime returns a lane's last output time that is not missing, or NaN.
func (w *Worker) lastTime(lane int) float64 {
	k := w.outputTimes - 1
	for k > 0 && w.missing(k, lane) {
		k--
	}
	return w.outputs.times[k*w.lanes+lane]
}

// advance moves a lane on to its next output time that is not missing.
func (w *Worker) advance(lane int) {
	o := &w.outputs
	for k := o.next[lane] + 1; k < w.outputTimes && !w.Failed(lane); k++ {
		if t := o.times[k*w.lanes+lane]; !math.IsNaN(t) {
			o.next[lane], o.due[lane] = k, t
			return
		}
	}
	o.due[lane] = math.NaN()
	o.waiting--
}

// report takes the outputs that are due at the shared time t from the state y.
func (w *Worker) report(t float64, y []float64) {
	if w.Own != nil {
		for l, due := range w.outputs.due[:w.Count] {
			for ; due == t; due = w.outputs.due[l] {
				w.takeLane(l, t, y)
			}
		}
		return
	}
	for o := &w.outputs; o.waiting > 0 && w.Times[o.next[0]] == t; {
		copy(w.state(o.next[0]), y)
		w.took(0)
	}
}

// reportWithin takes the outputs that are due within the last step, which began
// at the shared time from.
func (w *Worker) reportWithin(s Stepper, from float64) {
	o, to := &w.outputs, s.T()
	if w.Own != nil {
		for l, due := range o.due[:w.Count] {
			for ; o.dir*due < o.dir*to; due = o.due[l] {
				w.interpolateLane(s, l, (due-from)/(to-from))
			}
		}
		return
	}
	for o.waiting > 0 && o.dir*w.Times[o.next[0]] < o.dir*to {
		thetas := o.thetas[:0]
		for _, t := range w.Times[o.next[0]:min(len(w.Times), (o.next[0]/vec.Lanes+1)*vec.Lanes)] {
			if o.dir*t >= o.dir*to {
				break
			}
			thetas = append(thetas, (t-from)/(to-from))
		}
		s.Read(w.state(o.next[0])[:len(thetas)*len(w.y)], thetas)
		w.took(thetas...)
	}
}

// took notes that the states at the next shared output times are in their places. The
// outputs are computed for a row of times together.
func (w *Worker) took(thetas ...float64) {
	o := &w.outputs
	k := o.next[0]
	for i, theta := range thetas {
		w.Trail.tap(theta, k+i, AllLanes)
	}
	o.next[0] += len(thetas)
	if o.next[0] == len(w.Times) {
		o.waiting = 0
	}
	if o.waiting == 0 || o.next[0]%vec.Lanes == 0 {
		w.compute(k-k%vec.Lanes, o.next[0])
	}
}

// takeLane takes a lane's next output from the state y at the time t.
func (w *Worker) takeLane(lane int, t float64, y []float64) {
	w.copyLane(w.state(w.outputs.next[lane]), y, lane)
	w.tookLane(lane, t, 0)
}

// interpolateLane takes a lane's next output from within the last step.
func (w *Worker) interpolateLane(s Stepper, lane int, theta float64) {
	w.interpolate(w.state(w.outputs.next[lane]), s, lane, theta)
	w.tookLane(lane, w.outputs.due[lane], theta)
}

func (w *Worker) tookLane(lane int, t, theta float64) {
	k := w.outputs.next[lane]
	context := w.contextAt(k)
	w.copyLane(context, w.X[w.now*w.lanes:], lane)
	context[lane], context[(w.present-w.now)*w.lanes+lane] = t, 1
	w.Trail.tap(theta, k, lane)
	w.advance(lane)
}

// interpolate sets one lane of dst to the state at the fraction theta of the last step.
func (w *Worker) interpolate(dst []float64, s Stepper, lane int, theta float64) {
	if theta == 1 {
		w.copyLane(dst, s.Y(), lane)
		return
	}
	y0, coef := s.Interpolant()
	basis := dense.Basis(w.outputs.basis[:len(coef)/len(y0)], theta)
	for i := lane; i < len(dst); i += w.lanes {
		var sum float64
		for j, b := range basis {
			sum += b * coef[j*len(y0)+i]
		}
		dst[i] = y0[i] + sum
	}
}

// finishOutputs computes the outputs at the members' own times.
func (w *Worker) finishOutputs() {
	if w.Own == nil {
		return
	}
	w.compute(0, w.outputTimes)
	if w.Dst != nil {
		w.MarkMissing(w.Dst)
	}
}

// MarkMissing sets the outputs of each lane in dst to NaN at its missing times.
func (w *Worker) MarkMissing(dst []float64) {
	for l := 0; w.Own != nil && l < w.Count; l++ {
		w.SetMissing(dst[l*w.Values():], l, math.NaN())
	}
}

// SetMissing sets the outputs of one lane in dst to v at its missing times.
func (w *Worker) SetMissing(dst []float64, lane int, v float64) {
	for k := 0; w.Own != nil && k < w.outputTimes; k++ {
		if w.missing(k, lane) {
			Fill(dst[k*w.Outputs:][:w.Outputs], v)
		}
	}
}

// compute turns the states at the output times [from, to) into outputs.
func (w *Worker) compute(from, to int) {
	o, n := &w.outputs, len(w.Output)
	rows := o.values[from%o.kept*n*w.lanes:][:(to-from)*n*w.lanes]
	if o.across != nil {
		o.across.compute(rows, o.states[from%o.kept*len(w.y):], w.X, to-from)
	} else {
		for k := from; k < to; k++ {
			y, index := w.Recall(o.frame, k, from)
			o.frame.Memory[tape.State], o.frame.Memory[tape.Out] = y, rows[(k-from)*n*w.lanes:]
			o.frame.Run(index)
		}
	}
	w.Check(rows, func(row, lane int) error {
		return w.NewError(math.NaN(), NotFinite,
			"%s is not finite; check the member's inputs, and take shorter steps if they are fixed", w.name("output %d", row%n, w.Outputs, lane))
	})
	if w.Dst != nil {
		w.Export(w.Dst[from*n:], rows, (to-from)*n, w.Values())
	}
}
