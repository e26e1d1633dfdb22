package adjoint

import (
	"context"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/vec"
	"github.com/holode/holode/ode"
)

// continuous is the route that solves the adjoint equations
//
//	λ′ = −(∂f/∂y)ᵀλ,    μ′ = −(∂f/∂p)ᵀλ
//
// backward, for one member. It reads y from the dense forward solution, since
// rebuilding y backward can be unstable.
type continuous struct {
	*job
	there    ode.Settings
	solution *ode.Solution
	stepper  *ode.Stepper
	state    []float64 // λ, then μ
	y        []float64
	yRow     []float64
}

func newContinuous(j *job) (route, error) {
	e := j.engine
	c := &continuous{
		job: j, there: e.settings.ODE,
		state: make([]float64, e.dim+e.columns), y: make([]float64, e.dim),
		yRow: vec.Make(e.dim * lanes),
	}
	c.there.Times, c.there.Dense = j.Times, true

	// The adjoint has other components, so each gets the tightest tolerance.
	back := e.settings.ODE
	if len(back.RelTols) > 0 {
		back.RelTols = slices.Repeat([]float64{slices.Min(back.RelTols)}, len(c.state))
	}
	if len(back.AbsTols) > 0 {
		back.AbsTols = slices.Repeat([]float64{slices.Min(back.AbsTols)}, len(c.state))
	}
	back.FirstStep = 0
	var err error
	c.stepper, err = ode.NewStepper(c.equations, len(c.state), &back)
	return c, err
}

func (c *continuous) forward(ctx context.Context) error {
	c.Alone(func(f func(float64, []float64, []float64), y0 []float64) (states [][]float64, err error) {
		if c.solution, err = ode.Solve(ctx, f, c.T0, c.Times[len(c.Times)-1], y0, &c.there); err != nil {
			return nil, err
		}
		return c.solution.Y, nil
	})
	return ctx.Err()
}

func (c *continuous) equations(t float64, state, slope []float64) {
	if err := c.solution.At(c.y, t); err != nil {
		c.Fail(0, err)
	}
	block.Scatter(c.yRow, c.y, lanes)
	block.Scatter(c.lambda, state[:len(c.y)], lanes)
	clear(c.totals)
	c.slope.pullAt(c.jump, c.lambda, c.yRow, t)
	c.gather(slope, c.jump)
	for i, v := range slope {
		slope[i] = -v
	}
}

// gather sets dst to the member's values in rows, followed by its totals.
func (c *continuous) gather(dst, rows []float64) {
	block.Gather(dst[:len(c.y)], rows, lanes)
	block.Gather(dst[len(c.y):], c.totals, lanes)
}

func (c *continuous) backward(ctx context.Context) error {
	for c.next >= 0 && !c.Failed(0) {
		from, to := c.Times[c.next], c.T0
		if c.arrive(from); c.next >= 0 {
			to = c.Times[c.next]
		}
		c.gather(c.state, c.lambda)
		err := c.stepper.Reset(from, to, c.state)
		for err == nil && !c.stepper.Done() {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			err = c.stepper.Step()
		}
		c.Fail(0, err)
		end := c.stepper.Y()
		block.Scatter(c.lambda, end[:len(c.y)], lanes)
		block.Scatter(c.totals, end[len(c.y):], lanes)
	}
	return nil
}
