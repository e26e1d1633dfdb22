package problem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/finite"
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

	roots []shoot.Root
	shots []*shot
}

// A memory is where a row's root was, and how it moved with the parameters.
type memory struct {
	u, slope, moves, p []float64
	spacing            float64
	near               landing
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
		if b.roots == nil {
			b.aim(s, i, nil)
		} else if b.aim(s, i, b.roots[i].U); b.roots[i].Err != nil {
			return b.rowError(i, b.rootError(b.roots[i].Err))
		}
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
	memories, expected := make([]*memory, len(guesses)), make([][]float64, len(guesses))
	b.roots = slices.Clone(guesses)
	from := func(i int, u []float64) {
		m, g := memories[i], guesses[i]
		b.roots[i], b.shots[i].near = shoot.Root{U: slices.Clone(u), Low: g.Low, High: g.High, Slope: m.slope, Spacing: m.spacing}, m.near
	}
	for i := range memories {
		m := b.recall(i)
		if m == nil {
			continue
		}
		memories[i] = m
		if u := m.expect(b.p, guesses[i]); m.close(u, m.u) {
			expected[i] = u
			from(i, u)
		}
	}
	if err := b.find(ctx, b.rows(func(i int) bool { return expected[i] != nil })); err != nil {
		return err
	}
	anew := b.rows(func(i int) bool {
		return expected[i] == nil || b.roots[i].Err != nil || !memories[i].close(b.roots[i].U, expected[i])
	})
	for _, i := range anew {
		b.roots[i] = guesses[i]
	}
	ladders, rest := b.ladders(anew)
	if err := cmp.Or(b.climb(ctx, ladders), b.find(ctx, rest)); err != nil {
		return err
	}
	lost := slices.DeleteFunc(rest, func(i int) bool { return memories[i] == nil || b.roots[i].Err == nil })
	for _, i := range lost {
		from(i, memories[i].u)
	}
	return b.find(ctx, lost)
}

// close reports whether two points near the root are too close for another to lie between.
func (m *memory) close(u, v []float64) bool {
	const little = 0.05
	return floats.Distance(u, v, 2) <= cmp.Or(m.spacing/5, little*floats.Norm(v, 2))
}

// expect returns the root to first order in the change of the parameters, unless
// that is out of bounds.
func (m *memory) expect(p []float64, bounds shoot.Root) []float64 {
	if m.moves == nil || len(p) != len(m.p) {
		return m.u
	}
	u, change := slices.Clone(m.u), floats.SubTo(make([]float64, len(p)), p, m.p)
	for k := range u {
		u[k] += floats.Dot(m.moves[k*len(p):][:len(p)], change)
		if (u[k]-bounds.Low[k])*(u[k]-bounds.High[k]) > 0 {
			return m.u
		}
	}
	return u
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
			if b.aim(shots[k], rows[t.Row], t.U); !finite.Is(floats.Sum(t.U)) {
				shots[k].err = errors.New("shoot: guess or between has no finite value")
			}
		}
		err := b.fire(ctx, shots, b.p, b.tol)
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
	case errors.Is(err, shoot.ErrFlat):
		return fmt.Errorf("%s: %w; if a field vanishes at the end in any case, ask for a coefficient with series(y, p)", key, err)
	}
	return err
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

// jacobian appends the derivatives of the columns to dst, and gives each row's root
// to remember.
func (b *batch) jacobian(ctx context.Context, dst []float64, remember func(i int, m *memory)) ([]float64, error) {
	byParams, err := b.differentiate(ctx, b.shots, b.p, b.tol)
	if err = cmp.Or(err, b.failure()); err != nil {
		return nil, err
	}
	unknowns, p := expr.Width(b.shoots()), slices.Clone(b.p)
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
			remember(i, &memory{b.roots[i].U, byUnknowns[columns*unknowns:], own[columns*len(p):], p, b.roots[i].Spacing, s.near})
		}
		dst = append(dst, own[:columns*len(p)]...)
	}
	return dst, nil
}
