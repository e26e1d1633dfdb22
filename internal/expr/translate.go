package expr

import (
	"maps"
	"math"
	"math/cmplx"
	"slices"
	"strings"
)

func (s *Scope) build(x *Syntax) *Node {
	n := s.translate(x)
	if err := s.Err(); err != nil {
		x.fail("%v", err)
	}
	if n.Op == Const && (cmplx.IsNaN(n.Value) || cmplx.IsInf(n.Value)) || n.Op == Div && n.B.Is(0) {
		x.fail("this has no finite value; look for a division by zero")
	}
	return n
}

var operations = map[string]func(*Graph, *Node, *Node) *Node{
	"+": (*Graph).Add, "-": (*Graph).Sub, "*": (*Graph).Mul, "/": (*Graph).Div, "^": (*Graph).Pow,
}

func (s *Scope) translate(x *Syntax) *Node {
	if name, order, args := x.Head(); name != "" {
		return s.use(x, name, order, args)
	}
	if base, order := x.unprimed(); order > 0 {
		n := s.build(base)
		if n.Uses&placeholder != 0 {
			return s.repeat(x, n, s.variable, order)
		}
		return s.repeat(x, n, nil, order)
	}
	switch x.kind {
	case number:
		return s.Const(complex(x.value, 0))
	case negate:
		return s.Neg(s.build(x.args[0]))
	case list:
		x.fail("a comma belongs only between a function's arguments; decimals take a point")
	case call:
		x.args[1].fail("an operator is missing before this bracket; a product needs *, as in 2*(1 - z)")
	}
	return operations[x.kind](s.Graph, s.build(x.args[0]), s.build(x.args[1]))
}

// repeat returns a derivative of n by a variable or, if by is nil, the total one.
func (s *Scope) repeat(at *Syntax, n, by *Node, order int) *Node {
	if by == s.coordinate {
		by = nil
	}
	for range min(order, MaxOrder) {
		n = s.derive(n, by)
	}
	if order > MaxOrder || order > 0 && Find(func(n *Node) bool { return n.Order > MaxOrder }, n) != nil {
		at.fail("the order of the derivative is past the limit of %d", MaxOrder)
	}
	return n
}

// use returns a derivative of what a name means, at the arguments if it has any.
func (s *Scope) use(at *Syntax, name string, order int, args []*Syntax) *Node {
	m := s.names[name]
	if local := s.locals[name]; local != nil {
		m = &meaning{value: local, bare: true}
	}
	if m == nil {
		return s.builtIn(at, name, order, args)
	}
	s.read(name, m, at)
	params, by := m.args, s.coordinate
	if len(params) > 0 {
		by = params[0]
	} else if m.value.Uses == placeholder {
		by = s.variable
	}
	n := s.repeat(at, m.value, by, order)
	switch {
	case len(args) == 0 && m.bare:
		return n
	case len(params) == 0 && (m.value.Uses&(Coordinate|Field) == 0 || m.value == s.coordinate):
		at.fail("%s is not a function; a product needs *, as in %[1]s*(…)", name)
	case len(params) == 0:
		params = []*Node{s.coordinate}
	}
	if len(args) != len(params) {
		at.fail("%s takes %d argument(s), as in %[1]s(x), but has %[3]d", name, len(params), len(args))
	}
	values := map[*Node]*Node{}
	for i, a := range args {
		value := s.build(a)
		if params[i] == s.coordinate && n.Uses&Field != 0 && value != s.coordinate {
			if value != s.Here {
				a.fail("%s is not known at this argument; write it with none, or with * if this is a product", name)
			}
			continue
		}
		values[params[i]] = value
	}
	return s.Substitute(n, values)
}

// read builds the right side of a definition, once.
func (s *Scope) read(name string, m *meaning, at *Syntax) {
	if m.value != nil {
		return
	}
	if m.reading {
		at.fail("the definition of %s uses itself; state such a relation as an equation, or as a shoot", name)
	}
	inner := *s
	inner.locals, inner.Here, m.args = map[string]*Node{}, nil, nil
	for i, param := range m.params {
		x := s.placeholder()
		if outer := s.names[param]; outer != nil && outer.value == s.coordinate {
			x = s.coordinate
		}
		if i == 0 {
			inner.variable = x
		}
		inner.locals[param], m.args = x, append(m.args, x)
	}
	m.reading = true
	defer func() { m.reading = false }()
	m.bare = len(m.args) == 0 || len(m.args) == 1 && m.args[0] == s.coordinate
	m.value = inner.build(m.body)
}

var constants = map[string]complex128{"I": 1i, "pi": math.Pi, "Pi": math.Pi, "π": math.Pi, "E": math.E}

func (s *Scope) builtIn(at *Syntax, name string, order int, args []*Syntax) *Node {
	if c, ok := constants[name]; ok {
		if order > 0 || len(args) > 0 {
			at.fail("%s is a constant; a product needs *, as in %[1]s*(…)", name)
		}
		return s.Const(c)
	}
	if len(args) > 1 && order == 0 && isDerivative(name) {
		return s.derivative(args[0], args[1:])
	}
	forms := s.library.forms[plain(name)]
	if forms == nil {
		at.fail("%s is unknown; %s", name, s.advice(name))
	}
	f := forms[len(args)]
	if f == nil || order > 0 {
		at.fail("%s takes %d argument(s) in brackets, and no prime", name, slices.Min(slices.Collect(maps.Keys(forms))))
	}
	values := make([]*Node, len(args))
	for i, a := range args {
		values[i] = s.build(a)
	}
	if len(values) == 2 && plain(name) == "log" && name != "Log" {
		slices.Reverse(values) // SymPy has the base last, and Mathematica first
	}
	return f(s.Graph, values)
}

// derivative reads the rest of D[f, z], D[f, {z, 2}] or Derivative(f, z, z).
func (s *Scope) derivative(of *Syntax, args []*Syntax) *Node {
	n := s.build(of)
	var by *Node
	for _, a := range args {
		order, ok := a.count()
		switch {
		case ok && by != nil && order > 0: // diff(f, z, 2)
			order--
		case a.kind == list && len(a.args) == 2:
			by = s.build(a.args[0])
			order, ok = a.args[1].count()
		default:
			by, order, ok = s.build(a), 1, true
		}
		if !ok || by == nil || by.Op != Var {
			a.fail("a derivative is taken by a variable, a whole number of times")
		}
		n = s.repeat(a, n, by, order)
	}
	return n
}

// advice says what to try in place of an unknown name.
func (s *Scope) advice(name string) string {
	if slices.Contains([]string{"inf", "infinity", "oo"}, strings.ToLower(name)) {
		return "use a large number for infinity, or a coordinate such as z = 1/r"
	}
	known := slices.Sorted(maps.Keys(s.names))
	for _, k := range known {
		if rest, ok := strings.CutPrefix(name, k); ok && s.Has(rest) {
			return "for a product write " + k + "*" + rest
		}
	}
	for _, k := range slices.Concat(known, []string{"I", "pi", "E"}) {
		if strings.EqualFold(k, name) {
			return "names are case-sensitive, so try " + k
		}
	}
	if len(known) == 0 {
		return "only numbers, pi and the elementary functions can be used here"
	}
	return "declare it, or use one of " + strings.Join(known, ", ")
}
