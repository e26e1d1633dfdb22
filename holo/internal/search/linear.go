package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/internal/lsq"
	"github.com/holode/holode/internal/vec"
)

// A linear is the problem with its residuals linearised. That makes the posterior
// Gaussian, and gives the evidence for any prior and noise without solving again.
type linear struct {
	// Whole counts the values that the panels leave out. A run does not, since no
	// step can change them.
	Whole bool

	weights []weights // of each set
	merged  bool      // its classes into one, which holds for those weights alone

	rows     []float64 // few that say all that the sets' own do
	class    []int     // of each, with those of the sets one after another
	origin   []float64 // theta, with every feature's at zero
	features []float64 // what those added to the parameters

	design []float64      // each row's derivatives by theta, and its residual at the origin
	terms  []*prior.Terms // that it holds, by their first

	// The triangle's leading block is the square root of the posterior's precision.
	widths, trust []float64 // of theta, and the inverse size of each class
	triangle      *lsq.Triangle
}

// Weights are those of a set's classes under a noise, at the level 1.
type weights struct {
	noise     likelihood.Noise
	trust     []float64 // the inverse size of each
	own, rest float64   // Σ ln of the variance, over the residuals and over the values left out
}

// follow brings the weights up to date with the set's noise, and reports whether they changed.
func (w *weights) follow(set *Set) bool {
	if w.trust != nil && w.noise.Alike(&set.Noise) {
		return false
	}
	w.noise, w.trust, w.own, w.rest = set.Noise, set.Variances(make([]float64, 0, len(set.Classes)), &set.Noise), 0, 0
	for k, c := range set.Classes {
		w.own += w.rest
		w.rest, w.trust[k] = float64(c.Count)*math.Log(w.trust[k]), 1/math.Sqrt(w.trust[k])
	}
	return true
}

// linearise brings the sets up to date with the model.
func (s *State) linearise(ctx context.Context) error {
	params, margin := s.Prior.Params(s.Prior.Theta())
	if !(margin > 0) {
		return errors.New("a function that has to be positive is not")
	}
	for _, set := range s.Sets {
		if err := set.linearise(ctx, s.Prior, params, s.stride); err != nil {
			return err
		}
	}
	s.linear = linear{}
	return nil
}

// begin takes the features out of the model, so that they are free to move.
func (s *State) begin() {
	s.origin, s.features = s.Prior.Theta(), make([]float64, s.Prior.Size())
	for at, part := range s.Prior.Parts {
		if theta, n := s.origin[at.Term:][:part.Count], len(part.Coef)/part.Count; part.Moves() {
			own := s.features[at.Param:][:n]
			vec.Combine(own, own, 1, theta, part.Coef, n)
			clear(theta)
		}
	}
	s.weights, s.triangle = make([]weights, len(s.Sets)), lsq.New(len(s.origin)+1)
}

// fork is [State.Clone] for a state that has been scored, and keeps its linear problem.
func (s *State) fork() *State {
	c := s.Clone()
	c.linear = s.linear
	c.weights, c.design, c.terms = slices.Clone(s.weights), slices.Clone(s.design), slices.Clone(s.terms)
	c.widths, c.trust, c.triangle = nil, nil, lsq.New(s.triangle.N)
	return c
}

// reduce sets up the problem from the sets' rows. Merging their classes leaves the fewest.
func (s *State) reduce(merge bool) {
	first, n := 0, s.Prior.Size()+1
	s.merged, s.rows, s.class = merge, nil, nil
	for k, set := range s.Sets {
		trust, alike := s.weights[k].trust, make([][]int, len(set.Classes)) // the rows that are scaled as one
		for i, class := range set.Class {
			if merge {
				class = 0
			}
			alike[class] = append(alike[class], i)
		}
		if !merge {
			s.rows = slices.Grow(s.rows, min(len(set.rows), len(alike)*n*n))
		}
		for class, rows := range alike {
			s.rows = condense(s.rows, len(rows), n, func(dst []float64, i int) {
				floats.ScaleTo(dst, trust[set.Class[rows[i]]]/trust[class], set.rows[rows[i]*n:][:n])
			})
			for range min(len(rows), n) {
				s.class = append(s.class, first+class)
			}
		}
		first += len(set.Classes)
	}
	last := len(s.origin)
	s.design, s.terms = make([]float64, len(s.class)*(last+1)), make([]*prior.Terms, last)
	for i := range s.class {
		row := s.rows[i*n:][:n]
		s.design[i*(last+1)+last] = row[n-1] - floats.Dot(row[:n-1], s.features)
	}
}

// condense appends to few the m rows of length n that row sets or, if they are more, n that
// make the same least-squares problem.
func condense(few []float64, m, n int, row func(dst []float64, i int)) []float64 {
	if m <= n {
		few = append(few, make([]float64, m*n)...)
		for i := range m {
			row(few[len(few)-(m-i)*n:][:n], i)
		}
		return few
	}
	t := lsq.New(n)
	for i := range m {
		row(t.Next(), i)
	}
	t.Fold()
	return append(few, t.R...)
}

// chain brings the design up to date with the terms of a part.
func (l *linear) chain(at prior.Place, part *prior.Part) {
	if l.terms[at.Term] != part.Terms {
		l.terms[at.Term] = part.Terms
		chain(l.design, l.rows, len(l.class), at, part)
	}
}

// chain turns m rows of derivatives by the parameters into derivatives by a part's terms.
func chain(dst, rows []float64, m int, at prior.Place, part *prior.Part) {
	n := len(part.Coef) / part.Count
	for i := range m {
		from, to := rows[i*(len(rows)/m)+at.Param:][:n], dst[i*(len(dst)/m)+at.Term:][:part.Count]
		for k := range to {
			to[k] = floats.Dot(from, part.Coef[k*n:][:n])
		}
	}
}

// Score computes the posterior under the hypers as they stand, and returns −2
// times the logarithm of their own posterior probability.
func (s *State) Score() (cost float64) {
	if s.triangle == nil {
		s.begin()
	}
	s.widths, cost = s.Prior.Widths(s.widths[:0])
	s.trust = s.trust[:0]
	changed := false
	for k, set := range s.Sets {
		w, level := &s.weights[k], set.Noise.Level.Value
		changed = w.follow(set) || changed
		s.trust = append(s.trust, w.trust...)
		floats.Scale(math.Exp(-level), s.trust[len(s.trust)-len(w.trust):])
		cost += w.own + 2*level*float64(len(set.Class)) + set.Volume + set.Cost(&set.Noise)
		if last := s.trust[len(s.trust)-1]; s.Whole {
			cost += w.rest + 2*level*float64(set.Count-len(set.Class)) + set.Rest*last*last
		}
	}
	if s.design == nil || changed && s.merged {
		s.reduce(s.design == nil)
	}
	for at, part := range s.Prior.Parts {
		s.chain(at, part)
	}
	n, t := len(s.widths), s.triangle
	t.Reset()
	for k, width := range s.widths {
		t.R[k*(n+2)], t.R[k*(n+1)+n] = 1/width, s.origin[k]/width
	}
	for i, class := range s.class {
		floats.ScaleTo(t.Next(), s.trust[class], s.design[i*(n+1):][:n+1])
	}
	t.Fold()
	shrunk := 1.0 // the volume of the prior over that of the posterior, or a factor of it
	for k, width := range s.widths {
		if shrunk *= math.Abs(width * t.At(k, k)); shrunk > 1e100 {
			cost, shrunk = cost+2*math.Log(shrunk), 1
		}
	}
	if cost += 2*math.Log(shrunk) + s.least(); math.IsNaN(cost) {
		return math.Inf(1)
	}
	return cost
}

// The next methods read the posterior that the last call of Score computed.

// least returns the sum of the squared residuals and prior terms at the mean.
func (l *linear) least() float64 { return math.Pow(l.triangle.R[len(l.triangle.R)-1], 2) }

// Mean returns the posterior mean of theta.
func (l *linear) Mean() []float64 {
	back := l.triangle.Solution()
	return floats.SubTo(back, l.origin, back)
}

// Deviations yields independent standard deviations of theta, each in place of the last.
func (l *linear) Deviations(yield func(int, []float64) bool) {
	deviation := make([]float64, len(l.widths))
	for k := range deviation {
		clear(deviation)
		deviation[k] = 1
		l.triangle.Solve(deviation[:k+1])
		if !yield(k, deviation) {
			return
		}
	}
}

func (l *linear) determined() []float64 {
	share := slices.Repeat([]float64{1}, len(l.widths))
	for _, deviation := range l.Deviations {
		floats.Div(deviation, l.widths)
		for k, v := range deviation {
			share[k] = max(0, share[k]-v*v)
		}
	}
	return share
}
