package shear

import (
	"cmp"
	"context"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/observable"
)

// maxFitLayers is the most layers that [Fit] accepts. A fit's time grows with them,
// and at the limit is seconds, or tens of them for data that they do not explain.
const maxFitLayers = 100_000

// A Spectrum is a table of the viscosity η(ω). The frequencies may come in any
// order, repeat, and be zero or negative.
type Spectrum struct {
	Omega []float64

	// Re and Im are the parts of η. One of them may be left empty.
	Re, Im holo.Column
}

// NewSpectrum returns the spectrum that has the viscosity eta[i] at omega[i].
func NewSpectrum(omega []float64, eta []complex128) Spectrum {
	re, im := observable.Parts(eta)
	return Spectrum{omega, re, im}
}

// FitSettings describe the model behind a spectrum. A nil pointer or a zero field
// means the default.
type FitSettings struct {
	// Layers and Cutoffs choose the flow, as in [Settings].
	Layers  int
	Cutoffs Cutoffs

	// AdS is the dimension of the bulk, from 4, the default, to 7. Beyond 4 only
	// Re η is data, and Im is not used.
	AdS int

	// Units are those of the frequencies, by default the horizon's. Temperature,
	// if not zero, is short for the value of Units.Temperature.
	Units       observable.Units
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
	return spectrum.table(s).Fit(ctx, s.Start, s.NoKnots)
}

// Problem returns the problem that [Fit] solves, for [holo.Join].
func (sp Spectrum) Problem(settings *FitSettings) (holo.Problem, error) {
	return sp.table(cmp.Or(settings, &FitSettings{})).Problem()
}

// Data returns the spectrum as a table of [Observable], for [observable.Fit].
func (sp Spectrum) Data(settings *FitSettings) (observable.Data, error) {
	return sp.table(cmp.Or(settings, &FitSettings{})).Data()
}

func (sp Spectrum) table(s *FitSettings) spectral.Table {
	options := map[string]float64{}
	if s.Layers != 0 {
		options["layers"] = float64(s.Layers)
	}
	if s.Cutoffs != (Cutoffs{}) {
		options["uv"], options["ir"] = s.Cutoffs.UV, s.Cutoffs.IR
	}
	if s.Contact {
		options[ContactName] = 1
	}
	setup := observable.Setup{AdS: s.AdS, Units: s.Units, Normalisation: s.Normalisation, Options: options}
	return spectral.Table{Of: Observable, Setup: setup, Temperature: s.Temperature, Omega: sp.Omega, Re: sp.Re, Im: sp.Im}
}
