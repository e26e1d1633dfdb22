package main

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/verify"
)

// shearFigures returns the paper's Figs. 2 and 3 for the metrics of the results,
// and what ten layers learn from exact data.
func (r *report) shearFigures(ctx context.Context, results []verify.ShearResult) []file {
	var metrics []string
	var table, exact []verify.ShearResult
	for _, c := range results {
		if !slices.Contains(metrics, c.Metric) {
			metrics = append(metrics, c.Metric)
		}
		if c.Exact {
			exact = append(exact, c)
		} else if !math.IsNaN(c.Paper.Loss) {
			table = append(table, c)
		}
	}
	files := []file{
		func() (output.File, error) {
			fig, err := viscosityFigure(context.WithoutCancel(ctx), metrics)
			if err != nil {
				return output.File{}, err
			}
			return r.plotFile("fig2", func() figure.Figure { return fig })()
		},
		r.plotFile("fig3", func() figure.Figure { return performanceFigure(metrics, table) }),
	}
	if exact != nil {
		files = append(files, r.plotFile("exact", func() figure.Figure {
			return figure.Figure{Panels: []figure.Panel{weightsPanel("Ten layers fitted to exact data", metrics, exact, "layered")}}
		}))
	}
	return files
}

// viscosityFigure compares the continuous flow with the ten layers.
func viscosityFigure(ctx context.Context, metrics []string) (figure.Figure, error) {
	const title = "Continuous flow (lines) and ten layers (markers)"
	re := figure.Panel{Title: title, X: figure.Axis{Label: "ω"}, Y: figure.Axis{Label: "Re η"}}
	im := figure.Panel{Title: title, X: re.X, Y: figure.Axis{Label: "Im η"}}
	for i, name := range metrics {
		f, err := metricfn.Named(name)
		if err != nil {
			return figure.Figure{}, err
		}
		for _, layers := range []int{0, shear.PaperLayers} {
			s := figure.Series{Color: figure.Color(i), X: span(0, 1, 101)}
			if layers > 0 {
				s.Style, s.X, s.Label = figure.Points, span(0, 1, 11), name
			}
			eta, err := shear.Solve(ctx, f, s.X, &shear.Settings{Layers: layers})
			if err != nil {
				return figure.Figure{}, err
			}
			s.Y = cmplxs.Real(make([]float64, len(eta)), eta)
			re.Series = append(re.Series, s)
			s.Y = cmplxs.Imag(make([]float64, len(eta)), eta)
			im.Series = append(im.Series, s)
		}
	}
	return figure.Figure{Panels: []figure.Panel{re, im}}, nil
}

// performanceFigure shows the weights learned on band A, and the errors on B and C.
func performanceFigure(metrics []string, table []verify.ShearResult) figure.Figure {
	fig := figure.Figure{Columns: 2}
	for _, band := range []string{"A", "B", "C"} {
		rows := slices.DeleteFunc(slices.Clone(table), func(c verify.ShearResult) bool { return c.Band.Name != band })
		switch {
		case len(rows) == 0:
		case band == "A":
			fig.Panels = append(fig.Panels,
				weightsPanel("Band A: the paper's recipe", metrics, rows, "recipe"),
				weightsPanel("Band A: the default layered fit", metrics, rows, "layered"))
		default:
			for _, m := range shearMeasures[1:] {
				fig.Panels = append(fig.Panels, barsPanel("Band "+band, m.name, rows, m.of))
			}
		}
	}
	return fig
}

// weightsPanel draws the true metrics, and one method's weights on them.
func weightsPanel(title string, metrics []string, rows []verify.ShearResult, method string) figure.Panel {
	p := figure.Panel{Title: title, X: figure.Axis{Label: "z"}, Y: figure.Axis{Label: "f: true (lines) and learned (markers)"}}
	for _, c := range rows {
		truth, err := metricfn.Named(c.Metric)
		weights, ok := shearScores(c)[slices.Index(shearMethods, method)].Learned.(*metricfn.Layers)
		if err != nil || !ok {
			continue
		}
		line := figure.Series{Color: figure.Color(slices.Index(metrics, c.Metric)), X: span(0, 1, 101)}
		for _, z := range line.X {
			line.Y = append(line.Y, truth.At(z))
		}
		p.Series = append(p.Series, line,
			figure.Series{Style: figure.Points, Label: c.Metric, Color: line.Color, X: weights.Nodes(), Y: weights.Params()})
	}
	return p
}

// barsPanel draws a group of bars for each metric, with one for each method.
func barsPanel(title, measure string, rows []verify.ShearResult, of func(verify.Score) float64) figure.Panel {
	p := figure.Panel{
		Title: title,
		X:     figure.Axis{Label: "metric, in the order of the table"},
		Y:     figure.Axis{Label: measure, Log: true, Min: 1e-17, Max: 1e6}, // with room for the legend
	}
	for k, method := range shearMethods {
		bars := figure.Series{Style: figure.Bars, Label: method, Color: figure.Color(k)}
		for i, c := range rows {
			for slot, s := range shearScores(c) { // an empty slot keeps the bars narrow
				height := math.NaN()
				if slot == k {
					height = of(s)
				}
				bars.X, bars.Y = append(bars.X, float64(i+1)+(float64(slot)-1.5)/5), append(bars.Y, height)
			}
		}
		p.Series = append(p.Series, bars)
	}
	return p
}
