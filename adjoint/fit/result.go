package fit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
)

// Stop says why a fit ended.
type Stop int

// The reasons to stop.
const (
	Converged      Stop = iota + 1 // no step can lower the loss by more than the tolerance
	Stalled                        // the derivatives promise a lower loss, but no step finds it
	IterationLimit                 // the loss was still falling
	Interrupted                    // see the error
)

func (s Stop) String() string {
	switch s {
	case Converged:
		return "converged"
	case Stalled:
		return "no step lowers the loss"
	case IterationLimit:
		return "reached the limit on iterations"
	case Interrupted:
		return "interrupted"
	}
	return fmt.Sprintf("Stop(%d)", int(s))
}

// A Result is the best point that a fit found, and how it got there.
type Result struct {
	Params    []float64
	Loss      float64
	Residuals []float64 // at Params; nil from Minimize

	// Stop says why the fit ended. A fit stalls against the edge of the
	// domain, on a loss that is rough at the level of the solver's tolerance,
	// and on wrong derivatives.
	Stop Stop

	History     []float64 // the loss at the start and after each step
	Evaluations int       // without derivatives
	Jacobians   int       // or gradients

	factor *factor
	scale  []float64
}

// Rank returns the number of directions in the parameters that change the
// residuals by more than rounding: the numerical rank of the last Jacobian,
// with its columns scaled. It is 0 for a result of [Minimize].
func (r *Result) Rank() int {
	if r.factor == nil {
		return 0
	}
	n := len(r.Params)
	var svd mat.SVD
	if finite.FirstNot(r.factor.plain.R) >= 0 || !svd.Factorize(mat.NewDense(n, n, r.factor.plain.R), mat.SVDNone) {
		return 0
	}
	return svd.Rank(float64(4*n) * epsilon)
}

// Errors returns the standard error of each parameter, for residuals that have
// been divided by their own standard errors. It is infinite unless the rank is
// full.
func (r *Result) Errors() []float64 {
	n := len(r.Params)
	errs := slices.Repeat([]float64{math.Inf(1)}, n)
	if r.Rank() < n {
		return errs
	}
	for k := range errs {
		row := make([]float64, n)
		row[k] = r.scale[k]
		r.factor.plain.SolveTransposed(row)
		errs[k] = floats.Norm(row, 2)
	}
	return errs
}
