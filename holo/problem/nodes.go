package problem

import (
	"cmp"
	"context"
	"fmt"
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
	const short = 1e-3 // at the root itself, a further zero may be entering at the end
	root, shots, trial := b.roots[i].U[0], b.newShots(1), &shoot.Trial{Count: true}
	b.aim(shots[0], i, []float64{root - short*step})
	if err := cmp.Or(b.fire(ctx, shots, b.p, b.tol), b.countNodes(ctx, []*shoot.Trial{trial}, shots)); err != nil || trial.Nodes <= n {
		return err
	}
	return fmt.Errorf("%w: the field has %d zeros at %.6g, which is nearest to the guess of mode %d", errUncounted, trial.Nodes, root, n)
}
