package plot

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/figure"
)

// A stack is a panel above another that shows its fine detail.
type stack [2]figure.Panel

// arrange puts the stacks side by side, in rows of up to three.
func arrange(title string, stacks []stack) figure.Figure {
	fig := figure.Figure{Title: title, Columns: min(len(stacks), 3)}
	if len(stacks) == 4 {
		fig.Columns = 2
	}
	for row := range slices.Chunk(stacks, max(fig.Columns, 1)) {
		panels := make([]figure.Panel, 2*fig.Columns)
		for k, s := range row {
			panels[k], panels[fig.Columns+k] = s[0], s[1]
		}
		fig.Panels = append(fig.Panels, panels...)
	}
	return fig
}

// A function is a learned one at its points, with its band and its reference if it has them.
type function struct {
	observable.Curve
	y, low, high, reference []float64
}

func (f function) panel(referenceName string) figure.Panel {
	p := figure.Panel{X: figure.Axis{Label: f.Argument}, Y: figure.Axis{Label: f.Symbol}}
	if !strings.HasSuffix(f.Symbol, ")") {
		p.Y.Label += "(" + f.Argument + ")"
	}
	if f.low != nil {
		p.Series = append(p.Series, figure.Series{Style: figure.Band, Label: "95% band", X: f.Points, Y: f.low, High: f.high})
	}
	learned := figure.Series{Label: "learned", X: f.Points, Y: f.y}
	if f.Weights {
		learned.Style, learned.Label = figure.Points, "learned weights"
	}
	p.Series = append(p.Series, learned)
	if f.reference != nil {
		p.Series = append(p.Series, figure.Series{Style: figure.Dashed, Label: referenceName, Color: figure.Red, X: f.Points, Y: f.reference})
	}
	p.Y.Min, p.Y.Max = f.frame()
	return p
}

// frame returns a range that holds the curves and most of the band. Where no data
// reach, the band may open so wide that it would flatten all the rest.
func (f function) frame() (low, high float64) {
	const usual, room, pad = 0.75, 4, 0.04
	widths := slices.DeleteFunc(less(f.high, f.low), math.IsNaN)
	if len(widths) == 0 {
		return 0, 0
	}
	slices.Sort(widths)
	low, high = figure.Extent(slices.Concat(f.y, f.reference))
	reach := max(high-low, room*stat.Quantile(usual, stat.Empirical, widths, nil))
	lowest, highest := figure.Extent(slices.Concat(f.low, f.high, []float64{low, high}))
	low, high = max(lowest, low-reach), min(highest, high+reach)
	return low - pad*(high-low), high + pad*(high-low)
}

// difference shows the function less its reference or, if that spans decades, over it.
func (f function) difference() figure.Panel {
	const decades = 100
	if f.low == nil && f.reference == nil { // it would be all zeros
		return figure.Panel{}
	}
	reference, name := f.reference, "reference"
	if reference == nil {
		reference, name = f.y, "learned"
	}
	label := f.Symbol + " − " + name
	f.y, f.low, f.high, f.reference = less(f.y, reference), less(f.low, reference), less(f.high, reference), make([]float64, len(f.Points))
	if low, high := figure.Extent(reference); low*high > 0 && max(high/low, low/high) > decades {
		label = f.Symbol + " / " + name + " − 1"
		for _, values := range [][]float64{f.y, f.low, f.high} {
			floats.Div(values, reference[:len(values)])
		}
		if low < 0 {
			f.low, f.high = f.high, f.low
		}
	}
	p := f.panel("")
	p.Y.Label, p.Levels, p.Series = label, []float64{0}, p.Series[:len(p.Series)-1] // the level stands for the reference
	for i := range p.Series {
		p.Series[i].Label = ""
	}
	return p
}

func less(a, b []float64) []float64 {
	if a == nil {
		return nil
	}
	return floats.SubTo(make([]float64, len(a)), a, b)
}

// A measured holds quantities that were measured against one input.
type measured struct {
	XLabel, YLabel string
	Parts          []part
}

// A part is a column of data, with the fit to it.
type part struct {
	Label  string
	Color  figure.Color
	X, Y   []float64
	Errors []float64 // as they were given, or nil
	Fitted []float64 // at X
	Noise  []float64 // the standard error that the fit took each row to have, or nil

	// CurveX and CurveY are the fit on a fine grid; a NaN breaks the line. If they
	// are nil, the line joins the Fitted values.
	CurveX, CurveY []float64
}

// stack shows the data above their residuals.
func (d measured) stack() stack {
	values := figure.Panel{X: figure.Axis{Label: d.XLabel, Log: d.spansDecades()}, Y: figure.Axis{Label: d.YLabel}}
	residuals := figure.Panel{X: values.X, Y: figure.Axis{Label: "data − fit"}, Levels: []float64{0}}
	scaled := !slices.ContainsFunc(d.Parts, func(p part) bool { return p.Noise == nil })
	if scaled {
		residuals.Y.Label, residuals.Levels = "(data − fit) / error", []float64{-2, 0, 2}
	}
	var lines []figure.Series
	for _, p := range d.Parts {
		points := figure.Series{Style: figure.Points, Label: p.Label, Color: p.Color, X: p.X, Y: p.Y, Errors: p.Errors}
		values.Series = append(values.Series, points)
		points.Y, points.Errors, points.Label = less(p.Y, p.Fitted), nil, ""
		if scaled {
			floats.Div(points.Y, p.Noise)
		}
		residuals.Series, lines = append(residuals.Series, points), append(lines, p.line())
	}
	if lines != nil {
		lines[0].Label = "fit"
	}
	values.Series = append(values.Series, lines...)
	return stack{values, residuals}
}

// spansDecades reports whether a linear axis would crowd most rows into its first tenth.
func (d measured) spansDecades() bool {
	x := d.Parts[0].X
	low, high := figure.Extent(x)
	return low > 0 && 2*floats.Count(func(v float64) bool { return v < high/10 }, x) > len(x)
}

func (p part) line() figure.Series {
	if p.CurveX != nil {
		return figure.Series{Color: figure.Black, X: p.CurveX, Y: p.CurveY}
	}
	x, order := slices.Clone(p.X), make([]int, len(p.X))
	floats.Argsort(x, order)
	return figure.Series{Color: figure.Black, X: x, Y: pick(p.Fitted, order)}
}
