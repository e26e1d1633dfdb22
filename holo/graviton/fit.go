package graviton

import (
	"cmp"
	"context"
	"errors"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/internal/suspect"
	"github.com/holode/holode/metricfn"
)

// The names in a fitted [holo.Model]. The function under MassName is μ = m²/z².
const (
	MetricName        = spectral.MetricName
	MassName          = "mu"
	NormalisationName = "normalisation"
)

// A Spectrum is a table of Re η(ω). The frequencies may come in any order,
// repeat, and be zero or negative.
type Spectrum struct {
	Omega []float64
	Re    holo.Column
}

// FitSettings describe the model behind a spectrum. A nil pointer or a zero field
// means the default.
type FitSettings struct {
	// Metric and Mass are f and μ = m²/z², where they are known. What is left
	// out is learned. One spectrum determines only one function, so with both
	// left out the bands are wide.
	Metric metricfn.Blackening
	Mass   metricfn.Func

	// Temperature, if positive, is the temperature in the units of the
	// frequencies. By default they are in units where the horizon is at z = 1.
	Temperature float64

	// Normalisation says that the data have an overall factor, to be learned.
	Normalisation bool

	// Start and NoKnots are as in [holo.Settings].
	Start   *holo.Model
	NoKnots bool
}

var observable = spectral.Observable{
	Name:          "the spectrum of Re η",
	Uses:          []string{MetricName, MassName},
	Typical:       func(omega float64) float64 { return 1 + omega*omega },
	Normalisation: NormalisationName,
	Flow: func(m *holo.Model) (holo.Flow, error) {
		f, ok := m.Functions[MetricName].(metricfn.Blackening)
		if !ok || m.Functions[MassName] == nil {
			return holo.Flow{}, errors.New("the model lacks a continuous metric or a mass; it comes from another kind of fit")
		}
		return newFlow(f, m.Functions[MassName])
	},
}

// Fit learns the mass, the metric or both from a spectrum. Read them with
// [MassSquared] and result.At([MetricName], z...), and continue the data with
// [Viscosity].
//
// If no model explains the spectrum, the best one comes with a
// [*holo.MisfitError], which names the likely cause where there is one.
func Fit(ctx context.Context, spectrum Spectrum, settings *FitSettings) (*holo.Result, error) {
	s := cmp.Or(settings, &FitSettings{})
	problem, err := spectrum.Problem(s)
	if err != nil {
		return nil, err
	}
	if f, mu := &problem.Functions[0], &problem.Functions[1]; f.Known == nil && mu.Known == nil {
		// The evidence would take a simple pair among the many that fit for the
		// only one. A fixed, broad prior keeps the others in the bands.
		f.Scale, f.Size, mu.Scale, mu.Size = 1.5, 1, 8, 4
	}
	return observable.Fit(ctx, problem, s.units(), holo.Settings{Start: s.Start, NoKnots: s.NoKnots}, s.candidates(), s.suspects(spectrum))
}

// Problem returns the problem that [Fit] solves, for [holo.Join].
func (sp Spectrum) Problem(settings *FitSettings) (holo.Problem, error) {
	s := cmp.Or(settings, &FitSettings{})
	p := holo.Problem{Functions: []holo.Function{spectral.Metric(s.Metric), {Name: MassName, Known: s.Mass, Guess: 1, Scale: 3, MinDecay: 0.3}}}
	p, err := observable.Problem(p, sp.Omega, s.units(), sp.Re)
	return p, wrap(err)
}

func (s FitSettings) units() spectral.Units {
	return spectral.Units{Temperature: s.Temperature, Normalisation: s.Normalisation}
}

// candidates returns models that a fit may start from.
func (s FitSettings) candidates() (list []*holo.Model) {
	masses := []metricfn.Func{s.Mass}
	if s.Mass == nil {
		masses = []metricfn.Func{metricfn.Constant(1), metricfn.Constant(4), metricfn.Constant(10), metricfn.Constant(20)}
	}
	for _, f := range spectral.Temperatures(s.Metric) {
		for _, mu := range masses {
			list = append(list, &holo.Model{Functions: map[string]metricfn.Func{MetricName: f, MassName: mu}, Scalars: map[string]float64{}})
		}
	}
	return list
}

func (s FitSettings) suspects(spectrum Spectrum) (list []suspect.Suspect) {
	if other := s; !s.Normalisation {
		other.Normalisation = true
		list = append(list, suspect.New(spectrum.Problem, other, "either Re η has an overall factor of %.6g, which the fit can learn as its normalisation, or the metric or the mass that was given is wrong", NormalisationName))
	}
	if other := s; s.Metric.G != nil || s.Mass != nil {
		other.Metric, other.Mass = metricfn.Blackening{}, nil
		list = append(list, suspect.New(spectrum.Problem, other, "the data do not agree with the metric or the mass that was given"))
	}
	return list
}

// MassSquared returns m² = z²μ of a model at each z, or nil if it has no mass.
func MassSquared(m *holo.Model, z ...float64) []holo.Estimate {
	mass := m.At(MassName, z...)
	for i, e := range mass {
		mass[i] = holo.Estimate{Value: z[i] * z[i] * e.Value, Error: z[i] * z[i] * e.Error}
	}
	return mass
}

// Viscosity returns Re η of a model at any frequencies, with errors. It continues
// the data that the model was fitted to: the units and the normalisation are the same.
func Viscosity(ctx context.Context, m *holo.Model, omega []float64) ([]holo.Estimate, error) {
	columns, err := observable.Predict(ctx, m, omega, 1)
	return columns[0], wrap(err)
}
