package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/parallel"
)

// shareRows is the number of rows that one core reads at a time.
const shareRows = 256

// A share reads a run of rows. It has its own columns and marks, but the same values
// and labels as the others, which are made when first needed.
type share struct {
	reader
	values []func() []float64 // by column
	labels func() []string
}

// addRows reads the rows into the columns, and returns the error of the first bad one.
func (r *reader) addRows() error {
	all := share{reader: *r, labels: sync.OnceValue(func() []string { return make([]string, len(r.rows)) })}
	for range r.columns {
		all.values = append(all.values, sync.OnceValue(func() []float64 { return slices.Repeat([]float64{math.NaN()}, len(r.rows)) }))
	}
	shares := slices.Repeat([]share{all}, (len(r.rows)+shareRows-1)/shareRows)
	errs := make([]error, len(shares))
	parallel.Each(len(shares), func(k int) { errs[k] = shares[k].read(k*shareRows, min((k+1)*shareRows, len(r.rows))) })
	for _, s := range shares {
		r.marks.join(s.marks)
		for k, c := range s.columns {
			r.columns[k].join(c)
		}
	}
	for k, c := range r.known.columns {
		if c.labels && r.columns[k].values != nil {
			numberLabels(r.columns[k].values, all.labels())
		}
	}
	return cmp.Or(errs...)
}

// join takes in what a share has found of the same column.
func (c *column) join(part column) {
	if c.values == nil {
		c.values, c.place = part.values, part.place
	}
	if part.values != nil {
		c.digits, c.place = max(c.digits, part.digits), min(c.place, part.place)
	}
}

// numberLabels sets dst to 0, 1 … for the labels, in order of appearance.
func numberLabels(dst []float64, labels []string) {
	counts := map[string]float64{}
	for i, label := range labels {
		counts[label] = cmp.Or(counts[label], float64(len(counts)+1))
		dst[i] = counts[label] - 1
	}
}

// read reads the rows from lo up to hi.
func (r *share) read(lo, hi int) error {
	r.splitter, r.columns = splitter{}, make([]column, len(r.columns))
	defer func() { r.splitter = splitter{} }() // and its buffers
	for i := lo; i < hi; i++ {
		if cause := r.addRow(i); cause != nil && r.readings(r.rows[i]) != nil {
			return line{n: r.lines[i]}.errorf("a header below rows of numbers; give the table one header, and start a title with #")
		} else if cause != nil {
			return line{n: r.lines[i]}.errorf("%w", cause)
		}
	}
	return nil
}

func (r *share) addRow(i int) error {
	cells := r.split(r.rows[i], r.sep)
	switch {
	case len(cells) < r.width && (r.sep == ' ' || len(cells) <= slices.Max(r.at)): // remarks at the end may be left off
		return fmt.Errorf("%d cells in a table of %d columns, in %s; a missing value needs an empty cell between commas, semicolons or tabs, and a remark needs a #", len(cells), r.width, quote(r.rows[i]))
	case filled(cells) > r.width:
		return fmt.Errorf("%d cells in a table of %d columns; name every column, and write numbers with a decimal point and no mark between thousands", filled(cells), r.width)
	}
	for j := 1; j < min(len(r.names), len(cells)); j++ { // the first may be an index
		if r.names[j] == "" && cells[j] != "" {
			return fmt.Errorf("%s stands in a column with no heading", quote(cells[j]))
		}
	}
	for k, at := range r.at {
		if at < 0 || cells[at] == "" && r.known.columns[k].Gaps {
			continue
		}
		if err := r.addCell(i, k, cells[at]); err != nil {
			return fmt.Errorf("column %s: %w", r.known.columns[k].heading(), err)
		}
	}
	return nil
}

func (r *share) addCell(i, k int, cell string) error {
	c := &r.known.columns[k]
	v, ok := parseCell(cell)
	switch {
	case cell == "":
		return errors.New("the cell is empty")
	case c.labels:
		r.labels()[i] = cell
		return r.store(i, k, number{})
	case !ok || !finite.Is(v.re.value) || !finite.Is(v.im.value) || !finite.Is(v.err.value):
		return fmt.Errorf("%s is not a finite number; correct it, or delete the row; a missing measurement is an empty cell", quote(cell))
	case v.im.text != "" && r.vacant(c.Imag) >= 0:
		return cmp.Or(r.store(i, k, v.re), r.store(i, r.vacant(c.Imag), v.im))
	case v.im.value != 0:
		return fmt.Errorf("%s is complex, where a real number belongs", quote(cell))
	case v.err.text == "":
		return r.store(i, k, v.re)
	}
	if e := r.vacant(c.Name + "_err"); e >= 0 {
		return cmp.Or(r.store(i, k, v.re), r.store(i, e, v.err))
	}
	return fmt.Errorf("%s has an error, which this column cannot have or has elsewhere; give the value alone", quote(cell))
}

// vacant returns the index of the named column if the file lacks it, or -1.
func (r *reader) vacant(name string) int {
	k := slices.IndexFunc(r.known.columns, func(c Column) bool { return c.Name == name })
	if k >= 0 && r.at[k] >= 0 {
		return -1
	}
	return k
}

// store puts n in row i of the kth column.
func (r *share) store(i, k int, n number) error {
	c := &r.columns[k]
	if c.values == nil {
		c.values, c.place = r.values[k](), math.MaxInt
	}
	r.marks.see(n.text, r.lines[i])
	digits, place := n.precision()
	c.values[i], c.digits, c.place = n.value, max(c.digits, digits), min(c.place, place)
	if check := r.known.columns[k].Check; check != nil {
		return check(n.value)
	}
	return nil
}
