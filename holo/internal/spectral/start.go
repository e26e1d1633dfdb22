package spectral

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/suspect"
	"github.com/holode/holode/metricfn"
)

// Temperatures returns metrics from hot to nearly extremal, to try as a start,
// or only f if it is not empty.
func Temperatures(f metricfn.Blackening) []metricfn.Blackening {
	if f.G != nil {
		return []metricfn.Blackening{f}
	}
	var all []metricfn.Blackening
	for _, q := range []float64{0, 2, 2.8, 3.2, 3.4} {
		all = append(all, metricfn.ReissnerNordstrom(q))
	}
	return all
}

// Fit is [suspect.Fit] for a problem that [Observable.Problem] made. Unless the
// settings have a start, it takes the best of the candidates.
func (o Observable) Fit(ctx context.Context, p holo.Problem, units Units, settings holo.Settings, candidates []*holo.Model, suspects []suspect.Suspect) (*holo.Result, error) {
	if settings.Start == nil {
		settings.Start = o.start(ctx, p, units, candidates)
	}
	return suspect.Fit(ctx, p, &settings, suspects, Advice)
}

// start returns the candidate that is nearest to the data of p, and centres the
// prior of any normalisation on it. Unknown units can put a fixed guess so far off
// that the data look like noise. If the units are the flow's own, or no candidate
// can be solved, it returns nil.
func (o Observable) start(ctx context.Context, p holo.Problem, units Units, candidates []*holo.Model) (best *holo.Model) {
	const rows = 24
	if units == (Units{}) {
		return nil
	}
	data := p.Data[0]
	var omega, values []float64
	for k, n := 0, min(rows, len(data.X)); k < n; k++ {
		i := k * (len(data.X) - 1) / (n - 1)
		omega = append(omega, data.X[i])
		for _, c := range data.Columns {
			if values = append(values, c.Values[i]); c.Pole {
				values[len(values)-1] *= data.X[i]
			}
		}
	}
	predicted, least := make([]float64, len(values)), math.Inf(1)
	for _, m := range candidates {
		if units.Normalisation {
			m.Scalars[o.Normalisation] = 1
		}
		predict, err := data.Bind(m, omega, 1e-4)
		if err != nil || predict(ctx, predicted, nil, m.Params(data.Uses...)) != nil {
			continue
		}
		factor, distance := compare(predicted, values, units.Normalisation)
		if distance < least {
			if best, least = m, distance; units.Normalisation {
				m.Scalars[o.Normalisation] = factor
			}
		}
	}
	if best != nil && units.Normalisation {
		s := &p.Scalars[slices.IndexFunc(p.Scalars, func(s holo.Scalar) bool { return s.Name == o.Normalisation })]
		s.Value, s.Scale = best.Scalars[s.Name], math.Abs(best.Scalars[s.Name])
	}
	return best
}

// compare returns the distance of factor·predicted from the values that
// are not NaN. The factor is the best one if it is free, and otherwise 1.
func compare(predicted, values []float64, free bool) (factor, distance float64) {
	var a, b []float64
	for i, v := range values {
		if !math.IsNaN(v) {
			a, b = append(a, predicted[i]), append(b, v)
		}
	}
	if factor = 1; free {
		factor = floats.Dot(a, b) / floats.Dot(a, a)
	}
	floats.Scale(factor, a)
	return factor, floats.Distance(a, b, 2)
}
