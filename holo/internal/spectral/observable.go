package spectral

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// MinFrequencies is the fewest distinct values of |ω|, other than 0, that a fit accepts.
const MinFrequencies = 4

// The names in a model.
const (
	MetricName      = "f"
	temperatureName = "temperature of the data" // known, so that a model file has it
)

// Advice is the cause of a misfit that no suspect explains.
const Advice = "check the errors, and the units of the frequencies (give the temperature if they are not the horizon's)"

// An Observable is a response to a frequency.
type Observable struct {
	// Name names its data in messages.
	Name string

	// Uses names the parameters of the flow, the metric first.
	Uses []string

	// Normalisation names the overall factor of its data.
	Normalisation string

	// Flow returns the flow of a model. A member's one input is ω.
	Flow func(*holo.Model) (holo.Flow, error)

	// Typical is the size of the first output, to within a small factor.
	Typical func(omega float64) float64

	// Pole says that the last column has a pole at ω = 0, and that the flow
	// gives ω times it.
	Pole bool
}

// Units say how data differ from the outputs of a flow.
type Units struct {
	Temperature   float64 // in the units of the frequencies, or 0 for those of the horizon
	Normalisation bool    // there is an overall factor to learn
}

// Problem adds the data and their units to p, which declares o.Uses. A column
// without values is not measured.
func (o Observable) Problem(p holo.Problem, omega []float64, units Units, columns ...holo.Column) (holo.Problem, error) {
	if !(units.Temperature >= 0) || math.IsInf(units.Temperature, 1) {
		return p, fmt.Errorf("the temperature is %v, and has to be positive", units.Temperature)
	}
	for c := range columns {
		if columns[c].Values == nil {
			columns[c] = holo.Column{Values: slices.Repeat([]float64{math.NaN()}, len(omega))}
		} else if n := len(columns[c].Values); n != len(omega) {
			return p, fmt.Errorf("the spectrum has %d frequencies and %d values", len(omega), n)
		}
	}
	columns[len(columns)-1].Pole = o.Pole

	// Until the metric is known, Schwarzschild's temperature sets the scale.
	scaled := inHorizonUnits(omega, metricfn.Schwarzschild(), units.Temperature)
	if err := CheckOmega(scaled); err != nil {
		return p, fmt.Errorf("%w in the horizon's units; for other units, give the temperature", err)
	}
	if err := checkEnough(scaled, columns); err != nil {
		return p, err
	}
	if units.Normalisation {
		guess := o.normalisation(scaled, columns[0].Values)
		p.Scalars = append(p.Scalars, holo.Scalar{Name: o.Normalisation, Value: guess, Scale: math.Abs(guess)})
	}
	if units.Temperature > 0 {
		p.Scalars = append(p.Scalars, holo.Scalar{Name: temperatureName, Value: units.Temperature, Known: true})
	}
	uses, bind := o.measured(units, scaled)
	p.Data = append(p.Data, holo.Data{
		Name: o.Name, X: omega, Columns: columns, Uses: uses, Analytic: true,
		Bind: warm(bind, floats.Norm(scaled, math.Inf(1))), Unseen: unseen(scaled),
	})
	return p, nil
}

// unseen returns the depths that a spectrum does not reach. A wave of high
// frequency feels the metric near the boundary, and what lies deeper only through
// an exponentially faint echo, which quite different metrics can share.
func unseen(omega []float64) func(context.Context, metricfn.Func) (holo.Unseen, error) {
	const high = 6
	lowest := math.Inf(1)
	for _, w := range omega {
		if w != 0 { // which is the same for all metrics
			lowest = min(lowest, math.Abs(w))
		}
	}
	if lowest < high {
		return nil
	}
	return func(context.Context, metricfn.Func) (holo.Unseen, error) {
		return holo.Unseen{Reach: 0.5 / lowest, Size: 1}, nil
	}
}

// warm makes a fit pass over trial metrics that are too cold for its highest
// frequency. A solve takes about ω/T steps, and wrong data often drive T to zero.
func warm(bind holo.Binder, highest float64) holo.Binder {
	return func(m *holo.Model, omega []float64, tol float64) (holo.Predictor, error) {
		predict, err := bind(m, omega, tol)
		f, ok := m.Functions[MetricName].(metricfn.Blackening)
		if err != nil || !ok {
			return predict, err
		}
		n, least := len(f.Params()), min(highest/stiffOmega, f.Temperature())
		return func(ctx context.Context, dst, jac, p []float64) error {
			if t := f.With(p[:n]).(metricfn.Blackening).Temperature(); t < least {
				return fmt.Errorf("a temperature of %.3g is too low to follow up to ω = %.3g", t, highest)
			}
			return predict(ctx, dst, jac, p)
		}, nil
	}
}

// Predict returns the columns of a model at any frequencies, with errors, in the
// units of the data that it was fitted to.
func (o Observable) Predict(ctx context.Context, m *holo.Model, omega []float64, count int) ([][]holo.Estimate, error) {
	units := Units{Temperature: m.Scalars[temperatureName]}
	_, units.Normalisation = m.Scalars[o.Normalisation]
	scaled, columns := inHorizonUnits(omega, m.Functions[MetricName], units.Temperature), make([][]holo.Estimate, count)
	if err := CheckOmega(scaled); err != nil || len(omega) == 0 {
		return columns, err
	}
	uses, bind := o.measured(units, scaled)
	predict, err := bind(m, omega, 1e-14)
	if err != nil {
		return columns, err
	}
	all, err := m.Predict(ctx, predict, count*len(omega), uses...)
	for i, e := range all {
		if w := omega[i/count]; o.Pole && i%count == count-1 {
			e = holo.Estimate{Value: e.Value / w, Error: e.Error / math.Abs(w)}
		}
		columns[i%count] = append(columns[i%count], e)
	}
	return columns, err
}

// inHorizonUnits converts frequencies from units where f has the given temperature, if any.
func inHorizonUnits(omega []float64, f metricfn.Func, temperature float64) []float64 {
	b, ok := f.(metricfn.Blackening)
	if !ok || !(temperature > 0) {
		return omega
	}
	return floats.ScaleTo(make([]float64, len(omega)), b.Temperature()/temperature, omega)
}

// checkEnough reports a spectrum with too few frequencies.
func checkEnough(omega []float64, columns []holo.Column) error {
	var seen []float64
	for i, w := range omega {
		measured := slices.ContainsFunc(columns, func(c holo.Column) bool { return !math.IsNaN(c.Values[i]) })
		if w = math.Abs(w); measured && w != 0 && !slices.Contains(seen, w) {
			if seen = append(seen, w); len(seen) == MinFrequencies {
				return nil
			}
		}
	}
	return fmt.Errorf("too few points: the spectrum has values at %d distinct frequencies other than 0, and a fit needs %d", len(seen), MinFrequencies)
}

// normalisation guesses the overall factor from the first column.
func (o Observable) normalisation(omega, values []float64) float64 {
	var sum, weights float64
	for i, w := range omega {
		if size := o.Typical(w); !math.IsNaN(values[i]) {
			sum, weights = sum+values[i]/(size*size), weights+1/size
		}
	}
	if sum == 0 {
		return 1
	}
	return sum / weights
}

// measured returns the predictions as data in the given units have them, and
// the names that they use. scaled are about their frequencies in the flow.
func (o Observable) measured(units Units, scaled []float64) (uses []string, bind holo.Binder) {
	if uses = slices.Clone(o.Uses); units.Normalisation {
		uses = append(uses, o.Normalisation)
	}
	highest := floats.Norm(scaled, math.Inf(1))
	return uses, holo.Solved(func(m *holo.Model) (holo.Flow, error) {
		flow, err := o.Flow(m)
		if err != nil {
			return flow, err
		}
		f := m.Functions[MetricName]
		flow.System = o.convert(flow.System, f, units)
		// The rounding of the slope grows with ω and near extremality, and so does the
		// number of steps. A trial metric that needs far more is not worth following.
		cold := 1.0
		if b, ok := f.(metricfn.Blackening); ok {
			cold = max(1, 0.1/b.Temperature())
		}
		flow.ODE.AbsTol, flow.ODE.MaxSteps = 2e-16*highest*cold, 5000+int(min(2000*highest*cold, 1e7))
		return flow, nil
	})
}

// convert returns the system whose input and outputs are in the given units.
func (o Observable) convert(plain sym.System, f metricfn.Func, units Units) sym.System {
	n, sys := plain.Params, plain
	ratio := func([]sym.Real) sym.Real { return sym.Const(1) } // of the flow's ω to the data's
	if b, ok := f.(metricfn.Blackening); ok && units.Temperature > 0 {
		ratio = func(p []sym.Real) sym.Real {
			return b.G.Trace(sym.Const(1), p[:len(b.Params())]).Shift(2).Scale(1 / (4 * math.Pi * units.Temperature))
		}
	}
	omega := func(p, x []sym.Real) []sym.Real { return []sym.Real{x[0].Mul(ratio(p))} }
	if units.Normalisation {
		sys.Params++
	}
	sys.Start = func(y []sym.Real, z sym.Real, p, x []sym.Real) { plain.Start(y, z, p[:n], omega(p, x)) }
	sys.Slope = func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) { plain.Slope(slope, z, y, p[:n], omega(p, x)) }
	sys.Output = func(z sym.Real, y, p, x []sym.Real) []sym.Real {
		out := slices.Clone(y)
		if plain.Output != nil {
			out = plain.Output(z, y, p[:n], omega(p, x))
		}
		if last := len(out) - 1; o.Pole {
			out[last] = out[last].Div(ratio(p))
		}
		for c := 0; units.Normalisation && c < len(out); c++ {
			out[c] = out[c].Mul(p[n])
		}
		return out
	}
	return sys
}

// Negated returns the column with the opposite sign.
func Negated(c holo.Column) holo.Column {
	c.Values = slices.Clone(c.Values)
	floats.Scale(-1, c.Values)
	return c
}

// Metric declares the metric of a problem: f, or an unknown if f is empty.
func Metric(f metricfn.Blackening) holo.Function {
	if f.G == nil {
		return holo.Function{Name: MetricName, Blackening: true, Guess: 1}
	}
	return holo.Function{Name: MetricName, Known: f}
}

// Parts returns the columns of the real and the imaginary parts.
func Parts(values []complex128) (re, im holo.Column) {
	re.Values, im.Values = cmplxs.Real(make([]float64, len(values)), values), cmplxs.Imag(make([]float64, len(values)), values)
	return re, im
}
