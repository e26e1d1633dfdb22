package ode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/sparse"
	"github.com/holode/holode/internal/vec"
)

const (
	epsilon     = 0x1p-52
	sqrtEpsilon = 0x1p-26
)

// linearization holds Radau's Jacobian J and the factors of ΛM/h − J, and renews
// them as seldom as it can.
type linearization struct {
	*Stepper
	structure
	dim  int
	mass *massMatrix // nil for the identity

	given func(dst *mat.Dense, t float64, y []float64)
	dense *mat.Dense // its argument

	deltas  []float64 // the increment of each value of the state
	units   []float64 // with a mass matrix: the size of each, in which they are compared
	wider   []float64 // increments on the scale of those
	spare   []float64 // entries to compare with
	scratch []float64 // a slope
	known   bool      // entries hold a Jacobian, perhaps of an earlier step
	current bool      // it is the one at the stepper's state
	h       float64   // the step that the factors are for, or 0
}

func newLinearization(s *Stepper, m Radau) (*linearization, error) {
	const maxDense = 5000
	l := &linearization{Stepper: s, dim: len(s.y) / s.lanes, deltas: vec.Make(len(s.y)), scratch: vec.Make(len(s.y))}
	if _, traced := s.block.(patterned); m.Jacobian != nil && !traced {
		if l.dim > maxDense {
			return nil, inputError("a given Jacobian serves at most %d equations, not %d; leave it out", maxDense, l.dim)
		}
		l.given, l.dense = m.Jacobian, mat.NewDense(l.dim, l.dim, nil)
	}
	if m.Mass != nil {
		l.mass, l.units = newMassMatrix(m.Mass, l.dim, s.lanes), make([]float64, len(s.y))
	}
	return l, nil
}

func (l *linearization) forget() { l.known, l.current = false, false }

// restart forgets all that an earlier solve has shown.
func (l *linearization) restart() {
	l.forget()
	l.surveyed = false
	clear(l.units)
	if l.pencil != nil {
		l.pencil.Reset()
	}
}

// factor prepares the factors for a step of length h.
func (l *linearization) factor(h float64) {
	if !l.known {
		l.update(h)
	}
	if l.err != nil || math.Abs(h-l.h) <= 1e-6*math.Abs(h) {
		return
	}
	l.h = h
	l.stats.Factorizations++
	for singular := l.decompose(); singular && l.given == nil && l.current && l.seekLost(); {
		singular = l.decompose()
	}
}

// decompose factors the matrices, and reports whether one that has a mass matrix is singular.
func (l *linearization) decompose() (singular bool) {
	singular, err := l.pencil.Factor(l.context(), radauGamma/l.h, complex(radauAlpha/l.h, -radauBeta/l.h), l.entries, l.units)
	return !l.failAll(err) && singular
}

// update forms the Jacobian for a step of length h.
func (l *linearization) update(h float64) {
	if l.err != nil {
		return
	}
	l.known, l.current, l.h = true, true, 0
	l.stats.Jacobians++
	l.raiseUnits()
	if l.given != nil {
		l.copyGiven()
		return
	}
	l.chooseDeltas(l.y, h)
	if !l.surveyed {
		l.survey()
	}
	l.approximate()
	if l.err == nil && !l.certain && l.missesEntries(h) && l.survey() {
		l.approximate()
	}
}

// copyGiven calls the user's function for each member. The pattern grows to hold
// whatever is not zero.
func (l *linearization) copyGiven() {
	y := l.work[:l.dim]
	for lane := 0; lane < l.lanes && l.err == nil; lane++ {
		for i := range y {
			y[i] = l.y[i*l.lanes+lane]
		}
		l.dense.Zero()
		l.given(l.dense, l.times[0], y)
		if entries := l.dense.RawMatrix().Data; l.members.errs[lane] == nil && finite.FirstNot(entries) >= 0 {
			i := finite.FirstNot(entries)
			l.fail(lane, errorAt(l.t, ErrNotFinite, "the Jacobian has %v in row %d, column %d", entries[i], i/l.dim, i%l.dim))
		}
		if l.members.errs[lane] != nil || l.surveyed && l.takeDense(lane) {
			continue
		}
		found := &sparse.Pattern{}
		for i := range y {
			for j, v := range l.dense.RawRowView(i) {
				if v != 0 || l.dim <= smallSystem {
					found.Index = append(found.Index, int32(j))
				}
			}
			found.EndRow()
		}
		l.adopt(found, nil)
		lane = -1 // the entries have moved
	}
}

// takeDense moves a member's entries out of dense, and reports whether that was all.
func (l *linearization) takeDense(lane int) bool {
	for i := range l.dim {
		row := l.dense.RawRowView(i)
		for e, to := l.pattern.Span(i); e < to; e++ {
			j := l.pattern.Index[e]
			l.entries[e*l.lanes+lane], row[j] = row[j], 0
		}
	}
	return !slices.ContainsFunc(l.dense.RawMatrix().Data, func(v float64) bool { return v != 0 })
}

// chooseDeltas picks the increments. Each follows the size of its component, with
// a floor that keeps rounding from misleading Newton's method.
func (l *linearization) chooseDeltas(y []float64, h float64) {
	l.magnitude(l.slope, l.y)
	for lane := range l.lanes {
		floor := min(1000*epsilon*math.Abs(h)*float64(l.dim)*math.Sqrt(l.norm.member(lane)), 1)
		for c := range l.dim {
			i := c*l.lanes + lane
			v := y[i]
			delta := sqrtEpsilon * math.Abs(v)
			if least := floor * l.norm.tolerance(c, lane, v); least > delta {
				delta = least
			}
			if delta < 1e-290 {
				delta = sqrtEpsilon * l.unit(i)
			}
			l.deltas[i] = math.Copysign(delta, v)
		}
	}
}

// A point is a state and its slope at the time of a stage.
type point struct {
	stage int
	y, f  []float64
}

func (l *linearization) here() point { return point{0, l.y, l.slope} }

// approximate sets the entries by finite differences.
func (l *linearization) approximate() {
	l.differences(l.entries, l.deltas, l.here())
	if l.mass != nil && l.err == nil {
		l.recoverLost()
	}
}

// differences moves one group of components after another. At the edge of the
// domain it tries the other side too. An entry that is infinite on both, such as that
// of a root at zero, becomes 0, which can only slow Newton's method.
func (l *linearization) differences(entries, deltas []float64, p point) {
	if l.err != nil {
		return
	}
	copy(l.work, p.y)
	for _, group := range l.colors.Groups {
		if !l.difference(entries, deltas, p, group, 1) {
			l.difference(entries, deltas, p, group, -1)
		}
		if l.cancelled() {
			return
		}
	}
}

// difference sets a group's entries from the side 1, or mends them from the side −1.
// It reports whether they are finite.
func (l *linearization) difference(entries, deltas []float64, p point, group []int32, side float64) (ok bool) {
	y, y0, f, f0, lanes := l.work, p.y, l.scratch, p.f, l.lanes
	for _, j := range group {
		for i := int(j) * lanes; i < int(j+1)*lanes; i++ {
			y[i] += side * deltas[i]
		}
	}
	l.evalRest(y, f, p)
	ok = true
	for _, j := range group {
		rows, places := l.colors.Column(j)
		for lane := range lanes {
			i := int(j)*lanes + lane
			inverse := 1 / (y[i] - y0[i])
			y[i] = y0[i]
			for k, row := range rows {
				at, entry := int(row)*lanes+lane, &entries[int(places[k])*lanes+lane]
				v := (f[at] - f0[at]) * inverse
				if !finite.Is(v) {
					v, ok = 0, ok && l.members.errs[lane] != nil
				}
				if side > 0 || *entry == 0 {
					*entry = v
				}
			}
		}
	}
	return ok
}

// evalRest sets f to the slope at y, near p, but for the sums that the Jacobian leaves out.
func (l *linearization) evalRest(y, f []float64, p point) {
	l.eval(p.stage, y, f)
	for _, row := range l.sums {
		copy(f[int(row)*l.lanes:][:l.lanes], p.f[int(row)*l.lanes:])
	}
}

// rounding bounds the rounding error of a value of the slope, given the entries.
func (l *linearization) rounding(entries []float64, row, lane int) float64 {
	terms := math.Abs(l.slope[row*l.lanes+lane])
	for e, to := l.pattern.Span(row); e < to; e++ {
		terms += math.Abs(entries[e*l.lanes+lane] * l.y[int(l.pattern.Index[e])*l.lanes+lane])
	}
	return epsilon * terms
}
