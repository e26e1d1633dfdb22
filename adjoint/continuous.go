package adjoint

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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
	far      *ode.Stepper // in the time
	near     *ode.Stepper // in the time since the start
	state    []float64    // λ, then μ
	other    []float64    // a second slope
	y        []float64
	yRow     []float64
}

func newContinuous(j *job) (route, error) {
	e := j.engine
	c := &continuous{
		job: j, there: e.settings.ODE,
		state: make([]float64, e.dim+e.columns), y: make([]float64, e.dim),
		other: make([]float64, e.dim+e.columns), yRow: vec.Make(e.dim * lanes),
	}
	c.there.Times, c.there.Dense = j.Times, true
	// The adjoint feels the error of the interpolant, which exceeds that of the steps.
	c.there.RelTol, c.there.AbsTol = cmp.Or(c.there.RelTol, 1e-9)/100, c.there.AbsTol/100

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
	if c.far, err = ode.NewStepper(c.equations, len(c.state), &back); err != nil {
		return nil, err
	}
	back.Breakpoints = slices.Clone(back.Breakpoints)
	floats.AddConst(-j.T0, back.Breakpoints)
	c.near, err = ode.NewStepper(c.nearEquations, len(c.state), &back)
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

// nearEquations are the equations at a time since the start. Beside a singular
// point the slopes change so fast that rounding the time would be noise that no
// step could control, so they are interpolated between neighbouring times.
func (c *continuous) nearEquations(since float64, state, slope []float64) {
	t := c.T0 + since
	c.equations(t, state, slope)
	if lost := since - (t - c.T0); lost != 0 {
		next := math.Nextafter(t, math.Copysign(math.Inf(1), lost))
		c.equations(next, state, c.other)
		floats.AddScaled(slope, lost/(next-t), floats.SubTo(c.other, c.other, slope))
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
		if to != c.T0 || c.engine.settings.fixed() {
			c.solve(ctx, c.far, from, to)
		} else {
			middle := from
			if reach := 1e-3 * math.Abs(to); reach < math.Abs(from-to) {
				middle = to + math.Copysign(reach, from-to)
			}
			c.solve(ctx, c.far, from, middle)
			c.solve(ctx, c.near, middle-to, 0)
		}
		block.Scatter(c.lambda, c.state[:len(c.y)], lanes)
		block.Scatter(c.totals, c.state[len(c.y):], lanes)
	}
	return ctx.Err()
}

// solve carries the state from one time to another.
func (c *continuous) solve(ctx context.Context, s *ode.Stepper, from, to float64) {
	err := s.Reset(from, to, c.state)
	for err == nil && !s.Done() {
		err = cmp.Or(ctx.Err(), s.Step())
	}
	c.Fail(0, err)
	copy(c.state, s.Y())
}
