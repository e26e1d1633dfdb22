package observable

import (
	"context"
	"errors"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/thin"
)

// A misfit wanders through contorted models and tries every rival, at a cost that grows
// with the rows. So very long tables are first judged by a share of them.
const manyRows, sampledRows = 50_000, 5000

// learnLong is learn for tables of any length.
func learnLong(ctx context.Context, s holo.Settings, sets []Data) (*holo.Result, error) {
	long := func(d Data) bool { return d.Len() > manyRows && d.Sampling == "" }
	if !slices.ContainsFunc(sets, long) {
		return learn(ctx, s, sets)
	}
	few := slices.Clone(sets)
	for k, d := range sets {
		if long(d) {
			few[k] = d.thinned()
		}
	}
	sample, verdict := learn(ctx, s, few)
	if misfit, ok := errors.AsType[*holo.MisfitError](verdict); !ok || misfit.Line != 0 { // which may not be the worst row
		return learn(ctx, s, sets)
	}
	// One step gives the residuals of all the rows.
	p, err := pose(ctx, sets)
	if err != nil {
		return nil, err
	}
	result, own := p.fit(ctx, holo.Settings{Start: sample.Model, NoKnots: true, MaxSteps: 1})
	if result == nil || own == nil && advice(sample) == "" {
		return learn(ctx, s, sets)
	}
	result.Rivals = sample.Rivals
	return result, verdict
}

// thinned returns a table of sampledRows of the rows.
func (d Data) thinned() Data {
	lines := thin.Indices(d.Len(), sampledRows)
	for k, i := range lines {
		lines[k] = i + 1
		if i < len(d.Lines) {
			lines[k] = d.Lines[i]
		}
	}
	d.Inputs, d.Columns, d.Lines = slices.Clone(d.Inputs), slices.Clone(d.Columns), lines
	for _, columns := range [][]holo.Column{d.Inputs, d.Columns} {
		for k := range columns {
			for _, list := range []*[]float64{&columns[k].Values, &columns[k].Errors, &columns[k].Steps} {
				*list = thin.Evenly(*list, sampledRows)
			}
		}
	}
	return d
}
