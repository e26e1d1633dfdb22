package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/table"
)

func fitShear() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shear FILE",
		Short: "Learn the metric f(z) from a spectrum of shear viscosity",
		Long: `Learn the metric f(z) and its 95% band from a spectrum of shear viscosity, and
print a summary with what the metric predicts.

FILE, or - for standard input, has the columns omega,re,im, with η(0) = 1 and
time running as exp(-iωt). im may be absent, cells may be empty, and standard
errors may be given as re_err,im_err or as err. Without them the noise is found
from the scatter and the digits of the data.

The exit status is 2 if the best metric does not explain the data.`,
		Example: `  holode fit shear spectrum.csv --out out
  holode fit shear measured.csv --temperature 0.155 --normalisation --json
  holode fit shear layered.csv --layers 10 --out out
  holode fit shear spectrum.csv --start out/model.json
  holode fit shear layered.csv --train paper --seed 7`,
		Args: oneFile,
	}
	r := newReport(cmd, fitFiles)
	flow := newShearFlags(cmd)
	var set shear.FitSettings
	cmd.Flags().BoolVar(&set.Normalisation, "normalisation", false, "learn an overall factor of η")
	cmd.Flags().BoolVar(&set.Contact, "contact", false, "learn the contact term -iωM")
	cmd.Flags().BoolVar(&set.NoKnots, "no-knots", false, "keep the spline a single polynomial")
	start := cmd.Flags().String("start", "", "start from the metric "+metricHelp)
	training := newShearTraining(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := training.check(cmd); err != nil {
			return err
		}
		form, nodes, err := flow.settings()
		if err != nil {
			return err
		}
		set.Layers, set.Cutoffs, set.Temperature = form.Layers, form.Cutoffs, float64(flow.temperature)
		if *start != "" {
			if set.Start, err = loadMetric(cmd, *start, nodes); err != nil {
				return err
			}
			if _, err := shear.Metric(set.Start); err != nil {
				return inFile(*start, err)
			}
		}
		t, err := r.readTable(cmd, args[0], table.Spectrum("eta", "viscosity"))
		if err != nil {
			return err
		}
		spectrum := spectrumOf(t)
		if training.chosen() {
			return r.trainShear(cmd, spectrum, form, training)
		}
		res, verdict := shear.Fit(cmd.Context(), spectrum, &set)
		if res == nil {
			return verdict
		}
		r.describe(res, shear.NormalisationName, shear.ContactName)
		if verdict == nil {
			if err := r.predict(res.Model, set.Temperature); err != nil {
				return err
			}
		}
		z := nodes
		if nodes == nil {
			z = hundredths(0, 100)
		}
		f := newCurve("f", z, res.At(shear.MetricName, z...), nodes != nil)
		return r.finishShear(cmd, verdict, res.Model, f, spectrum, res.Data[0].Fitted[0], res.Data[0].Fitted[1])
	}
	return cmd
}

// finishShear reports a model whose metric is f, and whose η at the data is re + i im.
func (r *report) finishShear(cmd *cobra.Command, verdict error, m *holo.Model, f curve, data shear.Spectrum, re, im []float64) error {
	return r.finish(cmd, verdict, metricFile(f), modelFile(m), r.plotFile("fit", func() figure.Figure {
		panels := dataPanels("ω", "η(ω)", data.Omega, fitted{"Re η", data.Re.Values, re}, fitted{"Im η", data.Im.Values, im})
		return figure.Figure{Panels: append([]figure.Panel{f.panel()}, panels...)}
	}))
}

// predict adds to the summary what follows from a model's metric. temperature
// is that in the units of the data, or 0 if those are the horizon's.
func (r *report) predict(m *holo.Model, temperature float64) error {
	p, err := shear.Predict(m)
	if err != nil {
		return err
	}
	if temperature > 0 {
		r.add("frequency_unit", "units below", "the horizon's, in which ω = 1 is %.7g in the data", temperature/p.Temperature.Value)
	}
	r.add("temperature", "temperature", "%v", p.Temperature)
	r.add("relaxation_time", "relaxation time", "%v", p.RelaxationTime)
	modes := []any{}
	for k, mode := range p.Modes {
		re := mode.Re.String()
		if mode.Re.Value == 0 { // the mode is its own mirror image
			re = "0"
		}
		r.line(fmt.Sprint("quasinormal mode ", k+1), "Re %s, Im %v", re, mode.Im)
		modes = append(modes, map[string]any{"re": jsonEstimate(mode.Re), "im": jsonEstimate(mode.Im)})
	}
	r.set("quasinormal_modes", modes)
	name, nearest := p.Nearest.Name, map[string]any{"name": p.Nearest.Name, "distance": number(p.Nearest.Distance)}
	if p.Nearest.Param != "" {
		name += fmt.Sprintf(", %s = %v", p.Nearest.Param, p.Parameter)
		nearest[p.Nearest.Param] = jsonEstimate(p.Parameter)
	}
	r.line("nearest black hole", "%s (f differs by %.2g rms)", name, p.Nearest.Distance)
	r.set("nearest", nearest)
	return nil
}
