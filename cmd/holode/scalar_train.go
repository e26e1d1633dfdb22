package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/scalar"
)

// scalarTraining holds the flags that choose the BTZ paper's own training in place of the fit.
type scalarTraining struct {
	method string
	scalar.Recipe
}

func newScalarTraining(cmd *cobra.Command) *scalarTraining {
	t := &scalarTraining{}
	choiceVar(cmd, &t.method, "train", "paper trains the layers (9 by default) with Adam, as Yaraie et al. do", "best", "paper")
	define(cmd, &t.Activation.Q, parsePositive, "q", "with --train paper, `Q` of the last activation (default 0.6)")
	define(cmd, &t.Activation.P, parsePositive, "p", "with --train paper, `P` of the last activation (default 0.6)")
	define(cmd, &t.Rate, parsePositive, "rate", "with --train paper, the learning rate is `X` (default 0.01)")
	define(cmd, &t.Batch, parseCount, "batch", "with --train paper, a batch has `N` points (default 100)")
	define(cmd, &t.Epochs, parseCount, "epochs", "with --train paper, run `N` epochs (default 10000, and fewer past 10000 rows)")
	cmd.Flags().Float64Var(&t.Regulariser, "reg", 0.003, "with --train paper, the factor of E_reg")
	cmd.Flags().BoolVar(&t.Sum, "sum", false, "with --train paper, sum the loss over a batch instead of taking its mean")
	define(cmd, &t.Seed, parseSeed, "seed", "with --train paper, the seed `N` of the random numbers")
	return t
}

func (t *scalarTraining) chosen() bool { return t.method == "paper" }

// check refuses the flags that the chosen method would ignore.
func (t *scalarTraining) check(cmd *cobra.Command) error {
	if !(t.Regulariser >= 0) {
		return fmt.Errorf("--reg is %v, and may not be negative", t.Regulariser)
	}
	return cmp.Or(
		refuse(cmd, !t.chosen(), "needs --train paper", "q", "p", "rate", "batch", "epochs", "reg", "sum", "seed"),
		refuse(cmd, t.chosen(), "does not go with --train paper", "learn", "residue", "learn-residue", "condensate"))
}

func (t *scalarTraining) train(r *fitter, sets []observable.Data, set *scalar.FitSettings) error {
	cmd := r.cmd
	samples, err := scalar.Samples(sets...)
	if err != nil {
		return err
	}
	_, m2 := set.Known[scalar.M2]
	if _, lambda := set.Known[scalar.Lambda]; !m2 || !lambda {
		return errors.New("--train paper learns only R, so it needs --m2 and --lambda")
	}
	t.Settings, t.Regulariser = set.Settings, cmp.Or(t.Regulariser, -1)
	t.Progress = func(e scalar.Epoch) {
		invocationOf(cmd).show("training: epoch %d, validation loss %.4f", e.Number, e.Validation.Loss)
	}
	run, interrupted := scalar.Train(cmd.Context(), samples, set.Known, &t.Recipe)
	if run == nil {
		return interrupted
	}
	result := trained(run.Model(), sets)
	r.open(result)
	r.add("loss", "loss", "%.4g", run.Score.Loss)
	r.add("epochs", "epochs", "%d", run.History[len(run.History)-1].Number)
	o, labels := sets[0].Observable, sets[0].Observable.Charts
	o.Charts = func(ctx context.Context, result *observable.Result) ([2]observable.Chart, error) {
		charts, err := labels(ctx, result)
		charts[1] = lossChart(run.History)
		return charts, err
	}
	return r.conclude(cmd, result, interrupted)
}

// lossChart returns the learning curves.
func lossChart(history []scalar.Epoch) observable.Chart {
	epochs := pluck(history, func(e scalar.Epoch) float64 { return float64(e.Number) })
	return observable.Chart{X: "epoch", Y: "loss", Series: []observable.Series{
		{Label: "validation", Line: true, X: epochs, Y: pluck(history, func(e scalar.Epoch) float64 { return e.Validation.Loss })},
		{Label: "training", Line: true, X: epochs, Y: pluck(history, func(e scalar.Epoch) float64 { return e.Train.Loss })},
	}}
}
