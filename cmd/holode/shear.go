package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/metricfn"
)

// withShearViews lets solve shear print η at every layer, or its poles.
func withShearViews(s *solver) *cobra.Command {
	var modes int
	everyLayer := s.cmd.Flags().Bool("every-layer", false, "with --layers, print omega,z,re,im at every layer")
	define(s.cmd, &modes, parseCount, "modes", "print n,omega_re,omega_im of the `N` least damped quasinormal modes instead")
	for _, other := range []string{"omega", "errors", "layers", "cutoffs", "uv", "ir"} {
		s.cmd.MarkFlagsMutuallyExclusive("modes", other)
	}
	s.cmd.RunE = func(*cobra.Command, []string) error {
		o, m, err := s.background()
		if err != nil {
			return err
		}
		f, horizon := s.setup.Functions[shear.MetricName], o.HorizonOf(m)
		switch {
		case *everyLayer && s.setup.Options["layers"] == 0:
			return errors.New("--every-layer needs --layers")
		case *everyLayer && s.rows != nil:
			if err := o.Check(m, s.rows); err != nil {
				return err
			}
			return printLayers(s, f, horizon)
		case modes > 0:
			return printModes(s, f, horizon, modes)
		}
		return s.print(o, m)
	}
	return s.cmd
}

func printLayers(s *solver, f metricfn.Func, horizon float64) error {
	form, err := shear.FlowSettings(s.setup.Options)
	if err != nil {
		return err
	}
	flow, err := shear.NewFlow(f, form)
	if err != nil {
		return err
	}
	table, z := output.NewTable(s.cmd.OutOrStdout()), flow.ODE.Grid
	floats.Scale(horizon, z)
	for omega := range slices.Chunk(s.rows, 1+16*chunkRows/len(z)) {
		layers, err := shear.SolveLayers(s.cmd.Context(), f, floats.ScaleTo(make([]float64, len(omega)), horizon, omega), form)
		if err != nil {
			return err
		}
		for i, eta := range layers {
			re, im := observable.Parts(eta)
			err := table.Append(output.Column{Name: "omega", Values: slices.Repeat(omega[i:i+1], len(z))}, output.Column{Name: "z", Values: z},
				output.Column{Name: "re", Values: re.Values}, output.Column{Name: "im", Values: im.Values})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func printModes(s *solver, f metricfn.Func, horizon float64, n int) error {
	b, ok := f.(metricfn.Blackening)
	if !ok {
		return errors.New("the metric is a set of layer weights, which has no quasinormal modes")
	}
	modes, err := shear.ModesIn(cmp.Or(s.setup.AdS, observable.DefaultAdS), b, n)
	if err != nil {
		return err
	}
	if len(modes) < n {
		s.cmd.PrintErrf("holode: only %d modes are resolved\n", len(modes))
	}
	return printCSV(s.cmd, output.Column{Name: "n", Values: span(1, float64(len(modes)), len(modes))},
		output.Column{Name: "omega_re", Values: pluck(modes, func(m shear.Mode) float64 { return real(m.Omega) / horizon })},
		output.Column{Name: "omega_im", Values: pluck(modes, func(m shear.Mode) float64 { return imag(m.Omega) / horizon })})
}
