package observable

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// The names of the units in a model.
const (
	HorizonName     = "horizon"
	TemperatureName = "temperature of the data"
)

// Units relate the data's unit of length to the horizon. At most one field is set,
// and by default the horizon is at z = 1. A value with an error is a measurement,
// which a fit may move by about that much.
type Units struct {
	Horizon      holo.Estimate // its z
	LearnHorizon bool
	Temperature  holo.Estimate
}

func (u Units) check() error {
	given := 0
	if u.LearnHorizon {
		given++
	}
	for name, e := range map[string]holo.Estimate{"horizon": u.Horizon, "temperature": u.Temperature} {
		switch {
		case e == holo.Estimate{}:
			continue
		case !(e.Value > 0) || !finite.Is(e.Value):
			return fmt.Errorf("the %s is %v, and has to be positive", name, e.Value)
		case !(0 <= e.Error && e.Error < e.Value):
			return fmt.Errorf("the error of the %s is %v, and has to be from 0 to under the %[1]s itself", name, e.Error)
		}
		given++
	}
	if given > 1 {
		return errors.New("a given horizon, a learned horizon and a temperature each set the units, so choose one")
	}
	return nil
}

// unit returns the number that holds the units. It has no name if they are the horizon's.
func (o *Observable) unit() holo.Scalar {
	u := o.Setup.Units
	name, e := HorizonName, u.Horizon
	switch {
	case u == Units{}:
		return holo.Scalar{}
	case u.LearnHorizon:
		e = holo.Estimate{Value: 1, Error: 1}
	case u.Temperature.Value > 0:
		name, e = TemperatureName, u.Temperature
	}
	return holo.Scalar{Name: name + o.number, Value: e.Value, Scale: e.Error, Known: e.Error == 0}
}

func unitsOf(m *holo.Model) (u Units) {
	if t, ok := m.Scalars[TemperatureName]; ok {
		u.Temperature.Value = t
	} else {
		u.Horizon.Value = m.Scalars[HorizonName]
	}
	return u
}

// HorizonOf returns the z of a model's horizon in the unit of length of its data.
// That is NaN if it has a temperature, but no metric to convert it by.
func (o *Observable) HorizonOf(m *holo.Model) float64 {
	m = cmp.Or(m, &holo.Model{})
	if unitsOf(m) == (Units{}) {
		m = o.complete(m)
	}
	if t, ok := m.Scalars[TemperatureName]; ok {
		return o.temperatureOf(m) / t
	}
	return cmp.Or(m.Scalars[HorizonName], 1)
}

// temperatureOf returns that of a model in the horizon's units.
func (o *Observable) temperatureOf(m *holo.Model) float64 {
	return temperature(cmp.Or(m.Functions[MetricName], m.Functions[o.Functions[0].Name]))
}

// thermal returns a model's horizon, and its temperature in the horizon's units and in the data's.
func (o *Observable) thermal(m *holo.Model) (horizon holo.Estimate, temperatures []holo.Estimate) {
	e, _ := m.Estimate(func(m *holo.Model) ([]float64, error) { // which cannot fail
		z, t := o.HorizonOf(m), o.temperatureOf(m)
		return []float64{z, t, t / z}, nil
	})
	return e[0], e[1:]
}

// temperature returns that of a metric in the horizon's units, or NaN if it has none.
func temperature(f metricfn.Func) float64 {
	if b, ok := f.(metricfn.Blackening); ok {
		return b.Temperature()
	}
	return math.NaN()
}
