package adjoint

import (
	"context"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/ode"
)

// maxUnrolled bounds the operations of an unrolled solve, to keep its values in
// the cache and its compilation within a few milliseconds.
const maxUnrolled = 1500

// unrolled returns a flow with no steps to take, whose outputs are those of f
// written out as one expression, or nil if that would be too long. A few fixed
// steps are a layered network, and train faster without the bookkeeping
// of steps.
func unrolled(f *block.Flow, m *ode.Tableau) *block.Flow {
	if f.Interpolates() {
		return nil
	}
	spy := &stageSpy{}
	stepper, err := ode.NewBlockStepper(spy, 1, &ode.Settings{Method: m, Grid: f.Grid, Breakpoints: f.Breakpoints})
	if err != nil || stepper.Reset(f.T0, f.T1, []float64{0}) != nil {
		return nil
	}
	times := f.Times
	size, perStep := len(times)*tape.Size(f.Output), len(m.B)*tape.Size(f.Slope)
	y := tape.Substitute(f.Start, f.T0, nil)
	var outputs []*tape.Node
	for _, t := range times {
		for from := stepper.T(); from != t && size <= maxUnrolled; from, size = stepper.T(), size+perStep {
			if stepper.StepUntil(t) != nil {
				return nil
			}
			h := stepper.T() - from
			var slopes [][]*tape.Node
			for i, a := range m.A {
				slopes = append(slopes, tape.Substitute(f.Slope, spy.times[i], advance(y, h, a, slopes)))
			}
			y = advance(y, h, m.B, slopes)
		}
		if size > maxUnrolled {
			return nil
		}
		outputs = append(outputs, tape.Substitute(f.Output, t, y)...)
	}
	if outputs, err = tape.Simplify(outputs); err != nil {
		return nil
	}
	idle := []*tape.Node{tape.Const(0)}
	setup := *f.Setup
	setup.T1, setup.Times = f.T0, []float64{f.T0}
	flow, _ := block.NewFlow(&block.Model{Params: f.Params, Inputs: f.Inputs, Start: idle, Slope: idle, Output: outputs}, &setup)
	return flow
}

// advance returns y + h Σⱼ weights[j]·slopes[j].
func advance(y []*tape.Node, h float64, weights []float64, slopes [][]*tape.Node) []*tape.Node {
	y = slices.Clone(y)
	for j, w := range weights {
		for i, k := range slopes[j] {
			y[i] = tape.Add(y[i], tape.Mul(tape.Const(h*w), k))
		}
	}
	return y
}

// A stageSpy is a right-hand side that only notes the stage times of a step.
type stageSpy struct{ times []float64 }

func (s *stageSpy) Lanes() int                     { return 1 }
func (s *stageSpy) Prepare(times []float64)        { s.times = times }
func (s *stageSpy) Eval(int, []float64, []float64) {}

// still is the route of an unrolled flow, whose derivatives are all in its outputs.
type still struct{ *job }

func newStill(j *job) (route, block.Stepper, error) {
	stepper, err := j.NewStepper(j.Worker, block.Stepping{})
	return still{j}, stepper, err
}

func (still) rewind()                                        {}
func (still) sweep(context.Context) error                    { return nil }
func (still) backward(context.Context, block.Leg, int) error { return nil }
