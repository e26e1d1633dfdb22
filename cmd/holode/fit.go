package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/internal/table"
)

// This file holds what every fit command has in common.

const fitFiles = "metric.csv, model.json and the plot fit.png"

// unexplained reports whether err is that of a fit that does not explain its data.
func unexplained(err error) bool {
	_, ok := errors.AsType[*holo.MisfitError](err)
	return ok
}

// measurements returns a column of t with its rounding, and with the first of
// the named error columns that t has.
func measurements(t *table.Table, name string, errorNames ...string) holo.Column {
	c := holo.Column{Values: t.Values(name), Steps: t.Steps(name)}
	for _, e := range errorNames {
		if c.Errors == nil && c.Values != nil {
			c.Errors = t.Values(e)
		}
	}
	return c
}

// describe adds to the summary how a fit went, and the named scalars that it learned.
func (r *report) describe(res *holo.Result, scalars ...string) {
	for i, d := range res.Data {
		suffix := "" // the first data set has the plain keys
		if i > 0 {
			suffix = fmt.Sprint("_", i+1)
		}
		r.line("residual", "%.2g rms (%.2g relative); noise from %s", d.Residual, d.Relative, d.Noise)
		r.set("residual"+suffix, d.Residual)
		r.set("relative_residual"+suffix, d.Relative)
		r.set("noise"+suffix, d.Noise)
	}
	r.add("chi2_per_dof", "χ²/dof", "%.3g", res.ChiSquare)
	splines := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(res.Splines)) {
		s := res.Splines[name]
		size, knots := len(s.Params()), len(s.Breakpoints())
		r.line("spline of "+name, "%d coefficients: degree %d, %d interior knots", size, s.Degree(), knots)
		splines[name] = map[string]int{"coefficients": size, "degree": s.Degree(), "interior_knots": knots}
	}
	r.set("splines", splines)
	r.add("determined", "determined", "%.1f directions", res.Determined)
	r.line("stopped", "%v, after %d steps", res.Stop, res.Steps)
	r.set("stopped", res.Stop.String())
	r.set("steps", res.Steps)
	for _, name := range scalars {
		if _, ok := res.Scalars[name]; ok {
			format := "%v"
			if slices.Contains(res.Undetermined, name) {
				format += " (not separately determined)"
			}
			r.add(name, name, format, res.Scalar(name))
		}
	}
	r.set("undetermined", append([]string{}, res.Undetermined...))
}

func modelFile(m *holo.Model) file {
	return func() (output.File, error) {
		data, err := json.MarshalIndent(m, "", "  ")
		return output.File{Name: "model.json", Data: append(data, '\n')}, err
	}
}

// hundredths returns from/100, (from+1)/100 … to/100.
func hundredths(from, to int) []float64 {
	return span(float64(from)/100, float64(to)/100, to-from+1)
}

func unzip(estimates []holo.Estimate) (values, errs []float64) {
	for _, e := range estimates {
		values, errs = append(values, e.Value), append(errs, e.Error)
	}
	return values, errs
}

// A curve is a learned function at some z.
type curve struct {
	name      string
	z         []float64
	values    []float64
	low, high []float64 // the 95% band; nil if there is none
	layered   bool      // z are the places of weights
}

func newCurve(name string, z []float64, estimates []holo.Estimate, layered bool) curve {
	c := curve{name: name, z: z, layered: layered}
	for _, e := range estimates {
		low, high := e.Band()
		c.values, c.low, c.high = append(c.values, e.Value), append(c.low, low), append(c.high, high)
	}
	return c
}

// metricFile is metric.csv, for curves that share their z.
func metricFile(curves ...curve) file {
	return csvFile("metric", func() []output.Column {
		columns := []output.Column{{Name: "z", Values: curves[0].z}}
		for _, c := range curves {
			columns = append(columns, output.Column{Name: c.name, Values: c.values})
			if c.low != nil {
				columns = append(columns, output.Column{Name: c.name + "_low", Values: c.low}, output.Column{Name: c.name + "_high", Values: c.high})
			}
		}
		return columns
	})
}

func (c curve) panel() figure.Panel {
	p := figure.Panel{X: figure.Axis{Label: "z"}, Y: figure.Axis{Label: c.name + "(z)"}}
	if c.low != nil {
		p.Series = append(p.Series, figure.Series{Style: figure.Band, Label: "95% band", X: c.z, Y: c.low, High: c.high})
	}
	learned := figure.Series{Label: "learned", X: c.z, Y: c.values}
	if c.layered {
		learned.Style, learned.Label = figure.Points, "learned weights"
	}
	p.Series = append(p.Series, learned)
	return p
}

// A fitted is a column of data with the model's values for the same rows.
type fitted struct {
	label       string
	data, model []float64 // no data means that the column is not drawn
}

// dataPanels returns the data with the fit, and the residuals.
func dataPanels(xLabel, yLabel string, x []float64, columns ...fitted) []figure.Panel {
	data := figure.Panel{X: figure.Axis{Label: xLabel}, Y: figure.Axis{Label: yLabel}}
	residuals := figure.Panel{X: data.X, Y: figure.Axis{Label: "data − fit"}}
	sorted, order := slices.Clone(x), make([]int, len(x))
	floats.Argsort(sorted, order)
	var lines []figure.Series
	for k, c := range columns {
		if c.data == nil {
			continue
		}
		points := figure.Series{Style: figure.Points, Label: c.label, Color: figure.Color(k), X: x, Y: c.data}
		data.Series = append(data.Series, points)
		points.Y = floats.SubTo(make([]float64, len(x)), c.data, c.model)
		residuals.Series = append(residuals.Series, points)
		line := figure.Series{Color: figure.Black, X: sorted, Y: make([]float64, len(x))}
		for i, row := range order {
			line.Y[i] = c.model[row]
		}
		lines = append(lines, line)
	}
	lines[0].Label = "fit"
	data.Series = append(data.Series, lines...)
	return []figure.Panel{data, residuals}
}
