package block

import (
	"errors"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/vec"
)

// errOutput is the failure of a member whose steps went through, but whose
// output is not finite.
var errOutput = errors.New("an output is not finite; check the member's inputs, and take shorter steps if they are fixed")

// Fail records err for a lane, unless it is nil or the lane has failed already.
func (w *Worker) Fail(lane int, err error) {
	if err != nil && w.failed[lane] == nil {
		w.failed[lane] = err
		w.failures++
	}
}

// Failed reports whether the member in a lane has failed.
func (w *Worker) Failed(lane int) bool { return w.failed[lane] != nil }

// AnyFailed reports whether any member of the block has.
func (w *Worker) AnyFailed() bool { return w.failures > 0 }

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

// Check fails, with err, each member that has a value in rows that is not finite.
func (w *Worker) Check(rows []float64, err error) {
	if finite.Is(floats.Sum(rows)) {
		return
	}
	for j := range len(rows) / vec.Lanes {
		for l, v := range Row(rows, j)[:w.Count] {
			if !finite.Is(v) {
				w.Fail(l, err)
			}
		}
	}
}

// Blank sets the n values that each failed member has in dst to NaN.
func (w *Worker) Blank(dst []float64, n int) {
	for l := range w.Failures() {
		floats.AddConst(math.NaN(), dst[(w.First+l)*n:][:n])
	}
}
