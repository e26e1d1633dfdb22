package tape

import (
	"math"

	"github.com/holode/holode/internal/vec"
)

// An elementary describes a function of one argument.
type elementary struct {
	value func(x float64) float64
	slope func(x, y *Node) *Node // at x, where the value is y; nil for none
	shape shape

	// The function is one instruction, or a formula that is accurate everywhere.
	// Those of the logarithm, the sine and the cosine are left to the scheduler.
	machine vec.Op
	expand  func(x *Node) *Node

	// identity gives the function in those that [Interpret] shows, if it is not
	// one of them. It is exact, but need not round well.
	identity func(x *Node) *Node
}

// elementaries is filled at start-up, since its entries refer to one another.
var elementaries []elementary

// elementary returns the description of op, or nil.
func (op Op) elementary() *elementary {
	if op < opSqrt || op > opSoftplus {
		return nil
	}
	return &elementaries[op]
}

func unary(op Op, a *Node) *Node {
	if a.op == opConst {
		return Const(op.elementary().value(a.value))
	}
	return &Node{op: op, rate: a.rate, a: a}
}

func init() {
	inverse := func(x *Node) *Node { return Div(one, x) }
	sides := func(x *Node) *Node { return Mul(sub(one, x), Add(one, x)) } // 1 − x²
	arcsin := func(x *Node) *Node { return scale(2, Atan(Div(x, shift(Sqrt(sides(x)), 1)))) }
	tan := func(x *Node) *Node { return Div(Sin(x), Cos(x)) }

	elementaries = []elementary{
		opSqrt: {
			value: math.Sqrt, machine: vec.Sqrt, shape: steep | unbounded,
			slope: func(_, y *Node) *Node { return Div(half, y) },
		},
		opAbs: {
			value:    math.Abs,
			expand:   func(x *Node) *Node { return and(x, 1<<63-1) },
			identity: func(x *Node) *Node { return Select(neg(x), neg(x), x) },
		},
		opSign: {
			value:    func(x float64) float64 { return max(-1, min(x*0x1p1023, 1)) },
			expand:   func(x *Node) *Node { return clamp(scale(0x1p1023, x), -1, 1) },
			identity: func(x *Node) *Node { return Select(x, one, Select(neg(x), Const(-1), zero)) },
		},
		opSignBit: {
			value:    func(x float64) float64 { return math.Copysign(1, x) },
			expand:   func(x *Node) *Node { return signed(one, x) },
			identity: func(x *Node) *Node { return Select(neg(x), Const(-1), one) },
		},
		opShrink: {
			value:    func(x float64) float64 { return math.Ldexp(2, -math.Ilogb(x)) },
			expand:   func(x *Node) *Node { return xor(and(x, 0x7ff<<52), Const(math.Inf(1))) },
			identity: func(*Node) *Node { return one },
		},
		opExp: {
			value: vec.ExpOf, machine: vec.Exp, shape: explosive | flat,
			slope: func(_, y *Node) *Node { return y },
		},
		opExpm1: {
			value: math.Expm1, machine: vec.Expm1, shape: explosive | flat,
			slope: func(x, _ *Node) *Node { return Exp(x) },
		},
		opLog: {
			value: vec.LogOf, shape: logarithmic,
			slope: func(x, _ *Node) *Node { return inverse(x) },
		},
		opLog1p: {
			value: math.Log1p, expand: expandLog1p, shape: logarithmic,
			slope: func(x, _ *Node) *Node { return inverse(shift(x, 1)) },
		},
		opSin: {
			value: math.Sin,
			slope: func(x, _ *Node) *Node { return Cos(x) },
		},
		opCos: {
			value: math.Cos,
			slope: func(x, _ *Node) *Node { return neg(Sin(x)) },
		},
		opTan: {
			value: func(x float64) float64 { return math.Sin(x) / math.Cos(x) }, expand: tan, identity: tan,
			slope: func(_, y *Node) *Node { return shift(square(y), 1) },
		},
		opAsin: {
			value: math.Asin, identity: arcsin, shape: steep,
			slope:  func(x, _ *Node) *Node { return inverse(Sqrt(sides(x))) },
			expand: func(x *Node) *Node { return Atan2(x, Sqrt(sides(x))) },
		},
		opAcos: {
			value: func(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }, shape: steep,
			slope:    func(x, _ *Node) *Node { return neg(inverse(Sqrt(sides(x)))) },
			expand:   func(x *Node) *Node { return Atan2(Sqrt(sides(x)), x) },
			identity: func(x *Node) *Node { return scale(2, Atan(Sqrt(Div(sub(one, x), Add(one, x))))) },
		},
		opAtan: {
			value:  math.Atan,
			slope:  func(x, _ *Node) *Node { return inverse(shift(square(x), 1)) },
			expand: func(x *Node) *Node { return signed(quadrant(Abs(x), one), x) },
		},
		opSinh: {
			value: math.Sinh, expand: expandSinh, shape: explosive,
			slope:    func(x, _ *Node) *Node { return Cosh(x) },
			identity: func(x *Node) *Node { return Mul(half, sub(Expm1(x), Expm1(neg(x)))) },
		},
		opCosh: {
			value: math.Cosh, expand: expandCosh, shape: explosive,
			slope:    func(x, _ *Node) *Node { return Sinh(x) },
			identity: func(x *Node) *Node { return Mul(half, Add(Exp(x), Exp(neg(x)))) },
		},
		opTanh: {
			value: math.Tanh, machine: vec.Tanh, shape: flat,
			slope: func(x, y *Node) *Node {
				if x.rate == perUnit {
					return sub(one, square(y))
				}
				// That would be rounding noise on the flanks of a smooth step.
				return scale(4, Mul(Sigmoid(scale(2, x)), Sigmoid(scale(-2, x))))
			},
		},
		opAsinh: {
			value: math.Asinh, expand: expandAsinh,
			slope:    func(x, _ *Node) *Node { return inverse(Hypot(x, one)) },
			identity: func(x *Node) *Node { return Log1p(Add(x, Div(square(x), shift(Hypot(x, one), 1)))) },
		},
		opAcosh: {
			value: math.Acosh, expand: expandAcosh, shape: steep,
			slope:    func(x, _ *Node) *Node { return inverse(hyperbola(x)) },
			identity: func(x *Node) *Node { return Log(Add(x, hyperbola(x))) },
		},
		opAtanh: {
			value: math.Atanh, expand: expandAtanh, shape: logarithmic,
			slope:    func(x, _ *Node) *Node { return inverse(sides(x)) },
			identity: func(x *Node) *Node { return Mul(half, sub(Log1p(x), Log1p(neg(x)))) },
		},
		opErf: {
			value: math.Erf, expand: expandErf, shape: flat,
			slope: func(x, _ *Node) *Node { return scale(2/math.SqrtPi, Exp(neg(square(x)))) },
		},
		opErfc: {
			value: math.Erfc, expand: expandErfc, shape: flat,
			slope:    func(x, _ *Node) *Node { return scale(-2/math.SqrtPi, Exp(neg(square(x)))) },
			identity: func(x *Node) *Node { return sub(one, Erf(x)) },
		},
		opSigmoid: {
			value: func(x float64) float64 { return math.Exp(min(x, 0)) / (1 + math.Exp(-math.Abs(x))) },
			slope: func(x, y *Node) *Node { return Mul(y, Sigmoid(neg(x))) },
			shape: flat, expand: expandSigmoid,
			identity: func(x *Node) *Node { return inverse(shift(Exp(neg(x)), 1)) },
		},
		opSoftplus: {
			value:    func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
			slope:    func(_, y *Node) *Node { return neg(Expm1(neg(y))) }, // the sigmoid
			shape:    flat | unbounded,
			expand:   func(x *Node) *Node { return Add(Log1p(decay(x)), Max(x, zero)) },
			identity: func(x *Node) *Node { return Log1p(Exp(x)) },
		},
	}
}

// Sqrt returns √a. That of a square is an absolute value, whose kink a solver heeds.
func Sqrt(a *Node) *Node {
	if a.op == opMul && a.a == a.b || a.op == opPow && a.b.is(2) {
		return Abs(a.a)
	}
	return unary(opSqrt, a)
}

// Abs returns |a|, whose derivative at 0 is 0.
func Abs(a *Node) *Node { return unary(opAbs, a) }

// SignBit returns −1 or 1, by the sign bit of a.
func SignBit(a *Node) *Node { return unary(opSignBit, a) }

// Shrink returns a power of two near 1/|a|, with no derivative. It is for a common
// factor that cancels, and [Interpret] takes it for 1.
func Shrink(a *Node) *Node { return unary(opShrink, a) }

// Exp returns eᵃ.
func Exp(a *Node) *Node { return unary(opExp, a) }

// Expm1 returns eᵃ − 1.
func Expm1(a *Node) *Node { return unary(opExpm1, a) }

// Log returns ln a.
func Log(a *Node) *Node { return unary(opLog, a) }

// Log1p returns ln(1 + a).
func Log1p(a *Node) *Node { return unary(opLog1p, a) }

// Sin returns sin a.
func Sin(a *Node) *Node { return unary(opSin, a) }

// Cos returns cos a.
func Cos(a *Node) *Node { return unary(opCos, a) }

// Tan returns tan a.
func Tan(a *Node) *Node { return unary(opTan, a) }

// Asin returns arcsin a.
func Asin(a *Node) *Node { return unary(opAsin, a) }

// Acos returns arccos a.
func Acos(a *Node) *Node { return unary(opAcos, a) }

// Atan returns arctan a.
func Atan(a *Node) *Node { return unary(opAtan, a) }

// Sinh returns sinh a.
func Sinh(a *Node) *Node { return unary(opSinh, a) }

// Cosh returns cosh a.
func Cosh(a *Node) *Node { return unary(opCosh, a) }

// Tanh returns tanh a.
func Tanh(a *Node) *Node { return unary(opTanh, a) }

// Asinh returns arsinh a.
func Asinh(a *Node) *Node { return unary(opAsinh, a) }

// Acosh returns arcosh a.
func Acosh(a *Node) *Node { return unary(opAcosh, a) }

// Atanh returns artanh a.
func Atanh(a *Node) *Node { return unary(opAtanh, a) }

// Erf returns the error function of a.
func Erf(a *Node) *Node { return unary(opErf, a) }

// Erfc returns 1 − erf a.
func Erfc(a *Node) *Node { return unary(opErfc, a) }

// Sigmoid returns 1/(1 + e⁻ᵃ).
func Sigmoid(a *Node) *Node { return unary(opSigmoid, a) }

// Softplus returns ln(1 + eᵃ).
func Softplus(a *Node) *Node { return unary(opSoftplus, a) }
