package likelihood

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/parallel"
)

// A Source says where standard errors came from.
type Source string

// The sources, as in package holo.
const (
	FromErrors    Source = "given errors"
	FromScatter   Source = "scatter"
	FromRounding  Source = "rounding"
	FromResiduals Source = "residuals"
	FromLoss      Source = "loss"
)

// rounding is the relative error that rounding leaves in the best of solves.
const rounding = 2e-15

// Measured are the values that a column has, and what they say about their own noise.
type Measured struct {
	Column       // without its empty cells
	Index  int   // among the table's columns
	Rows   []int // the new row of each value

	Scale float64 // the size of the largest column in its unit

	Source  Source
	Sigma   []float64 // the standard errors; for FromResiduals, the least that they can be
	Ceiling float64   // the most that they can be, over Sigma
	DOF     float64   // behind that estimate or bound
	Scatter []float64 // for FromScatter, what a smooth curve leaves of the values

	x []float64
}

// factor returns the ratio of a predictor's output to the k-th value.
func (m *Measured) factor(k int) float64 {
	if m.Pole {
		return m.x[k]
	}
	return 1
}

// within returns the span of the values whose rows are from lo up to hi.
func (m *Measured) within(lo, hi int) (from, to int) {
	from, _ = slices.BinarySearch(m.Rows, lo)
	to, _ = slices.BinarySearch(m.Rows, hi)
	return from, to
}

// size returns the root mean square of the values or, since a pole would dominate
// that, their median size.
func (m *Measured) size() float64 {
	if m.Pole {
		return median(m.Values)
	}
	return RMS(m.Values)
}

func (d *Data) findErrors() {
	largest, noisiest := map[int]float64{}, 0.0
	for _, m := range d.Measured {
		largest[m.Unit] = max(largest[m.Unit], m.size())
	}
	parallel.Each(len(d.Measured), func(k int) {
		m := d.Measured[k]
		m.Scale = cmp.Or(largest[m.Unit], 1)
		d.columnErrors(m, cmp.Or(m.size(), m.Scale))
	})
	for _, m := range d.Measured {
		noisiest = max(noisiest, median(m.Sigma)/m.Scale)
		d.Given, d.Sparse = d.Given || m.Source == FromErrors, d.Sparse || m.Source == FromResiduals
	}
	for _, m := range d.Measured {
		// With nothing to go by, no column should count for much more than another.
		if m.Source == FromResiduals && d.Slack == 0 {
			raise := min(noisiest*m.Scale/median(m.Sigma), m.Ceiling)
			floats.Scale(raise, m.Sigma)
			m.Ceiling /= raise
		}
	}
	d.total()
}

// total sets what follows from the values and their errors.
func (d *Data) total() {
	d.Count, d.Signal, d.Volume = 0, 0, 0
	for _, m := range d.Measured {
		d.Count += len(m.Rows)
		d.Signal = math.Hypot(d.Signal, floats.Norm(floats.DivTo(slices.Clone(m.Values), m.Values, m.Sigma), 2))
		if !d.Loss {
			d.Volume += float64(len(m.Rows)) * math.Log(2*math.Pi*math.Pow(stat.GeometricMean(m.Sigma, nil), 2))
		}
	}
}

// columnErrors finds those of a column of some size. The largest in its unit rounds the others.
func (d *Data) columnErrors(m *Measured, size float64) {
	m.Source, m.Ceiling, m.DOF, m.Sigma = FromLoss, 1, math.Inf(1), slices.Repeat([]float64{1}, len(m.Rows))
	if d.Loss {
		return
	}
	for k, y := range m.Values {
		m.Sigma[k] = max(rounding*max(math.Abs(y), size, m.Scale/8), m.step(k)/math.Sqrt(12))
	}
	switch given := slices.DeleteFunc(slices.Clone(m.Errors), func(e float64) bool { return !(e > 0) }); {
	case len(given) > 0:
		m.Source = FromErrors
		typical := median(given)
		for k, e := range m.Errors {
			if !(e > 0) {
				e = typical
			}
			m.Sigma[k] = max(m.Sigma[k], e)
		}
	case d.Slack > 0:
		m.Source, m.Ceiling = FromResiduals, d.Slack/Computed
		for k, y := range m.Values {
			m.Sigma[k] = Computed * cmp.Or(math.Abs(y), size)
		}
	default:
		d.scatterErrors(m, size)
		m.allowForStairs()
	}
}

// step returns the unit to which the k-th value was rounded, or 0.
func (m *Measured) step(k int) float64 {
	if m.Steps != nil && m.Steps[k] > 0 {
		return m.Steps[k]
	}
	return 0
}

// allowForStairs raises the noise of values that are rounded so coarsely that runs
// of them are equal. The errors along a run do not average out, so it counts as one
// value. Without Steps, the smallest rise between runs gives the step.
func (m *Measured) allowForStairs() {
	y, rise, ties := m.Values, math.Inf(1), 0
	for k := 1; k < len(y); k++ {
		if y[k] != y[k-1] {
			rise = min(rise, math.Abs(y[k]-y[k-1]))
		} else if m.x[k] != m.x[k-1] {
			ties++
		}
	}
	for lo, hi := 0, 0; ties > len(y)/4 && lo < len(y); lo = hi {
		for hi < len(y) && y[hi] == y[lo] {
			hi++
		}
		for k := lo; k < hi && finite.Is(cmp.Or(m.step(k), rise)); k++ {
			m.Sigma[k], m.Scatter = max(m.Sigma[k], cmp.Or(m.step(k), rise)*math.Sqrt(float64(hi-lo)/12)), nil
		}
	}
}

// median returns the middle size of enough entries of x to stand for all.
func median(x []float64) float64 {
	const enough = 128
	few := make([]float64, 0, enough)
	for k := 0; k < len(x); k += 1 + len(x)/enough {
		few = append(few, math.Abs(x[k]))
	}
	slices.Sort(few)
	return few[len(few)/2]
}

// RMS returns the root mean square of x.
func RMS(x []float64) float64 { return math.Sqrt(floats.Dot(x, x) / float64(len(x))) }
