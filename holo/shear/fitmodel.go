package shear

import (
	"context"
	"errors"
	"fmt"
	"math"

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
	_, contact := m.Scalars[ContactName]
	columns, err := observable(contact).Predict(ctx, m, omega, 2)
	return columns[0], columns[1], wrap(err)
}

// Predictions are what follows from a fitted metric, in units where the horizon
// is at z = 1.
type Predictions struct {
	Temperature    holo.Estimate
	RelaxationTime holo.Estimate

	// Modes are the lowest quasinormal modes, up to three. They end before the
	// first that cannot be resolved, or that the data do not locate.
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
		if !(math.Hypot(re.Error, im.Error) < math.Hypot(re.Value, im.Value)/2) {
			break
		}
		p.Modes = append(p.Modes, ModeEstimate{re, im})
	}
	return p, nil
}
