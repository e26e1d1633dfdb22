package block

import (
	"context"
	"math"
	"slices"

	"github.com/holode/holode/internal/crossing"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
)

// The kinks that do not depend on the state are known beforehand, and steps end on them.
// So they do on the edges of a smooth pulse, which could otherwise fall between the stages.
type bends struct {
	ctx context.Context // of the present solve, since a search for many kinks is long

	kinks   *tape.Frame
	values  []float64 // of the kinks
	samples []float64 // the same at the points of the span, if they are those of this solve
	sampled bool
	scanner crossing.Scanner
	found   []float64 // the zeros of one lane's kinks, ascending
	known   bool      // they are those of every lane, for the present parameters
	stops   []float64 // those of all lanes and the Breakpoints, if the lanes share the time
}

func (w *Worker) newBends() bends {
	return bends{kinks: w.newFrame(w.kernels.kinks), values: w.NewRows(len(w.kinks)), samples: w.NewRows(len(w.kinks) * len(crossing.Points))}
}

// kinkTimes returns the times between two others at which a lane's slope has a kink.
func (w *Worker) kinkTimes(lane int, from, to float64) []float64 {
	b := &w.bends
	if b.known {
		return b.found
	}
	if w.sharedKinks && finite.Is(w.T1) {
		from, to, b.known = w.T0, w.T1, true
	}
	b.found = b.found[:0]
	for i := 0; i < len(w.kinks) && finite.Is(to-from) && b.ctx.Err() == nil; i++ {
		g := func(t float64) float64 {
			run(b.kinks, b.values, t, nil)
			return nanAsNegative(w.Row(b.values, i)[lane])
		}
		// A kink's function is smooth between the zeros of those under it.
		start, inner := min(from, to), len(b.found)
		if i >= len(w.kinks)-w.edges {
			if finite.Is(w.T1) && w.clearOfZero(i*w.lanes+lane) {
				continue
			}
			inner = 0
		}
		for k := range inner {
			b.addZeros(g, start, b.found[k])
			start = b.found[k]
		}
		b.addZeros(g, start, max(from, to))
		slices.Sort(b.found)
		b.found = slices.Compact(b.found)
	}
	return b.found
}

// clearOfZero reports whether value i of the kinks' functions plainly has no zero in the
// solver's span. All lanes and functions share the samples that tell.
func (w *Worker) clearOfZero(i int) bool {
	b := &w.bends
	for j := 0; j < len(crossing.Points) && !b.sampled; j++ {
		run(b.kinks, b.samples[j*len(b.values):], w.T0+crossing.Points[j]*(w.T1-w.T0), nil)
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
func (b *bends) addZeros(g func(float64) float64, from, to float64) {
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

// findKinks makes breakpoints of the kinks of all members, which share the time.
func (w *Worker) findKinks(s Stepper) {
	b := &w.bends
	if b.kinks == nil {
		return
	}
	b.stops = append(b.stops[:0], w.Breakpoints...)
	for l := 0; l < w.Count && (l == 0 || !b.known); l += w.Copies {
		b.stops = append(b.stops, w.kinkTimes(l, w.T0, w.T1)...)
	}
	slices.Sort(b.stops)
	s.SetBreakpoints(b.stops)
}

// Breaks returns the breakpoints of the last solve, in the stepper's time.
func (w *Worker) Breaks() []float64 {
	switch {
	case w.clocked:
		return nil
	case w.bends.kinks != nil:
		return w.bends.stops
	}
	return w.Breakpoints
}
