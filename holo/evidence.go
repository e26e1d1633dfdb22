package holo

import "math"

// choose moves the hypers to the nearest peak of the evidence, one at a time
// with shrinking steps, and returns the cost there.
func (lin *linear) choose(hypers []*hyper) float64 {
	lin.clamp()
	best := lin.score()
	for _, scale := range []float64{1, 1. / 3, 1. / 9} {
		for sweep, before := 0, math.Inf(1); sweep < 10 && best < before-0.3; sweep++ {
			before = best
			for _, h := range hypers {
				best = lin.descend(h, scale*h.step, best)
			}
		}
	}
	return lin.score()
}

// descend walks one hyper downhill from the cost best, and returns the new cost.
func (lin *linear) descend(h *hyper, step, best float64) float64 {
	for moved := false; ; {
		from := h.value
		if h.value = min(max(from+step, h.lo), h.hi); h.value != from {
			if cost := lin.score(); cost < best {
				best, moved = cost, true
				continue
			}
		}
		if h.value = from; moved || step < 0 {
			return best
		}
		step = -step
	}
}

// clamp brings the hypers within their bounds.
func (l *learner) clamp() {
	for _, h := range l.all {
		h.value = min(max(h.value, h.lo), h.hi)
	}
}

// settings returns the values of the hypers.
func (l *learner) settings() []float64 {
	values := make([]float64, len(l.all))
	for k, h := range l.all {
		values[k] = h.value
	}
	return values
}

func (l *learner) restore(settings []float64) {
	for k, h := range l.all {
		h.value = settings[k]
	}
}
