package ode

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/vec"
	"github.com/holode/holode/ode/sym"
)

// Batch solves many members of a [sym.System] on all cores. An explicit method
// steps 48 neighbouring members together in vector registers, so it pays to put
// similar members next to one another. Each member meets its own tolerance, and
// the results do not depend on the number of cores.
//
// A Batch keeps its memory between calls, and is not safe for concurrent use.
type Batch struct {
	program  *block.Program
	settings Settings
	pool     *block.Pool[*batchJob]
}

type batchJob struct {
	*block.Worker
	stepper *Stepper // nil if the members are solved one by one
}

// NewBatch traces sys for solves from t0 to t1. They report at s.Times or, by
// default, at t1. A batch has no events or dense output.
func NewBatch(sys sym.System, t0, t1 float64, s *Settings) (*Batch, error) {
	b := &Batch{}
	if s != nil {
		b.settings = *s
	}
	set := &b.settings
	if len(set.Events) > 0 || set.Dense {
		return nil, inputError("a batch has no events or dense output, and cannot be differentiated through them; use Solve")
	}
	flow, err := block.Trace(sys)
	if err != nil {
		return nil, inputError("%v", err)
	}
	if err := cmp.Or(set.validate(sys.States), checkSpan(t0, t1), checkTimes(set.Times, t0, t1)); err != nil {
		return nil, err
	}
	if b.program, err = block.Compile(flow, t0, t1, set.Times); err != nil {
		return nil, inputError("%v", err)
	}
	set.Times, set.Grid = b.program.Times, sorted(set.Grid)
	set.RelTols, set.AbsTols = slices.Clone(set.RelTols), slices.Clone(set.AbsTols)
	set.Breakpoints = flow.Breakpoints(t0, t1, set.Breakpoints, set.Grid)

	if _, explicit := set.Method.(*Tableau); !explicit && set.Method != nil {
		b.pool, _ = block.NewPool(1, func() (*batchJob, error) { return &batchJob{Worker: b.program.NewWorker(false, false)}, nil })
		return b, nil
	}
	b.pool, err = block.NewPool(vec.Lanes, func() (j *batchJob, err error) {
		j = &batchJob{Worker: b.program.NewWorker(len(set.Grid) > 0, false)}
		j.stepper, err = NewBlockStepper(j.Worker, sys.States, set)
		return j, err
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Outputs returns the number of values that Solve gives for each member: the
// system's outputs at the first output time, then at the second, and so on.
func (b *Batch) Outputs() int { return b.program.Width() }

// Solve sets dst to the outputs of each member in turn. The parameters are p,
// and x holds the inputs of each member in turn; a system without inputs has one
// member.
//
// If some members fail, their outputs are NaN, those of the others are good, and
// the error is a [*BatchError].
func (b *Batch) Solve(ctx context.Context, dst, p, x []float64) error {
	members, err := b.program.Members(p, x)
	if err != nil {
		return inputError("%v", err)
	}
	n := b.Outputs()
	if len(dst) != members*n {
		return inputError("dst has %d values; want %d for each of %d members", len(dst), n, members)
	}
	failed, errs, err := b.pool.Run(ctx, p, x, members, func(j *batchJob, _ int) (err error) {
		if j.Dst = dst; j.stepper != nil {
			err = j.Lockstep(ctx, j.stepper, nil)
		} else {
			j.Alone(func(f func(float64, []float64, []float64), y0 []float64) ([][]float64, error) {
				sol, err := Solve(ctx, f, j.T0, j.End(), y0, &b.settings)
				return sol.Y, err
			})
		}
		j.Blank(dst, n)
		return err
	})
	switch {
	case err != nil:
		return &Error{T: math.NaN(), Err: err}
	case failed != nil:
		return &BatchError{failed, errs}
	}
	return nil
}

// BatchError lists the members of a batch that failed.
type BatchError struct {
	Members []int   // in rising order
	Errs    []error // the error of each
}

// Error implements the error interface.
func (e *BatchError) Error() string {
	if len(e.Members) > 1 {
		return fmt.Sprintf("%d members failed, first member %d: %v", len(e.Members), e.Members[0], e.Errs[0])
	}
	return fmt.Sprintf("member %d: %v", e.Members[0], e.Errs[0])
}

// Unwrap returns the members' errors.
func (e *BatchError) Unwrap() []error { return e.Errs }
