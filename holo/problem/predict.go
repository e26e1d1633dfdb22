package problem

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/effort"
	"github.com/holode/holode/internal/frobenius"
	"github.com/holode/holode/internal/shoot"
	"github.com/holode/holode/metricfn"
)

// A cache keeps what a fit can use again: compiled flows, and the rows' roots. A
// root that is followed from step to step stays on its branch.
type cache struct {
	sync.Mutex
	idle  []compiled
	roots map[string]*memory // by the row's inputs
}

// A compiled is a flow, with the form of the models that it serves.
type compiled struct {
	*flow
	form form
}

type form struct {
	functions []metricfn.Func // with zeros for their parameters
	given     map[string]float64
}

func (p *problem) formOf(m *holo.Model) form {
	f := form{given: map[string]float64{}}
	for _, function := range p.functions {
		g := m.Functions[function.Name]
		f.functions = append(f.functions, g.With(make([]float64, len(g.Params()))))
	}
	for _, n := range p.numbers {
		if n.Known {
			f.given[n.Name] = m.Scalars[n.Name]
		}
	}
	return f
}

func (f form) equal(g form) bool {
	return maps.Equal(f.given, g.given) && reflect.DeepEqual(f.functions, g.functions)
}

// borrow calls use with a flow for a model of some form, which nobody else has
// meanwhile.
func (p *problem) borrow(m *holo.Model, form form, use func(*flow) error) (err error) {
	const kept = 4
	c := compiled{form: form}
	p.Lock()
	if i := slices.IndexFunc(p.idle, func(c compiled) bool { return c.form.equal(form) }); i >= 0 {
		c = p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	p.Unlock()
	if c.flow == nil {
		if c.flow, err = p.newFlow(m); err != nil {
			return err
		}
	}
	err = use(c.flow)
	p.Lock()
	p.idle = append([]compiled{c}, p.idle[:min(len(p.idle), kept)]...)
	p.Unlock()
	return err
}

// batches returns the rows x, a chunk at a time.
func (p *problem) batches(f *flow, params, x []float64, tol float64) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		first := 0
		for rows := range slices.Chunk(x, chunk*len(p.Inputs)) {
			b := &batch{flow: f, x: rows, p: params, first: first, tol: min(max(tol, exactTol), frobenius.Acceptable)}
			b.recall = func(i int) *memory { return p.recall(b.inputsOf(i), params) }
			first += chunk
			if !yield(b) {
				return
			}
		}
	}
}

// bind is an [observable.Binder].
func (p *problem) bind(m *holo.Model, _ []float64, tol float64) (observable.Predictor, error) {
	form, model := p.formOf(m), &holo.Model{Functions: maps.Clone(m.Functions), Scalars: maps.Clone(m.Scalars)}
	return func(ctx context.Context, dst, byParams, _, params, x []float64) error {
		err := p.borrow(model, form, func(f *flow) error { return p.predict(ctx, p.batches(f, params, x, tol), dst[:0], byParams) })
		if fault, ok := errors.AsType[*RowError](err); ok { // a fit sorts the rows, or interpolates between others
			return fmt.Errorf("%s: the row with %s: %w", p.name, fault.Inputs, fault.Err)
		}
		return err
	}, nil
}

// predict appends the columns to values and, unless it is nil, fills jacobian.
func (p *problem) predict(ctx context.Context, batches iter.Seq[*batch], values, jacobian []float64) error {
	jacobian = jacobian[:0]
	for b := range batches {
		err := b.insist(ctx, jacobian == nil && effort.From(ctx) != nil)
		if err != nil {
			return err
		}
		memories := b.memories()
		values, err = b.values(values)
		if err == nil && jacobian != nil {
			jacobian, err = b.jacobian(ctx, jacobian, memories)
		}
		if err != nil {
			return err
		}
		for i, m := range memories {
			p.remember(b.inputsOf(i), m)
		}
	}
	return nil
}

// insist is solve, and then as exactly and as widely as it can if roots are rough or lost.
// A mere trial that loses a root which the fit had is not worth that: its step was too long.
func (b *batch) insist(ctx context.Context, trial bool) error {
	err := b.solve(ctx)
	if fault, failed := errors.AsType[*RowError](err); failed && b.roots != nil {
		switch m := b.recall(fault.Row - b.first); {
		case m != nil && trial && m.tol >= b.tol:
			return err
		case m != nil:
			b.thorough = true
			err = b.solve(ctx)
		}
	}
	rough := slices.ContainsFunc(b.roots, func(r shoot.Root) bool { return r.Doubt > 100*b.tol })
	if (rough || errors.Is(err, shoot.ErrNoRoot)) && b.tol > exactTol { // errors that grow may have hidden the root
		b.tol = exactTol
		return b.solve(ctx)
	}
	return err
}
