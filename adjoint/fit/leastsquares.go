package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
)

const epsilon = 0x1p-52

// Settings tune [LeastSquares]. Nil or zero means the default.
type Settings struct {
	// Tol ends the fit when a step would lower the loss, or move the
	// parameters, by less than this fraction. The default is 1e-10.
	Tol float64

	// MaxIterations limits the number of Jacobians. The default is 200.
	MaxIterations int

	// Scale holds a typical change of each parameter, and shapes the region
	// in which a step is trusted. By default it comes from the Jacobian's
	// columns, so that the fit does not depend on the parameters' units.
	Scale []float64

	// Radius limits the first step, in units of Scale. By default it is the
	// length of the parameters or of the residuals, whichever is more. If Scale
	// is given or all parameters are zero, the default is no limit.
	Radius float64
}

// LeastSquares minimises the problem's sum of squares from p, which it does not
// change, by the Levenberg–Marquardt method with a trust region.
//
// Each iteration factors one Jacobian by QR, in time and memory linear in the
// residuals. Where the residuals bend away from the linear model, the step is
// corrected with the same factorisation, so that it follows a curved valley
// instead of creeping along it.
//
// If the fit cannot start, the result is nil. If it is cancelled or a Jacobian
// fails later on, the best result so far comes with the error. Running out of
// iterations is no error: see [Result.Stop].
func LeastSquares(ctx context.Context, problem Problem, p []float64, settings *Settings) (*Result, error) {
	if err := problem.check(p); err != nil {
		return nil, err
	}
	var s Settings
	if settings != nil {
		s = *settings
	}
	if err := s.check(len(p)); err != nil {
		return nil, err
	}
	m, n := problem.Residuals, len(p)
	l := &marquardt{
		Result:  &Result{Params: slices.Clone(p), Residuals: make([]float64, m), factor: newFactor(m, n), scale: slices.Clone(s.Scale)},
		problem: problem, tol: cmp.Or(s.Tol, 1e-10), radius: cmp.Or(s.Radius, math.Inf(1)),
		trial: make([]float64, m),
	}
	jac := make([]float64, m*n)
	for range cmp.Or(s.MaxIterations, 200) {
		l.Jacobians++
		if err := cmp.Or(ctx.Err(), problem.evaluate(ctx, l.trial, jac, l.Params)); err != nil {
			if l.History == nil {
				return nil, fmt.Errorf("fit: at the starting point: %w", err)
			}
			return l.interrupted(err)
		}
		copy(l.Residuals, l.trial)
		if l.Loss = floats.Dot(l.trial, l.trial); l.History == nil {
			l.History = []float64{l.Loss}
		}
		if s.Scale == nil {
			l.rescale(jac)
		}
		if size := l.size(); l.Jacobians == 1 && s.Radius == 0 && s.Scale == nil && size > 0 {
			// Along a weak direction the whole step can be astronomical, and an
			// equation with such parameters takes seconds to give up on.
			l.radius = max(size, math.Sqrt(l.Loss))
		}
		l.factor.reset(jac, l.scale)
		if l.Stop = l.iterate(ctx); l.Stop == Interrupted {
			return l.interrupted(ctx.Err())
		} else if l.Stop != IterationLimit {
			break
		}
	}
	return l.Result, nil
}

func (s Settings) check(n int) error {
	switch {
	case !(s.Tol >= 0 && s.Radius >= 0) || s.MaxIterations < 0:
		return fmt.Errorf("fit: Tol (%v), Radius (%v) and MaxIterations (%d) must not be negative", s.Tol, s.Radius, s.MaxIterations)
	case s.Scale != nil && len(s.Scale) != n:
		return fmt.Errorf("fit: Scale has %d entries for %d parameters", len(s.Scale), n)
	}
	if k := slices.IndexFunc(s.Scale, func(x float64) bool { return !finite.Is(x) || x <= 0 }); k >= 0 {
		return fmt.Errorf("fit: Scale[%d] is %v, and has to be positive", k, s.Scale[k])
	}
	return nil
}

// marquardt is the state of one call of LeastSquares.
type marquardt struct {
	*Result
	problem     Problem
	tol, radius float64
	trial       []float64 // residuals
	norms       []float64 // the largest that each column of the Jacobian has had
}

func (l *marquardt) interrupted(err error) (*Result, error) {
	l.Stop = Interrupted
	return l.Result, fmt.Errorf("fit: after %d steps: %w", len(l.History)-1, err)
}

// rescale sets the scales so that no column of jac is longer than 1.
func (l *marquardt) rescale(jac []float64) {
	n := len(l.Params)
	if l.norms == nil {
		l.norms, l.scale = make([]float64, n), make([]float64, n)
	}
	squares := make([]float64, n)
	for row := range slices.Chunk(jac, n) {
		for k, x := range row {
			squares[k] += x * x
		}
	}
	for k := range n {
		l.norms[k] = max(l.norms[k], math.Sqrt(squares[k]))
		l.scale[k] = 1 / cmp.Or(l.norms[k], 1)
	}
}

// size returns the length of the scaled parameters.
func (l *marquardt) size() float64 {
	return floats.Norm(floats.DivTo(make([]float64, len(l.Params)), l.Params, l.scale), 2)
}

// iterate shrinks the trust region until a step lowers the loss, and takes it.
// It returns IterationLimit if there is more to do.
func (l *marquardt) iterate(ctx context.Context) Stop {
	head := l.factor.project(l.Residuals)
	size := l.size()
	whole, promise := l.factor.within(head, math.Inf(1))
	distance := floats.Norm(whole, 2)
	for ctx.Err() == nil {
		step, gain := l.factor.within(head, l.radius)
		length, before := floats.Norm(step, 2), l.Loss
		if !(gain > l.tol*l.Loss && length > epsilon*size) {
			// Rounding can hide a gain somewhat above the tolerance.
			if slack := math.Sqrt(l.tol); promise > slack*l.Loss && distance > slack*size {
				return Stalled
			}
			return Converged
		}
		l.follow(ctx, head, step, gain)
		switch ratio := (before - l.Loss) / gain; {
		case ratio < 0.25:
			l.radius = length / 4
		case ratio > 0.75:
			l.radius = max(l.radius, 3*length)
		}
		if l.Loss < before {
			l.History = append(l.History, l.Loss)
		}
		if distance <= l.tol*size {
			return Converged
		}
		if l.Loss < before {
			return IterationLimit
		}
	}
	return Interrupted
}

// follow tries the step, and then steers the residuals back to where the linear
// model put them, for as long as that pays. The Jacobian is stale out there, so
// each correction is the shortest that removes most of the defect. The fit moves
// to the best point that it sees.
func (l *marquardt) follow(ctx context.Context, head, step []float64, promise float64) {
	const maxCorrections, leftover = 12, 1e-8
	from, p := slices.Clone(l.Params), make([]float64, len(step))
	aim := l.factor.apply(step)
	floats.Add(aim, head)
	harmless := min(max(l.Loss-promise, 0), promise/4)
	length, last, earlier := floats.Norm(step, 2), math.Inf(1), math.Inf(1)
	for range maxCorrections + 1 {
		floats.Add(floats.MulTo(p, step, l.scale), from)
		l.Evaluations++
		if l.problem.evaluate(ctx, l.trial, nil, p) != nil {
			return
		}
		if loss := floats.Dot(l.trial, l.trial); loss < l.Loss {
			l.Loss = loss
			copy(l.Params, p)
			copy(l.Residuals, l.trial)
		}
		defect := l.factor.project(l.trial)
		floats.Sub(defect, aim)
		size := floats.Dot(defect, defect)
		// Correcting a weak direction upsets the strong ones, so only every second
		// defect has to fall.
		if size <= harmless || size > earlier/4 {
			return
		}
		correction := l.factor.shortest(defect, max(harmless/2, leftover*size))
		if !(floats.Norm(correction, 2) < length) {
			return
		}
		floats.Add(step, correction)
		last, earlier = size, last
	}
}
