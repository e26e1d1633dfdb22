// Package posterior says how far a model may be off.
//
// No single prior can be trusted where the data say little, so the posterior is a
// mixture over priors and noises, each weighted by its evidence. Under each of them
// it is Gaussian. All are written along the same axes, those of the mixture as a
// whole, and taken to be independent along them; that keeps every variance exact.
package posterior

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/holo/internal/search"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/lsq"
	"github.com/holode/holode/internal/vec"
)

// Negligible is a weight that a 95% band may miss.
const Negligible = 0.005

// An Axis is one independent way in which a model may be off. The root mean square
// change along it is Size times the Direction of each name's parameters.
type Axis struct {
	Size      float64              `json:"size"`
	Direction map[string][]float64 `json:"direction"`
}

// Of returns the posterior about the model of a state.
func Of(s *search.State) (axes []Axis, mixture Mixture) {
	n := s.Prior.Size()
	// Each Gaussian has a column for each independent deviation of the unknowns' values,
	// and one for the offset of their mean.
	var gaussians [][]float64
	moment, model, sum := lsq.New(n), s.Prior.Values(make([]float64, n), s.Prior.Theta()), 0.0
	draw(s, func(c *search.State, weight float64) {
		last := len(s.Determined)
		g := make([]float64, n*(last+1))
		add := func(column int, row []float64) {
			for j, v := range row {
				g[j*(last+1)+column], row[j] = v, v*math.Sqrt(weight)
			}
		}
		for i, theta := range c.Deviations {
			add(i, c.Prior.Values(moment.Next(), theta))
		}
		offset := c.Prior.Values(moment.Next(), c.Mean())
		add(last, floats.SubTo(offset, offset, model))
		gaussians, mixture, sum = append(gaussians, g), append(mixture, Part{Weight: weight}), sum+weight
	})
	moment.Fold()
	var svd mat.SVD
	var vectors mat.Dense
	if finite.FirstNot(moment.R) >= 0 || !svd.Factorize(mat.NewDense(n, n, moment.R), mat.SVDThinV) {
		return nil, nil
	}
	svd.VTo(&vectors)
	sizes, along := svd.Values(nil), make([]float64, len(s.Determined)+1)
	for j := 0; j < n && sizes[j] > 1e-15*sizes[0]; j++ {
		v, axis := mat.Col(nil, j, &vectors), Axis{sizes[j], map[string][]float64{}}
		for k, g := range gaussians {
			vec.Combine(along, nil, 1/axis.Size, v, g, len(along))
			p, last := &mixture[k], len(along)-1
			p.Mean, p.Spread = append(p.Mean, along[last]), append(p.Spread, math.Sqrt(floats.Dot(along[:last], along[:last])))
		}
		for _, u := range s.Prior {
			axis.Direction[u.Name], v = u.Change(v), v[u.Size():]
		}
		axes = append(axes, axis)
	}
	for k := range mixture {
		mixture[k].Weight /= sum
	}
	return axes, mixture
}

// draw visits the Gaussians of each account of the data, with weights that add up to about 1.
func draw(s *search.State, visit func(c *search.State, weight float64)) {
	const draws, forgotten = 32, 8
	// With no values to spare, nothing shows that the function is as simple as the
	// simplest of the many that fit. So some draws come from the prior as it was.
	share, spare := 1.0, -floats.Sum(s.Determined)
	for _, set := range s.Sets {
		values := float64(len(set.R))
		if set.Sparse && set.Relative() > likelihood.Computed { // a third go to telling its noise from a misfit
			values *= 2. / 3
		}
		spare += values
	}
	for k := 0; spare < 2 && k < forgotten; k++ {
		plain := s.Clone()
		plain.Prior.Forget((float64(k) + 0.5) / forgotten)
		plain.Score()
		visit(plain, 1./draws)
		share -= 1. / draws
	}
	// An account that the search has not taken may owe its lead to the linearisation.
	odds := func(c *search.State) float64 { return math.Exp(min(c.Evidence()-s.Evidence(), search.Clear)) }
	accounts, random, total := s.Accounts(), rand.New(rand.NewPCG(1, 2)), 0.0
	for _, c := range accounts {
		total += odds(c)
	}
	for _, c := range accounts {
		if weight := share * odds(c) / total; weight >= Negligible {
			count := math.Ceil(draws * weight)
			walk(c.Clone(), int(count), random, func(c *search.State) { visit(c, weight/count) })
		}
	}
}

// walk visits so many draws of the hypers, by a Metropolis walk whose steps adapt so
// that about a third are accepted.
func walk(s *search.State, draws int, random *rand.Rand, visit func(*search.State)) {
	const (
		sweeps = 3 // between draws
		// A solver's error is mostly of the low orders, which the model absorbs, so it is
		// larger than what shows by about this factor.
		hidden = 4
	)
	widths, places := s.Prior.Hypers()
	hypers := slices.Concat(widths, places)
	for _, set := range s.Sets {
		noise, relative := &set.Noise, max(set.Relative(), set.Share(set.Noise.Level.Value))
		if !set.Given && !set.Loss && (relative < likelihood.Computed || relative < likelihood.Numerical && (noise.Kind == likelihood.Smooth || noise.Level.Value > 1)) {
			noise.Level.Value += math.Log(hidden)
		} else {
			hypers = append(append(hypers, &noise.Level), noise.Hypers()...)
		}
	}
	hypers = slices.DeleteFunc(hypers, func(h *prior.Hyper) bool { return h.Step == 0 })
	s.Prior.Hedge()
	last := s.Score()
	for sweep := range draws * sweeps {
		for _, h := range hypers {
			from, cost := h.Value, math.Inf(1)
			h.Value += h.Step * random.NormFloat64()
			if h.Lo <= h.Value && h.Value <= h.Hi {
				cost = s.Score()
			}
			if cost < last+2*random.ExpFloat64() {
				last, h.Step = cost, h.Step*1.2
			} else {
				h.Value, h.Step = from, h.Step/1.1
			}
		}
		if sweep%sweeps == sweeps-1 {
			s.Score()
			visit(s)
		}
	}
}
