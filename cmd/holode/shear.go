package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/cmplxs"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/metricfn"
)

// shearFlags choose the form of the shear flow, and its units.
type shearFlags struct {
	cmd         *cobra.Command
	layers      count
	cutoffs     bool
	at          shear.Cutoffs
	temperature positive
}

func newShearFlags(cmd *cobra.Command) *shearFlags {
	s := &shearFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.Var(&s.layers, "layers", "use the layered network: `N` Euler steps between the cutoffs")
	flags.BoolVar(&s.cutoffs, "cutoffs", false, "run the continuous flow between the cutoffs, not from horizon to boundary")
	flags.Float64Var(&s.at.UV, "uv", shear.PaperUV, "put the cutoff near the boundary at `Z`")
	flags.Float64Var(&s.at.IR, "ir", shear.PaperIR, "put the cutoff near the horizon at `Z`")
	flags.Var(&s.temperature, "temperature", temperatureHelp)
	cmd.MarkFlagsMutuallyExclusive("layers", "cutoffs")
	return s
}

// settings returns the flow's settings and, if it is layered, its nodes.
func (s *shearFlags) settings() (set shear.Settings, nodes []float64, err error) {
	set.Layers = int(s.layers)
	if s.cutoffs || s.cmd.Flags().Changed("uv") || s.cmd.Flags().Changed("ir") {
		if set.Cutoffs = s.at; s.at == (shear.Cutoffs{}) { // which the library takes for no choice
			return set, nil, errors.New("the cutoffs are out of order; they need 0 ≤ UV < IR ≤ 1")
		}
	}
	if set.Layers > 0 {
		nodes, err = set.Nodes()
	}
	return set, nodes, err
}

func solveShear() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shear --metric M --omega LIST",
		Short: "Compute the shear viscosity η(ω) of a metric",
		Long: `Compute the shear viscosity η(ω) of a metric, and print it as CSV with the
columns omega,re,im. The horizon is at z = 1, η(0) = 1, and time runs as exp(-iωt).

A model.json continues the data that it was fitted to, with their flow, units,
normalisation and contact term. With a flag that chooses the flow or the units,
it gives only its metric.`,
		Example: `  holode solve shear --metric rn:q=2 --omega 0.5,1
  holode solve shear --metric emd:Q=5 --omega 0:1:101 --layers 10
  holode solve shear --metric out/model.json --omega 0:5:51 --errors`,
		Args: noArgs,
	}
	var omega list
	metric := cmd.Flags().String("metric", "", "the metric "+metricHelp)
	cmd.Flags().Var(&omega, "omega", "the frequencies, "+listHelp)
	require(cmd, "metric", "omega")
	flow := newShearFlags(cmd)
	everyLayer := cmd.Flags().Bool("every-layer", false, "with --layers, print omega,z,re,im at every layer")
	withErrors := cmd.Flags().Bool("errors", false, "add the standard errors re_err,im_err of a model.json")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		set, nodes, err := flow.settings()
		if err != nil {
			return err
		}
		asFitted := isModel(*metric) && set == shear.Settings{} && flow.temperature == 0
		switch {
		case *withErrors && !asFitted:
			return errors.New("--errors needs a model.json for its metric, and no flag that changes the flow or the units")
		case *everyLayer && nodes == nil:
			return errors.New("--every-layer needs --layers")
		}
		model, err := loadMetric(cmd, *metric, nodes)
		if err != nil {
			return err
		}
		var columns []output.Column
		if asFitted {
			columns, err = modelSpectrum(cmd.Context(), model, omega, *withErrors)
		} else {
			columns, err = metricSpectrum(cmd.Context(), model, omega, &set, flow.temperature, *everyLayer)
		}
		if err != nil {
			return err
		}
		return printCSV(cmd, columns...)
	}
	return cmd
}

// modelSpectrum returns η as the data of a fitted model have it.
func modelSpectrum(ctx context.Context, model *holo.Model, omega []float64, withErrors bool) ([]output.Column, error) {
	if f := model.At(shear.MetricName, 0.5); withErrors && f != nil && f[0].Error == 0 {
		return nil, errors.New("--errors needs a model that knows its uncertainty, which --train paper does not give")
	}
	re, im, err := shear.Viscosity(ctx, uncertainIf(withErrors, model), omega)
	return estimateColumns(output.Column{Name: "omega", Values: omega}, withErrors, []string{"re", "im"}, re, im), err
}

// metricSpectrum returns η for the metric of a model under the given flow.
func metricSpectrum(ctx context.Context, model *holo.Model, omega []float64, set *shear.Settings, temperature positive, everyLayer bool) ([]output.Column, error) {
	f, err := shear.Metric(model)
	if err != nil {
		return nil, err
	}
	b, continuous := f.(metricfn.Blackening)
	if !continuous && (set.Layers == 0 || temperature > 0) {
		return nil, errors.New("the metric is a set of layer weights, which has no continuous flow and no temperature")
	}
	scaled := inHorizonUnits(omega, b, temperature)
	if !everyLayer {
		eta, err := shear.Solve(ctx, f, scaled, set)
		return spectrumColumns(omega, eta), err
	}
	flow, err := shear.NewFlow(f, set)
	if err != nil {
		return nil, err
	}
	layers, err := shear.SolveLayers(ctx, f, scaled, set)
	var repeated, z []float64
	for i := range layers {
		repeated, z = append(repeated, slices.Repeat(omega[i:i+1], len(layers[i]))...), append(z, flow.ODE.Grid...)
	}
	return slices.Insert(spectrumColumns(repeated, slices.Concat(layers...)), 1, output.Column{Name: "z", Values: z}), err
}

// spectrumColumns returns the columns omega, re and im.
func spectrumColumns(omega []float64, values []complex128) []output.Column {
	re, im := make([]float64, len(values)), make([]float64, len(values))
	return []output.Column{
		{Name: "omega", Values: omega},
		{Name: "re", Values: cmplxs.Real(re, values)},
		{Name: "im", Values: cmplxs.Imag(im, values)},
	}
}
