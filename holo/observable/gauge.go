package observable

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// A gauge turns an observable's predictions into its data:
//
//	data(x) = N z^b prediction(x/z^a) + C,
//
// with the horizon at z, and a and b the powers of length of an input and an output.
type gauge struct {
	*Observable
	columns []Column

	unit    holo.Scalar
	thermal bool   // the unit is a temperature
	metric  string // whose temperature is meant
	shift   float64
}

// newGauge returns the gauge of o. The temperature is that of f if there is one.
func newGauge(o *Observable, hasMetric bool) gauge {
	g := gauge{Observable: o, columns: o.Columns(), unit: o.unit(), thermal: o.Setup.Units.Temperature.Value > 0, metric: MetricName}
	if o.Horizon && !hasMetric {
		g.metric = o.Functions[0].Name
	}
	return g
}

// Uses returns the names that the data depend on. The observable's own come first.
func (g gauge) Uses() []string {
	names := g.Observable.Uses()
	if g.thermal && !slices.Contains(names, g.metric) {
		names = append(names, g.metric)
	}
	if g.unit.Name != "" {
		names = append(names, g.unit.Name)
	}
	if g.Setup.Normalisation {
		names = append(names, g.Normalisation)
	}
	if g.Offset != "" {
		names = append(names, g.Offset)
	}
	return names
}

// horizon returns the z of the horizon of m in the data's units.
func (g gauge) horizon(m *holo.Model) (float64, error) {
	z := 1.0
	switch value := m.Scalars[g.unit.Name]; {
	case g.thermal:
		z = temperature(m.Functions[g.metric]) / value
	case g.unit.Name != "":
		z = value
	}
	if math.IsNaN(z) {
		return 0, errors.New("the metric is a set of layer weights, which has no temperature")
	}
	if !(z > 0) || !finite.Is(z) {
		return 0, fmt.Errorf("the horizon would be at z = %v", z)
	}
	return z, nil
}

// rows returns the rows x in the units of a horizon at z.
func (g gauge) rows(x []float64, z float64) []float64 {
	scaled := slices.Clone(x)
	for k, in := range g.Inputs {
		ratio := in.ratio(z)
		for i := k; i < len(x); i += len(g.Inputs) {
			scaled[i] *= ratio
		}
	}
	return scaled
}

// ratio returns that of the input in the horizon's units to the same in the data's.
func (in Input) ratio(z float64) float64 {
	ratio := math.Pow(z, -float64(in.Length))
	if in.Factor != 0 {
		ratio *= in.Factor
	}
	return ratio
}

// factor returns the ratio of a column in the data's units to its prediction,
// and the power of z that it goes as.
func (g gauge) factor(c Column, z float64) (factor, power float64) {
	power = float64(g.Outputs[c.Output].Length)
	factor = math.Pow(z, power)
	if c.Pole {
		factor, power = factor/g.Inputs[0].ratio(z), power+float64(g.Inputs[0].Length)
	}
	if c.Imaginary && g.conjugate {
		factor = -factor
	}
	return factor, power
}

// level returns the derivative of column c in row i of x by the offset.
func (g gauge) level(c Column, x []float64, i int) float64 {
	if c.Pole {
		return x[i*len(g.Inputs)]
	}
	return 1
}

// bind is the [holo.Binder] of the data.
func (g gauge) bind(m *holo.Model, x []float64, tol float64) (holo.Predictor, error) {
	z, err := g.horizon(m)
	if err != nil {
		return nil, err
	}
	predict, err := g.Bind(m, g.rows(x, z), tol)
	if err != nil {
		return nil, err
	}
	if slices.Equal(g.Uses(), g.Observable.Uses()) && !g.conjugate {
		x = g.rows(x, 1)
		return func(ctx context.Context, dst, jac, p []float64) error { return predict(ctx, dst, jac, nil, p, x) }, nil
	}
	c := conversion{gauge: g, predict: predict, x: x, metric: m.Functions[g.metric], at: map[string]int{}}
	next := 0
	for _, name := range g.Uses() {
		c.at[name], next = next, next+len(m.Params(name))
	}
	c.own = len(m.Params(g.Observable.Uses()...))
	return c.apply, nil
}

// A conversion is a gauge that is bound to the form of a model, and to rows.
type conversion struct {
	gauge
	predict Predictor
	x       []float64
	metric  metricfn.Func
	at      map[string]int // where each name's parameters start
	own     int            // the number of the observable's own
}

// horizon returns the horizon's z for the parameters p. Unless gradient is nil,
// it sets that to the derivatives of ln z.
func (c conversion) horizon(gradient, p []float64) float64 {
	if c.unit.Name == "" {
		return 1
	}
	k := c.at[c.unit.Name]
	if !c.thermal {
		if gradient != nil {
			gradient[k] = 1 / p[k]
		}
		return p[k]
	}
	from, n := c.at[c.gauge.metric], len(c.metric.Params())
	of := func(p []float64) float64 { return temperature(c.metric.With(p)) }
	t := of(p[from:][:n])
	if gradient != nil && n > 0 {
		// A spline's temperature is linear in its coefficients, so a long step is exact.
		floats.Scale(1/t, fd.Gradient(gradient[from:][:n], of, p[from:][:n], &fd.Settings{Formula: fd.Central, Step: 0x1p-7}))
	}
	if gradient != nil {
		gradient[k] = -1 / p[k]
	}
	return t / p[k]
}

func (c conversion) apply(ctx context.Context, dst, jac, p []float64) error {
	var byParams, byInputs, byHorizon []float64
	if jac != nil {
		byParams = make([]float64, len(dst)*c.own)
	}
	if jac != nil && c.unit.Name != "" {
		byInputs, byHorizon = make([]float64, len(dst)*len(c.Inputs)), make([]float64, len(p))
	}
	z := c.horizon(byHorizon, p)
	if !(z > 0) {
		return fmt.Errorf("the horizon would be at z = %v", z)
	}
	x := c.rows(c.x, z)
	if err := c.predict(ctx, dst, byParams, byInputs, p[:c.own], x); err != nil {
		return err
	}
	norm := 1.0
	if c.Setup.Normalisation {
		norm = p[c.at[c.Normalisation]]
	}
	clear(jac)
	for k, column := range c.columns {
		factor, power := c.factor(column, z)
		for i, j := 0, k; j < len(dst); i, j = i+1, j+len(c.columns) {
			value := dst[j]
			dst[j] *= norm * factor
			if c.Offset != "" {
				dst[j] += (p[c.at[c.Offset]] - c.shift) * c.level(column, c.x, i)
			}
			if jac == nil {
				continue
			}
			row := jac[j*len(p):][:len(p)]
			floats.ScaleTo(row[:c.own], norm*factor, byParams[j*c.own:][:c.own])
			if byInputs != nil {
				slope, n := power*value, len(c.Inputs) // by ln z
				for a, in := range c.Inputs {
					slope -= float64(in.Length) * x[i*n+a] * byInputs[j*n+a]
				}
				floats.AddScaled(row, norm*factor*slope, byHorizon)
			}
			if c.Setup.Normalisation {
				row[c.at[c.Normalisation]] = factor * value
			}
			if c.Offset != "" {
				row[c.at[c.Offset]] = c.level(column, c.x, i)
			}
		}
	}
	return nil
}
