package shear

import (
	"cmp"
	"context"
	"fmt"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/internal/suspect"
	"github.com/holode/holode/ode/sym"
)

// MinFrequencies is the fewest distinct values of |ω|, other than 0, that [Fit] accepts.
const MinFrequencies = spectral.MinFrequencies

// MaxFitLayers is the most layers that [Fit] accepts. A fit's time grows with them,
// and is a few seconds at the limit.
const MaxFitLayers = 100_000

// freeLayers is the most layers whose weights the spline can follow exactly.
const freeLayers = 16

// The names in a fitted [holo.Model].
const (
	MetricName        = spectral.MetricName
	NormalisationName = "normalisation"
	ContactName       = "contact"

	// The settings of the fit are known scalars, so that a model file has them.
	layersName = "layers"
	uvName     = "uv cutoff"
	irName     = "ir cutoff"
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
	re, im := spectral.Parts(eta)
	return Spectrum{omega, re, im}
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
	s := cmp.Or(settings, &FitSettings{})
	problem, err := spectrum.Problem(s)
	if err != nil {
		return nil, err
	}
	return suspect.Fit(ctx, problem, &holo.Settings{Start: s.Start, NoKnots: s.NoKnots}, s.suspects(spectrum), advice)
}

// Problem returns the problem that [Fit] solves, for [holo.Join].
func (sp Spectrum) Problem(settings *FitSettings) (holo.Problem, error) {
	s := cmp.Or(settings, &FitSettings{})
	flow, err := (&Settings{Layers: s.Layers, Cutoffs: s.Cutoffs}).resolve(nil)
	if err != nil {
		return holo.Problem{}, err
	}
	if s.Layers > MaxFitLayers {
		return holo.Problem{}, fmt.Errorf("shear: a fit takes at most %d layers, not %d; the continuous flow is their limit", MaxFitLayers, s.Layers)
	}
	// N terms could give any weights, but only by swinging wildly between the nodes.
	p := holo.Problem{Functions: []holo.Function{{Name: MetricName, Blackening: true, Guess: 1, MaxSize: 3 * s.Layers / 2}}}
	if s.Contact {
		p.Scalars = append(p.Scalars, holo.Scalar{Name: ContactName})
	}
	if s.Layers > 0 || s.Cutoffs != (Cutoffs{}) {
		p.Scalars = append(p.Scalars,
			holo.Scalar{Name: layersName, Value: float64(s.Layers), Known: true},
			holo.Scalar{Name: uvName, Value: flow.Cutoffs.UV, Known: true},
			holo.Scalar{Name: irName, Value: flow.Cutoffs.IR, Known: true})
	}
	p, err = observable(s.Contact).Problem(p, sp.Omega, spectral.Units{Temperature: s.Temperature, Normalisation: s.Normalisation}, sp.Re, sp.Im)
	if err != nil {
		return p, wrap(err)
	}
	p.Data[0].Exact = 0 < s.Layers && s.Layers <= freeLayers
	return p, nil
}

// observable returns the viscosity, with or without the contact term.
func observable(contact bool) spectral.Observable {
	uses := []string{MetricName}
	if contact {
		uses = append(uses, ContactName)
	}
	return spectral.Observable{
		Name: "the spectrum", Uses: uses, Normalisation: NormalisationName,
		Typical: func(omega float64) float64 { return 1 + omega*omega },
		Flow: func(m *holo.Model) (holo.Flow, error) {
			flow, err := NewFlow(m.Functions[MetricName], flowSettings(m))
			if err != nil {
				return holo.Flow{}, err
			}
			if contact {
				flow.System = withContact(flow.System)
			}
			return holo.Flow(*flow), nil
		},
	}
}

// withContact returns the system that gives η - iωM, with M its last parameter.
func withContact(plain sym.System) sym.System {
	n, sys := plain.Params, plain
	sys.Params++
	sys.Start = func(y []sym.Real, z sym.Real, p, x []sym.Real) { plain.Start(y, z, p[:n], x) }
	sys.Slope = func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) { plain.Slope(slope, z, y, p[:n], x) }
	sys.Output = func(_ sym.Real, y, p, x []sym.Real) []sym.Real { return []sym.Real{y[0], y[1].Sub(x[0].Mul(p[n]))} }
	return sys
}
