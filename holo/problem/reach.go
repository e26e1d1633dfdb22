package problem

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/ode"
)

// margin is the share of its range by which a spline may be continued.
const margin = 0.02

// straying returns the calls of curves whose arguments may leave their range.
func (m *middle) straying(roots ...*expr.Node) (calls []*expr.Node) {
	expr.Walk(func(n *expr.Node) {
		if n.Op != expr.Call || expr.Find(expr.IsCoefficient, n) != nil {
			return
		}
		fixed := n.A == m.coordinate && n.A.Op == expr.Var && m.outside(n, m.from) == nil && m.outside(n, m.to) == nil
		if !fixed && !slices.ContainsFunc(calls, func(c *expr.Node) bool { return c.Index == n.Index && c.A == n.A }) {
			calls = append(calls, n)
		}
	}, roots...)
	return calls
}

func (m *middle) outside(call *expr.Node, at float64) error {
	f := m.owners[call.Index]
	if room := margin * (f.Range[1] - f.Range[0]); at < f.Range[0]-room || at > f.Range[1]+room {
		return fmt.Errorf("functions.%s.range: the solution needs %[1]s(%.4g), but the range is %v to %v; widen it, and give or learn %[1]s there too",
			f.Name, at, f.Range[0], f.Range[1])
	}
	return nil
}

// checkRanges reports a row that takes a spline out of its range, at the finish or at
// one of some points along the way.
func (b *batch) checkRanges(ctx context.Context) error {
	const points = 49
	along, last := b.straying(b.slopes...), b.straying(b.results...)
	if along == nil && last == nil {
		return nil
	}
	evaluators, state := map[*expr.Node]expr.Evaluator{}, make([]complex128, len(b.state))
	value := func(n *expr.Node, s *shot, z float64) float64 {
		if evaluators[n] == nil {
			evaluators[n] = expr.Numeric(b.Lower(n, b.system.Fields))
		}
		others := b.leaves(z, nil, b.p)
		return real(evaluators[n](func(n *expr.Node, arg float64) complex128 {
			switch {
			case n.Op == expr.Var && n.Uses == expr.Field:
				return state[slices.Index(b.state, n)]
			case n.Op == expr.Var && n.Uses == expr.Input:
				return s.row[n.Index]
			}
			return others(n, arg)
		}))
	}
	check := func(s *shot, calls []*expr.Node, z float64) {
		for _, call := range calls {
			s.err = cmp.Or(s.err, b.outside(call, value(call.A, s, z)))
		}
	}
	routes, groups := byRoute(b.shots, 1e-6, lastState)
	for g, r := range routes {
		from, to, settings := b.settings(r)
		settings.Times = floats.Span(make([]float64, points), from, to)
		if settings.Grid != nil {
			settings.Times = settings.Grid
		}
		settings.Times[len(settings.Times)-1] = to
		solver, err := ode.NewBatch(b.equations(), from, to, &settings)
		if err != nil {
			return err
		}
		out := make([]float64, len(groups[g])*solver.Outputs())
		_ = solver.Solve(ctx, out, b.p, b.members(groups[g])) // a failure leaves NaN, which is outside nothing
		for _, s := range groups[g] {
			for _, t := range settings.Times {
				out = unpack(state, b.state, out)
				check(s, along, t)
			}
			check(s, last, value(b.system.To, s, 0))
		}
	}
	return cmp.Or(ctx.Err(), b.failure())
}
