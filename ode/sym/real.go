package sym

import (
	"math"

	"github.com/holode/holode/internal/tape"
)

// A Real is a symbolic real number. The zero value is the constant 0.
type Real tape.Handle

func wrap(n *tape.Node) Real { return Real(tape.Wrap(n)) }

func (a Real) node() *tape.Node { return tape.Handle(a).Node() }

func nodes(values []Real) []*tape.Node {
	out := make([]*tape.Node, len(values))
	for i, v := range values {
		out[i] = v.node()
	}
	return out
}

// Const returns the constant c.
func Const(c float64) Real { return wrap(tape.Const(c)) }

// Add returns a + b.
func (a Real) Add(b Real) Real { return wrap(tape.Add(a.node(), b.node())) }

// Sub returns a − b.
func (a Real) Sub(b Real) Real { return a.Add(b.Neg()) }

// Mul returns a·b.
func (a Real) Mul(b Real) Real { return wrap(tape.Mul(a.node(), b.node())) }

// Div returns a/b.
func (a Real) Div(b Real) Real { return wrap(tape.Div(a.node(), b.node())) }

// Neg returns −a.
func (a Real) Neg() Real { return a.Scale(-1) }

// Scale returns c·a.
func (a Real) Scale(c float64) Real { return Const(c).Mul(a) }

// Shift returns a + c.
func (a Real) Shift(c float64) Real { return a.Add(Const(c)) }

// Square returns a².
func (a Real) Square() Real { return a.Mul(a) }

// Inv returns 1/a.
func (a Real) Inv() Real { return Const(1).Div(a) }

// Sqrt returns √a.
func (a Real) Sqrt() Real { return wrap(tape.Sqrt(a.node())) }

// Max returns the larger of a and b. At a tie each takes half of the derivative.
func (a Real) Max(b Real) Real { return wrap(tape.Max(a.node(), b.node())) }

// Min returns the smaller of a and b.
func (a Real) Min(b Real) Real { return a.Neg().Max(b.Neg()).Neg() }

// Abs returns |a|. Its derivative at 0 is 0.
func (a Real) Abs() Real { return a.Max(a.Neg()) }

// Exp returns eᵃ.
func (a Real) Exp() Real { return wrap(tape.Exp(a.node())) }

// Tanh returns tanh a.
func (a Real) Tanh() Real { return wrap(tape.Tanh(a.node())) }

// Log returns ln a. Like Sin, Cos and a general Pow it calls package math for
// each member, and so is slower than the other operations.
func (a Real) Log() Real { return a.call(math.Log, Real.Inv) }

// Sin returns sin a.
func (a Real) Sin() Real { return a.call(math.Sin, Real.Cos) }

// Cos returns cos a.
func (a Real) Cos() Real { return a.call(math.Cos, func(x Real) Real { return x.Sin().Neg() }) }

// Pow returns aᶜ. Small multiples of ½ become products and a square root.
func (a Real) Pow(c float64) Real {
	switch {
	case math.Mod(c, 0.5) != 0 || math.Abs(c) > 64:
		power := func(x float64) float64 { return math.Pow(x, c) }
		return a.call(power, func(x Real) Real { return x.Pow(c - 1).Scale(c) })
	case c < 0:
		return a.Pow(-c).Inv()
	case c == 0:
		return Const(1)
	case c == 0.5:
		return a.Sqrt()
	case c != math.Floor(c):
		// The shift is lost in rounding, but keeps the derivative at 0 from being 0·∞.
		return a.Pow(c - 0.5).Mul(a.Shift(0x1p-1022).Sqrt())
	case math.Mod(c, 2) == 1:
		return a.Pow(c - 1).Mul(a)
	}
	return a.Pow(c / 2).Square()
}

// call applies a function of package math, whose derivative is slope.
func (a Real) call(f func(float64) float64, slope func(Real) Real) Real {
	return wrap(tape.Call(&tape.Function{
		Results:  1,
		Eval:     func(results, args []float64) { results[0] = f(args[0]) },
		Partials: func(args []*tape.Node) []*tape.Node { return []*tape.Node{slope(wrap(args[0])).node()} },
	}, []*tape.Node{a.node()})[0])
}

// Sum returns the sum of the terms, added from the left.
func Sum(terms ...Real) Real {
	var sum Real
	for _, t := range terms {
		sum = sum.Add(t)
	}
	return sum
}

// Dot returns Σ aᵢbᵢ. It panics if the lengths differ.
func Dot(a, b []Real) Real {
	if len(a) != len(b) {
		panic("sym: slice lengths do not match")
	}
	var sum Real
	for i := range a {
		sum = sum.Add(a[i].Mul(b[i]))
	}
	return sum
}

// Derivative returns ∂of/∂by, where by is a value that of was built from and
// not a constant. A [Curve] cannot be differentiated by its argument.
func Derivative(of, by Real) Real { return wrap(tape.Derivative(of.node(), by.node())) }
