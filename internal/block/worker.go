package block

import (
	"context"
	"math"

	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/internal/vec"
)

// A Worker solves one block at a time. Its values are rows, with a lane for
// each member. It is the right-hand side that a block stepper needs.
type Worker struct {
	*Program
	Block
	Failings
	X     []float64 // the inputs; spare lanes repeat the last member
	Stats Stats     // the work on the block, summed over its members

	// Dst, unless it is nil, receives the outputs of each lane in turn.
	Dst []float64
	// Visit, unless it is nil, is called at the start of each leg and after each step.
	Visit func(y []float64)
	// Along names what a tangent of the state is the derivative by, for a message.
	Along func(tangent, lane int) string
	// Trail, unless it is nil, records each solve.
	Trail *Trail

	lanes        int
	frames       []*tape.Frame
	start, slope *tape.Frame
	y            []float64 // the state between legs
	outputs      outputs
	timetable    timetable
	surveyor     *surveyor // nil if the flow has no arguments
	lookout      lookout
	clocks       *clocks // nil if the members share the time
	ahead        lookahead
	offset       int // of the current step's first stage in slope's times

	collected int // the failures of the stepper that have been taken over
}

// A Block is a run of members. Each takes Copies neighbouring lanes, and together
// they take Count.
type Block struct{ First, Count, Copies int }

// NewWorker returns a worker for p with rows of the given width. Unless it is
// to keep the values at all output times, they are to be had only through Dst.
func (p *Program) NewWorker(lanes int, keep bool) *Worker {
	w := &Worker{Program: p, lanes: lanes, ahead: lookahead{recording: p.Fixed() && p.Own == nil}}
	w.X, w.y = w.NewRows(p.Rows), w.NewRows(len(p.Slope))
	w.start, w.slope = w.newFrame(p.kernels.start), w.newFrame(p.kernels.slope)
	w.outputs, w.timetable, w.surveyor = w.newOutputs(keep), w.newTimetable(), w.newSurveyor()
	if p.clocked {
		w.clocks = w.newClocks()
	}
	return w
}

// newFrame returns a frame that reads the worker's inputs, or nil for no kernel.
func (w *Worker) newFrame(k *tape.Kernel) *tape.Frame {
	if k == nil {
		return nil
	}
	f := k.NewFrame(w.lanes)
	f.Memory[tape.Input], f.Pad = w.X, true // a stepper looks at every lane
	w.frames = append(w.frames, f)
	return f
}

// run runs a frame once, at the time t.
func run(f *tape.Frame, dst []float64, t float64, y []float64) {
	f.Memory[tape.Out], f.Memory[tape.State] = dst, y
	f.Prepare([]float64{t})
	f.Run(0)
}

// Bind sets the parameters for the blocks that follow.
func (w *Worker) Bind(p []float64) {
	w.timetable.known = false
	for _, f := range w.frames {
		f.Bind(p)
	}
}

// Load takes up a block of the members with the inputs x.
func (w *Worker) Load(x []float64, b Block) {
	w.Block, w.Stats = b, Stats{}
	for _, f := range w.frames {
		f.Members = b.Count
	}
	for j := range w.Inputs {
		row := w.input(j)
		Gather(row[:b.Count/b.Copies], x[b.First*w.Inputs+j:], w.Inputs)
		for l := b.Count - 1; l > 0 && b.Copies > 1; l-- {
			row[l] = row[l/b.Copies]
		}
		Fill(row[b.Count:], row[b.Count-1])
	}
}

// Follow makes w the right-hand side of the block that leader has loaded.
func (w *Worker) Follow(leader *Worker, p []float64) {
	w.ahead = lookahead{}
	w.slope.Bind(p)
	w.slope.Memory[tape.Input], w.slope.Members = leader.X, leader.Count
}

// NewStepper returns a stepper for the worker's flow, which evaluates rhs.
func (w *Worker) NewStepper(rhs RHS, s Stepping) (Stepper, error) {
	s.Flow = w.Flow
	return w.Setup.NewStepper(rhs, s)
}

// Lanes implements ode.Block.
func (w *Worker) Lanes() int { return w.lanes }

// Prepare implements ode.Block.
func (w *Worker) Prepare(times []float64) {
	times, w.offset = w.ahead.next(times)
	if w.offset == 0 {
		w.slope.Prepare(times)
	}
}

// Keep sets the rows in which the next slopes leave the flow's Store.
func (w *Worker) Keep(rows []float64) { w.slope.Memory[tape.Kept] = rows }

// Eval implements ode.Block.
func (w *Worker) Eval(stage int, y, dydt []float64) {
	w.slope.Memory[tape.State], w.slope.Memory[tape.Out] = y, dydt
	w.slope.Run(w.offset + stage)
}

// EvalStages implements [Stager].
func (w *Worker) EvalStages(s *vec.Stages, work []float64) {
	w.KeepStages(s, vec.Matrix{Data: work}, vec.Matrix{})
}

// KeepStages is EvalStages with a row of states for each stage, and one of kept for the
// flow's Store.
func (w *Worker) KeepStages(s *vec.Stages, states, kept vec.Matrix) {
	m := &w.slope.Memory
	s.Sums(&m[tape.State], states.Data, states.Stride, states.Stride)
	if kept.Data != nil {
		s.Walk(&m[tape.Kept], kept.Data, kept.Stride, kept.Stride)
	}
	w.slope.RunStages(s, w.offset+1, 1, nil)
}

// Solve solves the block with s. An error is that of the context, or [ErrNeedsClocks].
func (w *Worker) Solve(ctx context.Context, s Stepper) error {
	w.Forgive()
	s.SetContext(ctx)
	w.timetable.ctx, w.timetable.sampled, w.lookout.watchfulness = ctx, false, watchfulness{}
	w.Trail.reset()
	if w.clocks != nil {
		w.solveLegs(s)
	} else {
		w.solveTogether(s)
	}
	if ctx.Err() == nil && w.needsClocks {
		return ErrNeedsClocks
	}
	w.finishOutputs()
	if w.Dst != nil {
		w.Blank(w.Dst, w.Values())
	}
	return ctx.Err()
}

// solveTogether solves for members that share the time.
func (w *Worker) solveTogether(s Stepper) {
	w.ahead.rewind()
	w.startOutputs(nil, nil)
	w.scheduleBends(s)
	run(w.start, w.y, w.T0, nil)
	going := w.restart(s, w.T0, w.T1)
	w.node(w.T0, s.Y())
	w.Trail.open(w.y, nil, nil)
	for going {
		from, limit := s.T(), w.T1
		w.report(from, s.Y())
		if w.outputs.waiting == 0 {
			w.ahead.finish()
			break
		}
		if w.Coarse {
			limit = w.Times[w.outputs.next[0]]
		}
		going = w.step(s, limit)
		if going {
			w.lookOut(s, from, 1)
			w.reportWithin(s, from)
			w.node(s.T(), s.Y())
		}
	}
	if w.Trail != nil && w.Own != nil && w.Fixed() {
		w.findOverflows(s.Y())
	}
	w.Stats.Add(s.Work(), w.Count/w.Copies)
}

// restart starts the stepper from the state between legs.
func (w *Worker) restart(s Stepper, from, to float64) bool {
	w.collected = 0
	return w.collect(s, s.Reset(from, to, w.y))
}

// node notes that the stepper is at the time t, with the state y.
func (w *Worker) node(t float64, y []float64) {
	w.Trail.node(t)
	if w.Visit != nil {
		w.Visit(y)
	}
}

// Time returns the time of a lane when that of the stepper is s.
func (w *Worker) Time(lane int, s float64) float64 {
	if w.clocks == nil || math.IsNaN(s) {
		return s
	}
	origin, stop := w.input(w.origin)[lane], w.input(w.stop)[lane]
	if s == 1 {
		return stop
	}
	return w.sooner(origin+s*w.input(w.rate)[lane], stop)
}

// sooner returns the first of two times, or a if b is NaN.
func (w *Worker) sooner(a, b float64) float64 {
	if w.outputs.dir*b < w.outputs.dir*a {
		return b
	}
	return a
}
