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

	// If the flow interpolates, the rows begin with c̄ₘ and the taps' share of the start.
	// Then come λ, and Ȳᵢ from the last stage to the first.
	rows        []float64
	plain, full vec.Stages // the way back through a step without and with its interpolant
	basis       []float64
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
	d, logged := &discrete{job: j}, loggedStages(m, j.Flow)
	var terms [][]float64
	if j.Interpolates() {
		terms = append(dense.Weights(m.B, m.Dense), nil)
		d.basis = make([]float64, len(terms)-1)
	}
	d.rows = vec.Make((len(terms) + 1 + logged) * n)
	j.lambda = d.rows[len(terms)*n:][:n]
	used := len(m.B)
	for m.B[used-1] == 0 { // a stage that only serves the error estimate
		used--
	}
	d.plain = vec.Stages{K: d.rows[len(terms)*n:], N: n, A: transposed([][]float64{m.B}, m.A[:used])}
	if j.Interpolates() {
		d.full = vec.Stages{K: d.rows, N: n, A: transposed(append(terms, m.B), slices.Concat(m.A, [][]float64{m.B}, m.DenseA))}
	}
	memory := cmp.Or(set.Memory, max(defaultMemory, 3*8*len(j.totals)))
	if j.Store != nil {
		memory /= 2
		d.memo = newMemo(logged, len(m.B), j.Store.Rows*j.Lanes(), memory)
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

// transposed returns the tableau of the way back through the stages a, given the weights of
// their slopes in the results of a step.
func transposed(results, a [][]float64) (back [][]float64) {
	uses := slices.Clone(results)
	for i := range slices.Backward(a) {
		weights := make([]float64, len(uses))
		for r, use := range uses {
			if i < len(use) {
				weights[r] = use[i]
			}
		}
		back, uses = append(back, weights), append(uses, a[i])
	}
	return back
}

func (d *discrete) rewind() { d.log.reset() }

func (d *discrete) sweep(ctx context.Context) error {
	steps := len(d.Trail.Mesh) - 1
	d.whole, d.every = steps <= d.log.capacity, steps/looks+1
	if d.probe == nil {
		return d.retrace(ctx)
	}
	clear(d.probe.totals)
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
	s, n := &d.plain, len(d.lambda)
	if interpolated {
		s = &d.full
	}
	var kept vec.Matrix
	if d.whole {
		kept = d.memo.of(step)
	}
	s.H = h
	d.slope.pullStages(s, d.other, vec.Matrix{Data: d.log.states(step), Stride: d.log.width}, kept, offset)
	vec.Combine(d.lambda, d.lambda, 1, ones[:len(s.A)], d.plain.K[n:], n)
	if interpolated {
		vec.Combine(d.lambda, d.lambda, 1, ones[:1], d.rows[len(d.basis)*n:], n)
	}
	d.Stats.Evals += len(s.A) * d.Count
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
		if !found {
			clear(d.rows[:(len(d.basis)+1)*n])
			found = true
		}
		d.addTap(d.rows[len(d.basis)*n:][:n], 1, bar, t)
		for m, weight := range dense.Basis(d.basis, t.Theta) {
			d.addTap(d.rows[m*n:][:n], weight, bar, t)
		}
		for i := t.Lane; t.Output == block.Onward && i < n; i += d.Lanes() {
			d.lambda[i] = 0
		}
	}
	return found
}
