// Package effort limits the work that a fit gives to a trial point. Far from the
// data an equation can be so stiff or rough that a trial takes minutes to solve,
// only to be rejected.
//
// The work is counted in solver steps, so no result depends on the machine or its load.
package effort

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
)

// ErrSpent is the error of a trial that has been cut short.
var ErrSpent = errors.New("the trial takes vastly more solver steps than the good points")

// A Meter counts the steps of all solves under one context, and ends it past a limit.
type Meter struct {
	spent  atomic.Int64
	limit  int64
	cancel context.CancelFunc
	outer  *Meter
}

type key struct{}

// From returns the meter of a context. It is nil if there is none.
func From(ctx context.Context) *Meter {
	if ctx == nil {
		return nil
	}
	m, _ := ctx.Value(key{}).(*Meter)
	return m
}

// Step tells the meter that a solve has taken so many steps and wants another. Cores
// share the count, so they pay into it for a batch at a time, in advance.
func (m *Meter) Step(taken int) {
	const batch = 16
	for ; m != nil && taken%batch == 0; m = m.outer {
		if m.spent.Add(batch) > m.limit {
			m.cancel()
		}
	}
}

// A Record is the most steps that a good point of a fit has taken to evaluate.
type Record struct{ most, last int64 }

// Measure evaluates a point that is known to be good.
func (r *Record) Measure(ctx context.Context, evaluate func(context.Context) error) error {
	defer r.Accept()
	return r.run(ctx, math.MaxInt64, evaluate)
}

// Try evaluates a trial point. Before any good point, there is no limit.
func (r *Record) Try(ctx context.Context, evaluate func(context.Context) error) error {
	const (
		free  = 20_000 // steps, which take well under a second
		times = 20     // no step that is worth taking raises the cost so far
	)
	if r.most == 0 {
		return r.run(ctx, math.MaxInt64, evaluate)
	}
	return r.run(ctx, free+times*r.most, evaluate)
}

// Accept notes that the last trial was a good point.
func (r *Record) Accept() { r.most = max(r.most, r.last) }

func (r *Record) run(ctx context.Context, limit int64, evaluate func(context.Context) error) error {
	m := &Meter{limit: limit, outer: From(ctx)}
	ctx, m.cancel = context.WithCancel(context.WithValue(ctx, key{}, m))
	defer m.cancel()
	err := evaluate(ctx)
	r.last = m.spent.Load()
	if r.last > limit { // whether or not a solve noticed in time
		return ErrSpent
	}
	return err
}
