// Package frobenius solves differential equations near an end of their span, where
// they may be singular, and joins that solution to a numerical one.
//
// At an ordinary point nothing is needed but the values there. Otherwise each field
// is a series in powers and logarithms of the distance x from the end, found term
// by term. At the start, the start values pick one solution. At the finish, the
// general solution has a free constant for each value of the state, and is matched
// to the state a short way off. Outputs are the limits of their own series, which
// settles 0/0.
//
// A series is trusted only at a distance where it solves the equations.
package frobenius

import (
	"fmt"
	"math"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/hahn"
	"github.com/holode/holode/internal/replay"
)

// A System is a set of equations on a span. Its variables of the kind [expr.Input]
// index a row, and those of the kind [expr.Param] the parameters.
type System struct {
	Graph    *expr.Graph
	Fields   []expr.Unknown
	From, To *expr.Node

	// Curve returns what a call evaluates, or nil for zero.
	Curve func(call *expr.Node) *replay.Curve
}

// States returns the length of the state: each field in turn, with its derivatives
// below the highest.
func (s *System) States() (n int) {
	for _, f := range s.Fields {
		n += f.Order
	}
	return n
}

// A Given is a start value: a derivative of a field, or its leading behaviour.
type Given struct {
	Field, Order int
	Leading      bool
	Value        *expr.Node
}

// A Part is a kind of item in the statement of a problem.
type Part int

// The parts that an [Error] can blame.
const (
	Equations Part = iota
	Starts
	Results
	Span
)

// An Error says why there is no local solution.
type Error struct {
	Part  Part
	Index int // of the start value or the result, or −1
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func blame(part Part, index int, format string, args ...any) error {
	return &Error{part, index, fmt.Errorf(format, args...)}
}

// A recorder works out one end for a sample row.
type recorder struct {
	*System
	*hahn.Algebra
	end *End
	p   []float64

	at, inward replay.Value // the end's coordinate, and ±1 towards the other end
	length     replay.Value // of the span
}

func newRecorder(s *System, row []complex128, p []float64) *recorder {
	t := replay.New(p)
	r := &recorder{System: s, Algebra: hahn.New(t), end: &End{tape: t, params: map[int]replay.Value{}}, p: p}
	for _, v := range row {
		r.end.row = append(r.end.row, t.Input(replay.Row, v))
	}
	return r
}

// evaluator returns one with the given coordinate and fields.
func (r *recorder) evaluator(coordinate hahn.Series, field func(index, order int) hahn.Series) *hahn.Evaluator {
	return r.Evaluator(func(n *expr.Node) hahn.Series {
		switch n.Uses {
		case expr.Coordinate:
			return coordinate
		case expr.Field:
			return field(n.Index, n.Order)
		case expr.Input:
			return hahn.Const(r.end.row[n.Index])
		}
		if _, ok := r.end.params[n.Index]; !ok {
			r.end.params[n.Index] = r.Tape.Input(replay.Params, complex(r.p[n.Index], 0))
		}
		return hahn.Const(r.end.params[n.Index])
	}, r.Curve)
}

// point returns the evaluator at one coordinate and state.
func (r *recorder) point(z replay.Value, state []replay.Value) *hahn.Evaluator {
	return r.evaluator(hahn.Const(z), func(index, order int) hahn.Series {
		for _, f := range r.Fields[:index] {
			order += f.Order
		}
		return hahn.Const(state[order])
	})
}

// near returns the evaluator of series about the end.
func (r *recorder) near(field func(index, order int) hahn.Series) *hahn.Evaluator {
	x := hahn.Monomial(r.inward, hahn.Power{Exponent: hahn.Exponent{}.Plus(1)})
	return r.evaluator(r.Add(hahn.Const(r.at), x), field)
}

// locate finds the end, given that and the other.
func (r *recorder) locate(here, there *expr.Node) error {
	t, fixed := r.Tape, r.point(replay.Zero, nil)
	r.at, r.inward = fixed.Constant(here), replay.One
	r.length = t.Sub(fixed.Constant(there), r.at)
	if t.IsPositive(t.Sub(replay.Zero, r.length)) {
		r.inward = t.Int(-1)
	}
	r.length = t.Mul(r.inward, r.length)
	return r.check(Span, -1, "an end has no value")
}

// check turns a failure of the algebra into an error.
func (r *recorder) check(part Part, index int, what string) error {
	if r.Err == nil {
		return nil
	}
	return blame(part, index, "%s: %w", what, r.Err)
}

// ordinary reports whether the equations are regular at the end for a state.
func (r *recorder) ordinary(state []replay.Value) bool {
	r.Branched = false
	point := r.point(r.at, state)
	for _, f := range r.Fields {
		point.Constant(f.Slope)
	}
	return r.Err == nil && !r.Branched
}

// generic returns the k-th of some numbers that satisfy no simple relation.
func generic(k int, isComplex bool) complex128 {
	spread := func(step float64) float64 { return 0.3 + 0.4*math.Mod(float64(k+1)*step, 1) }
	if isComplex {
		return complex(spread(0.7548776662466927), spread(0.5698402909980532))
	}
	return complex(spread(0.7548776662466927), 0)
}
