package adjoint_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/holode/holode/ode/sym"
)

// An expression is a function of (t, p₀, p₁, x, y₀, y₁), as symbols and in plain Go. It
// grows no faster than they do.
type expression struct {
	text   string
	traced func(v reals) sym.Real
	plain  func(v []float64) float64
}

var variables = []string{"t", "p0", "p1", "x", "y0", "y1"}

// An operation makes an expression of two.
type operation struct {
	format string
	traced func(a, b sym.Real) sym.Real
	plain  func(a, b float64) float64
}

// The operations come in rising roughness.
const smooth, kinked, jumping = 10, 19, 26

// arches is the curve |sin u|, or its slope.
type arches struct{ slope bool }

func (arches) Breakpoints() []float64 { return []float64{-math.Pi, 0, math.Pi} }

func (arches) Grad([]float64, float64, []float64) (first, n int) { return 0, 0 }

func (a arches) Slope() sym.Curve {
	if a.slope {
		return nil
	}
	return arches{true}
}

func (a arches) Eval(dst, us, _ []float64) {
	for i, u := range us {
		sin, cos := math.Sincos(u)
		if dst[i] = math.Abs(sin); a.slope {
			dst[i] = pick(sin, cos, -cos)
		}
	}
}

var operations = [jumping]operation{
	{"(%s - %s)", sym.Real.Sub, func(a, b float64) float64 { return a - b }},
	{"%s*tanh(%s)", func(a, b sym.Real) sym.Real { return a.Mul(b.Tanh()) }, func(a, b float64) float64 { return a * math.Tanh(b) }},
	{"(sin(3*%s) + %s)", func(a, b sym.Real) sym.Real { return a.Scale(3).Sin().Add(b) }, func(a, b float64) float64 { return math.Sin(3*a) + b }},
	{"%s/(1 + %s^2)", func(a, b sym.Real) sym.Real { return a.Div(b.Square().Shift(1)) }, func(a, b float64) float64 { return a / (b*b + 1) }},
	{"hypot(1, %s, %s)", func(a, b sym.Real) sym.Real { return a.Square().Shift(1).Sqrt().Hypot(b) }, func(a, b float64) float64 { return math.Sqrt(1 + a*a + b*b) }},
	{"(softplus(%s) + atan(%s))", func(a, b sym.Real) sym.Real { return a.Softplus().Add(b.Atan()) },
		func(a, b float64) float64 { return math.Log1p(math.Exp(a)) + math.Atan(b) }},
	{"sigmoid(%s)^(2 + cos(%s))", func(a, b sym.Real) sym.Real { return a.Sigmoid().Power(b.Cos().Shift(2)) },
		func(a, b float64) float64 { return math.Pow(1+math.Exp(-a), -2-math.Cos(b)) }},
	{"external(sin(%s)*%s)", func(a, b sym.Real) sym.Real {
		r := make(reals, 1)
		sym.External(r, func(dst, v []float64) { dst[0] = math.Sin(v[0]) * v[1] }, func(dst, v []float64) { dst[0], dst[1] = math.Cos(v[0])*v[1], math.Sin(v[0]) }, a, b)
		return r[0]
	}, func(a, b float64) float64 { return math.Sin(a) * b }},
	{"exp(-(20*(%s - %s))^2)", func(a, b sym.Real) sym.Real { return a.Sub(b).Scale(20).Square().Neg().Exp() },
		func(a, b float64) float64 { return math.Exp(-400 * (a - b) * (a - b)) }},
	{"tanh(30*(%s - %s))", func(a, b sym.Real) sym.Real { return a.Sub(b).Scale(30).Tanh() }, func(a, b float64) float64 { return math.Tanh(30 * (a - b)) }},

	{"max(%s, %s)", sym.Real.Max, math.Max},
	{"min(%s, %s)", sym.Real.Min, math.Min},
	{"|%s|*cos(%s)", func(a, b sym.Real) sym.Real { return a.Abs().Mul(b.Cos()) }, func(a, b float64) float64 { return math.Abs(a) * math.Cos(b) }},
	{"relu(sin(%s - %s))^1.5", func(a, b sym.Real) sym.Real { return a.Sub(b).Sin().ReLU().Pow(1.5) },
		func(a, b float64) float64 { return math.Pow(max(math.Sin(a-b), 0), 1.5) }},
	{"sqrt(relu(sin(%s - %s)))", func(a, b sym.Real) sym.Real { return a.Sub(b).Sin().ReLU().Sqrt() },
		func(a, b float64) float64 { return math.Sqrt(max(math.Sin(a-b), 0)) }},
	{"%s/(1 + |%s|)", func(a, b sym.Real) sym.Real { return a.Div(b.Abs().Shift(1)) }, func(a, b float64) float64 { return a / (1 + math.Abs(b)) }},
	{"hat(%s - %s)", func(a, b sym.Real) sym.Real { return a.Sub(b).Abs().Scale(-10).Shift(1).ReLU() },
		func(a, b float64) float64 { return max(1-10*math.Abs(a-b), 0) }},
	{"layer(%s, %s)", func(a, b sym.Real) sym.Real {
		h := sym.Layer(sym.Real.ReLU, reals{one, one.Neg(), sym.Const(0.5), one}, reals{a, b}, nil)
		return h[0].Sub(h[1])
	}, func(a, b float64) float64 { return max(a-b, 0) - max(a/2+b, 0) }},
	{"arches(4*sin(%s - %s))", func(a, b sym.Real) sym.Real { return sym.Apply(arches{}, a.Sub(b).Sin().Scale(4), nil) },
		func(a, b float64) float64 { return math.Abs(math.Sin(4 * math.Sin(a-b))) }},

	{"where(%s, 0.3, %s)", func(a, b sym.Real) sym.Real { return sym.Where(a, sym.Const(0.3), b) }, func(a, b float64) float64 { return pick(a, 0.3, b) }},
	{"where(%[1]s, tanh(%[1]s)^1.5, %[2]s)", func(a, b sym.Real) sym.Real { return sym.Where(a, a.Tanh().Pow(1.5), b) },
		func(a, b float64) float64 { return pick(a, math.Pow(math.Tanh(a), 1.5), b) }},
	{"where(%s, sigmoid, 0)^1.5*%s", func(a, b sym.Real) sym.Real { return sym.Where(a, a.Tanh(), sym.Real{}).Pow(1.5).Mul(b) },
		func(a, b float64) float64 { return math.Pow(max(math.Tanh(a), 0), 1.5) * b }},
	{"sign(%s)*%s", func(a, b sym.Real) sym.Real { return a.Mul(b).Div(a.Abs()) }, func(a, b float64) float64 { return a * b / math.Abs(a) }},
	{"sin-difference(%s, %s)/|difference|", func(a, b sym.Real) sym.Real { return a.Sin().Sub(b.Sin()).Div(a.Sub(b).Abs()) },
		func(a, b float64) float64 { return math.Cos((a+b)/2) * math.Sin((a-b)/2) / (math.Abs(a-b)/2 + 1e-300) }},
	{"atan2(%s, cos(%s) - 1.5)/3", func(a, b sym.Real) sym.Real { return a.Atan2(b.Cos().Shift(-1.5)).Scale(1. / 3) },
		func(a, b float64) float64 { return math.Atan2(a, math.Cos(b)-1.5) / 3 }},
	{"im sqrt(%s*i + cos(%s) - 1.5)", func(a, b sym.Real) sym.Real { return sym.Complex{Re: b.Cos().Shift(-1.5), Im: a}.Sqrt().Im },
		func(a, b float64) float64 { return imag(cmplx.Sqrt(complex(math.Cos(b)-1.5, a))) }},
}

func pick(g, a, b float64) float64 {
	if g > 0 {
		return a
	}
	return b
}

// randomExpression returns an expression of the first so many variables and operations.
func randomExpression(rng *rand.Rand, depth, vars, roughness int) expression {
	if depth == 0 {
		i, c, d := rng.IntN(vars), rng.NormFloat64(), rng.NormFloat64()/2
		return expression{
			fmt.Sprintf("(%.2g*%s%+.2g)", c, variables[i], d),
			func(v reals) sym.Real { return v[i].Scale(c).Shift(d) },
			func(v []float64) float64 { return c*v[i] + d },
		}
	}
	op := operations[rng.IntN(roughness)]
	a, b := randomExpression(rng, rng.IntN(depth), vars, roughness), randomExpression(rng, depth-1, vars, roughness)
	return expression{
		fmt.Sprintf(op.format, a.text, b.text),
		func(v reals) sym.Real { return op.traced(a.traced(v), b.traced(v)) },
		func(v []float64) float64 { return op.plain(a.plain(v), b.plain(v)) },
	}
}
