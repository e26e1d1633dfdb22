package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/lsq"
)

// A factor is the QR factorisation of a column-scaled Jacobian J, and of the
// same with damping. It works in the scaled parameters.
type factor struct {
	plain, damped *lsq.Triangle
	cache         map[float64]*lsq.Triangle // by the damping
	norms         []float64                 // of the columns
	tail          []float64

	// A singular value of J with columns of length 1 means nothing below noise.
	// Steps keep out of such directions, since only noise would decide them.
	noise float64
	blind [][]float64
}

func newFactor(m, n int) *factor {
	return &factor{
		plain: keeping(n), cache: map[float64]*lsq.Triangle{}, noise: 4 * epsilon,
		norms: make([]float64, n), tail: make([]float64, max(m, 2*n)),
	}
}

// keeping returns a triangle that can reflect further columns.
func keeping(n int) *lsq.Triangle {
	t := lsq.New(n)
	t.Keep = true
	return t
}

// reset factors jac with its columns multiplied by scale. The parameter of a
// column of zeros does not move.
func (f *factor) reset(jac, scale []float64) {
	n := len(scale)
	f.plain.Reset()
	for row := range slices.Chunk(jac, n) {
		floats.MulTo(f.plain.Next(), row, scale)
	}
	f.plain.Fold()
	columnNorms(f.norms, f.plain.R)
	for k, norm := range f.norms {
		if norm == 0 {
			f.plain.R[k*n+k] = 1
		}
	}
	f.findBlind()
}

// without returns the factor of the columns that are not held. Its residuals
// are the projections of f.
func (f *factor) without(held []bool) *factor {
	keep := make([]float64, len(held))
	for k := range keep {
		if !held[k] && f.norms[k] > 0 {
			keep[k] = 1
		}
	}
	rest := newFactor(len(held), len(held))
	rest.noise = f.noise
	rest.reset(f.plain.R, keep)
	return rest
}

// weakest returns the least sine of the angle between a column and the span of
// those before it, which is a cheap bound on the least singular value.
func (f *factor) weakest() float64 {
	least := 1.0
	for k, norm := range f.norms {
		least = min(least, math.Abs(f.plain.At(k, k))/norm)
	}
	return least
}

// svd decomposes J with columns of length 1. It returns nil if that fails.
func (f *factor) svd(kind mat.SVDKind) *mat.SVD {
	n := f.plain.N
	unit := make([]float64, n*n)
	for i, x := range f.plain.R {
		unit[i] = x / cmp.Or(f.norms[i%n], 1)
	}
	var svd mat.SVD
	if finite.FirstNot(unit) >= 0 || !svd.Factorize(mat.NewDense(n, n, unit), kind) {
		return nil
	}
	return &svd
}

// above counts the singular values above the noise.
func above(svd *mat.SVD, noise float64) int {
	return floats.Count(func(s float64) bool { return s > noise }, svd.Values(nil))
}

func (f *factor) rank() int {
	svd := f.svd(mat.SVDNone)
	if svd == nil {
		return 0
	}
	zeros := floats.Count(func(norm float64) bool { return norm == 0 }, f.norms)
	return above(svd, max(f.noise, float64(4*f.plain.N)*epsilon)) - zeros
}

// findBlind sets f.blind to an orthogonal basis of the directions that J does
// not see, with vectors as long as its longest column.
func (f *factor) findBlind() {
	f.blind = nil
	clear(f.cache)
	if f.weakest() > 1e3*f.noise {
		return
	}
	n, svd := f.plain.N, f.svd(mat.SVDFullV)
	if svd == nil || above(svd, f.noise) == n {
		return
	}
	var v, q mat.Dense
	svd.VTo(&v)
	v.Apply(func(k, _ int, x float64) float64 { return x / cmp.Or(f.norms[k], 1) }, &v)
	var qr mat.QR
	seen := above(svd, f.noise)
	qr.Factorize(v.Slice(0, n, seen, n))
	qr.QTo(&q)
	q.Scale(slices.Max(f.norms), &q)
	for j := range n - seen {
		f.blind = append(f.blind, mat.Col(nil, j, &q))
	}
}

// project returns the part of r that J can change, in the basis of Q.
func (f *factor) project(r []float64) []float64 {
	head := make([]float64, f.plain.N)
	f.plain.Reflect(head, f.tail[:copy(f.tail, r)])
	return head
}

// apply returns the projection of Jc.
func (f *factor) apply(c []float64) []float64 {
	head := make([]float64, len(c))
	for i := range head {
		head[i] = floats.Dot(f.plain.R[i*len(c):][:len(c)], c)
	}
	return head
}
