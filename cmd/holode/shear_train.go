package main

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/cmplxs"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

// withShearTraining lets fit shear train as the paper does.
func withShearTraining(f observableFitter) *cobra.Command {
	cmd := f.cmd
	var method string
	var recipe shear.Recipe
	choiceVar(cmd, &method, "train", "paper trains the layers (10 by default) with RMSProp and Adam, as Yan et al. do", "best", "paper")
	define(cmd, &recipe.C1, parsePositive, "c1", "with --train paper, the regulariser's factor is `X` (default 0.00025)")
	define(cmd, &recipe.C2, parsePositive, "c2", "with --train paper, the regulariser's exponent is `X` (default 1.2)")
	cmd.Flags().BoolVar(&recipe.Scan, "scan", false, "with --train paper, search for the best c1 and c2")
	define(cmd, &recipe.Starts, parseCount, "starts", "with --train paper, keep the best of `N` random starts (default 5)")
	define(cmd, &recipe.Seed, parseSeed, "seed", "with --train paper, the seed `N` of the random numbers")
	run := cmd.RunE
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		chosen := method == "paper"
		if err := cmp.Or(refuse(cmd, !chosen, "needs --train paper", "c1", "c2", "scan", "starts", "seed"),
			refuse(cmd, chosen, "does not go with --train paper", "cutoffs", "horizon", "learn-horizon", "temperature", "normalisation", "contact", "no-knots", "start", "covariance", "samples")); err != nil {
			return err
		}
		if options := f.flags.setup.Options; chosen {
			options["layers"] = cmp.Or(options["layers"], shear.PaperLayers)
			f.learn = func(sets []observable.Data) error { return f.trainShear(sets, recipe) }
		}
		return run(cmd, files)
	}
	return cmd
}

func (f *fitter) trainShear(sets []observable.Data, recipe shear.Recipe) error {
	data, ctx, bar := sets[0], f.cmd.Context(), invocationOf(f.cmd)
	o, omega := data.Observable, data.Rows()
	switch {
	case len(sets) > 1 || o.Setup.Units != observable.Units{}:
		return errors.New("--train paper needs one table, in the horizon's units")
	case data.Columns[1].Values == nil:
		return errors.New("--train paper needs Im η, and the table has no column im")
	}
	form, err := shear.FlowSettings(o.Setup.Options)
	if err != nil {
		return err
	}
	// The training cannot tell whether any weights explain the data. The fit can.
	best, misfit := observable.Fit(ctx, nil, data)
	if best == nil {
		return misfit
	}
	eta := cmplxs.Complex(make([]complex128, len(omega)), data.Columns[0].Values, data.Columns[1].Values)
	recipe.Layers, recipe.Cutoffs = form.Layers, form.Cutoffs
	recipe.Progress = func(p shear.Progress) {
		bar.show("training: %d of %d runs done, best validation loss %.2e", p.Done, p.Total, p.Loss)
	}
	run, interrupted := shear.Train(ctx, omega, eta, &recipe)
	if run == nil {
		return interrupted
	}
	m := &holo.Model{Functions: map[string]metricfn.Func{shear.MetricName: run.Weights}, Settings: best.Settings}
	fitted, err := o.Solve(context.WithoutCancel(ctx), m, omega)
	if err != nil {
		return err
	}
	result := trained(m, sets, holo.Report{Fitted: fitted})
	f.open(result)
	f.add("loss", "loss", "%.2g", run.Loss)
	f.line("residual", "%.2g rms; the default fit reaches %.2g", math.Sqrt(run.Loss/2), best.Data[0].Residual)
	f.set("residual", math.Sqrt(run.Loss/2))
	f.add("layers", "layers", "%d", form.Layers)
	f.add("c1", "c1", "%.3g", run.C1)
	f.add("c2", "c2", "%.3g", run.C2)
	f.add("runs", "runs", "%d", run.Runs)
	f.add("diverged", "diverged", "%d", run.Diverged)
	f.add("steps", "steps", "%d in the best run", run.Steps)
	stopped := "the validation loss stopped falling"
	if interrupted != nil {
		stopped = "interrupted; this is the best so far"
	}
	f.add("stopped", "stopped", "%s", stopped)
	return f.conclude(f.cmd, result, cmp.Or(interrupted, misfit))
}
