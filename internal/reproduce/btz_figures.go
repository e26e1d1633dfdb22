package reproduce

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/internal/figure"
)

// BTZFigures returns those of the data, the learned weights, the rate test and the
// learning curves.
func BTZFigures(results []BTZResult) []figure.Figure {
	draw := func(name string, columns int, panels func(BTZResult) []figure.Panel) figure.Figure {
		fig := figure.Figure{Name: name, Columns: columns}
		for _, b := range results {
			for _, p := range panels(b) {
				p.Title = join(fmt.Sprint("w = ", b.W), p.Title)
				fig.Panels = append(fig.Panels, p)
			}
		}
		return fig
	}
	return []figure.Figure{
		draw("data", 0, BTZResult.samplePanels),
		draw("metric", 3, BTZResult.weightPanels),
		draw("rates", 2, BTZResult.ratePanels),
		draw("learning", 4, BTZResult.learningPanels),
	}
}

// join puts a detail, which may be empty, after a label.
func join(label, detail string) string { return strings.TrimSuffix(label+", "+detail, ", ") }

// Label names the run.
func (run BTZRun) Label() string { return join(run.Method, run.Variant) }

func (b BTZResult) samplePanels() []figure.Panel {
	p := figure.Panel{X: figure.Axis{Label: "φ"}, Y: figure.Axis{Label: "π"}}
	p.Series = []figure.Series{{Style: figure.Points, Label: "fails (1)", Color: figure.Orange}, {Style: figure.Points, Label: "passes (0)"}}
	for _, sample := range b.Samples {
		s := &p.Series[1-sample.Label]
		s.X, s.Y = append(s.X, sample.Phi), append(s.Y, sample.Pi)
	}
	return []figure.Panel{p}
}

// weightPanels shows what each method learns, and its variants.
func (b BTZResult) weightPanels() (panels []figure.Panel) {
	for _, method := range []string{AsPrinted, Nearest, OurFit} {
		p := figure.Panel{Title: method, X: figure.Axis{Label: "z"}, Y: figure.Axis{Label: "R(z)"}}
		p.Series = []figure.Series{{Label: "true", Color: figure.Black, X: b.Nodes, Y: b.Truth}}
		for _, run := range b.Runs {
			if run.Method == method && run.Weights != nil {
				p.Series = append(p.Series, figure.Series{Style: figure.Points, Label: join("learned", run.Variant), Color: figure.Color(len(p.Series) - 1), X: b.Nodes, Y: run.Weights})
			}
		}
		panels = append(panels, p)
	}
	return panels
}

func (b BTZResult) ratePanels() (panels []figure.Panel) {
	for _, method := range []string{AsPrinted, Nearest} {
		panels = append(panels, figure.Panel{
			Title: method, X: figure.Axis{Label: "learning rate", Log: true}, Y: figure.Axis{Label: "loss"},
			Series: []figure.Series{{X: b.Rates, Y: b.Loss[method]}},
		})
	}
	return panels
}

func (b BTZResult) learningPanels() (panels []figure.Panel) {
	for _, method := range []string{AsPrinted, Nearest} {
		run := b.Runs[slices.IndexFunc(b.Runs, func(run BTZRun) bool { return run.Method == method })]
		panels = append(panels,
			run.learningPanel("loss", func(s scalar.Score) float64 { return s.Loss }),
			run.learningPanel("accuracy", func(s scalar.Score) float64 { return s.Accuracy }))
	}
	return panels
}

func (run BTZRun) learningPanel(label string, of func(scalar.Score) float64) figure.Panel {
	var epochs, validation, training []float64
	for _, e := range run.History {
		epochs, validation, training = append(epochs, float64(e.Number)), append(validation, of(e.Validation)), append(training, of(e.Train))
	}
	return figure.Panel{Title: run.Method, X: figure.Axis{Label: "epoch"}, Y: figure.Axis{Label: label}, Series: []figure.Series{
		{Label: "validation", Color: figure.Orange, X: epochs, Y: validation},
		{Label: "training", X: epochs, Y: training},
	}}
}
