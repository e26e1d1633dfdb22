package hahn

import (
	"math"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/replay"
	"github.com/holode/holode/internal/series"
)

// A recurrence returns the first n coefficients of f(x(t)), given those of x. It
// knows f at x[0] by itself.
type recurrence func(x []replay.Value, n int) []replay.Value

// compose returns f(c + small). If small has whole powers only, f's recurrence
// runs on those; otherwise its Taylor series is summed.
func (a *Algebra) compose(f recurrence, c replay.Value, small Series) Series {
	if slices.ContainsFunc(small.Terms, func(t Term) bool { return t.base != 0 || t.Log > 0 }) || len(small.Terms) == 0 {
		return a.taylor(func(n int) []replay.Value { return f([]replay.Value{c, replay.One}, n) }, small)
	}
	x := make([]replay.Value, int(math.Ceil(min(small.Limit, a.Depth)-Slack)))
	x[0] = c
	for _, t := range small.Terms {
		if int(t.shift) < len(x) {
			x[t.shift] = t.Value
		}
	}
	var terms []Term
	for k, v := range f(x, len(x)) {
		terms = append(terms, Term{Power{Exponent: Exponent{}.Plus(k)}, v})
	}
	return a.tidy(terms, min(small.Limit, a.Depth))
}

// taylor returns Σ cₖ·smallᵏ.
func (a *Algebra) taylor(coefficients func(n int) []replay.Value, small Series) Series {
	const maxPowers = 128
	if len(small.Terms) == 0 {
		return Series{Const(coefficients(1)[0]).Terms, small.Limit}
	}
	n := min(maxPowers, math.Ceil(min(small.Limit, a.Depth)/a.lead(small)))
	limit := min(small.Limit, a.Depth, n*a.lead(small))
	sum, power := a.collect(limit), Const(replay.One)
	for k, c := range coefficients(int(n)) {
		if k > 0 {
			power = a.tidy(a.Mul(power, small).Terms, limit)
		}
		for _, t := range power.Terms {
			sum.product(t, Term{Value: c})
		}
	}
	return sum.series(limit)
}

// regular parts s like [Algebra.Split], and fails unless it has a limit.
func (a *Algebra) regular(s Series) (constant replay.Value, small Series) {
	large, constant, small := a.Split(s)
	if !a.vanish(large) {
		return constant, a.fail(ErrEssential)
	}
	return constant, small
}

// Call returns the curve of s.
func (a *Algebra) Call(c *replay.Curve, s Series) Series {
	at, small := a.regular(s)
	return a.taylor(func(n int) (coefficients []replay.Value) {
		for factorial := 1.0; c != nil && len(coefficients) < n; c = c.Next() {
			coefficients = append(coefficients, a.Tape.Mul(a.Tape.Call(c, at), a.Tape.Const(complex(1/factorial, 0))))
			factorial *= float64(len(coefficients))
		}
		return append(coefficients, replay.Zero)
	}, small)
}

// Pow returns s to the power p.
func (a *Algebra) Pow(s, p Series) Series {
	if !p.isConst() {
		return a.Apply(expr.Exp, a.Mul(p, a.Apply(expr.Log, s)))
	}
	t, v := a.Tape, p.Coefficient(Power{})
	if n := real(t.Sample(v)); t.Stage(v) == 0 && t.Sample(v) == complex(math.Round(n), 0) && math.Abs(n) <= maxTerms {
		return a.wholePow(s, int(n))
	}
	s = a.Trim(s)
	if len(s.Terms) == 0 && math.IsInf(s.Limit, 1) && t.IsPositive(v) {
		a.Branched = true
		return s
	}
	lead, small := a.factor(s)
	rest := a.compose(func(x []replay.Value, n int) []replay.Value {
		return series.Build(n, replay.One, func(y []replay.Value) replay.Value { return series.Power(t, y, x, v) })
	}, replay.One, small)
	return a.Scale(t.Pow(lead.Value, v), a.Exponent(t.Mul(a.Value(lead.Exponent), v)), rest)
}

func (a *Algebra) wholePow(s Series, n int) Series {
	switch {
	case n < 0:
		return a.Div(Const(replay.One), a.wholePow(s, -n))
	case n == 0:
		return Const(replay.One)
	case n == 1:
		return s
	case n%2 == 1:
		return a.Mul(a.wholePow(s, n-1), s)
	}
	half := a.wholePow(s, n/2)
	return a.Mul(half, half)
}

// Apply returns f(s). If f is [expr.Abs] or [expr.Step], s must be real.
func (a *Algebra) Apply(f *expr.Elementary, s Series) Series {
	t := a.Tape
	switch f {
	case expr.Abs:
		return a.Mul(s, a.Add(a.Scale(t.Int(2), Exponent{}, a.Apply(expr.Step, s)), Const(t.Int(-1))))
	case expr.Step:
		lead := Term{Value: s.Coefficient(Power{})}
		if !s.isConst() {
			lead, _ = a.factor(s)
		}
		return Const(t.Apply(f, lead.Value))
	case expr.Log:
		lead, _ := a.factor(s)
		return a.byIntegral(f, lead.Value, a.Trim(s))
	case expr.Exp: // exp(e·ln x) is xᵉ
		e := s.Coefficient(Power{Log: 1})
		s.Terms = slices.DeleteFunc(slices.Clone(s.Terms), func(t Term) bool { return t.Power == Power{Log: 1} })
		c, small := a.regular(s)
		return a.Scale(replay.One, a.Exponent(e), a.compose(a.paired(expr.Exp, expr.Exp, 1, 1), c, small))
	}
	c, small := a.regular(s)
	switch f {
	case expr.Sin:
		return a.compose(a.paired(f, expr.Cos, 1, -1), c, small)
	case expr.Cos:
		return a.compose(a.paired(f, expr.Sin, -1, -1), c, small)
	case expr.Sinh:
		return a.compose(a.paired(f, expr.Cosh, 1, 1), c, small)
	case expr.Cosh:
		return a.compose(a.paired(f, expr.Sinh, 1, 1), c, small)
	case expr.Tan:
		return a.compose(a.riccati(f, 1, 0, 1), c, small)
	case expr.Tanh:
		return a.compose(a.riccati(f, 1, 0, -1), c, small)
	case expr.Sigmoid:
		return a.compose(a.riccati(f, 0, 1, -1), c, small)
	}
	return a.byIntegral(f, c, a.Add(Const(c), small))
}

// byIntegral returns f(c) + ∫ f′(s) ds, for an f′ that is not written with f.
func (a *Algebra) byIntegral(f *expr.Elementary, c replay.Value, s Series) Series {
	slope := a.Evaluator(func(*expr.Node) Series { return s }, nil).evaluate(f.Slope())
	return a.Add(Const(a.Tape.Apply(f, c)), a.integral(a.Mul(slope, a.Derivative(s))))
}

// paired returns the recurrence of an f with f′ = first·partner and f″ = second·f.
func (a *Algebra) paired(f, partner *expr.Elementary, first, second int) recurrence {
	t := a.Tape
	return func(x []replay.Value, n int) []replay.Value {
		value := t.Apply(f, x[0])
		slope := []replay.Value{t.Mul(t.Int(first), t.Apply(partner, x[0]))}
		return series.Build(n, value, func(y []replay.Value) replay.Value {
			if k := len(y) - 1; k > 0 {
				slope = append(slope, t.Mul(t.Int(second), series.Chain(t, y, x, k)))
			}
			return series.Chain(t, slope, x, len(y))
		})
	}
}

// riccati returns the recurrence of an f with f′ = q0 + q1·f + q2·f².
func (a *Algebra) riccati(f *expr.Elementary, q0, q1, q2 int) recurrence {
	t := a.Tape
	return func(x []replay.Value, n int) []replay.Value {
		var slope []replay.Value
		return series.Build(n, t.Apply(f, x[0]), func(y []replay.Value) replay.Value {
			k := len(y) - 1
			slope = append(slope, t.Add(t.Mul(t.Int(q1), y[k]), t.Mul(t.Int(q2), series.Product(t, y, y, k))))
			if k == 0 {
				slope[0] = t.Add(t.Int(q0), slope[0])
			}
			return series.Chain(t, slope, x, len(y))
		})
	}
}
