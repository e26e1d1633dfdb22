package block

import (
	"math"
	"slices"
	"sort"

	"github.com/holode/holode/internal/crossing"
	"github.com/holode/holode/internal/dense"
	"github.com/holode/holode/internal/tape"
)

// Step control finds a bend of the slope by itself, but not a piece between two bends
// that falls between its stages. So a step is taken back if it has passed over one.
// A surveyor finds the bends within a step, where the flow's arguments meet their knots.
type surveyor struct {
	frame   *tape.Frame
	y       []float64
	samples []float64 // of the arguments, at each of the points of the step
	travel  []float64 // from each of those to the next, in all

	// The part of an argument that is within the tolerance of the state is its blur.
	// That is found only for a step in which there is something to do.
	blurred []float64 // the arguments at the end, with the state moved so far
	ways    []float64 // by component, in tolerances
	careful bool      // they are those of this step

	scanner    crossing.Scanner
	bends      []float64 // of one lane, as fractions of the step
	corner     bool      // one is a kink, where error estimates fail, or a sharp peak of another argument
	unresolved bool      // there may be more between the samples, which a shorter step would tell
}

// surveying returns the assignments by which a kernel of the arguments adds up their travel.
func surveying(arguments []*tape.Node) *tape.Store {
	s := &tape.Store{To: Vars(tape.Total, 0, len(arguments))}
	for i, g := range arguments {
		s.Values = append(s.Values, tape.Add(s.To[i], tape.Abs(tape.Add(g, neg(tape.Var(tape.Cotangent, i))))))
	}
	return s
}

func (w *Worker) newSurveyor() *surveyor {
	n := len(w.arguments)
	if n == 0 {
		return nil
	}
	v := &surveyor{
		frame: w.newFrame(w.kernels.arguments), y: w.NewRows(w.States()),
		samples: w.NewRows(n * len(crossing.Points)), travel: w.NewRows(2 * n), blurred: w.NewRows(n),
	}
	for c := range w.States() {
		v.ways = append(v.ways, tape.Irregular(c))
	}
	return v
}

// at sets dst to the arguments at the time t and the state y, and leaves the travel alone.
func (v *surveyor) at(dst []float64, t float64, y []float64) []float64 {
	v.frame.Memory[tape.Cotangent], v.frame.Memory[tape.Total] = v.samples, v.travel[len(dst):]
	run(v.frame, dst, t, y)
	return dst
}

// step takes a step up to limit that passes over no piece. It reports whether the
// stepper can go on.
func (w *Worker) step(s Stepper, limit float64) bool {
	for from := s.T(); w.collect(s, s.StepUntil(limit)); s.Retreat(limit) {
		if w.surveyor == nil || w.smooth && w.inSight(s) {
			return true
		}
		w.survey(s, from)
		theta := 1.0
		for l := 0; l < w.Count; l += w.Copies {
			theta = min(theta, w.reach(s, l, from))
		}
		if limit = from + theta*(s.T()-from); theta == 1 || limit == from || limit == s.T() {
			return !w.needsClocks
		}
	}
	return false
}

// inSight reports whether the last step has ended between the edges of every smooth
// pulse, where step control sees it.
func (w *Worker) inSight(s Stepper) bool {
	values := w.surveyor.at(w.surveyor.blurred, s.T(), s.Y())
	for i, edges := range w.knots {
		for _, g := range w.Row(values, i)[:w.Count] {
			if g < edges[0] || g > edges[1] {
				return false
			}
		}
	}
	return true
}

// survey samples the arguments along the last step.
func (w *Worker) survey(s Stepper, from float64) {
	v, n := w.surveyor, len(w.surveyor.blurred)
	y0, coef := s.Interpolant()
	times := crossing.Points
	for j, theta := range times {
		times[j] = from + theta*(s.T()-from)
	}
	v.frame.Prepare(times[:])
	m := &v.frame.Memory
	for j, theta := range crossing.Points {
		dense.Eval(v.y, y0, coef, theta)
		m[tape.State], m[tape.Out], m[tape.Cotangent], m[tape.Total] = v.y, v.samples[j*n:], v.samples[max(j-1, 0)*n:], v.travel
		v.frame.Run(j)
		if j == 0 {
			clear(v.travel)
		}
	}
	v.careful = false
}

// takeCare finds the blur of the last step.
func (w *Worker) takeCare(s Stepper) {
	v := w.surveyor
	if v.careful {
		return
	}
	for i, y := range s.Y()[:len(v.y)] {
		v.y[i] = y + v.ways[i/w.lanes]*s.Tolerance(i)
	}
	v.at(v.blurred, s.T(), v.y)
	v.careful = true
}

// narrowest is the share of a step below which two bends are one.
const narrowest = 0x1p-24

// reach returns the fraction of the last step that a lane can keep: up to the middle
// of the first piece that it has both entered and left, or up to a corner. It also notes
// where the lane first turns a kink that is held.
func (w *Worker) reach(s Stepper, lane int, from float64) float64 {
	v, free := w.surveyor, len(w.knots)-w.sides
	if w.Failed(lane) {
		return 1
	}
	if w.sides > 0 {
		w.takeCare(s)
		w.findBends(lane, free, len(w.knots))
		w.noteTurn(lane)
		if v.unresolved {
			return 0.5
		}
	}
	w.findBends(lane, 0, free)
	if !v.careful && (v.unresolved || len(v.bends) > 1 || len(v.bends) > 0 && v.corner) {
		w.takeCare(s)
		w.findBends(lane, 0, free)
	}
	slices.Sort(v.bends)
	switch last := len(v.bends) - 1; {
	case last >= 0 && v.corner && w.holdable:
		w.needsClocks = true
	case last > 0 && v.bends[last]-v.bends[0] > narrowest:
		return (v.bends[0] + v.bends[sort.SearchFloat64s(v.bends, v.bends[0]+narrowest)]) / 2
	case last >= 0 && v.corner && narrowest < v.bends[0] && v.bends[0] < 1-narrowest && math.Abs(s.T()-from) > narrowest*math.Abs(from):
		return v.bends[0] + narrowest/2 // since the slope may be 0/0 on it
	case v.unresolved:
		return 0.5
	}
	return 1
}

// findBends sets the bends of a lane to those of the arguments [from, to).
func (w *Worker) findBends(lane, from, to int) {
	v := w.surveyor
	v.bends, v.corner, v.unresolved = v.bends[:0], false, false
	ends, sides, free := v.samples[len(v.samples)-len(v.blurred):], w.sideRows(), len(w.knots)-w.sides
	for argument := from; argument < to; argument++ {
		i, knots, held := argument*w.lanes+lane, w.knots[argument], argument >= free
		var blur float64
		if v.careful {
			blur = math.Abs(v.blurred[i] - ends[i])
		}
		if held && v.samples[i]*sides[i-free*w.lanes] < 0 && max(v.travel[i], math.Abs(v.samples[i])) > blur {
			v.bends = append(v.bends, 0) // it has turned within its blur, in an earlier step
		}
		// The samples lie within half their travel of this middle.
		middle, margin := (v.samples[i]+ends[i])/2, 0.75*v.travel[i]
		if middle+margin < knots[0] || middle-margin > knots[len(knots)-1] || v.travel[i] <= blur {
			continue
		}
		before := len(v.bends)
		for k := sort.SearchFloat64s(knots, middle-margin); k < len(knots) && knots[k] <= middle+margin; k++ {
			v.addBends(i, knots[k], blur*1e-13/w.RelTol, held)
		}
		v.corner = v.corner || w.corners[argument] && len(v.bends) > before
	}
}

// mostPieces is enough for a polynomial that touches a knot twice, and ends the search
// in one that is lost in underflow.
const mostPieces = 128

// addBends adds the first two places at which value i of the arguments meets a knot, as
// the polynomial through its samples has them. They are exact if the surveyor is careful.
func (v *surveyor) addBends(i int, knot, rounding float64, held bool) {
	var g crossing.Samples
	clearance, before, piece := math.Inf(1), len(v.bends), &v.scanner.Samples
	for j := range g {
		g[j] = v.samples[j*len(v.blurred)+i] - knot
	}
	*piece = g
	pieces := 0
	v.scanner.Refine(g.At, 0, 1, func(a, b float64) bool {
		for _, v := range piece {
			clearance = min(clearance, math.Abs(v))
		}
		if side := sign(piece.Last()); side != 0 && side != sign(piece.First()) {
			if v.careful {
				b = piece.Locate(g.At, a, b, func(v float64) bool { return side*v > 0 })
			}
			v.bends = append(v.bends, b)
		}
		pieces++
		return len(v.bends) < before+2 && pieces < mostPieces
	})
	switch {
	case len(v.bends) == before && g.Doubt() > clearance+rounding:
		// At an end it may rest on the knot or fade away, which no step resolves.
		v.corner, v.unresolved = true, v.unresolved || min(math.Abs(g.First()), math.Abs(g.Last())) > rounding+1e-15*v.travel[i]
	case len(v.bends) > before && held:
		v.unresolved = v.unresolved || g.Tail() > 1e-6*v.travel[i]+rounding
	}
}
