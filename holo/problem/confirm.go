package problem

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/thin"
)

const (
	hopeless = 1e-3 // the uncertainty of a start at which the looser solves of a fit have no digit left
	astray   = 1e-4 // a share of a column's size that is far past the error of those solves
)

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
// pole, or whose roots are not those that the fit followed. A start need not be that
// exact, and if it blows up the fit tries others. Any other reason for which a solve refuses
// the model, as when the solution leaves a function's range, is a caution.
func (p *problem) confirm(ctx context.Context, d observable.Data, m *holo.Model, fitted *holo.Report) (caution, err error) {
	if fitted == nil {
		start := guessOf(p.functions, p.numbers)
		if m != nil {
			maps.Copy(start.Functions, m.Functions)
			maps.Copy(start.Scalars, m.Scalars)
		}
		m = start
	}
	rows, columns, err := solveSample(ctx, d, m)
	doubt, uncertain := errors.AsType[*uncertainError](err)
	if uncertain && (fitted != nil || doubt.share > hopeless) || fitted != nil && errors.Is(err, errStops) {
		return nil, err
	}
	for c := 0; fitted != nil && len(p.Shoot) > 0 && c < len(columns); c++ {
		size := floats.Norm(columns[c], math.Inf(1))
		for k, row := range rows {
			if want := fitted.Fitted[c][row]; math.Abs(columns[c][k]-want) > astray*size+fitted.Errors[c][row] {
				return nil, fmt.Errorf("row %d solves to %.6g, but was fitted as %.6g, on another root; check the row, or give its shoot a guess nearer to the root that is meant", row+1, columns[c][k], want)
			}
		}
	}
	return err, ctx.Err()
}
