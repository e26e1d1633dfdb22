package problem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/holode/holode/holo"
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
		return &memory{Root: b.roots[rows[k]], slope: b.roots[rows[k]].Slope, near: b.shots[rows[k]].near}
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
		if change > max(worst, tolerated) {
			err = b.rowError(i, &uncertainError{name, change})
		}
		worst = max(worst, change)
	}
	return worst, err
}

// An uncertainError is that of an output which moves with the tolerance, by a share of itself.
type uncertainError struct {
	name  string
	share float64
}

func (e *uncertainError) Error() string {
	return fmt.Sprintf("outputs: %s is uncertain by about %.0e of itself, as errors grow along the span; shorten that, integrate the other way, or look for a pole inside it", e.name, e.share)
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
