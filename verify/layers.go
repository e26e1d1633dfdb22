package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// maxLayersNeeded bounds the search of [Flow.LayersNeeded].
const maxLayersNeeded = 1 << 19

// Flow is a differential equation that a network of layers approximates in two
// ways: it stops at cutoffs short of the true ends, and takes finite steps.
type Flow struct {
	// Layers returns the output of the network with n layers.
	Layers func(ctx context.Context, n int) ([]float64, error)
	// Cutoffs is the output of the continuous flow between the same cutoffs.
	Cutoffs []float64
	// Exact is its output between the true ends. Nil means Cutoffs.
	Exact []float64
	// Order is the order of a layer as a step. Zero means 1, an Euler step.
	Order int
}

// LayerError splits the error of a network. All parts are relative to the exact
// output.
type LayerError struct {
	Layers int
	Total  float64 // from the exact output
	Cutoff float64 // the part that no number of layers removes
	Step   float64 // from the continuous flow between the cutoffs

	// Extrapolated is the step error left after Richardson extrapolation from
	// this network and one with twice the layers, whose result is Limit.
	Extrapolated float64
	Limit        []float64
}

// Compare measures the network of n layers against the continuum.
func (f Flow) Compare(ctx context.Context, n int) (LayerError, error) {
	coarse, err := f.output(ctx, n)
	if err != nil {
		return LayerError{}, err
	}
	fine, err := f.output(ctx, 2*n)
	if err != nil {
		return LayerError{}, err
	}
	limit := floats.SubTo(make([]float64, len(fine)), fine, coarse)
	floats.AddScaledTo(limit, fine, 1/(math.Exp2(float64(cmp.Or(f.Order, 1)))-1), limit)
	return LayerError{
		Layers:       n,
		Total:        f.distance(coarse, f.exact()),
		Cutoff:       f.distance(f.Cutoffs, f.exact()),
		Step:         f.distance(coarse, f.Cutoffs),
		Extrapolated: f.distance(limit, f.Cutoffs),
		Limit:        limit,
	}, nil
}

// LayersNeeded returns the number of layers from which on the total error is
// within accuracy, found by running networks of up to a million layers. It fails
// if the cutoffs alone cost more.
func (f Flow) LayersNeeded(ctx context.Context, accuracy float64) (int, error) {
	if err := f.check(); err != nil {
		return 0, err
	}
	if cutoff := f.distance(f.Cutoffs, f.exact()); !(accuracy > cutoff) {
		return 0, fmt.Errorf("verify: no number of layers reaches %g, since the cutoffs alone cost %.2g", accuracy, cutoff)
	}
	var last error // a coarse network may diverge, which only means that it is not enough
	enough := func(n int) bool {
		var y []float64
		y, last = f.output(ctx, n)
		return last == nil && f.distance(y, f.exact()) <= accuracy
	}
	// Step and cutoff errors can cancel at one size, so two sizes in a row must do.
	n := 1
	for !enough(n) || !enough(2*n) {
		n *= 2
		if n > maxLayersNeeded || ctx.Err() != nil {
			return 0, cmp.Or(ctx.Err(), last, fmt.Errorf("verify: an accuracy of %g needs more than %d layers", accuracy, maxLayersNeeded))
		}
	}
	least := n/2 + 1
	return least + sort.Search(n-least, func(i int) bool { return enough(least + i) }), ctx.Err()
}

func (f Flow) check() error {
	if f.Layers == nil || len(f.Cutoffs) == 0 || len(f.exact()) != len(f.Cutoffs) || f.Order < 0 {
		return errors.New("verify: a Flow needs Layers, Cutoffs, an Exact that is nil or as long as Cutoffs, and no negative Order")
	}
	return nil
}

func (f Flow) exact() []float64 {
	if f.Exact == nil {
		return f.Cutoffs
	}
	return f.Exact
}

func (f Flow) distance(a, b []float64) float64 {
	return floats.Distance(a, b, 2) / cmp.Or(floats.Norm(f.exact(), 2), 1)
}

func (f Flow) output(ctx context.Context, n int) ([]float64, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	if n < 1 {
		return nil, fmt.Errorf("verify: a network needs at least one layer, not %d", n)
	}
	y, err := f.Layers(ctx, n)
	switch {
	case err != nil:
		return nil, fmt.Errorf("verify: %d layers: %w", n, err)
	case len(y) != len(f.Cutoffs) || floats.HasNaN(y):
		return nil, fmt.Errorf("verify: %d layers give %v; want %d numbers", n, y, len(f.Cutoffs))
	}
	return slices.Clone(y), nil
}
