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

// reduce sets up the problem from the sets' rows, for their kinds of noise.
func (s *State) reduce() {
	first, n := 0, s.Prior.Size()+1
	for _, set := range s.Sets {
		alike := make([][]int, len(set.Classes)) // the rows whose noise has one size
		for i, k := range set.Class {
			if set.Noise.Kind == likelihood.Plain {
				k = 0
			}
			alike[k] = append(alike[k], i)
		}
		s.rows = slices.Grow(s.rows, min(len(set.rows), len(alike)*n*n))
		for k, rows := range alike {
			s.rows = condense(s.rows, set.rows, rows, n)
			s.class = append(s.class, slices.Repeat([]int{first + k}, min(len(rows), n))...)
		}
		first += len(set.Classes)
	}
	s.origin = s.Prior.Theta()
	last := len(s.origin)
	s.design, s.terms = make([]float64, len(s.class)*(last+1)), make([]*prior.Terms, last)
	for i, r := range column(s.rows, n) {
		s.design[i*(last+1)+last] = r
	}
	for at, part := range s.Prior.Parts {
		s.chain(at, part)
		if theta := s.origin[at.Term:][:part.Count]; part.Moves() {
			for row := range slices.Chunk(s.design, last+1) {
				row[last] -= floats.Dot(row[at.Term:][:part.Count], theta)
			}
			clear(theta)
		}
	}
}

// condense appends to few some rows of a matrix with n columns or, if there are more, n that
// make the same least-squares problem.
func condense(few, matrix []float64, rows []int, n int) []float64 {
	if len(rows) <= n {
		for _, i := range rows {
			few = append(few, matrix[i*n:][:n]...)
		}
		return few
	}
	t := lsq.New(n)
	for _, i := range rows {
		copy(t.Next(), matrix[i*n:])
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
		s.reduce()
		s.triangle = lsq.New(len(s.origin) + 1)
	}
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
	n, t := len(s.widths), s.triangle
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
	n := len(l.widths)
	all = slices.AppendSeq(make([][]float64, 0, n+1), slices.Chunk(make([]float64, n*n), n))
	for k, deviation := range all {
		deviation[k] = 1
		l.triangle.Solve(deviation[:k+1])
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
