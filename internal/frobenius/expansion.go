package frobenius

import (
	"math"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/hahn"
	"github.com/holode/holode/internal/replay"
)

// An expansion finds the fields' series, one stage after another. At the stage e,
// the terms of field i with the exponent e + offsets[i] are chosen to cancel those
// of equation j with the exponent e + offsets[j] − its order. They do so through
// the indicial matrix M(e). Where that is singular, there is a free constant.
type expansion struct {
	*recorder
	eval      *hahn.Evaluator
	residuals []*expr.Node // highest derivative less slope
	fields    []hahn.Series
	linear    bool

	general bool    // free constants are wanted
	filled  []bool  // by field: its first terms start from generic values
	more    float64 // orders past the usual

	givens []Given
	tops   []hahn.Exponent // of each field's last given term
	held   map[term]bool   // given, or a free constant

	offsets []hahn.Exponent
	matrix  [][]polynomial
	roots   []hahn.Exponent // of det M
	visited map[hahn.Exponent]bool
}

// A term is one of a field.
type term struct {
	field int
	hahn.Power
}

var errUnsettled = blame(Equations, -1, "the equations have no series of solutions there; end the span a little short of that point")

func (r *recorder) newExpansion(filled []bool) *expansion {
	x := &expansion{recorder: r, filled: filled, linear: true, held: map[term]bool{}, visited: map[hahn.Exponent]bool{}}
	x.eval = r.near(x.derivative)
	for _, f := range r.Fields {
		_, linear := r.Graph.Linear(f.Slope)
		x.linear = x.linear && linear
		x.residuals = append(x.residuals, r.Graph.Sub(r.Graph.Primed(f.Var, f.Order), f.Slope))
		x.fields = append(x.fields, hahn.Const(replay.Zero))
	}
	return x
}

// derivative returns one of a field by the coordinate.
func (x *expansion) derivative(field, order int) hahn.Series {
	s := x.fields[field]
	for range order {
		s = x.Derivative(s)
	}
	if order%2 == 1 {
		return x.Scale(x.inward, hahn.Exponent{}, s)
	}
	return s
}

func (x *expansion) get(k term) replay.Value { return x.fields[k.field].Coefficient(k.Power) }

func (x *expansion) set(k term, v replay.Value) {
	s := x.fields[k.field]
	s.Terms = slices.DeleteFunc(slices.Clone(s.Terms), func(t hahn.Term) bool { return t.Power == k.Power })
	x.fields[k.field] = x.Add(s, hahn.Monomial(v, k.Power))
	x.eval.Forget()
}

func whole(field, n int) term { return term{field, hahn.Power{Exponent: hahn.Exponent{}.Plus(n)}} }

// impose puts in the terms that the start values give.
func (x *expansion) impose(givens []Given) error {
	t := x.Tape
	x.givens, x.tops = givens, make([]hahn.Exponent, len(x.Fields))
	for i, g := range givens {
		k, v := whole(g.Field, g.Order), replay.Zero
		if g.Leading {
			s := x.eval.Expand(g.Value, 0)
			for beyond := 4.0; len(s.Terms) == 0 && !math.IsInf(s.Limit, 1); beyond *= 2 {
				s = x.eval.Expand(g.Value, beyond)
			}
			if trimmed := x.Trim(s); len(trimmed.Terms) > 0 { // or else its amplitude is zero
				s = trimmed
			}
			if len(s.Terms) > 0 {
				k.Power, v = s.Terms[0].Power, s.Terms[0].Value
			}
			x.tops[g.Field] = k.Exponent
		} else {
			v = x.eval.Constant(g.Value)
			for n := range g.Order {
				v = t.Div(t.Mul(v, x.inward), t.Int(n+1))
			}
			if x.Above(k.Exponent, x.tops[g.Field]) {
				x.tops[g.Field] = k.Exponent
			}
		}
		if err := x.check(Starts, i, "it cannot start a series"); err != nil {
			return err
		}
		if k.Log > 0 {
			return blame(Starts, i, "a leading logarithm leaves the solution open; start from a point nearby")
		}
		x.held[k] = true
		x.set(k, v)
	}
	return nil
}

// leading returns the index of a field's start value with ~, or −1.
func (x *expansion) leading(field int) int {
	return slices.IndexFunc(x.givens, func(g Given) bool { return g.Field == field && g.Leading })
}

// open reports whether a term is for the equations to decide. One that is as large
// as a given term would spoil that, unless it is a Taylor term among others.
func (x *expansion) open(k term) bool {
	if x.general || x.held[k] {
		return !x.held[k]
	}
	n, isWhole := k.Whole()
	return isWhole && n >= 0 && k.Log == 0 && x.leading(k.field) < 0 || x.Above(k.Exponent, x.tops[k.field])
}

// anchors returns the stages that are due whatever the equations leave over.
func (x *expansion) anchors() (stages []hahn.Exponent) {
	for i := range x.Fields {
		switch {
		case x.leading(i) >= 0:
			stages = append(stages, x.Difference(x.tops[i], x.offsets[i]))
		case !x.general:
			stages = append(stages, x.Difference(x.tops[i], x.offsets[i]), x.Difference(hahn.Exponent{}, x.offsets[i]))
		case x.filled[i]:
			stages = append(stages, x.Difference(hahn.Exponent{}, x.offsets[i]))
		}
	}
	if x.general {
		stages = append(stages, x.roots...)
	}
	slices.SortFunc(stages, x.order)
	return stages
}

func (x *expansion) order(e, f hahn.Exponent) int {
	return x.Compare(hahn.Power{Exponent: e}, hahn.Power{Exponent: f})
}

// solve finds the series, and joins them to the state.
func (x *expansion) solve() error {
	if err := x.begin(); err != nil {
		return err
	}
	if err := x.runStages(); err != nil {
		return err
	}
	if x.general && len(x.end.free) != x.States() {
		return errUnsettled
	}
	x.eval.Forget()
	x.end.Empty = x.Tape.IsZero(x.length)
	if x.end.Empty {
		for _, y := range x.Graph.State(x.Fields) {
			x.end.state = append(x.end.state, x.eval.Constant(y))
		}
	} else {
		x.join()
	}
	return x.check(Equations, -1, "an equation has no value near the end")
}

// begin gives the filled fields their generic first terms, and finds M for them.
func (x *expansion) begin() error {
	for i, f := range x.Fields {
		if !x.filled[i] || x.leading(i) >= 0 {
			continue
		}
		terms := f.Order + 1
		if x.general {
			terms = 1
		}
		for n := range terms {
			if k := whole(i, n); x.open(k) {
				x.set(k, x.Tape.Const(generic(i+n, false)))
			}
		}
	}
	if err := x.linearise(); err != nil {
		return err
	}
	if i := slices.Index(x.filled, true); i >= 0 && x.general { // the exponents mean nothing until those values are right
		e := x.Difference(hahn.Exponent{}, x.offsets[i])
		x.visited[e] = true
		if x.stage(e, false) != nil {
			return errUnsettled
		}
	}
	return nil
}

// runStages finds the terms of each stage in turn, until the series are long enough.
func (x *expansion) runStages() error {
	const maxStages = 150
	highest := slices.MaxFunc(x.Fields, func(f, g expr.Unknown) int { return f.Order - g.Order }).Order
	next := x.anchors()[0]
	for settled := x.linear; ; {
		anchors := x.anchors()
		first, last := anchors[0], anchors[len(anchors)-1]
		bound := x.Real(last) + x.orders(first)
		e, limit := x.nextStage(anchors, x.Real(next), bound)
		if err := x.check(Equations, -1, "an equation cannot be expanded"); err != nil {
			return err
		}
		if limit > bound || len(x.visited) >= maxStages {
			for i := range x.fields {
				x.fields[i].Limit = limit + x.Real(x.offsets[i])
			}
			return nil
		}
		x.visited[e], next = true, e.Plus(1)
		if x.Above(first, e) && x.cancelled(e) {
			continue
		}
		// The first terms of a nonlinear system decide M, and enter their own stage nonlinearly.
		settled = settled || x.Real(e) > max(x.Real(last), x.Real(first)+float64(highest-1))+1.5
		if err := x.stage(e, settled); err != nil {
			return err
		}
	}
}

// orders returns how far the series run past their last free term. A solution that
// is smaller at the end by x^gap is lost in errors that are made close to it, so
// the larger the gap, the more of the span the series have to cover.
func (x *expansion) orders(first hahn.Exponent) float64 {
	orders := 9.0
	if x.general && !x.linear { // each step of a match computes them again
		orders = 5
	}
	for _, root := range x.roots {
		switch {
		case !x.Above(root, first.Plus(1)):
			continue
		case !x.linear:
			orders = max(orders, 14)
		case x.Above(root, first.Plus(5)):
			orders = 50
		default:
			orders = max(orders, 26)
		}
		x.end.gapped = true
	}
	return orders + x.more + 0.5
}

// nextStage returns the lowest stage that is still due, and its real part. If there
// is none up to bound, that is how far the series are known to be right.
func (x *expansion) nextStage(anchors []hahn.Exponent, expected, bound float64) (e hahn.Exponent, limit float64) {
	due := slices.Clone(anchors)
	if !x.general { // a whole step on, a start value may be missing
		for v := range x.visited {
			due = append(due, v.Plus(1))
		}
	}
	for target := expected; x.Err == nil; {
		known, all := math.Inf(1), slices.Clone(due)
		for j := range x.Fields {
			shift := x.offsets[j].Plus(-x.Fields[j].Order)
			s := x.eval.Expand(x.residuals[j], target+x.Real(shift))
			known = min(known, s.Limit-x.Real(shift))
			for _, t := range s.Terms {
				all = append(all, x.Difference(t.Exponent, shift))
			}
		}
		limit = math.Inf(1)
		all = slices.DeleteFunc(all, func(e hahn.Exponent) bool { return x.visited[e] })
		if len(all) > 0 {
			e = slices.MinFunc(all, x.order)
			limit = x.Real(e)
		}
		if limit < known-hahn.Slack || known > bound {
			return e, min(limit, known)
		}
		target = min(limit, bound, 2*known-expected+1)
	}
	return e, limit
}
