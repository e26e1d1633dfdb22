package block

import (
	"fmt"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/vec"
)

// Failings are the errors of a block's members.
type Failings struct {
	failed      [vec.Double]error
	failures    int
	needsClocks bool // the solve has met what only a flow with Clocks can follow
}

// Fail records err for a lane, unless it is nil, or the lane is spare or has
// failed already.
func (w *Worker) Fail(lane int, err error) {
	if err != nil && lane < w.Count && w.failed[lane] == nil {
		w.failed[lane] = err
		w.failures++
	}
}

// Forgive forgets all failures.
func (f *Failings) Forgive() {
	if f.failures > 0 || f.needsClocks {
		*f = Failings{}
	}
}

// Failed reports whether the member in a lane has failed.
func (f *Failings) Failed(lane int) bool { return f.failed[lane] != nil }

// AnyFailed reports whether any member of the block has.
func (w *Worker) AnyFailed() bool { return w.failures > 0 }

// FailureCount returns how many have.
func (w *Worker) FailureCount() int { return w.failures }

// AllFailed reports whether all have.
func (w *Worker) AllFailed() bool { return w.failures == w.Count }

// Failures yields each lane that has failed.
func (w *Worker) Failures() iter.Seq[int] {
	return func(yield func(int) bool) {
		for l := 0; w.failures > 0 && l < w.Count; l++ {
			if w.Failed(l) && !yield(l) {
				return
			}
		}
	}
}

// Check fails each member that has a value in rows that is not finite, with the
// error that explain gives for the first such row.
func (w *Worker) Check(rows []float64, explain func(row, lane int) error) {
	if finite.Is(floats.Sum(rows)) {
		return
	}
	for j := range len(rows) / w.lanes {
		for l, v := range w.Row(rows, j)[:w.Count] {
			if !finite.Is(v) && !w.Failed(l) {
				w.Fail(l, explain(j, l))
			}
		}
	}
}

// Blank sets the n values that each failed lane has in dst to NaN.
func (w *Worker) Blank(dst []float64, n int) {
	for l := range w.Failures() {
		Fill(dst[l*n:][:n], math.NaN())
	}
}

// collect takes over the failures of a stepper, whose last call returned err. It
// reports whether the stepper can go on.
func (w *Worker) collect(s Stepper, err error) bool {
	lanes := s.Failures()
	for _, l := range lanes[w.collected:] {
		w.needsClocks = w.needsClocks || w.carried(l)
		w.Fail(l, s.Failure(l, w.Time))
	}
	w.collected = len(lanes)
	for l := 0; err != nil && l < w.Count; l++ {
		w.Fail(l, err)
	}
	return !w.AllFailed()
}

// carried reports whether a member is solved only because others have later output
// times. With a clock it would have stopped, but a mass matrix allows none.
func (w *Worker) carried(lane int) bool {
	return w.Own != nil && !w.clocked && !w.Mass && lane < w.Count && !w.Failed(lane) && math.IsNaN(w.outputs.due[lane])
}

// findOverflows looks in the last state y for members that fixed steps have carried
// to infinity without failing them. Their outputs are good, but no way leads back.
func (w *Worker) findOverflows(y []float64) {
	for i, v := range y {
		if l := i % w.lanes; !finite.Is(v) && w.carried(l) {
			w.needsClocks = w.needsClocks || w.outputs.next[l] < 0 || finite.Is(w.state(w.outputs.next[l])[i])
		}
	}
}

// Component names a component of the state, or of one of its tangents, for a
// message. The format takes its index within the state.
func (w *Worker) Component(format string, i, lane int) string {
	return w.name(format, i, w.States(), lane)
}

// name names value i of a list of n that is followed by its tangents.
func (w *Worker) name(format string, i, n, lane int) string {
	name := fmt.Sprintf(format, i%n)
	if i < n {
		return name
	}
	return "the derivative of " + name + " by " + w.Along(i/n-1, lane)
}
