package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/entropy"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/metricfn"
)

var radialTable = table.Spec{Columns: []table.Column{
	{Name: "z"},
	{Name: "B", Optional: true, Check: aboveZero},
	{Name: "f", Aliases: metricTable.Columns[1].Aliases, Optional: true},
}, Positional: 2}

func aboveZero(v float64) error {
	if v <= 0 {
		return fmt.Errorf("%g is not positive", v)
	}
	return nil
}

// loadRadial returns the 1/B² that a flag names, and its model if it has been
// fitted to entropies. assumed says that only f was given, and stands in for it.
func loadRadial(cmd *cobra.Command, spec string) (h metricfn.Blackening, fitted *holo.Model, assumed bool, err error) {
	if h, err = metricfn.Named(spec); !errors.Is(err, metricfn.ErrUnknownName) {
		if familyOf(spec) == "emd" {
			h = metricfn.EMDRadial(h.Params()[0])
		}
		return h, nil, false, err
	}
	if isModel(spec) {
		if fitted, err = load(cmd, spec, holo.ReadModel); err != nil {
			return h, nil, false, err
		}
		if h, ok := fitted.Functions[entropy.RadialName].(metricfn.Blackening); ok {
			return h, fitted, false, nil
		}
		h, _, err = loadBlackHole(cmd, spec)
		return h, nil, true, err
	}
	t, err := loadTable(cmd, spec, radialTable)
	if errors.Is(err, fs.ErrNotExist) {
		err = unknownMetric(spec)
	}
	if err != nil {
		return h, nil, false, err
	}
	values := t.Values("f")
	if b := t.Values("B"); b != nil {
		values = make([]float64, len(b))
		for i, v := range b {
			values[i] = math.Pow(v, -2)
		}
	}
	if values == nil {
		return h, nil, false, inFile(spec, errors.New("the table needs a column B, or f"))
	}
	h, err = metricfn.FromTable(t.Values("z"), values)
	if assumed = t.Values("B") == nil; err != nil && !assumed {
		err = fmt.Errorf("with f = 1/B²: %w", err)
	}
	return h, nil, assumed, inFile(spec, err)
}

func solveEntropy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "entropy --metric M --width LIST",
		Short: "Compute the entanglement entropy S(l) of strips",
		Long: `Compute the entanglement entropy of a strip of full width l in the metric
(-A dt² + B² dz² + dx²)/z², and print it as CSV with the columns l,S,z_star.
S is per unit length with 16πG = 1, less its pole at the boundary. z_star is where
the surface turns, and the horizon is at z = 1.

S depends on B alone. A named black hole brings its own, and so does a table z,B.
Of a table z,f or another fit's model, B is taken to be 1/√f. A model.json from
fit entropy continues its data, with their constant and normalisation.`,
		Example: `  holode solve entropy --metric emd:Q=1 --width 0.05:3:60
  holode solve entropy --metric out/model.json --width 1,2,5 --errors`,
		Args: noArgs,
	}
	var widths list
	metric := cmd.Flags().String("metric", "", "the metric "+metricHelp+" or z,B")
	cmd.Flags().Var(&widths, "width", "the widths l, "+listHelp)
	require(cmd, "metric", "width")
	withErrors := cmd.Flags().Bool("errors", false, "add the standard errors S_err of a model.json")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		h, model, assumed, err := loadRadial(cmd, *metric)
		if err != nil {
			return err
		}
		if *withErrors && model == nil {
			return errors.New("--errors needs a model.json from fit entropy for its metric")
		}
		strips, err := entropy.Solve(cmd.Context(), h, widths)
		if err != nil {
			return err
		}
		entropies, turning := make([]holo.Estimate, len(strips)), output.Column{Name: "z_star"}
		for i, s := range strips {
			entropies[i].Value, turning.Values = s.Entropy, append(turning.Values, s.Turning)
		}
		if model != nil {
			if entropies, err = entropy.Entropy(cmd.Context(), model, widths); err != nil {
				return err
			}
		}
		if assumed {
			_, _ = io.WriteString(cmd.ErrOrStderr(), "holode: the metric gives only f, so B is taken to be 1/√f\n")
		}
		return printCSV(cmd, append(estimateColumns(output.Column{Name: "l", Values: widths}, *withErrors, []string{"S"}, entropies), turning)...)
	}
	return cmd
}
