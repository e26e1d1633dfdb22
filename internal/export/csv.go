package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/output"
)

// CSV writes the curves side by side with their bands or, if there are draws, a
// stretch of rows for each, with its numbers.
func (s Source) CSV(ctx context.Context, w io.Writer) error {
	t := output.NewTable(w)
	if s.Profiles == nil {
		return errors.New("the model has no functions to make a table of")
	}
	if s.Draws == nil {
		return t.Append(Columns(s.Profiles...)...)
	}
	for i, m := range s.Draws {
		profiles := slices.Clone(s.Profiles)
		for k, p := range profiles {
			y, err := values(m, p)(p.Points)
			if err != nil {
				return fmt.Errorf("draw %d: function %s: %w", i+1, p.Name, err)
			}
			profiles[k].Bare, profiles[k].Values = true, make([]holo.Estimate, len(y))
			for j, v := range y {
				profiles[k].Values[j].Value = v
			}
		}
		columns := Columns(profiles...)
		constant := func(name string, v float64) output.Column {
			return output.Column{Name: name, Values: slices.Repeat([]float64{v}, len(columns[0].Values))}
		}
		for _, name := range slices.Sorted(maps.Keys(m.Scalars)) {
			columns = append(columns, constant(name, m.Scalars[name]))
		}
		if err := t.Append(slices.Insert(columns, 0, constant("draw", float64(i+1)))...); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Columns returns the table of profiles and their bands. A column of points
// stands before each run of profiles that share them.
func Columns(profiles ...observable.Profile) (columns []output.Column) {
	rows := 0
	for k, p := range profiles {
		if k == 0 || p.Argument != profiles[k-1].Argument || !slices.Equal(p.Points, profiles[k-1].Points) {
			columns = append(columns, output.Column{Name: p.Argument, Values: p.Points})
		}
		values, low, high := p.Band()
		columns = append(columns, output.Column{Name: p.Name, Values: values})
		if !p.Bare {
			columns = append(columns, output.Column{Name: p.Name + "_low", Values: low}, output.Column{Name: p.Name + "_high", Values: high})
		}
		rows = max(rows, len(p.Points))
	}
	for k, c := range columns {
		columns[k].Values = slices.Concat(c.Values, slices.Repeat([]float64{math.NaN()}, rows-len(c.Values)))
	}
	return columns
}
