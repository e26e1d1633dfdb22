package observable

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// exactTol is the tolerance of a solve that is not part of a fit.
const exactTol = 1e-13

// Solve returns the [Observable.Columns] of a model, and then the Extras, at the
// rows x, which are stored one after another. The setup supplies the functions,
// numbers and units that the model lacks, and m may be nil. To continue the data
// that a model was fitted to, solve [Observable.Of] it.
func (o *Observable) Solve(ctx context.Context, m *holo.Model, x []float64) ([][]float64, error) {
	m, g, z, err := o.prepare(m, x)
	if err != nil {
		return nil, o.wrap(err)
	}
	out, err := o.forward(ctx, m, g.rows(x, z))
	if err != nil {
		return nil, o.wrap(err)
	}
	norm, rows := 1.0, len(x)/len(o.Inputs)
	if o.Setup.Normalisation {
		norm = m.Scalars[o.Normalisation]
	}
	columns := make([][]float64, len(g.columns)+len(o.Extras))
	for k := range columns {
		columns[k] = make([]float64, rows)
		for i := range rows {
			columns[k][i] = out[i*len(columns)+k]
		}
	}
	for k, extra := range o.Extras {
		floats.Scale(math.Pow(z, float64(extra.Length)), columns[len(g.columns)+k])
	}
	for k, c := range g.columns {
		factor, _ := g.factor(c, z)
		for i, v := range columns[k] {
			v *= norm * factor
			if c.Pole && v != 0 {
				v /= x[i]
				if !finite.Is(v) {
					return nil, o.poleError(c)
				}
			}
			columns[k][i] = v + m.Scalars[o.Offset]
		}
	}
	return columns, nil
}

func (o *Observable) forward(ctx context.Context, m *holo.Model, x []float64) ([]float64, error) {
	if len(x) == 0 {
		return nil, nil
	}
	if o.Forward != nil {
		return o.Forward(ctx, m, x)
	}
	predict, err := o.Bind(m, x, exactTol)
	if err != nil {
		return nil, err
	}
	out := make([]float64, len(x)/len(o.Inputs)*len(o.Columns()))
	return out, predict(ctx, out, nil, nil, m.Params(o.Uses()...), x)
}

// Predict returns the [Observable.Columns] of a fitted model as
// [Observable.Solve] does, and with their errors.
func (o *Observable) Predict(ctx context.Context, m *holo.Model, x []float64) ([][]holo.Estimate, error) {
	count := len(o.Columns())
	if len(x) == 0 {
		return make([][]holo.Estimate, count), nil
	}
	m, g, _, err := o.prepare(m, x)
	if err != nil {
		return nil, o.wrap(err)
	}
	rows := len(x) / len(o.Inputs)
	predict, err := g.bind(m, x, exactTol/10)
	if err != nil {
		return nil, o.wrap(err)
	}
	all, err := m.Predict(ctx, predict, count*rows, g.Uses()...)
	if err != nil {
		return nil, o.wrap(err)
	}
	columns := make([][]holo.Estimate, count)
	for j, e := range all {
		c := g.columns[j%count]
		if c.Pole {
			e = e.Times(1 / x[j/count])
			if !finite.Is(e.Value) {
				return nil, o.poleError(c)
			}
		}
		columns[j%count] = append(columns[j%count], e)
	}
	return columns, o.addUnseen(ctx, columns, m, x)
}

// addUnseen adds to the errors what the depths that no data reached may change.
func (o *Observable) addUnseen(ctx context.Context, columns [][]holo.Estimate, m *holo.Model, x []float64) error {
	const step = 0.01 // of a standard deviation
	for _, name := range o.Uses() {
		unseen, ok := m.Unseen[name]
		if !ok {
			continue
		}
		f, wrap := unwrap(m.Functions[name])
		moved := o.complete(m)
		moved.Functions[name] = wrap(metricfn.Fixed(func(z float64) float64 { return f.At(z) + step*unseen.At(z) }, metricfn.Blackening{G: f}.Breakpoints()...))
		solved, err := o.Solve(ctx, moved, x)
		if err != nil {
			return err
		}
		for k, column := range columns {
			for i, e := range column {
				column[i].Error = math.Hypot(e.Error, (solved[k][i]-e.Value)/step)
			}
		}
	}
	return nil
}

// unwrap returns what a fit learns of f, and how to make such a function of another.
func unwrap(f metricfn.Func) (inner metricfn.Func, wrap func(metricfn.Func) metricfn.Func) {
	if b, ok := f.(metricfn.Blackening); ok {
		return b.G, func(g metricfn.Func) metricfn.Func { return metricfn.Blackening{G: g} }
	}
	return f, func(g metricfn.Func) metricfn.Func { return g }
}

// Continue is [Observable.Predict] for the observable [Observable.Of] the model.
// With an error, the columns are there but empty.
func (o *Observable) Continue(ctx context.Context, m *holo.Model, x []float64) ([][]holo.Estimate, error) {
	columns := make([][]holo.Estimate, len(o.Columns()))
	o, err := o.Of(m)
	if err != nil {
		return columns, err
	}
	predicted, err := o.Predict(ctx, m, x)
	if err == nil {
		copy(columns, predicted)
	}
	return columns, err
}

func (o *Observable) poleError(c Column) error {
	return fmt.Errorf("%s: %s has a pole at %s = 0; leave that row out, or use a small value such as 1e-6", o.Name, c.Symbol, o.Inputs[0].Label())
}

// Check reports at once what [Observable.Solve] would find wrong with the model or the rows.
func (o *Observable) Check(m *holo.Model, x []float64) error {
	_, _, _, err := o.prepare(m, x)
	return o.wrap(err)
}

// prepare checks a model and rows. It returns the model with what the setup adds
// to it, and its gauge and horizon.
func (o *Observable) prepare(m *holo.Model, x []float64) (*holo.Model, gauge, float64, error) {
	m = o.complete(m)
	g := newGauge(o, m.Functions[MetricName] != nil)
	for _, name := range g.Uses() {
		if _, ok := m.Scalars[name]; !ok && m.Functions[name] == nil {
			return nil, g, 0, fmt.Errorf("the model has no %q; it comes from another kind of fit", name)
		}
	}
	if len(x)%len(o.Inputs) != 0 {
		return nil, g, 0, fmt.Errorf("%d values are no whole number of rows of %d inputs", len(x), len(o.Inputs))
	}
	z, err := g.horizon(m)
	if err != nil {
		return nil, g, 0, err
	}
	return m, g, z, g.checkRows(x, z)
}

// checkRows reports rows that cannot be solved for with the horizon at z.
func (g gauge) checkRows(x []float64, z float64) error {
	for k, in := range g.Inputs {
		if in.Check == nil {
			continue
		}
		values, ratio := make([]float64, len(x)/len(g.Inputs)), in.ratio(z)
		for i := range values {
			values[i] = ratio * x[i*len(g.Inputs)+k]
		}
		if err := in.Check(values); err != nil {
			return fmt.Errorf("%w in the horizon's units; for other units, give the temperature or the horizon, or let a fit learn the horizon", err)
		}
	}
	return nil
}

// complete returns a copy of m that also has all that the observable knows.
func (o *Observable) complete(m *holo.Model) *holo.Model {
	full := *cmp.Or(m, &holo.Model{})
	functions, scalars := map[string]metricfn.Func{}, map[string]float64{}
	for _, f := range o.Functions {
		if f.Known != nil {
			functions[f.Name] = f.Known
		}
	}
	for _, s := range o.Numbers {
		if s.Known {
			scalars[s.Name] = s.Value
		}
	}
	if s := o.unit(); s.Name != "" && !o.Setup.Units.LearnHorizon {
		scalars[s.Name] = s.Value
	}
	if o.Offset != "" {
		scalars[o.Offset] = 0
	}
	maps.Copy(functions, full.Functions)
	maps.Copy(scalars, full.Scalars)
	full.Functions, full.Scalars = functions, scalars
	return &full
}
