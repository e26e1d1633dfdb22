package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/verify"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the solvers and the flows against known answers",
		Long: `Check each method's order, its accuracy on standard problems, and the flows'
closed forms, derivatives and layered networks. Each row shows a deviation and
the most that it may be. The exit status is not zero if any is too large.`,
		Example: `  holode verify
  holode verify --out out`,
		Args: noArgs,
	}
	r := newReport(cmd, "checks.csv, and tables and plots of orders, work and layers,")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := verify.Suite(cmd.Context())
		if err != nil {
			return err
		}
		return r.finishChecks(cmd, result)
	}
	return cmd
}

func (r *report) finishChecks(cmd *cobra.Command, result *verify.Report) error {
	type jsonCheck struct {
		Study string `json:"study"`
		Name  string `json:"check"`
		Value number `json:"deviation"`
		Limit number `json:"limit"`
		OK    bool   `json:"ok"`
	}
	var checks []jsonCheck
	var missed []string
	rows := [][]any{{"study", "check", "deviation", "limit", "ok"}}
	r.line("study", "check\tdeviation\tlimit\tresult")
	for _, c := range result.Checks {
		verdict := "ok"
		if !c.OK() {
			verdict, missed = "MISS", append(missed, c.Name)
		}
		r.line(c.Study, "%s\t%.2g\t%.2g\t%s", c.Name, c.Value, c.Limit, verdict)
		checks = append(checks, jsonCheck{c.Study, c.Name, number(c.Value), number(c.Limit), c.OK()})
		rows = append(rows, []any{c.Study, c.Name, c.Value, c.Limit, c.OK()})
	}
	r.line("passed", "%d of %d", len(checks)-len(missed), len(checks))
	r.set("checks", checks)
	var verdict error
	if len(missed) > 0 {
		verdict = fmt.Errorf("%d of %d checks missed, first %q", len(missed), len(checks), missed[0])
	}
	return r.finish(cmd, verdict, slices.Concat([]file{textFile("checks", rows)},
		r.curveFiles("orders", result.Orders), r.curveFiles("work", result.Work), r.curveFiles("layers", result.Layers))...)
}

// curveFiles returns the table and the plot of curves that share a unit of work.
func (r *report) curveFiles(name string, curves []verify.Curve) []file {
	rows := [][]any{{"problem", "curve", curves[0].Unit, "error"}}
	fig := figure.Figure{Columns: 2}
	for _, c := range curves {
		for i, work := range c.Work {
			rows = append(rows, []any{c.Title, c.Label, work, c.Errors[i]})
		}
		i := slices.IndexFunc(fig.Panels, func(p figure.Panel) bool { return p.Title == c.Title })
		if i < 0 {
			i = len(fig.Panels)
			fig.Panels = append(fig.Panels, figure.Panel{
				Title: c.Title,
				X:     figure.Axis{Label: c.Unit, Log: true},
				Y:     figure.Axis{Label: "relative error", Log: true},
			})
		}
		p := &fig.Panels[i]
		s := figure.Series{Label: c.Label, Color: figure.Color(len(p.Series)), X: c.Work, Y: c.Errors}
		if s.Color > figure.Grey { // the palette repeats
			s.Style = figure.Dashed
		}
		p.Series = append(p.Series, s)
	}
	return []file{textFile(name, rows), r.plotFile(name, func() figure.Figure { return fig })}
}

// textFile is the table NAME.csv, for rows that hold text as well as numbers.
func textFile(name string, rows [][]any) file {
	return func() (output.File, error) {
		records := make([][]string, len(rows))
		for i, row := range rows {
			for _, cell := range row {
				records[i] = append(records[i], fmt.Sprint(cell))
			}
		}
		var b bytes.Buffer
		err := csv.NewWriter(&b).WriteAll(records)
		return output.File{Name: name + ".csv", Data: b.Bytes()}, err
	}
}
