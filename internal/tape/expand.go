package tape

import "math"

// expansions write the functions that the machine lacks in those that it has.
var expansions = map[op]func(*Node) *Node{
	opSign: expandSign,
	opExp:  expandExp,
	opTanh: expandTanh,
}

func expandSign(x *Node) *Node {
	huge := Const(0x1p1000)
	return clamp(Mul(huge, clamp(Mul(huge, x), -1, 1)), -1, 1)
}

func expandExp(x *Node) *Node {
	k, small := reduce(clamp(x, -750, 710))
	// 2ᵏ alone may be out of range where the result is not, so apply it in halves.
	half := round(Mul(Const(0.5), k))
	return Mul(Mul(Add(one, small), exp2(half)), exp2(Add(k, neg(half))))
}

func expandTanh(x *Node) *Node {
	k, small := reduce(clamp(Mul(Const(2), x), -40, 40))
	scale := exp2(k)
	expm1 := Add(Add(scale, Const(-1)), Mul(scale, small))
	return Div(expm1, Add(expm1, Const(2)))
}

// reduce returns the integer k and the small number with eˣ = 2ᵏ(1 + small).
func reduce(x *Node) (k, small *Node) {
	// ln2High has few enough bits that its product with k is exact.
	const ln2High = 0x1.62e42fep-1
	k = round(Mul(Const(math.Log2E), x))
	r := Add(Add(x, Mul(Const(-ln2High), k)), Mul(Const(ln2High-math.Ln2), k))
	// On |r| ≤ ln 2/2, thirteen terms of the Taylor series reach rounding.
	small = zero
	for n := 13.0; n > 0; n-- {
		small = Mul(Add(small, Const(1/math.Gamma(n+1))), r)
	}
	return k, small
}

// Adding magic to a modest number rounds it, and leaves the sum of that integer
// and the exponent bias in the low bits.
const magic = 0x1.8p52 + 1023

func round(x *Node) *Node { return Add(Add(x, Const(magic)), Const(-magic)) }

func exp2(k *Node) *Node { return &Node{op: opShift52, rate: k.rate, a: Add(k, Const(magic))} }

func clamp(x *Node, low, high float64) *Node {
	return binary(opMin, Max(x, Const(low)), Const(high), math.Min)
}
