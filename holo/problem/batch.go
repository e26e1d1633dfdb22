package problem

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/shoot"
)

// chunk is the number of rows that are solved at once.
const chunk = 4096

// A RowError says why a row has no solution.
type RowError struct {
	Row    int    // counted from 0
	Inputs string // such as "omega = 0.5"
	Err    error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d (%s): %v", e.Row+1, e.Inputs, e.Err) }

// Unwrap returns the cause.
func (e *RowError) Unwrap() error { return e.Err }

// A batch is some rows of a flow, for one set of parameters.
type batch struct {
	*flow
	x, p   []float64
	first  int // the place of its first row among all
	tol    float64
	recall func(i int) *memory

	thorough bool // in the search for a root that it recalls

	roots []shoot.Root
	shots []*shot
}

func (b *batch) inputsOf(i int) []float64 { return b.x[i*len(b.Inputs):][:len(b.Inputs)] }

func (b *batch) shoots() []*expr.Node { return b.row[len(b.Inputs):] }

func (b *batch) aim(s *shot, i int, u []float64) {
	for k, v := range b.inputsOf(i) {
		s.row[k] = complex(v, 0)
	}
	unpack(s.row[len(b.Inputs):], b.shoots(), u)
}

// solve finds the roots, and fires a shot at each.
func (b *batch) solve(ctx context.Context) error {
	b.shots = b.newShots(len(b.x) / len(b.Inputs))
	if len(b.aims) > 0 {
		if err := b.findRoots(ctx); err != nil {
			return err
		}
	}
	for i, s := range b.shots {
		var root shoot.Root
		if b.roots != nil {
			root = b.roots[i]
		}
		if root.Err != nil {
			return b.rowError(i, b.rootError(root.Err))
		}
		b.aim(s, i, root.U)
	}
	err := b.fire(ctx, b.shots, b.p, b.tol)
	for _, share := range []float64{1e-4, 1e-2, 1} {
		err = cmp.Or(err, b.fire(ctx, b.retreat(share), b.p, b.tol))
	}
	return cmp.Or(err, b.failure())
}

// retreat returns new shots for those that failed at their roots, some share of the
// way back to the last trial. A root may lie at the very edge of what can be solved,
// as the surface of a star does.
func (b *batch) retreat(share float64) (shots []*shot) {
	for i, r := range b.roots {
		if b.shots[i].err != nil {
			floats.AddScaled(r.U, share, floats.SubTo(slices.Clone(r.U), r.Tried, r.U))
			b.shots[i] = b.newShots(1)[0]
			b.aim(b.shots[i], i, r.U)
			shots = append(shots, b.shots[i])
		}
	}
	return shots
}

func (b *batch) rowError(i int, err error) error {
	var values []string
	for k, v := range b.inputsOf(i) {
		values = append(values, fmt.Sprintf("%s = %v", b.Inputs[k], v))
	}
	return &RowError{b.first + i, strings.Join(values, ", "), err}
}

// failure returns the error of the first shot that has one.
func (b *batch) failure() error {
	for i, s := range b.shots {
		if s.err != nil {
			return b.rowError(i, s.err)
		}
	}
	return nil
}

// values appends the columns of each row to dst, if all have their limits.
func (b *batch) values(dst []float64) ([]float64, error) {
	spread(b.shots, func(worker int, s *shot) {
		if !s.finish.MayDiverge() {
			return
		}
		if err := s.load(worker, b.p).Diverging(); err != nil {
			s.err = b.explain("to", err)
		}
	})
	for _, s := range b.shots {
		dst = pack(dst, b.results[:len(b.outputs)], s.results)
	}
	return dst, b.failure()
}

// memories returns those of the rows' roots.
func (b *batch) memories() (all []*memory) {
	p := slices.Clone(b.p)
	for i, root := range b.roots {
		all = append(all, &memory{Root: root, p: p, tol: b.tol, near: b.shots[i].near})
	}
	return all
}

// jacobian appends the derivatives of the columns to dst, and gives the memories theirs.
func (b *batch) jacobian(ctx context.Context, dst []float64, memories []*memory) ([]float64, error) {
	byParams, err := b.differentiate(ctx, b.shots, b.p, b.tol)
	if err = cmp.Or(err, b.failure()); err != nil {
		return nil, err
	}
	unknowns, p := expr.Width(b.shoots()), b.p
	columns := b.sums - unknowns
	for i, s := range b.shots {
		own := carve(&byParams, b.sums*len(p))
		if unknowns > 0 {
			var byUnknowns []float64
			for _, d := range s.derivatives {
				byUnknowns = pack(byUnknowns, b.shoots(), d.row[len(b.Inputs):])
			}
			if !shoot.Eliminate(own, byUnknowns, unknowns) {
				return nil, b.rowError(i, b.rootError(shoot.ErrFlat))
			}
			memories[i].slope, memories[i].moves = byUnknowns[columns*unknowns:], own[columns*len(p):]
		}
		dst = append(dst, own[:columns*len(p)]...)
	}
	return dst, nil
}
