package problem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/shoot"
)

// rows returns those that pass the test, if there is one.
func (b *batch) rows(test func(i int) bool) (rows []int) {
	for i := range b.shots {
		if test == nil || test(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

// findRoots follows each row's root from where it was, if it has moved little and
// as expected. After a longer way that might be another root, so the search then
// starts from the guess, and only failing that from the old root.
func (b *batch) findRoots(ctx context.Context) error {
	guesses := b.guesses()
	memories, expected, known := make([]*memory, len(guesses)), make([][]float64, len(guesses)), make([]bool, len(guesses))
	b.roots = slices.Clone(guesses)
	from := func(i int, u []float64) {
		m, g := memories[i], guesses[i]
		b.roots[i], b.shots[i].near = shoot.Root{U: slices.Clone(u), Low: g.Low, High: g.High, Slope: m.slope, Spacing: m.Spacing}, m.near
	}
	for i := range memories {
		m := b.recall(i)
		if m == nil {
			continue
		}
		memories[i], known[i] = m, m.tol > 0 && m.tol <= b.tol && slices.Equal(m.p, b.p)
		if u := m.expect(b.p, guesses[i]); known[i] {
			from(i, m.U)
			b.roots[i].Tried, b.roots[i].Doubt = m.Tried, m.Doubt
		} else if m.close(u, m.U) {
			expected[i] = u
			from(i, u)
		}
	}
	followed := b.rows(func(i int) bool { return expected[i] != nil })
	if err := cmp.Or(b.find(ctx, followed), b.recount(ctx, guesses, followed)); err != nil {
		return err
	}
	anew := b.rows(func(i int) bool {
		return !known[i] && (expected[i] == nil || b.roots[i].Err != nil || !memories[i].close(b.roots[i].U, expected[i]))
	})
	for _, i := range anew {
		b.roots[i] = guesses[i]
		b.roots[i].Brief = memories[i] != nil && !b.thorough
	}
	ladders, rest := b.ladders(anew)
	if err := cmp.Or(b.climb(ctx, ladders), b.find(ctx, rest)); err != nil {
		return err
	}
	lost := slices.DeleteFunc(rest, func(i int) bool { return memories[i] == nil || b.roots[i].Err == nil || guesses[i].Nodes != nil })
	for _, i := range lost {
		from(i, memories[i].U)
	}
	return b.find(ctx, lost)
}

func (b *batch) guesses() []shoot.Root {
	evaluators := map[*expr.Node]expr.Evaluator{}
	roots := make([]shoot.Root, len(b.shots))
	for i := range roots {
		r, leaves := &roots[i], b.leaves(0, b.inputsOf(i), b.p)
		value := func(n *expr.Node) complex128 {
			if n == nil {
				return cmplx.NaN()
			}
			if evaluators[n] == nil {
				evaluators[n] = expr.Numeric(n)
			}
			return evaluators[n](leaves)
		}
		for k, a := range b.aims {
			low, high, guess, node := value(a.low), value(a.high), value(a.guess), b.shoots()[k:k+1]
			if a.guess == nil && len(b.aims) > 1 { // only one unknown can be bracketed
				guess = (low + high) / 2
			}
			if n := real(value(a.nodes)); n == math.Trunc(n) && 0 <= n && n <= maxRung {
				r.Nodes = new(int(n))
			} else if a.nodes != nil {
				r.Err = errNodes
			}
			r.U, r.Low, r.High = pack(r.U, node, []complex128{guess}), pack(r.Low, node, []complex128{low}), pack(r.High, node, []complex128{high})
		}
	}
	return roots
}

// find searches for the roots of some rows.
func (b *batch) find(ctx context.Context, rows []int) error {
	roots := make([]shoot.Root, len(rows))
	for k, i := range rows {
		roots[k] = b.roots[i]
	}
	misses := b.results[len(b.outputs):]
	err := shoot.Find(ctx, roots, b.tol, func(trials []*shoot.Trial) error {
		shots := b.newShots(len(trials))
		for k, t := range trials {
			shots[k].near = b.shots[rows[t.Row]].near
			b.aim(shots[k], rows[t.Row], t.U)
			if !finite.Is(floats.Sum(t.U)) {
				shots[k].err = errors.New("shoot: guess or between has no finite value")
			}
		}
		err := cmp.Or(b.fire(ctx, shots, b.p, b.tol), b.countNodes(ctx, trials, shots))
		for k, t := range trials {
			t.Miss, t.Err = pack(t.Miss[:0], misses, shots[k].results[len(b.outputs):]), shots[k].err
			if t.Err == nil {
				b.shots[rows[t.Row]].near = shots[k].near
			}
		}
		return err
	})
	for k, i := range rows {
		b.roots[i] = roots[k]
	}
	return err
}

func (b *batch) rootError(err error) error {
	key := "shoot." + strings.Join(names(b.Shoot), " and shoot.")
	switch {
	case errors.Is(err, shoot.ErrNoRoot):
		return fmt.Errorf("%s: %w; check that until has a simple root for this row, and try another guess or a wider between", key, err)
	case errors.Is(err, errNodes) || errors.Is(err, shoot.ErrDouble):
		return under(key, err)
	case errors.Is(err, errUncounted):
		return fmt.Errorf(`%s: %w; to tell them by their zeros, give between and nodes = "n" or the like in place of the guess`, key, err)
	case errors.Is(err, shoot.ErrFlat):
		return fmt.Errorf("%s: %w; if a field vanishes at the end in any case, ask for a coefficient with series(y, p)", key, err)
	}
	return fmt.Errorf("%w; no trial of %s got further, so another guess or between may help", err, key)
}
