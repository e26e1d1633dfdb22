package shear

import (
	"fmt"

	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/internal/suspect"
)

const advice = spectral.Advice + ", and any layers or cutoffs behind the data"

// suspects returns the common slips in a spectrum.
func (s FitSettings) suspects(spectrum Spectrum) (list []suspect.Suspect) {
	if mirrored := spectrum; spectrum.Im.Values != nil {
		mirrored.Im = spectral.Negated(spectrum.Im)
		list = append(list, suspect.New(mirrored.Problem, s, "Im η seems to have the opposite sign convention: time dependence here is exp(-iωt), so negate that column"))
	}
	if other := s; s.Layers == 0 {
		other.Layers = PaperLayers
		list = append(list, suspect.New(spectrum.Problem, other, fmt.Sprintf("the data come from a layered network: fit them with %d layers", PaperLayers)))
	} else {
		other.Layers, other.Cutoffs = 0, Cutoffs{}
		list = append(list, suspect.New(spectrum.Problem, other, "the data come from the continuous flow: fit them without layers"))
	}
	if other := s; !s.Normalisation {
		other.Normalisation = true
		list = append(list, suspect.New(spectrum.Problem, other, "η(0) is %.6g, not 1: divide the data by it, or let the fit learn the normalisation", NormalisationName))
	}
	if other := s; !s.Contact {
		other.Contact = true
		list = append(list, suspect.New(spectrum.Problem, other, "η seems to have a contact term -iωM with M = %.6g: let the fit learn it", ContactName))
	}
	return list
}
