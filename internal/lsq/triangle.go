// Package lsq reduces a least-squares problem to a triangle by Householder
// reflections, a block of rows at a time.
//
// Unlike a QR factorisation of the whole matrix, this needs no memory for the
// rows that have gone before, and it adds a prior or a damping term to a
// finished factorisation without starting again.
package lsq

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/vec"
)

// blockRows is the number of rows that are folded in at once. They stay in the cache.
const blockRows = 128

// rooms hold the waiting rows. Most triangles are small and short-lived beside those.
var rooms = sync.Pool{New: func() any { return new([]float64) }}

// A Triangle is an upper triangular matrix R such that RᵀR = AᵀA for the rows
// A that have been folded into it. If the last column of A is a right-hand
// side, the last diagonal entry is, up to sign, the least-squares residual.
type Triangle struct {
	N int
	R []float64 // row by row

	// Keep says to remember the reflections, for [Triangle.Reflect].
	Keep bool

	block, sums []float64  // the waiting rows, and one more, padded to whole registers with anything
	room        *[]float64 // that holds the rows
	reflectors  []float64  // for each block and column: τ, the scale of v, and v
}

// New returns the triangle of n columns and no rows.
func New(n int) *Triangle {
	return &Triangle{N: n, R: make([]float64, n*n), sums: make([]float64, (n+7)&^7)}
}

// Reset starts again from no rows.
func (t *Triangle) Reset() {
	clear(t.R)
	t.block, t.reflectors = t.block[:0], t.reflectors[:0]
}

// At returns the entry of R in row i and column j.
func (t *Triangle) At(i, j int) float64 { return t.R[i*t.N+j] }

// Next returns a further row, all of which the caller has to set.
func (t *Triangle) Next() []float64 {
	if len(t.block) == blockRows*len(t.sums) {
		t.Fold()
	}
	if t.room == nil {
		t.room = rooms.Get().(*[]float64)
		if size := blockRows * len(t.sums); len(*t.room) < size {
			*t.room = vec.Make(size)
		}
		t.block = (*t.room)[:0]
	}
	at := len(t.block)
	t.block = t.block[:at+len(t.sums)]
	return t.block[at:][:t.N]
}

// Fold brings R up to date with the rows.
func (t *Triangle) Fold() {
	width, sums := len(t.sums), t.sums
	m := len(t.block) / width
	if m == 0 {
		return
	}
	if t.Keep {
		t.reflectors = slices.Grow(t.reflectors, t.N*(m+2))
	}
	block := t.block[:(m+3)&^3*width]
	clear(block[m*width:])
	clear(sums)
	for k := range t.N {
		vec.Eliminate(block, sums, max(k-1, 0), k)

		var tau, scale float64
		row, dots := t.R[k*t.N+k:][:t.N-k], sums[k:t.N]
		if dots[0] != 0 {
			pivot := -math.Copysign(math.Sqrt(row[0]*row[0]+dots[0]), row[0])
			tau, scale, row[0] = (pivot-row[0])/pivot, 1/(row[0]-pivot), pivot
		}
		clear(sums[k&^7 : k+1])
		for j := 1; j < len(dots); j++ {
			s := tau * (row[j] + scale*dots[j])
			row[j], dots[j] = row[j]-s, -scale*s
		}
		if t.Keep {
			t.reflectors = append(t.reflectors, tau, scale)
			for i := range m {
				t.reflectors = append(t.reflectors, block[i*width+k])
			}
		}
	}
	rooms.Put(t.room)
	t.block, t.room = nil, nil
}

// Reflect applies the reflections of one Fold to one more column, in place:
// head is its part beside the triangle, and tail beside the rows.
func (t *Triangle) Reflect(head, tail []float64) {
	next := t.reflectors
	for part := range slices.Chunk(tail, blockRows) {
		for k := range head {
			tau, scale, v := next[0], next[1], next[2:][:len(part)]
			s := tau * (head[k] + scale*floats.Dot(v, part))
			head[k], next = head[k]-s, next[2+len(v):]
			floats.AddScaled(part, -scale*s, v)
		}
	}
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

// Solution returns the least-squares solution, for a right-hand side in the last column.
func (t *Triangle) Solution() []float64 {
	x := make([]float64, t.N-1)
	for k := range x {
		x[k] = t.At(k, len(x))
	}
	t.Solve(x)
	return x
}
