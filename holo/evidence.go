package holo

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/lsq"
)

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

// modes returns the uncertainty of the current model. No single prior can be
// trusted where the data say little, so it averages the posterior over priors,
// drawn by their evidence in a Metropolis walk with a fixed seed.
func (lin *linear) modes() []mode {
	const draws, sweepsPerDraw = 32, 3
	defer lin.restore(lin.settings())
	n := lin.size()
	model := lin.values(make([]float64, n), lin.theta())
	moment, row := lsq.New(n), make([]float64, n)
	random := rand.New(rand.NewPCG(1, 2))
	steps := make([]float64, len(lin.all))
	for k, h := range lin.all {
		steps[k] = h.step
	}
	cost := lin.score()
	var blocks [][]float64
	var sizes []float64
	for range draws {
		for range sweepsPerDraw {
			for k, h := range lin.all {
				cost = lin.wander(h, &steps[k], cost, random)
			}
		}
		lin.score()
		deviations := lin.deviations()
		m := len(deviations) + 1
		block := make([]float64, m*n)
		for i := range m {
			if i < len(deviations) {
				lin.values(row, floats.MulTo(deviations[i], deviations[i], lin.widths))
			} else {
				floats.Sub(lin.values(row, lin.mean()), model)
			}
			for j, v := range row {
				block[j*m+i] = v / math.Sqrt(draws)
			}
		}
		blocks, sizes = append(blocks, block), append(sizes, floats.Norm(block, 2))
	}
	// A band is a quantile, which a few very wide draws move far less than they
	// move the variance. The factor is calibrated by verify.BandCoverage.
	limit := 1.4 * median(slices.Clone(sizes))
	for k, block := range blocks {
		floats.Scale(min(1, limit/sizes[k]), block)
		moment.Fold(block)
	}
	var modes []mode
	for row := range slices.Chunk(moment.R, n) {
		if m := lin.mode(row); m.Size > 0 {
			modes = append(modes, m)
		}
	}
	return modes
}

// wander proposes a change of one hyper, and returns the cost after accepting or
// rejecting it. It adapts the step so that about a third are accepted.
func (lin *linear) wander(h *hyper, step *float64, cost float64, random *rand.Rand) float64 {
	from, allowed := h.value, cost+2*random.ExpFloat64()
	if h.value += *step * random.NormFloat64(); h.lo <= h.value && h.value <= h.hi {
		if next := lin.score(); next < allowed {
			*step *= 1.2
			return next
		}
	}
	h.value, *step = from, *step/1.1
	return cost
}

// mode turns a deviation of the values at the sites into one of the parameters.
func (l *learner) mode(deviation []float64) mode {
	m := mode{Direction: map[string][]float64{}}
	for _, u := range l.unknowns {
		part := deviation[:u.size()]
		if size := floats.Norm(part, math.Inf(1)); size > 0 {
			m.Size, m.Direction[u.Name] = max(m.Size, size/u.unit()), u.space.coefficients(part)
		}
		deviation = deviation[u.size():]
	}
	for _, direction := range m.Direction {
		floats.Scale(1/m.Size, direction)
	}
	return m
}
