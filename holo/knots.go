package holo

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// maxFeatures is the most features that a function gets.
const maxFeatures = 2

// knotted returns a learner with so many features in each function that has
// fewer and a series that falls slowly, or nil if there is no such function.
func (o *outcome) knotted(features int) (rival *learner) {
	const (
		slow   = 0.45 // a ratio between terms at which more degrees stop paying
		enough = 3    // the determined terms that it takes for each feature, and for the rest
	)
	l, determined := o.clone(), o.determined()
	for _, u := range l.unknowns {
		count := floats.Sum(determined[:len(u.theta)])
		determined = determined[len(u.theta):]
		rough := slices.ContainsFunc(u.decays(), func(d *decay) bool { return d.ratio() > slow })
		for rough && len(u.features) < features && u.MaxSize >= knotDegree+knotPieces && count > float64(enough*(features+1)) {
			u.addFeature()
			rival = l
		}
	}
	return rival
}

// moveFeatures looks for better places for the features. The old coefficients
// mean nothing at a new place, so the model then jumps to the posterior mean and
// is linearised again.
func (o *outcome) moveFeatures(ctx context.Context) error {
	const worthwhile = 2
	if o.places == nil {
		return nil
	}
	settings, theta := o.settings(), o.theta()
	for _, u := range o.unknowns {
		// Each feature is placed given the others, and all but the last once more.
		for k := 0; o.steps == 0 && k < 2*len(u.features)-1; k++ {
			o.place(u, u.features[(k+len(u.features)-1)%len(u.features)])
		}
	}
	if o.choose(o.all) > o.cost-worthwhile {
		o.restore(settings)
		o.cost = o.score()
		return nil
	}
	o.setTheta(o.mean())
	if o.linearise(ctx) == nil {
		o.lastGain, o.record = math.Inf(1), math.Inf(1)
	} else {
		o.restore(settings)
		o.setTheta(theta)
		if err := o.linearise(ctx); err != nil {
			return err
		}
	}
	o.linear = o.learner.linear()
	o.reheat()
	o.cool()
	o.cost = o.choose(o.hypers)
	return nil
}

// place moves a feature of u to where the evidence is best, which choose alone
// could not find. It screens a grid of places and widths, each time supposing
// that the rest of the function is smooth, and polishes the best few.
func (lin *linear) place(u *unknown, f *feature) {
	const smoothRate, finalists = -1.5, 4
	type candidate struct {
		cost     float64
		settings []float64
	}
	var all []candidate
	for _, width := range []float64{0.04, 0.08, 0.16} {
		for centre := width / 2; centre < 1; centre += width {
			f.centre.value, f.logWidth.value = centre, math.Log(width)
			u.decay.size.value, u.decay.rate.value, f.size.value, f.rate.value = u.decay.size.mean, smoothRate, f.size.mean, f.rate.mean
			cost := lin.score()
			for _, h := range []*hyper{&f.rate, &u.decay.rate, &f.size, &u.decay.size, &f.rate} {
				cost = lin.descend(h, h.step, cost)
			}
			all = append(all, candidate{cost, lin.settings()})
		}
	}
	byCost := func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) }
	slices.SortFunc(all, byCost)
	for k := range finalists {
		lin.restore(all[k].settings)
		all[k].cost = lin.choose(lin.all)
		all[k].settings = lin.settings()
	}
	lin.restore(slices.MinFunc(all, byCost).settings)
}
