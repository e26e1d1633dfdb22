package adjoint

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
)

// forward is the engine that solves for the sensitivities with the state. Either
// each member's state is followed by all of them, or the member has a lane for
// each, which suits a few members.
type forward struct {
	columns
	inLanes    bool
	directions int // the first input row of the lanes' directions
	pool       *block.Pool[*forwardJob]
	shares     shares
}

func newForward(set *Settings, f *block.Flow, r request) (engine, error) {
	e := &forward{columns: r.columns, inLanes: r.inLanes, directions: f.Rows, shares: shares{params: r.params}}
	if weights := tape.Weights(expressions(f)); 0 < weights && weights <= fewWeights && e.params > 0 {
		f = plain(*f) // in which most of a weight's tangents are zero
	}
	copies := 1
	if e.inLanes {
		copies = e.count()
		wider := *f
		wider.Rows += copies
		f = withTangents(wider, e.columns, 1, true, tape.Tangents, func(_, c int) *tape.Node { return tape.Var(tape.Input, e.directions+c) })
	} else {
		first := f.Params
		f = withTangents(*f, e.columns, e.count(), true, tape.Tangents, func(k, c int) *tape.Node {
			if k == c {
				return tape.Var(tape.Param, first+c)
			}
			return nil
		})
	}
	program, err := block.Compile(f)
	e.pool = block.NewPool(f, f.Lanes/copies, copies, func(lanes int) (*forwardJob, error) {
		return e.newJob(program.NewWorker(lanes, true), set)
	})
	return e, err
}

// A forwardJob is one core's share of a forward engine.
type forwardJob struct {
	*block.Worker
	engine  *forward
	stepper block.Stepper
	p       []float64 // the parameters, then the units

	units    units
	peak     float64 // of the state
	watching bool    // some column may still be faint
	patience patience

	out, seed, grad []float64 // of one member
}

func (e *forward) newJob(w *block.Worker, s *Settings) (j *forwardJob, err error) {
	n := w.OutputTimes() * w.Outputs
	j = &forwardJob{
		Worker: w, engine: e, p: make([]float64, w.Params+e.count()), units: newUnits(e.count(), &s.ODE),
		out: make([]float64, n), seed: make([]float64, n), grad: make([]float64, e.count()),
	}
	w.Visit = j.measure
	w.Along = func(tangent, lane int) string { return e.name(tangent + lane%w.Copies) }
	j.stepper, err = w.NewStepper(w, block.Stepping{})
	return j, err
}

// Bind sets the parameters for the blocks that follow.
func (j *forwardJob) Bind(p []float64) {
	copy(j.p, p)
	j.setUnits()
}

func (j *forwardJob) setUnits() {
	copy(j.p[j.Params:], j.units.of)
	j.Worker.Bind(j.p)
	for c := 0; j.engine.inLanes && c < j.Copies; c++ {
		row := j.Row(j.X, j.engine.directions+c)
		clear(row)
		for l := c; l < len(row); l += j.Copies {
			row[l] = j.units.of[c]
		}
	}
}

// place returns the tangent and the lane that hold a column of the member in a lane.
func (j *forwardJob) place(lane, column int) (tangent, at int) {
	if j.engine.inLanes {
		return 1, lane + column
	}
	return 1 + column, lane
}

// measure notes the sizes of the state y and of its tangents.
func (j *forwardJob) measure(y []float64) {
	j.patience.step()
	if !j.watching {
		return
	}
	n := j.States() * j.Lanes()
	j.peak = j.Largest(j.peak, y[:n], 0, 1)
	for c, size := range j.units.sizes {
		tangent, lane := j.place(0, c)
		j.units.sizes[c] = j.Largest(size, y[tangent*n:][:n], lane, j.Copies)
	}
	j.watching = floats.Min(j.units.sizes) < faint*j.units.floor
}

// solve solves the block, in units in which no column is faint.
func (j *forwardJob) solve(ctx context.Context) error {
	solve := func(ctx context.Context) error {
		j.setUnits()
		return j.Solve(ctx, j.stepper)
	}
	j.units.reset()
	clear(j.units.sizes)
	j.peak, j.watching, j.patience = 0, !j.Fixed() && len(j.grad) > 0, patience{}
	if err := solve(ctx); err != nil || !j.watching || !j.units.anyBelow(faint*j.units.seen(j.peak)) {
		return err
	}
	j.watching = false
	j.units.raise(max(j.peak, j.units.seen(j.peak)))
	if j.patience.again(ctx, j.Worker, solve) {
		return nil
	}
	j.units.reset()
	return solve(ctx)
}

// failed reports whether any lane has failed of the member that starts in the given one.
func (j *forwardJob) failed(lane int) bool {
	for l := lane; l < lane+j.Copies; l++ {
		if j.Failed(l) {
			return true
		}
	}
	return false
}

// read sets dst[i*stride] to scale times output i of a tangent in a lane. Tangent 0
// is the outputs themselves.
func (j *forwardJob) read(dst []float64, stride, tangent, lane int, scale float64) {
	results, lanes := j.Results(), j.Lanes()
	for o := range j.Outputs {
		at, apart := (tangent*j.Outputs+o)*lanes+lane, len(j.Output)*lanes
		for i, step := o*stride, j.Outputs*stride; at < len(results); at, i = at+apart, i+step {
			dst[i] = scale * results[at]
		}
	}
}

// readColumn is read for the derivatives by a column of the member in a lane.
func (j *forwardJob) readColumn(dst []float64, stride, lane, column int) {
	tangent, at := j.place(lane, column)
	j.read(dst, stride, tangent, at, 1/j.units.of[column])
}

func (e *forward) jacobian(ctx context.Context, c *call) (block.Stats, error) {
	return e.pool.Run(ctx, c.p, c.x, c.members, func(j *forwardJob, _ int) error {
		err, n := j.solve(ctx), len(j.out)
		for l, m := 0, j.First; err == nil && l < j.Count; l, m = l+j.Copies, m+1 {
			out, dp, dx := c.out[m*n:][:n], c.dp[m*n*e.params:][:n*e.params], c.dx[m*n*e.inputs:][:n*e.inputs]
			j.read(out, 1, 0, l, 1)
			j.SetMissing(out, l, nan)
			for column := range e.params {
				j.readColumn(dp[column:], e.params, l, column)
			}
			for column := range e.inputs {
				j.readColumn(dx[column:], e.inputs, l, e.params+column)
			}
			if j.failed(l) {
				block.Fill(out, nan)
				block.Fill(dp, nan)
				block.Fill(dx, nan)
			}
		}
		return err
	})
}

func (e *forward) gradient(ctx context.Context, c *call) (float64, block.Stats, error) {
	return addUp(ctx, &e.shares, e.pool, c, func(j *forwardJob, part []float64) error { return j.gradient(ctx, c, part) })
}

// gradient sets the block's part of the loss and of dp, and its members' dx.
func (j *forwardJob) gradient(ctx context.Context, c *call, sums []float64) error {
	e, err := j.engine, j.solve(ctx)
	clear(sums)
	for l, m := 0, j.First; err == nil && l < j.Count; l, m = l+j.Copies, m+1 {
		share := j.member(l, c.loss)
		if j.failed(l) {
			block.Fill(j.grad, math.NaN())
		} else {
			sums[0] += share
			floats.Add(sums[1:], j.grad[:e.params])
		}
		copy(c.dx[m*e.inputs:], j.grad[e.params:])
	}
	return err
}

// member returns the loss of the member that starts in a lane, and sets grad.
func (j *forwardJob) member(lane int, loss Loss) (share float64) {
	if j.failed(lane) {
		return 0
	}
	j.read(j.out, 1, 0, lane, 1)
	share = weigh(loss, j.Worker, lane, j.out, j.seed)
	if !finite.Is(share) {
		j.Fail(lane, errLoss)
	}
	for c := range j.grad {
		j.readColumn(j.out, 1, lane, c)
		j.grad[c] = floats.Dot(j.seed, j.out)
		if !finite.Is(j.grad[c]) {
			j.Fail(lane, j.engine.notFinite(c, lane))
		}
	}
	return share
}
