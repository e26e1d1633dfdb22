package hahn

import (
	"math"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/replay"
)

// A collector gathers products by their powers.
type collector struct {
	*Algebra
	limit   float64 // products from here on are dropped
	dropped bool
	index   map[Power]int
	powers  []Power
	factors [][]replay.Value
}

func (a *Algebra) collect(limit float64) *collector {
	return &collector{Algebra: a, limit: limit, index: map[Power]int{}}
}

// product gathers s·t, and reports whether that is within the limit.
func (c *collector) product(s, t Term) bool {
	if c.Real(s.Exponent)+c.Real(t.Exponent) >= c.limit-Slack {
		c.dropped = true
		return false
	}
	c.gather(Power{c.Sum(s.Exponent, t.Exponent), s.Log + t.Log}, s.Value, t.Value)
	return true
}

func (c *collector) gather(p Power, u, v replay.Value) {
	if u == replay.Zero || v == replay.Zero {
		return
	}
	i, ok := c.index[p]
	if !ok {
		i, c.index[p] = len(c.powers), len(c.powers)
		c.powers, c.factors = append(c.powers, p), append(c.factors, nil)
	}
	c.factors[i] = append(c.factors[i], u, v)
}

// series returns what was gathered, which is right up to known but for what was
// dropped.
func (c *collector) series(known float64) Series {
	terms := make([]Term, len(c.powers))
	for i, p := range c.powers {
		terms[i] = Term{p, c.Tape.Dot(c.factors[i])}
	}
	if c.dropped {
		known = min(known, c.limit)
	}
	return c.tidy(terms, known)
}

// tidy makes a series of terms with distinct powers, which it may reorder.
func (a *Algebra) tidy(terms []Term, limit float64) Series {
	if a.Tape.Len() > maxRecord {
		return a.fail(ErrLarge)
	}
	slices.SortFunc(terms, func(s, t Term) int { return a.Compare(s.Power, t.Power) })
	if len(terms) > maxTerms {
		limit = min(limit, a.Real(terms[maxTerms].Exponent))
	}
	missing := func(t Term) bool { return t.Value == replay.Zero || a.Real(t.Exponent) >= limit-Slack }
	return Series{slices.DeleteFunc(terms, missing), limit}
}

// Add returns s + t.
func (a *Algebra) Add(s, t Series) Series {
	terms := slices.Clone(s.Terms)
	for _, term := range t.Terms {
		if i := slices.IndexFunc(s.Terms, func(u Term) bool { return u.Power == term.Power }); i >= 0 {
			terms[i].Value = a.Tape.Add(terms[i].Value, term.Value)
		} else {
			terms = append(terms, term)
		}
	}
	return a.tidy(terms, min(s.Limit, t.Limit))
}

// Scale returns v·xᵉ·s.
func (a *Algebra) Scale(v replay.Value, e Exponent, s Series) Series {
	terms := make([]Term, len(s.Terms))
	for i, t := range s.Terms {
		terms[i] = Term{Power{a.Sum(t.Exponent, e), t.Log}, a.Tape.Mul(v, t.Value)}
	}
	return a.tidy(terms, s.Limit+a.Real(e))
}

// Mul returns s·t.
func (a *Algebra) Mul(s, t Series) Series {
	known := min(s.Limit+a.lead(t), t.Limit+a.lead(s))
	c := a.collect(min(known, a.lead(s)+a.lead(t)+a.Depth))
	for _, u := range s.Terms {
		for _, v := range t.Terms {
			if !c.product(u, v) {
				break
			}
		}
	}
	return c.series(known)
}

// Trim returns s without the leading terms that are zero but for rounding.
func (a *Algebra) Trim(s Series) Series {
	for len(s.Terms) > 0 && a.Tape.IsZero(s.Terms[0].Value) {
		s.Terms = s.Terms[1:]
	}
	return s
}

// factor writes s as lead·(1 + small).
func (a *Algebra) factor(s Series) (lead Term, small Series) {
	s = a.Trim(s)
	switch {
	case len(s.Terms) == 0 && math.IsInf(s.Limit, 1):
		return Term{Value: replay.One}, a.fail(ErrZero)
	case len(s.Terms) == 0:
		return Term{Value: replay.One}, a.fail(ErrShallow)
	}
	lead = s.Terms[0]
	small = a.Scale(a.Tape.Div(replay.One, lead.Value), a.Difference(Exponent{}, lead.Exponent), Series{s.Terms[1:], s.Limit})
	large, _, small := a.Split(small)
	if lead.Log > 0 || !a.vanish(large) {
		return lead, a.fail(ErrEssential)
	}
	return lead, small
}

func (a *Algebra) vanish(terms []Term) bool {
	return len(a.Trim(Series{Terms: terms}).Terms) == 0
}

// Split parts s into the terms that have no limit at x = 0, the constant, and the
// terms that vanish there.
func (a *Algebra) Split(s Series) (large []Term, constant replay.Value, small Series) {
	if s.Limit < Slack {
		return nil, replay.Zero, a.fail(ErrShallow)
	}
	small.Limit = s.Limit
	positive := map[int32]bool{} // a base's later terms are smaller still
	for _, t := range s.Terms {
		positive[t.base] = positive[t.base] || a.Above(t.Exponent, Exponent{})
		switch {
		case positive[t.base]:
			small.Terms = append(small.Terms, t)
		case t.Power == Power{}:
			constant = t.Value
		default:
			large = append(large, t)
		}
	}
	return large, constant, small
}

// Div returns s/t, by long division.
func (a *Algebra) Div(s, t Series) Series {
	lead, small := a.factor(t)
	known := min(s.Limit, small.Limit+a.lead(s))
	c, minus := a.collect(min(known, a.lead(s)+a.Depth)), a.Scale(a.Tape.Int(-1), Exponent{}, small)
	for _, u := range s.Terms {
		c.product(u, Term{Value: replay.One})
	}
	var quotient []Term
	for len(c.index) > 0 && len(quotient) <= maxTerms {
		next := -1
		for _, i := range c.index {
			if next < 0 || a.Compare(c.powers[i], c.powers[next]) < 0 {
				next = i
			}
		}
		q := Term{c.powers[next], a.Tape.Dot(c.factors[next])}
		delete(c.index, q.Power)
		quotient = append(quotient, q)
		for _, v := range minus.Terms {
			if !c.product(q, v) {
				break
			}
		}
	}
	if c.dropped {
		known = c.limit
	}
	return a.Scale(a.Tape.Div(replay.One, lead.Value), a.Difference(Exponent{}, lead.Exponent), a.tidy(quotient, known))
}

// Conj returns the complex conjugate of s.
func (a *Algebra) Conj(s Series) Series {
	terms := make([]Term, len(s.Terms))
	for i, t := range s.Terms {
		e := a.Exponent(a.Tape.Conj(a.bases[t.base])).Plus(int(t.shift))
		terms[i] = Term{Power{e, t.Log}, a.Tape.Conj(t.Value)}
	}
	return a.tidy(terms, s.Limit)
}

// Derivative returns ds/dx.
func (a *Algebra) Derivative(s Series) Series {
	c := a.collect(math.Inf(1))
	for _, t := range s.Terms {
		c.gather(Power{t.Plus(-1), t.Log}, t.Value, a.Value(t.Exponent))
		c.gather(Power{t.Plus(-1), t.Log - 1}, t.Value, a.Tape.Int(t.Log))
	}
	return c.series(s.Limit - 1)
}

// integral returns the series with no constant whose derivative is s.
func (a *Algebra) integral(s Series) Series {
	t, c := a.Tape, a.collect(math.Inf(1))
	for _, term := range s.Terms {
		e := term.Plus(1)
		if e == (Exponent{}) {
			c.gather(Power{e, term.Log + 1}, term.Value, t.Div(replay.One, t.Int(term.Log+1)))
			continue
		}
		weight := replay.One
		for l := term.Log; l >= 0; l-- {
			weight = t.Div(weight, a.Value(e))
			c.gather(Power{e, l}, term.Value, weight)
			weight = t.Mul(weight, t.Int(-l))
		}
	}
	return c.series(s.Limit + 1)
}

// At returns the sum of the terms at x > 0.
func (a *Algebra) At(terms []Term, x replay.Value) replay.Value {
	t, sum := a.Tape, replay.Zero
	factors := make([][]replay.Value, len(a.bases))
	for _, term := range terms {
		weight := t.Mul(a.power(x, int(term.shift)), a.power(t.Apply(expr.Log, x), term.Log))
		factors[term.base] = append(factors[term.base], term.Value, weight)
	}
	for base, f := range factors {
		sum = t.Add(sum, t.Mul(t.Dot(f), t.Pow(x, a.bases[base])))
	}
	return sum
}

func (a *Algebra) power(x replay.Value, n int) replay.Value {
	switch {
	case n < 0:
		return a.Tape.Div(replay.One, a.power(x, -n))
	case n == 0:
		return replay.One
	case n == 1:
		return x
	}
	return a.Tape.Mul(a.power(x, n/2), a.power(x, n-n/2))
}
