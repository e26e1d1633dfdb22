package block

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/crossing"
	"github.com/holode/holode/internal/tape"
)

// Step control finds a bend of the slope by itself, but not a piece between two bends
// that falls between its stages. So a step is taken back if it has passed over one.
// A surveyor finds the bends within a step, where the flow's arguments meet their knots.
type surveyor struct {
	frame   *tape.Frame
	samples []float64 // of the arguments, at each of the points of the step
	travel  []float64 // along those
	values  []float64 // at one instant
	blurred []float64 // at its end, with the state moved by its tolerance
	y       []float64

	whole   crossing.Samples // of one argument, less a knot
	scanner crossing.Scanner
	bends   []float64 // of one lane, as fractions of the step
}

func (w *Worker) newSurveyor() *surveyor {
	n := len(w.arguments)
	if n == 0 {
		return nil
	}
	return &surveyor{
		frame: w.newFrame(w.kernels.arguments), y: w.NewRows(len(w.Slope)),
		samples: w.NewRows(n * len(crossing.Points)), travel: w.NewRows(n), values: w.NewRows(n), blurred: w.NewRows(n),
	}
}

// step takes a step up to limit that passes over no piece. It reports whether the
// stepper can go on.
func (w *Worker) step(s Stepper, limit float64) bool {
	for from := s.T(); w.collect(s, s.StepUntil(limit)); s.Retreat() {
		if w.surveyor == nil || w.smooth && w.inSight(s) {
			return true
		}
		w.survey(s, from)
		theta := 1.0
		for l := 0; l < w.Count && len(w.knots) > 0; l += w.Copies {
			theta = min(theta, w.firstPiece(s, l, from))
		}
		if limit = from + theta*(s.T()-from); theta == 1 || limit == from || limit == s.T() {
			return true
		}
	}
	return false
}

// inSight reports whether the last step has ended between the edges of every smooth
// pulse, where step control sees it.
func (w *Worker) inSight(s Stepper) bool {
	v := w.surveyor
	run(v.frame, v.values, s.T(), s.Y())
	for i, edges := range w.knots {
		for _, g := range w.Row(v.values, i)[:w.Count] {
			if g < edges[0] || g > edges[1] {
				return false
			}
		}
	}
	return true
}

// survey samples the arguments along the last step.
func (w *Worker) survey(s Stepper, from float64) {
	v := w.surveyor
	clear(v.travel)
	for j, theta := range crossing.Points {
		n := len(v.values)
		copy(v.samples[j*n:], w.argumentsAt(s, from, theta))
		for i, before := range v.samples[max(j-1, 0)*n:][:n] {
			v.travel[i] += math.Abs(v.values[i] - before)
		}
	}
	for i := range w.States() * w.lanes {
		v.y[i] += tape.Irregular(i/w.lanes) * s.Tolerance(i)
	}
	run(v.frame, v.blurred, s.T(), v.y)
}

// narrowest is the share of a step below which two bends are one.
const narrowest = 0x1p-24

// firstPiece returns a fraction of the last step at which a lane was in the first piece
// that it has both entered and left, or 1.
func (w *Worker) firstPiece(s Stepper, lane int, from float64) float64 {
	v := w.surveyor
	v.bends = v.bends[:0]
	for i := 0; i < len(w.knots) && !w.Failed(lane); i++ {
		w.findBends(s, lane, from, i, w.knots[i])
	}
	if len(v.bends) == 0 {
		return 1
	}
	slices.Sort(v.bends)
	first := v.bends[0]
	if next := sort.SearchFloat64s(v.bends, first+narrowest); next < len(v.bends) {
		return (first + v.bends[next]) / 2
	}
	if len(w.knots) > 1 && first > narrowest && w.peaks(s, lane, from, first) {
		return first
	}
	return 1
}

// peaks reports whether an argument is past a knot at the fraction theta of the last
// step, and at neither end. Samples miss that if another's bend gives it a sharp peak.
func (w *Worker) peaks(s Stepper, lane int, from, theta float64) bool {
	v := w.surveyor
	w.argumentsAt(s, from, theta)
	for argument, knots := range w.knots {
		i := argument*w.lanes + lane
		first, last := v.ends(i)
		blur := v.blur(i)
		piece := func(v float64) int { return sort.SearchFloat64s(knots, v) }
		if piece(v.values[i]-blur) > piece(max(first, last)) || piece(v.values[i]+blur) < piece(min(first, last)) {
			return true
		}
	}
	return false
}

// argumentsAt sets the surveyor's values to those at the fraction theta of the last step.
func (w *Worker) argumentsAt(s Stepper, from, theta float64) []float64 {
	v := w.surveyor
	s.Read(v.y, theta)
	run(v.frame, v.values, from+theta*(s.T()-from), v.y)
	return v.values
}

// findBends adds the first two places in the last step at which a lane's argument
// meets each of the knots, unless it stays within its tolerance of that.
func (w *Worker) findBends(s Stepper, lane int, from float64, argument int, knots []float64) {
	v, i := w.surveyor, argument*w.lanes+lane
	first, last := v.ends(i)
	low, high := (first+last)/2-v.travel[i], (first+last)/2+v.travel[i]
	if high < knots[0] || low > knots[len(knots)-1] || v.travel[i] <= v.blur(i) {
		return
	}
	for k := sort.SearchFloat64s(knots, low); k < len(knots) && knots[k] <= high; k++ {
		w.findKnot(s, i, from, knots[k])
	}
}

// mostPieces is enough for a few sharp peaks, and ends the search in a function that
// fades away or is noise.
const mostPieces = 128

// findKnot is findBends for value i of the arguments, and one knot.
func (w *Worker) findKnot(s Stepper, i int, from, knot float64) {
	v := w.surveyor
	whole, piece, enough := &v.whole, &v.scanner.Samples, len(v.bends)+2
	Gather(whole[:], v.samples[i:], len(v.values))
	floats.AddConst(-knot, whole[:])
	resolved := whole.Tail() <= v.blur(i)+1e-6*v.travel[i]
	offset := func(theta float64) float64 {
		if resolved {
			return whole.At(theta)
		}
		return w.argumentsAt(s, from, theta)[i] - knot
	}
	*piece = *whole
	pieces := 0
	v.scanner.Refine(offset, 0, 1, func(a, b float64) bool {
		if side := sign(piece.Last()); side != 0 && side != sign(piece.First()) {
			v.bends = append(v.bends, piece.Locate(offset, a, b, func(v float64) bool { return side*v > 0 }))
		}
		pieces++
		return len(v.bends) < enough && pieces < mostPieces
	})
}

// ends returns value i of the arguments at the start and at the end of the step.
func (v *surveyor) ends(i int) (first, last float64) {
	return v.samples[i], v.samples[len(v.samples)-len(v.values)+i]
}

// blur returns how much of that is within the tolerance of the state.
func (v *surveyor) blur(i int) float64 {
	_, last := v.ends(i)
	return math.Abs(v.blurred[i] - last)
}

// Derivatives jump at a kink, which step control resolves slowly or not at all. So
// where it can be, a kink is held in its branch during a leg, and a lane leaves the
// leg just past the first that turns.

// leastOvershoot is the share of a step by which it passes that. It grows for as long
// as rounding keeps the kink from turning.
const leastOvershoot = 0x1p-48

var origin = []float64{0}

// firstTurn returns the fraction of the last step at which a lane has to leave it, or +Inf.
func (w *Worker) firstTurn(s Stepper, lane int, from float64) float64 {
	v, k := w.surveyor, &w.clocks.lanes[lane]
	if len(w.held) == 0 {
		return math.Inf(1)
	}
	v.bends = v.bends[:0]
	for i := len(w.knots); i < len(w.arguments); i++ {
		w.findBends(s, lane, from, i, origin)
	}
	if len(v.bends) == 0 {
		return math.Inf(1)
	}
	return min(slices.Min(v.bends)+math.Ldexp(leastOvershoot, 4*k.misses), 1)
}

// holdKinks sets their sides for a leg. Each round settles those above the settled ones.
func (w *Worker) holdKinks() {
	v, sides := w.surveyor, w.sideRows()
	for changed := len(sides) > 0; changed; {
		run(v.frame, v.values, 0, w.y)
		changed = false
		for i, g := range v.values[len(w.knots)*w.lanes:] {
			if side := sign(g); side != sides[i] {
				sides[i], w.clocks.lanes[i%w.lanes].misses, changed = side, 0, true
			}
		}
	}
}

// sign returns −1, 0 or 1. That of NaN is 0.
func sign(v float64) float64 {
	switch {
	case v > 0:
		return 1
	case v < 0:
		return -1
	}
	return 0
}

// sideRows returns the inputs that hold the kinks.
func (w *Worker) sideRows() []float64 {
	return w.X[w.end*w.lanes:][:(len(w.arguments)-len(w.knots))*w.lanes]
}
