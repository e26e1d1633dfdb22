package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/verify"
)

func reproduceBTZ() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "btz",
		Short: "Repeat the experiments of the BTZ paper",
		Long: `Repeat the experiments of Yaraie, Ghaffarnejad and Farsam, arXiv:2108.07161: nine
layers learn R from 1000 + 1000 labelled points, for w = 0, -1/2 and -3/4.

It runs the recipe as printed (m² = λ = -1, 50,000 epochs) with its scans over Q
and P, the nearest recipe that recovers R (λ = +1, the mean loss, a thousandth
of E_reg, 10,000 epochs), both again without E_reg, and the default fit. It takes
about two minutes on two cores.`,
		Example: `  holode reproduce btz --out out
  holode reproduce btz --w -0.5 --epochs 1000 --printed`,
		Args: noArgs,
	}
	var set verify.BTZSettings
	var w list
	cmd.Flags().Var(&w, "w", "the state parameters, a `LIST` (default 0,-0.5,-0.75)")
	define(cmd, &set.Epochs, parseCount, "epochs", "train every recipe for `N` epochs")
	cmd.Flags().BoolVar(&set.Printed, "printed", false, "make the data with R as Eq. 3.12 prints it, not that of the metric")
	define(cmd, &set.Seed, parseSeed, "seed", "seed `N` of the data and the trainings")
	r := newReport(cmd, "table.csv, weights.csv, and the plots data, metric, rates and learning,")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		const maxW = 12
		if len(w) > maxW {
			return fmt.Errorf("--w has %d values, past the limit of %d", len(w), maxW)
		}
		bar := invocationOf(cmd)
		set.W, set.Progress = w, func(done, total int) { bar.show("%d of %d runs done", done, total) }
		results, verdict := verify.ReproduceBTZ(cmd.Context(), &set)
		if results == nil {
			return verdict
		}
		plot := func(name string, columns int, panels func(verify.BTZResult) []figure.Panel) file {
			return r.plotFile(name, func() figure.Figure {
				fig := figure.Figure{Columns: columns}
				for _, b := range results {
					for _, p := range panels(b) {
						p.Title = strings.TrimSuffix(fmt.Sprintf("w = %v, %s", b.W, p.Title), ", ")
						fig.Panels = append(fig.Panels, p)
					}
				}
				return fig
			})
		}
		return r.finish(cmd, verdict, append(r.btzTables(results),
			plot("data", 0, func(b verify.BTZResult) []figure.Panel { return []figure.Panel{samplePanel(b.Samples)} }),
			plot("metric", 3, btzWeightPanels), plot("rates", 2, btzRatePanels), plot("learning", 4, btzLearningPanels))...)
	}
	return cmd
}

// btzTables adds the runs to the summary, and returns them and their weights as files.
func (r *report) btzTables(results []verify.BTZResult) []file {
	runs := sheet{{"w", "method", "variant", "lambda", "accuracy", "mre", "problem"}}
	weights := sheet{{"w", "method", "variant", "z", "R", "R_true"}}
	for _, b := range results {
		r.line(fmt.Sprint("w = ", b.W), "accuracy\tMRE")
		for _, run := range b.Runs {
			label := "  " + strings.TrimSuffix(run.Method+", "+run.Variant, ", ")
			runs = append(runs, []any{b.W, run.Method, run.Variant, run.Lambda, run.Accuracy, run.MRE, run.Problem})
			if math.IsNaN(run.MRE) {
				r.line(label, "-\t%s", run.Problem)
			} else {
				r.line(label, "%.1f%%\t%.2f%%", 100*run.Accuracy, 100*run.MRE)
			}
			for n, weight := range run.Weights {
				weights = append(weights, []any{b.W, run.Method, run.Variant, b.Nodes[n], weight, b.Truth[n]})
			}
		}
	}
	r.set("results", runs.objects())
	return []file{runs.file("table"), weights.file("weights")}
}

// btzWeightPanels shows what each method learns, and its variants.
func btzWeightPanels(b verify.BTZResult) (panels []figure.Panel) {
	for _, method := range []string{verify.AsPrinted, verify.Nearest, verify.OurFit} {
		p := figure.Panel{Title: method, X: figure.Axis{Label: "z"}, Y: figure.Axis{Label: "R(z)"}}
		p.Series = []figure.Series{{Label: "true", Color: figure.Black, X: b.Nodes, Y: b.Truth}}
		for _, run := range b.Runs {
			if run.Method == method && run.Weights != nil {
				label := strings.TrimSuffix("learned, "+run.Variant, ", ")
				p.Series = append(p.Series, figure.Series{Style: figure.Points, Label: label, Color: figure.Color(len(p.Series) - 1), X: b.Nodes, Y: run.Weights})
			}
		}
		panels = append(panels, p)
	}
	return panels
}

func btzRatePanels(b verify.BTZResult) []figure.Panel {
	panel := func(method string, loss []float64) figure.Panel {
		return figure.Panel{Title: method, X: figure.Axis{Label: "learning rate", Log: true}, Y: figure.Axis{Label: "loss"}, Series: []figure.Series{{X: b.Rates, Y: loss}}}
	}
	return []figure.Panel{panel(verify.AsPrinted, b.PrintedLoss), panel(verify.Nearest, b.NearestLoss)}
}

func btzLearningPanels(b verify.BTZResult) (panels []figure.Panel) {
	for _, method := range []string{verify.AsPrinted, verify.Nearest} {
		run := b.Runs[slices.IndexFunc(b.Runs, func(run verify.BTZRun) bool { return run.Method == method })]
		panels = append(panels, learningPanels(method, run.History)...)
	}
	return panels
}

func samplePanel(samples []scalar.Sample) figure.Panel {
	p := figure.Panel{X: figure.Axis{Label: "φ"}, Y: figure.Axis{Label: "π"}}
	p.Series = []figure.Series{{Style: figure.Points, Label: "fails (1)", Color: figure.Orange}, {Style: figure.Points, Label: "passes (0)"}}
	for _, sample := range samples {
		s := &p.Series[1-sample.Label]
		s.X, s.Y = append(s.X, sample.Phi), append(s.Y, sample.Pi)
	}
	return p
}
