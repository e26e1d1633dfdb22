package shear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// flowSettings returns the flow that m was fitted with.
func flowSettings(m *holo.Model) *Settings {
	layers := min(max(m.Scalars[layersName], -1), MaxLayers+1)
	return &Settings{Layers: int(layers), Cutoffs: Cutoffs{m.Scalars[uvName], m.Scalars[irName]}}
}

// Metric returns the metric of a model: a [metricfn.Blackening] from a continuous
// fit, and the [*metricfn.Layers] of its weights from a layered one.
func Metric(m *holo.Model) (metricfn.Func, error) {
	f, s := m.Functions[MetricName], flowSettings(m)
	if f == nil {
		return nil, fmt.Errorf("shear: the model has no metric %q; it comes from another kind of fit", MetricName)
	}
	if s.Layers == 0 {
		return f, nil
	}
	nodes, err := s.Nodes()
	if err != nil {
		return nil, err
	}
	return metricfn.Sample(f, nodes)
}

// Viscosity returns Re η and Im η of a model at any frequencies, with errors.
// They continue the data that it was fitted to: the flow, the units, the
// normalisation and the contact term are the same.
func Viscosity(ctx context.Context, m *holo.Model, omega []float64) (re, im []holo.Estimate, err error) {
	if _, err := Metric(m); err != nil {
		return nil, nil, err
	}
	scaled := slices.Clone(omega)
	if b, ok := m.Functions[MetricName].(metricfn.Blackening); ok && m.Scalars[temperatureName] > 0 {
		floats.Scale(b.Temperature()/m.Scalars[temperatureName], scaled)
	}
	if err := checkOmega(scaled); err != nil || len(omega) == 0 {
		return nil, nil, err
	}
	uses := []string{MetricName}
	for _, name := range []string{NormalisationName, ContactName} {
		if _, ok := m.Scalars[name]; ok {
			uses = append(uses, name)
		}
	}
	predict, err := holo.Solved(func(m *holo.Model) (holo.Flow, error) {
		return measuredFlow(m, uses, floats.Norm(scaled, math.Inf(1)))
	})(m, omega, 1e-14)
	if err != nil {
		return nil, nil, err
	}
	parts, err := m.Predict(ctx, predict, 2*len(omega), uses...)
	for part := range slices.Chunk(parts, 2) {
		re, im = append(re, part[0]), append(im, part[1])
	}
	return re, im, err
}

// Predictions are what follows from a fitted metric, in units where the horizon
// is at z = 1.
type Predictions struct {
	Temperature    holo.Estimate
	RelaxationTime holo.Estimate

	// Modes are the lowest quasinormal modes, up to three. A mode that cannot be
	// resolved, or that the data do not locate, is left out.
	Modes []ModeEstimate

	// Nearest is the named black hole that is most like the metric, and
	// Parameter is its parameter with the error that the data leave.
	Nearest   metricfn.Match
	Parameter holo.Estimate
}

// A ModeEstimate is the complex frequency of a quasinormal mode.
type ModeEstimate struct{ Re, Im holo.Estimate }

// Predict returns what follows from the metric of a model. That of a layered fit
// is the smooth curve through its weights.
func Predict(m *holo.Model) (*Predictions, error) {
	f, ok := m.Functions[MetricName].(metricfn.Blackening)
	if !ok {
		return nil, errors.New("shear: predictions need a metric from Fit, which reaches the horizon")
	}
	modes, err := Modes(f, 3)
	if err != nil && !errors.Is(err, ErrNoModes) {
		return nil, err
	}
	nearest := metricfn.Nearest(f)
	all, err := m.Estimate(func(m *holo.Model) ([]float64, error) {
		f := m.Functions[MetricName].(metricfn.Blackening)
		tau, err := RelaxationTime(f)
		values := []float64{f.Temperature(), tau, nearest.Refit(f).Value}
		for _, mode := range modes {
			omega := mode.Perturbed(f)
			values = append(values, real(omega), imag(omega))
		}
		return values, err
	})
	if err != nil {
		return nil, err
	}
	p := &Predictions{Temperature: all[0], RelaxationTime: all[1], Nearest: nearest, Parameter: all[2]}
	for k, mode := range modes {
		re, im := all[3+2*k], all[4+2*k]
		re.Error, im.Error = math.Hypot(re.Error, mode.Error), math.Hypot(im.Error, mode.Error)
		if math.Hypot(re.Error, im.Error) < math.Hypot(re.Value, im.Value)/2 {
			p.Modes = append(p.Modes, ModeEstimate{re, im})
		}
	}
	return p, nil
}
