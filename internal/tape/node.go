// Package tape turns expressions into vector programs, and differentiates them.
//
// An expression is an immutable graph of nodes. [Compile] simplifies it, splits
// off what all members of a block share, and lowers both parts to straight-line
// code for package vec.
package tape

import (
	"math"

	"github.com/holode/holode/internal/vec"
)

// The segments of memory that a variable can lie in.
const (
	Param     = iota // scalars shared by all members
	State            // rows
	Input            // rows that differ between members but not over time
	Cotangent        // rows
	Out              // rows that a run writes
	Side             // likewise
	Total            // rows that runs add to
	Kept             // the vectors of a [Store]

	constants // scalars
	shared    // rows with one lane for each time; the first holds the times
	scratch   // rows
	vectors   // rows
)

// An Op is what a node computes from its operands, a and b.
type Op uint8

const (
	opConst Op = iota
	opVar
	opAdd
	opMul
	opDiv
	opMax
	opPow
	opHypot
	opAtan2
	opRescale   // a·b, in which no factor is moved
	opSelect    // one of the pair b, by the sign of a
	opSwitch    // likewise, at a discontinuity to locate
	opGate      // a, or 0 where b is 0
	opMark      // a, under an identity of its own
	opHold      // a, without its derivative
	opVariation // 0, with the derivative of a
	opList      // the list a, followed by b; or a pair
	opCall      // a Go function of the list a
	opResult    // one result of the call a
	opCurve     // a curve at a
	opInvalid   // an error, reported when the node is compiled

	opPack       // the vector of the list a
	opElement    // one element of the vector a
	opProduct    // a matrix times the vector a, plus a bias
	opTransposed // its transpose times the vector a
	opOuter      // a·bᵀ, to be added to a matrix's gradient
	opKept       // a vector in memory

	// These arise only when others are expanded for the machine.
	opMin // b is a constant
	opAnd // likewise
	opXor
	opShift52

	// The functions of one argument, which elementary.go describes.
	opSqrt
	opAbs
	opSign    // −1, 0 or 1
	opSignBit // −1 or 1, by the sign bit
	opShrink  // a power of two near 1/|a|
	opExp
	opExpm1
	opLog
	opLog1p
	opSin
	opCos
	opTan
	opAsin
	opAcos
	opAtan
	opSinh
	opCosh
	opTanh
	opAsinh
	opAcosh
	opAtanh
	opErf
	opErfc
	opSigmoid
	opSoftplus
)

// A rate says how often a value changes.
type rate uint8

const (
	never rate = iota
	perSolve
	perTime
	perMember
	perUnit // a vector; see matrix.go
)

// A Node is one value in an expression. Equal nodes hold equal values.
type Node struct {
	op    Op
	rate  rate
	a, b  *Node
	value float64 // of a constant
	ref   vec.Ref // of a variable; Index also numbers a result
	extra *extra
}

// extra is what a call, a curve, a product or an invalid node holds.
type extra struct {
	function *Function
	curve    *CurveUse
	matrix   *matrix
	err      error
}

// typical is a number of nodes that saves most maps from growing.
const typical = 100

// A Handle hides a node from the users of a public package.
type Handle struct{ node *Node }

// Wrap returns the handle of n.
func Wrap(n *Node) Handle { return Handle{n} }

// Node returns the node behind h. That of the zero Handle is the constant 0.
func (h Handle) Node() *Node {
	if h.node == nil {
		return zero
	}
	return h.node
}

var (
	zero = Const(0)
	half = Const(0.5)
	one  = Const(1)

	// Time is the independent variable.
	Time = &Node{op: opVar, rate: perTime, ref: vec.Ref{Segment: shared}}
)

// Const returns the constant c.
func Const(c float64) *Node { return &Node{op: opConst, value: c} }

// Var returns variable i of a segment.
func Var(segment, i int) *Node {
	if segment == Param {
		return &Node{op: opVar, rate: perSolve, ref: vec.Ref{Segment: Param, Index: i}}
	}
	return &Node{op: opVar, rate: perMember, ref: vec.Ref{Segment: segment, Index: i * vec.Lanes}}
}

// Variable returns the arguments of [Var] that gave n, if n is such a variable.
func (n *Node) Variable() (segment, i int, ok bool) {
	switch {
	case n.op != opVar || n.rate == perTime:
		return 0, 0, false
	case n.rate == perSolve:
		return Param, n.ref.Index, true
	}
	return n.ref.Segment, n.ref.Index / vec.Lanes, true
}

// Value returns the value of a constant, or the exponent of a constant power.
func (n *Node) Value() float64 {
	if n.op == opPow {
		return n.b.value
	}
	return n.value
}

// IsZero reports whether n is the constant 0.
func (n *Node) IsZero() bool { return n.is(0) }

func (n *Node) is(c float64) bool { return n.op == opConst && n.value == c }

// invalid returns a node that makes [Compile] fail with err.
func invalid(err error) *Node { return &Node{op: opInvalid, rate: perMember, extra: &extra{err: err}} }

// Mark returns a new node with the value of a, to differentiate by.
func Mark(a *Node) *Node { return &Node{op: opMark, rate: a.rate, a: a} }

// Add returns a + b.
func Add(a, b *Node) *Node {
	switch {
	case a.is(0):
		return b
	case b.is(0):
		return a
	}
	return binary(opAdd, a, b, func(x, y float64) float64 { return x + y })
}

// Mul returns a·b. Zero times anything is zero.
func Mul(a, b *Node) *Node {
	switch {
	case a.is(0) || b.is(1):
		return a
	case b.is(0) || a.is(1):
		return b
	}
	return binary(opMul, a, b, func(x, y float64) float64 { return x * y })
}

// neg returns −a.
func neg(a *Node) *Node { return Mul(Const(-1), a) }

// Div returns a/b.
func Div(a, b *Node) *Node {
	if b.is(1) {
		return a
	}
	return binary(opDiv, a, b, func(x, y float64) float64 { return x / y })
}

// Max returns the larger of a and b.
func Max(a, b *Node) *Node { return binary(opMax, a, b, math.Max) }

// Hypot returns √(a² + b²), without overflow. Its derivative at the origin is 0.
func Hypot(a, b *Node) *Node { return binary(opHypot, a, b, math.Hypot) }

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x *Node) *Node { return binary(opAtan2, y, x, math.Atan2) }

// Pow returns aᵇ.
func Pow(a, b *Node) *Node {
	switch {
	case b.is(0):
		return one
	case b.is(1):
		return a
	case b.is(-1):
		return Div(one, a)
	case b.is(0.5):
		return Sqrt(a)
	}
	return binary(opPow, a, b, math.Pow)
}

// Rescale returns a·s as one factor, which [Simplify] does not take apart. It
// brings a number into range, where regrouping would undo that.
func Rescale(a, s *Node) *Node {
	if a.is(0) {
		return a
	}
	return binary(opRescale, a, s, func(x, y float64) float64 { return x * y })
}

func sub(a, b *Node) *Node { return Add(a, neg(b)) }

func square(a *Node) *Node { return Mul(a, a) }

func scale(c float64, a *Node) *Node { return Mul(Const(c), a) }

func shift(a *Node, c float64) *Node { return Add(a, Const(c)) }

func binary(op Op, a, b *Node, fold func(x, y float64) float64) *Node {
	if a.op == opConst && b.op == opConst {
		return Const(fold(a.value, b.value))
	}
	return &Node{op: op, rate: max(a.rate, b.rate), a: a, b: b}
}

var constructors = [math.MaxUint8]func(a, b *Node) *Node{
	opAdd: Add, opMul: Mul, opDiv: Div, opMax: Max, opPow: Pow, opHypot: Hypot, opAtan2: Atan2, opRescale: Rescale,
}

// with returns n on other operands, folded as its constructor would fold it.
func (n *Node) with(a, b *Node) *Node {
	if construct := constructors[n.op]; construct != nil {
		return construct(a, b)
	}
	switch n.op {
	case opSelect, opSwitch:
		return choose(n.op, a, b.a, b.b)
	case opGate:
		return gate(b, a)
	case opSqrt:
		return Sqrt(a)
	case opHold:
		return Hold(a)
	case opVariation:
		return Variation(a)
	case opPack, opElement, opProduct, opTransposed, opOuter:
		return (&Node{op: n.op, a: a, b: b, ref: n.ref, extra: n.extra}).relinked()
	}
	if a == nil {
		return n
	} else if n.op.elementary() != nil {
		return unary(n.op, a)
	}
	other := *n
	other.a, other.b, other.rate = a, b, a.rate
	if b != nil {
		other.rate = max(a.rate, b.rate)
	} else if n.op == opCurve { // which has parameters too
		other.rate = max(a.rate, perTime)
	}
	return &other
}
