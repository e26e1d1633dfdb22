package shear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// MinFrequencies is the fewest distinct values of |ω|, other than 0, that [Fit] accepts.
const MinFrequencies = 4

const dataName = "the spectrum"

// The names in a fitted [holo.Model].
const (
	MetricName        = "f"
	NormalisationName = "normalisation"
	ContactName       = "contact"

	// The settings of the fit are known scalars, so that a model file has them.
	layersName      = "layers"
	uvName          = "uv cutoff"
	irName          = "ir cutoff"
	temperatureName = "temperature of the data"
)

// A Spectrum is a table of the viscosity η(ω). The frequencies may come in any
// order, repeat, and be zero or negative.
type Spectrum struct {
	Omega []float64

	// Re and Im are the parts of η. One of them may be left empty.
	Re, Im holo.Column
}

// NewSpectrum returns the spectrum that has the viscosity eta[i] at omega[i].
func NewSpectrum(omega []float64, eta []complex128) Spectrum {
	s := Spectrum{Omega: omega}
	for _, v := range eta {
		s.Re.Values, s.Im.Values = append(s.Re.Values, real(v)), append(s.Im.Values, imag(v))
	}
	return s
}

// FitSettings describe the model behind a spectrum. A nil pointer or a zero field
// means the default.
type FitSettings struct {
	// Layers and Cutoffs choose the flow, as in [Settings].
	Layers  int
	Cutoffs Cutoffs

	// Temperature, if positive, is the temperature in the units of the
	// frequencies. By default they are in units where the horizon is at z = 1.
	Temperature float64

	// Normalisation and Contact say that the data are N·(η − iωM), with N or M
	// to be learned. M is in the units of the horizon.
	Normalisation, Contact bool

	// Start and NoKnots are as in [holo.Settings].
	Start   *holo.Model
	NoKnots bool
}

// Fit learns the metric behind a spectrum. Read it with [Metric], its band with
// result.At([MetricName], z...), and what follows from it with [Predict] and
// [Viscosity]. The report on the data has Re η and Im η for its two columns.
//
// If no metric explains the spectrum, the best one comes with a
// [*holo.MisfitError], which names the likely cause where there is one.
func Fit(ctx context.Context, spectrum Spectrum, settings *FitSettings) (*holo.Result, error) {
	var s FitSettings
	if settings != nil {
		s = *settings
	}
	result, err := s.fit(ctx, spectrum, 0)
	if result == nil {
		return nil, err
	}
	return result, s.diagnose(ctx, spectrum, result, err)
}

func (s FitSettings) fit(ctx context.Context, spectrum Spectrum, maxSteps int) (*holo.Result, error) {
	problem, err := spectrum.Problem(&s)
	if err != nil {
		return nil, err
	}
	return holo.Fit(ctx, problem, &holo.Settings{Start: s.Start, NoKnots: s.NoKnots, MaxSteps: maxSteps})
}

// Problem returns the problem that [Fit] solves, to join with other data.
func (sp Spectrum) Problem(settings *FitSettings) (holo.Problem, error) {
	var s FitSettings
	if settings != nil {
		s = *settings
	}
	flow, err := (&Settings{Layers: s.Layers, Cutoffs: s.Cutoffs}).resolve(nil)
	if err != nil {
		return holo.Problem{}, err
	}
	if !(s.Temperature >= 0) || math.IsInf(s.Temperature, 1) {
		return holo.Problem{}, fmt.Errorf("shear: the temperature is %v, and has to be positive", s.Temperature)
	}
	columns := []holo.Column{sp.Re, sp.Im}
	for c := range columns {
		if columns[c].Values == nil {
			columns[c] = holo.Column{Values: slices.Repeat([]float64{math.NaN()}, len(sp.Omega))}
		} else if n := len(columns[c].Values); n != len(sp.Omega) {
			return holo.Problem{}, fmt.Errorf("shear: the spectrum has %d frequencies and %d values", len(sp.Omega), n)
		}
	}
	// Until the metric is known, Schwarzschild's temperature sets the scale.
	omega := slices.Clone(sp.Omega)
	if s.Temperature > 0 {
		floats.Scale(metricfn.Schwarzschild().Temperature()/s.Temperature, omega)
	}
	if err := checkOmega(omega); err != nil {
		return holo.Problem{}, fmt.Errorf("%w in the horizon's units; for other units, give the temperature", err)
	}
	if err := checkEnough(omega, columns); err != nil {
		return holo.Problem{}, err
	}

	p := holo.Problem{Functions: []holo.Function{{Name: MetricName, Blackening: true, Guess: 1, MaxSize: s.Layers}}}
	uses := []string{MetricName}
	if s.Normalisation {
		guess := normalisation(omega, columns[0].Values)
		p.Scalars, uses = append(p.Scalars, holo.Scalar{Name: NormalisationName, Value: guess, Scale: math.Abs(guess)}), append(uses, NormalisationName)
	}
	if s.Contact {
		p.Scalars, uses = append(p.Scalars, holo.Scalar{Name: ContactName}), append(uses, ContactName)
	}
	if s.Layers > 0 || s.Cutoffs != (Cutoffs{}) {
		p.Scalars = append(p.Scalars,
			holo.Scalar{Name: layersName, Value: float64(s.Layers), Known: true},
			holo.Scalar{Name: uvName, Value: flow.Cutoffs.UV, Known: true},
			holo.Scalar{Name: irName, Value: flow.Cutoffs.IR, Known: true})
	}
	if s.Temperature > 0 {
		p.Scalars = append(p.Scalars, holo.Scalar{Name: temperatureName, Value: s.Temperature, Known: true})
	}
	highest := floats.Norm(omega, math.Inf(1))
	p.Data = []holo.Data{{
		Name: dataName, X: sp.Omega, Columns: columns, Uses: uses, Analytic: true,
		Bind: holo.Solved(func(m *holo.Model) (holo.Flow, error) { return measuredFlow(m, uses, highest) }),
	}}
	return p, nil
}

// checkEnough reports a spectrum with too few frequencies.
func checkEnough(omega []float64, columns []holo.Column) error {
	var seen []float64
	for i, w := range omega {
		measured := !math.IsNaN(columns[0].Values[i]) || !math.IsNaN(columns[1].Values[i])
		if w = math.Abs(w); measured && w != 0 && !slices.Contains(seen, w) {
			if seen = append(seen, w); len(seen) == MinFrequencies {
				return nil
			}
		}
	}
	return fmt.Errorf("shear: too few points: the spectrum has values at %d distinct frequencies other than 0, and a fit needs %d", len(seen), MinFrequencies)
}

// normalisation guesses N from Re η, which is within a small factor of 1 + ω².
func normalisation(omega, re []float64) float64 {
	var sum, weights float64
	for i, w := range omega {
		if shape := 1 + w*w; !math.IsNaN(re[i]) {
			sum, weights = sum+re[i]/(shape*shape), weights+1/shape
		}
	}
	if sum == 0 {
		return 1
	}
	return sum / weights
}

// measuredFlow returns the flow that gives the viscosity as the data have it: in
// their units of frequency, with their normalisation and contact term.
func measuredFlow(m *holo.Model, uses []string, highest float64) (holo.Flow, error) {
	f := m.Functions[MetricName]
	flow, err := NewFlow(f, flowSettings(m))
	if err != nil {
		return holo.Flow{}, err
	}
	plain, n := flow.System, flow.System.Params
	omega := func(p, x []sym.Real) []sym.Real { return x }
	if b, ok := f.(metricfn.Blackening); ok && m.Scalars[temperatureName] > 0 {
		omega = func(p, x []sym.Real) []sym.Real {
			temperature := b.G.Trace(sym.Const(1), p[:n]).Shift(2).Scale(1 / (4 * math.Pi))
			return []sym.Real{x[0].Mul(temperature).Scale(1 / m.Scalars[temperatureName])}
		}
	}
	flow.System.Params = n + len(uses) - 1
	flow.System.Start = func(y []sym.Real, z sym.Real, p, x []sym.Real) { plain.Start(y, z, p[:n], omega(p, x)) }
	flow.System.Slope = func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) { plain.Slope(slope, z, y, p[:n], omega(p, x)) }
	flow.System.Output = func(_ sym.Real, y, p, x []sym.Real) []sym.Real {
		eta := sym.Complex{Re: y[0], Im: y[1]}
		if k := slices.Index(uses, ContactName); k > 0 {
			eta.Im = eta.Im.Sub(omega(p, x)[0].Mul(p[n+k-1]))
		}
		if k := slices.Index(uses, NormalisationName); k > 0 {
			eta = eta.Scale(p[n+k-1])
		}
		return []sym.Real{eta.Re, eta.Im}
	}
	// The rounding of the slope grows with ω and near extremality, and so does the
	// number of steps. A trial metric that needs far more is not worth following.
	cold := 1.0
	if b, ok := f.(metricfn.Blackening); ok {
		cold = max(1, 0.1/b.Temperature())
	}
	flow.ODE.AbsTol, flow.ODE.MaxSteps = 2e-16*highest*cold, 5000+int(min(2000*highest*cold, 1e7))
	return holo.Flow(*flow), nil
}
