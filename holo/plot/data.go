package plot

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/figure"
)

const (
	smoothPoints = 200 // on a fitted curve
	mostColours  = 6   // of groups in one panel
	mostGroups   = 24  // that each get a fitted curve
)

// A set is one table of a fit, drawn against the input that has the most values.
type set struct {
	observable.Data
	result *observable.Result
	index  int // among the result's Sets
	axis   int // among the inputs
	groups []group
}

// A group is the rows that differ only along the axis.
type group struct {
	label string
	rows  []int
}

func distinct(values []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func newSet(r *observable.Result, k int) set {
	s := set{Data: r.Sets[k], result: r, index: k}
	most := 0
	for a, in := range s.Inputs {
		if n := len(distinct(in.Values)); n > most {
			s.axis, most = a, n
		}
	}
	for i := range s.Len() {
		var others []string
		for a, in := range s.Inputs {
			if a != s.axis {
				others = append(others, fmt.Sprintf("%s = %g", s.Observable.Inputs[a].Label(), in.Values[i]))
			}
		}
		label := strings.Join(others, ", ")
		g := slices.IndexFunc(s.groups, func(g group) bool { return g.label == label })
		if g < 0 && len(s.groups) <= mostGroups {
			s.groups = append(s.groups, group{label: label})
		}
		if g < 0 { // past mostGroups, the last one takes the rest
			g = len(s.groups) - 1
		}
		s.groups[g].rows = append(s.groups[g].rows, i)
	}
	return s
}

// panels returns one for each output or, if there are several groups, for each column.
func (s set) panels(ctx context.Context) (panels []measured) {
	o, x := s.Observable, make([][]float64, len(s.groups))
	fitted := make([][][]float64, len(s.groups))
	for i, g := range s.groups {
		x[i], fitted[i] = s.smooth(ctx, g)
	}
	last := -1
	for k, c := range o.Columns() {
		if !slices.ContainsFunc(s.Columns[k].Values, func(v float64) bool { return !math.IsNaN(v) }) {
			continue
		}
		symbol := c.Symbol
		if len(s.groups) == 1 {
			symbol = o.Outputs[c.Output].Label()
		}
		if len(s.groups) > 1 || c.Output != last {
			panels, last = append(panels, measured{XLabel: o.Inputs[s.axis].Label(), YLabel: symbol}), c.Output
		}
		panel := &panels[len(panels)-1]
		for i, g := range s.groups {
			p := s.part(k, g.rows)
			p.Color = figure.Color(len(panel.Parts))
			switch {
			case len(s.groups) > mostColours:
				p.Color = figure.Blue
			case len(s.groups) > 1:
				p.Label = g.label
			default:
				p.Label = c.Symbol
			}
			if fitted[i] != nil {
				p.CurveX, p.CurveY = x[i], fitted[i][k]
			}
			panel.Parts = append(panel.Parts, p)
		}
	}
	return panels
}

// part returns some rows of column k. Samples are shown by their means.
func (s set) part(k int, rows []int) part {
	report, x := s.result.Data[s.index], s.Inputs[s.axis].Values
	p := part{X: pick(x, rows), Y: pick(s.Columns[k].Values, rows), Errors: pick(s.Columns[k].Errors, rows), Fitted: pick(report.Fitted[k], rows)}
	if report.Errors != nil {
		p.Noise = pick(report.Errors[k], rows)
	}
	if s.Sampling != "" || s.Covariance != nil {
		p.Errors = p.Noise
	}
	if s.Sampling != "" {
		p.Y = means(p.X, p.Y)
	}
	return p
}

// pick returns some rows of a column, or nil if there is none.
func pick(column []float64, rows []int) []float64 {
	if column == nil {
		return nil
	}
	picked := make([]float64, len(rows))
	for i, row := range rows {
		picked[i] = column[row]
	}
	return picked
}

// means returns, for each row, the mean of y over those with the same x.
func means(x, y []float64) []float64 {
	sums, counts := map[float64]float64{}, map[float64]float64{}
	for i, v := range y {
		if !math.IsNaN(v) {
			sums[x[i]] += v
			counts[x[i]]++
		}
	}
	averaged := make([]float64, len(y))
	for i := range y {
		averaged[i] = sums[x[i]] / counts[x[i]]
	}
	return averaged
}

// smooth returns the fit's columns on a fine grid through a group. They are nil
// where the fit at the rows themselves has to serve: if these are many, or count
// something, or the model cannot be solved between them.
func (s set) smooth(ctx context.Context, g group) (x []float64, columns [][]float64) {
	if len(s.groups) > mostGroups {
		return []float64{}, make([][]float64, len(s.Columns)) // no line at all
	}
	known := distinct(pick(s.Inputs[s.axis].Values, g.rows))
	if len(known) >= smoothPoints || counts(known) {
		return nil, nil
	}
	x = slices.DeleteFunc(fine(known), func(v float64) bool { return v == 0 }) // where a pole may be
	var rows []float64
	for _, v := range x {
		for _, in := range s.Inputs {
			rows = append(rows, in.Values[g.rows[0]])
		}
		rows[len(rows)-len(s.Inputs)+s.axis] = v
	}
	columns, err := s.result.Solve(ctx, s.index, rows)
	if err != nil {
		return nil, nil
	}
	return x, columns
}

// counts reports whether rising values are whole numbers with few gaps, as those of modes are.
func counts(values []float64) bool {
	whole := !slices.ContainsFunc(values, func(v float64) bool { return v != math.Round(v) })
	return whole && values[len(values)-1]-values[0] < 2*float64(len(values))
}

// fine returns about smoothPoints that include the rising known ones, and some between each two.
func fine(known []float64) (x []float64) {
	for i := 1; i < len(known); i++ {
		share := (known[i] - known[i-1]) / (known[len(known)-1] - known[0])
		x = append(x, floats.Span(make([]float64, max(2, int(math.Ceil(smoothPoints*share)))+1), known[i-1], known[i])...)
	}
	return slices.Compact(x)
}
