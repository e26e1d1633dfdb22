package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/holode/holode/internal/finite"
)

// A pair is a number of the real system with its place-mate in the complex one.
// Their arithmetic is independent, so the processor overlaps it.
type pair struct {
	x float64
	z complex128
}

func (p pair) times(q pair) pair { return pair{p.x * q.x, p.z * q.z} }
func (p pair) minus(q pair) pair { return pair{p.x - q.x, p.z - q.z} }

// inverse takes z in units of x, which is of the same order, if its square would be
// out of range.
func (p pair) inverse() pair {
	x, unit, re, im := 1/p.x, 1.0, real(p.z), imag(p.z)
	square := re*re + im*im
	if !(square > 1e-290 && square < 1e290) {
		unit, re, im = x, re*x, im*x
		square = re*re + im*im
	}
	scale := unit / square
	return pair{x, complex(re*scale, -im*scale)}
}

// factors are those of one lane. Each row is divided by its pivot.
type factors struct {
	*plan
	below, above []pair // the entries of lower and of upper
	inverses     []pair // of the pivots
}

func (f *factors) adopt(p *plan) {
	resize := func(s []pair, n int) []pair { return slices.Grow(s[:0], n)[:n] }
	*f = factors{p, resize(f.below, len(p.lower.Index)), resize(f.above, len(p.upper.Index)), resize(f.inverses, len(p.turns))}
}

// A scalarPencil takes one lane after another, each with pivots of its own.
type scalarPencil struct {
	diagonal *plan
	mass     []float64
	pivoting bool
	lanes    []factors
	work     []pair // by turn
}

func (s *scalarPencil) Reset() {
	for l := range s.lanes {
		s.lanes[l].adopt(s.diagonal)
	}
}

func (s *scalarPencil) Factor(ctx context.Context, a float64, b complex128, jacobian, units []float64) (singular bool, err error) {
	for l := range s.lanes {
		f, jacobian, stride := &s.lanes[l], jacobian[l:], len(s.lanes)
		s.factor(ctx, f, a, b, jacobian)
		if !s.pivoting || f.stable(units[l:], stride) {
			continue
		}
		p, err := newPlan(ctx, f.matrix, f.blocks, func(e int) float64 {
			return (a*s.mass[e] - jacobian[e*stride]) * units[int(f.matrix.Index[e])*stride+l]
		})
		if err != nil {
			return false, err
		}
		f.adopt(p)
		s.factor(ctx, f, a, b, jacobian)
		singular = singular || !f.stable(units[l:], stride)
	}
	return singular, ctx.Err()
}

// stable reports whether no pivot is zero or, in the units of the unknowns, small beside the rest of its row.
func (f *factors) stable(units []float64, stride int) bool {
	unit := func(turn int32) float64 { return units[int(f.columns[turn])*stride] }
	for k, inverse := range f.inverses {
		for e, to := f.upper.Span(k); e < to; e++ {
			u := f.above[e]
			if !((math.Abs(u.x)+math.Abs(real(u.z))+math.Abs(imag(u.z)))*unit(f.upper.Index[e]) < maxPivotRatio*unit(int32(k))) {
				return false
			}
		}
		if !finite.Is(inverse.x) {
			return false
		}
	}
	return true
}

func (s *scalarPencil) factor(ctx context.Context, f *factors, a float64, b complex128, jacobian []float64) {
	work, stride := s.work, len(s.lanes)
	clear(work)
	for block := range f.blocks.Rows() {
		first, end := f.blocks.Span(block)
		for k := first; k < end; k++ {
			for e, to := f.matrix.Span(int(f.blocks.Index[k])); e < to; e++ {
				m, j := s.mass[e], jacobian[e*stride]
				work[f.turns[f.matrix.Index[e]]] = pair{a*m - j, complex(real(b)*m-j, imag(b)*m)}
			}
			lower := f.lower.Row(k)
			if len(lower) > 16 && ctx.Err() != nil {
				return
			}
			for _, turn := range lower {
				if int(turn) >= first {
					subtract(work, work[turn], f.upper.Row(int(turn)), f.above[f.upper.ends[turn]:])
				}
			}
			inverse := work[k].inverse()
			f.inverses[k], work[k] = inverse, pair{}
			collect(f.below[f.lower.ends[k]:], inverse, lower, work)
			collect(f.above[f.upper.ends[k]:], inverse, f.upper.Row(k), work)
		}
	}
}

// subtract takes a multiple of a sparse row from work.
func subtract(work []pair, factor pair, index []int32, row []pair) {
	for e, u := range row[:len(index)] {
		w := &work[index[e]]
		*w = w.minus(factor.times(u))
	}
}

// collect moves a multiple of the indexed values of work to row.
func collect(row []pair, factor pair, index []int32, work []pair) {
	for e, j := range index {
		row[e], work[j] = factor.times(work[j]), pair{}
	}
}

func (s *scalarPencil) Solve(rows []float64) {
	n, stride := len(rows)/3, len(s.lanes)
	for l := range s.lanes {
		f, x := &s.lanes[l], rows[l:n]
		re, im := rows[n+l:][:len(x)], rows[2*n+l:][:len(x)]
		gather(s.work, f.inverses, f.blocks.Index, stride, x, re, im)
		for block := range f.blocks.Rows() {
			first, end := f.blocks.Span(block)
			forward(s.work, f.below, f.lower.Index, f.lower.ends[first:end+1], first)
			back(s.work, f.above, f.upper.Index, f.upper.ends[first:end+1], first)
		}
		scatter(s.work, f.columns, stride, x, re, im)
	}
}

// These loops are functions of few arguments, so that those stay in registers.

// gather sets work to the indexed values of one lane, over their pivots.
func gather(work, inverses []pair, index []int32, stride int, x, re, im []float64) {
	work, inverses, re, im = work[:len(index)], inverses[:len(index)], re[:len(x)], im[:len(x)]
	for k, row := range index {
		i := int(row) * stride
		work[k] = pair{x[i], complex(re[i], im[i])}.times(inverses[k])
	}
}

// scatter sets the indexed values of one lane to work.
func scatter(work []pair, index []int32, stride int, x, re, im []float64) {
	index, re, im = index[:len(work)], re[:len(x)], im[:len(x)]
	for k, w := range work {
		i := int(index[k]) * stride
		x[i], re[i], im[i] = w.x, real(w.z), imag(w.z)
	}
}

// forward substitutes in the rows of a lower factor from the turn k on, which have the given ends.
func forward(work, entries []pair, index, ends []int32, k int) {
	entries, e := entries[:len(index)], int(ends[0])
	for _, to := range ends[1:] {
		w := work[k]
		for ; e < int(to); e++ {
			w = w.minus(entries[e].times(work[index[e]]))
		}
		work[k] = w
		k++
	}
}

// back does the same for an upper factor, last row first.
func back(work, entries []pair, index, ends []int32, first int) {
	entries = entries[:len(index)]
	for i := len(ends) - 1; i > 0; i-- {
		w := work[first+i-1]
		for e, to := int(ends[i-1]), int(ends[i]); e < to; e++ {
			w = w.minus(entries[e].times(work[index[e]]))
		}
		work[first+i-1] = w
	}
}
