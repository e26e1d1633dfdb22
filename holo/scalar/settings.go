package scalar

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/metricfn"
)

// Limits on the input.
const (
	MaxField  = 1e6 // on |φ|, |π| and a coupling
	MaxLayers = metricfn.MaxLayers
)

// The paper's network.
const (
	PaperLayers    = 9
	PaperCutoff    = 0.1
	PaperThreshold = 0.1
)

const defaultTol = 1e-13

// Settings choose the form of the flow and of the horizon test. A nil pointer
// or a zero field means the default: the continuous flow, with the paper's test.
type Settings struct {
	// Layers, if positive, makes the flow that many equal Euler steps from z = 1
	// to the cutoff, each with R at its start for a weight (the paper's
	// Eq. 3.13). A friction that is a [*metricfn.Layers] brings its own number of
	// layers and cutoff.
	Layers int

	// Staggered makes each layer take the interactions at the updated φ, as the
	// paper's Eqs. 3.15–3.16 do.
	Staggered bool

	// A point passes the horizon test if F = 2π/z - V′(φ) is less than Threshold
	// in size at z = Cutoff.
	Cutoff, Threshold float64

	// Tol is the relative tolerance of each step of the continuous flow. The
	// default is 1e-13.
	Tol float64
}

// Nodes returns the z of each layer's weight, rising from Cutoff + Δz to 1.
func (s *Settings) Nodes() ([]float64, error) {
	set, err := s.resolve(nil)
	if err != nil || set.Layers == 0 {
		return nil, cmp.Or(err, errors.New("scalar: the continuous flow has no layers"))
	}
	return set.grid()[1:], nil
}

// grid returns the cutoff and the layers' nodes.
func (s *Settings) grid() []float64 {
	z := make([]float64, s.Layers+1)
	for n := range z {
		z[n] = tidy(s.Cutoff + float64(n)*s.step())
	}
	z[0] = s.Cutoff
	return z
}

// step returns the thickness of a layer.
func (s *Settings) step() float64 { return (1 - s.Cutoff) / float64(s.Layers) }

// tidy undoes the rounding error of a z that stands for a short decimal.
func tidy(z float64) float64 {
	if short := math.Round(z*1e9) / 1e9; math.Abs(short-z) < 1e-15 {
		return short
	}
	return z
}

// resolve checks the settings, and fills in their defaults for the friction r.
func (s *Settings) resolve(r metricfn.Func) (set Settings, err error) {
	if s != nil {
		set = *s
	}
	var nodes []float64
	if weights, ok := r.(*metricfn.Layers); ok {
		nodes = weights.Nodes()
		if set.Layers = cmp.Or(set.Layers, len(nodes)); len(nodes) > 1 {
			set.Cutoff = cmp.Or(set.Cutoff, tidy(nodes[0]-(1-nodes[0])/float64(len(nodes)-1)))
		}
	}
	set.Cutoff, set.Threshold = cmp.Or(set.Cutoff, PaperCutoff), cmp.Or(set.Threshold, PaperThreshold)
	set.Tol = cmp.Or(set.Tol, defaultTol)
	switch {
	case set.Layers < 0 || set.Layers > MaxLayers:
		return set, fmt.Errorf("scalar: the number of layers is %d, and has to be from 1 to %d", set.Layers, MaxLayers)
	case set.Staggered && set.Layers == 0:
		return set, errors.New("scalar: only layers can be staggered, and the flow is continuous")
	case !(set.Cutoff > 0 && set.Cutoff < 1):
		return set, fmt.Errorf("scalar: the cutoff %v is not between the horizon at z = 0 and the data at z = 1", set.Cutoff)
	case !(set.Threshold > 0) || math.IsInf(set.Threshold, 1):
		return set, fmt.Errorf("scalar: the horizon test's threshold %v has to be positive and finite", set.Threshold)
	case !(set.Tol > 0 && set.Tol < 1):
		return set, fmt.Errorf("scalar: the tolerance %v is not between 0 and 1", set.Tol)
	case nodes == nil:
		return set, nil
	case len(nodes) != set.Layers:
		return set, fmt.Errorf("scalar: the friction has %d layer weights, and cannot run as %d layers", len(nodes), set.Layers)
	}
	for n, z := range set.grid()[1:] {
		if math.Abs(z-nodes[n]) > 1e-3*set.step() {
			return set, fmt.Errorf("scalar: weight %d is at z = %v, but equal layers from the cutoff %v put it at %v", n+1, nodes[n], set.Cutoff, z)
		}
	}
	return set, nil
}
