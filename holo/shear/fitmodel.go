package shear

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
)

// Metric returns the metric of a model: a [metricfn.Blackening] from a continuous
// fit, and the [*metricfn.Layers] of its weights from a layered one.
func Metric(m *holo.Model) (metricfn.Func, error) {
	f, _, err := spectral.Metric.Take(m)
	return f, wrap(err)
}

// Viscosity returns Re η and, in AdS4, Im η of a model at any frequencies, with
// errors. They continue the data that it was fitted to: the dimension, the flow,
// the units, the normalisation and the contact term are the same.
func Viscosity(ctx context.Context, m *holo.Model, omega []float64) (re, im []holo.Estimate, err error) {
	columns, err := Observable.Continue(ctx, m, omega)
	return columns[0], columns[1], err
}

// Predictions are what follows from a fitted metric, in units where the horizon
// is at z = 1.
type Predictions struct {
	Temperature    holo.Estimate
	RelaxationTime holo.Estimate // in AdS4 only

	// Modes are the lowest quasinormal modes, up to three. They end before the
	// first that cannot be resolved, or that the data do not locate.
	Modes []ModeEstimate

	// Nearest is the named black hole that is most like the metric. The error of
	// its Parameter covers what the data leave open, and how far off it lies.
	Nearest   metricfn.Match
	Parameter holo.Estimate

	// InDataUnits holds the same in the units of the data, if those are others.
	InDataUnits *Predictions
}

// A ModeEstimate is the complex frequency of a quasinormal mode.
type ModeEstimate struct {
	Re holo.Estimate `json:"re"`
	Im holo.Estimate `json:"im"`
}

func (m ModeEstimate) String() string {
	if m.Re.Value == 0 { // the mode is its own mirror image
		return fmt.Sprintf("Re 0, Im %v", m.Im)
	}
	return fmt.Sprintf("Re %v, Im %v", m.Re, m.Im)
}

// Predict returns what follows from the metric of a model. That of a layered fit
// is the smooth curve through its weights.
func Predict(m *holo.Model) (*Predictions, error) { return predict(Observable, m) }

func predict(o *observable.Observable, m *holo.Model) (*Predictions, error) {
	f, ok := m.Functions[MetricName].(metricfn.Blackening)
	if !ok {
		return nil, errors.New("shear: predictions need a metric from Fit, which reaches the horizon")
	}
	ads := observable.Dimension(m)
	modes, err := ModesIn(ads, f, 3)
	if err != nil && !errors.Is(err, ErrNoModes) {
		return nil, err
	}
	nearest := metricfn.NearestIn(f, ads)
	all, err := m.Estimate(func(m *holo.Model) (values []float64, err error) {
		f := m.Functions[MetricName].(metricfn.Blackening)
		var tau float64
		if ads == minAdS {
			tau, err = RelaxationTime(f)
		}
		values = []float64{nearest.Refit(f).Value}
		omegas := perturbed(modes, f)
		for _, z := range []float64{1, o.HorizonOf(m)} {
			values = append(values, f.Temperature()/z, tau*z)
			for _, omega := range omegas {
				values = append(values, real(omega)/z, imag(omega)/z)
			}
		}
		return values, err
	})
	if err != nil {
		return nil, err
	}
	parameter := all[0]
	parameter.Error = math.Hypot(parameter.Error, nearest.Slack)
	read := func(all []holo.Estimate, z float64) *Predictions {
		p := &Predictions{Temperature: all[0], RelaxationTime: all[1], Modes: []ModeEstimate{}, Nearest: nearest, Parameter: parameter}
		for k, mode := range modes {
			re, im := all[2+2*k], all[3+2*k]
			re.Error, im.Error = math.Hypot(re.Error, mode.Error/z), math.Hypot(im.Error, mode.Error/z)
			p.Modes = append(p.Modes, ModeEstimate{re, im})
		}
		return p
	}
	p := read(all[1:], 1)
	for k, mode := range p.Modes {
		if !(math.Hypot(mode.Re.Error, mode.Im.Error) < math.Hypot(mode.Re.Value, mode.Im.Value)/2) {
			p.Modes = p.Modes[:k]
			break
		}
	}
	if z := o.HorizonOf(m); z != 1 {
		p.InDataUnits = read(all[3+2*len(modes):], z)
		p.InDataUnits.Modes = p.InDataUnits.Modes[:len(p.Modes)]
	}
	return p, nil
}
