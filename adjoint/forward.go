package adjoint

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/ode"
)

// forward is the engine that solves for the sensitivities with the state.
type forward struct {
	batch          *ode.Batch
	params, inputs int
	columns        int
	outputs        int // at one time
	rows           int // at all times
	values         []float64
}

// forwardValues is about how many results the engine holds at once.
const forwardValues = 1 << 20

func newForward(s *Solver, r request) (engine, error) {
	columns := s.columns(r)
	flow := withTangents(s.flow, columns, func(k, c int) float64 {
		if k == c {
			return 1
		}
		return 0
	})
	batch, err := ode.NewBatch(flow.System(), s.t0, s.t1, s.settings.withTangents(columns))
	return &forward{
		batch: batch, params: flow.Params, inputs: flow.Inputs,
		columns: columns, outputs: len(s.flow.Output), rows: s.Outputs(),
	}, err
}

// each solves the members, and visits each with its outputs and their Jacobian.
// visit may return the error of the member.
func (f *forward) each(ctx context.Context, p, x []float64, members int, visit func(member int, out, jac []float64) error) error {
	width := f.batch.Outputs()
	chunk := min(members, lanes*max(16, forwardValues/(lanes*width)))
	if len(f.values) < chunk*width {
		f.values = make([]float64, chunk*width)
	}
	out, jac := make([]float64, f.rows), make([]float64, f.rows*f.columns)
	var all ode.BatchError
	for first := 0; first < members; first += chunk {
		count, failed := min(chunk, members-first), &ode.BatchError{}
		err := f.batch.Solve(ctx, f.values[:count*width], p, x[first*f.inputs:][:count*f.inputs])
		if err != nil && !errors.As(err, &failed) {
			return err
		}
		for m := range count {
			f.unpack(out, jac, f.values[m*width:][:width])
			err := visit(first+m, out, jac)
			if len(failed.Members) > 0 && failed.Members[0] == m {
				err, failed.Members, failed.Errs = failed.Errs[0], failed.Members[1:], failed.Errs[1:]
			}
			if err != nil {
				all.Members, all.Errs = append(all.Members, first+m), append(all.Errs, err)
			}
		}
	}
	if all.Members != nil {
		return &all
	}
	return nil
}

// unpack splits one member's values, which for each time are the outputs and then
// their derivatives by each column.
func (f *forward) unpack(out, jac, values []float64) {
	for row := range out {
		at := values[row/f.outputs*f.outputs*(1+f.columns)+row%f.outputs:]
		out[row] = at[0]
		for c := range f.columns {
			jac[row*f.columns+c] = at[(1+c)*f.outputs]
		}
	}
}

func (f *forward) jacobian(ctx context.Context, out, dp, dx, p, x []float64, members int) error {
	inputs := f.columns - f.params
	return f.each(ctx, p, x, members, func(m int, values, jac []float64) error {
		copy(out[m*f.rows:], values)
		for i := range f.rows {
			row := jac[i*f.columns:][:f.columns]
			copy(dp[(m*f.rows+i)*f.params:], row[:f.params])
			copy(dx[(m*f.rows+i)*inputs:], row[f.params:])
		}
		return nil
	})
}

func (f *forward) gradient(ctx context.Context, dp, dx, p, x []float64, members int, loss Loss) (total float64, err error) {
	if loss == nil {
		loss = func(_ int, out, grad []float64) float64 {
			floats.AddConst(1, grad)
			return floats.Sum(out)
		}
	}
	clear(dp)
	seed, grad := make([]float64, f.rows), make([]float64, f.columns)
	err = f.each(ctx, p, x, members, func(m int, out, jac []float64) (err error) {
		clear(seed)
		clear(grad)
		share := math.NaN()
		if !math.IsNaN(out[0]) {
			share = loss(m, out, seed)
		}
		for i, w := range seed {
			floats.AddScaled(grad, w, jac[i*f.columns:][:f.columns])
		}
		if check := share + floats.Sum(grad); !finite.Is(check) {
			floats.AddConst(math.NaN(), grad)
			err = errDerivative
		} else {
			total += share
			floats.Add(dp, grad[:f.params])
		}
		copy(dx[m*(f.columns-f.params):], grad[f.params:])
		return err
	})
	return total, err
}
