package scalar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
)

// maxCondensateRows is the limit on the rows of all the condensates of a fit.
const maxCondensateRows = 50_000

// logRadiusName is that of ln L in a fitted model.
const logRadiusName = "log radius"

// A Condensate is a table of the chiral condensate against the quark mass, in a
// unit of energy and its cube. Rows of zero mass carry no information and are
// skipped, and the condensate may have either sign convention.
type Condensate struct {
	Mass  []float64
	Value holo.Column

	// Radius, if positive, is the AdS radius L in the inverse unit. By default
	// it is learned.
	Radius float64

	// These are as in [holo.Data].
	Name       string
	Lines      []int
	Covariance [][]float64
	Sampling   holo.Sampling
	Sample     []float64
}

// FitCondensate learns the friction behind a chiral condensate c(m), with m² = -3
// and R(1) = 4. The field near the boundary is
//
//	φ = α exp(-z) + (β - λα³z/2) exp(-3z),   α = √3 Lm/2π,   β = πL³c/√3,
//
// which is taken with its derivative at z = 1 (arXiv:1809.10536). Read the result
// as that of [FitCurve], and the radius with [Radius].
//
// The model is an effective one. So without given errors the residuals set the
// noise, as a share of each value, and only past 10% are they a misfit.
func FitCondensate(ctx context.Context, c Condensate, settings *FitSettings) (*holo.Result, error) {
	return FitCondensates(ctx, []Condensate{c}, settings)
}

// FitCondensates is like [FitCondensate] for several tables, each with its own noise.
// The first gives the radius.
func FitCondensates(ctx context.Context, tables []Condensate, settings *FitSettings) (*holo.Result, error) {
	s, tables, err := condensates(tables, settings)
	if err != nil {
		return nil, err
	}
	return fitter(func(s FitSettings, rough bool) (*holo.Result, error) {
		near, err := tables[0].approach(ctx, s, rough)
		if err != nil {
			return nil, err
		}
		result, err := holo.Fit(ctx, s.condensates(rough, tables...), &holo.Settings{Start: near, NoKnots: true})
		if result != nil {
			result.Data = result.Data[:len(tables)]
		}
		return result, err
	}).blend(ctx, s)
}

// Problem returns the table's problem with a smooth R, for [holo.Join]. Its second
// data set is the condition R(1) = 4.
func (c Condensate) Problem(settings *FitSettings) (holo.Problem, error) {
	s, tables, err := condensates([]Condensate{c}, settings)
	if err != nil {
		return holo.Problem{}, err
	}
	return s.condensates(false, tables...), nil
}

// condensates checks them and the settings, and returns both ready for a fit.
func condensates(tables []Condensate, settings *FitSettings) (s FitSettings, ready []Condensate, err error) {
	if len(tables) == 0 {
		return s, nil, errors.New("scalar: there is no condensate to fit")
	}
	rows := 0
	for _, c := range tables {
		rows += len(c.Mass)
	}
	if rows > maxCondensateRows {
		return s, nil, fmt.Errorf("scalar: a condensate of %d rows is past the limit of %d; thin or bin the data", rows, maxCondensateRows)
	}
	s, err = tables[0].settings(settings)
	ready = slices.Clone(tables)
	for k := 0; err == nil && k < len(ready); k++ {
		ready[k].Value.Values, err = ready[k].magnitudes()
	}
	return s, ready, err
}

// naturalRadius returns the length that the condensate itself sets.
func (c Condensate) naturalRadius() float64 {
	return 1 / math.Cbrt(floats.Max(append([]float64{0}, c.Value.Values...)))
}

// settings returns the resolved settings of a fit of c.
func (c Condensate) settings(settings *FitSettings) (FitSettings, error) {
	s, err := settings.resolve()
	m2, given := s.Known[M2]
	switch {
	case err != nil:
		return s, err
	case s.Layers > 0:
		return s, errors.New("scalar: a condensate is fitted with the continuous flow; layers need labelled points")
	case given && m2 != chiralM2 || slices.Contains(s.Learn, M2):
		return s, fmt.Errorf("scalar: the condensate's boundary map holds for m² = %d only", chiralM2)
	case !(c.Radius >= 0) || math.IsInf(c.Radius, 1):
		return s, fmt.Errorf("scalar: the AdS radius is %v, and has to be positive", c.Radius)
	}
	known := Potential{M2: chiralM2}
	maps.Copy(known, s.Known)
	s.Known = known
	if !s.LearnResidue {
		s.Residue = cmp.Or(s.Residue, 1)
	}
	return s, nil
}

// magnitudes checks the table and returns the size of the condensate, with NaN in
// the rows that are skipped.
func (c Condensate) magnitudes() ([]float64, error) {
	if len(c.Value.Values) != len(c.Mass) {
		return nil, fmt.Errorf("scalar: the condensate has %d masses and %d values", len(c.Mass), len(c.Value.Values))
	}
	values, sign := make([]float64, len(c.Mass)), 0.0
	for i, v := range c.Value.Values {
		values[i] = math.Abs(v)
		switch m := c.Mass[i]; {
		case !(m >= 0 && m+values[i] <= holo.MaxValue):
			return nil, fmt.Errorf("scalar: row %d has the quark mass %v and the condensate %v; both have to be finite, and the mass not negative", i+1, m, v)
		case m == 0:
			values[i] = math.NaN()
		case v*cmp.Or(sign, v) <= 0:
			return nil, fmt.Errorf("scalar: the condensate is %v at the mass %v, and has to keep one sign", v, m)
		default:
			sign = math.Copysign(1, v)
		}
	}
	return values, checkEnough(c.Mass)
}

// Misfit returns the root mean square of fit/data - 1, for a result of [FitCondensate].
func (c Condensate) Misfit(result *holo.Result) float64 {
	var sum, n float64
	for i, fitted := range result.Data[0].Fitted[0] {
		if off := fitted/math.Abs(c.Value.Values[i]) - 1; c.Mass[i] > 0 {
			sum, n = sum+off*off, n+1
		}
	}
	return math.Sqrt(sum / n)
}

// Radius returns the AdS radius L of a model from [FitCondensate], with its 95%
// band, and reports whether the data determine L and λ separately. They do not
// if the band spans more than a factor of 1.5, since λ then makes up for L.
func Radius(m *holo.Model) (radius, low, high float64, separate bool) {
	log := m.Scalar(logRadiusName)
	low, high = log.Band()
	return math.Exp(log.Value), math.Exp(low), math.Exp(high), high-low < math.Log(1.5)
}
