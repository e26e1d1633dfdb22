package problem

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// number reads a real value that uses no names.
func number(value any) (float64, error) {
	text, err := expression(value)
	if err != nil {
		return 0, err
	}
	n, err := expr.NewScope("").Expression(text)
	if err != nil {
		return 0, err
	}
	if n.Op != expr.Const || n.Complex {
		return 0, fmt.Errorf("%q is not a real number", text)
	}
	return real(n.Value), nil
}

// readUnknowns describes the numbers and the functions, given or not.
func (p *problem) readUnknowns(s *Settings) error {
	p.uses = slices.Concat(names(p.Functions), names(p.Numbers))
	for _, name := range slices.Concat(names(s.Set), names(s.Tables)) {
		_, isNumber := p.Numbers[name]
		if _, isText := s.Set[name]; !slices.Contains(p.uses, name) || isNumber && !isText {
			return fmt.Errorf("%s cannot be given so; the functions and numbers are: %s", name, cmp.Or(strings.Join(p.uses, ", "), "none"))
		}
	}
	guesses, given := map[string]float64{}, map[string]float64{}
	for _, name := range names(p.Numbers) {
		keys, key := p.Numbers[name], "numbers."+name+".guess"
		n := holo.Scalar{Name: name, Positive: keys.Positive}
		if value, ok := cmp.Or(s.Model, &holo.Model{}).Scalars[name]; ok {
			keys.Guess, key, n.Known = value, "the model's "+name, true
		}
		if text, ok := s.Set[name]; ok {
			keys.Guess, key, n.Known = text, "the given "+name, true
		}
		var err error
		if n.Value, err = number(keys.Guess); err != nil {
			return under(key, err)
		}
		if n.Positive && n.Value <= 0 {
			return fmt.Errorf("%s: it is %v, but the file says that %s is positive", key, n.Value, name)
		}
		guesses[name] = n.Value
		if n.Known {
			given[name] = n.Value
		}
		p.numbers = append(p.numbers, n)
	}
	for _, name := range names(p.Functions) {
		f, err := p.readFunction(name, guesses)
		if err != nil {
			return err
		}
		if f.Known, err = p.given(f, s, given); err != nil {
			return under("the given "+name, err)
		}
		if f.Known == nil && f.Shape == nil {
			return fmt.Errorf(`functions.%s: it needs a guess that keeps its conditions, such as guess = "1 - z^3", or a value that is given`, name)
		}
		p.functions = append(p.functions, f)
	}
	return nil
}

func (p *problem) readFunction(name string, guesses map[string]float64) (f holo.Function, err error) {
	keys, key := p.Functions[name], "functions."+name
	f = holo.Function{Name: name, Positive: keys.Positive}
	if !expr.IsName(p.argument(name)) {
		return f, fmt.Errorf("%s.argument: %q is not a name", key, p.argument(name))
	}
	ends := keys.Range
	if ends == nil {
		ends = []any{p.From, p.To}
	}
	for k := 0; k < 2 && len(ends) == 2 && err == nil; k++ {
		f.Range[k], err = number(ends[k])
	}
	slices.Sort(f.Range[:])
	if err != nil || f.Range[0] == f.Range[1] {
		return f, fmt.Errorf("%s.range: it needs two different numbers, as in range = [0, 1]; by default they are from and to", key)
	}
	for i, text := range keys.Conditions {
		c, err := readCondition(f, text)
		if err != nil {
			return f, under(entry(key+".conditions", i), err)
		}
		f.Conditions = append(f.Conditions, c)
	}
	if layers := p.Cut.Layers; layers > 0 && keys.Argument == "" {
		from, errFrom := number(cmp.Or(p.Cut.From, p.From))
		to, errTo := number(cmp.Or(p.Cut.To, p.To))
		if errFrom == nil && errTo == nil {
			f.Nodes = floats.Span(make([]float64, layers+1), from, to)[:layers]
			slices.Sort(f.Nodes)
		}
	}
	if keys.Guess == nil {
		return f, nil
	}
	text, err := expression(keys.Guess)
	if err != nil {
		return f, under(key+".guess", err)
	}
	if f.Shape, err = formula(text, p.argument(name), guesses); err == nil {
		err = check(f, f.Shape)
	}
	return f, under(key+".guess", err)
}

// formula reads a function that may use some numbers, whose names its argument hides.
func formula(text, argument string, numbers map[string]float64) (metricfn.Func, error) {
	used := map[string]float64{}
	for name, v := range numbers {
		if name != argument && strings.Contains(text, name) {
			used[name] = v
		}
	}
	f, err := metricfn.NewFormula(text, argument, used)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func readCondition(f holo.Function, text string) (c holo.Condition, err error) {
	st, err := expr.Parse(text)
	if err != nil {
		return c, err
	}
	name, order, args := st.Left.Head()
	if name != f.Name || len(args) != 1 || st.Relation != "=" || order > expr.MaxOrder {
		return c, st.Left.Errorf("a condition reads %s(%v) = … or %[1]s'(%[2]v) = …", f.Name, f.Range[0])
	}
	var values [2]float64
	for k, syntax := range []*expr.Syntax{args[0], st.Right} {
		n, err := expr.NewScope("").Build(syntax)
		if err != nil {
			return c, err
		}
		values[k] = real(n.Value)
		if n.Op != expr.Const || n.Complex {
			return c, syntax.Errorf("this must be a real number")
		}
	}
	c = holo.Condition{At: values[0], Order: order, Value: values[1]}
	switch {
	case !slices.Contains(f.Range[:], c.At):
		err = args[0].Errorf("a condition holds at an end of the range, which is %v to %v", f.Range[0], f.Range[1])
	case slices.ContainsFunc(f.Conditions, func(d holo.Condition) bool { return d.At == c.At && d.Order == c.Order }):
		err = st.Left.Errorf("this is fixed already")
	}
	return c, err
}

// given returns the function that the settings have for f, or nil.
func (p *problem) given(f holo.Function, s *Settings, numbers map[string]float64) (known metricfn.Func, err error) {
	known = cmp.Or(s.Model, &holo.Model{}).Functions[f.Name]
	if text, ok := s.Set[f.Name]; ok {
		known, err = formula(text, p.argument(f.Name), numbers)
		if fault, ok := errors.AsType[*expr.Error](err); ok {
			for _, n := range p.numbers {
				if !n.Known && strings.HasPrefix(fault.Text[fault.Offset:], n.Name) {
					fault.Reason = n.Name + " is not given; give it too or, to learn it, put the function in the file's define"
				}
			}
		}
	} else if r := s.Tables[f.Name]; r != nil {
		known, err = readTable(r, f, p.argument(f.Name))
	} else if known != nil && !expandable(known) {
		known, err = tabulate(known, f)
	}
	if known == nil || err != nil {
		return nil, err
	}
	return known, check(f, known)
}

// expandable reports whether a function has derivatives, or is layer weights and
// needs none. Plain Go code has none.
func expandable(f metricfn.Func) bool {
	g, b := &expr.Graph{}, &binding{}
	body, err := b.write(g, f, g.Var(expr.Coordinate, 0, false))
	_, layered := f.(*metricfn.Layers)
	return layered || err == nil && b.checkSlopes(g.Prime(body)) == nil
}

// check reports where a candidate for f breaks what the file says of that.
func check(f holo.Function, candidate metricfn.Func) error {
	const samples = 129
	s, b := expr.NewScope(""), &binding{}
	x := s.Var(expr.Coordinate, 0, false)
	body, err := b.write(s.Graph, candidate, x)
	if err != nil {
		return err
	}
	size := 0.0
	for _, at := range floats.Span(make([]float64, samples), f.Range[0], f.Range[1])[1 : samples-1] {
		switch v := candidate.At(at); {
		case !finite.Is(v):
			return fmt.Errorf("%s(%.4g) is not a finite real number, but that lies in its range", f.Name, at)
		case f.Positive && v <= 0:
			return fmt.Errorf("%s(%.4g) is %.4g, but the file says that %[1]s is positive", f.Name, at, v)
		default:
			size += math.Abs(v) / samples
		}
	}
	if _, ok := candidate.(*metricfn.Layers); ok { // which have no values at the ends
		return nil
	}
	for _, c := range f.Conditions {
		n, other := body, f.Range[0]+f.Range[1]-c.At
		for range c.Order {
			n = s.Prime(n)
		}
		if err := b.checkSlopes(n); err != nil {
			return err
		}
		v := b.limit(n, c.At, other, candidate.Params())
		scale := math.Abs(c.Value) + size*math.Pow(30/(f.Range[1]-f.Range[0]), float64(c.Order))
		if !(math.Abs(v-c.Value) <= 1e-12*scale) {
			return fmt.Errorf("%s(%v) is %v, but its conditions ask for %v", f.Name+strings.Repeat("'", c.Order), c.At, v, c.Value)
		}
	}
	return nil
}
