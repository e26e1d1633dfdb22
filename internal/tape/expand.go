package tape

import (
	"math"
	"slices"
)

// expansion returns a formula for n that is nearer to what the machine has, or
// nil if n needs none. The formulas are evaluated exactly as they are grouped.
func expansion(n *Node) *Node {
	a, b := n.a, n.b
	switch f := n.op.elementary(); {
	case f != nil && f.expand != nil:
		return f.expand(a)
	case n.op == opRescale:
		return Mul(a, b)
	case n.op == opHypot:
		large, ratio := compare(Abs(a), Abs(b))
		return Mul(large, Sqrt(shift(square(ratio), 1)))
	case n.op == opAtan2:
		angle := quadrant(Abs(a), Abs(b))
		return signed(Select(SignBit(b), angle, shift(neg(angle), math.Pi)), a)
	case n.op == opPow && b.op == opConst && math.Mod(b.value, 0.5) == 0 && math.Abs(b.value) <= 16:
		return powerByProducts(a, b.value)
	case n.op == opPow:
		return Mul(powerOfPositive(Abs(a), b), Select(neg(a), powerOfMinusOne(b), one))
	case n.op == opCurve && n.rate == perMember:
		return n.formula()
	}
	return nil
}

func expandLog1p(x *Node) *Node {
	modest := atMost(x, 0x1p60)
	lost := sub(modest, shift(shift(modest, 1), -1)) // in rounding 1 + x
	return Add(gate(lost, Div(lost, shift(x, 1))), Log(shift(x, 1)))
}

// Both hyperbolic functions start from h = exp(|x|/2) − 1, which is accurate
// near 0 and in range wherever they are.
func halfway(x *Node) *Node { return Expm1(Mul(half, atMost(Abs(x), 720))) }

func expandSinh(x *Node) *Node {
	h := halfway(x)
	return signed(Mul(Mul(Mul(half, h), shift(h, 2)), shift(Div(one, square(shift(h, 1))), 1)), x)
}

func expandCosh(x *Node) *Node {
	h := halfway(x)
	chord := Add(h, Div(h, shift(h, 1))) // 2 sinh(|x|/2)
	return shift(Mul(Mul(half, chord), chord), 1)
}

func expandAsinh(x *Node) *Node {
	a := Abs(x)
	return signed(area(a, Div(square(a), shift(Sqrt(shift(square(a), 1)), 1))), x)
}

func expandAcosh(x *Node) *Node { return area(shift(x, -1), hyperbola(x)) }

// hyperbola returns √(x² − 1), for x ≥ 1.
func hyperbola(x *Node) *Node { return Mul(Sqrt(shift(x, -1)), Sqrt(shift(x, 1))) }

// area returns ln(1 + a + b), where b tends to a as a grows.
func area(a, b *Node) *Node {
	far := shift(a, -0x1p60)
	return Add(Log1p(Select(far, a, Add(a, b))), Select(far, Const(math.Ln2), zero))
}

func expandAtanh(x *Node) *Node {
	a := Abs(x)
	return signed(Mul(half, Log1p(Div(scale(2, a), sub(one, a)))), x)
}

func expandSigmoid(x *Node) *Node { return Div(Select(x, one, decay(x)), shift(decay(x), 1)) }

// decay returns exp −|x|.
func decay(x *Node) *Node { return Exp(neg(Abs(x))) }

// The polynomials are Chebyshev fits by mpmath, in rising powers.
var (
	// (arctan t − t)/t³ in t², for |t| ≤ 1, to 5e-18
	atanFit = []float64{
		-0.3333333333333333, 0.19999999999999554, -0.14285714285648404, 0.11111111107234799, -0.09090908969557403,
		0.07692305354678655, -0.06666636435777692, 0.05882074956371294, -0.05261265735709454, 0.04752086773576656,
		-0.04308119655330471, 0.03872640214042632, -0.033750132001619734, 0.027567942297344678, -0.020238706986393514,
		0.012756172907694298, -0.006575683344151699, 0.002622977891906089, -0.0007518472526973822,
		0.0001368724853148122, -1.1832505417555692e-05,
	}
	// (erf x)/x in x², for |x| ≤ 1, to 7e-18
	erfFit = []float64{
		1.1283791670955126, -0.37612638903183543, 0.11283791670945006, -0.02686617064323777, 0.0052239776071164225,
		-0.0008548325975389692, 0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
		-1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10,
	}
	// exp(x²) erfc x in (x − 3)/(x + 3), for x from 1 to 6, to 1e-17
	erfcFit = []float64{
		0.17900115118138996, -0.32623356004303716, 0.24560380171233195, -0.15011593650078744, 0.07166583719774874,
		-0.024392499318273194, 0.004269136347508256, 0.0007077464443901538, -0.0005970623517093284,
		4.525472635483354e-05, 6.406182073530546e-05, -1.284889451252353e-05, -8.008021319412685e-06,
		2.023603179641757e-06, 1.2801900862962662e-06,
	}
)

func horner(coefficients []float64, x *Node) *Node {
	sum := zero
	for _, c := range slices.Backward(coefficients) {
		sum = shift(Mul(sum, x), c)
	}
	return sum
}

func expandErf(x *Node) *Node {
	a := atMost(Abs(x), 6)
	tail := Mul(horner(erfcFit, Div(shift(a, -3), shift(a, 3))), Exp(neg(square(a))))
	return signed(Select(shift(a, -1), sub(one, tail), Mul(horner(erfFit, square(a)), a)), x)
}

func expandErfc(x *Node) *Node {
	a := atMost(Abs(x), 28)
	fraction := a // Laplace's, which takes over where the fit ends
	for k := 12.0; k > 0; k-- {
		fraction = Add(a, Div(Const(k/2), fraction))
	}
	scaled := Select(shift(a, -6), Div(Const(1/math.SqrtPi), fraction), horner(erfcFit, Div(shift(a, -3), shift(a, 3))))
	return Select(shift(x, -1), Mul(scaled, Exp(neg(square(a)))), sub(one, expandErf(x)))
}

// compare returns the larger of two sizes, and the smaller over it.
func compare(a, b *Node) (large, ratio *Node) {
	large, small := Max(a, b), Select(sub(a, b), b, a)
	return large, Div(small, Max(large, Const(math.SmallestNonzeroFloat64)))
}

// quadrant returns the angle of a point (x, y) with no negative coordinate.
func quadrant(y, x *Node) *Node {
	_, t := compare(y, x)
	angle := Add(Mul(Mul(horner(atanFit, square(t)), square(t)), t), t)
	return Select(sub(y, x), shift(neg(angle), math.Pi/2), angle)
}

// powerByProducts returns aᶜ for a multiple c of ½.
func powerByProducts(a *Node, c float64) *Node {
	switch {
	case c < 0:
		return Div(one, powerByProducts(a, -c))
	case c <= 1:
		return Pow(a, Const(c))
	case c != math.Floor(c):
		return Mul(powerByProducts(a, c-0.5), Sqrt(a))
	case math.Mod(c, 2) == 1:
		return Mul(powerByProducts(a, c-1), a)
	}
	return square(powerByProducts(a, c/2))
}

// powerOfPositive returns aᵇ. With a = 2ᵏm, the bulk of b·ln a is an exact product
// of short numbers, so that its rounding does not grow with k.
func powerOfPositive(a, b *Node) *Node {
	const ln2High = 0x1.62e43p-1
	b = clamp(b, -1e20, 1e20)
	k := round(clamp(scale(math.Log2E, Log(a)), -1022, 1022))
	m := Mul(a, &Node{op: opShift52, rate: k.rate, a: shift(neg(k), magic)})
	logHigh, logLow := scale(ln2High, k), Add(Log(m), scale(math.Ln2-ln2High, k))
	bHigh := and(b, 1<<64-1<<32)
	high := Mul(bHigh, logHigh)
	low := clamp(gate(b, Add(Mul(b, logLow), Mul(sub(b, bHigh), logHigh))), -1e30, 1e30)
	sum := Add(high, low)
	lost := clamp(Add(sub(high, sum), low), -1e-12, 1e-12)
	return Mul(Exp(sum), shift(lost, 1))
}

// powerOfMinusOne returns (−1)ᵇ, which is NaN unless b is an integer.
func powerOfMinusOne(b *Node) *Node {
	b = clamp(b, -0x1p50, 0x1p50)
	odd := Abs(sub(b, scale(2, round(Mul(half, b)))))
	return Select(Abs(sub(b, round(b))), Const(math.NaN()), shift(scale(-2, odd), 1))
}

// Adding magic to a modest number rounds it, and leaves the sum of that integer
// and the exponent bias in the low bits.
const magic = 0x1.8p52 + 1023

func round(x *Node) *Node { return shift(shift(x, magic), -magic) }

func atMost(x *Node, high float64) *Node { return binary(opMin, x, Const(high), math.Min) }

func clamp(x *Node, low, high float64) *Node { return atMost(Max(x, Const(low)), high) }

func and(x *Node, mask uint64) *Node {
	return binary(opAnd, x, Const(math.Float64frombits(mask)), func(x, _ float64) float64 {
		return math.Float64frombits(math.Float64bits(x) & mask)
	})
}

func xor(a, b *Node) *Node { return &Node{op: opXor, rate: max(a.rate, b.rate), a: a, b: b} }

// signed returns the size a with the sign of x.
func signed(a, x *Node) *Node { return xor(and(x, 1<<63), a) }
