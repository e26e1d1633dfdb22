package adjoint

import (
	"cmp"
	"context"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
)

// maxSweeps is the most rows of a Jacobian that are swept side by side. They
// share the work on the state, but crowd the first-level cache.
const maxSweeps = 2

// reverse is the engine of the two adjoint modes, which differ in their route.
type reverse struct {
	shape
	settings *Settings
	flow     *block.Flow // without a probe
	probed   bool
	idle     bool  // the way back needs nothing of a solve
	watched  []int // the columns that the probe moves one by one

	start, slope, output *pullback
	times                *pullback   // nil unless the output times depend on a column
	maps                 []*pullback // of the flow's

	pool   *block.Pool[*job]
	shares shares
}

// newReverse returns the engine of the Discrete or the Continuous mode.
func newReverse(set *Settings, f *block.Flow, r request) (engine, error) {
	discrete := r.mode == Discrete
	e := &reverse{
		shape: shape{sweeps: 1, dim: len(f.Slope), columns: r.columns, now: -1}, settings: set, flow: f,
		probed: discrete && !set.StateOnly && !f.Fixed() && r.count() > 0, shares: shares{params: r.params},
	}
	size, newRoute, pulled := 1, newContinuous, f
	if discrete {
		size, newRoute = f.Lanes, newDiscrete
	}
	if r.unrolled {
		newRoute, e.idle = newStill, r.total
	}
	weights := tape.Weights(expressions(f))
	if discrete && weights > 0 && r.params > 0 {
		e.watched = e.scalars(f)
		e.rows, e.summed = e.watched, !r.jacobian || weights > fewWeights
		if !e.summed {
			e.rows, pulled = e.all(), plain(*f)
		}
	} else {
		e.rows = e.all()
		e.watched = e.rows
	}
	switch {
	case r.jacobian && e.summed:
		size = 1
	case r.jacobian && discrete:
		e.sweeps, e.paired = min(f.Values(), maxSweeps), holomorphic(f)
	}
	if err := e.compile(pulled, discrete, r.total); err != nil {
		return nil, err
	}
	solved := *f
	if e.probed {
		solved = *withProbe(f, r.columns, e.watched)
	}
	if r.total { // the way back computes the outputs anyway
		solved.Output = slices.Repeat([]*tape.Node{tape.Const(0)}, len(f.Output))
	}
	solved.Store = e.slope.store
	program, err := block.Compile(&solved)
	if err != nil {
		return nil, err
	}
	e.pool = block.NewPool(&solved, size, 1, func(lanes int) (j *job, err error) {
		j = e.newJob(program.NewWorker(lanes, true))
		j.route, j.stepper, err = newRoute(j)
		return j, err
	})
	return e, nil
}

// holomorphic reports whether the state and the outputs are complex numbers in which
// the flow is holomorphic. One sweep then serves both parts of an output.
func holomorphic(f *block.Flow) bool {
	for _, roots := range append([][]*tape.Node{f.Output, f.Slope}, f.Maps...) {
		if !tape.Holomorphic(roots, len(f.Slope)) {
			return false
		}
	}
	return true
}

// compile compiles the pullbacks of f. That of the slope may read stored activations.
func (e *reverse) compile(f *block.Flow, stored, total bool) (first error) {
	compile := func(roots []*tape.Node, s shape, state, stored bool) *pullback {
		if roots == nil {
			return nil
		}
		p, err := newPullback(roots, s, state, stored)
		first = cmp.Or(first, err)
		return p
	}
	timed := e.shape
	timed.total = total
	if e.move(f) {
		timed.now = f.Now[0]
		e.times = compile(f.Own, e.shape, false, false)
	}
	e.start, e.slope = compile(f.Start, e.shape, true, false), compile(f.Slope, e.shape, true, stored)
	e.output = compile(f.Output, timed, false, false)
	for _, m := range f.Maps {
		e.maps = append(e.maps, compile(m, e.shape, true, false))
	}
	return first
}

func (e *reverse) gradient(ctx context.Context, c *call) (float64, block.Stats, error) {
	return addUp(ctx, &e.shares, e.pool, c, func(j *job, part []float64) error { return j.gradient(ctx, c, part) })
}

// gradient sets the block's part of the loss and of dp, and its members' dx.
func (j *job) gradient(ctx context.Context, c *call, part []float64) error {
	if err := j.forward(ctx); err != nil {
		return err
	}
	if c.loss != nil {
		j.weigh(c.loss)
	}
	return j.differentiate(ctx, func() error {
		e := j.engine
		err, dx := j.reduce(ctx, part), c.dx[j.First*e.inputs:]
		j.Export(dx, j.totals[(len(e.rows)-e.inputs)*j.Lanes():], e.inputs, e.inputs)
		j.Blank(dx, e.inputs)
		return err
	})
}

func (e *reverse) jacobian(ctx context.Context, c *call) (block.Stats, error) {
	rows := e.flow.Values()
	return e.pool.Run(ctx, c.p, c.x, c.members, func(j *job, _ int) error {
		if err := j.forward(ctx); err != nil {
			return err
		}
		out, dp, dx := c.out[j.First*rows:], c.dp[j.First*rows*e.params:], c.dx[j.First*rows*e.inputs:]
		return j.differentiate(ctx, func() error {
			for first := 0; first < rows; first += e.sweeps {
				j.exclude(0)
				if err := j.sweep(ctx, first); err != nil {
					return err
				}
				j.Check(j.totals, e.notFinite)
				for row := first; row < min(first+e.sweeps, rows); row++ {
					j.exportRow(dp[row*e.params:], dx[row*e.inputs:], row-first, rows)
				}
			}
			j.Export(out, j.Results(), rows, rows)
			j.MarkMissing(out)
			j.Blank(out, rows)
			j.Blank(dp, rows*e.params)
			j.Blank(dx, rows*e.inputs)
			return nil
		})
	})
}
