// Package lsq reduces a least-squares problem to a triangle by Householder
// reflections, a block of rows at a time.
//
// Unlike a QR factorisation of the whole matrix, this needs no memory for the
// rows that have gone before, and it adds a prior or a damping term to a
// finished factorisation without starting again.
package lsq

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Triangle is an upper triangular matrix R such that RᵀR = AᵀA for the rows
// A that have been folded into it. If the last column of A is a right-hand
// side, the last diagonal entry is, up to sign, the least-squares residual.
type Triangle struct {
	N int
	R []float64 // row by row

	block []float64 // the reflectors of the last Fold
	tau   []float64
}

// New returns the triangle of n columns and no rows.
func New(n int) *Triangle {
	return &Triangle{N: n, R: make([]float64, n*n), tau: make([]float64, n)}
}

// At returns the entry of R in row i and column j.
func (t *Triangle) At(i, j int) float64 { return t.R[i*t.N+j] }

// Fold adds the rows of block, which is stored column by column. It overwrites
// block with the reflectors that [Triangle.Reflect] uses.
func (t *Triangle) Fold(block []float64) {
	t.block = block
	m := len(block) / t.N
	for k := range t.N {
		v, row := block[k*m:][:m], t.R[k*t.N:][:t.N]
		squares := floats.Dot(v, v)
		if t.tau[k] = 0; squares == 0 {
			continue
		}
		pivot := -math.Copysign(math.Sqrt(row[k]*row[k]+squares), row[k])
		floats.Scale(1/(row[k]-pivot), v)
		t.tau[k] = (pivot - row[k]) / pivot
		row[k] = pivot
		for j := k + 1; j < t.N; j++ {
			reflect(&row[j], block[j*m:][:m], v, t.tau[k])
		}
	}
}

// Reflect applies the reflections of the last Fold to one more column, in
// place: head is its part beside the triangle, and tail beside the block.
func (t *Triangle) Reflect(head, tail []float64) {
	for k, tau := range t.tau {
		reflect(&head[k], tail, t.block[k*len(tail):][:len(tail)], tau)
	}
}

func reflect(head *float64, tail, v []float64, tau float64) {
	s := tau * (*head + floats.Dot(v, tail))
	*head -= s
	floats.AddScaled(tail, -s, v)
}

// Solve overwrites x with R⁻¹x, using the leading len(x) rows and columns.
func (t *Triangle) Solve(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row := t.R[i*t.N:][:len(x)]
		x[i] = (x[i] - floats.Dot(row[i+1:], x[i+1:])) / row[i]
	}
}

// SolveTransposed overwrites x with R⁻ᵀx, using the leading len(x) rows and
// columns.
func (t *Triangle) SolveTransposed(x []float64) {
	for i := range x {
		row := t.R[i*t.N:][:len(x)]
		x[i] /= row[i]
		floats.AddScaled(x[i+1:], -x[i], row[i+1:])
	}
}
