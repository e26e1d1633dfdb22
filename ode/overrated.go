package ode

import (
	"math"
	"slices"
)

// When a fast process switches off, the Jacobian overrates it. Newton's corrections
// and the error estimate are then both damped to nothing, and a frozen component
// would pass for an exact one. Its residual betrays it, by not changing.

// overrated reports whether that has happened in an attempt that seems to have
// converged, and takes the members concerned for hopeless.
func (r *radau) overrated(h float64) bool {
	n, l := len(r.y), r.lin
	first, last := r.residuals[:n], r.residuals[n:]
	differenced := false
	for i, v := range last {
		if !(10*math.Abs(v-first[i]) < math.Abs(v)) {
			continue
		}
		row, lane := i/r.lanes, i%r.lanes
		if !r.norm.controls(row) || slices.Contains(r.newton.hopeless, lane) || r.members.errs[lane] != nil ||
			math.Abs(h*v) < l.inertia(row, lane)*r.norm.tolerance(row, lane, r.other[i]) {
			continue
		}
		if !differenced { // rounding, too, can hold a residual still
			end := point{3, r.other, r.k[:n]}
			r.eval(end.stage, end.y, end.f)
			l.chooseDeltas(end.y, h)
			l.spare = append(l.spare[:0], l.entries...)
			l.differences(l.spare, l.deltas, end)
			differenced = true
		}
		if l.hasFallen(row, lane, h) {
			r.newton.hopeless = append(r.newton.hopeless, lane)
		}
	}
	return len(r.newton.hopeless) > 0
}

// hasFallen reports whether an entry of a row that matters in a step of h is ten
// times what it is in the spare Jacobian.
func (l *linearization) hasFallen(row, lane int, h float64) bool {
	least := l.inertia(row, lane)*math.Abs(l.deltas[row*l.lanes+lane]/h) + 100*l.rounding(l.spare, row, lane)
	for e, to := l.pattern.Span(row); e < to; e++ {
		at, delta := e*l.lanes+lane, l.deltas[int(l.pattern.Index[e])*l.lanes+lane]
		if math.Abs(l.entries[at]*delta) > 10*math.Abs(l.spare[at]*delta)+least {
			return true
		}
	}
	return false
}
