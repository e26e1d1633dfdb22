// Package plot draws a fit as the command does: each learned function with its
// band, above its difference from a reference, and the data with the fit, above
// the residuals in units of their errors.
package plot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// Settings control [Fit]. A nil pointer or a zero field means the default.
type Settings struct {
	// Format is "png", "svg" or "pdf"; "png".
	Format string

	// Compare holds, by the name of a curve, its reference, and Label says what
	// these are. A curve that has none is its own, which leaves the band alone.
	Compare map[string]metricfn.Func
	Label   string
}

// Fit writes the figure of a fit.
func Fit(ctx context.Context, w io.Writer, r *observable.Result, settings *Settings) error {
	if r == nil || len(r.Sets) == 0 {
		return errors.New("plot: the result has no tables; take it from observable.Fit")
	}
	s := cmp.Or(settings, &Settings{})
	stacks, err := describe(ctx, r, s)
	if err != nil {
		return err
	}
	title := r.Sets[0].Observable.Title
	if r.Verdict != "" {
		title += " (not to be trusted)"
	}
	file, err := arrange(title, stacks).Render(cmp.Or(s.Format, "png"))
	if err == nil {
		_, err = w.Write(file)
	}
	return err
}

func describe(ctx context.Context, r *observable.Result, s *Settings) (stacks []stack, err error) {
	profiles, err := r.Profiles()
	if err != nil {
		return nil, err
	}
	for _, p := range profiles {
		f := function{Curve: p.Curve}
		f.y, f.low, f.high = p.Band()
		if reference := s.Compare[p.Name]; reference != nil {
			for _, x := range p.Points {
				f.reference = append(f.reference, reference.At(x))
			}
		}
		stacks = append(stacks, stack{f.panel(cmp.Or(s.Label, "reference")), f.difference()})
	}
	if o := r.Sets[0].Observable; o.Charts != nil {
		charts, err := o.Charts(ctx, r)
		return append(stacks, stack{chart(charts[0]), chart(charts[1])}), err
	}
	for k := range r.Sets {
		for _, d := range newSet(r, k).panels(ctx) {
			stacks = append(stacks, d.stack())
		}
	}
	return stacks, nil
}

func chart(c observable.Chart) figure.Panel {
	p := figure.Panel{X: figure.Axis{Label: c.X}, Y: figure.Axis{Label: c.Y, Min: -c.Limit, Max: c.Limit}}
	points := slices.ContainsFunc(c.Series, func(s observable.Series) bool { return !s.Line })
	for k, s := range c.Series {
		series := figure.Series{Style: figure.Points, Label: s.Label, Color: figure.Color(k), X: s.X, Y: s.Y, Errors: s.Errors}
		if s.Line {
			series.Style = figure.Line
			series.X, series.Y = rounded(s.X, s.Y)
		}
		if s.Line && points { // the fit to them
			series.Color = figure.Black
		}
		p.Series = append(p.Series, series)
	}
	return p
}

// rounded returns a smooth curve through a few points in rising x, and any others as they are.
func rounded(x, y []float64) (_, _ []float64) {
	if n := len(x); n < 3 || n >= smoothPoints || !slices.Equal(x, distinct(x)) || !finite.Is(floats.Sum(x)+floats.Sum(y)) {
		return x, y
	}
	var cubic interp.FritschButland
	_ = cubic.Fit(x, y) // its error is always nil
	x, y = fine(x), nil
	for _, v := range x {
		y = append(y, cubic.Predict(v))
	}
	return x, y
}
