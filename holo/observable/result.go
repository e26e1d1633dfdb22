package observable

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// A Result is a fit, with the tables that it was made from.
type Result struct {
	*holo.Result
	Sets []Data

	// Bare says that the model comes from a training that gives no errors.
	Bare bool

	caution error // of [Observable.Confirm]
}

// Storable returns the model with splines in place of any given function that is
// Go code, which a model file would leave out.
func (r *Result) Storable() (*holo.Model, error) {
	const degree, pieces = 7, 64
	m := *r.Model
	m.Functions = maps.Clone(m.Functions)
	for _, d := range r.Sets {
		for _, declared := range d.Observable.Functions {
			f, wrap := unwrap(m.Functions[declared.Name])
			if _, stored := f.(*metricfn.Spline); stored || d.Observable.Setup.Functions[declared.Name] == nil {
				continue
			}
			span := cmp.Or(declared.Range, [2]float64{0, 1})
			form, err := metricfn.NewSpline(degree, floats.Span(make([]float64, pieces+1), span[0], span[1]), nil)
			if err == nil {
				f, err = form.Project(f.At)
			}
			if err != nil {
				return nil, err
			}
			m.Functions[declared.Name] = wrap(f)
		}
	}
	return &m, nil
}

// Numbers returns the names of the numbers that the fit reports, which are none if
// it does not explain its data.
func (r *Result) Numbers() (names []string) {
	for k := 0; k < len(r.Sets) && r.Verdict == ""; k++ {
		g := newGauge(numbered(r.Sets, k), true)
		for _, name := range g.Uses() {
			if _, ok := r.Scalars[name]; ok && name != g.unit.Name && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// A Profile is a curve with its values.
type Profile struct {
	Curve
	Values []holo.Estimate
	Bare   bool // it has no band
}

// Band returns the values and, unless it is bare, the ends of their 95% band.
func (p Profile) Band() (values, low, high []float64) {
	for _, e := range p.Values {
		values = append(values, e.Value)
		if !p.Bare {
			lo, hi := e.Band()
			low, high = append(low, lo), append(high, hi)
		}
	}
	return values, low, high
}

// Profiles returns the curves of the observable for a model, with their defaults filled in.
func (o *Observable) Profiles(m *holo.Model) (profiles []Profile, err error) {
	for _, c := range o.Curves {
		if c.Needs != "" && m.Functions[c.Needs] == nil {
			continue
		}
		c.Symbol, c.Argument = c.Label(), cmp.Or(c.Argument, "z")
		p := Profile{Curve: c}
		if c.At == nil {
			p.Values = m.At(c.Name, c.Points...)
		} else {
			p.Values, err = c.At(m, c.Points...)
		}
		if err != nil {
			return nil, err
		}
		profiles = append(profiles, p)
	}
	return profiles, nil
}

// Profiles returns the curves of the first table's observable.
func (r *Result) Profiles() ([]Profile, error) {
	profiles, err := r.Sets[0].Observable.Profiles(r.Model)
	for k := range profiles {
		profiles[k].Bare = r.Bare
	}
	return profiles, err
}

// Hundredths returns from/100, (from + 1)/100 … to/100, where curves are often reported.
func Hundredths(from, to int) (points []float64) {
	for k := from; k <= to; k++ {
		points = append(points, float64(k)/100)
	}
	return points
}

// A Chart is a picture of data that are no outputs against inputs.
type Chart struct {
	X, Y   string  // the labels of the axes
	Limit  float64 // of |y|, if it is not 0
	Series []Series
}

// A Series is a set of points, or a line through them.
type Series struct {
	Label        string
	X, Y, Errors []float64
	Line         bool
}

// Solve returns the fit of table k at the rows x, as [Observable.Solve] does.
func (r *Result) Solve(ctx context.Context, k int, x []float64) ([][]float64, error) {
	return numbered(r.Sets, k).Solve(ctx, r.Model, x)
}
