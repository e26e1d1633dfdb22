package observable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// Problem returns the problem of the tables, for [holo.Join]. Its values are
// those of the tables less a guess of any Offset, so that no constant changes the fit.
func Problem(sets ...Data) (holo.Problem, error) {
	p, err := join(context.Background(), sets)
	return p.Problem, err
}

// A posed is the problem of some tables, with a model to start from.
type posed struct {
	holo.Problem
	start  *holo.Model // nil for the guesses
	shifts []float64   // what was taken off the values of each table
}

// pose returns the problem of tables that nothing else will be joined to.
func pose(ctx context.Context, sets []Data) (posed, error) {
	p, err := join(ctx, sets)
	if all := observables(sets); err == nil && len(all) == 1 && all[0].Alone != nil {
		all[0].Alone(p.Functions)
	}
	return p, err
}

// join returns the problem of the tables. Each has its own normalisation and
// offset, and they share the rest.
func join(ctx context.Context, sets []Data) (posed, error) {
	if len(sets) == 0 {
		return posed{}, errors.New("observable: there are no data")
	}
	hasMetric := slices.ContainsFunc(sets, func(d Data) bool { return slices.Contains(d.Observable.Uses(), MetricName) })
	var all posed
	var problems []holo.Problem
	for k, d := range sets {
		if first := sets[0].Observable.Setup.AdS; first != 0 && d.Observable.Setup.AdS != 0 && d.Observable.Setup.AdS != first {
			return all, fmt.Errorf("observable: the tables are of both AdS%d and AdS%d", first, d.Observable.Setup.AdS)
		}
		one, err := d.pose(ctx, numbered(sets, k), hasMetric)
		if err != nil && len(sets) > 1 && d.Name != "" {
			return all, fmt.Errorf("%s: %w", d.Name, err)
		}
		if err != nil {
			return all, d.Observable.wrap(err)
		}
		problems, all.shifts = append(problems, one.Problem), append(all.shifts, one.shifts...)
		if one.start != nil && all.start != nil {
			maps.Copy(one.start.Functions, all.start.Functions)
			maps.Copy(one.start.Scalars, all.start.Scalars)
		}
		if one.start != nil {
			all.start = one.start
		}
	}
	if len(sets) == 1 {
		all.Problem = problems[0]
		return all, nil
	}
	var err error
	if all.Problem, err = holo.Join(problems...); err != nil {
		return all, err
	}
	for k, p := range problems { // which, unlike those of Join, see the metric of another table
		all.Data[k].Bind = p.Data[0].Bind
	}
	return all, nil
}

// numbered returns the observable of table k. If an earlier table is of the same
// kind, its normalisation and offset have the table's number after their names. So
// have its units, unless they are the first table's.
func numbered(sets []Data, k int) *Observable {
	o := *sets[k].Observable
	if o.Setup.Units != sets[0].Observable.Setup.Units {
		o.number = fmt.Sprint("_", k+1)
	}
	if slices.ContainsFunc(sets[:k], func(d Data) bool { return d.Observable.Name == o.Name }) {
		for _, name := range []*string{&o.Normalisation, &o.Offset} {
			if *name != "" {
				*name = fmt.Sprint(*name, "_", k+1)
			}
		}
	}
	return &o
}

func (d Data) pose(ctx context.Context, o *Observable, hasMetric bool) (posed, error) {
	if o.Bind == nil || len(o.Inputs) == 0 {
		return posed{}, errors.New("the description has no Bind or no Inputs to make a problem from")
	}
	d, err := d.checked()
	if err != nil {
		return posed{}, err
	}
	g, x := newGauge(o, hasMetric), d.Rows()
	guess := sketch{horizon: cmp.Or(o.Setup.Units.Horizon.Value, 1)}
	if g.searches() || o.Offset != "" {
		guess, err = g.sketch(ctx, d)
	} else {
		err = g.checkRows(x, guess.horizon)
	}
	if err != nil {
		return posed{}, err
	}
	p := holo.Problem{Functions: slices.Clone(o.Functions), Scalars: slices.Clone(o.Numbers), Settings: o.settings()}
	if o.Setup.Units.LearnHorizon {
		g.unit.Value, g.unit.Scale = guess.horizon, guess.horizon
	}
	if g.unit.Name != "" {
		p.Scalars = append(p.Scalars, g.unit)
	}
	if o.Setup.Normalisation {
		p.Scalars = append(p.Scalars, holo.Scalar{Name: o.Normalisation, Value: guess.factor, Scale: math.Abs(guess.factor)})
	}
	if o.Offset != "" {
		g.shift = guess.offset
		p.Scalars = append(p.Scalars, holo.Scalar{Name: o.Offset, Value: guess.offset, Scale: 10 * guess.size})
		for k, c := range d.Columns {
			d.Columns[k] = shifted(c, guess.offset)
		}
	}
	data := holo.Data{
		Name: d.label(), X: x, Inputs: len(o.Inputs), Columns: d.Columns, Lines: d.Lines,
		Covariance: d.Covariance, Sampling: d.Sampling, Sample: d.Sample,
		Uses: g.Uses(), Bind: g.bind, Analytic: o.Analytic, Steady: o.Steady, Exact: o.Exact,
	}
	if o.Unseen != nil {
		data.Unseen = func(ctx context.Context, f metricfn.Func) (holo.Unseen, error) {
			return o.Unseen(ctx, f, g.rows(x, guess.horizon))
		}
	}
	p.Data = []holo.Data{data}
	return posed{p, guess.model, []float64{g.shift}}, nil
}

// label names the data in a verdict.
func (d Data) label() string {
	if d.Name == "" {
		return "the " + d.Observable.Name + " data"
	}
	return d.Name
}

// shifted returns the column less a constant. Its steps keep the rounding of the sum.
func shifted(c holo.Column, constant float64) holo.Column {
	steps := make([]float64, len(c.Values))
	copy(steps, c.Steps)
	for i, v := range c.Values {
		if !math.IsNaN(v) {
			steps[i] = max(steps[i], 0x1p-51*math.Abs(v))
		}
	}
	c.Values, c.Steps = slices.Clone(c.Values), steps
	floats.AddConst(-constant, c.Values)
	return c
}
