package problem

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/internal/shoot"
	"github.com/holode/holode/ode/sym"
)

var errNodes = fmt.Errorf("nodes has to be a whole number from 0 to %d", maxRung)

// countNodes gives the trials that ask for it the zeros of the first field, or their
// shots an error. It crosses once more, from so near each end that none lies beyond.
func (b *batch) countNodes(ctx context.Context, trials []*shoot.Trial, shots []*shot) error {
	const nearer = 12 // halvings of the series' distance
	var copies []*shot
	var of []int
	for k, s := range shots {
		if !trials[k].Count || s.err != nil {
			continue
		}
		c := &shot{start: s.start, finish: s.finish, care: s.care, first: slices.Clone(s.first), constants: s.constants}
		c.start.level, c.finish.level = s.start.level+nearer, s.finish.level+nearer
		frame := c.start.frame(0, b.p)
		frame.Load(s.row, c.start.level)
		frame.State(c.first)
		copies, of = append(copies, c), append(of, k)
	}
	err := b.each(copies, b.tol, zeros, func(solver *adjoint.Solver, group []*shot) error {
		out := make([]float64, len(group))
		err := solver.Solve(ctx, out, b.p, b.members(group))
		for i, c := range group {
			trials[of[slices.Index(copies, c)]].Nodes = int(out[i])
		}
		return err
	})
	for i, c := range copies {
		shots[of[i]].err = c.err
	}
	return err
}

// counting returns the system whose one output is the number of zeros of its first state.
func counting(sys sym.System) sym.System {
	n, slope := sys.States, sys.Slope
	sys.States++
	sys.Start = func(y []sym.Real, _ sym.Real, _, x []sym.Real) {
		copy(y, x[:n])
		y[n] = sym.Const(1) // not 0, which a relative tolerance cannot follow
	}
	sys.Slope = func(dydt []sym.Real, t sym.Real, y, p, x []sym.Real) { slope(dydt[:n], t, y[:n], p, x) }
	sys.Events = []sym.Event{{
		When: func(_ sym.Real, y, _, _ []sym.Real) sym.Real { return y[0] },
		Jump: func(_ sym.Real, y, _, _ []sym.Real) { y[n] = y[n].Shift(1) },
	}}
	sys.Output = func(_ sym.Real, y, _, _ []sym.Real) []sym.Real { return []sym.Real{y[n].Shift(-1)} }
	return sys
}

// checkZeros refuses the real root of row i as mode n if its field has more zeros than
// that. The step is that to the next mode.
func (b *batch) checkZeros(ctx context.Context, i, n int, step float64) error {
	if len(b.state) != 2 || b.state[0].Complex { // the modes of others need not go by their zeros
		return nil
	}
	trials, err := b.zerosAt(ctx, []int{i}, func(int) float64 { return step })
	if err != nil || trials[0].Nodes <= n {
		return err
	}
	return fmt.Errorf("%w: the field has %d zeros at %.6g, which is nearest to the guess of mode %d", errUncounted, trials[0].Nodes, b.roots[i].U[0], n)
}

// recount fails the rows whose roots were followed to a solution with other zeros than
// they ask for. That happens where two roots pass close by each other.
func (b *batch) recount(ctx context.Context, guesses []shoot.Root, rows []int) error {
	rows = slices.DeleteFunc(rows, func(i int) bool { return guesses[i].Nodes == nil || b.roots[i].Err != nil })
	trials, err := b.zerosAt(ctx, rows, func(i int) float64 { return math.Copysign(b.roots[i].Spacing, b.roots[i].U[0]-b.roots[i].Low[0]) })
	for k, i := range rows {
		if trials[k].Nodes != *guesses[i].Nodes {
			b.roots[i].Err = errUncounted
		}
	}
	return err
}

// zerosAt counts those of some rows at their real roots, given the step to each one's next mode.
func (b *batch) zerosAt(ctx context.Context, rows []int, step func(row int) float64) (trials []*shoot.Trial, err error) {
	const short = 1e-3 // at the root itself, a further zero may be entering at the end
	if len(rows) == 0 {
		return nil, nil
	}
	shots := b.newShots(len(rows))
	for k, i := range rows {
		b.aim(shots[k], i, []float64{b.roots[i].U[0] - short*step(i)})
		trials = append(trials, &shoot.Trial{Count: true})
	}
	return trials, cmp.Or(b.fire(ctx, shots, b.p, b.tol), b.countNodes(ctx, trials, shots))
}
