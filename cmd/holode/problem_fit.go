package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
)

func fitProblem() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "problem FILE.toml DATA...",
		Short: "Learn the functions and numbers of a problem file; the word problem may be left out",
		Long: `Learn, with 95% bands, the functions and numbers of a problem file that --set and
--model do not give. Each DATA, or - for standard input, has a column for each input
and for any of the outputs. An output's standard errors are NAME_err; without them the
noise is found from the data.

The exit status is 2 if the best model does not explain the data. holode problems
lists files to start from.`,
		Example: `  holode fit shear5.toml spectrum.csv --out out
  holode fit eos.toml lattice.dat --column T=T/MeV --column "s_T3=s/T^3" --column "s_T3_err=ds/T^3" --out out`,
		Args: atLeast(2, "a FILE.toml and one table of DATA or more"),
	}
	p, f := newProblemFlags(cmd), newFitter(cmd)
	start := cmd.Flags().String("start", "", "start from the model.json in `FILE` instead of the guesses")
	f.reference = func(o *observable.Observable, spec string) (map[string]metricfn.Func, error) {
		name, text := pair(spec)
		k := slices.IndexFunc(o.Curves, func(c observable.Curve) bool { return c.Name == name })
		if k < 0 {
			return nil, errors.New("want a model.json, or NAME=EXPRESSION for a function that is learned")
		}
		formula, err := metricfn.NewFormula(text, o.Curves[k].Argument, nil)
		return map[string]metricfn.Func{o.Curves[k].Name: formula}, err
	}
	cmd.Flags().Lookup("compare").Usage = "plot the result less `M`: a model.json, or a function as NAME=EXPRESSION"
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		o, _, err := p.load(args[0], true)
		if err != nil {
			return err
		}
		if unknowns(o, nil) == nil {
			return fmt.Errorf("%s: every function and number is given, so nothing is left to learn; to begin from a model, give --start", o.Name)
		}
		if cmd.Flags().Changed("start") {
			if f.settings.Start, err = readModel(cmd, *start); err != nil {
				return err
			}
		}
		return f.run(o, args[1:])
	}
	return cmd
}
