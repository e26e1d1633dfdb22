package holo

import (
	"math"
	"slices"
)

// The range of how far below its residuals a step may set a data set's noise.
const minCooling, maxCooling = 2, 1e4

// cool lets the noise of each data set fall with its residuals.
func (l *learner) cool() {
	for _, s := range l.sets {
		h := &s.heat
		h.lo, h.hi = min(h.lo, math.Log(max(1, s.level/l.cooling))), math.Log(max(1, 10*s.level))
		switch {
		case s.Loss:
			h.lo, h.hi = 0, 0
		case h.lo > s.forced:
			h.hi = h.lo
		}
	}
}

// reheat lets the next call of cool raise the noise, after a step that aimed too far.
func (l *learner) reheat() {
	for _, s := range l.sets {
		s.heat.lo = math.Inf(1)
	}
}

// hot reports whether the noise of any data set is held above where it would go.
func (l *learner) hot() bool {
	return slices.ContainsFunc(l.sets, func(s *set) bool { return s.heat.lo > 0 && s.heat.value == s.heat.lo })
}

// colder looks for a second peak of the evidence. Residuals that the scatter does
// not account for can be a dull function with much noise or a lively one with
// little, and cooling stops at the first. If the second is likelier, colder
// returns a learner that is forced down to it.
func (o *outcome) colder() *learner {
	var heats []*hyper
	for _, s := range o.sets {
		if s.heat.value > math.Log(jumpy) || s.heat.value > 1 && (s.sparse() || s.count < safeTerms) {
			heats, s.heat.lo = append(heats, &s.heat), 0
		}
	}
	if heats == nil {
		return nil
	}
	prior := slices.DeleteFunc(slices.Clone(o.hypers), func(h *hyper) bool { return slices.Contains(heats, h) })
	settings, least := o.settings(), o.cost-advantage
	var rival *learner
	for _, drop := range []float64{4, 12, 36} {
		for _, h := range heats {
			h.value = max(h.value-drop, 0)
		}
		o.choose(prior)
		if cost := o.choose(o.hypers); cost < least {
			least, rival = cost, o.clone()
			for _, s := range rival.sets {
				s.forced = s.heat.value
			}
		}
		o.restore(settings)
	}
	o.score()
	return rival
}

// solverError is the relative error that a good solver leaves.
const solverError = 1e-13

// distrust raises the noise once more, for the bands, where the residuals are far
// too small for a measurement. The data then come from a solver, whose error is
// smooth, so the model has absorbed most of it. It is taken to be well above
// what shows and, unless its drift is known, no less than a good solver leaves.
func (l *learner) distrust() {
	const computed, most = 1e-9, 10
	for _, s := range l.sets {
		h := &s.heat
		switch {
		case s.drift.size > 0:
			h.value += math.Log(most)
		case s.relative() < computed && !s.Loss:
			h.value = max(h.value+min(h.value, math.Log(most)), math.Log(solverError*s.signal/math.Sqrt(float64(s.count))))
		default:
			continue
		}
		h.lo, h.hi = max(h.lo, h.value), max(h.hi, h.value)
	}
}
