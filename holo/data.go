package holo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// The limits on the size of a measured value or its error, and on the number of
// values in a covariance or a sample.
const (
	MaxValue      = 1e100
	MaxCovariance = likelihood.MaxCovariance
)

// Data is a table of measurements, and the observable that predicts them.
type Data struct {
	// Name appears in messages.
	Name string

	// X holds what was varied, such as the frequency, for each row. The rows
	// may come in any order. A row that is there twice counts once.
	X []float64

	// Inputs is the number of entries of X in a row. The default is 1.
	Inputs int

	// Columns hold what was measured.
	Columns []Column

	// Lines, if not nil, holds each row's line in its file, for messages.
	Lines []int

	// Covariance, if not nil, is that of the values, column after column. A
	// column without values is left out.
	Covariance [][]float64

	// Sampling, if not empty, says that the rows are samples of that kind, and
	// Sample tells which one each row belongs to.
	Sampling Sampling
	Sample   []float64

	// Uses names the functions and scalars that the predictions depend on.
	Uses []string

	// Bind prepares the predictions. For a differential equation, see [Solved].
	Bind Binder

	// Analytic says that the predictions depend on a row only through X, and
	// smoothly. They are then asked for at a few well-chosen points and
	// interpolated, with a check on the error, so that the cost of an iteration
	// does not depend on the number of rows.
	Analytic bool

	// Steady says that a predictor serves models of its form however far they move, as
	// that of [Solved] does. It is then made again only after a step that disappoints.
	Steady bool

	// Unseen, if not nil, returns the depths that the data do not reach of f, the
	// fitted function that is first in Uses.
	Unseen func(ctx context.Context, f metricfn.Func) (Unseen, error)

	// Exact says that the predictions are a closed formula, such as a few fixed
	// steps. A smooth misfit is then not put down to the solver behind the data.
	Exact bool

	// Slack, if positive, says that the model is only an effective one. Without
	// errors, the residuals then set the noise, as a share of each value up to Slack.
	Slack float64

	// Loss says that the data are no measurements with noise. Each prediction,
	// less its value, is a residual whose square is twice its share of the
	// negative log-likelihood. No noise is estimated and no misfit reported.
	Loss bool
}

// A Sampling says how samples give the covariance of their mean.
type Sampling string

// The kinds of samples.
const (
	Jackknife   Sampling = "jackknife"
	Bootstrap   Sampling = "bootstrap"
	Independent Sampling = "independent"
)

// A Column holds one measured quantity, row by row.
type Column struct {
	// Values holds NaN where there is no measurement.
	Values []float64

	// Errors, if not nil, holds the standard errors. A zero or a NaN stands for
	// the column's median error. Without any, the noise is estimated from the
	// scatter of the values about a smooth curve in X.
	Errors []float64

	// Steps, if not nil, holds the unit of the last digit to which each value
	// was rounded.
	Steps []float64

	// Pole says that the quantity has a simple pole at X = 0, where it can have
	// no value. The [Predictor] then gives X times it, which is smooth.
	Pole bool

	// Unit tells apart columns that are in different units. Only those with the same,
	// such as the parts of a complex value, are compared by their absolute size.
	Unit int
}

// A Binder returns the predictor, at the points x, of models that have the same
// form as m and differ from it only in their parameters. The predictions should
// have a relative error of about tol or less.
//
// It is called again whenever a spline grows or x or tol changes and, unless the data
// are Steady, when an unknown has moved by more than a tenth. Unless they are Analytic or
// samples, x is their X.
type Binder func(m *Model, x []float64, tol float64) (Predictor, error)

// A Predictor sets dst[i*len(Columns)+c] to the prediction for column c at point i.
// Unless jac is nil, it also sets jac[j*len(p)+k] to the derivative of dst[j]
// by p[k]. The parameters p are [Model.Params] of the data's Uses, known ones
// included. An error, or a value that is not finite, makes the fit try a
// shorter step.
type Predictor func(ctx context.Context, dst, jac, p []float64) error

func (d Data) name() string { return cmp.Or(d.Name, "the data") }

// check reports the first thing that is wrong with the data, given the names
// that the problem declares.
func (d Data) check(names []string) error {
	if d.Bind == nil {
		return errors.New("there is no Bind to predict them")
	}
	for _, name := range d.Uses {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%q is neither a function nor a scalar of the problem", name)
		}
	}
	if name, ok := repeated(d.Uses); ok {
		return fmt.Errorf("%q is used twice", name)
	}
	inputs := cmp.Or(d.Inputs, 1)
	rows := len(d.X) / inputs
	if inputs < 0 || rows*inputs != len(d.X) || d.Lines != nil && len(d.Lines) != rows {
		return fmt.Errorf("%d entries of X and %d lines do not make rows of %d inputs", len(d.X), len(d.Lines), inputs)
	}
	if d.Sampling != "" && (len(d.Sample) != rows || finite.FirstNot(d.Sample) >= 0 || d.Covariance != nil) {
		return errors.New("samples need a column that says which sample each row belongs to, and no covariance beside them")
	}
	if i := slices.IndexFunc(d.X, func(x float64) bool { return !(math.Abs(x) <= MaxValue) }); i >= 0 {
		return fmt.Errorf("%s is at %v", d.row(i/inputs), d.X[i])
	}
	for c, column := range d.Columns {
		if err := d.checkColumn(column, rows); err != nil {
			return fmt.Errorf("column %d: %w", c+1, err)
		}
	}
	if !slices.ContainsFunc(d.Columns, func(c Column) bool { return slices.ContainsFunc(c.Values, finite.Is) }) {
		return errors.New("there are no values to fit")
	}
	return nil
}

func (d Data) checkColumn(c Column, rows int) error {
	for _, list := range []struct {
		name   string
		values []float64
		least  float64
	}{{"value", c.Values, -MaxValue}, {"error", c.Errors, 0}, {"rounding step", c.Steps, 0}} {
		if len(list.values) != rows && (list.values != nil || list.least < 0) {
			return fmt.Errorf("%d %ss for %d rows", len(list.values), list.name, rows)
		}
		for i, v := range list.values {
			if v < list.least || v > MaxValue {
				return fmt.Errorf("the %s in %s is %v, outside %v to %v", list.name, d.row(i), v, list.least, MaxValue)
			}
		}
	}
	if c.Pole && d.Inputs > 1 {
		return errors.New("a pole needs data with one input")
	}
	for i, v := range c.Values {
		if c.Pole && d.X[i] == 0 && !math.IsNaN(v) {
			return fmt.Errorf("%s has a value on the pole at 0", d.row(i))
		}
	}
	return nil
}

// row names a row in a message.
func (d Data) row(i int) string {
	if d.Lines != nil {
		return fmt.Sprint("line ", d.Lines[i])
	}
	return fmt.Sprint("row ", i+1)
}

// table returns the measurements alone.
func (d Data) table() likelihood.Table {
	t := likelihood.Table{
		X: d.X, Inputs: cmp.Or(d.Inputs, 1), Covariance: d.Covariance, Sampling: string(d.Sampling), Sample: d.Sample,
		Slack: d.Slack, Analytic: d.Analytic, Exact: d.Exact, Loss: d.Loss,
	}
	for _, c := range d.Columns {
		t.Columns = append(t.Columns, likelihood.Column(c))
	}
	return t
}
