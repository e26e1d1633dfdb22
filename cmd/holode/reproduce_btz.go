package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/holode/holode/internal/reproduce"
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
		Args: atMost(0),
	}
	var set reproduce.BTZSettings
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
		results, verdict := reproduce.BTZ(cmd.Context(), set)
		if results == nil {
			return verdict
		}
		return r.finish(cmd, verdict, append(r.btzTables(results), r.plotFiles(reproduce.BTZFigures(results)...)...)...)
	}
	return cmd
}

// btzTables adds the runs to the summary, and returns them and their weights as files.
func (r *report) btzTables(results []reproduce.BTZResult) []file {
	runs := sheet{{"w", "method", "variant", "lambda", "accuracy", "mre", "problem"}}
	weights := sheet{{"w", "method", "variant", "z", "R", "R_true"}}
	for _, b := range results {
		r.line(fmt.Sprint("w = ", b.W), "accuracy\tMRE")
		for _, run := range b.Runs {
			label := "  " + run.Label()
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
