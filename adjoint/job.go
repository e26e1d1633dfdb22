package adjoint

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/finite"
)

// A route takes a job's cotangents back through time.
type route interface {
	// rewind is called before each forward solve.
	rewind()
	// sweep calls job.retrace, as often as it needs.
	sweep(ctx context.Context) error
	// backward carries the job's lambda from a node of a leg to its start, and
	// adds the cotangents of the taps on the way. Its errors mean that the context
	// is done; those of members go to the job.
	backward(ctx context.Context, leg block.Leg, last int) error
}

// A job is one core's share of a reverse engine. Its slices hold rows.
type job struct {
	*block.Worker
	engine  *reverse
	route   route
	stepper block.Stepper
	probe   *probe    // nil if there is none
	p       []float64 // the parameters, and the probe's direction

	start, slope, output, times *puller
	maps                        []*puller
	pullers                     []*puller // all of those

	lambda []float64 // the cotangent of the state
	totals []float64 // the cotangents of the columns that have rows
	losses []float64 // one row
	seeds  []float64 // the cotangents of the outputs, for a gradient
	unit   []float64 // those at one time, for a Jacobian
	bars   []float64 // the cotangents of the state at the output times from on
	shifts []float64 // and those of the output times, if they move
	other  []float64 // a second cotangent of the state
	member []float64 // one member's outputs, then their cotangents

	from, to int // the output times that have cotangents in this sweep
	tap      int // the last that the sweep has yet to reach
}

func (e *reverse) newJob(w *block.Worker) *job {
	w.Trail = &block.Trail{}
	j := &job{
		Worker: w, engine: e,
		lambda: w.NewRows(e.carried()), other: w.NewRows(e.carried()), totals: w.NewRows(e.sweeps * len(e.rows)),
		losses: w.NewRows(1), unit: w.NewRows(e.sweeps * w.Outputs),
	}
	stages := 1
	if m := e.settings.tableau(); m != nil {
		stages = loggedStages(m, w.Flow)
	}
	j.start, j.slope, j.output, j.times = j.newPuller(e.start, 1), j.newPuller(e.slope, stages), j.newPuller(e.output, 1), j.newPuller(e.times, 1)
	for _, m := range e.maps {
		j.maps = append(j.maps, j.newPuller(m, 1))
	}
	if j.times != nil {
		j.shifts = w.NewRows(e.sweeps * w.OutputTimes())
	}
	if e.probed {
		j.probe = newProbe(j)
	}
	return j
}

func (j *job) newPuller(p *pullback, stages int) *puller {
	if p == nil {
		return nil
	}
	u := p.newPuller(j.Lanes(), stages, j.X, j.totals)
	j.pullers = append(j.pullers, u)
	return u
}

// Bind sets the parameters for the blocks that follow.
func (j *job) Bind(p []float64) {
	if j.probe != nil {
		p = j.probe.bind(p)
	}
	j.p = p
	j.Worker.Bind(p)
	for _, u := range j.pullers {
		u.Bind(p)
	}
}

// Load takes up a block.
func (j *job) Load(x []float64, b block.Block) {
	j.Worker.Load(x, b)
	for _, u := range j.pullers {
		u.Members = b.Count
	}
}

// forward solves the block. No route can follow a stepper that has crossed a stretch
// shorter than the rounding of the time in steps of its own. With clocks it need not.
func (j *job) forward(ctx context.Context) error {
	if j.engine.idle {
		j.Forgive()
		return nil
	}
	j.route.rewind()
	err := j.Solve(ctx, j.stepper)
	if err == nil && !j.Clocked() && !j.AllFailed() && j.stepper.Work().Steps >= len(j.Trail.Mesh) {
		return block.ErrNeedsClocks
	}
	return err
}

// differentiate calls sweeps for the solved block, and again if the probe finds
// that the derivatives need more steps.
func (j *job) differentiate(ctx context.Context, sweeps func() error) error {
	if j.probe == nil {
		return sweeps()
	}
	return j.probe.verify(ctx, sweeps)
}

// weigh sets the losses and the seeds from the outputs.
func (j *job) weigh(loss Loss) {
	n, results := j.Values(), j.Results()
	if j.seeds == nil {
		j.seeds, j.member = j.NewRows(n), make([]float64, 2*n)
	}
	out, grad := j.member[:n:n], j.member[n:]
	for l := range j.Count {
		if !j.Failed(l) {
			block.Gather(out, results[l:], j.Lanes())
			j.losses[l] = weigh(loss, j.Worker, l, out, grad)
			block.Scatter(j.seeds[l:], grad, j.Lanes())
		}
	}
}

// reduce sweeps for the gradient. It sets dst to the sums, over the members that
// have not failed, of the loss and of its derivatives by the parameters.
func (j *job) reduce(ctx context.Context, dst []float64) error {
	for {
		excluded, failures := j.failedLanes(), j.FailureCount()
		j.exclude(excluded)
		if err := j.sweep(ctx, -1); err != nil {
			return err
		}
		if j.sum(dst) {
			return nil
		}
		j.Check(j.losses, func(_, _ int) error { return errLoss })
		j.Check(j.totals, j.engine.notFinite)
		if j.engine.summed && j.FailureCount() == failures {
			if err := j.blame(ctx, (1<<j.Count-1)&^excluded, dst[1:]); err != nil {
				return err
			}
		}
		if j.FailureCount() == failures {
			return notFinite("the sum over the members of the loss or of a derivative overflows")
		}
		if !j.engine.summed { // rows need no second sweep to leave a member out
			j.sum(dst)
			return nil
		}
	}
}

// sum sets dst for reduce, and reports whether all derivatives are finite.
func (j *job) sum(dst []float64) bool {
	e, dp := j.engine, dst[1:]
	for l := range j.Failures() {
		j.losses[l] = 0
		for i := range e.rows {
			j.totals[i*j.Lanes()+l] = 0
		}
	}
	dst[0] = floats.Sum(j.losses[:j.Count])
	weights, check := j.collect(dp), dst[0]
	for i, column := range e.rows {
		total := floats.Sum(j.Row(j.totals, i)[:j.Count])
		if column < e.params {
			dp[column] += total
		}
		check += total
	}
	return weights && finite.Is(check)
}

// exportRow writes one sweep's totals as a row of each member's Jacobians, which
// have so many rows.
func (j *job) exportRow(dp, dx []float64, sweep, rows int) {
	e := j.engine
	totals, scalars := j.totals[sweep*len(e.rows)*j.Lanes():], len(e.rows)-e.inputs
	j.Export(dx, totals[scalars*j.Lanes():], e.inputs, rows*e.inputs)
	if !e.summed {
		j.Export(dp, totals, e.params, rows*e.params)
		return
	}
	if dp = dp[:e.params]; !j.collect(dp) {
		j.failWeights(0, dp)
	}
	for i, column := range e.rows[:scalars] {
		dp[column] += totals[i]
	}
}
