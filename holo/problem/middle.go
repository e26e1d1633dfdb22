package problem

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/frobenius"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// A middle integrates from where the start's series leave off to where those of the
// finish take over. A member's inputs are its first state, the constants of its
// row and, for a Jacobian, the weights with which each result sees the last state.
//
// If the ends are numbers, time is the coordinate. Otherwise it runs from 0 to 1.
type middle struct {
	*statement
	*binding
	state, slopes []*expr.Node
	constants     []*expr.Node // what the slopes need of a row
	coordinate    *expr.Node   // at a time
	from, to      float64
	sums          int // of the last state, for a Jacobian

	solvers map[route]*adjoint.Solver
}

// A route is a way through the middle. Members that share one are solved together.
type route struct {
	first, last float64 // the shares of the span that the series cover
	care        care
	tol         float64
	goal        goal
}

// A goal is what a crossing is for.
type goal int

const (
	lastState    goal = iota
	weightedSums      // of that state, for a Jacobian
	zeros
)

func newMiddle(s *statement, b *binding) *middle {
	g, sys := s.Graph, &s.system
	m := &middle{statement: s, binding: b, state: g.State(sys.Fields), slopes: g.Slopes(sys.Fields), solvers: map[route]*adjoint.Solver{}}
	time := g.Var(expr.Coordinate, 0, false)
	m.coordinate, m.from, m.to, m.sums = time, real(sys.From.Value), real(sys.To.Value), expr.Width(s.results)
	if sys.From.Op != expr.Const || sys.To.Op != expr.Const {
		span := g.Sub(sys.To, sys.From)
		m.coordinate, m.from, m.to = g.Add(sys.From, g.Mul(span, time)), 0, 1
		for i, slope := range m.slopes {
			m.slopes[i] = g.Mul(span, g.Substitute(slope, map[*expr.Node]*expr.Node{time: m.coordinate}))
		}
	}
	hoist := func(n *expr.Node) {
		if n != nil && n.Op == expr.Mul && n.A.Op == expr.Const { // I·ω is cheaper where it is seen to be imaginary
			n = n.B
		}
		if n != nil && n.Uses&(expr.Coordinate|expr.Field|expr.Input) == expr.Input && !slices.Contains(m.constants, n) {
			m.constants = append(m.constants, n)
		}
	}
	expr.Walk(func(n *expr.Node) {
		if n.Uses&(expr.Coordinate|expr.Field) != 0 {
			hoist(n.A)
			hoist(n.B)
		}
	}, m.slopes...)
	for _, slope := range m.slopes {
		hoist(slope)
	}
	return m
}

// inputs returns the number of a member's inputs, less the weights.
func (m *middle) inputs() int { return expr.Width(m.state) + expr.Width(m.constants) }

func (m *middle) tracer(t sym.Real, y, p, x []sym.Real) *expr.Tracer {
	tracer := &expr.Tracer{Values: map[*expr.Node]sym.Complex{}, Time: t, Params: p}
	tracer.Call = func(n *expr.Node, at sym.Real) sym.Real { return m.trace(n, at, p) }
	tracer.Unpack(m.state, y)
	tracer.Unpack(m.constants, x[len(y):])
	return tracer
}

func (m *middle) equations() sym.System {
	return sym.System{
		States: expr.Width(m.state), Params: m.params, Inputs: m.inputs(),
		Slope: func(dydt []sym.Real, t sym.Real, y, p, x []sym.Real) {
			copy(dydt, m.tracer(t, y, p, x).Pack(m.state, m.slopes))
		},
	}
}

func (m *middle) solver(r route) (*adjoint.Solver, error) {
	const kept = 64
	if s := m.solvers[r]; s != nil {
		return s, nil
	}
	sys := m.equations()
	switch r.goal {
	case zeros:
		sys = counting(sys)
	case weightedSums:
		sys.Inputs += m.sums * sys.States
		sys.Output = func(_ sym.Real, y, _, x []sym.Real) (sums []sym.Real) {
			for weights := range slices.Chunk(x[m.inputs():], len(y)) {
				sums = append(sums, sym.Dot(weights, y))
			}
			return sums
		}
	}
	from, to, settings := m.settings(r)
	s, err := adjoint.New(sys, from, to, &adjoint.Settings{ODE: settings, StateOnly: true})
	if len(m.solvers) >= kept {
		clear(m.solvers)
	}
	m.solvers[r] = s
	return s, err
}

// byRoute groups the shots that have a way to go.
func byRoute(shots []*shot, tol float64, g goal) (routes []route, groups [][]*shot) {
	for _, s := range shots {
		if s.start.Empty {
			continue
		}
		r := route{s.start.share(), s.finish.share(), s.care, tol, g}
		k := slices.Index(routes, r)
		if k < 0 {
			k, routes, groups = len(routes), append(routes, r), append(groups, nil)
		}
		groups[k] = append(groups[k], s)
	}
	return routes, groups
}

// members returns the inputs of some shots, less the weights.
func (m *middle) members(shots []*shot) []float64 {
	x := make([]float64, 0, len(shots)*m.inputs())
	for _, s := range shots {
		x = pack(pack(x, m.state, s.first), m.constants, s.constants)
	}
	return x
}

// each calls solve for the shots of each route, and records which of them fail.
func (m *middle) each(shots []*shot, tol float64, g goal, solve func(*adjoint.Solver, []*shot) error) error {
	routes, groups := byRoute(shots, tol, g)
	for i, r := range routes {
		solver, err := m.solver(r)
		if err == nil {
			err = solve(solver, groups[i])
		}
		failed, ok := errors.AsType[*ode.BatchError](err)
		if !ok && err != nil {
			return err
		}
		for k := 0; ok && k < len(failed.Members); k++ {
			groups[i][failed.Members[k]].err = failed.Errs[k]
			if r.goal != lastState { // which is not tried again
				groups[i][failed.Members[k]].err = m.failure(failed.Errs[k])
			}
		}
	}
	return nil
}

// cross sets the last state of each shot, or its error.
func (m *middle) cross(ctx context.Context, shots []*shot, p []float64, tol float64) error {
	states := expr.Width(m.state)
	for len(shots) > 0 {
		err := m.each(shots, tol, lastState, func(solver *adjoint.Solver, group []*shot) error {
			out := make([]float64, len(group)*states)
			err := solver.Solve(ctx, out, p, m.members(group))
			for _, s := range group {
				out = unpack(s.last, m.state, out)
			}
			return err
		})
		if err != nil {
			return err
		}
		var again []*shot
		for _, s := range shots {
			if next := m.nextCare(s); next != s.care {
				s.care, s.err, again = next, nil, append(again, s)
			} else if s.err != nil {
				s.err = m.failure(s.err)
			}
		}
		shots = again
		// Failures are dear, and where rows are no trials the first of them ends the solve.
		if len(again) > 1 && m.aims == nil {
			if err := m.cross(ctx, again[:1], p, tol); err != nil || again[0].err != nil {
				for _, s := range again {
					s.err = again[0].err
				}
				return err
			}
			shots = again[1:]
		}
	}
	return nil
}

// pull carries each shot's derivatives by its last state back to its first, its
// constants and the parameters.
func (m *middle) pull(ctx context.Context, shots []*shot, p []float64, tol float64) error {
	width := m.inputs() + m.sums*expr.Width(m.state)
	return m.each(shots, tol, weightedSums, func(solver *adjoint.Solver, group []*shot) error {
		x, rows := make([]float64, 0, len(group)*width), len(group)*m.sums
		for _, s := range group {
			x = pack(pack(x, m.state, s.first), m.constants, s.constants)
			for _, d := range s.derivatives {
				x = pack(x, m.state, d.state)
			}
		}
		dp, dx := make([]float64, rows*len(p)), make([]float64, rows*width)
		err := solver.Jacobian(ctx, make([]float64, rows), dp, dx, p, x)
		for _, s := range group {
			for _, d := range s.derivatives {
				floats.Add(d.params, dp[:len(p)])
				unpack(d.constants, m.constants, unpack(d.state, m.state, dx))
				dp, dx = dp[len(p):], dx[width:]
			}
		}
		return err
	})
}

// lowestLevel returns that of the longest distance from an end that stops short of
// every knot of a curve of the coordinate. A series knows nothing of later pieces.
func (m *middle) lowestLevel(end float64) (level int) {
	expr.Walk(func(n *expr.Node) {
		if n.Op != expr.Call || n.A.Op != expr.Var || n.A.Uses != expr.Coordinate || m.coordinate.Op != expr.Var {
			return
		}
		for _, knot := range m.curves[n.Index].Breakpoints() {
			for share := (knot - end) / (m.from + m.to - 2*end); share > 1e-9 && share < frobenius.Share(level); {
				level++
			}
		}
	}, m.slopes...)
	return level
}
