// Package problem turns equations, typed as a paper prints them, into an observable
// that can be solved, fitted with bands, joined to others and plotted.
//
// A problem is TOML text, described in docs/problems.md. It may have equations of
// any order in real or complex fields, singular points and 0/0 at its ends, and
// unknowns of each row that are found by shooting. Near a singular end the solution
// is a series; in between it is integrated on the vector engine. Derivatives pass
// through all three parts, and through the roots. The text can run no code and read
// no file.
package problem

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

//go:embed examples/*.toml
var examples embed.FS

// Examples holds problem files to start from, such as "shear5.toml".
var Examples, _ = fs.Sub(examples, "examples")

// Settings give what a problem's text leaves open. Nil or zero means the default.
type Settings struct {
	// Name appears in messages, and is "problem" by default.
	Name string

	// Set gives numbers and functions as expressions, and Tables gives functions as
	// tables of their argument and value. An expression of a function may use the
	// numbers that are given.
	Set    map[string]string
	Tables map[string]io.Reader

	// Model gives whichever of the others it has. Whatever its source, a function
	// is checked against its conditions.
	Model *holo.Model

	// Layers replaces the solver by so many Euler steps. From and To are expressions
	// that replace the ends. With Layers or From, the start values hold at the first
	// point, whatever the equations do there.
	Layers   int
	From, To string
}

// A problem is a file, with what is given and what is to be learned.
type problem struct {
	*file
	name      string
	functions []holo.Function
	numbers   []holo.Scalar
	uses      []string
	cache
}

// Load compiles the text of a problem file. To solve the result, a model or the
// settings must have every function and number; a fit learns those that the settings
// lack. A model that it yields has the text as its Source.
//
// An error names the key and the place in its expression. That of a row, from a
// solve, is a [*RowError].
func Load(text string, settings *Settings) (*observable.Observable, error) {
	s := cmp.Or(settings, &Settings{})
	name := cmp.Or(s.Name, "problem")
	text, err := s.withCut(text)
	if err != nil {
		return nil, under(name, err)
	}
	p := &problem{name: name, cache: cache{roots: map[string]*memory{}}}
	if p.file, err = decode(text); err != nil {
		return nil, under(name, err)
	}
	if err := p.readUnknowns(s); err != nil {
		return nil, under(name, err)
	}
	st, err := p.state(new(binding).meaning(p, nil))
	if err != nil {
		return nil, under(name, err)
	}
	p.leaveResonances()
	o := &observable.Observable{
		Name: name, Title: cmp.Or(p.Title, name), Source: text, Equation: strings.Join(p.Equations, "; "),
		Functions: p.functions, Numbers: p.numbers, Curves: p.curves(st), Bind: p.bind, Forward: p.forward, Confirm: p.confirm,
		Analytic: len(p.Shoot) == 0, Exact: p.Cut.Layers > 0,
		Advice: "check the equations, their conditions and the units of the data, or try another guess, which also sets the size that is expected",
	}
	for _, input := range p.Inputs {
		o.Inputs = append(o.Inputs, observable.Input{Name: input})
	}
	for k, output := range st.outputs {
		o.Outputs = append(o.Outputs, observable.Output{Name: output, Complex: st.results[k].Complex})
	}
	return o, nil
}

// withCut returns the text with the settings' layers and ends in it, so that a
// model's Source has them.
func (s *Settings) withCut(text string) (string, error) {
	var cut strings.Builder
	if s.Layers != 0 {
		fmt.Fprintf(&cut, "layers = %d\n", s.Layers)
	}
	for _, end := range [][2]string{{"from", s.From}, {"to", s.To}} {
		if end[1] == "" {
			continue
		}
		if _, err := expr.Parse(end[1]); err != nil {
			return "", under(end[0], err)
		}
		fmt.Fprintf(&cut, "%s = %q\n", end[0], strings.Join(strings.Fields(end[1]), " "))
	}
	if cut.Len() == 0 {
		return text, nil
	}
	if f, err := decode(text); err != nil || f.Cut != (file{}).Cut {
		return "", cmp.Or(err, errors.New("its table [cut] sets the layers and the ends already"))
	}
	return text + "\n[cut]\n" + cut.String(), nil
}

// curves returns the functions that are learned, and the definitions that are real
// functions of one variable and use such.
func (p *problem) curves(st *statement) (curves []observable.Curve) {
	const points = 101
	grid := func(f holo.Function) []float64 {
		xs := make([]float64, points)
		for i := range xs {
			xs[i] = (f.Range[0]*float64(points-1-i) + f.Range[1]*float64(i)) / (points - 1)
		}
		return xs
	}
	for _, f := range p.functions {
		if f.Known == nil {
			curves = append(curves, observable.Curve{Name: f.Name, Argument: p.argument(f.Name), Points: grid(f)})
		}
	}
	for k, d := range st.defined {
		call := expr.Find(func(n *expr.Node) bool {
			return n.Op == expr.Call && n.A.Uses&expr.Coordinate != 0 && p.functions[n.Index].Known == nil
		}, d.value)
		if call == nil || len(d.params) > 1 || d.value.Complex || d.value.Uses&(expr.Field|expr.Input) != 0 {
			continue
		}
		c := observable.Curve{Name: d.name, Argument: append(d.params, p.Coordinate)[0], Points: grid(p.functions[call.Index])}
		values, _ := p.definitionAt(guessOf(p.functions, p.numbers), k, c.Points)
		c.Points = slices.DeleteFunc(c.Points, func(float64) bool { return !finite.Is(carve(&values, 1)[0]) }) // poles
		c.At = func(m *holo.Model, xs ...float64) ([]holo.Estimate, error) {
			return m.Estimate(func(m *holo.Model) ([]float64, error) { return p.definitionAt(m, k, xs) })
		}
		curves = append(curves, c)
	}
	return curves
}

// leaveResonances moves a guess off a value at which the series at an end change
// their form, as they do where two exponents differ by a whole number. The outputs
// have no derivative there, so a fit could not leave.
func (p *problem) leaveResonances() {
	const nudge = 0.03
	for k, n := range p.numbers {
		if n.Known {
			continue
		}
		m := guessOf(p.functions, p.numbers)
		params, moved := m.Params(p.uses...), m.Params(p.uses...)
		j := len(params) - len(p.numbers) + k
		moved[j] -= nudge * n.Value
		if n.Value == 0 {
			moved[j] = nudge
		}
		_ = p.borrow(m, p.formOf(m), func(f *flow) error { // a fit reports what fails here
			if f.changesForm(params, moved) {
				p.numbers[k].Value = moved[j]
			}
			return nil
		})
	}
}

// guessOf returns the model of what is given, and of the guesses for the rest.
func guessOf(functions []holo.Function, numbers []holo.Scalar) *holo.Model {
	m := &holo.Model{Functions: map[string]metricfn.Func{}, Scalars: map[string]float64{}}
	for _, f := range functions {
		m.Functions[f.Name] = cmp.Or(f.Known, f.Shape)
	}
	for _, n := range numbers {
		m.Scalars[n.Name] = n.Value
	}
	return m
}

// definitionAt returns the values of a definition of one variable.
func (p *problem) definitionAt(m *holo.Model, k int, xs []float64) ([]float64, error) {
	values, params := make([]float64, len(xs)), m.Params(p.uses...)
	return values, p.borrow(m, p.formOf(m), func(f *flow) error {
		n := f.defined[k].value
		evaluate := expr.Numeric(n)
		for i, x := range xs {
			values[i] = real(evaluate(f.leaves(x, nil, params)))
			if !finite.Is(values[i]) {
				values[i] = f.limit(n, x, floats.Sum(xs)/float64(len(xs)), params)
			}
		}
		return nil
	})
}
