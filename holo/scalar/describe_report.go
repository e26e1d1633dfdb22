package scalar

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
)

// tested returns the labelled points of a fit, if it has any, and where its model takes them.
func tested(ctx context.Context, r *observable.Result) ([]Sample, []End, error) {
	samples, err := Samples(r.Sets...)
	if err != nil || samples == nil {
		return nil, nil, err
	}
	friction, err := Friction(r.Model)
	if err != nil {
		return nil, nil, err
	}
	ends, err := Propagate(ctx, friction, Couplings(r.Model), pointsOf(samples), FlowSettings(r.Model))
	return samples, ends, err
}

func labelFindings(ctx context.Context, r *observable.Result) ([]observable.Finding, error) {
	samples, ends, err := tested(ctx, r)
	if err != nil || samples == nil {
		return nil, err
	}
	accuracy, n := agreement(ends, samples), float64(len(samples))
	text := fmt.Sprintf("%.2f%% (%.0f of %.0f wrong)", 100*accuracy, (1-accuracy)*n, n)
	return []observable.Finding{{Label: "accuracy", Text: text, Key: "accuracy", Value: accuracy}}, nil
}

// pointCharts shows labelled points and their horizon test, or curves and their
// distance from the fit.
func pointCharts(ctx context.Context, r *observable.Result) ([2]observable.Chart, error) {
	charts := [2]observable.Chart{{X: "φ", Y: "π"}, {X: "φ", Y: "distance from the fit"}}
	samples, ends, err := tested(ctx, r)
	if err != nil {
		return charts, err
	}
	for k := 0; samples == nil && k < len(r.Sets); k++ {
		c := curveOf(r.Sets[k])
		points, distances, order := c.Fitted(&holo.Result{Data: r.Data[k:]})
		line := observable.Series{Label: "fit", Line: true}
		for _, i := range order {
			line.X, line.Y = append(line.X, points[i].Phi), append(line.Y, points[i].Pi)
		}
		charts[0].Series = append(charts[0].Series, observable.Series{Label: "data", X: c.Phi.Values, Y: c.Pi.Values}, line)
		charts[1].Series = append(charts[1].Series, observable.Series{X: c.Phi.Values, Y: distances})
	}
	if samples == nil {
		return charts, nil
	}
	charts[1].Y, charts[1].Limit = "F at the cutoff", 2*FlowSettings(r.Model).Threshold
	for k := range charts {
		charts[k].Series = []observable.Series{{Label: "fails (1)"}, {Label: "passes (0)"}}
	}
	for i, sample := range samples {
		for k, y := range [2]float64{sample.Pi, ends[i].F} {
			if s := &charts[k].Series[1-sample.Label]; k == 0 || math.Abs(y) < charts[k].Limit {
				s.X, s.Y = append(s.X, sample.Phi), append(s.Y, y)
			}
		}
	}
	return charts, nil
}

// condensateCharts shows the data, whose sign and rows of zero mass the fit ignores.
func condensateCharts(_ context.Context, r *observable.Result) ([2]observable.Chart, error) {
	charts := [2]observable.Chart{{X: "quark mass", Y: "condensate"}, {X: "quark mass", Y: "data/fit − 1"}}
	for k, d := range r.Sets {
		data := observable.Series{Label: "data", X: d.Inputs[0].Values, Y: d.Columns[0].Values, Errors: d.Columns[0].Errors}
		line, off := observable.Series{Label: "fit", Line: true}, observable.Series{}
		order := make([]int, len(data.X))
		floats.Argsort(slices.Clone(data.X), order)
		for _, i := range order {
			if fitted := math.Copysign(r.Data[k].Fitted[0][i], data.Y[i]); data.X[i] > 0 {
				line.X, line.Y, off.Y = append(line.X, data.X[i]), append(line.Y, fitted), append(off.Y, data.Y[i]/fitted-1)
			}
		}
		off.X = line.X
		charts[0].Series, charts[1].Series = append(charts[0].Series, data, line), append(charts[1].Series, off)
	}
	return charts, nil
}
