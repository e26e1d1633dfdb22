package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/internal/figure"
)

// scalarTraining holds the flags that choose the BTZ paper's own training in place of the fit.
type scalarTraining struct {
	method        string
	q, p, rate    positive
	batch, epochs count
	regulariser   float64
	sum           bool
	seed          uint64
}

func newScalarTraining(cmd *cobra.Command) *scalarTraining {
	t, flags := &scalarTraining{}, cmd.Flags()
	choiceVar(cmd, &t.method, "train", "paper trains the layers (9 by default) with Adam, as Yaraie et al. do", "best", "paper")
	flags.Var(&t.q, "q", "with --train paper, Q of the last activation (default 0.6)")
	flags.Var(&t.p, "p", "with --train paper, P of the last activation (default 0.6)")
	flags.Var(&t.rate, "rate", "with --train paper, the learning rate (default 0.01)")
	flags.Var(&t.batch, "batch", "with --train paper, the batch size (default 100)")
	flags.Var(&t.epochs, "epochs", "with --train paper, the number of epochs (default 10000, and fewer past 10000 rows)")
	flags.Float64Var(&t.regulariser, "reg", 0.003, "with --train paper, the factor of E_reg")
	flags.BoolVar(&t.sum, "sum", false, "with --train paper, sum the loss over a batch instead of taking its mean")
	flags.Var((*seed)(&t.seed), "seed", "with --train paper, the seed of the random numbers")
	return t
}

func (t *scalarTraining) chosen() bool { return t.method == "paper" }

// check refuses the flags that the chosen method would ignore.
func (t *scalarTraining) check(cmd *cobra.Command) error {
	if !(t.regulariser >= 0) {
		return fmt.Errorf("--reg is %v, and may not be negative", t.regulariser)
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
	bar := invocationOf(cmd)
	run, interrupted := scalar.Train(cmd.Context(), samples, set.Known, &scalar.Recipe{
		Settings: set.Settings, Activation: scalar.Activation{Q: float64(t.q), P: float64(t.p)},
		Sum: t.sum, Regulariser: cmp.Or(t.regulariser, -1), Batch: int(t.batch), Rate: float64(t.rate), Epochs: int(t.epochs), Seed: t.seed,
		Progress: func(e scalar.Epoch) {
			bar.show("training: epoch %d, validation loss %.4f", e.Number, e.Validation.Loss)
		},
	})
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
		charts[1] = observable.Chart{X: "epoch", Y: "loss"}
		for _, s := range learningPanels("", run.History)[0].Series {
			charts[1].Series = append(charts[1].Series, observable.Series{Label: s.Label, X: s.X, Y: s.Y, Line: true})
		}
		return charts, err
	}
	return r.conclude(cmd, result, interrupted)
}

// learningPanels returns the learning curves: the loss, and the accuracy.
func learningPanels(title string, history []scalar.Epoch) []figure.Panel {
	epochs := pluck(history, func(e scalar.Epoch) float64 { return float64(e.Number) })
	panel := func(label string, of func(scalar.Score) float64) figure.Panel {
		return figure.Panel{Title: title, X: figure.Axis{Label: "epoch"}, Y: figure.Axis{Label: label}, Series: []figure.Series{
			{Label: "validation", Color: figure.Orange, X: epochs, Y: pluck(history, func(e scalar.Epoch) float64 { return of(e.Validation) })},
			{Label: "training", X: epochs, Y: pluck(history, func(e scalar.Epoch) float64 { return of(e.Train) })},
		}}
	}
	return []figure.Panel{
		panel("loss", func(s scalar.Score) float64 { return s.Loss }),
		panel("accuracy", func(s scalar.Score) float64 { return s.Accuracy }),
	}
}
