package block

import (
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/internal/vec"
)

// An across computes the outputs of a lone member with a lane for each output time.
type across struct {
	frame          *tape.Frame
	states, values vec.Matrix
}

// newAcross returns nil unless the worker has one lane, and outputs that are the same
// function of the state at several times.
func (w *Worker) newAcross() *across {
	if w.lanes > 1 || w.Own != nil || len(w.Times) < 2 || tape.ReadsTime(w.Output) {
		return nil
	}
	width := vec.Width(min(len(w.Times), vec.Lanes))
	rows := func(n int) vec.Matrix { return vec.Matrix{Data: vec.Make(n * width), Stride: width} }
	a := &across{w.kernels.output.NewFrame(width), rows(len(w.Slope)), rows(len(w.Output))}
	a.frame.Memory[tape.Input] = rows(w.Rows).Data
	w.frames = append(w.frames, a.frame)
	return a
}

// compute sets dst to the outputs at each of so many states in turn, for the inputs x.
func (a *across) compute(dst, states, x []float64, times int) {
	f, dim, outputs := a.frame, len(a.states.Data)/a.frame.Width, len(dst)/times
	for j, v := range x {
		Fill(f.Memory[tape.Input][j*f.Width:][:times], v)
	}
	vec.Transpose(a.states, vec.Matrix{Data: states, Stride: dim}, times, dim)
	f.Members = times
	run(f, a.values.Data, 0, a.states.Data)
	vec.Transpose(vec.Matrix{Data: dst, Stride: outputs}, a.values, outputs, times)
}
