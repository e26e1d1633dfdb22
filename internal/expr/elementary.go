package expr

import (
	"math"
	"math/cmplx"
	"strings"
	"sync"

	"github.com/holode/holode/ode/sym"
)

// An Elementary is a built-in function of one argument.
type Elementary struct {
	Name string

	slope        string // its derivative at x
	real         func(float64) float64
	complex      func(complex128) complex128 // nil if it takes only real arguments
	traceReal    func(sym.Real) sym.Real
	traceComplex func(sym.Complex) sym.Complex
}

// The functions that others are written in. Step is 1 for a positive argument,
// and otherwise 0.
var (
	Exp     = &Elementary{"exp", "exp(x)", math.Exp, cmplx.Exp, sym.Real.Exp, sym.Complex.Exp}
	Log     = &Elementary{"log", "1/x", math.Log, cmplx.Log, sym.Real.Log, sym.Complex.Log}
	Sin     = &Elementary{"sin", "cos(x)", math.Sin, cmplx.Sin, sym.Real.Sin, sym.Complex.Sin}
	Cos     = &Elementary{"cos", "-sin(x)", math.Cos, cmplx.Cos, sym.Real.Cos, sym.Complex.Cos}
	Tan     = &Elementary{"tan", "1 + tan(x)^2", math.Tan, cmplx.Tan, sym.Real.Tan, sym.Complex.Tan}
	Sinh    = &Elementary{"sinh", "cosh(x)", math.Sinh, cmplx.Sinh, sym.Real.Sinh, sym.Complex.Sinh}
	Cosh    = &Elementary{"cosh", "sinh(x)", math.Cosh, cmplx.Cosh, sym.Real.Cosh, sym.Complex.Cosh}
	Tanh    = &Elementary{"tanh", "1 - tanh(x)^2", math.Tanh, cmplx.Tanh, sym.Real.Tanh, sym.Complex.Tanh}
	Atan    = &Elementary{"atan", "1/(1 + x^2)", math.Atan, cmplx.Atan, sym.Real.Atan, sym.Complex.Atan}
	Expm1   = &Elementary{"expm1", "exp(x)", math.Expm1, nil, sym.Real.Expm1, nil}
	Log1p   = &Elementary{"log1p", "1/(1 + x)", math.Log1p, nil, sym.Real.Log1p, nil}
	Erf     = &Elementary{"erf", "2/sqrt(pi)*exp(-x^2)", math.Erf, nil, sym.Real.Erf, nil}
	Sigmoid = &Elementary{"sigmoid", "sigmoid(x)*sigmoid(-x)", sigmoid, complexSigmoid, sym.Real.Sigmoid, traceSigmoid}
	Step    = &Elementary{"heaviside", "0", step, nil, traceStep, nil}
	Abs     = &Elementary{
		"abs", "sign(x)", math.Abs, func(z complex128) complex128 { return complex(cmplx.Abs(z), 0) },
		sym.Real.Abs, func(z sym.Complex) sym.Complex { return sym.Complex{Re: z.Abs()} },
	}

	elementaries = []*Elementary{
		Exp, Log, Sin, Cos, Tan, Sinh, Cosh, Tanh, Atan, Expm1, Log1p, Erf, Sigmoid, Step, Abs,
		{"erfc", "-2/sqrt(pi)*exp(-x^2)", math.Erfc, nil, sym.Real.Erfc, nil},
		{"asin", "1/sqrt(1 - x^2)", math.Asin, cmplx.Asin, sym.Real.Asin, sym.Complex.Asin},
		{"acos", "-1/sqrt(1 - x^2)", math.Acos, cmplx.Acos, sym.Real.Acos, sym.Complex.Acos},
		{"asinh", "1/sqrt(1 + x^2)", math.Asinh, cmplx.Asinh, sym.Real.Asinh, sym.Complex.Asinh},
		{"acosh", "1/(sqrt(x - 1)*sqrt(x + 1))", math.Acosh, cmplx.Acosh, sym.Real.Acosh, sym.Complex.Acosh},
		{"atanh", "1/(1 - x^2)", math.Atanh, cmplx.Atanh, sym.Real.Atanh, sym.Complex.Atanh},
	}
)

// derived defines the other functions, each from those before it.
var derived = []string{
	"sqrt(x) = x^0.5", "pow(x, y) = x^y", "rational(x, y) = x/y", "complex(x, y) = x + I*y",
	"log(b, x) = log(x)/log(b)", "log10(x) = log(x)/log(10)", "log2(x) = log(x)/log(2)",
	"cot(x) = cos(x)/sin(x)", "sec(x) = 1/cos(x)", "csc(x) = 1/sin(x)",
	"coth(x) = 1/tanh(x)", "sech(x) = 1/cosh(x)", "csch(x) = 1/sinh(x)",
	"acot(x) = atan(1/x)", "asec(x) = acos(1/x)", "acsc(x) = asin(1/x)",
	"acoth(x) = atanh(1/x)", "asech(x) = acosh(1/x)", "acsch(x) = asinh(1/x)",
	"atan2(y, x) = im(log(x + I*y))", "atan(x, y) = atan2(y, x)", "hypot(x, y) = abs(x + I*y)",
	"unitstep(x) = 1 - heaviside(-x)", "sign(x) = heaviside(x) - heaviside(-x)", "cbrt(x) = sign(x)*abs(x)^(1/3)",
	"max(x, y) = x*heaviside(x - y) + y*(1 - heaviside(x - y))", "min(x, y) = -max(-x, -y)",
}

var aliases = map[string]string{
	"ln": "log", "conjugate": "conj", "power": "pow", "cuberoot": "cbrt",
	"heavisidetheta": "heaviside", "logisticsigmoid": "sigmoid",
}

// plain returns the library's spelling of a name such as ArcTan or Conjugate.
func plain(name string) string {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "arc"); ok {
		return "a" + rest
	}
	if aliases[name] != "" {
		return aliases[name]
	}
	return name
}

// A form builds the call of a built-in function.
type form func(g *Graph, args []*Node) *Node

// A library holds the built-in functions by name and number of arguments, and
// the derivatives of the elementary ones. It does not change once it is made.
type library struct {
	forms   map[string]map[int]form
	slopes  map[*Elementary]*Node
	numeric map[*Elementary]Evaluator
}

var standard func() *library

func init() { standard = sync.OnceValue(newLibrary) }

func newLibrary() *library {
	l := &library{forms: map[string]map[int]form{}, slopes: map[*Elementary]*Node{}, numeric: map[*Elementary]Evaluator{}}
	add := func(name string, args int, f form) {
		if l.forms[name] == nil {
			l.forms[name] = map[int]form{}
		}
		l.forms[name][args] = f
	}
	for _, f := range elementaries {
		add(f.Name, 1, func(g *Graph, x []*Node) *Node { return g.Apply(f, x[0]) })
	}
	for name, op := range map[string]Op{"re": Re, "im": Im, "conj": Conj} {
		add(name, 1, func(g *Graph, x []*Node) *Node { return g.Part(op, x[0]) })
	}
	add("series", 2, func(g *Graph, x []*Node) *Node { return g.binary(Coefficient, x[0], x[1]) })
	add("arg", 1, func(g *Graph, x []*Node) *Node { return g.Part(Im, g.Apply(Log, g.AsComplex(x[0]))) })

	read := func(text string) (string, []string, *Node) {
		st, _ := Parse(text)
		name, _, args := st.Left.Head()
		s := &Scope{Graph: &Graph{}, names: map[string]*meaning{}, library: l}
		params := make([]string, len(args))
		for i, a := range args {
			params[i] = a.Name()
			s.Set(params[i], s.Var(Input, i, true))
		}
		return name, params, s.build(st.Right)
	}
	for _, text := range derived {
		name, params, body := read(text)
		add(name, len(params), func(g *Graph, x []*Node) *Node { return g.Import(body, x...) })
	}
	for _, f := range elementaries {
		_, _, l.slopes[f] = read("slope(x) = " + f.slope)
		l.numeric[f] = Numeric(l.slopes[f])
	}
	return l
}

// Slope returns the derivative of f, as an expression of one variable.
func (f *Elementary) Slope() *Node { return standard().slopes[f] }

// SlopeAt returns f′(z).
func (f *Elementary) SlopeAt(z complex128) complex128 {
	return standard().numeric[f](func(*Node, float64) complex128 { return z })
}

// At returns f(z), on the principal branch. It is real wherever it can be.
func (f *Elementary) At(z complex128) complex128 {
	if imag(z) == 0 {
		y := f.real(real(z))
		if !math.IsNaN(y) || f.complex == nil {
			return complex(y, 0)
		}
		z = complex(real(z), 0) // not the −0 of the other side of a cut
	}
	if f.complex == nil {
		return cmplx.NaN()
	}
	return f.complex(z)
}

// Power returns aᵇ, on the principal branch. It is real wherever it can be.
func Power(a, b complex128) complex128 {
	if imag(a) == 0 {
		a = complex(real(a), 0)
	}
	if imag(a) == 0 && imag(b) == 0 {
		y := math.Pow(real(a), real(b))
		if !math.IsNaN(y) {
			return complex(y, 0)
		}
	}
	switch {
	case b == 0.5:
		return cmplx.Sqrt(a)
	case b == 2:
		return a * a
	case a == 0:
		return cmplx.Pow(0, complex(real(b), 0))
	}
	return cmplx.Exp(b * Log.At(a))
}

func step(x float64) float64 {
	if x > 0 {
		return 1
	}
	return 0
}

func traceStep(x sym.Real) sym.Real { return sym.Where(x, sym.Const(1), sym.Const(0)) }

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func complexSigmoid(z complex128) complex128 { return 1 / (1 + cmplx.Exp(-z)) }

func traceSigmoid(z sym.Complex) sym.Complex {
	return z.Neg().Exp().Add(sym.Complex{Re: sym.Const(1)}).Inv()
}
