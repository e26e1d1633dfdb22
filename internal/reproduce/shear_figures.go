package reproduce

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/metricfn"
)

// ShearFigures returns the paper's Figs. 2 and 3 for the metrics of the results, and
// what ten layers learn from exact data.
func ShearFigures(ctx context.Context, results []ShearResult) ([]figure.Figure, error) {
	var metrics []string
	var table, exact []ShearResult
	for _, r := range results {
		if !slices.Contains(metrics, r.Metric) {
			metrics = append(metrics, r.Metric)
		}
		if r.Exact {
			exact = append(exact, r)
		} else if r.InTable() {
			table = append(table, r)
		}
	}
	viscosity, err := viscosityFigure(ctx, metrics)
	if err != nil {
		return nil, err
	}
	figures := []figure.Figure{viscosity, performanceFigure(metrics, table)}
	if exact != nil {
		figures = append(figures, figure.Figure{Name: "exact", Panels: []figure.Panel{weightsPanel("Ten layers fitted to exact data", metrics, exact, Layered)}})
	}
	return figures, nil
}

// unitSpan returns n even steps from 0 to 1.
func unitSpan(n int) []float64 { return floats.Span(make([]float64, n), 0, 1) }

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
			s := figure.Series{Color: figure.Color(i), X: unitSpan(101)}
			if layers > 0 {
				s.Style, s.X, s.Label = figure.Points, unitSpan(11), name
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
	return figure.Figure{Name: "fig2", Panels: []figure.Panel{re, im}}, nil
}

// performanceFigure shows the weights learned on band A, and the errors on B and C.
func performanceFigure(metrics []string, table []ShearResult) figure.Figure {
	fig := figure.Figure{Name: "fig3", Columns: 2}
	for _, band := range []string{"A", "B", "C"} {
		rows := slices.DeleteFunc(slices.Clone(table), func(c ShearResult) bool { return c.Band.Name != band })
		switch {
		case len(rows) == 0:
		case band == "A":
			fig.Panels = append(fig.Panels,
				weightsPanel("Band A: the paper's recipe", metrics, rows, Recipe),
				weightsPanel("Band A: the default layered fit", metrics, rows, Layered))
		default:
			for _, m := range Measures[1:] {
				fig.Panels = append(fig.Panels, barsPanel("Band "+band, m, rows))
			}
		}
	}
	return fig
}

// weightsPanel draws the true metrics, and one method's weights on them.
func weightsPanel(title string, metrics []string, rows []ShearResult, method Method) figure.Panel {
	p := figure.Panel{Title: title, X: figure.Axis{Label: "z"}, Y: figure.Axis{Label: "f: true (lines) and learned (markers)"}}
	for _, c := range rows {
		truth, err := metricfn.Named(c.Metric)
		weights, ok := c.Scores[method].Learned.(*metricfn.Layers)
		if err != nil || !ok {
			continue
		}
		line := figure.Series{Color: figure.Color(slices.Index(metrics, c.Metric)), X: unitSpan(101)}
		for _, z := range line.X {
			line.Y = append(line.Y, truth.At(z))
		}
		p.Series = append(p.Series, line,
			figure.Series{Style: figure.Points, Label: c.Metric, Color: line.Color, X: weights.Nodes(), Y: weights.Params()})
	}
	return p
}

// barsPanel draws a group of bars for each metric, with one for each method.
func barsPanel(title string, measure Measure, rows []ShearResult) figure.Panel {
	p := figure.Panel{
		Title: title,
		X:     figure.Axis{Label: "metric, in the order of the table"},
		Y:     figure.Axis{Label: measure.Name, Log: true, Min: 1e-17, Max: 1e6}, // with room for the legend
	}
	for k, method := range Methods {
		bars := figure.Series{Style: figure.Bars, Label: method, Color: figure.Color(k), Width: 0.16}
		for i, c := range rows {
			bars.X, bars.Y = append(bars.X, float64(i+1)+(float64(k)-1.5)/5), append(bars.Y, measure.Of(c.Scores[k]))
		}
		p.Series = append(p.Series, bars)
	}
	return p
}
