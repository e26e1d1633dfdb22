package observable

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/thin"
	"github.com/holode/holode/metricfn"
)

// Unknown units can put a fixed guess so far off that the data look like noise.
// So a fit first compares a few rows with a few simple models, at every scale.

const (
	sketchRows = 12
	sketchTol  = 1e-5

	// The largest input, in the horizon's units, is tried over this range.
	leastInput, mostInput = 0.004, 40
)

// coolings are the shares by which trial metrics are colder than the guess. A
// solve is slow for the last ones, which are left out when there are many scales.
var coolings = []float64{0, 1. / 3, 2. / 3, 0.85, 0.96}

// A sketch is a rough account of a table.
type sketch struct {
	model                   *holo.Model // nil if there was nothing to choose
	horizon, factor, offset float64
	size                    float64 // of the largest prediction
	distance                float64
}

// searches reports whether the guess of the unknowns is no start, since the units
// depend on them or are unknown themselves.
func (g gauge) searches() bool {
	return g.Setup.Units.LearnHorizon || g.thermal || g.Setup.Normalisation
}

// sketch returns the simple model, with its units, that is nearest to the data.
func (g gauge) sketch(ctx context.Context, d Data) (sketch, error) {
	units, x, search := g.Setup.Units, d.Rows(), g.searches()
	best := sketch{horizon: cmp.Or(units.Horizon.Value, 1), factor: 1, distance: math.Inf(1)}
	candidates, err := g.candidates(search)
	if err != nil {
		return best, err
	}
	if g.thermal {
		best.horizon = temperature(candidates[0].Functions[g.Functions[0].Name]) / units.Temperature.Value
	}
	horizons := []float64{best.horizon}
	if units.LearnHorizon {
		horizons = g.horizons(d)
	}
	if err := g.checkRows(x, horizons[0]); err != nil {
		return best, err
	}
	s := newSketcher(g, d)
	if s.predict, err = g.Bind(candidates[0], s.rows(horizons), sketchTol); err != nil {
		return best, err
	}
	for _, m := range candidates {
		if g.thermal {
			horizons[0] = temperature(m.Functions[g.Functions[0].Name]) / units.Temperature.Value
		}
		best = s.improve(ctx, best, m, horizons)
	}
	if best.model == nil {
		return best, cmp.Or(ctx.Err(), errors.New("no simple model comes near the data: they do not vary, or cannot be solved for in these units"))
	}
	for reach := 1.4; units.LearnHorizon && reach > 1.02; reach = math.Pow(reach, 0.25) {
		best = s.improve(ctx, best, best.model, floats.LogSpan(make([]float64, 8), best.horizon/reach, best.horizon*reach))
	}
	if !search {
		best.model = nil
	}
	return best, ctx.Err()
}

// horizons returns those to try for the data, from the one that makes the inputs least.
func (g gauge) horizons(d Data) []float64 {
	k := slices.IndexFunc(g.Inputs, func(in Input) bool { return in.Length != 0 })
	largest := floats.Norm(d.Inputs[k].Values, math.Inf(1)) * g.Inputs[k].ratio(1)
	horizons := floats.LogSpan(make([]float64, 28), leastInput, mostInput)
	for i, size := range horizons {
		horizons[i] = math.Pow(largest/size, 1/float64(g.Inputs[k].Length))
	}
	return horizons
}

// candidates returns models of one form: the guess and, for a search, every
// combination of the values to try.
func (g gauge) candidates(search bool) ([]*holo.Model, error) {
	list := []*holo.Model{{Functions: map[string]metricfn.Func{}, Scalars: map[string]float64{}}}
	vary := func(values []float64, set func(m *holo.Model, value float64)) {
		var next []*holo.Model
		for _, m := range list {
			for _, value := range values {
				next = append(next, &holo.Model{Functions: maps.Clone(m.Functions), Scalars: maps.Clone(m.Scalars)})
				set(next[len(next)-1], value)
			}
		}
		list = next
	}
	tries := func(name string, guess float64, known bool) []float64 {
		if known || !search || g.Tries[name] == nil {
			return []float64{guess}
		}
		return g.Tries[name]
	}
	for _, f := range g.Functions {
		values := tries(f.Name, f.Guess, f.Known != nil)
		switch {
		case f.Blackening && !search:
			values = coolings[:1]
		case f.Blackening && g.Setup.Units.LearnHorizon:
			values = coolings[:3]
		case f.Blackening:
			values = coolings
		}
		var err error
		vary(values, func(m *holo.Model, value float64) {
			if err == nil {
				m.Functions[f.Name], err = trial(f, value)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, s := range g.Numbers {
		vary(tries(s.Name, s.Value, s.Known), func(m *holo.Model, value float64) { m.Scalars[s.Name] = value })
	}
	return list, nil
}

// trial returns the function's guess about the given constant or, for a metric,
// with the given cooling.
func trial(f holo.Function, value float64) (metricfn.Func, error) {
	const degree = 4 // enough for the black brane in AdS7
	if f.Known != nil {
		return f.Known, nil
	}
	span := cmp.Or(f.Range, [2]float64{0, 1})
	form, err := metricfn.NewSpline(degree, span[:], nil)
	if err != nil {
		return nil, err
	}
	shape := cmp.Or[metricfn.Func](f.Shape, metricfn.Constant(0))
	if !f.Blackening {
		return form.Project(func(x float64) float64 { return value + shape.At(x) })
	}
	slope := 2 + f.Guess + shape.At(1)
	g, err := form.Project(func(z float64) float64 { return f.Guess + shape.At(z) - value*slope*z })
	return metricfn.Blackening{G: g}, err
}

// A sketcher compares models with a few rows of a table.
type sketcher struct {
	gauge
	x       []float64
	values  []float64 // row by row, as a predictor has them
	predict Predictor
}

func newSketcher(g gauge, d Data) *sketcher {
	var measured []int
	for i := range d.Len() {
		if d.measured(i) {
			measured = append(measured, i)
		}
	}
	s := &sketcher{gauge: g}
	for k, i := range thin.Evenly(measured, sketchRows) {
		for _, in := range d.Inputs {
			s.x = append(s.x, in.Values[i])
		}
		for c, column := range g.columns {
			s.values = append(s.values, d.Columns[c].Values[i]*g.level(column, s.x, k))
		}
	}
	return s
}

// rows returns the rows in the units of each horizon in turn.
func (s *sketcher) rows(horizons []float64) (x []float64) {
	for _, z := range horizons {
		x = append(x, s.gauge.rows(s.x, z)...)
	}
	return x
}

// improve returns the best sketch among best and those of m at the horizons.
func (s *sketcher) improve(ctx context.Context, best sketch, m *holo.Model, horizons []float64) sketch {
	all := make([]float64, len(horizons)*len(s.values))
	if s.predict(ctx, all, nil, nil, m.Params(s.Observable.Uses()...), s.rows(horizons)) != nil {
		return best
	}
	for k, z := range horizons {
		if next := s.compare(all[k*len(s.values):][:len(s.values)], z); next.distance < best.distance {
			best = next
			best.model = m
		}
	}
	return best
}

// compare returns the sketch whose factor and offset, if they are free, bring the
// predictions nearest to the values.
func (s *sketcher) compare(predicted []float64, z float64) sketch {
	var model, data, weights []float64 // without the factor of a pole, which is in the weights
	for j, v := range s.values {
		c := s.columns[j%len(s.columns)]
		if factor, _ := s.factor(c, z); !math.IsNaN(v) {
			level := s.level(c, s.x, j/len(s.columns))
			model, data, weights = append(model, factor*predicted[j]/level), append(data, v/level), append(weights, level*level)
		}
	}
	r := sketch{horizon: z, factor: 1}
	switch {
	case s.Setup.Normalisation:
		r.offset, r.factor = stat.LinearRegression(model, data, weights, s.Offset == "")
	case s.Offset != "":
		r.offset = stat.Mean(data, weights) - stat.Mean(model, weights)
	}
	for j, v := range data {
		miss := r.factor*model[j] + r.offset - v
		r.size, r.distance = max(r.size, math.Abs(r.factor*model[j])), r.distance+weights[j]*miss*miss
	}
	if r.factor == 0 {
		r.distance = math.Inf(1)
	}
	return r
}
