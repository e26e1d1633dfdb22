package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/frobenius"
)

// A statement is a file with its names resolved. A row of it holds the inputs and
// then the shoots.
type statement struct {
	*file
	*expr.Scope
	system frobenius.System

	givens  []frobenius.Given
	origins []int // the entry of start that each of givens comes from

	row     []*expr.Node
	outputs []string
	results []*expr.Node // the outputs, and then the shoots' misses
	aims    []aim
	defined []definition
}

// An aim says where a shoot is to be looked for. Any of its nodes may be nil.
type aim struct{ guess, low, high, nodes *expr.Node }

type definition struct {
	name   string
	params []string
	value  *expr.Node
}

// A meaning declares the functions and the numbers in a scope.
type meaning func(*expr.Scope) error

// state resolves the names of the file.
func (f *file) state(declare meaning) (*statement, error) {
	// What is complex is known only once all that it depends on is.
	for isComplex := map[string]bool{}; ; {
		s := &statement{file: f, Scope: expr.NewScope(f.Coordinate)}
		s.system.Graph = s.Graph
		if err := s.read(declare, isComplex); err != nil {
			return nil, err
		}
		if known := len(isComplex); len(s.markComplex(isComplex)) == known {
			return s, cmp.Or(s.Err(), s.checkShoots())
		}
	}
}

func (s *statement) markComplex(isComplex map[string]bool) map[string]bool {
	mark := func(name string, n *expr.Node) {
		if n != nil && n.Complex {
			isComplex[name] = true
		}
	}
	for _, f := range s.system.Fields {
		mark(f.Name, f.Slope)
	}
	for _, g := range s.givens {
		mark(s.system.Fields[g.Field].Name, g.Value)
	}
	for k, name := range names(s.Shoot) {
		mark(name, s.results[len(s.outputs)+k])
		mark(name, s.aims[k].guess)
	}
	return isComplex
}

func (s *statement) checkShoots() error {
	for k, name := range names(s.Shoot) {
		if s.row[len(s.Inputs)+k].Complex && !s.results[len(s.outputs)+k].Complex {
			return fmt.Errorf("shoot.%s: the guess is complex, but until is one real condition; make both real, or both complex", name)
		}
	}
	return nil
}

func (s *statement) read(declare meaning, isComplex map[string]bool) error {
	if !expr.IsName(s.Coordinate) {
		return fmt.Errorf("coordinate: %q is not a name", s.Coordinate)
	}
	for i, name := range slices.Concat(s.Inputs, names(s.Shoot)) {
		key := "inputs"
		if i >= len(s.Inputs) {
			key = "shoot"
		}
		s.row = append(s.row, s.Var(expr.Input, i, isComplex[name]))
		if err := s.Declare(name, s.row[i]); err != nil {
			return under(key, err)
		}
	}
	if err := declare(s.Scope); err != nil {
		return err
	}
	starts, err := s.declareFields(isComplex)
	if err != nil {
		return err
	}
	for _, step := range []func() error{
		s.readDefinitions, s.readEnds, s.readEquations, func() error { return s.readStarts(starts) }, s.readOutputs, s.readShoots,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// declareFields declares the names on the left of the start values.
func (s *statement) declareFields(isComplex map[string]bool) ([]expr.Statement, error) {
	starts := make([]expr.Statement, len(s.Start))
	for i, text := range s.Start {
		st, err := expr.Parse(text)
		if err != nil {
			return nil, under(entry("start", i), err)
		}
		name := st.Left.Subject()
		starts[i] = st
		if name == "" || st.Right == nil {
			return nil, under(entry("start", i), st.Left.Errorf("a start reads y = …, y' = … or y ~ …"))
		}
		if slices.ContainsFunc(s.system.Fields, func(f expr.Unknown) bool { return f.Name == name }) {
			continue
		}
		field := expr.Unknown{Name: name, Var: s.Var(expr.Field, len(s.system.Fields), isComplex[name])}
		if err := s.Declare(name, field.Var); err != nil {
			return nil, under(entry("start", i), err)
		}
		s.system.Fields = append(s.system.Fields, field)
	}
	return starts, nil
}

func (s *statement) readDefinitions() error {
	for i, text := range s.file.Define {
		name, params, err := s.Scope.Define(text)
		if err != nil {
			return under(entry("define", i), err)
		}
		s.defined = append(s.defined, definition{name: name, params: params})
	}
	for i, d := range s.defined {
		value, err := s.Definition(d.name)
		s.defined[i].value = value
		if err != nil {
			return under("define", err)
		}
	}
	return nil
}

// fixed reads a value that is the same all along the span.
func (s *statement) fixed(key string, value any) (*expr.Node, error) {
	text, err := expression(value)
	if err != nil {
		return nil, under(key, err)
	}
	n, err := s.Expression(text)
	if err == nil && n.Uses&(expr.Coordinate|expr.Field) != 0 {
		err = fmt.Errorf("%q may use inputs and numbers, but no field and not %s", text, s.Coordinate)
	}
	return n, under(key, err)
}

func (s *statement) readEnds() (err error) {
	if s.system.From, err = s.fixed("from", cmp.Or(s.Cut.From, s.From)); err != nil {
		return err
	}
	if s.system.To, err = s.fixed("to", cmp.Or(s.Cut.To, s.To)); err != nil {
		return err
	}
	if s.system.From.Complex || s.system.To.Complex || s.system.From == s.system.To {
		return errors.New("from and to must be real, and must differ")
	}
	return nil
}

func (s *statement) readEquations() error {
	fields := s.system.Fields
	equations := make([]*expr.Node, len(s.Equations))
	for j, text := range s.Equations {
		left, right, err := s.Equation(text)
		if err != nil {
			return under(entry("equations", j), err)
		}
		equations[j] = s.Sub(left, right)
		if expr.Find(expr.IsCoefficient, equations[j]) != nil {
			return fmt.Errorf("%s: series belongs in outputs and until", entry("equations", j))
		}
	}
	if len(equations) != len(fields) {
		var list []string
		for _, f := range fields {
			list = append(list, f.Name)
		}
		return fmt.Errorf("equations: there are %d, but start names %d field(s): %s; give one equation and at least one start value for each field",
			len(equations), len(fields), strings.Join(list, ", "))
	}
	err := s.Isolate(fields, equations)
	if fault, ok := errors.AsType[*expr.SystemError](err); ok {
		return under(entry("equations", fault.Equation), err)
	} else if err != nil {
		return under("equations", err)
	}
	for i, f := range fields {
		if f.Var.Complex {
			f.Slope = s.widen(f.Slope)
		}
		fields[i].Slope, _ = s.Linear(f.Slope)
	}
	return nil
}

// widen lets the roots and logarithms of a row's constants be complex.
func (s *statement) widen(n *expr.Node) *expr.Node {
	return s.Rewrite(n, func(n *expr.Node) *expr.Node {
		switch {
		case n.Uses&(expr.Coordinate|expr.Field) != 0:
		case n.Op == expr.Pow && n.B.Is(0.5):
			return s.Pow(s.AsComplex(n.A), n.B)
		case n.Elementary == expr.Log:
			return s.Apply(expr.Log, s.AsComplex(n.A))
		}
		return nil
	})
}

func (s *statement) readStarts(starts []expr.Statement) error {
	s.Here, _ = s.fixed("from", s.From)
	values := map[*expr.Node]*expr.Node{} // which later ones may use
	for i, st := range starts {
		left, err := s.Build(st.Left)
		if err != nil {
			return under(entry("start", i), err)
		}
		right, err := s.Build(st.Right)
		if err != nil {
			return under(entry("start", i), err)
		}
		g := frobenius.Given{Field: left.Index, Order: left.Order, Leading: st.Relation == "~", Value: s.Substitute(right, values)}
		clash := func(h frobenius.Given) bool {
			return h.Field == g.Field && (h.Order == g.Order || h.Leading || g.Leading)
		}
		switch {
		case left.Op != expr.Var || left.Uses != expr.Field:
			err = st.Left.Errorf("this is no field, nor a derivative of one by %s", s.Coordinate)
		case g.Leading && g.Order > 0:
			err = st.Left.Errorf("~ gives the leading behaviour of a field, not of its derivative")
		case slices.ContainsFunc(s.givens, clash):
			err = st.Left.Errorf("this is given already; a field has one ~, or one = for each derivative")
		case g.Value.Uses&expr.Field != 0 || expr.Find(expr.IsCoefficient, g.Value) != nil:
			err = st.Right.Errorf("a start may use only those fields that are given before it")
		}
		if err != nil {
			return under(entry("start", i), err)
		}
		values[left] = g.Value
		s.addGiven(g, i)
	}
	return nil
}

func (s *statement) addGiven(g frobenius.Given, origin int) {
	count := 1
	if g.Leading && (s.Cut.From != nil || s.Cut.Layers > 0) { // away from its point, a leading behaviour stands for the field
		g.Leading, count = false, s.system.Fields[g.Field].Order
	}
	for range count {
		s.givens, s.origins = append(s.givens, g), append(s.origins, origin)
		g.Order, g.Value = g.Order+1, s.Prime(g.Value)
	}
}
