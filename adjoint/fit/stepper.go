package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
)

// A Stepper takes the iterations of [LeastSquares] one at a time, for a problem that
// changes between them, as when residuals are reweighted or parameters added. A
// trust region that has had to shrink carries over to the next, which starts from the
// step that worked. The zero value is ready to use.
type Stepper struct {
	radius float64
}

// Step takes one iteration from p, where the problem has the residuals r and the
// Jacobian jac. It asks the problem for no other Jacobian. The settings need a Scale,
// which gives the trust region a meaning that lasts.
//
// The Stop of the result is [IterationLimit] if there is more to do.
func (s *Stepper) Step(ctx context.Context, problem Problem, p, r, jac []float64, settings *Settings) (*Result, error) {
	set, err := settings.resolve(p)
	if err := cmp.Or(problem.check(p), err); err != nil {
		return nil, err
	}
	if set.Scale == nil {
		return nil, errors.New("fit: a Stepper needs a Scale")
	}
	if len(r) != problem.Residuals || len(jac) != len(r)*len(p) {
		return nil, fmt.Errorf("fit: %d residuals and %d derivatives, for %d residuals and %d parameters", len(r), len(jac), problem.Residuals, len(p))
	}
	set.Radius, set.MaxIterations = cmp.Or(s.radius, set.Radius), 0
	l := newMarquardt(problem, p, set)
	copy(l.Residuals, r)
	l.Loss = floats.Dot(r, r)
	l.History = []float64{l.Loss}
	columnNorms(l.norms, jac)
	l.factor.reset(jac, l.scale)
	l.Stop = l.iterate(ctx)
	if l.Stop == Interrupted {
		return l.interrupted(ctx.Err())
	}
	s.radius = 0
	if l.shrunk && len(l.History) > 1 {
		s.radius = l.radius
	}
	return l.Result, nil
}
