package observable

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/holode/holode/holo"
)

// Data is a table of an observable.
type Data struct {
	Observable *Observable
	Name       string // in messages

	// Inputs has an entry for each of the observable's Inputs, and Columns for each
	// of its [Observable.Columns]. A column without values was not measured.
	Inputs, Columns []holo.Column

	// Lines, Covariance, Sampling and Sample are as in [holo.Data].
	Lines      []int
	Covariance [][]float64
	Sampling   holo.Sampling
	Sample     []float64

	// Found and Ignored list the columns of the file that was read, and Headed
	// says whether a header named them.
	Found, Ignored []string
	Headed         bool

	unit *thermalUnit // that the heading of the frequency names
}

// Parts returns the columns of the real and the imaginary parts of values.
func Parts(values []complex128) (re, im holo.Column) {
	re.Values, im.Values = cmplxs.Real(make([]float64, len(values)), values), cmplxs.Imag(make([]float64, len(values)), values)
	return re, im
}

// NewData returns the table that has the columns at the rows x, which are stored
// one after another.
func (o *Observable) NewData(x []float64, columns ...holo.Column) Data {
	d := Data{Observable: o, Inputs: make([]holo.Column, len(o.Inputs)), Columns: columns}
	for i, v := range x {
		in := &d.Inputs[i%len(o.Inputs)]
		in.Values = append(in.Values, v)
	}
	return d
}

// Len returns the number of rows.
func (d Data) Len() (n int) {
	for _, c := range slices.Concat(d.Inputs, d.Columns) {
		n = max(n, len(c.Values))
	}
	return n
}

// Rows returns the inputs, one row after another.
func (d Data) Rows() []float64 {
	if len(d.Inputs) == 1 {
		return d.Inputs[0].Values
	}
	x := make([]float64, d.Len()*len(d.Inputs))
	for k, in := range d.Inputs {
		for i, v := range in.Values {
			x[i*len(d.Inputs)+k] = v
		}
	}
	return x
}

// as returns the data as a table of o, which may have other columns. It reports
// whether every measured one is still there.
func (d Data) as(o *Observable) (_ Data, whole bool) {
	from, old := d.Observable.Columns(), d.Columns
	d.Observable, d.Columns, whole = o, make([]holo.Column, len(o.Columns())), true
	for k, c := range old {
		if to := slices.IndexFunc(o.Columns(), func(to Column) bool { return to.Output == from[k].Output && to.Imaginary == from[k].Imaginary }); to >= 0 {
			d.Columns[to] = c
		} else if c.Values != nil {
			whole = false
		}
	}
	return d, whole
}

// checked returns the data with every column at full length, or what is wrong with them.
func (d Data) checked() (Data, error) {
	o, columns := d.Observable, d.Observable.Columns()
	if len(d.Inputs) != len(o.Inputs) || len(d.Columns) != len(columns) {
		return d, fmt.Errorf("the table has %d inputs and %d columns, and needs %d and %d", len(d.Inputs), len(d.Columns), len(o.Inputs), len(columns))
	}
	rows, given := len(d.Inputs[0].Values), d.Columns
	for _, c := range slices.Concat(d.Inputs, given) {
		for _, list := range [][]float64{c.Values, c.Errors, c.Steps} {
			if list != nil && len(list) != rows {
				return d, fmt.Errorf("the table has %d %s and %d values in a column of another length", rows, o.Inputs[0].plural(), len(list))
			}
		}
	}
	if !slices.ContainsFunc(given, func(c holo.Column) bool { return c.Values != nil }) {
		return d, fmt.Errorf("the table has no values of %s", columns[0].Symbol)
	}
	d.Columns = slices.Clone(given)
	for k, c := range columns {
		if given[k].Values == nil {
			d.Columns[k] = holo.Column{Values: slices.Repeat([]float64{math.NaN()}, rows)}
		}
		d.Columns[k].Pole, d.Columns[k].Unit = c.Pole, c.Output
		for i, v := range given[k].Values {
			if c.Pole && d.Inputs[0].Values[i] == 0 && !math.IsNaN(v) {
				return d, fmt.Errorf("%s has %s = %v at %s = 0, where it has a pole; leave that cell empty", d.place(i), c.Symbol, v, o.Inputs[0].Label())
			}
		}
	}
	if n := d.distinct(o.Fewest); n < o.Fewest {
		return d, fmt.Errorf("too few points: the table has values at %d distinct %s other than 0, and a fit needs %d", n, o.Inputs[0].plural(), o.Fewest)
	}
	if o.Vet == nil {
		return d, nil
	}
	err := o.Vet(&d)
	return d, err
}

func (in Input) plural() string { return cmp.Or(in.Plural, "values of "+in.Label()) }

// place names row i in a message.
func (d Data) place(i int) string {
	if d.Lines != nil {
		return fmt.Sprint("line ", d.Lines[i])
	}
	return fmt.Sprint("row ", i+1)
}

// measured reports whether row i has any value.
func (d Data) measured(i int) bool {
	return slices.ContainsFunc(d.Columns, func(c holo.Column) bool { return !math.IsNaN(c.Values[i]) })
}

// distinct counts the sizes of the first input, other than 0, at which there are
// values. It stops at enough.
func (d Data) distinct(enough int) int {
	var seen []float64
	for i, x := range d.Inputs[0].Values {
		if len(seen) == enough {
			break
		}
		x = math.Abs(x)
		if x != 0 && d.measured(i) && !slices.Contains(seen, x) {
			seen = append(seen, x)
		}
	}
	return len(seen)
}
