package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/export"
)

// The limits on --draws, and on its product with a model's parameters.
const maxDraws, maxDrawn = 100_000, 50_000_000

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export MODEL",
		Short: "Print a model's functions as Python, Mathematica or CSV",
		Long: `Print the functions and numbers of a model.json, ready to evaluate: as a Python
module that needs no library, as a file for Mathematica's Get, or as a table.

With --draws it adds models from the posterior. Evaluate your own formula on each
of them, and its scatter is its error.`,
		Example: `  holode export out/model.json --to python
  holode export out/model.json --to mathematica --draws 200
  holode export out/model.json --to csv --at 0:1:1001`,
		Args: cobra.MatchAll(atLeast(1, "a MODEL, such as out/model.json"), atMost(1)),
	}
	var language string
	var draws int
	var seed uint64
	var at list
	choiceVar(cmd, &language, "to", "what to print", "python", "mathematica", "csv")
	define(cmd, &draws, parseCount, "draws", "add `N` models from the posterior")
	define(cmd, &seed, parseSeed, "seed", "the seed `N` of the draws")
	cmd.Flags().Var(&at, "at", "with --to csv, the points, "+listHelp)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(refuse(cmd, draws == 0, "needs --draws", "seed"), refuse(cmd, language != "csv", "needs --to csv", "at")); err != nil {
			return err
		}
		m, err := readModel(cmd, args[0])
		if err != nil {
			return err
		}
		source, err := exported(m, at, draws, seed)
		if err != nil {
			return inFile(args[0], err)
		}
		invocationOf(cmd).show("exporting")
		switch language {
		case "python":
			return source.Python(cmd.Context(), cmd.OutOrStdout())
		case "mathematica":
			return source.Mathematica(cmd.Context(), cmd.OutOrStdout())
		}
		return source.CSV(cmd.Context(), cmd.OutOrStdout())
	}
	return cmd
}

// exported returns the curves and the draws of m. If at is not nil, the curves are at those points.
func exported(m *holo.Model, at []float64, draws int, seed uint64) (export.Source, error) {
	s := export.Source{Model: m}
	o, err := observableOf(m)
	if err == nil && at != nil {
		o, err = withPoints(*o, at)
	}
	if err != nil {
		return s, err
	}
	if s.Profiles, err = o.Profiles(m); err != nil {
		return s, err
	}
	bare := !uncertain(m)
	for k := range s.Profiles {
		s.Profiles[k].Bare = bare
	}
	size := 1
	for _, f := range m.Functions {
		size += len(f.Params())
	}
	switch most := min(maxDraws, maxDrawn/size); {
	case draws > 0 && bare:
		return s, errors.New("--draws needs a model that knows its uncertainty, which --train paper does not give")
	case draws > most:
		return s, fmt.Errorf("%d draws are past the limit of %d", draws, most)
	case draws > 0:
		s.Draws = m.Draws(draws, seed)
	}
	return s, nil
}

// withPoints returns o with all of its curves at the given points.
func withPoints(o observable.Observable, at []float64) (*observable.Observable, error) {
	o.Curves = slices.Clone(o.Curves)
	for k, c := range o.Curves {
		if c.Weights {
			return nil, fmt.Errorf("--at does not go with %s, which is known only at its layers", c.Name)
		}
		if low, high := slices.Min(c.Points), slices.Max(c.Points); slices.Min(at) < low || slices.Max(at) > high {
			return nil, fmt.Errorf("--at leaves the range of %s, which is %v to %v", c.Name, low, high)
		}
		o.Curves[k].Points = at
	}
	return &o, nil
}
