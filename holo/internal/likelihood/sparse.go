package likelihood

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A table with few rows shows neither how its noise varies nor which row is wrong. This
// file has the other readings of it, whose layouts have the same points.

// MaxNoise is the largest share of the values that undeclared noise may be.
const MaxNoise = 0.15

// Share returns the size of the noise at the logarithm of a level, over that of the values.
func (d *Data) Share(level float64) float64 {
	return math.Exp(level) * math.Sqrt(float64(d.Count)) / d.Signal
}

// Loudest returns the logarithm of the level at which that is [MaxNoise].
func (d *Data) Loudest() float64 { return max(0, math.Log(MaxNoise/d.Share(0))) }

// A law says how noise that no scatter shows varies from value to value.
type law int

const (
	asRounded law = iota
	absolute
	relative
)

// few is the number of rows up to which a function can hide noise that no scatter shows.
const few = 48

// Laws returns the layouts in which such noise varies in another way, given the size of
// the residuals over that of the values. A solver's error in a long table needs none.
func (l *Layout) Laws(size float64) (others []*Layout) {
	if !l.Sparse || l.Given || l.Slack > 0 || size < Computed || size < Numerical && len(l.Origin) > few {
		return nil
	}
	for _, law := range []law{asRounded, absolute, relative} {
		if t := l.Table; t.law != law {
			t.law = law
			other, _ := l.reread(t) // only a covariance can fail
			others = append(others, other)
		}
	}
	return others
}

// follow raises the least errors of the columns that show no scatter until they follow the law.
func (d *Data) follow(law law) {
	const knee = 1. / 16 // of a column's size, under which a value has no less noise
	shape := func(m *Measured, k int) float64 {
		if law == absolute {
			return 1
		}
		return math.Hypot(m.Values[k], knee*median(m.Values)) + m.Sigma[k]
	}
	var scale float64
	sparse := slices.DeleteFunc(slices.Clone(d.Measured), func(m *Measured) bool { return m.Source != FromResiduals })
	for _, m := range sparse {
		for k, sigma := range m.Sigma {
			scale = max(scale, sigma/shape(m, k))
		}
	}
	for _, m := range sparse {
		most := m.Ceiling * floats.Norm(m.Sigma, 2)
		for k := range m.Sigma {
			m.Sigma[k] = scale * shape(m, k)
		}
		m.Ceiling = max(1, most/floats.Norm(m.Sigma, 2))
	}
}

// Lonely is the number of rows under which a wrong one has too few neighbours to stand out from.
const Lonely = 16

// Hides reports whether a wrong row may not show in residuals of that relative size.
func (l *Layout) Hides(size float64) bool {
	return !l.Loss && (len(l.Origin) < Lonely || len(l.Origin) <= few && l.Sparse && size > Computed)
}

// Without returns the layout in which a new row is a slip: its values may be off by
// their own size. The Volume has the cost of that.
func (l *Layout) Without(row int) (*Layout, error) {
	const rare = 0.01 // the share of rows that are slips
	t, cost := l.Table, -2*math.Log(rare)
	t.Columns = slices.Clone(t.Columns)
	for _, m := range l.Measured {
		k, measured := slices.BinarySearch(m.Rows, row)
		if !measured {
			continue
		} else if len(m.Rows) == 1 {
			return nil, errors.New("a column has no other row")
		}
		values := slices.Clone(t.Columns[m.Index].Values)
		for old := range values {
			if l.Row[old] == row {
				values[old] = math.NaN()
			}
		}
		t.Columns[m.Index].Values, cost = values, cost+2*math.Log(max(math.Abs(m.Values[k]), median(m.Values), m.Sigma[k]))
	}
	rest, err := l.reread(t)
	if err == nil {
		rest.Volume += cost
	}
	return rest, err
}

// reread returns the layout of a table that has the same rows.
func (l *Layout) reread(t Table) (*Layout, error) {
	d := &Data{Table: t, Row: l.Row, Origin: l.Origin, input: l.input, along: l.along, starts: l.starts}
	if err := d.measure(); err != nil {
		return nil, err
	}
	var panels []*panel
	for _, p := range l.panels {
		panels = append(panels, d.newPanel(p.lo, p.hi, p.depth))
	}
	return newLayout(d, panels), nil
}
