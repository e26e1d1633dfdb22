package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// damp sets the damping, √λ.
func (f *factor) damp(damping float64) {
	const kept = 12 // the corrections of a step ask for the same few again and again
	if f.damped = f.cache[damping]; f.damped != nil {
		return
	}
	n := f.plain.N
	f.damped = keeping(n)
	copy(f.damped.R, f.plain.R)
	for k := range n {
		row := f.damped.Next()
		clear(row)
		row[k] = damping
	}
	for _, direction := range f.blind {
		copy(f.damped.Next(), direction)
	}
	f.damped.Fold()
	if len(f.cache) >= kept {
		clear(f.cache)
	}
	f.cache[damping] = f.damped
}

// solve returns the c that minimises |r + Jc|² + λ|c|², where head is the
// projection of r.
func (f *factor) solve(head []float64) []float64 {
	c, tail := slices.Clone(head), f.tail[:len(head)+len(f.blind)]
	clear(tail)
	f.damped.Reflect(c, tail)
	f.damped.Solve(c)
	floats.Scale(-1, c)
	for k, norm := range f.norms {
		if norm == 0 {
			c[k] = 0
		}
	}
	return c
}

// gain returns the fall in |r + Jc|² that c brings.
func (f *factor) gain(head, c []float64) (gain float64) {
	for i, change := range f.apply(c) {
		gain -= change * (2*head[i] + change)
	}
	return gain
}

// within returns the step of about the given length or less that lowers the
// linear model most. It finds the damping by Newton's method on the inverse of
// the length, which converges from below (Moré, 1978).
func (f *factor) within(head []float64, radius float64) (step []float64) {
	var lambda float64
	for range 30 {
		f.damp(math.Sqrt(lambda))
		step = f.solve(head)
		length := floats.Norm(step, 2)
		if length <= 1.2*radius {
			break
		}
		q := slices.Clone(step)
		f.damped.SolveTransposed(q)
		lambda += (length/radius - 1) * length * length / floats.Dot(q, q)
	}
	return step
}

// shortest returns about the shortest c that brings |r + Jc|² down to goal, where
// head is the projection of r. It bisects the logarithm of the damping.
func (f *factor) shortest(head []float64, goal float64) (c []float64) {
	hi := floats.Norm(f.plain.R, 2)
	lo, need := epsilon*hi, floats.Dot(head, head)-goal
	for reached, i := false, 0; i < 5; i++ {
		mid := math.Sqrt(lo * hi)
		f.damp(mid)
		switch trial := f.solve(head); {
		case f.gain(head, trial) >= need:
			c, lo, reached = trial, mid, true
		case reached:
			hi = mid
		default:
			c, hi = trial, mid
		}
	}
	return c
}
