package observable

import (
	"cmp"
	"context"
	"io"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// MetricName is that of the metric f(z) in a model.
const MetricName = "f"

// An Observable describes one kind of data. It needs Name, Inputs, Outputs, Bind
// and something to learn; the rest is optional. It is not changed once it is in
// use, and is then safe for concurrent use.
type Observable struct {
	Name   string // one word, for the command and the model file
	Title  string // such as "Shear viscosity"
	Source string // the text that it was compiled from, which a model keeps

	// Equation is one line for the summary. So are Bulk and Unit, where the
	// dimension and the units are no choice.
	Equation, Bulk, Unit string

	// Inputs tell the rows apart, and Outputs are what is measured. Extras are
	// further results of Forward, which are no data.
	Inputs          []Input
	Outputs, Extras []Output

	// Functions and Numbers are what the outputs depend on, and Givens those of
	// them that a user may supply.
	Functions []holo.Function
	Numbers   []holo.Scalar
	Givens    []Given

	// Curves are the functions that a fit reports, learned or derived.
	Curves []Curve

	// Bind predicts the outputs. For a differential equation, see [Solved].
	Bind Binder

	// Forward, if not nil, serves [Observable.Solve] in place of Bind. It returns
	// the same values, each row's followed by its Extras.
	Forward func(ctx context.Context, m *holo.Model, x []float64) ([]float64, error)

	// Confirm, if not nil, reports a model whose solutions for a table are too inexact
	// to fit. [Fit] asks it about the start, which is nil for the guesses, and about the
	// fitted model, with the report on the table. An error ends the fit, or makes it a misfit.
	// A caution about the fitted model is one of its findings.
	Confirm func(ctx context.Context, d Data, m *holo.Model, fitted *holo.Report) (caution, err error)

	// Analytic, Steady and Exact are as in [holo.Data], and so is Unseen, which also gets the rows.
	Analytic, Steady, Exact bool
	Unseen                  func(ctx context.Context, f metricfn.Func, x []float64) (holo.Unseen, error)

	// Fewest is the least number of distinct sizes of the one input, other than 0,
	// that a fit accepts.
	Fewest int

	// BareErrors says that a table with no header may end in a column of errors.
	BareErrors bool

	// Vet, if not nil, reports data that cannot be fitted. It may replace columns.
	Vet func(*Data) error

	// Alone, if not nil, adjusts the priors of a copy of the Functions for a fit with
	// no other observable, and says what that fit cannot determine.
	Alone func([]holo.Function) (caution string)

	// Learn, if not nil, serves [Fit] in place of Bind and the unknowns.
	Learn func(ctx context.Context, sets []Data) (*holo.Result, error)

	// Horizon says that the first function is a black hole's, with the horizon at
	// z = 1, so that the data may have other [Units].
	Horizon bool

	// Normalisation names the overall factor that the data may have, and Offset
	// the constant that they always have.
	Normalisation, Offset string

	// Tries lists, by name, values of a number or a constant function from which a
	// fit in unknown units may start.
	Tries map[string][]float64

	// MinAdS and MaxAdS are the range of the bulk's dimension, or 0 if it is no choice.
	MinAdS, MaxAdS int

	// Foreign holds the named black holes that obey another equation, and what to
	// use for each. An observable's name stands for the models that were fitted to it.
	Foreign map[string]string

	// Options choose among forms of the observable. Adapt, if not nil, sets the
	// fields that depend on them, or on anything else in the Setup. It must
	// replace the slices and maps that it changes.
	Options []Option
	Adapt   func(*Observable) error

	// Companions are other data that can be fitted with these.
	Companions []*Observable

	// Rivals returns the other accounts of a table that are particular to the
	// observable. [Fit] adds those of dimension, units and sign. Advice, if not
	// empty, says what to check if none of them explains the data.
	Rivals func(Data) []Rival
	Advice string

	// Findings returns what follows from a fit, for its summary. Charts, if not
	// nil, shows the data and their residuals, in place of the outputs against the inputs.
	Findings func(context.Context, *Result) ([]Finding, error)
	Charts   func(context.Context, *Result) ([2]Chart, error)

	// Setup is what is assumed. Change it by [Observable.With].
	Setup Setup

	base      *Observable // before With
	number    string      // after the name of its units, if another table has others
	conjugate bool        // the data have time running as exp(+iωt)
}

// An Input is a quantity that is varied, such as the frequency.
type Input struct {
	Name    string   // its heading
	Symbol  string   // in plots and messages, if not Name
	Plural  string   // in messages, such as "frequencies"
	Flag    string   // that lists its values, if not Name
	Aliases []string // other headings

	// Length is its power of length: 1 for a width, -1 for a frequency.
	Length int

	// Factor, if not zero, multiplies it on its way to the equations.
	Factor float64

	// Valid, if not nil, judges each value of a table. Check, if not nil, reports
	// values that cannot be solved for; it gets them in the horizon's units.
	Valid func(float64) error
	Check func([]float64) error
}

// An Output is a quantity that is measured.
type Output struct {
	// Name heads its column. A complex one has two, NAME_re and NAME_im, or with
	// no Name re and im.
	Name    string
	Symbol  string
	Aliases []string
	Complex bool

	// RealPart says of a complex output that its imaginary part is no data.
	RealPart bool

	// Pole says that its last column has a simple pole where the one input is 0.
	// A [Predictor] gives the input times that column.
	Pole bool

	// Length is its power of length.
	Length int

	// Valid, if not nil, judges each value of a table. Whole says that no cell may
	// be empty, and Required that the column must be there, among other outputs too.
	Valid           func(float64) error
	Whole, Required bool
}

// A Given is a function or a number that a user may supply instead of learning it.
type Given struct {
	Name, Flag, Help string

	// Read reads a table of the function, and is nil for a number. The nodes are
	// those of the layers, if there are any.
	Read func(r io.Reader, nodes []float64) (*holo.Model, error)

	// Take, if not nil, finds the function in a model, which may come from other
	// data. The note says what it had to assume.
	Take func(*holo.Model) (f metricfn.Func, note string, err error)
}

// A Curve is a function that a fit reports with its band.
type Curve struct {
	Name, Symbol string
	Argument     string // "z" by default
	File         string // the table that holds it, less ".csv"; Name by default

	// Points are where it is reported, and Weights says that these are the nodes of layers.
	Points  []float64
	Weights bool

	// At, if not nil, derives it from a model. By default it is the function Name.
	// It is left out if the model lacks the function Needs.
	At    func(m *holo.Model, x ...float64) ([]holo.Estimate, error)
	Needs string
}

// A Binder is a [holo.Binder] whose predictor can also move the rows.
type Binder func(m *holo.Model, x []float64, tol float64) (Predictor, error)

// A Predictor sets dst to the columns at the rows x; both are stored row by row.
// Unless they are nil, it sets byParams and byInputs as adjoint.Solver.Jacobian
// does. The parameters p are those of the Functions and then the Numbers.
//
// Without a Horizon, x is what the Binder got and byInputs is nil.
type Predictor func(ctx context.Context, dst, byParams, byInputs, p, x []float64) error

// Solved is [holo.Solved] for an observable. A member's inputs are a row's.
func Solved(flow func(m *holo.Model) (holo.Flow, error)) Binder {
	return func(m *holo.Model, _ []float64, tol float64) (Predictor, error) {
		f, err := flow(m)
		if err != nil {
			return nil, err
		}
		solver, err := f.Solver(tol)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context, dst, byParams, byInputs, p, x []float64) error {
			if byParams == nil {
				return solver.Solve(ctx, dst, p, x)
			}
			return solver.Jacobian(ctx, dst, byParams, byInputs, p, x)
		}, nil
	}
}

// A Column is one real column of the outputs.
type Column struct {
	Name, Symbol    string
	Output          int // its place among the Outputs
	Imaginary, Pole bool
}

// Columns returns the real columns of the outputs.
func (o *Observable) Columns() (columns []Column) {
	for k, out := range o.Outputs {
		prefix, symbol := out.Name+"_", out.Label()
		if out.Name == "" {
			prefix = ""
		}
		if !out.Complex {
			columns = append(columns, Column{Name: out.Name, Symbol: symbol, Output: k})
		} else {
			columns = append(columns, Column{Name: prefix + "re", Symbol: "Re " + symbol, Output: k})
		}
		if out.Complex && !out.RealPart {
			columns = append(columns, Column{Name: prefix + "im", Symbol: "Im " + symbol, Output: k, Imaginary: true})
		}
		columns[len(columns)-1].Pole = out.Pole
	}
	return columns
}

// Label returns the symbol, or failing that the name.
func (in Input) Label() string { return cmp.Or(in.Symbol, in.Name) }

// Label returns the symbol, or failing that the name.
func (out Output) Label() string { return cmp.Or(out.Symbol, out.Name) }

// Label returns the symbol, or failing that the name.
func (c Curve) Label() string { return cmp.Or(c.Symbol, c.Name) }

// Table returns the name of the table that holds the curve.
func (c Curve) Table() string { return cmp.Or(c.File, c.Name) }

// Uses returns the names of the Functions and the Numbers.
func (o *Observable) Uses() (names []string) {
	for _, f := range o.Functions {
		names = append(names, f.Name)
	}
	for _, s := range o.Numbers {
		names = append(names, s.Name)
	}
	return names
}
