// Package export writes a model's functions and numbers for use elsewhere.
//
// In code, every function is a set of Chebyshev series, so that a few lines
// evaluate any of them. A spline converts exactly, and a function that is derived
// from others is matched to within its rounding.
package export

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
)

// A Source is what is exported.
type Source struct {
	Model    *holo.Model
	Profiles []observable.Profile // its curves
	Draws    []*holo.Model        // from its posterior
}

// An entry is a function or, if it has no pieces, a number.
type entry struct {
	Name       string
	Pieces     []piece
	Blackening bool // the pieces are the G of a [metricfn.Blackening]
	Value      float64
}

// entries returns the functions and numbers of the model, or of one of its draws.
func (s Source) entries(ctx context.Context, m *holo.Model) ([]entry, error) {
	var all []entry
	add := func(e entry, err error) error {
		if err != nil {
			return fmt.Errorf("function %s: %w", e.Name, err)
		}
		if e.Pieces != nil && !slices.ContainsFunc(all, func(other entry) bool { return other.Name == e.Name }) {
			all = append(all, e)
		}
		return ctx.Err()
	}
	for _, p := range s.Profiles {
		if err := add(s.curve(m, p)); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Model.Functions)) {
		if err := add(stored(name, s.Model.Functions[name], m.Functions[name])); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Scalars)) {
		all = append(all, entry{Name: name, Value: m.Scalars[name]})
	}
	return all, nil
}

// curve converts a profile, as the function that the model stores if it is one.
func (s Source) curve(m *holo.Model, p observable.Profile) (e entry, err error) {
	if p.At == nil && !p.Weights {
		e, err = stored(p.Name, s.Model.Functions[p.Name], m.Functions[p.Name])
		if e.Pieces != nil || err != nil {
			return e, err
		}
	}
	e.Name = p.Name
	if p.Weights {
		weights, err := values(m, p)(p.Points)
		if err == nil {
			e.Pieces = steps(p.Points, weights)
		}
		return e, err
	}
	e.Pieces, err = approximate(values(m, p), slices.Min(p.Points), slices.Max(p.Points))
	return e, err
}

// values samples a profile of m.
func values(m *holo.Model, p observable.Profile) sampler {
	if p.At == nil {
		return pointwise(m.Functions[p.Name])
	}
	return func(x []float64) ([]float64, error) {
		estimates, err := p.At(m, x...)
		y := make([]float64, len(estimates))
		for i, e := range estimates {
			y[i] = e.Value
		}
		return y, err
	}
}

func pointwise(f metricfn.Func) sampler {
	return func(x []float64) ([]float64, error) {
		y := make([]float64, len(x))
		for i := range x {
			y[i] = f.At(x[i])
		}
		return y, nil
	}
}

// stored converts a function f that is best, or a draw of it. It has no pieces
// if it has no range of its own, as a formula does not.
func stored(name string, best, f metricfn.Func) (e entry, err error) {
	e.Name = name
	if b, ok := best.(metricfn.Blackening); ok {
		e.Blackening, best, f = true, b.G, f.(metricfn.Blackening).G
	}
	switch f := f.(type) {
	case *metricfn.Layers:
		e.Pieces = steps(f.Nodes(), f.Params())
	case *metricfn.Spline:
		knots := slices.Compact(f.Knots())
		e.Pieces = make([]piece, len(knots)-1)
		for i := range e.Pieces {
			e.Pieces[i], err = interpolate(pointwise(f), knots[i], knots[i+1], f.Degree()+1)
			if err != nil {
				return e, err
			}
		}
	default:
		if s, ok := best.(*metricfn.Spline); ok {
			e.Pieces, err = approximate(pointwise(f), slices.Min(s.Knots()), slices.Max(s.Knots()))
		}
	}
	return e, err
}
