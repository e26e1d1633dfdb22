package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/conductivity"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/internal/table"
)

func solveConductivity() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conductivity --metric M [--charge Q] --omega LIST",
		Short: "Compute the optical conductivity σ(ω) of a charged black hole",
		Long: `Compute the optical conductivity σ(ω) of a metric with the charge density q, and
print it as CSV with the columns omega,re,im. σ tends to 1 at high frequency, time
runs as exp(-iωt), and Im σ has a pole at ω = 0.

rn:q=Q and schwarzschild bring their own charge. So does a model.json, which
continues the data that it was fitted to unless --charge or --temperature is given.`,
		Example: `  holode solve conductivity --metric rn:q=2 --omega 0.1:5:50
  holode solve conductivity --metric metric.csv --charge 1.5 --omega 1,2
  holode solve conductivity --metric out/model.json --omega 1:8:8 --errors`,
		Args: noArgs,
	}
	flags := newResponseFlags(cmd)
	charge := cmd.Flags().Float64("charge", 0, "the charge density `Q`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		asFitted, err := flags.asFitted(cmd, "charge")
		if err != nil {
			return err
		}
		f, model, err := loadBlackHole(cmd, flags.metric)
		if err != nil {
			return err
		}
		q, charged := model.Scalars[conductivity.ChargeName]
		switch family := familyOf(flags.metric); {
		case cmd.Flags().Changed("charge"), family == "schwarzschild":
			q = *charge
		case family == "rn":
			q = f.Params()[0]
		case !charged:
			return usageError(cmd, errors.New("the metric brings no charge of its own; give --charge"))
		case asFitted:
			re, im, err := conductivity.Conductivity(cmd.Context(), uncertainIf(flags.withErrors, model), flags.omega)
			if err != nil {
				return err
			}
			return printCSV(cmd, estimateColumns(output.Column{Name: "omega", Values: flags.omega}, flags.withErrors, []string{"re", "im"}, re, im)...)
		}
		sigma, err := conductivity.Solve(cmd.Context(), f, q, inHorizonUnits(flags.omega, f, flags.temperature))
		if err != nil {
			return err
		}
		return printCSV(cmd, spectrumColumns(flags.omega, sigma)...)
	}
	return cmd
}

func fitConductivity() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conductivity FILE",
		Short: "Learn the metric f(z) and the charge from optical conductivity",
		Long: `Learn the metric f(z) with its 95% band, and the charge density q, from a spectrum
of optical conductivity.

FILE, or - for standard input, has the columns omega,re,im, with σ tending to 1 at
high frequency and time running as exp(-iωt). im may be absent, cells may be empty,
and standard errors may be given as re_err,im_err or as err. At ω = 0 only re can
have a value.

The exit status is 2 if the best model does not explain the data.`,
		Example: `  holode fit conductivity sigma.csv --out out
  holode fit conductivity measured.csv --temperature 0.026 --normalisation --json
  holode fit conductivity sigma.csv --charge 2`,
		Args: oneFile,
	}
	r := newReport(cmd, fitFiles)
	var set conductivity.FitSettings
	metric := cmd.Flags().String("metric", "", "the known metric "+metricHelp)
	cmd.Flags().Var((*positive)(&set.Charge), "charge", "the known charge density `Q`")
	cmd.MarkFlagsMutuallyExclusive("metric", "charge")
	responseFitFlags(cmd, &set.Temperature, &set.Normalisation, &set.NoKnots)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *metric != "" {
			if set.Metric, _, err = loadBlackHole(cmd, *metric); err != nil {
				return err
			}
		}
		t, err := r.readTable(cmd, args[0], table.Spectrum("sigma", "conductivity"))
		if err != nil {
			return err
		}
		spectrum := conductivity.Spectrum(spectrumOf(t))
		res, verdict := conductivity.Fit(cmd.Context(), spectrum, &set)
		if res == nil {
			return verdict
		}
		r.describe(res, conductivity.ChargeName, conductivity.NormalisationName)
		if err := r.addTemperature(res.Model); err != nil {
			return err
		}
		z, model := hundredths(0, 100), res.Data[0].Fitted
		f := newCurve("f", z, res.At(conductivity.MetricName, z...), false)
		return r.finish(cmd, verdict, metricFile(f), responseModelFile(res.Model), r.plotFile("fit", func() figure.Figure {
			data := dataPanels("ω", "σ(ω)", spectrum.Omega, fitted{"Re σ", spectrum.Re.Values, model[0]},
				fitted{"ω Im σ", times(spectrum.Omega, spectrum.Im.Values), times(spectrum.Omega, model[1])})
			return figure.Figure{Panels: append([]figure.Panel{f.panel()}, data...)}
		}))
	}
	return cmd
}

// times returns x·y, which takes the pole out of a plot, or nil if there is no y.
func times(x, y []float64) (product []float64) {
	for i, v := range y {
		product = append(product, x[i]*v)
	}
	return product
}
