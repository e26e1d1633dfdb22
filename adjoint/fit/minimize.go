package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/holode/holode/internal/finite"
)

// An Objective returns the loss at p and, unless grad is nil, sets grad to its
// gradient. An error marks p as out of bounds.
type Objective func(ctx context.Context, grad, p []float64) (float64, error)

// Objective returns the problem's loss and its gradient. The result keeps
// buffers, so it serves one goroutine.
func (pr Problem) Objective() Objective {
	var r, jac []float64
	return func(ctx context.Context, grad, p []float64) (float64, error) {
		if err := pr.check(p); err != nil {
			return 0, err
		}
		r = slices.Grow(r[:0], pr.Residuals)[:pr.Residuals]
		if grad == nil {
			err := pr.evaluate(ctx, r, nil, p)
			return floats.Dot(r, r), err
		}
		jac = slices.Grow(jac[:0], len(r)*len(p))[:len(r)*len(p)]
		if err := pr.evaluate(ctx, r, jac, p); err != nil {
			return 0, err
		}
		clear(grad)
		for i, x := range r {
			floats.AddScaled(grad, 2*x, jac[i*len(p):][:len(p)])
		}
		return floats.Dot(r, r), nil
	}
}

// Minimize minimises f from p, which it does not change, with a method of
// gonum/optimize. A nil method is L-BFGS, and maxEvaluations of 0 is 10,000.
//
// It differs from calling [optimize.Minimize] in what an ODE's loss needs. The
// method sees a loss that starts at size 1, and convergence is judged by
// relative change, so a small loss is not taken for a converged one. A point
// out of bounds is a high loss, never a NaN. The result is the best point seen,
// however the method ends. A panic in f reaches the caller's goroutine.
func Minimize(ctx context.Context, f Objective, p []float64, method optimize.Method, maxEvaluations int) (*Result, error) {
	if err := checkStart(p); err != nil {
		return nil, err
	}
	if method == nil {
		method = &optimize.LBFGS{}
	}
	uses, err := method.Uses(optimize.Available{Grad: true})
	if err != nil {
		return nil, fmt.Errorf("fit: %T cannot work from a loss and its gradient: %w", method, err)
	}
	b := &bridge{Result: Result{Loss: math.Inf(1)}, f: func(grad, p []float64) (float64, error) { return f(ctx, grad, p) }}
	if uses.Grad {
		b.grad = make([]float64, len(p))
	}
	if err := cmp.Or(ctx.Err(), b.evaluate(p)); err != nil {
		return nil, fmt.Errorf("fit: at the starting point: %w", err)
	}
	b.unit = cmp.Or(math.Abs(b.Loss), 1)

	result, err := optimize.Minimize(optimize.Problem{
		Func: b.loss,
		Grad: b.gradient,
		Status: func() (optimize.Status, error) {
			if b.panicked != nil {
				return optimize.Failure, errors.New("panic")
			}
			return optimize.NotTerminated, ctx.Err()
		},
	}, p, &optimize.Settings{
		FuncEvaluations: cmp.Or(max(maxEvaluations, 0), 10_000),
		Converger:       &optimize.FunctionConverge{Relative: 1e-12, Iterations: 30},
	}, method)
	switch {
	case b.panicked != nil:
		panic(b.panicked)
	case ctx.Err() != nil:
		b.Stop = Interrupted
		return &b.Result, fmt.Errorf("fit: after %d steps: %w", len(b.History)-1, ctx.Err())
	case err != nil: // the line search has given up
		b.Stop = Stalled
	case result.Status.Early():
		b.Stop = IterationLimit
	default:
		b.Stop = Converged
	}
	return &b.Result, nil
}

// A bridge answers optimize's separate calls for the loss and the gradient from
// one evaluation, and keeps the best point.
type bridge struct {
	Result
	f        func(grad, p []float64) (float64, error)
	unit     float64
	at, grad []float64 // the last point, and its gradient if the method uses it
	value    float64
	panicked any
}

func (b *bridge) evaluate(p []float64) (err error) {
	b.at = append(b.at[:0], p...)
	if b.grad == nil {
		b.Evaluations++
	} else {
		b.Jacobians++
	}
	if b.value, err = b.f(b.grad, p); err != nil {
		return err
	}
	if !finite.Is(b.value) || finite.FirstNot(b.grad) >= 0 {
		return fmt.Errorf("the loss (%v) or its gradient is not finite", b.value)
	}
	if b.value < b.Loss {
		b.Params, b.Loss, b.History = slices.Clone(p), b.value, append(b.History, b.value)
	}
	return nil
}

func (b *bridge) loss(p []float64) float64 {
	defer func() { b.panicked = cmp.Or(b.panicked, recover()) }()
	if !slices.Equal(p, b.at) && b.evaluate(p) != nil {
		// A wall that rises away from the best point turns a line search back.
		b.value = b.History[0] + b.unit
		if b.grad != nil {
			floats.SubTo(b.grad, p, b.Params)
			floats.Scale(2*(b.value-b.Loss)/cmp.Or(floats.Dot(b.grad, b.grad), 1), b.grad)
		}
	}
	return b.value / b.unit
}

func (b *bridge) gradient(grad, p []float64) {
	b.loss(p)
	floats.ScaleTo(grad, 1/b.unit, b.grad)
}
