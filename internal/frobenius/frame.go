package frobenius

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/holode/holode/internal/replay"
)

// MaxLevel is the level of the shortest distance.
const MaxLevel = 40

// Share returns how much of the span a series covers at a level. The two ends
// never meet.
func Share(level int) float64 { return math.Ldexp(0.48, -level) }

// Acceptable is the misfit of a series that serves when no distance does better.
const Acceptable = 1e-9

// A Frame evaluates an end for one row after another. It is for one goroutine.
type Frame struct {
	*End
	guard, work *replay.Frame

	lu     blas64.General // of the state's derivatives by the free constants, in real parts
	pivots []int
	vector []float64
	seeds  []complex128
}

// NewFrame returns a frame for e.
func (e *End) NewFrame() *Frame {
	n := 2 * len(e.free)
	return &Frame{
		End: e, guard: e.tape.NewFrame(), work: e.tape.NewFrame(),
		lu:     blas64.General{Rows: n, Cols: n, Stride: n, Data: make([]float64, n*n)},
		pivots: make([]int, n), vector: make([]float64, n), seeds: make([]complex128, len(e.state)),
	}
}

// Bind sets the parameters.
func (f *Frame) Bind(p []float64) {
	for _, frame := range []*replay.Frame{f.guard, f.work} {
		frame.Bind(p)
		for k, v := range f.params {
			frame.Set(v, complex(p[k], 0))
		}
	}
}

// Serves reports whether the record holds for a row.
func (f *Frame) Serves(row []complex128) bool {
	for k, v := range f.row {
		f.guard.Set(v, row[k])
	}
	return f.guard.Passes(f.guards)
}

// Load sets the row, and the level of the distance.
func (f *Frame) Load(row []complex128, level int) {
	for k, v := range f.row {
		f.work.Set(v, row[k])
	}
	if f.Singular {
		f.work.Set(f.share, complex(Share(level), 0))
	}
}

// Choose loads a row at the longest distance, from the given level on, at which the
// series are right to tol or to rounding, for the free constants as they stand.
// Where nothing is lost by it, the usual level is tried first, unless that is −1.
func (f *Frame) Choose(row []complex128, level, usual int, tol float64) (int, error) {
	f.Load(row, max(level, usual))
	if !f.Singular {
		return 0, nil
	}
	checkedLater := len(f.free) > 0 && !f.linear // by Match
	if usual >= 0 && !f.gapped && !f.uneven && (checkedLater || f.Misfit() <= tol) {
		return usual, nil
	}
	best, least := level, math.Inf(1)
	for ; level <= MaxLevel; level++ {
		f.Load(row, level)
		misfit := f.Misfit()
		if misfit <= Acceptable && f.uneven && !f.holdsWithin(level) {
			continue
		}
		if least <= Acceptable && !(misfit < least/1.5) {
			break
		}
		if misfit < least {
			best, least = level, misfit
		}
		if misfit <= tol {
			break
		}
	}
	f.Load(row, best)
	if least > Acceptable {
		return 0, errors.New("its series solves the equations at no distance; a function may not be smooth there")
	}
	return best, nil
}

// holdsWithin reports whether the series hold at some shorter distances too. A
// narrow feature, such as a Gaussian, leaves no trace in them or beyond itself.
func (f *Frame) holdsWithin(level int) bool {
	const probes, tolerated = 12, 10 * Acceptable
	for k := 1; k < probes; k++ {
		f.work.Set(f.share, complex(Share(level)*float64(k)/probes, 0))
		if !(f.Misfit() <= tolerated) {
			return false
		}
	}
	return true
}

// Misfit returns about the relative error of the state that the series give, from
// how well they solve the equations at the distance.
func (f *Frame) Misfit() (worst float64) {
	f.work.Run(f.toChecks)
	x := real(f.work.Get(f.distance))
	for _, c := range f.checks {
		// A derivative matters even where it is small beside the field.
		m, size := len(c.series)-1, 0.0
		for _, v := range c.series[:m-1] {
			size = (size + 1e-3*norm(f.work.Get(v))) / x
		}
		highest := f.work.Get(c.series[m])
		size += norm(f.work.Get(c.series[m-1])) + x*norm(highest)
		// The term that is missing has a high power, which its integral divides by.
		if miss := x * norm(highest-f.work.Get(c.slope)) / 8; miss != 0 {
			worst = max(worst, miss/size)
		}
	}
	return worst
}

func norm(c complex128) float64 { return math.Abs(real(c)) + math.Abs(imag(c)) }

// State sets dst to the state at the distance.
func (f *Frame) State(dst []complex128) { f.read(dst, f.toState, f.state) }

// Results sets dst to the results.
func (f *Frame) Results(dst []complex128) { f.read(dst, f.toResults, f.results) }

func (f *Frame) read(dst []complex128, r *replay.Routine, values []replay.Value) {
	f.work.Run(r)
	for i, v := range values {
		dst[i] = f.work.Get(v)
	}
}

// Constants sets dst to the free constants.
func (f *Frame) Constants(dst []complex128) {
	for i, v := range f.free {
		dst[i] = f.work.Get(v)
	}
}

// SetConstants sets the free constants, or makes them generic if c is nil.
func (f *Frame) SetConstants(c []complex128) {
	for i, v := range f.free {
		if c == nil {
			f.work.Set(v, f.tape.Sample(v))
		} else {
			f.work.Set(v, c[i])
		}
	}
}

// MayDiverge reports whether a result has terms that grow towards the end.
func (e *End) MayDiverge() bool { return len(e.divergences) > 0 }

// Diverging returns the error of a result that has no limit, if there is one.
func (f *Frame) Diverging() error {
	const tolerated = 1e-7 // what a root leaves of a term that it removes
	f.work.Run(f.toDivergences)
	for _, d := range f.divergences {
		if norm(f.work.Get(d.part)) > tolerated*norm(f.work.Get(d.rest)) {
			return blame(Results, d.result, "it has no limit, as it goes like %s at a distance x from the end; take a coefficient with series(y, p)", d.power)
		}
	}
	return nil
}

// PullStart differentiates Σ re(conj(seed)·value) over the state and the results of
// a start. It adds the derivatives by the row and the parameters to dRow and dp.
func (f *Frame) PullStart(dRow []complex128, dp []float64, state, results []complex128) {
	const all = replay.Params | replay.Row | replay.Free
	f.work.Run(f.toResults)
	f.work.Seed(all, f.state, state)
	f.work.Pull(dp, f.toResults, all, f.results, results)
	for k, v := range f.row {
		dRow[k] += f.work.Take(v)
	}
	for k, v := range f.params {
		dp[k] += real(f.work.Take(v))
	}
	for _, v := range f.free {
		f.work.Take(v)
	}
}

// PullFinish is like [Frame.PullStart] for the results of a finish, whose constants
// follow the state. It sets dState to the derivatives by that.
func (f *Frame) PullFinish(dState, dRow []complex128, dp []float64, results []complex128) {
	f.work.Run(f.toResults)
	f.work.Pull(nil, f.toResults, replay.Free, f.results, results)
	for i, v := range f.free {
		dState[i] = f.work.Take(v)
		f.vector[2*i], f.vector[2*i+1] = real(dState[i]), imag(dState[i])
	}
	clear(f.seeds)
	if f.Singular {
		f.factor()
		f.solve(blas.Trans)
		for i := range dState {
			dState[i] = complex(f.vector[2*i], f.vector[2*i+1])
			f.seeds[i] = -dState[i]
		}
	}
	f.PullStart(dRow, dp, f.seeds, results)
}
