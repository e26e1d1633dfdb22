package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
)

// A Problem asks for the parameters p that minimise the loss Σ rᵢ(p)².
type Problem struct {
	// Residuals is the length of r.
	Residuals int

	// Func sets r to the residuals at p and, unless jac is nil,
	// jac[i*len(p)+k] to ∂rᵢ/∂pₖ. An error, or a value that is not finite,
	// marks p as out of bounds: a fit then tries a shorter step. It also does
	// so, by ending ctx, if the solves under it take vastly more steps than at
	// the good points.
	Func func(ctx context.Context, r, jac, p []float64) error

	// target, if not nil, returns the value that a residual is measured from. It
	// is NaN for a missing observation.
	target func(residual int) float64
	noise  float64 // the least that the Jacobian has
}

// total returns the sum of squares of the targets, or 0 if they are not known.
func (pr Problem) total() (sum float64) {
	for i := 0; pr.target != nil && i < pr.Residuals; i++ {
		if x := pr.target(i); finite.Is(x) {
			sum += x * x
		}
	}
	return sum
}

// check reports what is wrong with fitting the problem from p.
func (pr Problem) check(p []float64) error {
	switch {
	case pr.Func == nil:
		return errors.New("fit: the problem has no Func")
	case pr.Residuals < 1:
		return errors.New("fit: the problem has no residuals")
	}
	return checkStart(p)
}

func checkStart(p []float64) error {
	if len(p) == 0 {
		return errors.New("fit: there are no parameters to fit")
	}
	if k := finite.FirstNot(p); k >= 0 {
		return fmt.Errorf("fit: parameter %d starts at %v", k, p[k])
	}
	return nil
}

// evaluate calls Func and turns a value that is not finite into an error.
func (pr Problem) evaluate(ctx context.Context, r, jac, p []float64) error {
	if err := pr.Func(ctx, r, jac, p); err != nil {
		return err
	}
	if i := finite.FirstNot(r); i >= 0 {
		return fmt.Errorf("residual %d is %v", i, r[i])
	}
	if math.IsInf(floats.Dot(r, r), 1) {
		return errors.New("the sum of squares overflows")
	}
	if i := finite.FirstNot(jac); i >= 0 {
		return fmt.Errorf("the derivative of residual %d by parameter %d is %v", i/len(p), i%len(p), jac[i])
	}
	return nil
}
