package conductivity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/internal/suspect"
	"github.com/holode/holode/metricfn"
)

// The names in a fitted [holo.Model].
const (
	MetricName        = spectral.MetricName
	ChargeName        = "q"
	NormalisationName = "sigma_normalisation"
)

// A Spectrum is a table of the conductivity σ(ω). The frequencies may come in
// any order, repeat, and be negative. At ω = 0 only Re σ can have a value.
type Spectrum struct {
	Omega []float64

	// Re and Im are the parts of σ. One of them may be left empty.
	Re, Im holo.Column
}

// NewSpectrum returns the spectrum that has the conductivity sigma[i] at omega[i].
func NewSpectrum(omega []float64, sigma []complex128) Spectrum {
	re, im := spectral.Parts(sigma)
	return Spectrum{omega, re, im}
}

// FitSettings describe the model behind a spectrum. A nil pointer or a zero field
// means the default.
type FitSettings struct {
	// Metric and Charge are f and q, where they are known. What is left out is
	// learned. Only q² matters, and a learned q is the positive root.
	Metric metricfn.Blackening
	Charge float64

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
	Name:          "the spectrum of σ",
	Uses:          []string{MetricName, ChargeName},
	Typical:       func(float64) float64 { return 1 },
	Pole:          true,
	Normalisation: NormalisationName,
	Flow: func(m *holo.Model) (holo.Flow, error) {
		f, ok := m.Functions[MetricName].(metricfn.Blackening)
		q, charged := m.Scalars[ChargeName]
		if !ok || !charged {
			return holo.Flow{}, errors.New("the model lacks a continuous metric or a charge; it comes from another kind of fit")
		}
		return newFlow(f, q)
	},
}

// Fit learns the metric and the charge behind a spectrum. Read them with
// result.At([MetricName], z...) and result.Scalar([ChargeName]), and continue the
// data with [Conductivity]. The report on the data has Re σ and Im σ for its columns.
//
// If no model explains the spectrum, the best one comes with a
// [*holo.MisfitError], which names the likely cause where there is one.
func Fit(ctx context.Context, spectrum Spectrum, settings *FitSettings) (*holo.Result, error) {
	s := cmp.Or(settings, &FitSettings{})
	problem, err := spectrum.Problem(s)
	if err != nil {
		return nil, err
	}
	from := func(start *holo.Model) (*holo.Result, error) {
		return observable.Fit(ctx, problem, s.units(), holo.Settings{Start: start, NoKnots: s.NoKnots}, s.candidates(), s.suspects(spectrum))
	}
	result, err := from(s.Start)
	if result != nil && s.Charge == 0 && result.Scalars[ChargeName] < 0 { // go to the mirror image
		result.Scalars[ChargeName] *= -1
		return from(result.Model)
	}
	return result, err
}

// Problem returns the problem that [Fit] solves, for [holo.Join].
func (sp Spectrum) Problem(settings *FitSettings) (holo.Problem, error) {
	s := cmp.Or(settings, &FitSettings{})
	charge := holo.Scalar{Name: ChargeName, Value: s.Charge, Known: true}
	if s.Charge == 0 {
		charge = holo.Scalar{Name: ChargeName, Value: 1.5, Scale: 2}
	}
	p := holo.Problem{Functions: []holo.Function{spectral.Metric(s.Metric)}, Scalars: []holo.Scalar{charge}}
	p, err := observable.Problem(p, sp.Omega, s.units(), sp.Re, sp.Im)
	if err != nil {
		return p, wrap(err)
	}
	return p, wrap(checkValues(sp.Omega, p.Data[0].Columns[0].Values, p.Data[0].Columns[1].Values))
}

// checkValues reports a value on the pole, and a spectrum that has no structure.
func checkValues(omega, re, im []float64) error {
	flat, level := true, math.NaN()
	for i, w := range omega {
		if w == 0 && !math.IsNaN(im[i]) {
			return fmt.Errorf("row %d has Im σ = %v at ω = 0, where it has a pole; leave that cell empty", i+1, im[i])
		}
		if math.IsNaN(level) {
			level = re[i]
		}
		flat = flat && !(math.Abs(re[i]-level) > 0) && !(math.Abs(im[i]) > 0)
	}
	if flat {
		return errors.New("σ is the same at every frequency, as it is for any metric at q = 0, so the data say nothing about the metric")
	}
	return nil
}

func (s FitSettings) units() spectral.Units {
	return spectral.Units{Temperature: s.Temperature, Normalisation: s.Normalisation}
}

// candidates returns models that a fit may start from.
func (s FitSettings) candidates() (list []*holo.Model) {
	charges := []float64{s.Charge}
	if s.Charge == 0 {
		charges = []float64{0.5, 1.2, 2, 3.2}
	}
	for _, f := range spectral.Temperatures(s.Metric) {
		for _, q := range charges {
			list = append(list, &holo.Model{Functions: map[string]metricfn.Func{MetricName: f}, Scalars: map[string]float64{ChargeName: q}})
		}
	}
	return list
}

func (s FitSettings) suspects(spectrum Spectrum) (list []suspect.Suspect) {
	if mirrored := spectrum; spectrum.Im.Values != nil {
		mirrored.Im = spectral.Negated(spectrum.Im)
		list = append(list, suspect.New(mirrored.Problem, s, "Im σ seems to have the opposite sign convention: time dependence here is exp(-iωt), so negate that column"))
	}
	if other := s; !s.Normalisation {
		other.Normalisation = true
		list = append(list, suspect.New(spectrum.Problem, other, "σ tends to %.6g at high frequency, not 1: divide the data by it, or let the fit learn the normalisation", NormalisationName))
	}
	if other := s; s.Metric.G != nil || s.Charge != 0 {
		other.Metric, other.Charge = metricfn.Blackening{}, 0
		list = append(list, suspect.New(spectrum.Problem, other, "the data do not agree with the metric or the charge that was given"))
	}
	return list
}

// Conductivity returns Re σ and Im σ of a model at any frequencies but 0, with
// errors. They continue the data that it was fitted to: the units and the
// normalisation are the same.
func Conductivity(ctx context.Context, m *holo.Model, omega []float64) (re, im []holo.Estimate, err error) {
	if err := checkPole(omega); err != nil {
		return nil, nil, err
	}
	columns, err := observable.Predict(ctx, m, omega, 2)
	return columns[0], columns[1], wrap(err)
}
