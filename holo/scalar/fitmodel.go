package scalar

import (
	"errors"
	"fmt"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// The names in a fitted [holo.Model], beside those of [CouplingName].
const (
	ResidueName = "residue"

	// A fit learns the parts of a [metricfn.Pole], and the paper's training the weights.
	oddName     = "R odd"
	restName    = "R rest"
	weightsName = "R weights"

	// The flow and the horizon test are among the model's settings.
	layersName    = "scalar layers"
	staggeredName = "staggered"
	cutoffName    = "cutoff"
	thresholdName = "threshold"
)

func (s *Settings) stored() map[string]float64 {
	stored := map[string]float64{layersName: float64(s.Layers), cutoffName: s.Cutoff, thresholdName: s.Threshold}
	if s.Staggered {
		stored[staggeredName] = 1
	}
	return stored
}

// FlowSettings returns the flow and the horizon test that m was fitted with.
func FlowSettings(m *holo.Model) *Settings {
	return &Settings{
		Layers:    int(min(max(m.Settings[layersName], -1), metricfn.MaxLayers+1)),
		Staggered: m.Settings[staggeredName] != 0,
		Cutoff:    m.Settings[cutoffName], Threshold: m.Settings[thresholdName],
	}
}

// Couplings returns the potential of a model. Their errors come from
// m.Scalar([CouplingName](n)).
func Couplings(m *holo.Model) Potential {
	v := Potential{}
	for n := M2; n <= maxPower; n++ {
		if g, ok := m.Scalars[CouplingName(n)]; ok {
			v[n] = g
		}
	}
	return v
}

// Friction returns the R of a model. That of a layered fit is the smooth curve
// through its weights, so it also serves the continuous flow.
func Friction(m *holo.Model) (metricfn.Func, error) {
	if weights := m.Functions[weightsName]; weights != nil {
		return weights, nil
	}
	if odd, rest := m.Functions[oddName], m.Functions[restName]; odd != nil && rest != nil {
		return metricfn.Pole{Residue: m.Scalars[ResidueName], Odd: odd, Rest: rest}, nil
	}
	return nil, errors.New("scalar: the model has no friction R; it comes from another kind of fit")
}

// Model returns the trained network as a model, which has no errors.
func (t *Training) Model() *holo.Model {
	m := &holo.Model{Functions: map[string]metricfn.Func{weightsName: t.Weights}, Scalars: map[string]float64{}, Settings: t.settings.stored()}
	for n, g := range t.potential {
		m.Scalars[CouplingName(n)] = g
	}
	return m
}

// Profile returns R and [Volume] of a model at each z in (0, 1], with errors.
func Profile(m *holo.Model, z ...float64) (friction, volume []holo.Estimate, err error) {
	if i := slices.IndexFunc(z, func(z float64) bool { return !(z > 0 && z <= 1) }); i >= 0 {
		return nil, nil, fmt.Errorf("scalar: z = %v is not between the horizon at 0 and the data at 1", z[i])
	}
	both, err := m.Estimate(func(m *holo.Model) ([]float64, error) {
		r, err := Friction(m)
		if err != nil {
			return nil, err
		}
		values := make([]float64, len(z))
		for i := range z {
			values[i] = r.At(z[i])
		}
		return append(values, Volume(r, z...)...), nil
	})
	if err != nil {
		return nil, nil, err
	}
	return both[:len(z):len(z)], both[len(z):], nil
}

// modelFlow returns the flow that build makes for models of the form of m, with
// the tolerance tol.
func modelFlow(build func(metricfn.Func, Potential, *Settings) (*Flow, error), m *holo.Model, tol float64) (*Flow, error) {
	r, err := Friction(m)
	if err != nil {
		return nil, err
	}
	s := FlowSettings(m)
	s.Tol = tol
	return build(r, Couplings(m), s)
}
