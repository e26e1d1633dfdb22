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

	constants // scalars
	shared    // rows with one lane for each time; the first holds the times
	scratch   // rows
)

type op uint8

const (
	opConst op = iota
	opVar
	opAdd
	opMul
	opDiv
	opSqrt
	opMax
	opSign
	opExp
	opTanh
	opMark    // a, under an identity of its own
	opList    // the list a, followed by b
	opCall    // a Go function of the list a
	opResult  // one result of the call a
	opCurve   // a curve at a
	opInvalid // an error, reported when the node is compiled

	// These arise only when the functions above are expanded.
	opMin // b is a constant
	opShift52
)

// A rate says how often a value changes.
type rate uint8

const (
	never rate = iota
	perSolve
	perTime
	perMember
)

// A Node is one value in an expression. Equal nodes hold equal values.
type Node struct {
	op    op
	rate  rate
	a, b  *Node
	value float64 // of a constant
	ref   vec.Ref // of a variable; Index also numbers a result
	extra *extra
}

// extra is what a call, a curve or an invalid node holds.
type extra struct {
	function *Function
	curve    *CurveUse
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

// Sqrt returns √a.
func Sqrt(a *Node) *Node { return unary(opSqrt, a, math.Sqrt) }

// Exp returns eᵃ.
func Exp(a *Node) *Node { return unary(opExp, a, math.Exp) }

// Tanh returns tanh a.
func Tanh(a *Node) *Node { return unary(opTanh, a, math.Tanh) }

func binary(op op, a, b *Node, fold func(x, y float64) float64) *Node {
	if a.op == opConst && b.op == opConst {
		return Const(fold(a.value, b.value))
	}
	return &Node{op: op, rate: max(a.rate, b.rate), a: a, b: b}
}

func unary(op op, a *Node, fold func(float64) float64) *Node {
	if a.op == opConst {
		return Const(fold(a.value))
	}
	return &Node{op: op, rate: a.rate, a: a}
}
