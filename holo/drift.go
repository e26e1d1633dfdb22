package holo

import (
	"math"
	"slices"

	"github.com/holode/holode/internal/finite"
)

// A drift is an error that is smooth in X, as a solver's is. It shows no scatter,
// and a fit that took it for independent noise would bend the model to follow it.
//
// A panel's k-th residual is the part of a column along its k-th orthogonal
// polynomial, so a drift adds a standard deviation to it that falls geometrically.
type drift struct{ size, ratio float64 }

// pivot is the order at which a drift has its size. A model absorbs the lower
// orders, so this is about where the size shows.
const pivot = 8

// spread returns the factor by which the drift raises the noise of a residual
// of the given order. A negative order stands for a row outside the panels.
func (d drift) spread(order int) float64 {
	if order < 0 || d.size == 0 {
		return 1
	}
	extra := d.size * math.Pow(d.ratio, float64(order-pivot))
	return math.Sqrt(1 + extra*extra)
}

// orders returns the order of each residual.
func (s *dataset) orders() (orders []int) {
	for _, p := range s.panels {
		for _, c := range p.columns {
			for k := range c.target {
				orders = append(orders, k)
			}
		}
	}
	count, _ := s.size()
	return append(orders, slices.Repeat([]int{-1}, count-len(orders))...)
}

// mayDrift reports whether the data look computed rather than measured.
func (s *set) mayDrift() bool {
	given := slices.ContainsFunc(s.noise, func(n noise) bool { return n.source == FromErrors })
	return s.panels != nil && !s.Loss && !s.Exact && !given && s.relative() < maxDrift
}

// maxDrift is the largest drift, over the size of the values.
const maxDrift = 1e-7

// drifting returns a learner that starts over with a drift in its computed data,
// or nil if the evidence of the linearised problem is against one.
func (o *outcome) drifting() *learner {
	if !slices.ContainsFunc(o.sets, (*set).mayDrift) {
		return nil
	}
	l := o.clone()
	l.r, l.jac = o.r, o.jac
	l.listHypers()
	prior := slices.Clone(l.hypers)
	trials := make([]*decay, len(l.sets))
	for k, s := range l.sets {
		if s.count, s.heat.lo = o.sets[k].count, 0; s.mayDrift() {
			d := new(newDecay(1e-12*s.signal, 0.5))
			d.size.width, d.size.hi = 5, math.Log(maxDrift*s.signal)
			d.rate.lo = -1
			trials[k], l.hypers = d, append(l.hypers, &d.size, &d.rate)
		}
	}
	l.all = slices.Concat(l.hypers, l.places)
	lin := l.linear(trials...)

	// The evidence has one peak where the model follows the drift, and another
	// where it does not. Coming from a large drift finds the second.
	for k, d := range trials {
		if d != nil {
			d.size.value = l.sets[k].heat.value + 4
		}
	}
	for _, h := range prior {
		if finite.Is(h.width) {
			h.value = h.mean
		}
	}
	lin.choose(prior)
	cost := lin.choose(l.hypers)
	if cost > o.cost-advantage {
		return nil
	}
	rival := o.afresh(0)
	for k, d := range trials {
		if d != nil {
			rival.sets[k].drift = drift{math.Exp(d.size.value - l.sets[k].heat.value), d.ratio()}
		}
	}
	return rival
}

// try lowers the weights of a data set's rows for a drift, and returns its cost.
func (lin *linear) try(weights []float64, set int, d drift) (cost float64) {
	for i, order := range lin.orders {
		if lin.owner[i] == set {
			spread := d.spread(order)
			weights[i], cost = weights[i]/spread, cost+2*math.Log(spread)
		}
	}
	return cost
}
