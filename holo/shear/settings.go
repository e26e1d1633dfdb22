package shear

import (
	"cmp"
	"fmt"

	"github.com/holode/holode/holo/internal/layers"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/metricfn"
)

// The paper's network.
const (
	PaperLayers = 10
	PaperUV     = 0.01
	PaperIR     = 0.99
)

// Cutoffs are the ends of a flow, with 0 ≤ UV < IR ≤ 1. It starts from
// η = 1 + iω at z = IR and is read at z = UV.
type Cutoffs struct{ UV, IR float64 }

// Settings choose the form of the flow. A nil pointer or a zero field means
// the default: the continuous flow from the horizon to the boundary.
type Settings struct {
	// Layers, if positive, makes the flow that many equal Euler steps, each with
	// f at its start for a weight. A metric that is a [*metricfn.Layers] brings
	// its own number of layers and cutoffs.
	Layers int

	// Cutoffs default to the boundary and the horizon for the continuous flow,
	// and to PaperUV and PaperIR for layers.
	Cutoffs Cutoffs

	// Tol is the relative tolerance of each step of the continuous flow. The
	// default, 1e-13, gives η to about 1e-12; 1e-15 gives all there is.
	Tol float64
}

// Nodes returns the z of each layer's weight, rising from UV + Δz to IR.
func (s *Settings) Nodes() ([]float64, error) {
	r, err := s.resolve(nil)
	if err != nil {
		return nil, err
	}
	if r.Layers == 0 {
		return nil, errNoLayers
	}
	return r.grid().Points()[1:], nil
}

func (s *Settings) grid() layers.Grid {
	return layers.Grid{N: s.Layers, Low: s.Cutoffs.UV, High: s.Cutoffs.IR}
}

var errNoLayers = fmt.Errorf("shear: %w", layers.CountError(0))

// resolve checks the settings, and fills in their defaults for the metric f.
func (s *Settings) resolve(f metricfn.Func) (r Settings, err error) {
	r = *cmp.Or(s, &Settings{})
	if weights, ok := f.(*metricfn.Layers); ok {
		own := layers.Implied(weights.Nodes(), PaperUV)
		r.Layers, r.Cutoffs = cmp.Or(r.Layers, own.N), cmp.Or(r.Cutoffs, Cutoffs{own.Low, own.High})
	}
	if r.Layers > 0 {
		r.Cutoffs = cmp.Or(r.Cutoffs, Cutoffs{PaperUV, PaperIR})
	}
	r.Cutoffs = cmp.Or(r.Cutoffs, Cutoffs{0, 1})
	r.Tol = cmp.Or(r.Tol, spectral.DefaultTol)
	uv, ir := r.Cutoffs.UV, r.Cutoffs.IR
	switch {
	case !(0 <= uv && uv < ir && ir <= 1):
		return r, fmt.Errorf("shear: the cutoffs %v and %v are out of order; they need 0 ≤ UV < IR ≤ 1", uv, ir)
	case !(r.Tol > 0 && r.Tol < 1):
		return r, fmt.Errorf("shear: the tolerance %v is not between 0 and 1", r.Tol)
	}
	if err := r.grid().Check(f); err != nil {
		return r, fmt.Errorf("shear: %w", err)
	}
	return r, nil
}
