package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/metricfn"
)

// This file holds what the commands for a spectrum have in common.

const temperatureHelp = "take frequencies in units where the temperature is `T`"

// responseFlags are those of a command that solves for a spectrum.
type responseFlags struct {
	metric      string
	omega       list
	temperature positive
	withErrors  bool
}

func newResponseFlags(cmd *cobra.Command) *responseFlags {
	s, flags := &responseFlags{}, cmd.Flags()
	flags.StringVar(&s.metric, "metric", "", "the metric "+metricHelp)
	flags.Var(&s.omega, "omega", "the frequencies, "+listHelp)
	flags.Var(&s.temperature, "temperature", temperatureHelp)
	flags.BoolVar(&s.withErrors, "errors", false, "add the standard errors of a model.json")
	require(cmd, "metric", "omega")
	return s
}

// asFitted reports whether the metric is a model that is to continue its data,
// which it does unless the units or the named flag change it.
func (s *responseFlags) asFitted(cmd *cobra.Command, flag string) (bool, error) {
	fitted := isModel(s.metric) && s.temperature == 0 && !cmd.Flags().Changed(flag)
	if s.withErrors && !fitted {
		return false, fmt.Errorf("--errors needs a model.json for its metric, without --%s or --temperature", flag)
	}
	return fitted, nil
}

// inHorizonUnits converts frequencies from units where f has the given temperature, if any.
func inHorizonUnits(omega []float64, f metricfn.Blackening, temperature positive) []float64 {
	if temperature == 0 {
		return omega
	}
	return floats.ScaleTo(make([]float64, len(omega)), f.Temperature()/float64(temperature), omega)
}

// responseFitFlags gives cmd the flags that every fit of a spectrum has.
func responseFitFlags(cmd *cobra.Command, temperature *float64, normalisation, noKnots *bool) {
	cmd.Flags().Var((*positive)(temperature), "temperature", temperatureHelp)
	cmd.Flags().BoolVar(normalisation, "normalisation", false, "learn an overall factor of the data")
	cmd.Flags().BoolVar(noKnots, "no-knots", false, "keep every spline a single polynomial")
}

// spectrumOf returns the columns of a table that was read as a [table.Spectrum].
func spectrumOf(t *table.Table) shear.Spectrum {
	return shear.Spectrum{Omega: t.Values("omega"), Re: measurements(t, "re", "re_err", "err"), Im: measurements(t, "im", "im_err", "err")}
}

// loadBlackHole is loadMetric for a metric that has to reach the horizon.
func loadBlackHole(cmd *cobra.Command, spec string) (metricfn.Blackening, *holo.Model, error) {
	model, err := loadMetric(cmd, spec, nil)
	if err != nil {
		return metricfn.Blackening{}, nil, err
	}
	f, err := shear.Metric(model)
	b, continuous := f.(metricfn.Blackening)
	if err == nil && !continuous {
		err = errors.New("the metric is a set of layer weights, which does not reach the horizon")
	}
	return b, model, inFile(spec, err)
}

// familyOf returns the name of the black hole that spec names, such as "rn", or "".
func familyOf(spec string) string {
	if _, err := metricfn.Named(spec); err != nil {
		return ""
	}
	name, _, _ := strings.Cut(spec, ":")
	return strings.ToLower(strings.TrimSpace(name))
}

// uncertainIf returns the model with or without its uncertainty, which costs a Jacobian.
func uncertainIf(withErrors bool, m *holo.Model) *holo.Model {
	if withErrors {
		return m
	}
	return &holo.Model{Functions: m.Functions, Scalars: m.Scalars}
}

// estimateColumns returns x, the named values and, if asked for, their errors.
func estimateColumns(x output.Column, withErrors bool, names []string, estimates ...[]holo.Estimate) []output.Column {
	columns, errorColumns := []output.Column{x}, []output.Column(nil)
	for k, name := range names {
		values, errs := unzip(estimates[k])
		if columns = append(columns, output.Column{Name: name, Values: values}); withErrors {
			errorColumns = append(errorColumns, output.Column{Name: name + "_err", Values: errs})
		}
	}
	return append(columns, errorColumns...)
}

// responseModelFile is modelFile for a model whose known functions may be Go code.
// Splines that follow them stand in, so that the file can continue its data.
func responseModelFile(m *holo.Model) file {
	return func() (output.File, error) {
		form, err := metricfn.NewSpline(7, span(0, 1, 65), nil)
		for name, f := range m.Functions {
			b, blackening := f.(metricfn.Blackening)
			if blackening {
				f = b.G
			}
			if _, ok := f.(*metricfn.Spline); ok || err != nil {
				continue
			}
			f, err = form.Project(f.At)
			if m.Functions[name] = f; blackening {
				m.Functions[name] = metricfn.Blackening{G: f}
			}
		}
		if err != nil {
			return output.File{}, err
		}
		return modelFile(m)()
	}
}

// addTemperature adds the temperature of a model's metric to the summary.
func (r *report) addTemperature(m *holo.Model) error {
	t, err := m.Estimate(func(m *holo.Model) ([]float64, error) {
		return []float64{m.Functions[shear.MetricName].(metricfn.Blackening).Temperature()}, nil
	})
	if err == nil {
		r.add("temperature", "temperature", "%v", t[0])
	}
	return err
}
