package expr

import (
	"fmt"
	"math"
	"math/cmplx"
)

// An Evaluator computes an expression. It takes the values of variables and calls
// from leaf, which gets a call's argument. A node that ought to be real and is not
// gives NaN. It is safe for concurrent use.
type Evaluator func(leaf func(n *Node, arg float64) complex128) complex128

// Numeric returns the evaluator of n.
func Numeric(n *Node) Evaluator {
	type step struct {
		*Node
		a, b int
	}
	var steps []step
	place := map[*Node]int{}
	Walk(func(n *Node) {
		place[n] = len(steps)
		steps = append(steps, step{n, place[n.A], place[n.B]})
	}, n)
	return func(leaf func(*Node, float64) complex128) complex128 {
		v := make([]complex128, len(steps))
		for i, s := range steps {
			if s.Op == Var || s.Op == Call {
				v[i] = leaf(s.Node, real(v[s.a]))
			} else {
				v[i] = s.compute(v[s.a], v[s.b])
			}
			if !s.Complex && imag(v[i]) != 0 {
				v[i] = notANumber.Value
			}
		}
		return v[len(v)-1]
	}
}

func (n *Node) compute(a, b complex128) complex128 {
	switch n.Op {
	case Const:
		return n.Value
	case Add:
		return a + b
	case Mul:
		if !n.Complex {
			return complex(real(a)*real(b), 0) // so that an infinity stays real
		}
		return a * b
	case Div:
		if !n.Complex {
			return complex(real(a)/real(b), 0)
		}
		return a / b
	case Pow:
		return Power(a, b)
	case Apply:
		return n.Elementary.At(a)
	case Re:
		return complex(real(a), 0)
	case Im:
		return complex(imag(a), 0)
	case Widen:
		return a
	case Conj:
		return complex(real(a), -imag(a))
	}
	return notANumber.Value
}

// Format writes a number for a message, to six digits, as a user would type it.
func Format(c complex128) string {
	re, im := real(c), imag(c)
	switch size := 1e-9 * cmplx.Abs(c); {
	case !(math.Abs(im) > size):
		return fmt.Sprintf("%.6g", re+0)
	case math.Abs(re) <= size:
		return fmt.Sprintf("%.6g*I", im)
	}
	return fmt.Sprintf("%.6g%+.6g*I", re, im)
}
