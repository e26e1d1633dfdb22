package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holode/holode/internal/figure"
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
		Args: atMost(0),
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
	var missed []string
	rows := sheet{{"study", "check", "deviation", "limit", "ok"}}
	r.line("study", "check\tdeviation\tlimit\tresult")
	for _, c := range result.Checks {
		verdict := "ok"
		if !c.OK() {
			verdict, missed = "MISS", append(missed, c.Name)
		}
		r.line(c.Study, "%s\t%.2g\t%.2g\t%s", c.Name, c.Value, c.Limit, verdict)
		rows = append(rows, []any{c.Study, c.Name, c.Value, c.Limit, c.OK()})
	}
	r.line("passed", "%d of %d", len(result.Checks)-len(missed), len(result.Checks))
	r.set("checks", rows.objects())
	var verdict error
	if len(missed) > 0 {
		verdict = fmt.Errorf("%d of %d checks missed, first %q", len(missed), len(result.Checks), missed[0])
	}
	return r.finish(cmd, verdict, slices.Concat([]file{rows.file("checks")},
		r.curveFiles("orders", result.Orders), r.curveFiles("work", result.Work), r.curveFiles("layers", result.Layers))...)
}

// curveFiles returns the table and the plot of curves that share a unit of work.
func (r *report) curveFiles(name string, curves []verify.Curve) []file {
	rows := sheet{{"problem", "curve", curves[0].Unit, "error"}}
	fig := figure.Figure{Name: name, Columns: 2}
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
	return append([]file{rows.file(name)}, r.plotFiles(fig)...)
}
