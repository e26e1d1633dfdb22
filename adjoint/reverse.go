package adjoint

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/ode"
)

// maxSweeps is the most rows of a Jacobian that are swept side by side. They
// share the work on the state, but crowd the first-level cache.
const maxSweeps = 2

// reverse is the engine of the two adjoint modes, which differ in their route.
type reverse struct {
	shape
	settings             *Settings
	program              *block.Program // of the forward solve
	flow                 *block.Flow    // without a probe
	start, slope, output *pullback
	pool                 *block.Pool[*job]
	shares               []float64 // of the loss and its gradient, block by block
}

// newReverse returns the engine whose jobs take blockSize members on the new route:
// a row of them for the discrete one, and one for the continuous.
func newReverse(s *Solver, r request, blockSize int, newRoute func(*job) (route, error)) (engine, error) {
	f, set := s.flow, &s.settings
	e := &reverse{shape: shape{sweeps: 1, dim: len(f.Slope), params: f.Params, columns: s.columns(r)}, settings: set, flow: f}
	solved := f
	if blockSize > 1 && !set.StateOnly && !set.fixed() {
		solved = withProbe(f, e.columns)
	}
	var err error
	if e.program, err = block.Compile(solved, s.t0, s.t1, set.ODE.Times); err != nil {
		return nil, inputError("%v", err)
	}
	if blockSize > 1 && r.jacobian {
		e.sweeps = min(s.Outputs(), maxSweeps)
	}
	var errs [3]error
	e.start, errs[0] = newPullback(f.Start, e.shape)
	e.slope, errs[1] = newPullback(f.Slope, e.shape)
	e.output, errs[2] = newPullback(f.Output, e.shape)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	e.pool, err = block.NewPool(blockSize, func() (j *job, err error) {
		j = e.newJob()
		j.route, err = newRoute(j)
		return j, err
	})
	return e, err
}

// run solves each block, and then calls back for it.
func (e *reverse) run(ctx context.Context, p, x []float64, members int, back func(j *job, index int) error) error {
	failed, errs, err := e.pool.Run(ctx, p, x, members, func(j *job, index int) error {
		if err := j.route.forward(ctx); err != nil {
			return err
		}
		return back(j, index)
	})
	switch {
	case err != nil:
		return &ode.Error{T: math.NaN(), Err: err}
	case failed != nil:
		return &ode.BatchError{Members: failed, Errs: errs}
	}
	return nil
}

func (e *reverse) gradient(ctx context.Context, dp, dx, p, x []float64, members int, loss Loss) (float64, error) {
	n, inputs := 1+e.params, e.columns-e.params
	if size := e.pool.Blocks(members) * n; len(e.shares) != size {
		e.shares = make([]float64, size)
	}
	err := e.run(ctx, p, x, members, func(j *job, index int) error {
		j.weigh(loss)
		if err := j.sweep(ctx, -1); err != nil {
			return err
		}
		j.reduce(e.shares[index*n:][:n])
		j.Export(dx, j.totals[e.params*lanes:], inputs, inputs)
		j.Blank(dx, inputs)
		return nil
	})
	// Adding in the order of the blocks makes the sum the same on any number of cores.
	var total float64
	clear(dp)
	for i := 0; i < len(e.shares); i += n {
		total += e.shares[i]
		floats.Add(dp, e.shares[i+1:i+n])
	}
	return total, err
}

func (e *reverse) jacobian(ctx context.Context, out, dp, dx, p, x []float64, members int) error {
	rows, inputs := e.program.Width(), e.columns-e.params
	return e.run(ctx, p, x, members, func(j *job, _ int) error {
		for first := 0; first < rows; first += e.sweeps {
			if err := j.sweep(ctx, first); err != nil {
				return err
			}
			j.Check(j.totals, errDerivative)
			for row := first; row < min(first+e.sweeps, rows); row++ {
				totals := j.totals[(row-first)*e.columns*lanes:]
				j.Export(dp[row*e.params:], totals, e.params, rows*e.params)
				j.Export(dx[row*inputs:], totals[e.params*lanes:], inputs, rows*inputs)
			}
		}
		j.Export(out, j.Outputs, rows, rows)
		j.Blank(out, rows)
		j.Blank(dp, rows*e.params)
		j.Blank(dx, rows*inputs)
		return nil
	})
}
