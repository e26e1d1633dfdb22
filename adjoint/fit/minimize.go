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

	"github.com/holode/holode/internal/effort"
	"github.com/holode/holode/internal/finite"
)

// Minimize minimises f from p, which it does not change, with a method of
// gonum/optimize. A nil method is L-BFGS, and maxEvaluations of 0 is 10,000.
//
// It differs from calling [optimize.Minimize] in what an ODE's loss needs. The
// method's own verdict rests on absolute thresholds, so it is not taken: the
// method starts again from the best point, with the loss rescaled to 1, until
// that brings nothing. A point out of bounds is a high loss, never a NaN. The
// result is the best point seen, however the method ends. A panic in f reaches
// the caller's goroutine.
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
	s := &search{Result: Result{Loss: math.Inf(1)}, f: f, start: p, budget: cmp.Or(max(maxEvaluations, 0), 10_000)}
	if uses.Grad {
		s.grad = make([]float64, len(p))
	}
	if err := cmp.Or(ctx.Err(), s.evaluate(ctx, p)); err != nil {
		return nil, fmt.Errorf("fit: at the starting point: %w", err)
	}
	for s.Stop == 0 {
		s.Stop = s.round(ctx, method)
		if ctx.Err() != nil {
			return s.interrupted(ctx.Err())
		}
	}
	return &s.Result, nil
}

// A search is the state of one call of Minimize.
type search struct {
	Result
	f      Objective
	start  []float64
	budget int
	effort effort.Record
	slope  []float64 // the gradient at the best point

	at, grad []float64 // the last point, and its gradient if the method uses it
	value    float64
	failed   bool
}

func (s *search) spent() bool { return s.Evaluations+s.Jacobians >= s.budget }

// evaluate makes p the last point, and keeps it if it is the best.
func (s *search) evaluate(ctx context.Context, p []float64) (err error) {
	s.at, s.failed = append(s.at[:0], p...), true
	if s.grad == nil {
		s.Evaluations++
	} else {
		s.Jacobians++
	}
	if err := checkStart(p); err != nil {
		return err
	}
	err = s.effort.Try(ctx, func(ctx context.Context) (err error) {
		s.value, err = s.f(ctx, s.grad, p)
		return err
	})
	if err != nil {
		return err
	}
	if !finite.Is(s.value) || finite.FirstNot(s.grad) >= 0 {
		return fmt.Errorf("the loss (%v) or its gradient is not finite", s.value)
	}
	s.failed = false
	if s.value < s.Loss {
		s.effort.Accept()
		s.Params, s.slope = append(s.Params[:0], p...), append(s.slope[:0], s.grad...)
		s.Loss, s.History = s.value, append(s.History, s.value)
	}
	return nil
}

// round runs the method from the best point. It returns 0 if that was progress,
// and otherwise the verdict.
//
// A gradient hides the parameters in large units behind those in small ones, so
// a verdict has to hold in units of each parameter's own size as well.
func (s *search) round(ctx context.Context, method optimize.Method) Stop {
	from, before := slices.Clone(s.Params), s.Loss
	units := [][]float64{slices.Repeat([]float64{1}, len(from))}
	if s.grad != nil {
		units = append(units, s.sizes())
	}
	verdict := Converged
	for _, unit := range units {
		s.run(ctx, method, unit)
		if s.grad == nil && !s.advanced(from, before) && !s.lowest(ctx) {
			return Stalled
		}
		if s.grad != nil && !s.advanced(from, before) && !s.level(ctx, unit) {
			verdict = Stalled
		}
		if s.spent() {
			return IterationLimit
		}
		if s.advanced(from, before) {
			return 0
		}
	}
	return verdict
}

// sizes returns the size of each parameter, or 1 if it has none.
func (s *search) sizes() []float64 {
	sizes := make([]float64, len(s.Params))
	for k, x := range s.Params {
		sizes[k] = cmp.Or(max(math.Abs(x), 1e-6*math.Abs(s.start[k])), 1)
	}
	return sizes
}

// advanced reports whether both the loss and a parameter differ from what they
// were by more than a tolerance.
func (s *search) advanced(from []float64, before float64) bool {
	const tol = 1e-10
	far := tol
	if s.grad == nil {
		far = resolution
	}
	moved := floats.SubTo(make([]float64, len(from)), s.Params, from)
	floats.Div(moved, s.sizes())
	return before-s.Loss > tol*math.Abs(before) && floats.Norm(moved, math.Inf(1)) > far
}

// maxIdle is how many gradients a run may take without a better point. A line
// search that needs more is lost in the rounding of the loss.
const maxIdle = 200

// run runs the method until it stops, for whatever reason. It sees the
// parameters in the given units and, if it uses gradients, a loss of size 1.
func (s *search) run(ctx context.Context, method optimize.Method, unit []float64) {
	size, converger := cmp.Or(math.Abs(s.Loss), 1), &optimize.FunctionConverge{Relative: 1e-12, Iterations: 30}
	if s.grad == nil { // such a method can go long without a better point, and polishes slowly
		size, converger.Absolute, converger.Iterations = 1, 1e-10*size, 100
	}
	var panicked any
	improved := s.Jacobians // when the loss last fell
	p, wall := make([]float64, len(unit)), s.History[0]+cmp.Or(math.Abs(s.History[0]), 1)
	loss := func(x []float64) float64 {
		defer func() { panicked = cmp.Or(panicked, recover()) }()
		if !slices.Equal(floats.MulTo(p, x, unit), s.at) {
			before := s.Loss
			_ = s.evaluate(ctx, p) // which sets s.failed
			if s.Loss < before {
				improved = s.Jacobians
			}
		}
		if s.failed {
			s.raise(wall)
		}
		return s.value / size
	}
	_, _ = optimize.Minimize(optimize.Problem{
		Func: loss,
		Grad: func(grad, x []float64) {
			loss(x)
			floats.Scale(1/size, floats.MulTo(grad, s.grad, unit))
		},
		Status: func() (optimize.Status, error) {
			if panicked != nil || s.spent() || s.Jacobians-improved > maxIdle || ctx.Err() != nil {
				return optimize.Failure, errors.New("stop")
			}
			return optimize.NotTerminated, nil
		},
	}, floats.DivTo(make([]float64, len(unit)), s.Params, unit), &optimize.Settings{
		FuncEvaluations: s.budget, // a line search can spin on one point
		Converger:       converger,
	}, method)
	if panicked != nil {
		panic(panicked)
	}
}

// raise puts the last point on a wall that rises away from the best point, which
// turns a line search back.
func (s *search) raise(height float64) {
	s.value = height
	if s.grad != nil {
		floats.SubTo(s.grad, s.at, s.Params)
		floats.Scale(2*(height-s.Loss)/cmp.Or(floats.Dot(s.grad, s.grad), 1), s.grad)
	}
}
