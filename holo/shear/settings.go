package shear

import (
	"cmp"
	"fmt"
	"math"

	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/metricfn"
)

// Limits on the input, in units where the horizon is at z = 1.
const (
	MaxOmega  = spectral.MaxOmega
	MaxLayers = metricfn.MaxLayers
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
		return nil, layerCountError(0)
	}
	return r.grid()[1:], nil
}

// grid returns UV and the layers' nodes.
func (s *Settings) grid() []float64 {
	z := make([]float64, s.Layers+1)
	for n := range z {
		z[n] = s.Cutoffs.UV + float64(n)*(s.Cutoffs.IR-s.Cutoffs.UV)/float64(s.Layers)
	}
	z[s.Layers] = s.Cutoffs.IR
	return z
}

func layerCountError(n int) error {
	return fmt.Errorf("shear: the number of layers is %d, and has to be from 1 to %d", n, MaxLayers)
}

// resolve checks the settings, and fills in their defaults for the metric f.
func (s *Settings) resolve(f metricfn.Func) (r Settings, err error) {
	if s != nil {
		r = *s
	}
	var nodes []float64
	if weights, ok := f.(*metricfn.Layers); ok {
		nodes = weights.Nodes()
		r.Layers = cmp.Or(r.Layers, len(nodes))
		r.Cutoffs = cmp.Or(r.Cutoffs, impliedCutoffs(nodes))
	}
	if r.Layers > 0 {
		r.Cutoffs = cmp.Or(r.Cutoffs, Cutoffs{PaperUV, PaperIR})
	}
	r.Cutoffs = cmp.Or(r.Cutoffs, Cutoffs{0, 1})
	r.Tol = cmp.Or(r.Tol, spectral.DefaultTol)
	uv, ir := r.Cutoffs.UV, r.Cutoffs.IR
	switch {
	case r.Layers < 0 || r.Layers > MaxLayers:
		return r, layerCountError(r.Layers)
	case !(0 <= uv && uv < ir && ir <= 1):
		return r, fmt.Errorf("shear: the cutoffs %v and %v are out of order; they need 0 ≤ UV < IR ≤ 1", uv, ir)
	case !(r.Tol > 0 && r.Tol < 1):
		return r, fmt.Errorf("shear: the tolerance %v is not between 0 and 1", r.Tol)
	case nodes == nil:
		return r, nil
	case len(nodes) != r.Layers:
		return r, fmt.Errorf("shear: the metric has %d layer weights, and cannot run as %d layers", len(nodes), r.Layers)
	}
	for n, z := range r.grid()[1:] {
		if math.Abs(z-nodes[n]) > 1e-3*(ir-uv)/float64(r.Layers) {
			return r, fmt.Errorf("shear: weight %d is at z = %v, but equal layers between the cutoffs %v and %v put it at %v", n+1, nodes[n], uv, ir, z)
		}
	}
	return r, nil
}

// impliedCutoffs returns the cutoffs whose equal layers have the given nodes.
// A single node does not fix UV, which is then the paper's.
func impliedCutoffs(nodes []float64) Cutoffs {
	last := len(nodes) - 1
	c := Cutoffs{PaperUV, nodes[last]}
	if last > 0 {
		// Rounding undoes the error of the subtraction for any cutoff that was typed.
		c.UV = math.Round((nodes[0]-(c.IR-nodes[0])/float64(last))*1e14) / 1e14
	}
	return c
}
