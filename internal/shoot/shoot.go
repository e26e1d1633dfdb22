// Package shoot finds a root for each of many rows, and its implicit derivative.
//
// Each row has a search of its own, by Newton's method with Broyden's updates. The
// trials of all rows are evaluated together, so that they share vector lanes.
package shoot

import (
	"context"
	"iter"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
)

// A Root is the search of one row.
type Root struct {
	// U holds the unknowns: a guess at first, and then the root. If it is the only
	// one and has bounds, it may be NaN, and the root is then the first from Low on.
	U []float64

	// Low and High hold the ends of each unknown's range, in either order, or NaN.
	// Nil means that none has any.
	Low, High []float64

	// Slope holds the derivatives of the misses by the unknowns, row by row. If it
	// is nil at first, differences give it.
	Slope []float64

	// Spacing, if positive, is about the distance between neighbouring roots. A search
	// from Low on then takes care to pass none, and High may be infinite.
	Spacing float64

	// Nodes, if not nil, is the number of zeros that the solution has at the root, which
	// is of the only unknown and lies within its bounds.
	Nodes *int

	// Rising says of the only unknown that it is positive, and that the root is where
	// the miss rises through zero. A trial that fails then lies past the root.
	Rising bool

	// Brief ends a search between the bounds after its coarse line. The rest of it is
	// dear where there is no root.
	Brief bool

	// Tried is the last point at which the misses were found. The root is a short
	// step from it.
	Tried []float64

	// Doubt is the relative size of a last step that the rounding of the misses defeated.
	Doubt float64

	// Err says why there is no root. If it does so at first, none is sought.
	Err error
}

// A Trial asks for the misses of a row at some values of its unknowns.
type Trial struct {
	Row     int
	U, Miss []float64
	Slope   []float64 // as in [Root], if it comes with the misses
	Err     error     // why there are no misses

	Count bool // Nodes is asked for too
	Nodes int  // the zeros of the solution

	room [2]float64 // for U and Miss, if there is one unknown
}

// Find searches for the roots, to a relative tolerance. It calls try to set the
// misses or the error of each trial, and returns only an error of try or of ctx.
func Find(ctx context.Context, roots []Root, tol float64, try func([]*Trial) error) error {
	var running []func() ([]*Trial, bool)
	for i := range roots {
		next, stop := iter.Pull(func(yield func([]*Trial) bool) {
			s := search{Root: &roots[i], row: i, tol: tol, yield: yield}
			if s.Err == nil {
				s.Err = s.run()
			}
		})
		defer stop()
		running = append(running, next)
	}
	for ctx.Err() == nil {
		var trials []*Trial
		still := running[:0]
		for _, next := range running {
			if more, ok := next(); ok {
				trials, still = append(trials, more...), append(still, next)
			}
		}
		running = still
		if len(trials) == 0 {
			return nil
		}
		if err := try(trials); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Between returns the root of f, to a relative tolerance, between two points at
// which its values differ in sign.
func Between(f func(u float64) float64, a, fa, b, fb, tol float64) (float64, error) {
	s := search{Root: &Root{U: []float64{a}}, tol: tol, yield: func(trials []*Trial) bool {
		for _, t := range trials {
			t.Miss[0] = f(t.U[0])
		}
		return true
	}}
	err := s.within(point(a, fa), point(b, fb))
	return s.U[0], err
}

// Eliminate turns partial derivatives into those with which the root moves along.
// The rows of byParams and byUnknowns are the outputs and then the misses. On
// return, the rows of byParams are the total derivatives of the outputs and then of
// the unknowns. It reports whether the root is a simple one.
func Eliminate(byParams, byUnknowns []float64, unknowns int) bool {
	rows := len(byUnknowns) / unknowns
	outputs, params := rows-unknowns, len(byParams)/rows
	moves := byParams[outputs*params:]
	if params > 0 && !solve(moves, byUnknowns[outputs*unknowns:], unknowns) {
		return false
	}
	floats.Scale(-1, moves)
	for r := range outputs {
		for k := range unknowns {
			floats.AddScaled(byParams[r*params:][:params], byUnknowns[r*unknowns+k], moves[k*params:][:params])
		}
	}
	return true
}

// solve replaces the n rows of b by a⁻¹b, and reports whether that is finite.
func solve(b, a []float64, n int) bool {
	if n == 1 {
		floats.Scale(1/a[0], b)
		return finite.Is(floats.Sum(b))
	}
	lu, pivots := mat.NewDense(n, n, slices.Clone(a)).RawMatrix(), make([]int, n)
	if !lapack64.Getrf(lu, pivots) {
		return false
	}
	lapack64.Getrs(blas.NoTrans, lu, mat.NewDense(n, len(b)/n, b).RawMatrix(), pivots)
	return finite.Is(floats.Sum(b))
}
