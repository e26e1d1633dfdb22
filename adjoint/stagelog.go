package adjoint

import (
	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/vec"
)

// A stageLog keeps the time and the state of every stage of consecutive steps,
// until it is full.
type stageLog struct {
	stages   int
	width    int // the length of a state
	capacity int // in steps
	step     int // the one being taken
	times    []float64
	pages    [][]float64 // the states, which are never moved
}

// pageSteps is the number of steps on a page.
const pageSteps = 8

func newStageLog(stages, width, bytes int) *stageLog {
	return &stageLog{stages: stages, width: width, capacity: max(1, bytes/(8*stages*(width+1)))}
}

func (l *stageLog) reset() { l.step = -1 }

func (l *stageLog) open() bool { return 0 <= l.step && l.step < l.capacity }

// begin closes a step, and opens the next at the state y.
func (l *stageLog) begin(y []float64) {
	if l.step++; !l.open() {
		return
	}
	if l.step*l.stages == len(l.times) {
		n := min(pageSteps, l.capacity-l.step) * l.stages
		l.times, l.pages = append(l.times, make([]float64, n)...), append(l.pages, vec.Make((n+1)*l.width))
	}
	copy(l.state(l.step, 0), y)
}

// states returns those of a step, and at least the room of one more.
func (l *stageLog) states(step int) []float64 {
	return l.pages[step/pageSteps][step%pageSteps*l.stages*l.width:]
}

func (l *stageLog) state(step, stage int) []float64 { return l.states(step)[stage*l.width:][:l.width] }

// A recorder is a right-hand side that logs where it is evaluated. The last
// attempt at a step is the accepted one, and overwrites the others.
type recorder struct {
	*block.Worker
	log  *stageLog
	memo *memo // or nil
}

func (r *recorder) Prepare(times []float64) {
	if l := r.log; l.open() {
		logged := l.times[l.step*l.stages:][:l.stages]
		block.Fill(logged[copy(logged, times):], times[0])
	}
	r.Worker.Prepare(times)
}

func (r *recorder) Eval(stage int, y, dydt []float64) {
	if l := r.log; 0 < stage && stage < l.stages && l.open() {
		copy(l.state(l.step, stage), y)
	}
	if r.memo != nil {
		r.Keep(r.memo.place(r.log.step, stage))
	}
	r.Worker.Eval(stage, y, dydt)
}

// EvalStages forms the states in the log itself. A probe spills into the place of
// the next stage, which overwrites it.
func (r *recorder) EvalStages(s *vec.Stages, work []float64) {
	states := vec.Matrix{Data: work}
	if l := r.log; l.open() {
		states = vec.Matrix{Data: l.states(l.step), Stride: l.width}
	}
	r.KeepStages(s, states, r.memo.places(r.log.step))
}
