package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
)

// Entry compares one derivative, of output Row by input Col, with finite
// differences.
type Entry struct {
	Row, Col    int
	Given       float64
	Measured    float64
	Uncertainty float64 // of Measured

	// Error is the difference relative to Measured or, for an entry too small to
	// measure to the tolerance, relative to the smallest that could be.
	Error float64
}

// Gradient is [Jacobian] for a function with one output.
func Gradient(f func(x []float64) (float64, error), x, grad []float64, tol float64) (Entry, error) {
	if len(grad) == 0 {
		return Entry{}, errors.New("verify: the gradient is empty")
	}
	return Jacobian(func(dst, x []float64) (err error) {
		dst[0], err = f(x)
		return err
	}, x, mat.NewDense(1, len(grad), grad), tol)
}

// Jacobian checks jac, the derivatives of f at x, against finite differences. It
// returns the worst entry, and an error that names it if it is off by more than
// the relative tolerance tol.
//
// Each entry is measured at its own best step, so inputs of any scale and the
// noise of an adaptive solve do no harm, and f may fail at the longer steps.
// That takes about thirty calls of f for each input.
func Jacobian(f func(dst, x []float64) error, x []float64, jac mat.Matrix, tol float64) (Entry, error) {
	rows, cols := jac.Dims()
	switch {
	case cols != len(x) || cols == 0:
		return Entry{}, fmt.Errorf("verify: there are derivatives for %d inputs, and x has %d", cols, len(x))
	case !(tol > 0):
		return Entry{}, fmt.Errorf("verify: the tolerance is %v; want a positive number", tol)
	}
	for i, v := range x {
		if !finite.Is(v) {
			return Entry{}, fmt.Errorf("verify: x[%d] is %v", i, v)
		}
	}
	value := make([]float64, rows)
	if err := f(value, slices.Clone(x)); err != nil {
		return Entry{}, fmt.Errorf("verify: the function fails at x: %w", err)
	}
	worst := Entry{Error: -1}
	for col := range cols {
		d := differenceColumn(f, x, col, rows)
		for row := range rows {
			e := Entry{Row: row, Col: col, Given: jac.At(row, col)}
			e.Measured, e.Uncertainty = d.best(row, value[row])
			// The floor is capped, so that noise cannot excuse everything.
			floor := min(10*e.Uncertainty/tol, d.size[row]/d.steps[0]/10)
			if e.Given != e.Measured {
				e.Error = math.Abs(e.Given-e.Measured) / max(math.Abs(e.Measured), floor)
			}
			if math.IsNaN(e.Error) {
				e.Error = math.Inf(1)
			}
			if e.Error > worst.Error {
				worst = e
			}
		}
	}
	if worst.Error > tol {
		return worst, fmt.Errorf("verify: the derivative of output %d by input %d is given as %.12g, but finite differences find %.12g ± %.1g",
			worst.Row, worst.Col, worst.Given, worst.Measured, worst.Uncertainty)
	}
	return worst, nil
}

// fourthOrder is the five-point central difference.
var fourthOrder = fd.Formula{
	Stencil:    []fd.Point{{Loc: -2, Coeff: 1.0 / 12}, {Loc: -1, Coeff: -8.0 / 12}, {Loc: 1, Coeff: 8.0 / 12}, {Loc: 2, Coeff: -1.0 / 12}},
	Derivative: 1,
	Step:       1e-3,
}

// differences holds estimates of one column of a Jacobian at falling steps.
type differences struct {
	steps     []float64
	estimates [][]float64 // by step, then output; NaN where the function failed
	size      []float64   // by output: the largest magnitude seen
}

func differenceColumn(f func(dst, x []float64) error, x []float64, col, rows int) differences {
	d := differences{size: make([]float64, rows)}
	moved := make([]float64, len(x))
	along := func(dst, t []float64) {
		copy(moved, x)
		moved[col] = t[0]
		if f(dst, moved) != nil {
			floats.AddConst(math.NaN(), dst)
		}
		for i, v := range dst {
			v = math.Abs(v)
			if v > d.size[i] && !math.IsInf(v, 0) {
				d.size[i] = v
			}
		}
	}
	// An input's scale may be its own size, or 1 if it happens to be small.
	size := cmp.Or(math.Abs(x[col]), 1)
	for h := max(size, 1) / 64; h > 1e-7*min(size, 1) && h > 1e-12*size; h /= 8 {
		if h < 1e-7 && size < h {
			h = size / 64
		}
		column := mat.NewDense(rows, 1, nil)
		fd.Jacobian(column, along, x[col:col+1], &fd.JacobianSettings{Formula: fourthOrder, Step: h})
		d.steps, d.estimates = append(d.steps, h), append(d.estimates, column.RawMatrix().Data)
	}
	return d
}

// best returns the estimate that agrees best with the one before it: in relative
// terms if any does to a hundredth, and otherwise in absolute terms.
func (d differences) best(row int, value float64) (estimate, uncertainty float64) {
	estimate, uncertainty = math.NaN(), math.Inf(1)
	relative := 0.01
	for k := 1; k < len(d.steps); k++ {
		e := d.estimates[k][row]
		u := math.Abs(e-d.estimates[k-1][row]) + 0x1p-52*math.Abs(value)/d.steps[k]
		if r := u / math.Abs(e); r < relative {
			estimate, uncertainty, relative = e, u, r
		} else if relative == 0.01 && u < uncertainty {
			estimate, uncertainty = e, u
		}
	}
	return estimate, uncertainty
}
