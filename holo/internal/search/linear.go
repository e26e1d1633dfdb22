package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/internal/lsq"
)

// A linear is the problem with its residuals linearised. That makes the posterior
// Gaussian, and gives the evidence for any prior and noise without solving again.
type linear struct {
	// Whole counts the values that the panels leave out. A run does not, since no
	// step can change them.
	Whole bool

	rows   []float64 // few that say all that the sets' own do
	class  []int     // of each, with those of the sets one after another
	origin []float64 // theta, with every feature's at zero

	design []float64      // each row's derivatives by theta, and its residual at the origin
	terms  []*prior.Terms // that it holds, by their first

	// The triangle's leading block is the square root of the posterior's precision.
	widths, trust []float64 // of theta, and the inverse size of each class
	triangle      *lsq.Triangle
}

func (s *State) linearise(ctx context.Context) error {
	theta := s.Prior.Theta()
	params, margin := s.Prior.Params(theta)
	if !(margin > 0) {
		return errors.New("a function that has to be positive is not")
	}
	l, first, n := linear{origin: theta, terms: make([]*prior.Terms, len(theta))}, 0, len(params)+1
	for _, set := range s.Sets {
		if err := set.linearise(ctx, s.Prior, params); err != nil {
			return err
		}
		folded := make([]*lsq.Triangle, len(set.Classes)) // of those that have more rows than columns
		for i, k := range set.Class {
			if set.Classes[k].Count <= n {
				l.rows, l.class = append(l.rows, set.rows[i*n:][:n]...), append(l.class, first+k)
				continue
			} else if folded[k] == nil {
				folded[k] = lsq.New(n)
			}
			copy(folded[k].Next(), set.rows[i*n:])
		}
		for k, t := range folded {
			if t != nil {
				t.Fold()
				l.rows, l.class = append(l.rows, t.R...), append(l.class, slices.Repeat([]int{first + k}, n)...)
			}
		}
		first += len(set.Classes)
	}
	width := len(theta) + 1
	l.design = make([]float64, len(l.class)*width)
	for i, r := range column(l.rows, n) {
		l.design[i*width+len(theta)] = r
	}
	for at, part := range s.Prior.Parts {
		l.chain(at, part)
		if part.Moves() {
			for row := range slices.Chunk(l.design, width) {
				row[len(theta)] -= floats.Dot(row[at.Term:][:part.Count], theta[at.Term:][:part.Count])
			}
			clear(theta[at.Term:][:part.Count])
		}
	}
	s.linear = l
	return nil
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
	s.widths, cost = s.Prior.Widths(s.widths[:0])
	s.trust = s.trust[:0]
	for _, set := range s.Sets {
		first, level, last, log := len(s.trust), math.Exp(2*set.Noise.Level.Value), 0.0, 0.0
		s.trust = set.Variances(s.trust, &set.Noise)
		for k, c := range set.Classes {
			if v := level * s.trust[first+k]; v != last {
				last, log = v, math.Log(v)
			}
			if s.Whole || k < len(set.Classes)-1 {
				cost += float64(c.Count) * log
			}
			s.trust[first+k] = 1 / math.Sqrt(last)
		}
		if s.Whole {
			cost += set.Rest / last
		}
		cost += set.Volume + set.Cost(&set.Noise)
	}
	for at, part := range s.Prior.Parts {
		s.chain(at, part)
	}
	n := len(s.widths)
	if s.triangle == nil {
		s.triangle = lsq.New(n + 1)
	}
	t := s.triangle
	t.Reset()
	for k, width := range s.widths {
		t.R[k*(n+2)], t.R[k*(n+1)+n] = 1/width, s.origin[k]/width
	}
	for i, class := range s.class {
		floats.ScaleTo(t.Next(), s.trust[class], s.design[i*(n+1):][:n+1])
	}
	t.Fold()
	for k, width := range s.widths {
		cost += 2 * math.Log(math.Abs(width*t.At(k, k)))
	}
	if cost += s.least(); math.IsNaN(cost) {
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

// Deviations returns independent standard deviations of theta.
func (l *linear) Deviations() (all [][]float64) {
	for k := range l.widths {
		all = append(all, make([]float64, len(l.widths)))
		all[k][k] = 1
		l.triangle.Solve(all[k][:k+1])
	}
	return all
}

func (l *linear) determined() []float64 {
	share := slices.Repeat([]float64{1}, len(l.widths))
	for _, deviation := range l.Deviations() {
		floats.Div(deviation, l.widths)
		for k, v := range deviation {
			share[k] = max(0, share[k]-v*v)
		}
	}
	return share
}
