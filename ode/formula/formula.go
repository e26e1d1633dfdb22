// Package formula makes a [sym.System] from equations that are written as text,
// in place of chained methods.
//
// The notation is that of a paper: + - * / ^, I, pi, the elementary functions, re,
// im, abs and conj, and a prime for a derivative. Text from Mathematica's InputForm
// or from SymPy works too. docs/problems.md lists it all.
//
// The result is the same graph that the methods of package sym record, and runs as
// fast. For singular points and boundary conditions, see package holo/problem.
package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/ode/sym"
)

// A Text states a system of differential equations.
type Text struct {
	// Time names the independent variable. The default is "t".
	Time string

	// Fields names the unknown functions. The state holds each in turn, followed by
	// its derivatives below the highest. A field that an equation or a start value
	// makes complex has a real and an imaginary part for each.
	Fields []string

	// Params and Inputs name the elements of p and x.
	Params, Inputs []string

	// Define holds abbreviations: "r = sqrt(x^2 + y^2)" or "V(u) = u^4".
	Define []string

	// Equations has one for each field, such as "x'' = -sin(x)". They may be of
	// any order, and must be linear in the highest derivatives.
	Equations []string

	// Start holds values such as "x = 1" and "x' = v0" for the whole state. If it
	// is empty, a member's inputs are its first state and then the Inputs.
	Start []string

	// Outputs are the expressions to report, a complex one in two parts. The
	// default is the state.
	Outputs []string
}

// System returns the system that the text states. An error names the place.
func (t Text) System() (sym.System, error) {
	// Which fields are complex is known only once all that they depend on is.
	for isComplex := make([]bool, len(t.Fields)); ; {
		r, err := t.read(isComplex)
		if err != nil {
			return sym.System{}, fmt.Errorf("formula: %w", err)
		}
		if found := r.complexFields(); !slices.Equal(found, isComplex) {
			isComplex = found
			continue
		}
		return r.system(len(t.Params), len(t.Inputs)), nil
	}
}

// A reading is a text with its names resolved.
type reading struct {
	*expr.Scope
	fields        []expr.Unknown
	state         []*expr.Node
	start, output []*expr.Node
}

func (t Text) read(isComplex []bool) (*reading, error) {
	if n := len(t.Fields); n != len(t.Equations) || n == 0 {
		return nil, fmt.Errorf("%d fields have %d equations; list one equation for each of Fields", n, len(t.Equations))
	}
	r := &reading{Scope: expr.NewScope(cmp.Or(t.Time, "t"))}
	var err error
	for i, name := range t.Fields {
		r.fields = append(r.fields, expr.Unknown{Name: name, Var: r.Var(expr.Field, i, isComplex[i])})
		err = cmp.Or(err, r.Declare(name, r.fields[i].Var))
	}
	for i, name := range t.Params {
		err = cmp.Or(err, r.Declare(name, r.Var(expr.Param, i, false)))
	}
	for i, name := range t.Inputs {
		err = cmp.Or(err, r.Declare(name, r.Var(expr.Input, i, false)))
	}
	if err != nil {
		return nil, err
	}
	for _, text := range t.Define {
		if _, _, err := r.Define(text); err != nil {
			return nil, fmt.Errorf("in Define, %w", err)
		}
	}
	equations := make([]*expr.Node, len(t.Equations))
	for j, text := range t.Equations {
		left, right, err := r.Equation(text)
		if err != nil {
			return nil, fmt.Errorf("in Equations, %w", err)
		}
		equations[j] = r.Sub(left, right)
	}
	err = r.Isolate(r.fields, equations)
	if fault, ok := errors.AsType[*expr.SystemError](err); ok {
		return nil, fmt.Errorf("in %q, %w", t.Equations[fault.Equation], err)
	}
	if err != nil {
		return nil, err
	}
	r.state = r.State(r.fields)
	for _, text := range t.Outputs {
		n, err := r.Expression(text)
		if err != nil {
			return nil, fmt.Errorf("in Outputs, %w", err)
		}
		r.output = append(r.output, r.Lower(n, r.fields))
	}
	if err := r.readStart(t.Start); err != nil {
		return nil, fmt.Errorf("in Start, %w", err)
	}
	if expr.Find(expr.IsCoefficient, slices.Concat(equations, r.start, r.output)...) != nil {
		return nil, errors.New("series needs a problem file; see package holo/problem")
	}
	return r, r.Err()
}

func (r *reading) readStart(texts []string) error {
	if len(texts) == 0 {
		return nil
	}
	r.start = make([]*expr.Node, len(r.state))
	for _, text := range texts {
		left, right, err := r.Equation(text)
		if err != nil {
			return err
		}
		i := slices.Index(r.state, left)
		if i < 0 || r.start[i] != nil || right.Uses&expr.Field != 0 {
			return fmt.Errorf("%q must set a value of the state that no other does, and use no field for it", text)
		}
		r.start[i] = right
	}
	if i := slices.Index(r.start, nil); i >= 0 {
		return fmt.Errorf("%s has no value", r.fields[r.state[i].Index].Primed(r.state[i].Order))
	}
	return nil
}

func (r *reading) complexFields() []bool {
	found := make([]bool, len(r.fields))
	for i, y := range r.state {
		found[y.Index] = found[y.Index] || y.Complex || r.fields[y.Index].Slope.Complex || r.start != nil && r.start[i].Complex
	}
	return found
}

func (r *reading) system(params, inputs int) sym.System {
	sys := sym.System{States: expr.Width(r.state), Params: params, Inputs: inputs}
	if r.start == nil {
		sys.Inputs += sys.States
	}
	tracer := func(t sym.Real, y, p, x []sym.Real) *expr.Tracer {
		tracer := &expr.Tracer{Values: map[*expr.Node]sym.Complex{}, Time: t, Params: p, Inputs: x[len(x)-inputs:]}
		if y != nil {
			tracer.Unpack(r.state, y)
		}
		return tracer
	}
	slopes := r.Slopes(r.fields)
	sys.Slope = func(dydt []sym.Real, t sym.Real, y, p, x []sym.Real) {
		copy(dydt, tracer(t, y, p, x).Pack(r.state, slopes))
	}
	if r.start != nil {
		sys.Start = func(y0 []sym.Real, t sym.Real, p, x []sym.Real) {
			copy(y0, tracer(t, nil, p, x).Pack(r.state, r.start))
		}
	}
	if r.output != nil {
		sys.Output = func(t sym.Real, y, p, x []sym.Real) []sym.Real { return tracer(t, y, p, x).Pack(r.output, r.output) }
	}
	return sys
}
