package verify

import (
	"context"
	"fmt"
	"time"

	"github.com/holode/holode/ode"
)

// Work is a row of a work-precision table.
type Work struct {
	RelTol float64
	Error  float64 // at the end of the span
	Stats  ode.Stats
	Time   time.Duration // the shortest of three solves
}

// WorkPrecision solves p once for each relative tolerance, under settings that
// are otherwise those of s, which may be nil. After a failure it returns the
// rows before it.
func WorkPrecision(ctx context.Context, p Problem, s *ode.Settings, relTols []float64) ([]Work, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	var set ode.Settings
	if s != nil {
		set = *s
	}
	set.Times, set.RelTols = []float64{p.T1}, nil
	var rows []Work
	for _, set.RelTol = range relTols {
		row := Work{RelTol: set.RelTol}
		for run := range 3 {
			start := time.Now()
			sol, err := ode.Solve(ctx, p.Func, p.T0, p.T1, p.Y0, &set)
			if took := time.Since(start); run == 0 || took < row.Time {
				row.Time = took
			}
			if err != nil {
				return rows, fmt.Errorf("verify: %s at RelTol %g: %w", p.Name, set.RelTol, err)
			}
			row.Error, row.Stats = relativeError(sol.Final, p.final()), sol.Stats
		}
		rows = append(rows, row)
	}
	return rows, nil
}
