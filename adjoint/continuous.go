package adjoint

import (
	"cmp"
	"context"
	"errors"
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
	there    ode.Settings // of the forward solve
	solution *ode.Solution
	stepper  *ode.Stepper // of the adjoint, in the time since origin
	breaks   []float64    // ascending

	origin    float64
	low, high float64 // the times at which the current piece may be evaluated

	state []float64 // λ, then μ, in their units
	units []float64
	other []float64 // a second slope
	y     []float64
	yRow  []float64
}

func newContinuous(j *job) (route, error) {
	e := j.engine
	n := e.dim + e.columns
	c := &continuous{
		job: j, there: e.settings.ODE, breaks: slices.Sorted(slices.Values(e.settings.ODE.Breakpoints)),
		state: make([]float64, n), units: slices.Repeat([]float64{1}, n), other: make([]float64, n),
		y: make([]float64, e.dim), yRow: vec.Make(e.dim * lanes),
	}
	c.there.Times, c.there.Dense = j.Times, true

	// The adjoint feels the error of the interpolant, which exceeds that of the
	// steps. So tighten the forward solve, as far as the rounding of times allows.
	relTol := cmp.Or(c.there.RelTol, 1e-9)
	factor := min(max(0.01, 0x1p-52*math.Abs(j.T0)/(math.Abs(j.T1-j.T0)+ode.NoAbsTol)/relTol), 1)
	scaled := func(tols []float64) []float64 { return floats.ScaleTo(slices.Clone(tols), factor, tols) }
	c.there.RelTol, c.there.AbsTol = factor*relTol, factor*c.there.AbsTol
	c.there.RelTols, c.there.AbsTols = scaled(c.there.RelTols), scaled(c.there.AbsTols)

	// The adjoint has other components, so each gets the tightest tolerance.
	tightest := func(tols []float64) []float64 {
		if len(tols) == 0 {
			return nil
		}
		return slices.Repeat([]float64{slices.Min(tols)}, n)
	}
	back := e.settings.extended()
	back.RelTols, back.AbsTols = tightest(back.RelTols), tightest(back.AbsTols)
	back.FirstStep, back.Breakpoints = 0, nil
	var err error
	c.stepper, err = ode.NewStepper(c.equations, n, &back)
	return c, err
}

func (c *continuous) forward(ctx context.Context) error {
	// The derivative by a large parameter is small, and would escape error control.
	for i, p := range c.p {
		c.units[len(c.y)+i] = 1 / max(1, math.Abs(p))
	}
	c.Alone(func(f func(float64, []float64, []float64), y0 []float64) (states [][]float64, err error) {
		c.solution, err = ode.Solve(ctx, f, c.T0, c.End(), y0, &c.there)
		return c.solution.Y, err
	})
	return ctx.Err()
}

// equations are the adjoint equations. Beside a singular point, or far from t = 0,
// the rounding of the time would be noise that no step could control, so there
// they are interpolated between neighbouring times.
func (c *continuous) equations(since float64, state, slope []float64) {
	t := min(max(c.origin+since, c.low), c.high)
	c.slopeAt(slope, t, state)
	if lost := since - (t - c.origin); math.Abs(lost) > 1e-14*math.Abs(t-c.T0) {
		if next := math.Nextafter(t, math.Copysign(math.Inf(1), lost)); c.low <= next && next <= c.high {
			c.slopeAt(c.other, next, state)
			floats.AddScaled(slope, lost/(next-t), floats.SubTo(c.other, c.other, slope))
		}
	}
}

func (c *continuous) slopeAt(dst []float64, t float64, state []float64) {
	c.Fail(0, c.solution.At(c.y, t))
	block.Scatter(c.yRow, c.y, lanes)
	block.Scatter(c.lambda, state[:len(c.y)], lanes)
	clear(c.totals)
	c.slope.pullAt(c.jump, c.lambda, c.yRow, t)
	c.gather(dst, c.jump)
	floats.Scale(-1, dst)
}

// gather sets dst to the member's values in rows, followed by its totals.
func (c *continuous) gather(dst, rows []float64) {
	block.Gather(dst[:len(c.y)], rows, lanes)
	block.Gather(dst[len(c.y):], c.totals, lanes)
	floats.Div(dst, c.units)
}

func (c *continuous) backward(ctx context.Context) error {
	for c.next >= 0 && !c.Failed(0) {
		from, to := c.Times[c.next], c.T0
		if c.arrive(from); c.next >= 0 {
			to = c.Times[c.next]
		}
		c.gather(c.state, c.lambda)
		for _, end := range c.pieces(from, to) {
			c.solve(ctx, from, end)
			from = end
		}
		floats.Mul(c.state, c.units)
		block.Scatter(c.lambda, c.state[:len(c.y)], lanes)
		block.Scatter(c.totals, c.state[len(c.y):], lanes)
	}
	return ctx.Err()
}

// pieces returns the ends of the pieces from one time to another: each breakpoint,
// and a time close enough to the start for the last piece to count from there.
func (c *continuous) pieces(from, to float64) []float64 {
	first, _ := slices.BinarySearch(c.breaks, min(from, to))
	last, _ := slices.BinarySearch(c.breaks, max(from, to))
	ends := append(slices.Clone(c.breaks[first:last]), to)
	if reach := 1e-3 * math.Abs(to); to == c.T0 && reach < math.Abs(from-to) && !c.engine.settings.fixed() {
		ends = append(ends, to+math.Copysign(reach, from-to))
	}
	if slices.Sort(ends); to < from {
		slices.Reverse(ends)
	}
	return ends
}

// solve carries the state over one piece.
func (c *continuous) solve(ctx context.Context, from, to float64) {
	if c.Failed(0) {
		return
	}
	inside := func(end, other float64) float64 {
		if _, isBreak := slices.BinarySearch(c.breaks, end); isBreak {
			return math.Nextafter(end, other)
		}
		return end
	}
	a, b := inside(from, to), inside(to, from)
	c.origin, c.low, c.high = 0, min(a, b), max(a, b)
	if math.Abs(from-to) < math.Abs(to)/2 && !c.engine.settings.fixed() {
		c.origin = to // so near that from − to is exact
	}
	s := c.stepper
	err := s.Reset(from-c.origin, to-c.origin, c.state)
	for err == nil && !s.Done() {
		err = cmp.Or(ctx.Err(), s.Step())
	}
	if e := (*ode.Error)(nil); errors.As(err, &e) {
		err = &ode.Error{T: c.origin + e.T, Err: e.Err, Detail: "in the adjoint equations, " + e.Detail}
	}
	c.Fail(0, err)
	copy(c.state, s.Y())
}
