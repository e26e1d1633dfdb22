package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/graviton"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/metricfn"
)

const massHelp = "`X`: a number μ for m² = μz², a model.json, or a table z,m2"

var massTable = table.Spec{Columns: []table.Column{
	{Name: "z"},
	{Name: "m2", Aliases: []string{"m^2", "m²", "m**2", "msq", "mass squared"}},
}}

// loadMass returns the μ = m²/z² that a flag names.
func loadMass(cmd *cobra.Command, spec string) (metricfn.Func, error) {
	if mu, err := parseFinite(spec); err == nil {
		return metricfn.Constant(mu), nil
	}
	mu, err := load(cmd, spec, func(r io.Reader) (metricfn.Func, error) {
		if !isModel(spec) {
			t, err := table.Read(r, massTable)
			if err != nil {
				return nil, err
			}
			return metricfn.MassTable(t.Values("z"), t.Values("m2"))
		}
		m, err := holo.ReadModel(r)
		if err == nil && m.Functions[graviton.MassName] == nil {
			err = errors.New("the model has no mass; it comes from another kind of fit")
		}
		if err != nil {
			return nil, err
		}
		return m.Functions[graviton.MassName], nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the mass %q is neither a finite number nor a file", spec)
	}
	return mu, err
}

func solveGraviton() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graviton --metric M [--mass X] --omega LIST",
		Short: "Compute the shear viscosity Re η(ω) with a massive graviton",
		Long: `Compute Re η(ω) for a metric and a graviton mass m²(z), and print it as CSV with
the columns omega,re. Im η diverges at the boundary.

The linear-axion black hole, axion:alpha2=A, brings its own mass m² = A z². So does
a model.json, which continues the data that it was fitted to unless --mass or
--temperature is given.`,
		Example: `  holode solve graviton --metric axion:alpha2=2 --omega 0:5:51
  holode solve graviton --metric rn:q=1 --mass 0.5 --omega 0,1
  holode solve graviton --metric out/model.json --omega 0:8:9 --errors`,
		Args: noArgs,
	}
	flags := newResponseFlags(cmd)
	mass := cmd.Flags().String("mass", "", "the mass "+massHelp)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		asFitted, err := flags.asFitted(cmd, "mass")
		if err != nil {
			return err
		}
		f, model, err := loadBlackHole(cmd, flags.metric)
		if err != nil {
			return err
		}
		mu, x := model.Functions[graviton.MassName], output.Column{Name: "omega", Values: flags.omega}
		switch {
		case *mass != "":
			if mu, err = loadMass(cmd, *mass); err != nil {
				return err
			}
		case familyOf(flags.metric) == "axion":
			mu = metricfn.Constant(2 * f.Deficit(0))
		case mu == nil:
			return usageError(cmd, errors.New("the metric brings no mass of its own; give --mass"))
		case asFitted:
			re, err := graviton.Viscosity(cmd.Context(), uncertainIf(flags.withErrors, model), flags.omega)
			if err != nil {
				return err
			}
			return printCSV(cmd, estimateColumns(x, flags.withErrors, []string{"re"}, re)...)
		}
		re, err := graviton.Solve(cmd.Context(), f, mu, inHorizonUnits(flags.omega, f, flags.temperature))
		if err != nil {
			return err
		}
		return printCSV(cmd, x, output.Column{Name: "re", Values: re})
	}
	return cmd
}

func fitGraviton() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graviton FILE [--metric M] [--mass X]",
		Short: "Learn a graviton mass m²(z), the metric or both from Re η",
		Long: `Learn the graviton mass m²(z) given the metric, the metric f(z) given the mass, or
both, with 95% bands. What is left out is learned. One spectrum determines only
one function, so with both left out the bands are wide.

FILE, or - for standard input, has the columns omega,re, and may have standard
errors as re_err or err. metric.csv has f and m2, each with its band.

The exit status is 2 if the best model does not explain the data.`,
		Example: `  holode fit graviton spectrum.csv --metric axion:alpha2=2 --out out
  holode fit graviton spectrum.csv --mass mass.csv --out out
  holode fit graviton spectrum.csv --json`,
		Args: oneFile,
	}
	r := newReport(cmd, fitFiles)
	var set graviton.FitSettings
	metric := cmd.Flags().String("metric", "", "the known metric "+metricHelp)
	mass := cmd.Flags().String("mass", "", "the known mass "+massHelp)
	cmd.MarkFlagsMutuallyExclusive("metric", "mass")
	responseFitFlags(cmd, &set.Temperature, &set.Normalisation, &set.NoKnots)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *metric != "" {
			set.Metric, _, err = loadBlackHole(cmd, *metric)
		} else if *mass != "" {
			set.Mass, err = loadMass(cmd, *mass)
		}
		if err != nil {
			return err
		}
		t, err := r.readTable(cmd, args[0], table.Spectrum("eta", "viscosity"))
		if err != nil {
			return err
		}
		spectrum := graviton.Spectrum{Omega: t.Values("omega"), Re: spectrumOf(t).Re}
		res, verdict := graviton.Fit(cmd.Context(), spectrum, &set)
		if res == nil {
			return verdict
		}
		if t.Values("im") != nil {
			r.line("unused", "im, since only Re η is finite with a mass")
		}
		r.describe(res, graviton.NormalisationName)
		if cmp.Or(*metric, *mass) == "" {
			r.add("caution", "caution", "%s", "f and m² are not separately determined: other pairs fit as well, and the bands show how far they reach")
		}
		if err := r.addTemperature(res.Model); err != nil {
			return err
		}
		z := hundredths(0, 100)
		f, m2 := newCurve("f", z, res.At(graviton.MetricName, z...), false), newCurve("m2", z, graviton.MassSquared(res.Model, z...), false)
		return r.finish(cmd, verdict, metricFile(f, m2), responseModelFile(res.Model), r.plotFile("fit", func() figure.Figure {
			mass := m2.panel()
			mass.Y.Label = "m²(z)"
			data := dataPanels("ω", "Re η(ω)", spectrum.Omega, fitted{"Re η", spectrum.Re.Values, res.Data[0].Fitted[0]})
			return figure.Figure{Columns: 2, Panels: append([]figure.Panel{f.panel(), mass}, data...)}
		}))
	}
	return cmd
}
