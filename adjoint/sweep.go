package adjoint

import (
	"context"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/vec"
)

// sweep sets the totals to the derivatives of the loss, if row is negative, or
// else to the rows of the Jacobian from that one on.
func (j *job) sweep(ctx context.Context, row int) error {
	clear(j.totals)
	if j.AllFailed() {
		return nil
	}
	j.pullOutputs(row)
	return j.route.sweep(ctx)
}

// pullOutputs carries the cotangents of the outputs to the state at their times.
func (j *job) pullOutputs(row int) {
	sweeps, n := j.engine.sweeps, len(j.lambda)
	j.from, j.to = 0, j.OutputTimes()
	if row >= 0 {
		j.from, j.to = row/j.Outputs, min(j.to, (row+sweeps-1)/j.Outputs+1)
	}
	if size := (j.to-j.from)*n + (sweeps+1)*j.Lanes(); len(j.bars) < size {
		j.bars = vec.Make(size)
	}
	clear(j.shifts)
	if j.output.total {
		clear(j.losses)
	}
	for k := j.from; k < j.to; k++ {
		y, index := j.Recall(j.output.Frame, k, j.from)
		dst := j.bars[(k-j.from)*n:]
		j.output.pull(dst, j.seed(row, k), y, index)
		for sweep := 0; j.times != nil && sweep < sweeps; sweep++ {
			copy(j.Row(j.shifts, sweep*j.OutputTimes()+k), j.Row(dst[n:], sweep))
		}
		if j.output.total {
			vec.Combine(j.losses, j.losses, 1, ones[:1], j.Row(dst[n:], min(len(j.shifts), 1)), 0)
		}
	}
	if j.times != nil {
		j.times.pullAt(j.other, j.shifts, nil, 0)
	}
}

// seed returns the cotangents of the outputs at time k.
func (j *job) seed(row, k int) []float64 {
	n := j.Outputs
	if j.output.total {
		return nil
	}
	if row < 0 {
		return j.seeds[k*n*j.Lanes():]
	}
	clear(j.unit)
	for sweep := range j.engine.sweeps {
		if i := row + sweep - k*n; 0 <= i && i < n {
			block.Fill(j.Row(j.unit, sweep*n+i), 1)
		}
	}
	return j.unit
}

// bar returns the cotangent of the state that a tap has taken for an output, or
// nil if it has none in this sweep.
func (j *job) bar(t block.Tap) []float64 {
	if t.Output < j.from || t.Output >= j.to {
		return nil
	}
	return j.bars[(t.Output-j.from)*len(j.lambda):][:len(j.lambda)]
}

// taps returns the taps at a node, and moves on past them.
func (j *job) taps(node int) []block.Tap {
	all, end := j.Trail.Taps, j.tap+1
	for j.tap >= 0 && all[j.tap].Node == node {
		j.tap--
	}
	return all[j.tap+1 : end]
}

// retrace follows the trail back from the last tap that has a cotangent, and adds
// to the totals.
func (j *job) retrace(ctx context.Context) error {
	trail := j.Trail
	clear(j.lambda)
	j.tap = len(trail.Taps) - 1
	for j.tap >= 0 && j.bar(trail.Taps[j.tap]) == nil {
		j.tap--
	}
	if j.tap < 0 {
		return nil
	}
	top := trail.Taps[j.tap].Node
	for i := j.tap; i >= 0 && trail.Taps[i].Node == top; i-- {
		if trail.Taps[i].Theta > 0 {
			top++
		}
	}
	for i, leg := range slices.Backward(trail.Legs) {
		if leg.First > top {
			continue
		}
		j.Restore(leg.Snapshot)
		if err := j.route.backward(ctx, leg, min(trail.Last(i), top)); err != nil {
			return err
		}
		for _, jump := range slices.Backward(leg.Before) {
			j.Restore(jump.Snapshot)
			j.maps[jump.Map].pullAt(j.other, j.lambda, jump.Y, 0)
			copy(j.lambda, j.other)
		}
	}
	j.Restore(trail.Start)
	j.start.pullAt(j.other, j.lambda, nil, j.T0)
	return nil
}

// addTap adds weight times src to dst, in the lanes of a tap.
func (j *job) addTap(dst []float64, weight float64, src []float64, t block.Tap) {
	if t.Lane == block.AllLanes {
		vec.Combine(dst, dst, weight, ones[:1], src, 0)
		return
	}
	for i, lanes := t.Lane, j.Lanes(); i < len(dst); i += lanes {
		dst[i] += weight * src[i]
	}
}

var ones = slices.Repeat([]float64{1}, vec.Lanes+2)
