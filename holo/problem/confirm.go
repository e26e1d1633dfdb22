package problem

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/thin"
)

// hopeless is the uncertainty of a start at which the looser solves of a fit have no digit left.
const hopeless = 1e-3

// solveSample solves some rows of a table as exactly as it can, which a fit does not.
func solveSample(ctx context.Context, d observable.Data, m *holo.Model) (rows []int, columns [][]float64, err error) {
	const sampled = 32
	rows = thin.Indices(d.Len(), sampled)
	var x []float64
	for _, i := range rows {
		for _, in := range d.Inputs {
			x = append(x, in.Values[i])
		}
	}
	columns, err = d.Observable.Solve(ctx, m, x)
	if fault, ok := errors.AsType[*RowError](err); ok {
		fault.Row, err = rows[fault.Row], fault
	}
	return rows, columns, err
}

// confirm refuses a fitted model that cannot be integrated to the tolerance, as across a
// pole. A start need not be that exact, and if it blows up the fit tries others.
func (p *problem) confirm(ctx context.Context, d observable.Data, m *holo.Model, fitted bool) error {
	if !fitted {
		start := guessOf(p.functions, p.numbers)
		if m != nil {
			maps.Copy(start.Functions, m.Functions)
			maps.Copy(start.Scalars, m.Scalars)
		}
		m = start
	}
	_, _, err := solveSample(ctx, d, m)
	doubt, uncertain := errors.AsType[*uncertainError](err)
	if uncertain && (fitted || doubt.share > hopeless) || fitted && errors.Is(err, errStops) {
		return err
	}
	return ctx.Err()
}

// findings warns of a fit that a solve of its model does not repeat, on a sample of
// the first table. The solution may leave a function's range, or a guess may lead to
// another root than the fit followed.
func findings(ctx context.Context, r *observable.Result) ([]observable.Finding, error) {
	report := r.Data[0]
	rows, columns, err := solveSample(ctx, r.Sets[0], r.Model)
	for c := 0; c < len(columns) && c < len(report.Fitted); c++ {
		for k := 0; k < len(rows) && report.Fitted[c] != nil; k++ {
			if fitted := report.Fitted[c][rows[k]]; math.Abs(columns[c][k]-fitted) > 1e-4*math.Abs(fitted)+report.Errors[c][rows[k]] {
				err = fmt.Errorf("row %d solves to %.6g, but was fitted as %.6g; give its shoot a guess nearer to the root that is meant", rows[k]+1, columns[c][k], fitted)
			}
		}
	}
	if err == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return []observable.Finding{{Label: "caution", Text: err.Error(), Key: "caution", Value: err.Error()}}, nil
}
