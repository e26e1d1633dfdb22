package block

import (
	"context"
	"math"
	"slices"

	"github.com/holode/holode/internal/crossing"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
)

// The bends of a slope that do not depend on the state are known beforehand, and steps
// end on them. A timetable finds them, at the zeros of the flow's timed functions.
type timetable struct {
	ctx context.Context // of the present solve, since a search for many bends is long

	frame   *tape.Frame
	values  []float64 // of the functions
	samples []float64 // the same at the points of the solver's span
	sampled bool      // those are of the present solve
	scanner crossing.Scanner
	found   []float64 // the bends of one lane, ascending
	firsts  []int     // while they are sought: where those of each function begin
	cuts    []float64 // scratch
	known   bool      // they are those of every lane, for the present parameters
	stops   []float64 // those of all lanes and the Breakpoints, if the lanes share the time
}

func (w *Worker) newTimetable() timetable {
	n := len(w.bends)
	return timetable{frame: w.newFrame(w.kernels.bends), values: w.NewRows(n), samples: w.NewRows(n * len(crossing.Points))}
}

// bendTimes returns the times between two others at which a lane's slope bends.
func (w *Worker) bendTimes(lane int, from, to float64) []float64 {
	b := &w.timetable
	if b.known {
		return b.found
	}
	if w.sharedBends && finite.Is(w.T1) {
		from, to, b.known = w.T0, w.T1, true
	}
	b.found, b.firsts = b.found[:0], append(b.firsts[:0], 0)
	for k := 0; k < len(w.bends) && finite.Is(to-from) && b.ctx.Err() == nil; k++ {
		i, cuts := k*w.lanes+lane, w.cutsOf(k, min(from, to), max(from, to))
		if len(cuts) > 2 || !finite.Is(w.T1) || !b.clearOfZero(i, w.T0, w.T1) {
			for j, end := range cuts[1:] {
				b.addZeros(func(t float64) float64 {
					run(b.frame, b.values, t, nil)
					return nanAsNegative(b.values[i])
				}, cuts[j], end)
			}
		}
		b.firsts = append(b.firsts, len(b.found))
	}
	slices.Sort(b.found)
	b.found = slices.Compact(b.found)
	return b.found
}

// cutsOf cuts an interval at the bends that lie under function k, where a narrow piece could
// hide its zeros. It returns the ends of the pieces, in rising order.
func (w *Worker) cutsOf(k int, from, to float64) []float64 {
	b := &w.timetable
	b.cuts = append(b.cuts[:0], from, to)
	for _, j := range w.under[k] {
		if j == tape.OfKnots {
			b.cuts = append(b.cuts, w.Breakpoints...)
		} else {
			b.cuts = append(b.cuts, b.found[b.firsts[j]:b.firsts[j+1]]...)
		}
	}
	b.cuts = slices.DeleteFunc(b.cuts, func(t float64) bool { return t < from || t > to })
	slices.Sort(b.cuts)
	return slices.Compact(b.cuts)
}

// clearOfZero reports whether value i of the functions plainly has no zero in the solver's
// span. All lanes and functions share the samples that tell.
func (b *timetable) clearOfZero(i int, t0, t1 float64) bool {
	for j := 0; j < len(crossing.Points) && !b.sampled; j++ {
		run(b.frame, b.samples[j*len(b.values):], t0+crossing.Points[j]*(t1-t0), nil)
	}
	b.sampled = true
	var g crossing.Samples
	Gather(g[:], b.samples[i:], len(b.values))
	return g.First()*g.Last() > 0 && g.AtMostOneZero()
}

func nanAsNegative(v float64) float64 {
	if math.IsNaN(v) {
		return -1
	}
	return v
}

// addZeros adds the zeros of g from a to b, unless it is noise.
func (b *timetable) addZeros(g func(float64) float64, from, to float64) {
	samples, before := &b.scanner.Samples, len(b.found)
	resolved := b.scanner.Scan(g, from, to, func(start, end float64) bool {
		side := math.Copysign(1, samples.First())
		if samples.First() == 0 || side*samples.Last() > 0 {
			return true
		}
		first := samples.Locate(g, start, end, func(v float64) bool { return side*v <= 0 })
		b.found = append(b.found, first)
		if samples.Last() != 0 && g(math.Nextafter(first, end)) == 0 { // rounding makes it zero for a while
			b.found = append(b.found, samples.Locate(g, start, end, func(v float64) bool { return side*v < 0 }))
		}
		return true
	})
	if !resolved {
		b.found = b.found[:before]
	}
}

// scheduleBends makes breakpoints of the bends of all members, which share the time.
func (w *Worker) scheduleBends(s Stepper) {
	b := &w.timetable
	if b.frame == nil {
		return
	}
	b.stops = append(b.stops[:0], w.Breakpoints...)
	for l := 0; l < w.Count && (l == 0 || !b.known); l += w.Copies {
		b.stops = append(b.stops, w.bendTimes(l, w.T0, w.T1)...)
	}
	slices.Sort(b.stops)
	s.SetBreakpoints(b.stops)
}

// Breaks returns the breakpoints of the last solve, in the stepper's time.
func (w *Worker) Breaks() []float64 {
	switch {
	case w.clocked:
		return nil
	case w.timetable.frame != nil:
		return w.timetable.stops
	}
	return w.Breakpoints
}
