package taylor

import (
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/holode/holode/internal/series"
	"github.com/holode/holode/internal/tape"
)

// A term is a node of an expression with its power series in the time. The
// coefficients are found on demand, so a branch that is not taken costs nothing
// and cannot fail.
type term struct {
	known    []number
	next     func(k int) number // given the coefficients before k; nil for a variable
	constant bool
}

// upTo returns the series with at least the coefficients up to k, or all that
// are not zero.
func (t *term) upTo(k int) []number {
	if t.constant {
		k = 0
	}
	for t.next != nil && len(t.known) <= k {
		t.known = append(t.known, t.next(len(t.known)))
	}
	if t.known[0] == nil {
		panic(big.ErrNaN{})
	}
	return t.known
}

func (t *term) value() number { return t.upTo(0)[0] }

// variables hold the values that expressions read.
type variables struct {
	time           *term
	states         []*term
	params, inputs []number
}

// An expansion holds the series of some expressions about one point.
type expansion struct {
	*arithmetic
	*variables
	roots   []*term
	varying []*term

	// Those that the roots have needed so far:
	conditions []*term // of selections
	exponents  []*term // the arguments of functions that go flat, and so can hide what lies ahead
}

func newExpansion(r *arithmetic, v *variables, roots []*tape.Node) (e *expansion, err error) {
	e = &expansion{arithmetic: r, variables: v}
	e.roots, err = tape.Interpret(roots, e.translate)
	return e, err
}

// about moves the expansion to another point.
func (e *expansion) about(t number, y []number) {
	e.time.known = []number{t, e.Int(1)}
	for i, v := range y {
		e.states[i].known = []number{v}
	}
	for _, t := range e.varying {
		t.known = nil
	}
	e.conditions, e.exponents = nil, nil
}

// values returns the roots at a point.
func (e *expansion) values(t number, y []number) []number {
	e.about(t, y)
	values := make([]number, len(e.roots))
	for i, root := range e.roots {
		exists(func() { values[i] = root.value() })
	}
	return values
}

// at returns coefficient k of t.
func (e *expansion) at(t *term, k int) number {
	if known := t.upTo(k); k < len(known) {
		return known[k]
	}
	return e.Int(0)
}

// define returns a term that depends on args.
func (e *expansion) define(next func(self *term, k int) number, args ...*term) *term {
	t := &term{constant: !slices.ContainsFunc(args, func(a *term) bool { return !a.constant })}
	t.next = func(k int) number { return next(t, k) }
	if !t.constant {
		e.varying = append(e.varying, t)
	}
	return t
}

func fixed(v number) *term { return &term{known: []number{v}, constant: true} }

// exactly returns x as a number.
func exactly(x float64) number {
	if math.IsNaN(x) {
		return nil
	}
	return big.NewFloat(x)
}

func (e *expansion) translate(op tape.Op, n *tape.Node, args []*term) (*term, error) {
	switch op {
	case tape.OpConst:
		return fixed(exactly(n.Value())), nil
	case tape.OpTime:
		return e.time, nil
	case tape.OpVar:
		return e.variable(n), nil
	case tape.OpAdd:
		return e.plus(args[0], args[1]), nil
	case tape.OpMul:
		return e.times(args[0], args[1]), nil
	case tape.OpDiv:
		return e.over(args[0], args[1]), nil
	case tape.OpSqrt:
		return e.power(args[0], 0.5), nil
	case tape.OpPow:
		return e.power(args[0], n.Value()), nil
	case tape.OpSelect:
		return e.selection(args[0], args[1], args[2]), nil
	case tape.OpCurve:
		return nil, errors.New("a curve without a Formula, such as a table or a long spline, is known only in double precision")
	}
	return e.function(op, args[0])
}

func (e *expansion) variable(n *tape.Node) *term {
	switch segment, i, _ := n.Variable(); segment {
	case tape.State:
		return e.states[i]
	case tape.Param:
		return fixed(e.params[i])
	default:
		return fixed(e.inputs[i])
	}
}

func (e *expansion) plus(a, b *term) *term {
	return e.define(func(_ *term, k int) number { return e.Add(e.at(a, k), e.at(b, k)) }, a, b)
}

func (e *expansion) times(a, b *term) *term {
	return e.define(func(_ *term, k int) number { return series.Product(e, a.upTo(k), b.upTo(k), k) }, a, b)
}

func (e *expansion) over(a, b *term) *term {
	return e.define(func(y *term, k int) number { return series.Quotient(e, y.known, a.upTo(k), b.upTo(k)) }, a, b)
}

func (e *expansion) power(a *term, p float64) *term {
	switch whole := p == math.Trunc(p) && p >= 1 && p <= 1024; {
	case p == 1:
		return a
	case whole && math.Mod(p, 2) == 1:
		return e.times(a, e.power(a, p-1))
	case whole:
		return e.power(e.times(a, a), p/2)
	}
	growth := e.times(fixed(exactly(p)), e.over(e.rate(a), a))
	return e.define(func(y *term, k int) number {
		switch base := a.upTo(k); {
		case p > 0 && !slices.ContainsFunc(base, func(c number) bool { return c.Sign() != 0 }):
			return e.Int(0)
		case k > 0:
			return e.Div(series.Product(e, y.known, growth.upTo(k-1), k-1), e.Int(k))
		case p == 0.5:
			return e.sqrt(base[0])
		default:
			return e.pow(base[0], p)
		}
	}, a)
}

func (e *expansion) selection(g, a, b *term) *term {
	return e.define(func(_ *term, k int) number {
		if k == 0 && !g.constant {
			e.conditions = append(e.conditions, g)
		}
		positive := false // also where g is NaN
		exists(func() { positive = g.value().Sign() > 0 })
		if positive {
			return e.at(a, k)
		}
		return e.at(b, k)
	}, g, a, b)
}

// function returns an elementary function of a.
func (e *expansion) function(op tape.Op, a *term) (*term, error) {
	one, minus, da := fixed(e.Int(1)), fixed(e.Int(-1)), e.rate(a)
	switch op {
	case tape.OpExp:
		return e.exponential(a), nil
	case tape.OpExpm1:
		return e.integral(a, e.flat(a, e.expm1), func(y *term) *term { return e.times(e.plus(y, one), da) }), nil
	case tape.OpTanh:
		return e.integral(a, e.flat(a, e.tanh), func(y *term) *term { return e.times(e.plus(one, e.times(minus, e.times(y, y))), da) }), nil
	case tape.OpErf:
		slope := e.times(fixed(e.erfSlope()), e.exponential(e.times(minus, e.times(a, a))))
		return e.integral(a, e.flat(a, e.erf), func(*term) *term { return e.times(slope, da) }), nil
	case tape.OpSin, tape.OpCos:
		var cos *term
		sin := e.integral(a, e.sin, func(sin *term) *term {
			cos = e.integral(a, e.cos, func(*term) *term { return e.times(e.times(minus, sin), da) })
			return e.times(cos, da)
		})
		if op == tape.OpCos {
			return cos, nil
		}
		return sin, nil
	case tape.OpLog:
		return e.integral(a, e.log, func(*term) *term { return e.over(da, a) }), nil
	case tape.OpLog1p:
		return e.integral(a, e.log1p, func(*term) *term { return e.over(da, e.plus(a, one)) }), nil
	case tape.OpAtan:
		return e.integral(a, e.atan, func(*term) *term { return e.over(da, e.plus(e.times(a, a), one)) }), nil
	}
	return nil, errors.New("the system has an operation that has no power series")
}

func (e *expansion) exponential(a *term) *term {
	return e.integral(a, e.flat(a, e.exp), func(y *term) *term { return e.times(y, e.rate(a)) })
}

// flat returns f, which notes a among the exponents when it is called.
func (e *expansion) flat(a *term, f func(number) number) func(number) number {
	return func(x number) number {
		e.exponents = append(e.exponents, a)
		return f(x)
	}
}

// rate returns the derivative of a by the time.
func (e *expansion) rate(a *term) *term {
	return e.define(func(_ *term, k int) number { return e.Mul(e.Int(k+1), e.at(a, k+1)) }, a)
}

// integral returns y = f(a). Its value comes from f, and the rest of its series from its
// derivative by the time, which rate may make from y itself.
func (e *expansion) integral(a *term, f func(number) number, rate func(y *term) *term) *term {
	var dy *term
	y := e.define(func(_ *term, k int) number {
		if k == 0 {
			return f(a.value())
		}
		return e.Div(e.at(dy, k-1), e.Int(k))
	}, a)
	dy = rate(y)
	return y
}
