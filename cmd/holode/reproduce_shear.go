package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/internal/reproduce"
)

func reproduceShear() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shear",
		Short: "Repeat the experiments of the shear-viscosity paper",
		Long: `Repeat Table S.1 and Figs. 2 and 3 of Yan, Wu, Ge and Tian, arXiv:2004.12112:
five metrics, each learned from 2000 points on the bands A (0, 1], B (0.99, 1]
and C (0.01, 0.02]. Beside the paper's figure stand three measured now: its own
recipe, the default fit with its ten layers, and the default continuous fit.
Further rows delete points at random, move to high frequencies, and give ten
layers exact data. It takes about a minute on two cores.`,
		Example: `  holode reproduce shear --out out
  holode reproduce shear --metric rn:q=2 --band B --starts 1`,
		Args: atMost(0),
	}
	var set reproduce.ShearSettings
	var metric, band string
	table := reproduce.ShearTable()
	metrics, bands := []string{"all"}, []string{"all", "A", "B", "C"}
	for _, c := range table {
		metrics = append(metrics, c.Metric)
	}
	choiceVar(cmd, &metric, "metric", "run only this metric's rows of the table", slices.Compact(metrics)...)
	choiceVar(cmd, &band, "band", "run only this band's rows of the table", bands...)
	cmd.Flags().BoolVar(&set.Scan, "scan", false, "scan for c1 and c2 from the table's, which takes fifty times as long")
	define(cmd, &set.Starts, parseCount, "starts", "keep the best of `N` random starts of the recipe (default 5)")
	define(cmd, &set.Seed, parseSeed, "seed", "seed `N` of the recipe and of the deleted points")
	r := newReport(cmd, "table.csv, and the plots fig2, fig3 and exact,")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cases := slices.DeleteFunc(slices.Clone(table), func(c reproduce.ShearCase) bool {
			return metric != "all" && c.Metric != metric || band != "all" && c.Band.Name != band
		})
		if len(cases) == len(table) {
			cases = append(cases, reproduce.ShearVariations()...)
		}
		bar := invocationOf(cmd)
		set.Progress = func(done, total int) { bar.show("%d of %d cases done", done, total) }
		set.Progress(0, len(cases))
		results, verdict := reproduce.Shear(cmd.Context(), cases, set)
		if len(results) == 0 {
			return verdict
		}
		figures, err := reproduce.ShearFigures(context.WithoutCancel(cmd.Context()), results)
		if err != nil {
			return err
		}
		r.shearTable(results)
		verdict = cmp.Or(verdict, shearFailure(results))
		rows := shearRows(results)
		r.set("results", rows.objects())
		return r.finish(cmd, verdict, append([]file{rows.file("table")}, r.plotFiles(figures...)...)...)
	}
	return cmd
}

// shearFailure reports the first method that gave no metric at all for a case of
// the paper's table. Some of the variations are there to show layers that overflow.
func shearFailure(results []reproduce.ShearResult) error {
	for _, result := range results {
		for i, s := range result.Scores {
			if s.Learned == nil && s.Problem != "" && result.InTable() {
				return fmt.Errorf("%s: %s: %s", result.Label(), reproduce.Methods[i], s.Problem)
			}
		}
	}
	return nil
}

// shearTable adds a block of text for each measure, and what went wrong.
func (r *report) shearTable(results []reproduce.ShearResult) {
	for _, m := range reproduce.Measures {
		r.line(m.Name, "%s", strings.Join(reproduce.Methods[:], "\t"))
		for _, result := range results {
			var cells []string
			for _, s := range result.Scores {
				cell := "-"
				if v := m.Of(s); !math.IsNaN(v) {
					cell = fmt.Sprintf("%.1e", v)
				}
				cells = append(cells, cell)
			}
			r.line("  "+result.Label(), "%s", strings.Join(cells, "\t"))
		}
		r.line("", "")
	}
	for _, result := range results {
		for i, s := range result.Scores {
			if s.Problem != "" {
				r.line(result.Label(), "%s: %s", reproduce.Methods[i], s.Problem)
			}
		}
	}
}

// shearRows returns a row for each case and method.
func shearRows(results []reproduce.ShearResult) sheet {
	rows := sheet{{"metric", "band", "from", "to", "deleted", "exact_data", "method", "c1", "c2", "loss", "metric_mre", "data_mre", "problem"}}
	for _, c := range results {
		for i, s := range c.Scores {
			if math.IsNaN(s.Loss) && s.Problem == "" {
				continue
			}
			rows = append(rows, []any{c.Metric, c.Band.Name, c.Band.From, c.Band.To, c.Deleted, c.Exact, reproduce.Methods[i], s.C1, s.C2, s.Loss, s.MetricError, s.DataError, s.Problem})
		}
	}
	return rows
}
