package scalar

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/holo/internal/layers"
	"github.com/holode/holode/metricfn"
)

// Limits on the input.
const (
	maxField    = 1e6 // on |φ|, |π| and a coupling
	maxFriction = 1e4 // on |zR| in the continuous flow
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
	return set.grid().Points()[1:], nil
}

func (s *Settings) grid() layers.Grid { return layers.Grid{N: s.Layers, Low: s.Cutoff, High: 1} }

// resolve checks the settings, and fills in their defaults for the friction r.
func (s *Settings) resolve(r metricfn.Func) (set Settings, err error) {
	set = *cmp.Or(s, &Settings{})
	if weights, ok := r.(*metricfn.Layers); ok {
		own := layers.Implied(weights.Nodes(), PaperCutoff)
		set.Layers, set.Cutoff = cmp.Or(set.Layers, own.N), cmp.Or(set.Cutoff, own.Low)
	}
	set.Cutoff, set.Threshold = cmp.Or(set.Cutoff, PaperCutoff), cmp.Or(set.Threshold, PaperThreshold)
	set.Tol = cmp.Or(set.Tol, defaultTol)
	switch {
	case set.Staggered && set.Layers == 0:
		return set, errors.New("scalar: only layers can be staggered, and the flow is continuous")
	case !(set.Cutoff > 0 && set.Cutoff < 1):
		return set, fmt.Errorf("scalar: the cutoff %v is not between the horizon at z = 0 and the data at z = 1", set.Cutoff)
	case !(set.Threshold > 0) || math.IsInf(set.Threshold, 1):
		return set, fmt.Errorf("scalar: the horizon test's threshold %v has to be positive and finite", set.Threshold)
	case !(set.Tol > 0 && set.Tol < 1):
		return set, fmt.Errorf("scalar: the tolerance %v is not between 0 and 1", set.Tol)
	}
	if err := set.grid().Check(r); err != nil {
		return set, fmt.Errorf("scalar: %w", err)
	}
	return set, nil
}
