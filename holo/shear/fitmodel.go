package shear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/parallel"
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
	if _, ok := m.Functions[MetricName].(metricfn.Blackening); !ok {
		return nil, errors.New("shear: predictions need a metric from Fit, which reaches the horizon")
	}
	p := &Predictions{InDataUnits: &Predictions{}}
	var errs [2]error
	parallel.Do(func() { errs[0] = p.findModes(o, m) }, func() { errs[1] = p.findNumbers(o, m) })
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	if o.HorizonOf(m) == 1 {
		p.InDataUnits = nil
	}
	return p, nil
}

func blackening(m *holo.Model) metricfn.Blackening {
	return m.Functions[MetricName].(metricfn.Blackening)
}

// findNumbers sets all but the modes, in both units.
func (p *Predictions) findNumbers(o *observable.Observable, m *holo.Model) error {
	ads := observable.Dimension(m)
	nearest := metricfn.NearestIn(blackening(m), ads)
	all, err := m.Estimate(func(m *holo.Model) (_ []float64, err error) {
		f, z, tau := blackening(m), o.HorizonOf(m), 0.0
		if ads == minAdS {
			tau, err = RelaxationTime(f)
		}
		return []float64{nearest.Refit(f).Value, f.Temperature(), tau, f.Temperature() / z, tau * z}, err
	})
	if err != nil {
		return err
	}
	all[0].Error = math.Hypot(all[0].Error, nearest.Slack)
	for k, p := range []*Predictions{p, p.InDataUnits} {
		p.Nearest, p.Parameter, p.Temperature, p.RelaxationTime = nearest, all[0], all[1+2*k], all[2+2*k]
	}
	return nil
}

// findModes sets the modes, in both units.
func (p *Predictions) findModes(o *observable.Observable, m *holo.Model) error {
	modes, err := ModesIn(observable.Dimension(m), blackening(m), 3)
	if err != nil && !errors.Is(err, ErrNoModes) {
		return err
	}
	all, err := m.Estimate(func(m *holo.Model) (values []float64, _ error) {
		z := o.HorizonOf(m)
		for _, omega := range perturbed(modes, blackening(m)) {
			values = append(values, real(omega), imag(omega), real(omega)/z, imag(omega)/z)
		}
		return values, nil
	})
	if err != nil {
		return err
	}
	widened := func(parts []holo.Estimate, by float64) ModeEstimate {
		parts[0].Error, parts[1].Error = math.Hypot(parts[0].Error, by), math.Hypot(parts[1].Error, by)
		return ModeEstimate{parts[0], parts[1]}
	}
	p.Modes, p.InDataUnits.Modes = []ModeEstimate{}, []ModeEstimate{}
	for k, mode := range modes {
		own, inData := widened(all[4*k:], mode.Error), widened(all[4*k+2:], mode.Error/o.HorizonOf(m))
		if !(math.Hypot(own.Re.Error, own.Im.Error) < math.Hypot(own.Re.Value, own.Im.Value)/2) {
			break
		}
		p.Modes, p.InDataUnits.Modes = append(p.Modes, own), append(p.InDataUnits.Modes, inData)
	}
	return nil
}
