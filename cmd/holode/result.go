package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/plot"
	"github.com/holode/holode/internal/export"
	"github.com/holode/holode/internal/output"
)

// This file turns the result of a fit into its summary and its files.

// numbered returns the JSON key for table k. The first has the plain keys.
func numbered(key string, k int) string {
	if k == 0 {
		return key
	}
	return fmt.Sprint(key, "_", k+1)
}

// open starts the summary with what was assumed, and how the tables were read.
func (r *report) open(res *observable.Result) {
	a := res.Assumed()
	r.line("assumed dimension", "%s", a.Dimension)
	r.line("assumed equation", "%s", a.Equation)
	r.line("assumed unit", "%s", a.Unit)
	r.line("assumed errors", "%s", a.Errors)
	r.set("assumed", a)
	for k, d := range res.Sets {
		text := fmt.Sprintf("%d rows of %s", d.Len(), strings.Join(d.Found, ", "))
		if len(res.Sets) > 1 {
			text += " in " + d.Name
		}
		if len(d.Ignored) > 0 {
			text += fmt.Sprintf(" (ignored: %q)", d.Ignored)
		}
		r.line("data", "%s", text)
		r.set(numbered("rows", k), d.Len())
		r.set(numbered("columns", k), d.Found)
		r.set(numbered("ignored_columns", k), append([]string{}, d.Ignored...))
		if d.Observable.Name != res.Sets[0].Observable.Name {
			r.set(d.Observable.Name+"_rows", d.Len())
		}
	}
}

// describe adds to the summary how a fit went, the numbers that it learned, and its rivals.
func (r *report) describe(res *observable.Result) {
	for k, d := range res.Data {
		r.line("residual", "%.2g rms (%.2g relative); noise from %s", d.Residual, d.Relative, d.Noise)
		r.set(numbered("residual", k), d.Residual)
		r.set(numbered("relative_residual", k), d.Relative)
		r.set(numbered("noise", k), d.Noise)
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

	rivals := []any{}
	for _, rival := range res.Rivals {
		if res.Verdict == "" {
			r.line("rival", "%s explains the data too (odds %.2g to 1); if so, %s", rival.Name, math.Exp(rival.LogOdds), rival.Advice)
		}
		rivals = append(rivals, map[string]any{"name": rival.Name, "log_odds": forJSON(rival.LogOdds), "advice": rival.Advice})
	}
	r.set("rivals", rivals)

	numbers := map[string]any{}
	for _, name := range res.Numbers() {
		e, remark := res.Scalar(name), ""
		if slices.Contains(res.Undetermined, name) {
			remark = " (not separately determined)"
		}
		r.line(name, "%v%s", e, remark)
		numbers[name] = forJSON(e)
		if res.Source == "" { // a user's names could be any of the other keys
			r.set(name, e)
		}
	}
	r.set("numbers", numbers)
	r.set("undetermined", append([]string{}, res.Undetermined...))
}

// conclude adds what follows from a result to the summary, and finishes the report.
func (r *report) conclude(cmd *cobra.Command, res *observable.Result, verdict error) error {
	ctx := cmd.Context()
	if verdict != nil { // which may be that it was interrupted
		ctx, res.Verdict = context.WithoutCancel(ctx), explain(verdict)
	}
	findings, err := res.Findings(ctx)
	if err != nil {
		return err
	}
	var profiles []observable.Profile
	if r.dir != "" {
		profiles, err = res.Profiles()
	}
	if err != nil {
		return err
	}
	for _, f := range findings {
		if f.Label != "" {
			r.line(f.Label, "%s", f.Text)
		}
		if f.Key != "" {
			r.set(f.Key, f.Value)
		}
		if f.Profile != nil {
			profiles = append(profiles, *f.Profile)
		}
	}
	picture := func() (output.File, error) {
		var b bytes.Buffer
		err := plot.Fit(ctx, &b, res, &r.picture)
		return output.File{Name: "fit." + r.picture.Format, Data: b.Bytes()}, err
	}
	return r.finish(cmd, verdict, append(profileFiles(profiles), modelFile(res), picture)...)
}

// profileFiles returns the tables of the curves. Those of one table share their points.
func profileFiles(profiles []observable.Profile) (files []file) {
	tables := map[string][]observable.Profile{}
	for _, p := range profiles {
		name := p.Table()
		if tables[name] == nil {
			files = append(files, func() (output.File, error) {
				return output.File{Name: name + ".csv", Data: output.CSV(export.Columns(tables[name]...)...)}, nil
			})
		}
		tables[name] = append(tables[name], p)
	}
	return files
}

func modelFile(res *observable.Result) file {
	return func() (output.File, error) {
		m, err := res.Storable()
		if err != nil {
			return output.File{}, err
		}
		data, err := json.MarshalIndent(m, "", "  ")
		return output.File{Name: "model.json", Data: append(data, '\n')}, err
	}
}

// trained returns the result of a paper's training, which has no bands.
func trained(m *holo.Model, sets []observable.Data, reports ...holo.Report) *observable.Result {
	m.Observable = sets[0].Observable.Name
	return &observable.Result{Result: &holo.Result{Model: m, Data: reports}, Sets: sets, Bare: true}
}
