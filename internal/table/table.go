// Package table reads tables of numbers as people and programs save them.
//
// Cells may be separated by commas, semicolons, tabs or spaces, under a header
// or none, among titles and comments. A file that can be read in two ways is
// refused with a message that names the line. docs/files.md has the rules.
package table

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// A Table holds the columns that were found, in the file's row order.
type Table struct {
	Lines   []int    // the line of each row
	Headed  bool     // whether a header named the columns
	Found   []string // the columns that have values, by their names in the Spec
	Ignored []string // the headings of the file's other columns

	columns map[string]column
}

// column gathers one quantity, and the finest precision it was written with.
type column struct {
	heading, divisor string
	values           []float64
	digits           int // the most significant digits in any cell
	place            int // the lowest power of ten written in any cell
}

// Values returns the named column, or nil if the table lacks it.
func (t *Table) Values(name string) []float64 { return t.columns[name].values }

// Heading returns the named column's heading as it was written, and what that
// divides a Ratio column by, in plain form: "2pit" for ω/(2πT), and "" for ω.
func (t *Table) Heading(name string) (heading, divisor string) {
	return t.columns[name].heading, t.columns[name].divisor
}

// Steps returns the step to which each value of the named column was rounded
// when it was written, or nil if the table lacks the column.
//
// A cell's own digits do not tell, since most programs drop trailing zeros.
// A column is taken to have either a fixed number of significant digits or of
// decimals; its longest cells bound both, and the coarser bound is the true one.
func (t *Table) Steps(name string) []float64 {
	c := t.columns[name]
	steps := slices.Clone(c.values)
	for i, v := range c.values {
		place := c.place
		if v != 0 && !math.IsNaN(v) {
			// The nudge keeps exact powers of ten in their own decade.
			lead := int(math.Floor(math.Log10(math.Abs(v)) + 1e-13))
			place = max(place, lead-c.digits+1)
		}
		steps[i] = math.Pow10(place)
	}
	return steps
}

// Read reads a table of the given kind.
func Read(r io.Reader, spec Spec) (*Table, error) {
	lines, err := readLines(r)
	if err != nil {
		return nil, err
	}
	known := newHeadings(spec.Columns)
	first, sep, err := (&reader{known: known}).firstRow(lines)
	if err != nil {
		return nil, err
	}
	t, err := spec.read(known, lines, first, sep)
	if err != nil && sep == '\t' {
		// Runs of tabs may be alignment, not empty cells. Then every row is full.
		if t, err := spec.read(known, lines, first, ' '); err == nil {
			return t, nil
		}
	}
	return t, err
}

// ReadMatrix returns the columns of a square matrix with no header.
func ReadMatrix(r io.Reader) (matrix [][]float64, err error) {
	lines, err := readLines(r)
	lines = slices.DeleteFunc(lines, func(ln line) bool { return isComment(ln.text) })
	if len(lines) == 0 || len(lines) > MaxMatrix {
		return nil, cmp.Or(err, fmt.Errorf("%d rows; a matrix has from 1 to the limit of %d", len(lines), MaxMatrix))
	}
	sep, numbers, texts := new(splitter).separator(lines[0].text)
	if numbers+texts != len(lines) || pandasHeader.MatchString(lines[0].text) {
		return nil, lines[0].errorf("%d cells, in a file of %d rows; the matrix must be square, with no header and no row names, and a title needs a #", numbers+texts, len(lines))
	}
	var spec Spec
	for k := range lines {
		spec.Columns = append(spec.Columns, Column{Name: strconv.Itoa(k + 1)})
	}
	t, err := spec.read(newHeadings(spec.Columns), lines, 0, sep)
	for k := 0; err == nil && k < len(lines); k++ {
		matrix = append(matrix, t.Values(spec.Columns[k].Name))
	}
	return matrix, err
}

// quote shows a piece of the file in a message, cut short if it is long.
func quote(s string) string { return fmt.Sprintf("%.60q", s) }

// read reads lines whose first row is lines[first].
func (s Spec) read(known headings, lines []line, first int, sep rune) (*Table, error) {
	n := len(s.Columns)
	r := &reader{known: known, sep: sep, at: slices.Repeat([]int{-1}, n), columns: make([]column, n)}
	below := r.findHeader(lines[:first], lines[first])
	err := r.byName()
	if r.names == nil {
		err = r.byPosition(lines[:first], lines[first], cmp.Or(s.Positional, n))
	}
	r.rows, r.lines = make([]string, 0, len(lines)-first), make([]int, 0, len(lines)-first)
	for i := below; i < len(lines) && err == nil; i++ {
		switch ln := lines[i]; {
		case i >= first && !isComment(ln.text) && ln.text != r.header.text:
			r.rows, r.lines = append(r.rows, ln.text), append(r.lines, ln.n)
		case i-len(r.rows) >= maxOthers:
			err = errOthers
		case ln.text != r.header.text:
			err = r.checkSkipped(ln)
		}
	}
	if err == nil && len(r.rows) > MaxRows {
		err = errRows
	}
	if err == nil {
		err = r.addRows()
	}
	if err = cmp.Or(err, r.marks.err()); err != nil {
		return nil, err
	}
	return r.table()
}

func (r *reader) table() (*Table, error) {
	t := &Table{Lines: r.lines, Headed: r.names != nil, columns: map[string]column{}}
	for k, c := range r.known.columns {
		if r.columns[k].values != nil {
			t.Found, t.columns[c.Name] = append(t.Found, c.Name), r.columns[k]
		} else if !c.Optional {
			return nil, fmt.Errorf("column %s has no values", c.heading())
		}
		if im := r.vacant(c.Imag); im >= 0 { // among complex numbers, a plain one is real
			for i, v := range r.columns[im].values {
				if math.IsNaN(v) {
					r.columns[im].values[i] = 0 * r.columns[k].values[i]
				}
			}
		}
	}
	for i, name := range r.names {
		if name != "" && !slices.Contains(r.at, i) {
			t.Ignored = append(t.Ignored, name)
		}
	}
	return t, nil
}
