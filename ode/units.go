package ode

import (
	"cmp"
	"math"

	"github.com/holode/holode/internal/finite"
)

// A mass matrix ties states together that may be in any units. So they are compared
// only as multiples of a unit of their own, which changes as they do under a scaling.

// raiseUnits makes each value's unit the largest size that it has had, or the size under
// which its tolerance is absolute.
//
// Under the default tolerance, a value of zero starts from the largest of its member. An
// increment that is too large misleads, unless the value is a tangent, so for a state
// that is at most floorSize.
func (l *linearization) raiseUnits() {
	for lane := 0; lane < l.lanes && l.units != nil; lane++ {
		var scale float64
		for i := lane; i < len(l.y) && l.norm.floors.peaks != nil; i += l.lanes {
			scale = max(scale, math.Abs(l.y[i]))
		}
		for c := range l.dim {
			i := c*l.lanes + lane
			first := scale
			if i < l.norm.floors.state {
				first = min(scale, floorSize)
			}
			unit := cmp.Or(max(l.units[i], math.Abs(l.y[i])), first)
			if l.norm.controls(c) && l.norm.atol[c] > NoAbsTol {
				unit = max(unit, l.norm.tolerance(c, lane, 0)/l.norm.rtol[c])
			}
			l.units[i] = cmp.Or(unit, floorSize)
		}
	}
}

// foresee raises the units to how far the state will soon move, which gives one to a state
// of zero. Less a correction, it drifts to ahead in a share of that time.
func (l *linearization) foresee(ahead, correction []float64, share float64) {
	for i, unit := range l.units {
		if soon := math.Abs(ahead[i]-l.y[i]-correction[i]) / share; soon > unit && finite.Is(soon) {
			l.units[i] = soon
		}
	}
}

// unit returns that of the i-th value, which is 1 without a mass matrix.
func (l *linearization) unit(i int) float64 {
	if l.units == nil {
		return 1
	}
	return l.units[i]
}

// visible is how many times its rounding the change of a slope has to be, to give an entry of J.
const visible = 1e5

// widen returns the entries from increments in proportion to the units, times a factor.
func (l *linearization) widen(factor float64) []float64 {
	l.wider = l.wider[:0]
	for i, delta := range l.deltas {
		l.wider = append(l.wider, math.Copysign(max(factor*sqrtEpsilon*l.units[i], math.Abs(delta)), delta))
	}
	l.spare = append(l.spare[:0], l.entries...)
	l.differences(l.spare, l.wider, l.here())
	return l.spare
}

// eachEntry visits every entry of J, with the index of its state and the rounding of its slope.
func (l *linearization) eachEntry(visit func(at, j int, rounding float64)) {
	for row := range l.dim {
		for lane := range l.lanes {
			rounding := l.rounding(l.entries, row, lane)
			for e, to := l.pattern.Span(row); e < to; e++ {
				visit(e*l.lanes+lane, int(l.pattern.Index[e])*l.lanes+lane, rounding)
			}
		}
	}
}

// recoverLost takes the differences again on the scale of the units, and keeps those that
// rounding has swallowed the first time. A step cannot make up for them in an algebraic
// equation, such as y₀ + y₁ = 1 at y₁ = 0. What is still mostly rounding becomes 0.
func (l *linearization) recoverLost() {
	const blurred = 30
	wide := l.widen(1)
	l.eachEntry(func(at, j int, rounding float64) {
		if math.Abs(wide[at]*l.wider[j]) < blurred*rounding {
			l.entries[at] = 0
		} else if math.Abs(wide[at]*l.deltas[j]) < visible*rounding {
			l.entries[at] = wide[at]
		}
	})
}

// seekLost is for a matrix that is singular, perhaps because a state is far under the size
// at which it matters. It widens the increments by stages, and gives each entry of zero its
// first visible value, and that state the unit to match. It reports whether it found any.
func (l *linearization) seekLost() bool {
	const stage, widest = 1e3, 1e40
	for factor := stage; factor < widest && l.err == nil; factor *= stage {
		wide, now := l.widen(factor), false
		l.eachEntry(func(at, j int, rounding float64) {
			if l.entries[at] == 0 && math.Abs(wide[at]*l.wider[j]) > visible*rounding {
				l.entries[at], l.units[j], now = wide[at], math.Abs(l.wider[j])/sqrtEpsilon, true
			}
		})
		if now {
			return true
		}
	}
	return false
}

// inertia returns the size of a row of M in a member's units, over the unit of its own state.
func (l *linearization) inertia(row, lane int) (size float64) {
	if l.mass == nil {
		return 1
	}
	for e, to := l.mass.pattern.Span(row); e < to; e++ {
		size += math.Abs(l.mass.values[e]) * l.units[int(l.mass.pattern.Index[e])*l.lanes+lane]
	}
	return size / l.units[row*l.lanes+lane]
}

// fastestRate returns the largest ratio of an entry of J to its row of M, where that is not zero.
func (l *linearization) fastestRate() (rate float64) {
	for row := range l.dim {
		for lane := range l.lanes {
			mass := l.inertia(row, lane) * l.units[row*l.lanes+lane]
			for e, to := l.pattern.Span(row); e < to; e++ {
				r := math.Abs(l.entries[e*l.lanes+lane]) * l.units[int(l.pattern.Index[e])*l.lanes+lane] / mass
				if r > rate && finite.Is(r) {
					rate = r
				}
			}
		}
	}
	return rate
}
