package adjoint

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/vec"
)

// A route takes a job's block through time. Its errors mean that the context is
// done; those of members go to the job.
type route interface {
	// forward solves the block.
	forward(ctx context.Context) error
	// backward carries the job's lambda from output time job.next to the start,
	// and calls job.arrive at every time that may be an output time.
	backward(ctx context.Context) error
}

// A job is one core's share of a reverse engine. All its slices hold rows.
type job struct {
	*block.Worker
	engine               *reverse
	route                route
	p                    []float64
	start, slope, output *puller

	lambda []float64 // the cotangent of the state
	totals []float64 // the cotangents of the columns
	losses []float64 // one row
	seeds  []float64 // the cotangents of the outputs, for a gradient
	unit   []float64 // those at one time, for a Jacobian
	jump   []float64 // what an output adds to lambda
	member []float64 // one member's outputs, then their cotangents

	row  int // the first row of the Jacobian in this sweep, or -1 for a gradient
	next int // the last output time that the sweep has yet to reach
}

func (e *reverse) newJob() *job {
	j := &job{
		Worker: e.program.NewWorker(e.settings.fixed(), true),
		engine: e,
		lambda: vec.Make(e.sweeps * e.dim * lanes),
		totals: vec.Make(e.sweeps * e.columns * lanes),
		losses: vec.Make(lanes),
		seeds:  vec.Make(e.program.Width() * lanes),
		unit:   vec.Make(e.sweeps * len(e.program.Output) * lanes),
		jump:   vec.Make(e.sweeps * e.dim * lanes),
		member: make([]float64, 2*e.program.Width()),
	}
	stages := 1
	if t := e.settings.tableau(); t != nil {
		stages = len(t.B)
	}
	j.start = e.start.newPuller(1, j.X, j.totals)
	j.slope = e.slope.newPuller(stages, j.X, j.totals)
	j.output = e.output.newPuller(1, j.X, j.totals)
	return j
}

// Bind sets the parameters for the blocks that follow.
func (j *job) Bind(p []float64) {
	j.p = p
	j.Worker.Bind(p)
	for _, u := range [...]*puller{j.start, j.slope, j.output} {
		u.Bind(p)
	}
}

// Load takes up a block.
func (j *job) Load(x []float64, first, count int) {
	j.Worker.Load(x, first, count)
	j.start.Members, j.slope.Members, j.output.Members = count, count, count
}

// weigh sets the losses and the seeds from the outputs.
func (j *job) weigh(loss Loss) {
	n := j.Width()
	if loss == nil {
		copy(j.losses, j.Outputs)
		for i := range n {
			copy(block.Row(j.seeds, i), ones[:])
			if i > 0 {
				floats.Add(j.losses, block.Row(j.Outputs, i))
			}
		}
		return
	}
	out, grad := j.member[:n:n], j.member[n:]
	for l := range j.Count {
		if j.Failed(l) {
			continue
		}
		for i := range out {
			out[i], grad[i] = j.Outputs[i*lanes+l], 0
		}
		j.losses[l] = loss(j.First+l, out, grad)
		block.Scatter(j.seeds[l:], grad, lanes)
	}
}

var ones = func() (row [lanes]float64) {
	floats.AddConst(1, row[:])
	return row
}()

// sweep sets the totals to the derivatives of the loss, if row is negative, or
// else to the rows of the Jacobian from that one on.
func (j *job) sweep(ctx context.Context, row int) error {
	clear(j.lambda)
	clear(j.totals)
	j.row, j.next = row, len(j.Times)-1
	if row >= 0 {
		j.next = min(j.next, (row+j.engine.sweeps-1)/len(j.Output))
	}
	if err := j.route.backward(ctx); err != nil {
		return err
	}
	j.start.pullAt(j.jump, j.lambda, nil, j.T0)
	return nil
}

// arrive adds the cotangents of the outputs at t.
func (j *job) arrive(t float64) {
	for ; j.next >= 0 && j.Times[j.next] == t; j.next-- {
		if seed := j.seed(j.next); seed != nil {
			j.output.pullAt(j.jump, seed, j.State(j.next), t)
			vec.Combine(j.lambda, j.lambda, 1, ones[:1], j.jump, 0)
		}
	}
}

// seed returns the cotangents of the outputs at time k, or nil if all are zero.
func (j *job) seed(k int) (rows []float64) {
	n := len(j.Output)
	if j.row < 0 {
		return j.seeds[k*n*lanes:]
	}
	for sweep := range j.engine.sweeps {
		if i := j.row + sweep - k*n; 0 <= i && i < n {
			if rows == nil {
				rows = j.unit
				clear(rows)
			}
			copy(block.Row(rows, sweep*n+i), ones[:])
		}
	}
	return rows
}

// reduce sets dst to the sums, over the members that have not failed, of the
// loss and of its derivatives by the parameters.
func (j *job) reduce(dst []float64) {
	j.sum(dst)
	j.Check(j.totals[j.engine.params*lanes:], errDerivative)
	if finite.Is(floats.Sum(dst)) && !j.AnyFailed() {
		return
	}
	j.Check(j.losses, errDerivative)
	j.Check(j.totals, errDerivative)
	for l := range j.Failures() {
		j.losses[l] = 0
		for i := range j.engine.params {
			j.totals[i*lanes+l] = 0
		}
	}
	j.sum(dst)
}

func (j *job) sum(dst []float64) {
	dst[0] = floats.Sum(j.losses[:j.Count])
	for i := range dst[1:] {
		dst[1+i] = floats.Sum(block.Row(j.totals, i)[:j.Count])
	}
}
