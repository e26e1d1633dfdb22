package holo

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
)

// knotted returns a learner with knots and a feature in each function whose
// series falls slowly, or nil if there is no such function.
func (o *outcome) knotted() (rival *learner) {
	const (
		slow   = 0.45 // a ratio between terms at which more degrees stop paying
		enough = 7    // the determined terms that it takes to locate a feature
	)
	l, determined := o.clone(), o.determined()
	for _, u := range l.unknowns {
		count := floats.Sum(determined[:len(u.theta)])
		determined = determined[len(u.theta):]
		if u.feature == nil && u.Size == 0 && u.MaxSize >= knotDegree+knotPieces && count > enough && u.decay.ratio() > slow {
			u.addKnots()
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
		if u.feature != nil && o.steps == 0 {
			o.place(u)
		}
	}
	if o.choose(o.all) > o.cost-worthwhile {
		o.restore(settings)
		o.cost = o.score()
		return nil
	}
	o.setTheta(o.mean())
	if o.linearise(ctx) == nil {
		o.lastGain = math.Inf(1)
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

// place moves the feature of u to the best of a grid of places and widths, which
// choose alone could not find.
func (lin *linear) place(u *unknown) {
	f, least := u.feature, math.Inf(1)
	series := []*hyper{&u.decay.size, &u.decay.rate, &f.size, &f.rate}
	best := lin.settings()
	for _, width := range []float64{0.04, 0.1} {
		for centre := width / 2; centre < 1; centre += width {
			f.centre.value, f.logWidth.value = centre, math.Log(width)
			cost := lin.score()
			for _, h := range series {
				cost = lin.descend(h, h.step, cost)
			}
			if cost < least {
				least, best = cost, lin.settings()
			}
		}
	}
	lin.restore(best)
}
