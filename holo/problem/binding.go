package problem

import (
	"errors"
	"fmt"
	"sync"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/hahn"
	"github.com/holode/holode/internal/replay"
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// A binding writes the functions and numbers of a model as expressions of its
// parameters. What cannot be written out, such as a spline, is a call of a curve.
type binding struct {
	curves []*replay.Curve
	owners []holo.Function // of the curves
	params int
}

// meaning declares what a model has. Given numbers become constants, and so a
// whole exponent is known to be one.
func (b *binding) meaning(p *problem, m *holo.Model) meaning {
	return func(s *expr.Scope) (err error) {
		*b = binding{}
		for _, f := range p.functions {
			if err := s.Declare(f.Name, nil); err != nil {
				return under("functions", err)
			}
			s.Function(f.Name, p.argument(f.Name) == p.Coordinate, func(x *expr.Node) (body *expr.Node) {
				if m == nil {
					b.curves = append(b.curves, nil)
					return s.Call(len(b.curves)-1, 0, x)
				}
				body, err = b.write(s.Graph, m.Functions[f.Name], x)
				return body
			})
			for len(b.owners) < len(b.curves) {
				b.owners = append(b.owners, f)
			}
			if err != nil {
				return fmt.Errorf("%s has no series; give it in the Model of the settings: %w", f.Name, err)
			}
		}
		for _, n := range p.numbers {
			value := s.Var(expr.Param, b.params, false)
			b.params++
			if n.Known && m != nil {
				value = s.Const(complex(m.Scalars[n.Name], 0))
			}
			if err := s.Declare(n.Name, value); err != nil {
				return under("numbers", err)
			}
		}
		return nil
	}
}

// write returns f(x). Its parameters follow those so far.
func (b *binding) write(g *expr.Graph, f metricfn.Func, x *expr.Node) (*expr.Node, error) {
	if formula, ok := f.(*metricfn.Formula); ok {
		return g.Import(formula.Expression(), x), nil
	}
	p := make([]sym.Real, len(f.Params()))
	for j := range p {
		p[j] = sym.Real(tape.Wrap(tape.Var(tape.Param, b.params+j)))
	}
	b.params += len(p)
	traced := tape.Handle(f.Trace(sym.Real(tape.Wrap(tape.Time)), p)).Node()

	// Curves stay whole, behind variables: their own derivatives lose fewer digits.
	var curves []*tape.Node
	roots := tape.Replace([]*tape.Node{traced}, func(_, n *tape.Node) *tape.Node {
		if n.CurveUse() == nil {
			return nil
		}
		curves = append(curves, n)
		return tape.Var(tape.State, len(curves)-1)
	})
	var calls []*expr.Node
	read := func(n *tape.Node) (*expr.Node, error) {
		values, err := tape.Interpret([]*tape.Node{n}, func(op tape.Op, n *tape.Node, args []*expr.Node) (*expr.Node, error) {
			switch segment, i, _ := n.Variable(); {
			case op == tape.OpTime:
				return x, nil
			case op == tape.OpVar && segment == tape.State:
				return calls[i], nil
			case op == tape.OpVar:
				return g.Var(expr.Param, i, false), nil
			}
			return translate(g, op, n, args), nil
		})
		if err != nil {
			return nil, err
		}
		return values[0], nil
	}
	for _, n := range curves {
		at, _ := n.CurveArgument()
		argument, err := read(at)
		if err != nil {
			return nil, err
		}
		use := n.CurveUse()
		calls, b.curves = append(calls, g.Call(len(b.curves), 0, argument)), append(b.curves, newCurve(use.Curve, use.First, use.Count))
	}
	return read(roots[0])
}

var elementaries = map[tape.Op]*expr.Elementary{
	tape.OpExp: expr.Exp, tape.OpExpm1: expr.Expm1, tape.OpLog: expr.Log, tape.OpLog1p: expr.Log1p, tape.OpSin: expr.Sin,
	tape.OpCos: expr.Cos, tape.OpTanh: expr.Tanh, tape.OpAtan: expr.Atan, tape.OpErf: expr.Erf,
}

func translate(g *expr.Graph, op tape.Op, n *tape.Node, args []*expr.Node) *expr.Node {
	switch op {
	case tape.OpConst:
		return g.Const(complex(n.Value(), 0))
	case tape.OpAdd:
		return g.Add(args[0], args[1])
	case tape.OpMul:
		return g.Mul(args[0], args[1])
	case tape.OpDiv:
		return g.Div(args[0], args[1])
	case tape.OpPow:
		return g.Pow(args[0], g.Const(complex(n.Value(), 0)))
	case tape.OpSqrt:
		return g.Pow(args[0], g.Const(0.5))
	case tape.OpSelect:
		step := g.Apply(expr.Step, args[0])
		return g.Add(g.Mul(step, args[1]), g.Mul(g.Sub(g.Const(1), step), args[2]))
	}
	return g.Apply(elementaries[op], args[0])
}

// newCurve returns c with the chain of its derivatives, which ends where one is
// zero or jumps.
func newCurve(c tape.Curve, first, count int) *replay.Curve {
	return &replay.Curve{Curve: c, First: first, Count: count, Next: sync.OnceValue(func() *replay.Curve {
		slope := c.Slope()
		if slope == nil {
			return nil
		}
		if _, n := slope.Grad(make([]float64, count), 0, make([]float64, count)); count > 0 && n == 0 {
			return nil
		}
		return newCurve(slope, first, count)
	})}
}

// curve returns what a call evaluates, or nil for zero.
func (b *binding) curve(call *expr.Node) *replay.Curve {
	c := b.curves[call.Index]
	for order := 0; order < call.Order && c != nil; order++ {
		c = c.Next()
	}
	return c
}

// checkSlopes reports a derivative that is called for, of a curve that has none.
func (b *binding) checkSlopes(roots ...*expr.Node) error {
	if expr.Find(func(n *expr.Node) bool { return n.Op == expr.Call && n.Order > 0 && b.curves[n.Index].Slope() == nil }, roots...) != nil {
		return errors.New("a function that is differentiated is layer weights or plain Go; give it as an expression, a table or a spline")
	}
	return nil
}

// trace returns a call inside a system with the parameters p.
func (b *binding) trace(call *expr.Node, at sym.Real, p []sym.Real) sym.Real {
	c := b.curve(call)
	if c == nil {
		return sym.Real{}
	}
	own := make([]*tape.Node, c.Count)
	for j := range own {
		own[j] = tape.Handle(p[c.First+j]).Node()
	}
	return sym.Real(tape.Wrap(tape.Apply(c.Curve, tape.Handle(at).Node(), own)))
}

// leaves returns what an [expr.Evaluator] needs at a coordinate, for the given
// inputs and parameters.
func (b *binding) leaves(z float64, inputs, p []float64) func(*expr.Node, float64) complex128 {
	return func(n *expr.Node, at float64) complex128 {
		value := []float64{z}
		switch {
		case n.Op == expr.Call && b.curve(n) == nil:
			return 0
		case n.Op == expr.Call:
			c := b.curve(n)
			c.Eval(value, []float64{at}, p[c.First:][:c.Count])
		case n.Uses == expr.Input:
			value = inputs[n.Index:]
		case n.Uses == expr.Param:
			value = p[n.Index:]
		}
		return complex(value[0], 0)
	}
}

// limit returns that of an expression of the coordinate at a point, from the side
// of another. It is NaN if there is none.
func (b *binding) limit(n *expr.Node, at, side float64, p []float64) float64 {
	t := replay.New(p)
	a := hahn.New(t)
	step := hahn.Monomial(t.Const(complex(side-at, 0)), hahn.Power{Exponent: hahn.Exponent{}.Plus(1)})
	value := a.Evaluator(func(n *expr.Node) hahn.Series {
		if n.Uses == expr.Param {
			return hahn.Const(t.Const(complex(p[n.Index], 0)))
		}
		return a.Add(hahn.Const(t.Const(complex(at, 0))), step)
	}, b.curve).Constant(n)
	if a.Err != nil { // it may be smooth and yet have no series, as exp(-1/x) does
		return real(expr.Numeric(n)(b.leaves(at, nil, p)))
	}
	return real(t.Sample(value))
}
