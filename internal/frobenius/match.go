package frobenius

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/holode/holode/internal/replay"
)

// Match finds the free constants for which the series have the given state, by
// Newton's method from a guess, which may be nil. It reports whether it has found
// them, and whether the series hold to about tol for them.
func (f *Frame) Match(state, guess []complex128, tol float64) (found, holds bool) {
	const maxSteps = 20
	if !f.Singular {
		f.SetConstants(state)
		return true, true
	}
	for i, v := range f.free {
		var first complex128
		switch {
		case f.linear: // from zero, no digits are lost if the fields are small
		case guess != nil:
			first = guess[i]
		case f.limitOf[i] >= 0:
			first = state[f.limitOf[i]]
		}
		f.work.Set(v, first)
	}
	last, setbacks := math.Inf(1), 0
	for range maxSteps {
		f.work.Run(f.toState)
		miss := 0.0
		for i, v := range f.state {
			d := state[i] - f.work.Get(v)
			f.vector[2*i], f.vector[2*i+1] = real(d), imag(d)
			if d != 0 {
				miss = max(miss, norm(d)/f.size(i, state))
			}
		}
		if miss <= tol/8 || miss <= Acceptable && miss > last/2 {
			return true, f.linear || f.Misfit() <= 30*tol
		}
		if !(miss < last) {
			setbacks++
		}
		if stale := !(miss < last/50) || math.IsInf(last, 1); setbacks > 1 || stale && !f.factor() {
			return false, false
		}
		f.solve(blas.NoTrans)
		for i, v := range f.free {
			f.work.Set(v, f.work.Get(v)+complex(f.vector[2*i], f.vector[2*i+1]))
		}
		last = miss
		if f.linear {
			return true, true
		}
	}
	return false, false
}

// size returns that of a value of the state, given the rest of its field.
func (f *Frame) size(i int, state []complex128) (size float64) {
	x, first := real(f.work.Get(f.distance)), 0
	for _, c := range f.checks {
		order := len(c.series) - 1
		if i >= first+order {
			first += order
			continue
		}
		for k := first; k < first+order; k++ {
			size += norm(state[k]) * math.Pow(x, float64(k-i))
		}
		break
	}
	return size
}

// factor decomposes the derivatives of the state by the constants.
func (f *Frame) factor() bool {
	for i := range f.state {
		for part, seed := range [2]complex128{1, 1i} {
			row := f.lu.Data[(2*i+part)*f.lu.Stride:]
			if part == 1 && f.analytic {
				for j, above := 0, f.lu.Data[2*i*f.lu.Stride:]; j < f.lu.Cols; j += 2 {
					row[j], row[j+1] = -above[j+1], above[j]
				}
				continue
			}
			f.seeds[0] = seed
			f.work.Pull(nil, f.toState, replay.Free, f.state[i:i+1], f.seeds)
			for j, v := range f.free {
				d := f.work.Take(v)
				row[2*j], row[2*j+1] = real(d), imag(d)
			}
		}
	}
	return gonum.Implementation{}.Dgetf2(f.lu.Rows, f.lu.Cols, f.lu.Data, f.lu.Stride, f.pivots)
}

func (f *Frame) solve(how blas.Transpose) {
	lapack64.Getrs(how, f.lu, blas64.General{Rows: len(f.vector), Cols: 1, Stride: 1, Data: f.vector}, f.pivots)
}
