package problem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/thin"
)

// The tolerances of a solve that is not part of a fit. The finest is for rows along
// which errors grow.
const exactTol, finestTol = 1e-13, 1e-15

// How much the outputs may change when the tolerance is 30 times looser.
const suspicious, tolerated = 1e-9, 1e-6

// forward solves as exactly as it can, and checks that it has.
func (p *problem) forward(ctx context.Context, m *holo.Model, x []float64) (all []float64, err error) {
	err = p.borrow(m, p.formOf(m), func(f *flow) error {
		for b := range p.batches(f, m.Params(p.uses...), x, exactTol) {
			b.recall = func(int) *memory { return nil } // so that no earlier fit has a say
			values, doubt, err := b.confirmed(ctx)
			if _, failed := errors.AsType[*RowError](err); failed || doubt > suspicious {
				b.tol = finestTol
				if finer, less, again := b.confirmed(ctx); again == nil && (failed || less < doubt) {
					values, err = finer, nil
				}
			}
			if err != nil {
				return err
			}
			all = append(all, values...)
		}
		return nil
	})
	return all, err
}

// confirmed returns the columns of each row, and the most that they change when they
// are solved less exactly. It tries that on a sample of the rows, and on all of them
// if the change is suspicious.
func (b *batch) confirmed(ctx context.Context) (values []float64, doubt float64, err error) {
	const sampled = 24
	if err := b.solve(ctx); err != nil {
		return nil, 0, err
	}
	if values, err = b.values(nil); err == nil {
		err = b.checkRanges(ctx)
	}
	if err != nil || b.Cut.Layers > 0 {
		return values, 0, err
	}
	stride := max(1, len(b.shots)/sampled)
	doubt, err = b.doubt(ctx, stride)
	if err == nil && doubt > suspicious && stride > 1 {
		doubt, err = b.doubt(ctx, 1)
	}
	return values, doubt, err
}

func (b *batch) doubt(ctx context.Context, stride int) (worst float64, err error) {
	var rows []int
	again := &batch{flow: b.flow, p: b.p, tol: 30 * b.tol}
	for i, s := range b.shots {
		if i%stride == 0 || i == len(b.shots)-1 || s.care != relative || b.roots != nil && b.roots[i].Doubt > suspicious {
			rows, again.x = append(rows, i), append(again.x, b.inputsOf(i)...)
		}
	}
	again.recall = func(k int) *memory {
		return &memory{u: b.roots[rows[k]].U, slope: b.roots[rows[k]].Slope, spacing: b.roots[rows[k]].Spacing, near: b.shots[rows[k]].near}
	}
	err = again.solve(ctx)
	if fault, ok := errors.AsType[*RowError](err); ok {
		return 0, b.rowError(rows[fault.Row], fault.Err)
	} else if err != nil {
		return 0, err
	}
	for k, i := range rows {
		name, change := b.change(b.shots[i], again.shots[k])
		if b.roots != nil && b.roots[i].Doubt > change {
			name, change = names(b.Shoot)[0], b.roots[i].Doubt
		}
		worst = max(worst, change)
		if change > tolerated {
			return 0, b.rowError(i, fmt.Errorf("outputs: %s is uncertain by about %.0e of itself, as errors grow along the span; shorten that, integrate the other way, or look for a pole inside it", name, change))
		}
	}
	return worst, nil
}

// change returns the output that differs most between two shots, and by what share.
// One that is next to nothing beside the fields is measured against those.
func (b *batch) change(s, t *shot) (name string, worst float64) {
	floor := 0.0
	for _, y := range s.last {
		floor = math.Hypot(floor, 1e-3*cmplx.Abs(y))
	}
	for k, v := range s.results[:len(b.outputs)] {
		size := cmplx.Abs(v)
		if size < 1e-6*floor {
			size = floor
		}
		if change := cmplx.Abs(v-t.results[k]) / size; change > worst {
			name, worst = b.outputs[k], change
		}
	}
	return name, worst
}

// findings warns of a fit that a solve of its model does not repeat, on a sample of
// the first table. The solution may leave a function's range, or a guess may lead to
// another root than the fit followed.
func findings(ctx context.Context, r *observable.Result) ([]observable.Finding, error) {
	const sampled = 32
	d, report := r.Sets[0], r.Data[0]
	rows := thin.Indices(d.Len(), sampled)
	var x []float64
	for _, i := range rows {
		for _, in := range d.Inputs {
			x = append(x, in.Values[i])
		}
	}
	columns, err := d.Observable.Solve(ctx, r.Model, x)
	for c := 0; c < len(columns) && c < len(report.Fitted); c++ {
		for k := 0; k < len(rows) && report.Fitted[c] != nil; k++ {
			if fitted := report.Fitted[c][rows[k]]; math.Abs(columns[c][k]-fitted) > 1e-4*math.Abs(fitted)+report.Errors[c][rows[k]] {
				err = fmt.Errorf("row %d solves to %.6g, but was fitted as %.6g; give its shoot a guess nearer to the root that is meant", rows[k]+1, columns[c][k], fitted)
			}
		}
	}
	if fault, ok := errors.AsType[*RowError](err); ok {
		fault.Row, err = rows[fault.Row], fault
	}
	if err == nil || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return []observable.Finding{{Label: "caution", Text: err.Error(), Key: "caution", Value: err.Error()}}, nil
}
