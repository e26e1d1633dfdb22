package likelihood

import (
	"cmp"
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
	absolute law = iota + 1 // in place of the first reading, in which it goes with the rounding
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
	for _, law := range []law{absolute, relative} {
		if law != l.law {
			d := l.clone()
			d.follow(law)
			others = append(others, l.over(d))
		}
	}
	return others
}

// follow raises the least errors of the columns that show no scatter until they follow
// the law, at no less than the noise of the other columns.
func (d *Data) follow(law law) {
	const knee = 1. / 16 // of a column's size, under which a value has no less noise
	shapes, scale := make([][]float64, len(d.Measured)), 0.0
	for c, m := range d.Measured {
		shapes[c] = slices.Repeat([]float64{m.Scale}, len(m.Values))
		for k, least := 0, knee*cmp.Or(median(m.Values), m.size(), 1); law == relative && k < len(m.Values); k++ {
			shapes[c][k] = math.Hypot(m.Values[k], least)
		}
		scale = max(scale, median(floats.DivTo(slices.Clone(m.Sigma), m.Sigma, shapes[c])))
	}
	for c, m := range d.Measured {
		if m.Source == FromResiduals {
			floats.Scale(scale, shapes[c])
			m.Sigma, m.Ceiling = shapes[c], max(1, m.Ceiling*RMS(m.Sigma)/RMS(shapes[c]))
		}
	}
	d.law = law
	d.total()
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
	d, cost := l.clone(), -2*math.Log(rare)
	for _, m := range d.Measured {
		k, measured := slices.BinarySearch(m.Rows, row)
		if !measured {
			continue
		} else if len(m.Rows) == 1 {
			return nil, errors.New("a column has no other row")
		}
		cost += 2 * math.Log(max(math.Abs(m.Values[k]), median(m.Values), m.Sigma[k]))
		m.Rows, m.x, m.Sigma, m.Scatter = omit(m.Rows, k), omit(m.x, k), omit(m.Sigma, k), omit(m.Scatter, k)
		m.Values, m.Errors, m.Steps = omit(m.Values, k), omit(m.Errors, k), omit(m.Steps, k)
	}
	d.total()
	if d.Covaries() {
		if err := d.covary(); err != nil {
			return nil, err
		}
	}
	d.Volume += cost
	return l.over(d), nil
}

// omit returns a copy of a list without its k-th entry, or nil for a nil list.
func omit[T any](list []T, k int) []T {
	if list == nil {
		return nil
	}
	return slices.Concat(list[:k], list[k+1:])
}

// clone returns data whose columns can be given other values and errors.
func (d Data) clone() *Data {
	d.Measured = slices.Clone(d.Measured)
	for c, m := range d.Measured {
		d.Measured[c] = new(*m)
		d.Measured[c].Values = slices.Clone(m.Values)
	}
	return &d
}

// over returns the layout with the same panels, for other data in the same rows.
func (l *Layout) over(d *Data) *Layout {
	var panels []*panel
	for _, p := range l.panels {
		panels = append(panels, d.newPanel(p.lo, p.hi, p.depth))
	}
	return newLayout(d, panels)
}
