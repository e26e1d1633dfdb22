package holo

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/posterior"
	"github.com/holode/holode/metricfn"
)

// A Model is a set of named functions and scalars. One that comes from [Fit], or
// from a file that was saved from one, also knows how uncertain they are.
// A model is safe for concurrent use as long as nobody writes to its maps.
type Model struct {
	Functions map[string]metricfn.Func
	Scalars   map[string]float64

	// Unseen holds, by function, the depths that no data have reached.
	Unseen map[string]Unseen

	// Verdict says why the model is not to be trusted, and is empty if it is.
	Verdict string

	// Observable names what the model was fitted to, Source is the text of its
	// problem file, and Settings hold what else it needs, such as its dimension.
	Observable, Source string
	Settings           map[string]float64

	axes     []posterior.Axis
	mixture  posterior.Mixture
	positive []string // the names that have to stay so, besides any Blackening
}

// Unseen describes the depths of a function that data do not reach. A fit
// continues the function there as smoothly as it can, but no data vouch for that,
// so a change that sets in past Reach adds to the errors.
type Unseen struct {
	Reach float64 `json:"reach"`

	// Size is the standard deviation that the change grows to. For a
	// [metricfn.Blackening] it is a change of G.
	Size float64 `json:"size"`

	// Span is the width of the function's range, which the fit fills in.
	Span float64 `json:"span,omitempty"`
}

// At returns the standard deviation of the change at z.
func (u Unseen) At(z float64) float64 {
	const onset = 0.15 // of the span: about the finest that a fit resolves
	x := math.Pow(max(z-u.Reach, 0)/(onset*cmp.Or(u.Span, 1)), 3)
	return u.Size * x / (1 + x)
}

// add returns f plus so many standard deviations of the change.
func (u Unseen) add(f metricfn.Func, deviations float64) metricfn.Func {
	if b, ok := f.(metricfn.Blackening); ok {
		return metricfn.Blackening{G: u.add(b.G, deviations)}
	}
	return metricfn.Fixed(func(z float64) float64 { return f.At(z) + deviations*u.At(z) })
}

// Params returns the parameters of the named functions and scalars, one after
// another. A scalar is one parameter.
func (m *Model) Params(names ...string) []float64 {
	var p []float64
	for _, name := range names {
		if f, ok := m.Functions[name]; ok {
			p = append(p, f.Params()...)
		} else if v, ok := m.Scalars[name]; ok {
			p = append(p, v)
		}
	}
	return p
}

// unseen returns the names of the functions that have unseen depths.
func (m *Model) unseen() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Unseen)), func(name string) bool { return m.Functions[name] == nil })
}

// bare returns a copy without errors.
func (m *Model) bare() *Model {
	return &Model{Functions: maps.Clone(m.Functions), Scalars: maps.Clone(m.Scalars), Verdict: m.Verdict, Observable: m.Observable, Source: m.Source, Settings: m.Settings}
}

// moved returns the model at a point: so many sizes along each axis, and then so many
// standard deviations of each unseen change.
func (m *Model) moved(point []float64) *Model {
	next, changes := m.bare(), map[string][]float64{}
	for j, axis := range m.axes {
		for name, direction := range axis.Direction {
			if point[j] != 0 && changes[name] == nil {
				changes[name] = make([]float64, len(direction))
			}
			if point[j] != 0 {
				floats.AddScaled(changes[name], point[j]*axis.Size, direction)
			}
		}
	}
	for name, change := range changes {
		switch p := m.Params(name); {
		case len(p) != len(change): // the caller has replaced it
		case m.Functions[name] != nil:
			next.Functions[name] = m.Functions[name].With(floats.AddTo(p, p, change))
		case slices.Contains(m.positive, name):
			next.Scalars[name] *= math.Exp(change[0] / p[0])
		default:
			next.Scalars[name] += change[0]
		}
	}
	for k, name := range m.unseen() {
		if deviations := point[len(m.axes)+k]; deviations != 0 {
			next.Functions[name] = m.Unseen[name].add(next.Functions[name], deviations)
		}
	}
	return next
}

// Draws returns n models from the posterior, and the same ones for the same seed.
// They have no errors of their own. A function keeps its form, unless it has
// unseen depths, and what has to be positive is.
func (m *Model) Draws(n int, seed uint64) []*Model {
	random, draws := rand.New(rand.NewPCG(seed, 0)), make([]*Model, max(n, 0))
	for i := range draws {
		draws[i], _ = m.draw(random)
	}
	return draws
}

// draw returns one, and the point that it is moved to.
func (m *Model) draw(random *rand.Rand) (*Model, []float64) {
	const tries = 100 // after which the draws close in on the model
	for try := 0.0; ; try++ {
		point := m.mixture.Draw(len(m.axes), random)
		for range m.unseen() {
			point = append(point, random.NormFloat64())
		}
		floats.Scale(min(1, 2-try/tries), point)
		if next := m.moved(point); try == 2*tries || m.allows(next) {
			return next, point
		}
	}
}

// allows reports whether the functions that have to be positive in m are so in next.
func (m *Model) allows(next *Model) bool {
	const points = 256
	for name, f := range next.Functions {
		if b, ok := f.(metricfn.Blackening); ok && len(m.Params(name)) > 0 && b.Check() != nil {
			return false
		}
		if s, ok := m.Functions[name].(*metricfn.Spline); ok && slices.Contains(m.positive, name) {
			knots := s.Knots()
			x := floats.Span(make([]float64, points), knots[0], knots[len(knots)-1])
			if slices.ContainsFunc(x, func(x float64) bool { return f.At(x) <= 0 && s.At(x) > 0 }) {
				return false
			}
		}
	}
	return true
}
