package adjoint

import (
	"cmp"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
)

// A shape gives the sizes of a reverse sweep, in rows. Several sweeps run side
// by side, and their rows follow one another.
type shape struct {
	columns
	rows   []int // the columns that have totals, ascending
	summed bool  // there are weights that have none
	sweeps int
	paired bool // the second sweep's cotangent of the state is i times the first's, and has no rows
	dim    int  // of the state's cotangent
	now    int  // an input row whose cotangents follow those of the state, or -1
	total  bool // every cotangent is 1, and the sum of the expressions comes last
}

// carried returns the rows of the cotangents of the state.
func (s *shape) carried() int {
	if s.paired {
		return s.dim
	}
	return s.sweeps * s.dim
}

// row returns the row of a column's total in the first sweep.
func (s *shape) row(column int) int {
	if len(s.rows) == s.count() {
		return column
	}
	i, _ := slices.BinarySearch(s.rows, column)
	return i
}

// notFinite returns the error of a member whose total in a row is not finite.
func (s *shape) notFinite(row, lane int) error {
	return s.columns.notFinite(s.rows[row%len(s.rows)], lane)
}

// A pullback carries cotangents of some expressions back to the state, the
// parameters and the inputs.
type pullback struct {
	shape
	kernel *tape.Kernel
	curves []curve // those with parameters
	sides  int     // rows at each stage: the cotangents of the curves, then arguments

	// Unless they are nil, the kernel reads its activations from the store, which
	// refill computes.
	store  *tape.Store
	refill *tape.Kernel
}

// A curve is a curve with the place of its argument: among those that the kernel
// keeps if the members share it, and otherwise among the rows of a stage.
type curve struct {
	*tape.CurveUse
	shared   bool
	argument int
}

// newPullback returns the pullback of roots that give a state or, if not, outputs.
func newPullback(roots []*tape.Node, s shape, state, stored bool) (*pullback, error) {
	p := &pullback{shape: s}
	to := block.Vars(tape.Out, 0, s.carried())
	if s.now >= 0 {
		to = block.Vars(tape.Out, 0, s.carried()+s.sweeps)
	}
	values := slices.Repeat([]*tape.Node{tape.Const(0)}, len(to))
	seeds := block.Vars(tape.Cotangent, 0, s.sweeps*len(roots))
	if s.paired && state {
		copy(seeds[s.dim:], tape.TimesI(seeds[:s.dim]))
	}
	if s.total {
		sum := tape.Const(0)
		for i, n := range roots {
			sum, seeds[i] = tape.Add(sum, n), tape.Const(1)
		}
		to, values = append(to, tape.Var(tape.Out, len(to))), append(values, sum)
	}
	var curves []*tape.Node
	for sweep := range s.sweeps {
		for _, leaf := range tape.Cotangents(roots, seeds[sweep*len(roots):][:len(roots)]) {
			segment, i, isVar := leaf.Node.Variable()
			switch use, c := leaf.Node.CurveUse(), s.of(leaf.Node); {
			case isVar && segment == tape.State:
				if row := sweep*s.dim + i; row < s.carried() {
					values[row] = leaf.Cotangent
				}
			case isVar && segment == tape.Input && i == s.now:
				values[s.carried()+sweep] = leaf.Cotangent
			case leaf.Cotangent.IsZero():
			case leaf.Cotangent.IsOuter() && s.params > 0:
				to, values = append(to, nil), append(values, leaf.Cotangent)
			case c >= 0:
				total := tape.Var(tape.Total, sweep*len(s.rows)+s.row(c))
				to, values = append(to, total), append(values, tape.Add(total, leaf.Cotangent))
			case use != nil && use.Count > 0 && s.params > 0:
				to, values = append(to, tape.Var(tape.Side, p.sides)), append(values, leaf.Cotangent)
				p.sides++
				if sweep == 0 {
					curves = append(curves, leaf.Node)
				}
			}
		}
	}
	var kept []*tape.Node
	for _, n := range curves {
		if argument, shared := n.CurveArgument(); shared {
			p.curves, kept = append(p.curves, curve{n.CurveUse(), true, len(kept)}), append(kept, n)
		} else {
			p.curves = append(p.curves, curve{n.CurveUse(), false, p.sides})
			to, values = append(to, tape.Var(tape.Side, p.sides)), append(values, argument)
			p.sides++
		}
	}
	var errs [2]error
	if stored {
		p.store = tape.NewStore(roots, values)
	}
	if p.store != nil {
		values = p.store.Recall(values)
		p.refill, errs[0] = tape.Compile(p.store.To, p.store.Values, nil)
	}
	p.kernel, errs[1] = tape.Compile(to, values, kept)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, inputError("%v", err)
	}
	return p, nil
}
