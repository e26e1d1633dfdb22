package sym

import "github.com/holode/holode/internal/tape"

// A System is a family of initial-value problems y′ = Slope(t, y, p, x). The
// parameters p are shared by all members of the family, and the inputs x tell
// the members apart.
type System struct {
	// States, Params and Inputs are the lengths of y, p and x.
	States, Params, Inputs int

	// Start sets the state at the first time. If it is nil, the state is the
	// first States inputs.
	Start func(y0 []Real, t0 Real, p, x []Real)

	// Slope sets the right-hand side.
	Slope func(dydt []Real, t Real, y, p, x []Real)

	// Output returns what is reported at an output time. If it is nil, that is
	// the state.
	Output func(t Real, y, p, x []Real) []Real

	// Span returns a member's own start and end, which lie within the solver's
	// span and in its direction. If it is nil, they are the solver's.
	Span func(p, x []Real) (t0, t1 Real)

	// Times returns a member's own output times, in order from its start to its
	// end. They replace those of the settings. A time that is NaN is missing: its
	// outputs are NaN, their derivatives are zero, and a loss passes over them.
	Times func(p, x []Real) []Real

	// Events make a member's state jump, or end its solve.
	Events []Event
}

// An Event happens to each member at a given time, or whenever a function of its
// state passes through zero. Derivatives allow for the change of that time.
//
// An output at the time of an event reports the state after it.
type Event struct {
	// At returns the time of the event. It does not happen if that is NaN or
	// outside the member's span. With neither Jump nor Terminal, the time is a
	// breakpoint of the member's own.
	At func(p, x []Real) Real

	// When, in place of At, returns the function whose zeros are the event. One
	// at the start does not count. Direction selects the zeros where it rises (if
	// positive) or falls (if negative) as the solve proceeds; zero selects both.
	When      func(t Real, y, p, x []Real) Real
	Direction int

	// Jump changes the state y in place.
	Jump func(t Real, y, p, x []Real)

	// Terminal, in place of Jump, ends the member's solve. Every output from then
	// on reports the time and the state of the event.
	Terminal bool
}

// Regular returns the system that follows the regular solution out of a singular
// point, such as a horizon or the centre of a star. There the slope has a simple
// pole whose residue vanishes for the state that s.Start gives.
//
// Solve the result from a time a short distance ε from the point. It gets there
// by one linearly implicit Euler step, with an error of order ε², so 1e-8 of the
// problem's scale gives full precision. Derivatives include this step.
func (s System) Regular(point float64) System {
	regular := s
	regular.Start = func(y0 []Real, t0 Real, p, x []Real) {
		if s.Start == nil {
			copy(y0, x)
		} else {
			s.Start(y0, Const(point), p, x)
		}
		y, slope := make([]Real, len(y0)), make([]Real, len(y0))
		for i := range y {
			y[i] = wrap(tape.Mark(y0[i].node()))
		}
		s.Slope(slope, t0, y, p, x)

		// The step δ solves (1 − εJ)δ = ε·slope.
		eps, rows := t0.Shift(-point), make([][]Real, len(y))
		byState := tape.Derivatives(nodes(slope), nodes(y))
		for i := range rows {
			for j := range y {
				rows[i] = append(rows[i], wrap(byState[j][i]).Mul(eps).Neg())
			}
			rows[i][i] = rows[i][i].Shift(1)
			rows[i] = append(rows[i], slope[i].Mul(eps))
		}
		for i, delta := range eliminate(rows) {
			y0[i] = y0[i].Add(delta)
		}
	}
	return regular
}

// eliminate solves the linear system with the augmented matrix rows, which it
// overwrites. Symbols cannot be compared, so it does not pivot.
func eliminate(rows [][]Real) []Real {
	for k, pivot := range rows {
		for j := k + 1; j < len(pivot); j++ {
			pivot[j] = pivot[j].Div(pivot[k])
			for i, row := range rows {
				if i != k {
					row[j] = row[j].Sub(row[k].Mul(pivot[j]))
				}
			}
		}
	}
	solution := make([]Real, len(rows))
	for i, row := range rows {
		solution[i] = row[len(rows)]
	}
	return solution
}
