package holo

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/lsq"
)

// modes returns the uncertainty of the current model. No single prior can be
// trusted where the data say little, so it averages the posterior over priors,
// drawn by their evidence in a Metropolis walk with a fixed seed. The constants
// here and in caution are calibrated by verify.BandCoverage.
func (lin *linear) modes() []mode {
	const draws, sweepsPerDraw = 32, 3
	defer lin.restore(lin.settings())
	caution, model := lin.caution(), lin.values(make([]float64, lin.size()), lin.theta())
	random := rand.New(rand.NewPCG(1, 2))
	steps := make([]float64, len(lin.all))
	for k, h := range lin.all {
		steps[k] = h.step
	}
	var blocks [draws][]float64
	var sizes [draws]float64
	cost := lin.score()
	for d := range draws {
		for range sweepsPerDraw {
			for k, h := range lin.all {
				cost = lin.wander(h, &steps[k], cost, random)
			}
		}
		drawn := lin.settings()
		for h, extra := range caution {
			h.value += extra
		}
		blocks[d] = lin.spread(model)
		sizes[d] = floats.Norm(blocks[d], 2)
		lin.restore(drawn)
	}

	// A band is a quantile, which a few very wide draws move far less than they
	// would move the variance. So none counts for more than the median draw.
	moment, limit := lsq.New(len(model)), median(slices.Clone(sizes[:]))
	for d, block := range blocks {
		floats.Scale(min(1, limit/sizes[d])/math.Sqrt(draws), block)
		moment.Fold(block)
	}
	var modes []mode
	for row := range slices.Chunk(moment.R, len(model)) {
		if m := lin.mode(row); m.Size > 0 {
			modes = append(modes, m)
		}
	}
	return modes
}

// caution returns how much to add to the logarithm of each series' size. Data
// that resolve only two or three terms cannot show that a function is rougher
// than the prior thinks, so its prior is then widened up to threefold. A series
// that falls slowly stands in for something that it cannot resolve, and is widened
// by the odds of its ratio, up to fourfold.
func (lin *linear) caution() map[*hyper]float64 {
	const few, most, roughest = 4.3, 3, 4
	extra := map[*hyper]float64{}
	for _, u := range lin.unknowns {
		for _, d := range u.decays() {
			extra[&d.size] = min(max(d.rate.value, 0), math.Log(roughest))
		}
	}
	defer lin.restore(lin.settings())
	for _, h := range lin.hypers {
		if finite.Is(h.width) {
			h.value = h.mean
		}
	}
	lin.score()
	resolved := lin.determined()
	for _, u := range lin.unknowns {
		if h := &u.decay.size; slices.Contains(lin.hypers, h) {
			extra[h] = max(extra[h], math.Log1p((most-1)/(1+math.Pow(floats.Sum(resolved[:len(u.theta)])/few, 6))))
		}
		resolved = resolved[len(u.theta):]
	}
	return extra
}

// spread returns how the posterior lies about the values of the model at the
// sites: a row for each independent deviation and one for the offset of its mean,
// stored column by column.
func (lin *linear) spread(model []float64) []float64 {
	lin.score()
	deviations := lin.deviations()
	m := len(deviations) + 1
	block, row := make([]float64, m*len(model)), make([]float64, len(model))
	for i := range m {
		if i < len(deviations) {
			lin.values(row, floats.MulTo(deviations[i], deviations[i], lin.widths))
		} else {
			floats.Sub(lin.values(row, lin.mean()), model)
		}
		for j, v := range row {
			block[j*m+i] = v
		}
	}
	return block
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
