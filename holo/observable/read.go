package observable

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/table"
)

// A thermalUnit is a multiple of the temperature that frequencies are often given in.
type thermalUnit struct {
	name, heading, divisor string
	multiple               float64
}

var thermalUnits = []thermalUnit{
	{"T", "T", "t", 1},
	{"πT", "(pi T)", "pit", math.Pi},
	{"2πT", "(2 pi T)", "2pit", 2 * math.Pi},
	{"4πT", "(4 pi T)", "4pit", 4 * math.Pi},
}

// ReadSettings say how to read a table. Nil or zero means the default.
type ReadSettings struct {
	// Name becomes that of the data.
	Name string

	// Headings holds, by a column's name, the heading that it has in the table.
	Headings map[string]string

	// Sampling says that the rows are samples, which the column "sample" tells apart.
	Sampling holo.Sampling
}

// Read reads a table of the observable, in any of the forms that the command
// accepts. A heading such as omega/T sets the units of the data's Observable.
func (o *Observable) Read(r io.Reader, settings *ReadSettings) (Data, error) {
	s := cmp.Or(settings, &ReadSettings{})
	spec, err := o.spec(s.Headings)
	if err != nil {
		return Data{}, err
	}
	t, err := table.Read(r, spec)
	if err != nil {
		return Data{}, err
	}
	d := Data{
		Observable: o, Name: s.Name, Lines: t.Lines, Sampling: s.Sampling, Sample: t.Values(table.Sample.Name),
		Found: t.Found, Ignored: t.Ignored, Headed: t.Headed,
	}
	switch {
	case d.Sample == nil && d.Sampling != "":
		return d, fmt.Errorf("%s samples need a column sample, which says which one each row belongs to", d.Sampling)
	case d.Sample != nil && d.Sampling == "" && floats.Max(d.Sample) == 0: // it only names the specimen
		d.Sample = nil
	case d.Sample != nil && d.Sampling == "":
		return d, errors.New("the table has a column sample, so its errors depend on the kind of samples: give --samples jackknife, bootstrap or independent")
	}
	for _, out := range o.Outputs {
		if im := strings.TrimPrefix(out.Name+"_im", "_"); out.RealPart && t.Values(im) != nil {
			d.Found, d.Ignored = slices.DeleteFunc(d.Found, func(name string) bool { return name == im }), append(d.Ignored, im)
		}
	}
	for _, in := range o.Inputs {
		d.Inputs = append(d.Inputs, holo.Column{Values: t.Values(in.Name), Steps: t.Steps(in.Name)})
	}
	for _, c := range o.Columns() {
		column := holo.Column{Values: t.Values(c.Name), Steps: t.Steps(c.Name)}
		for _, name := range []string{c.Name + "_err", o.Outputs[c.Output].Name + "_err", "err"} {
			if column.Errors == nil && column.Values != nil {
				column.Errors = t.Values(name)
			}
		}
		d.Columns = append(d.Columns, column)
	}
	for _, in := range o.Inputs {
		if heading, divisor := t.Heading(in.Name); divisor != "" {
			return d.headed(heading, divisor)
		}
	}
	return d, nil
}

// ReadCovariance reads a square matrix with no header, for [Data.Covariance].
func ReadCovariance(r io.Reader) ([][]float64, error) { return table.ReadMatrix(r) }

// spec returns the columns that a table may have.
func (o *Observable) spec(headings map[string]string) (table.Spec, error) {
	var values, errs []table.Column
	for k, in := range o.Inputs {
		values = append(values, table.Column{Name: in.Name, Aliases: in.Aliases, Check: in.Valid, Ratio: o.Horizon && k == 0 && in.Length == -1})
	}
	for _, out := range o.Outputs {
		names := append([]string{out.Name}, out.Aliases...)
		own := []table.Column{{Name: out.Name, Aliases: out.Aliases}, table.Errors(out.Name+"_err", names...)}
		if out.Complex {
			own = table.Complex(out.Name, out.Aliases...)
		}
		own[0].Check, own[0].Gaps, own[0].Optional = out.Valid, !out.Whole, len(o.Outputs) > 1 && !out.Required
		parts := 1
		if out.Complex {
			parts = 2
		}
		values, errs = append(values, own[:parts]...), append(errs, own[parts:]...)
	}
	spec := table.Spec{Columns: values, Positional: len(values)}
	if errs[0].Name != "err" { // which serves every column that has none of its own
		spec.Columns = append(spec.Columns, table.Errors("err"))
	}
	if o.BareErrors {
		spec.Positional++
	}
	spec.Columns = slices.Concat(spec.Columns, errs, []table.Column{table.Sample})
	var names []string
	for k, c := range spec.Columns {
		if heading, ok := headings[c.Name]; ok {
			spec.Columns[k].Heading, spec.Columns[k].Optional = heading, false
		}
		names = append(names, c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(headings)) {
		if !slices.Contains(names, name) {
			return spec, fmt.Errorf("there is no column %q to give a heading to; choose from %s", name, strings.Join(names, ", "))
		}
	}
	return spec, nil
}

// headed returns the data in the units that the heading of their frequency names.
func (d Data) headed(heading, divisor string) (Data, error) {
	k := slices.IndexFunc(thermalUnits, func(u thermalUnit) bool { return u.divisor == divisor })
	if k < 0 {
		return d, fmt.Errorf("the heading %q has a unit that is none of T, πT, 2πT and 4πT; head the column %s, and give the temperature in its unit or let the fit learn the horizon",
			heading, d.Observable.Inputs[0].Name)
	}
	unit, s := &thermalUnits[k], d.Observable.Setup
	switch {
	case s.Units.LearnHorizon:
		return d, nil
	case s.Units.Horizon.Value > 0:
		return d, fmt.Errorf("the heading %q leaves no unit of length to give the horizon in", heading)
	case s.Units.Temperature.Value > 0:
		// The rows become frequencies in its unit. A ratio is exact, whatever the error of T.
		d = d.scaled(unit.multiple * s.Units.Temperature.Value)
		s.Units.Temperature.Error = 0
	default:
		d.unit, s.Units.Temperature.Value = unit, 1/unit.multiple
	}
	var err error
	d.Observable, err = d.Observable.With(s)
	return d, err
}

// scaled returns the data with their first input multiplied by c.
func (d Data) scaled(c float64) Data {
	d.Inputs = slices.Clone(d.Inputs)
	in := &d.Inputs[0]
	in.Values, in.Steps = slices.Clone(in.Values), slices.Clone(in.Steps)
	floats.Scale(c, in.Values)
	floats.Scale(c, in.Steps)
	return d
}
