// Package table reads tables of numbers as people and programs save them.
//
// Cells may be separated by commas, semicolons, tabs or spaces, under a header
// or none, among titles and comments. A file that can be read in two ways is
// refused with a message that names the line. docs/files.md has the rules.
package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"slices"
)

// A Column describes one quantity that a table may hold.
type Column struct {
	Name     string
	Aliases  []string // other headings; case, spacing and Greek spelling do not matter
	Optional bool     // the column may be absent
	Gaps     bool     // cells may be empty, and then read as NaN

	// Imag names the column that receives the imaginary parts when this one
	// is written as complex numbers.
	Imag string

	// Check, if not nil, is called on every value. Its error gains the line.
	Check func(float64) error
}

// A Spec describes a kind of table. A file with no header holds the first
// columns in order, so the required ones come first.
type Spec struct {
	Columns []Column

	// Positional is the most columns that a file with no header may have.
	// Zero means all of them.
	Positional int
}

// A Table holds the columns that were found, in the file's row order.
type Table struct {
	Rows    int
	Headed  bool     // whether a header named the columns
	Found   []string // the columns that have values, by their names in the Spec
	Ignored []string // the headings of the file's other columns

	columns map[string]*column
}

// column gathers one quantity, and the finest precision it was written with.
type column struct {
	values []float64
	digits int // the most significant digits in any cell
	place  int // the lowest power of ten written in any cell
}

// Values returns the named column, or nil if the table lacks it.
func (t *Table) Values(name string) []float64 {
	if c := t.columns[name]; c != nil {
		return c.values
	}
	return nil
}

// Steps returns the step to which each value of the named column was rounded
// when it was written, or nil if the table lacks the column.
//
// A cell's own digits do not tell, since most programs drop trailing zeros.
// A column is taken to have either a fixed number of significant digits or of
// decimals; its longest cells bound both, and the coarser bound is the true one.
func (t *Table) Steps(name string) []float64 {
	c := t.columns[name]
	if c == nil {
		return nil
	}
	steps := make([]float64, len(c.values))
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
	first, sep, err := findData(lines)
	if err != nil {
		return nil, err
	}
	t, err := spec.read(lines, first, sep)
	if err != nil && sep == '\t' {
		// Runs of tabs may be alignment, not empty cells. Then every row is full.
		if t, err := spec.read(lines, first, ' '); err == nil {
			return t, nil
		}
	}
	return t, err
}

// read reads lines whose first row of numbers is lines[first].
func (s Spec) read(lines []string, first int, sep byte) (*Table, error) {
	head, err := s.findHeader(lines, first, sep)
	if err != nil {
		return nil, err
	}
	r := rowReader{spec: s, head: head, sep: sep, columns: map[string]*column{}, capacity: len(lines)}
	var cells []string
	for i := head.line + 1; i < len(lines); i++ {
		line := lines[i]
		if isComment(line) || head.line >= 0 && line == lines[head.line] {
			continue
		}
		cells = split(cells[:0], line, sep)
		if filled(cells) == 0 {
			continue
		}
		if i < first {
			if numbers, _ := census(cells); numbers == 0 || head.names == nil && filled(cells) != head.width {
				continue // a title, or a row of units
			}
		}
		r.line = i + 1
		if err := r.add(cells); err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return r.table()
}

// rowReader turns rows of cells into columns.
type rowReader struct {
	spec     Spec
	head     header
	sep      byte
	columns  map[string]*column
	capacity int
	marks    marks
	line     int
	rows     int
}

func (r *rowReader) add(cells []string) error {
	if err := r.head.checkWidth(cells, r.sep); err != nil {
		return err
	}
	for k, at := range r.head.at {
		if at < 0 {
			continue
		}
		c := &r.spec.Columns[k]
		if err := r.addCell(c, cells[at]); err != nil {
			return fmt.Errorf("column %s: %w", c.Name, err)
		}
	}
	r.rows++
	return nil
}

func (r *rowReader) addCell(c *Column, cell string) error {
	if cell == "" {
		if !c.Gaps {
			return errors.New("the cell is empty")
		}
		return nil
	}
	re, im, ok := parseCell(cell)
	if v := complex(re.value, im.value); !ok || cmplx.IsNaN(v) || cmplx.IsInf(v) {
		remedy := "correct it or delete the row"
		if c.Gaps {
			remedy = "leave the cell empty if the value is missing"
		}
		return fmt.Errorf("%s is not a finite number; %s", quote(cell), remedy)
	}
	r.marks.see(re.text, r.line)
	r.marks.see(im.text, r.line)
	if c.Check != nil {
		if err := c.Check(re.value); err != nil {
			return err
		}
	}
	r.store(c.Name, re)
	switch {
	case im.text == "":
	case c.Imag != "" && r.head.at[r.spec.index(c.Imag)] < 0:
		r.store(c.Imag, im)
	case im.value != 0:
		return fmt.Errorf("%s is complex, where a real number belongs", quote(cell))
	}
	return nil
}

// store puts n in the current row of the named column.
func (r *rowReader) store(name string, n number) {
	c := r.columns[name]
	if c == nil {
		c = &column{values: make([]float64, 0, r.capacity), place: math.MaxInt}
		r.columns[name] = c
	}
	c.pad(r.rows)
	c.values = append(c.values, n.value)
	digits, place := n.precision()
	c.digits, c.place = max(c.digits, digits), min(c.place, place)
}

// pad fills the column with gaps up to the given number of rows.
func (c *column) pad(rows int) {
	for len(c.values) < rows {
		c.values = append(c.values, math.NaN())
	}
}

func (r *rowReader) table() (*Table, error) {
	if err := r.marks.err(); err != nil {
		return nil, err
	}
	t := &Table{Rows: r.rows, Headed: r.head.names != nil, columns: r.columns}
	for _, c := range r.spec.Columns {
		if found := r.columns[c.Name]; found != nil {
			found.pad(r.rows)
			t.Found = append(t.Found, c.Name)
		} else if !c.Optional {
			return nil, fmt.Errorf("column %s has no values", c.Name)
		}
	}
	for _, c := range r.spec.Columns {
		// Among complex numbers, a plain one has an imaginary part of zero.
		if im := t.Values(c.Imag); im != nil && r.head.at[r.spec.index(c.Imag)] < 0 {
			for i, re := range t.Values(c.Name) {
				if math.IsNaN(im[i]) && !math.IsNaN(re) {
					im[i] = 0
				}
			}
		}
	}
	for i, name := range r.head.names {
		if name != "" && !slices.Contains(r.head.at, i) {
			t.Ignored = append(t.Ignored, name)
		}
	}
	return t, nil
}

func (s Spec) index(name string) int {
	for k := range s.Columns {
		if s.Columns[k].Name == name {
			return k
		}
	}
	panic("table: the spec has no column " + name)
}

// quote shows a piece of the file in a message, cut short if it is long.
func quote(s string) string {
	const most = 60
	if r := []rune(s); len(r) > most {
		s = string(r[:most]) + "…"
	}
	return fmt.Sprintf("%q", s)
}
