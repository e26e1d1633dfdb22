package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
)

// An observableFitter is the fit command of an observable whose first Given is its metric.
type observableFitter struct {
	*fitter
	flags *setupFlags
}

func newObservableFitter(o *observable.Observable, remarks string, arguments ...string) observableFitter {
	var curves []string
	for _, c := range o.Curves {
		if c.Needs == "" {
			curves = append(curves, c.Label()+"(z)")
		}
	}
	learned := strings.Join(curves, " and ")
	cmd := &cobra.Command{
		Use:   o.Name + " FILE...",
		Short: fmt.Sprintf("Learn %s from the %s", learned, strings.ToLower(o.Title)),
		Long: fmt.Sprintf(`Learn %s, with a 95%% band, from tables of the %s.
By default the bulk is AdS4, the horizon is at z = 1, and the equation is

  %s

FILE, or - for standard input, has the columns %s. Cells may be empty, and
standard errors may be given as err or as NAME_err. Without them the noise is found
from the data. Several FILEs give one metric, each with its own noise.

%s

The exit status is 2 if the best model does not explain the data, or if another
dimension, other units or a common slip explain them far better.`,
			learned, strings.ToLower(o.Title), o.Equation, strings.Join(headings(o)[:1+len(o.Columns())], ","), remarks),
		Example: examples("fit "+o.Name, arguments),
		Args:    someFiles,
	}
	f := observableFitter{newFitter(cmd), newSetupFlags(cmd, o, true)}
	start := cmd.Flags().String("start", "", "start from "+o.Givens[0].Help)
	f.reference = func(o *observable.Observable, spec string) (map[string]metricfn.Func, error) {
		m, err := f.flags.start(spec)
		if err != nil {
			return nil, err
		}
		return curvesOf(o, m), nil
	}
	givens, companions := make([]string, len(o.Givens)), make([]string, len(o.Companions))
	if len(givens) > 1 { // one has to be left to learn
		for k, g := range o.Givens {
			cmd.Flags().StringVar(&givens[k], g.Flag, "", givenHelp(o, g)+"; learned if left out")
		}
	}
	for k, c := range o.Companions {
		cmd.Flags().StringVar(&companions[k], c.Name, "", fmt.Sprintf("also fit the %s in `FILE`", strings.ToLower(c.Title)))
	}

	cmd.RunE = func(_ *cobra.Command, files []string) (err error) {
		for k, spec := range givens {
			if cmd.Flags().Changed(o.Givens[k].Flag) {
				if _, err := f.flags.give(o.Givens[k], spec); err != nil {
					return err
				}
			}
		}
		if cmd.Flags().Changed("start") {
			if f.settings.Start, err = f.flags.start(*start); err != nil {
				return err
			}
		}
		chosen, err := f.flags.observable()
		if err != nil {
			return err
		}
		var others []source
		for k, c := range o.Companions {
			if !cmd.Flags().Changed(c.Name) {
				continue
			}
			if c, err = c.With(observable.Setup{AdS: chosen.Setup.AdS, Units: chosen.Setup.Units}); err != nil {
				return err
			}
			others = append(others, source{companions[k], c})
		}
		return f.run(chosen, files, others...)
	}
	return f
}
