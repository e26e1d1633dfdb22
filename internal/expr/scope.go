package expr

import (
	"fmt"
	"slices"
	"strings"
)

// A Scope gives names their meaning. A declared name hides a built-in one.
type Scope struct {
	*Graph

	// Here, if not nil, is the value of the coordinate at which expressions are
	// taken. A field may be given it as an argument.
	Here *Node

	library    *library
	coordinate *Node
	names      map[string]*meaning
	locals     map[string]*Node // the arguments of the definition being read
	variable   *Node            // the first of those
}

// A meaning is a value, a definition or a function.
type meaning struct {
	value *Node // of a definition, once it has been read

	body    *Syntax
	params  []string
	args    []*Node // what stands for params in value
	reading bool

	bare bool // it needs no argument, as that is the coordinate
}

// NewScope returns a scope whose primes differentiate by the named coordinate.
// If that is empty, there is none.
func NewScope(coordinate string) *Scope {
	s := &Scope{Graph: &Graph{}, names: map[string]*meaning{}, library: standard()}
	s.coordinate = s.Var(Coordinate, 0, false)
	if coordinate != "" {
		s.Set(coordinate, s.coordinate)
	}
	return s
}

// Has reports whether a name is declared.
func (s *Scope) Has(name string) bool { return s.names[name] != nil }

// Set declares a name for a value.
func (s *Scope) Set(name string, value *Node) { s.names[name] = &meaning{value: value, bare: true} }

// Declare is like [Scope.Set], but checks that the name is one, and is free.
func (s *Scope) Declare(name string, value *Node) error {
	switch {
	case !IsName(name):
		return fmt.Errorf("%q is not a name; use letters, digits and _, beginning with a letter", name)
	case s.Has(name):
		return fmt.Errorf("%s has two meanings; choose another name for one", name)
	}
	s.Set(name, value)
	return nil
}

// Function declares the function that body builds from its argument. If it is
// bare, that is the coordinate unless another is given.
func (s *Scope) Function(name string, bare bool, body func(x *Node) *Node) {
	x := s.coordinate
	if !bare {
		x = s.placeholder()
	}
	s.names[name] = &meaning{value: body(x), args: []*Node{x}, bare: bare}
}

// placeholder returns a new variable, to be replaced by any value.
func (s *Scope) placeholder() *Node {
	s.placeholders++
	return s.Var(placeholder, s.placeholders, true)
}

// Define declares the abbreviation name = … or name(x, …) = …, and returns its
// name and those of its arguments. The right side is read when it is first used.
func (s *Scope) Define(text string) (name string, params []string, err error) {
	st, err := Parse(text)
	if err != nil {
		return "", nil, err
	}
	name, order, args := st.Left.Head()
	switch {
	case name == "" || order > 0 || st.Relation != "=":
		return "", nil, st.Left.Errorf("a definition reads name = … or name(x) = …")
	case s.Has(name):
		return "", nil, st.Left.Errorf("%s already has a meaning; choose another name", name)
	}
	for _, a := range args {
		param := strings.TrimSuffix(a.Name(), "_") // as Mathematica marks it
		if param == "" || slices.Contains(params, param) {
			return "", nil, a.Errorf("each argument of a definition must be a name of its own")
		}
		params = append(params, param)
	}
	s.names[name] = &meaning{body: st.Right, params: params}
	return name, params, nil
}

// Definition returns the value of a declared name, with the coordinate for every
// argument.
func (s *Scope) Definition(name string) (n *Node, err error) {
	defer catch(&err)
	m := s.names[name]
	s.read(name, m, m.body)
	values := map[*Node]*Node{}
	for _, a := range m.args {
		values[a] = s.coordinate
	}
	return s.Substitute(m.value, values), nil
}

// Build returns the expression that syntax stands for.
func (s *Scope) Build(syntax *Syntax) (n *Node, err error) {
	defer catch(&err)
	n = s.build(syntax)
	realOnly := func(n *Node) bool { return n.Op == Call || n.Op == Apply && n.Elementary.complex == nil }
	if Find(func(n *Node) bool { return realOnly(n) && n.A.Complex }, n) != nil {
		syntax.fail("a function of real numbers has a complex argument; take its re, im or abs")
	}
	return n, nil
}

// Expression parses and builds a text that has no = in it.
func (s *Scope) Expression(text string) (*Node, error) {
	st, err := Parse(text)
	switch {
	case err != nil:
		return nil, err
	case st.Right != nil:
		return nil, st.Right.Errorf("only an expression belongs here, with no %s", st.Relation)
	}
	return s.Build(st.Left)
}

// Equation parses and builds the two sides of a text with = in it.
func (s *Scope) Equation(text string) (left, right *Node, err error) {
	st, err := Parse(text)
	switch {
	case err != nil:
		return nil, nil, err
	case st.Relation != "=":
		return nil, nil, st.Left.Errorf("an equation needs an =, as in … = 0")
	}
	if left, err = s.Build(st.Left); err == nil {
		right, err = s.Build(st.Right)
	}
	return left, right, err
}
