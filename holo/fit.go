package holo

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Fit learns the unknown functions and scalars of the problem from its data.
//
// If the best model does not explain the data, Fit returns it together with a
// [*MisfitError]. With any other error the result is nil.
func Fit(ctx context.Context, p Problem, settings *Settings) (*Result, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if settings == nil {
		settings = &Settings{}
	}
	budget := cmp.Or(max(settings.MaxSteps, 0), 200)
	l := newLearner(p)
	if settings.Start != nil {
		l.startFrom(settings.Start)
	}
	best, err := l.run(ctx, budget)
	if err != nil {
		return nil, fmt.Errorf("holo: %w", err)
	}
	for _, offset := range []float64{2, -1, 6} {
		if best.explains() {
			break
		}
		best = best.against(ctx, min(budget, best.steps+maxSteps/3), best.afresh(offset))
	}
	best = best.against(ctx, budget, best.colder())
	if !settings.NoKnots {
		best = best.against(ctx, budget, best.knotted())
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("holo: %w", err)
	}
	return best.result()
}

// startFrom moves the unknowns to m, or as far towards it as stays in bounds.
func (l *learner) startFrom(m *Model) {
	for _, u := range l.unknowns {
		u.startFrom(m)
	}
	theta := l.theta()
	for range 60 {
		if _, err := l.model(theta); err == nil {
			break
		}
		floats.Scale(0.8, theta)
	}
	l.setTheta(theta)
}

// afresh returns a learner that starts over, with each function so many of its
// scales from its guess. A misfit may be no more than a local minimum.
func (l *learner) afresh(offset float64) *learner {
	c := l.clone()
	for k, u := range c.unknowns {
		if clear(u.theta); !u.scalar {
			c.unknowns[k] = newFunction(u.Function)
			c.unknowns[k].theta[0] = offset * u.Scale
		}
	}
	for _, s := range c.sets {
		s.level = s.signal
	}
	return c
}

// against runs the rival, if there is one, and returns the outcome that has
// clearly the better evidence. A rival that fails, or that alone is a misfit, has lost.
func (o *outcome) against(ctx context.Context, budget int, rival *learner) *outcome {
	const advantage = 4
	if rival == nil || o.steps >= budget {
		return o
	}
	other, err := rival.run(ctx, budget-o.steps)
	if err != nil {
		return o
	}
	// The rival may have split panels, and costs compare only over the same residuals.
	for k, s := range rival.sets {
		mine := o.sets[k]
		other.cost += (s.beyond - mine.beyond) * math.Exp(-2*s.heat.value)
		other.cost -= 2 * float64(s.count-mine.count) * s.heat.value
	}
	if o.steps += other.steps; other.cost < o.cost-advantage && (other.explains() || !o.explains()) {
		other.steps = o.steps
		return other
	}
	return o
}
