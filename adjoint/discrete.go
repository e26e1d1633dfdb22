package adjoint

import (
	"cmp"
	"context"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/dense"
	"github.com/holode/holode/internal/vec"
	"github.com/holode/holode/ode"
)

// discrete is the route back through the very steps of an explicit method.
//
// A step computes kᵢ = f(Yᵢ) at Yᵢ = y + h Σⱼ aᵢⱼkⱼ, and ends at y + h Σⱼ bⱼkⱼ.
// Its interpolant is y + Σₘ φₘ(θ) cₘ, with cₘ = h Σⱼ wₘⱼkⱼ. Given the cotangents λ
// of the end and c̄ₘ of the coefficients, those of the stage states are, last first,
//
//	Ȳᵢ = f′(Yᵢ)ᵀ h (bᵢλ + Σⱼ aⱼᵢȲⱼ + Σₘ wₘᵢc̄ₘ),
//
// and that of the start is λ + Σᵢ Ȳᵢ, plus what the taps give it directly.
type discrete struct {
	*job
	log    *stageLog
	memo   *memo     // nil if there are no activations
	replay *replayer // made when a solve first outgrows the log
	whole  bool      // the log holds the whole solve
	every  int       // the steps between the probe's looks

	// The rows are Ȳᵢ for the stages of the step, then λ. If the flow interpolates
	// there follow Ȳᵢ for the interpolant's stages, the taps' share of the start, and c̄ₘ.
	rows    []float64
	weights [][]float64 // for the stage in each row, those of the rows after it
	stages  int         // of a step without its interpolant
	basis   []float64
}

// loggedStages returns the number of stages that a step may take.
func loggedStages(m *ode.Tableau, f *block.Flow) int {
	if f.Interpolates() {
		return len(m.B) + 1 + len(m.DenseC)
	}
	return len(m.B)
}

func newDiscrete(j *job) (route, block.Stepper, error) {
	set := j.engine.settings
	m, n := set.tableau(), len(j.lambda)
	d := &discrete{job: j, stages: len(m.B)}
	uses := append(slices.Clone(m.A), m.B) // the weights of the slopes in each row
	if j.Interpolates() {
		terms := dense.Weights(m.B, m.Dense)
		uses, d.basis = slices.Concat(uses, [][]float64{m.B}, m.DenseA, [][]float64{nil}, terms), make([]float64, len(terms))
	}
	logged := loggedStages(m, j.Flow)
	for i := range logged {
		after := uses[d.row(i)+1:]
		weights := make([]float64, len(after))
		for r, use := range after {
			if i < len(use) {
				weights[r] = use[i]
			}
		}
		d.weights = append(d.weights, weights)
	}
	d.rows = vec.Make(len(uses) * n)
	j.lambda = d.rows[d.stages*n:][:n]
	memory := cmp.Or(set.Memory, max(defaultMemory, 3*8*len(j.totals)))
	if j.Store != nil {
		memory /= 2
		d.memo = newMemo(logged, d.stages, j.Store.Rows*j.Lanes(), memory)
	}
	d.log = newStageLog(logged, j.States()*j.Lanes(), memory)
	j.Visit = func(y []float64) {
		d.log.begin(y)
		d.memo.begin(d.log.step)
		if j.probe != nil {
			j.probe.patience.step()
		}
	}
	stepper, err := j.NewStepper(&recorder{j.Worker, d.log, d.memo}, block.Stepping{})
	return d, stepper, err
}

// row returns the index of a stage's row.
func (d *discrete) row(stage int) int {
	if stage < d.stages {
		return stage
	}
	return stage + 1
}

func (d *discrete) rewind() { d.log.reset() }

func (d *discrete) sweep(ctx context.Context) error {
	steps := len(d.Trail.Mesh) - 1
	d.whole, d.every = steps <= d.log.capacity, steps/looks+1
	if d.probe == nil {
		return d.retrace(ctx)
	}
	d.probe.look()
	err := d.retrace(ctx)
	d.probe.follow()
	d.probe.look()
	return err
}

func (d *discrete) backward(ctx context.Context, leg block.Leg, last int) error {
	d.addSnapshots(d.taps(last))
	if d.whole {
		return d.unwind(ctx, leg.First, last, 0)
	}
	return d.revisit(ctx, leg.First, last, leg.Y[:d.log.width])
}

// unwind reverses the steps from node to node. The log starts at the node base.
func (d *discrete) unwind(ctx context.Context, from, to, base int) error {
	stages := d.log.stages
	window := vec.Lanes / stages // the steps whose times are prepared at once
	for i := to - 1; i >= from; i-- {
		if err := ctx.Err(); err != nil {
			return err
		}
		within := (i - from) % window
		if within == window-1 || i == to-1 {
			d.slope.Prepare(d.log.times[(i-base-within)*stages : (i-base+1)*stages])
		}
		taps := d.taps(i)
		if d.probe != nil {
			d.probe.follow()
		}
		d.reverse(i-base, within*stages, d.Trail.Mesh[i+1]-d.Trail.Mesh[i], d.addWithin(taps))
		d.addSnapshots(taps)
		if d.probe != nil && i%d.every == 0 && i > 0 {
			d.probe.follow()
			d.probe.look()
		}
	}
	return nil
}

// reverse reverses a step of the log, whose times are prepared from the offset on.
func (d *discrete) reverse(step, offset int, h float64, interpolated bool) {
	n, stages, states := len(d.lambda), d.stages, d.log.states(step)
	if interpolated {
		stages = len(d.weights)
	}
	for s := stages - 1; s >= 0; s-- {
		row, weights := d.row(s), d.weights[s]
		if !interpolated {
			weights = weights[:stages-s]
		}
		vec.Combine(d.other, nil, h, weights, d.rows[(row+1)*n:], n)
		if d.memo != nil && d.whole {
			d.slope.activations = d.memo.at(step, s)
		}
		d.slope.pull(d.rows[row*n:], d.other, states[s*d.log.width:], offset, s)
	}
	d.slope.flush(offset, stages)
	vec.Combine(d.lambda, d.lambda, 1, ones[:d.stages], d.rows, n)
	if interpolated {
		vec.Combine(d.lambda, d.lambda, 1, ones[:stages-d.stages+1], d.rows[(d.stages+1)*n:], n)
	}
	d.Stats.Evals += stages * d.Count
}

// addSnapshots adds the cotangents of the taps that took a node's own state.
func (d *discrete) addSnapshots(taps []block.Tap) {
	for _, t := range taps {
		if bar := d.bar(t); bar != nil && t.Theta == 0 {
			d.addTap(d.lambda, 1, bar, t)
		}
	}
}

// addWithin sets the cotangents of a step's interpolant from the taps within it,
// and reports whether there are any.
func (d *discrete) addWithin(taps []block.Tap) (found bool) {
	n := len(d.lambda)
	for _, t := range taps {
		bar := d.bar(t)
		if t.Output == block.Onward {
			bar = d.lambda
		}
		if bar == nil || t.Theta == 0 {
			continue
		}
		start := d.rows[(len(d.weights)+1)*n:]
		if !found {
			clear(start)
			found = true
		}
		d.addTap(start[:n], 1, bar, t)
		for m, weight := range dense.Basis(d.basis, t.Theta) {
			d.addTap(start[(1+m)*n:][:n], weight, bar, t)
		}
		for i := t.Lane; t.Output == block.Onward && i < n; i += d.Lanes() {
			d.lambda[i] = 0
		}
	}
	return found
}
