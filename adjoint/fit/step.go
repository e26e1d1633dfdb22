package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/lsq"
)

// A factor is the QR factorisation of a column-scaled Jacobian J, and of the
// same with damping. It works in the scaled parameters.
type factor struct {
	plain, damped *lsq.Triangle
	columns, rows []float64 // J and the damping rows, then their reflectors
	frozen        []float64 // the norm of a column that the others span, else 0
	tail          []float64
}

func newFactor(m, n int) *factor {
	return &factor{
		plain: lsq.New(n), damped: lsq.New(n),
		columns: make([]float64, m*n), rows: make([]float64, n*n),
		frozen: make([]float64, n), tail: make([]float64, max(m, n)),
	}
}

// reset factors jac with its columns multiplied by scale.
func (f *factor) reset(jac, scale []float64) {
	n := len(scale)
	m := len(jac) / n
	for i := range m {
		for k, s := range scale {
			f.columns[k*m+i] = jac[i*n+k] * s
		}
	}
	for k := range n {
		f.frozen[k] = floats.Norm(f.columns[k*m:][:m], 2)
	}
	clear(f.plain.R)
	f.plain.Fold(f.columns)
	for k, norm := range f.frozen {
		if norm == 0 {
			f.frozen[k] = 1
		} else if math.Abs(f.plain.At(k, k)) > 4*epsilon*norm {
			f.frozen[k] = 0
		}
	}
}

// project returns the part of r that J can change, in the basis of Q.
func (f *factor) project(r []float64) []float64 {
	head := make([]float64, f.plain.N)
	f.plain.Reflect(head, f.tail[:copy(f.tail, r)])
	return head
}

// damp sets the damping, √λ. Without any, a column that the others span is held
// still, since only rounding would decide its step.
func (f *factor) damp(damping float64) {
	n := f.plain.N
	clear(f.rows)
	for k := range n {
		if f.rows[k*n+k] = damping; damping == 0 {
			f.rows[k*n+k] = f.frozen[k]
		}
	}
	copy(f.damped.R, f.plain.R)
	f.damped.Fold(f.rows)
}

// solve returns the c that minimises |r + Jc|² + λ|c|², where head is the
// projection of r, and the fall in |r + Jc|² that c brings.
func (f *factor) solve(head []float64) (c []float64, gain float64) {
	c, tail := slices.Clone(head), f.tail[:len(head)]
	clear(tail)
	f.damped.Reflect(c, tail)
	f.damped.Solve(c)
	floats.Scale(-1, c)
	for i, change := range f.apply(c) {
		gain -= change * (2*head[i] + change)
	}
	return c, gain
}

// apply returns the projection of Jc.
func (f *factor) apply(c []float64) []float64 {
	head := make([]float64, len(c))
	for i := range head {
		head[i] = floats.Dot(f.plain.R[i*len(c):][:len(c)], c)
	}
	return head
}

// within returns the step of about the given length or less that lowers the
// linear model most. It finds the damping by Newton's method on the inverse of
// the length, which converges from below (Moré, 1978).
func (f *factor) within(head []float64, radius float64) (step []float64, gain float64) {
	var lambda float64
	for range 30 {
		f.damp(math.Sqrt(lambda))
		step, gain = f.solve(head)
		length := floats.Norm(step, 2)
		if length <= 1.2*radius {
			break
		}
		q := slices.Clone(step)
		f.damped.SolveTransposed(q)
		lambda += (length/radius - 1) * length * length / floats.Dot(q, q)
	}
	return step, gain
}

// shortest returns about the shortest c that brings |r + Jc|² down to goal, where
// head is the projection of r. It bisects the logarithm of the damping.
func (f *factor) shortest(head []float64, goal float64) (c []float64) {
	hi := floats.Norm(f.plain.R, 2)
	lo, need := epsilon*hi, floats.Dot(head, head)-goal
	for reached, i := false, 0; i < 5; i++ {
		mid := math.Sqrt(lo * hi)
		f.damp(mid)
		switch trial, gain := f.solve(head); {
		case gain >= need:
			c, lo, reached = trial, mid, true
		case reached:
			hi = mid
		default:
			c, hi = trial, mid
		}
	}
	return c
}
