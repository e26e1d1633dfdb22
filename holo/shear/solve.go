package shear

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
)

// maxLayerValues limits the result of SolveLayers to a gigabyte.
const maxLayerValues = 1 << 26

// Solve returns the viscosity η of the metric f at each real frequency.
// To solve again and again with other parameters, use [NewFlow].
func Solve(ctx context.Context, f metricfn.Func, omega []float64, s *Settings) ([]complex128, error) {
	flow, err := NewFlow(f, s)
	if err != nil {
		return nil, err
	}
	return flow.solve(ctx, f.Params(), omega)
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
	batch, err := ode.NewBatch(f.System, f.From, f.To, &f.ODE)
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
		return fmt.Errorf("shear: %d layers diverge at ω = %v, where Euler steps are too coarse; use more layers or the continuous flow: %w", layers, w, cause)
	}
	return fmt.Errorf("shear: the flow fails at ω = %v, where the metric may be too rough or too cold: %w", w, cause)
}
