package shear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
)

const (
	maxLayerValues = 1 << 26 // a gigabyte from SolveLayers
	stiffOmega     = 2e4     // the ω/T above which the flow counts as stiff
)

// Solve returns the viscosity η of the metric f at each real frequency.
// To solve again and again with other parameters, use [NewFlow].
func Solve(ctx context.Context, f metricfn.Func, omega []float64, s *Settings) ([]complex128, error) {
	flow, err := NewFlow(f, s)
	if err != nil {
		return nil, err
	}
	b, ok := f.(metricfn.Blackening)
	if !ok || flow.ODE.Grid != nil || flow.From < 1-horizonGap {
		return flow.solve(ctx, f.Params(), omega)
	}
	if err := checkOmega(omega); err != nil {
		return nil, err
	}
	// Near the horizon a disturbance turns ω/2πT radians for each e-fold of 1 - z.
	// Explicit steps have to follow that, so the fastest go to an implicit method.
	eta := make([]complex128, len(omega))
	limit := stiffOmega * b.Temperature()
	for _, method := range []ode.Method{ode.DOP853, ode.Radau{}} {
		var index []int
		var group []float64
		for i, w := range omega {
			if stiff := math.Abs(w) > limit; stiff == (method != ode.DOP853) {
				index, group = append(index, i), append(group, w)
			}
		}
		flow.ODE.Method = method
		part, err := flow.solve(ctx, f.Params(), group)
		if err != nil {
			return nil, err
		}
		for k, i := range index {
			eta[i] = part[k]
		}
	}
	return eta, nil
}

// SolveLayers is Solve for a layered flow, and returns η at every layer.
// eta[i][n] is for omega[i] at z = UV + nΔz, so eta[i][N] is the network's input
// 1 + iω and eta[i][0] its output.
func SolveLayers(ctx context.Context, f metricfn.Func, omega []float64, s *Settings) (eta [][]complex128, err error) {
	flow, err := NewFlow(f, s)
	if err != nil {
		return nil, err
	}
	n := len(flow.ODE.Grid)
	switch {
	case n == 0:
		return nil, layerCountError(0)
	case len(omega) > maxLayerValues/n:
		return nil, fmt.Errorf("shear: %d frequencies at %d layers is past the limit of %d values", len(omega), n-1, maxLayerValues)
	}
	flow.ODE.Times = slices.Clone(flow.ODE.Grid)
	slices.Reverse(flow.ODE.Times)
	all, err := flow.solve(ctx, f.Params(), omega)
	if err != nil {
		return nil, err
	}
	for row := range slices.Chunk(all, n) {
		slices.Reverse(row)
		eta = append(eta, row)
	}
	return eta, nil
}

// solve returns η for each frequency in turn, at each output time.
func (f *Flow) solve(ctx context.Context, p, omega []float64) ([]complex128, error) {
	if err := checkOmega(omega); err != nil || len(omega) == 0 {
		return nil, err
	}
	// Im η is small at small ω, and the rounding of the slope grows with ω.
	set := f.ODE
	set.AbsTol = max(set.RelTol/1000, 2e-16*floats.Norm(omega, math.Inf(1)))
	batch, err := ode.NewBatch(f.System, f.From, f.To, &set)
	if err != nil {
		return nil, err
	}
	out := make([]float64, len(omega)*batch.Outputs())
	if err := batch.Solve(ctx, out, p, omega); err != nil {
		return nil, f.explain(err, omega)
	}
	eta := make([]complex128, len(out)/2)
	for i := range eta {
		eta[i] = complex(out[2*i], out[2*i+1])
	}
	return eta, nil
}

// explain turns the failure of a member into that of a frequency.
func (f *Flow) explain(err error, omega []float64) error {
	batch, ok := errors.AsType[*ode.BatchError](err)
	if !ok {
		return err
	}
	w, cause := omega[batch.Members[0]], batch.Errs[0]
	if layers := len(f.ODE.Grid) - 1; layers > 0 {
		return fmt.Errorf("shear: %d layers diverge at ω = %v, where Euler steps are too coarse; use more layers or the continuous flow: %w", layers, w, ode.ErrNotFinite)
	}
	return fmt.Errorf("shear: the flow fails at ω = %v, where the metric may be too rough or too cold: %w", w, cause)
}
