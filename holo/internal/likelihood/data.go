// Package likelihood says how probable a table is, given predictions for it.
//
// [Prepare] finds a standard error for each value, without any fit. A [Layout]
// turns predictions into residuals in units of those errors, and rotates them so
// that they are independent also under correlated noise. A [Noise] gives their sizes.
package likelihood

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Table holds measurements. Its fields are those of holo.Data.
type Table struct {
	X, Sample             []float64
	Inputs                int
	Columns               []Column
	Covariance            [][]float64
	Sampling              string
	Slack                 float64
	Analytic, Exact, Loss bool
}

// Is reports whether two tables hold the very same measurements, to be read alike.
func (t Table) Is(u Table) bool {
	equal := floats.Same
	return t.Inputs == u.Inputs && t.Sampling == u.Sampling && t.Slack == u.Slack && t.Analytic == u.Analytic && t.Exact == u.Exact && t.Loss == u.Loss &&
		equal(t.X, u.X) && equal(t.Sample, u.Sample) && slices.EqualFunc(t.Covariance, u.Covariance, equal) &&
		slices.EqualFunc(t.Columns, u.Columns, func(a, b Column) bool {
			return a.Pole == b.Pole && a.Unit == b.Unit && equal(a.Values, b.Values) && equal(a.Errors, b.Errors) && equal(a.Steps, b.Steps)
		})
}

// A Column is a holo.Column.
type Column struct {
	Values, Errors, Steps []float64
	Pole                  bool
	Unit                  int
}

// Data are a table made ready for fitting. Its rows are sorted into series, which
// run along one input while the others stay the same. A row that was copied counts
// once, and the samples of a row are one.
type Data struct {
	Table
	Row, Origin []int       // the new row of each old one, and the first old row of each new one
	Measured    []*Measured // the columns that have values

	Count  int     // of the values
	Signal float64 // their norm, in standard errors
	Volume float64 // the part of −2 ln likelihood that no prediction or noise changes

	Given  bool // the table came with errors
	Sparse bool // a column has too few rows to show its noise

	law    law       // of the noise in those columns
	input  int       // along the series
	along  []float64 // its value, by new row
	starts []int     // of each series, and the end of the last
	modes  *modes    // of a covariance
}

// Prepare makes a table ready, whose lengths and values have been checked. The
// layout has one panel for each series.
func Prepare(t Table) (*Layout, error) {
	d := &Data{Table: t}
	d.sort()
	if err := d.measure(); err != nil {
		return nil, err
	}
	var panels []*panel
	for k, hi := range d.starts[1:] {
		panels = append(panels, d.newPanel(d.starts[k], hi, 0))
	}
	return newLayout(d, panels), nil
}

// measure gathers the values of the sorted rows, and finds their errors.
func (d *Data) measure() error {
	for k, c := range d.Columns {
		m := &Measured{Index: k, Rows: make([]int, 0, len(d.Origin))}
		for i, old := range d.Origin {
			if !math.IsNaN(c.Values[old]) {
				m.Rows = append(m.Rows, i)
			}
		}
		old := Gather(d.Origin, m.Rows)
		m.x, m.Column = Gather(d.along, m.Rows), Column{Gather(c.Values, old), Gather(c.Errors, old), Gather(c.Steps, old), c.Pole, c.Unit}
		if len(m.Rows) > 0 {
			d.Measured, d.Count = append(d.Measured, m), d.Count+len(old)
		}
	}
	if d.Sampling != "" || d.Covariance != nil {
		return d.covary()
	}
	d.findErrors()
	return nil
}

func (d *Data) point(old int) []float64 { return d.X[old*d.Inputs:][:d.Inputs] }

// sort lays out the new rows, along the input that has the most distinct values.
func (d *Data) sort() {
	d.Row = make([]int, len(d.X)/d.Inputs)
	for k, most := 0, 0; d.Inputs > 1 && k < d.Inputs; k++ {
		seen := map[float64]bool{}
		for x := range slices.Chunk(d.X, d.Inputs) {
			seen[x[k]] = true
		}
		if len(seen) > most {
			d.input, most = k, len(seen)
		}
	}
	bySeries := func(i, j int) int {
		a, b := d.point(i), d.point(j)
		return cmp.Or(slices.Compare(a[:d.input], b[:d.input]), slices.Compare(a[d.input+1:], b[d.input+1:]))
	}
	// Ties go by a hash of the values, so that the order of the rows changes
	// nothing, and yet repeated measurements do not come out in a smooth order.
	hash := func(v float64) uint64 { return rand.NewPCG(math.Float64bits(v), 0).Uint64() }
	compare := func(i, j int) int {
		order := cmp.Or(bySeries(i, j), cmp.Compare(d.point(i)[d.input], d.point(j)[d.input]))
		for c := 0; order == 0 && d.Sampling == "" && c < len(d.Columns); c++ {
			order = cmp.Compare(hash(d.Columns[c].Values[i]), hash(d.Columns[c].Values[j]))
		}
		return order
	}
	sorted := make([]int, len(d.Row))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(i, j int) int { return cmp.Or(compare(i, j), i-j) })
	d.Origin, d.along = make([]int, 0, len(sorted)), make([]float64, 0, len(sorted))
	for k, i := range sorted {
		if k == 0 || bySeries(sorted[k-1], i) != 0 {
			d.starts = append(d.starts, len(d.Origin))
		}
		if k == 0 || d.Loss || d.Covariance != nil || compare(sorted[k-1], i) != 0 {
			d.Origin, d.along = append(d.Origin, i), append(d.along, d.point(i)[d.input])
		}
		d.Row[i] = len(d.Origin) - 1
	}
	d.starts = append(d.starts, len(d.Origin))
}

// Gather returns the entries of list at the indices, or nil for a nil list.
func Gather[T any](list []T, indices []int) []T {
	if list == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = list[i]
	}
	return picked
}
