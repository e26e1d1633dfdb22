package expr

import (
	"fmt"
	"math"
)

// An Op is the operation of a node.
type Op uint8

// The operations. A and B are the node's operands.
const (
	Const Op = iota
	Var      // derivative Order of variable Index
	Add
	Mul
	Div
	Pow
	Apply // the Elementary function of A
	Call  // derivative Order of the caller's function Index, at A
	Re
	Im
	Conj
	Widen       // the real A, as a complex number
	Coefficient // of the power B, in an expansion of A that the caller makes
)

// Uses is a set of the kinds of variable that an expression depends on.
type Uses uint8

// The kinds of variable.
const (
	Coordinate  Uses = 1 << iota // what a prime differentiates by
	Field                        // a function of the coordinate
	Input                        // a number that differs from row to row
	Param                        // a number or a function that all rows share
	placeholder                  // the argument of a definition
)

// A Node is an expression. Equal expressions of a graph are the same node.
type Node struct {
	Op           Op
	A, B         *Node
	Value        complex128
	Elementary   *Elementary
	Index, Order int
	Uses         Uses
	Complex      bool // whether it may have an imaginary part
}

// Is reports whether n is the constant c.
func (n *Node) Is(c complex128) bool { return n.Op == Const && n.Value == c }

// A Graph makes nodes. It folds constants, and drops zeros and ones. The zero
// value is empty.
type Graph struct {
	nodes        map[Node]*Node
	derivatives  map[[2]*Node]*Node
	placeholders int
}

// Err reports whether the graph has outgrown its limit. From then on, what it
// makes is NaN.
func (g *Graph) Err() error {
	if len(g.nodes) < MaxNodes {
		return nil
	}
	return fmt.Errorf("written out, the expressions pass the limit of %d operations", MaxNodes)
}

var notANumber = &Node{Value: complex(math.NaN(), 0)}

func (g *Graph) intern(n Node) *Node {
	if len(g.nodes) >= MaxNodes || n != n { //nolint:staticcheck // a NaN
		return notANumber
	}
	if g.nodes == nil {
		g.nodes, g.derivatives = map[Node]*Node{}, map[[2]*Node]*Node{}
	}
	if g.nodes[n] == nil {
		g.nodes[n] = new(n)
	}
	return g.nodes[n]
}

func (g *Graph) binary(op Op, a, b *Node) *Node {
	return g.intern(Node{Op: op, A: a, B: b, Uses: a.Uses | b.Uses, Complex: a.Complex || b.Complex})
}

// Const returns the constant c.
func (g *Graph) Const(c complex128) *Node { return g.intern(Node{Value: c, Complex: imag(c) != 0}) }

// Var returns a variable. Each kind has indices of its own.
func (g *Graph) Var(kind Uses, index int, isComplex bool) *Node {
	return g.intern(Node{Op: Var, Uses: kind, Index: index, Complex: isComplex})
}

// Add returns a + b.
func (g *Graph) Add(a, b *Node) *Node {
	switch {
	case a.Op == Const && b.Op == Const:
		return g.Const(a.Value + b.Value)
	case a.Is(0):
		return b
	case b.Is(0):
		return a
	}
	return g.binary(Add, a, b)
}

// Sub returns a − b.
func (g *Graph) Sub(a, b *Node) *Node {
	if a == b {
		return g.Const(0)
	}
	return g.Add(a, g.Neg(b))
}

// Neg returns −a.
func (g *Graph) Neg(a *Node) *Node { return g.Mul(g.Const(-1), a) }

// Mul returns a·b.
func (g *Graph) Mul(a, b *Node) *Node {
	switch {
	case a.Op == Const && b.Op == Const:
		return g.Const(a.Value * b.Value)
	case b.Op == Const:
		return g.Mul(b, a)
	case a.Is(0):
		return a
	case a.Is(1):
		return b
	case a.Op == Const && b.Op == Mul && b.A.Op == Const:
		return g.Mul(g.Mul(a, b.A), b.B)
	}
	return g.binary(Mul, a, b)
}

// Div returns a/b.
func (g *Graph) Div(a, b *Node) *Node {
	switch {
	case a.Op == Const && b.Op == Const:
		return g.Const(a.Value / b.Value)
	case a.Is(0) || b.Is(1):
		return a
	case a == b:
		return g.Const(1)
	case b.Is(-1):
		return g.Neg(a)
	}
	return g.binary(Div, a, b)
}

// Pow returns aᵇ.
func (g *Graph) Pow(a, b *Node) *Node {
	switch {
	case a.Op == Const && b.Op == Const:
		return g.Const(Power(a.Value, b.Value))
	case b.Is(0):
		return g.Const(1)
	case b.Is(1):
		return a
	case a.Is(math.E):
		return g.Apply(Exp, b)
	}
	return g.binary(Pow, a, b)
}

// Apply returns f(a).
func (g *Graph) Apply(f *Elementary, a *Node) *Node {
	if a.Op == Const {
		return g.Const(f.At(a.Value))
	}
	return g.intern(Node{Op: Apply, Elementary: f, A: a, Uses: a.Uses, Complex: a.Complex && f != Abs})
}

// Call returns a derivative of the caller's real function with the given index.
func (g *Graph) Call(index, order int, a *Node) *Node {
	return g.intern(Node{Op: Call, Index: index, Order: order, A: a, Uses: a.Uses | Param})
}

// Part returns the [Re], [Im] or [Conj] of a.
func (g *Graph) Part(op Op, a *Node) *Node {
	switch {
	case a.Op == Const:
		re, im := real(a.Value), imag(a.Value)
		return g.Const(map[Op]complex128{Re: complex(re, 0), Im: complex(im, 0), Conj: complex(re, -im)}[op])
	case a.Complex:
		return g.intern(Node{Op: op, A: a, Uses: a.Uses, Complex: op == Conj})
	case op == Im:
		return g.Const(0)
	}
	return a
}

// AsComplex returns a as a complex number, so that its roots and logarithms may
// be complex.
func (g *Graph) AsComplex(a *Node) *Node {
	if a.Complex || a.Op == Const {
		return a
	}
	return g.intern(Node{Op: Widen, A: a, Uses: a.Uses, Complex: true})
}
