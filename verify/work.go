package verify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/ode"
)

// Work is a row of a work-precision table.
type Work struct {
	RelTol float64
	Error  float64 // of the final state, the outputs of a System, or the gradient
	Doubt  float64 // the error of the truth itself, for a Func without a known answer
	Stats  ode.Stats
	Time   time.Duration // the shortest of three solves
}

// WorkPrecision solves p once for each relative tolerance, under settings that
// are otherwise those of s, which may be nil. After a failure it returns the
// rows before it.
func WorkPrecision(ctx context.Context, p Problem, s *ode.Settings, relTols []float64) ([]Work, error) {
	set, err := p.settings(s)
	if err != nil {
		return nil, err
	}
	want, doubt, err := p.truth(ctx, set)
	if err != nil {
		return nil, err
	}
	rows, err := p.tabulate(set, relTols, want, func(set ode.Settings) (solve, error) {
		if !p.traced() {
			return func() ([]float64, ode.Stats, error) {
				sol, err := ode.Solve(ctx, p.Func, p.T0, p.T1, p.Y0, &set)
				return sol.Final, sol.Stats, err
			}, nil
		}
		batch, err := ode.NewBatch(p.System, p.T0, p.T1, &set)
		out := make([]float64, len(want))
		return func() ([]float64, ode.Stats, error) {
			err := batch.Solve(ctx, out, p.P, p.X)
			return out, batch.Stats(), err
		}, err
	})
	for i := range rows {
		rows[i].Doubt = doubt
	}
	return rows, err
}

// GradientPrecision is [WorkPrecision] for the derivatives by p.P of the sum of
// the outputs of p.System, in each mode that the method allows.
func GradientPrecision(ctx context.Context, p Problem, s *ode.Settings, relTols []float64) (map[adjoint.Mode][]Work, error) {
	set, err := p.settings(s)
	if err != nil {
		return nil, err
	}
	if hasMass(set) {
		return nil, errMass
	}
	if len(p.P) == 0 {
		return nil, fmt.Errorf("verify: the problem %q has no System with parameters", p.Name)
	}
	jac, err := ReferenceJacobian(ctx, p, ByParams, doubleDigits)
	if err != nil {
		return nil, err
	}
	want, dp := make([]float64, len(p.P)), make([]float64, len(p.P))
	for i, d := range Float64s(jac) {
		want[i%len(want)] += d
	}
	if k := slices.IndexFunc(want, math.IsNaN); k >= 0 {
		return nil, fmt.Errorf("verify: an output of %q jumps with parameter %d", p.Name, k)
	}
	tables := map[adjoint.Mode][]Work{}
	for _, m := range modes {
		if _, explicit := set.Method.(*ode.Tableau); m.mode == adjoint.Discrete && !explicit && set.Method != nil {
			continue
		}
		tables[m.mode], err = p.tabulate(set, relTols, want, func(set ode.Settings) (solve, error) {
			solver, err := adjoint.New(p.System, p.T0, p.T1, &adjoint.Settings{ODE: set, Mode: m.mode})
			return func() ([]float64, ode.Stats, error) {
				_, err := solver.Gradient(ctx, dp, nil, p.P, p.X, nil)
				return dp, solver.Stats(), err
			}, err
		})
		if err != nil {
			return tables, fmt.Errorf("%w, in the %s", err, m.name)
		}
	}
	return tables, nil
}

// settings returns those of s for a study of p.
func (p Problem) settings(s *ode.Settings) (set ode.Settings, err error) {
	set = *cmp.Or(s, &ode.Settings{})
	set.Times, set.RelTols = p.Times, nil
	if !p.traced() {
		set.Times = []float64{p.T1}
	}
	return set, p.check()
}

// A solve is the call that a row of a table measures.
type solve func() ([]float64, ode.Stats, error)

func (p Problem) tabulate(set ode.Settings, relTols, want []float64, prepare func(ode.Settings) (solve, error)) (rows []Work, err error) {
	for _, tol := range relTols {
		set.RelTol = tol
		row := Work{RelTol: set.RelTol, Time: math.MaxInt64}
		call, err := prepare(set)
		var got []float64
		for run := 0; run < 3 && err == nil; run++ {
			start := time.Now()
			got, row.Stats, err = call()
			row.Time = min(row.Time, time.Since(start))
		}
		if err != nil {
			return rows, fmt.Errorf("verify: %s at RelTol %g: %w", p.Name, set.RelTol, err)
		}
		row.Error = relativeError(got, want)
		rows = append(rows, row)
	}
	return rows, nil
}
