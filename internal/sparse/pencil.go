package sparse

import (
	"context"

	"github.com/holode/holode/internal/vec"
)

// A Pencil solves (aM − J)x = u and (bM − J)z = v together, for a real a and a
// complex b, in each of its lanes. A singular matrix gives values that are not
// finite, in its own lane only.
type Pencil interface {
	// Factor takes the entries of J and, for pivoting, the unit of each unknown in
	// each lane. It fails if the context is done or the factors are too large. With
	// pivoting, it reports whether any of the matrices is singular.
	Factor(ctx context.Context, a float64, b complex128, jacobian, units []float64) (singular bool, err error)
	// Solve replaces the three rows u, Re v and Im v with x, Re z and Im z.
	Solve(rows []float64)
	// Reset forgets the pivots that earlier matrices have led to.
	Reset()
}

// maxUpdates bounds the length of a factorization as straight-line code.
const maxUpdates = 1 << 18

// NewPencil returns a pencil for matrices with the pattern p, whose rows ascend and
// hold the diagonal. The entries of M are mass, the same in every lane.
//
// Without pivoting, the diagonal is used however small it is. That suits an M whose
// diagonal dominates for large a and b, and lets the lanes share vector instructions.
func NewPencil(ctx context.Context, p *Pattern, mass []float64, lanes int, pivoting bool) (Pencil, error) {
	blocks, err := p.order(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := newPlan(ctx, p, blocks, nil)
	if err != nil {
		return nil, err
	}
	entries := len(plan.lower.Index) + len(plan.upper.Index) + p.Rows()
	switch {
	case entries*lanes > MaxEntries:
		return nil, ErrTooLarge
	case !pivoting && lanes > 1 && lanes == vec.Width(lanes) && plan.updates+entries <= maxUpdates:
		return newVectorPencil(plan, mass, lanes), nil
	}
	s := &scalarPencil{diagonal: plan, mass: mass, pivoting: pivoting, lanes: make([]factors, lanes), work: make([]pair, p.Rows())}
	s.Reset()
	return s, nil
}
