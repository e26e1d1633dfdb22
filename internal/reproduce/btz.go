package reproduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/metricfn"
)

// The methods of [BTZ].
const (
	AsPrinted = "as printed"
	Nearest   = "nearest that works"
	OurFit    = "our fit"
)

// BTZSettings control [BTZ]. A zero field means the default.
type BTZSettings struct {
	// W holds the state parameters. The paper's are 0, -1/2 and -3/4.
	W []float64

	// Printed makes the data with R as Eq. 3.12 prints it, and not that of the metric.
	Printed bool

	// Epochs, if positive, replaces those of every recipe.
	Epochs int

	// Seed fixes the data and the trainings.
	Seed uint64

	Progress Progress // of the runs
}

// A BTZResult is the experiment of arXiv:2108.07161 for one black hole.
type BTZResult struct {
	W            float64
	Nodes, Truth []float64       // z and R of the nine layers
	Samples      []scalar.Sample // for the paper's couplings, m² = λ = -1
	Runs         []BTZRun

	// The learning-rate range test: the loss at each rate, by method.
	Rates []float64
	Loss  map[string][]float64
}

// A BTZRun is one attempt to learn R from 1000 + 1000 labelled points.
type BTZRun struct {
	Method  string
	Variant string  // how it departs from the method, or empty
	Lambda  float64 // of the data, in this module's signs

	Weights       []float64
	Accuracy, MRE float64        // NaN if the run failed
	History       []scalar.Epoch // of a training
	Problem       string         // why the run failed, or empty

	recipe *scalar.Recipe // nil for our fit
}

// btzRuns lists the runs for w: the printed recipe with its scan over the last
// activation, the nearest that works, both also without E_reg, and our fit.
func btzRuns(w float64) []BTZRun {
	var runs []BTZRun
	add := func(method, variant string, lambda float64, r scalar.Recipe) {
		runs = append(runs, BTZRun{Method: method, Variant: variant, Lambda: lambda, recipe: &r})
	}
	both := func(method string, lambda float64, r scalar.Recipe) {
		add(method, "", lambda, r)
		r.Regulariser = -1
		add(method, "no E_reg", lambda, r)
	}
	r := scalar.PaperRecipe(w)
	both(AsPrinted, -1, r)
	switch scan := r; {
	case w < -0.5:
		for _, p := range []float64{0.6, 0.8} {
			scan.Activation.P = p
			add(AsPrinted, fmt.Sprint("P = ", p), -1, scan)
		}
	case w != 0:
		for _, q := range []float64{0.9, 1.1} {
			scan.Activation.Q = q
			add(AsPrinted, fmt.Sprint("Q = ", q), -1, scan)
		}
	}
	both(Nearest, 1, scalar.Recipe{})
	return append(runs, BTZRun{Method: OurFit, Lambda: -1}, BTZRun{Method: OurFit, Variant: "λ = +1", Lambda: 1})
}

// BTZ repeats the experiments of Yaraie, Ghaffarnejad and Farsam on all
// cores. If ctx ends first, the runs that did not finish have a Problem.
func BTZ(ctx context.Context, s BTZSettings) ([]BTZResult, error) {
	if s.W == nil {
		s.W = []float64{0, -0.5, -0.75}
	}
	results := make([]BTZResult, len(s.W))
	var jobs []func()
	for i, w := range s.W {
		more, err := results[i].prepare(ctx, w, s)
		if err != nil {
			return nil, fmt.Errorf("w = %v: %w", w, err)
		}
		jobs = append(jobs, more...)
	}
	err := sideBySide(len(jobs), s.Progress, func(i int) error {
		jobs[i]()
		return nil
	})
	return results, cmp.Or(err, ctx.Err())
}

// prepare draws the data, makes the rate test, and returns the runs to be made.
func (b *BTZResult) prepare(ctx context.Context, w float64, s BTZSettings) (jobs []func(), err error) {
	if !(w > -1) {
		return nil, errors.New("there is no horizon unless w > -1")
	}
	r, network := metricfn.Quintessence(w), &scalar.Settings{Layers: scalar.PaperLayers}
	if s.Printed {
		r = metricfn.PrintedQuintessence(w)
	}
	b.W, b.Runs, b.Rates = w, btzRuns(w), floats.LogSpan(make([]float64, 61), 1e-5, 10)
	if b.Nodes, err = network.Nodes(); err != nil {
		return nil, err
	}
	for _, z := range b.Nodes {
		b.Truth = append(b.Truth, r.At(z))
	}
	data := map[float64][]scalar.Sample{} // by λ
	b.Loss = map[string][]float64{}
	for i := range b.Runs {
		run := &b.Runs[i]
		v := scalar.Potential{scalar.M2: -1, scalar.Lambda: run.Lambda}
		if run.recipe != nil {
			run.recipe.Seed, run.recipe.Epochs = s.Seed, cmp.Or(s.Epochs, run.recipe.Epochs)
		}
		if data[run.Lambda] == nil { // the first run of each recipe
			if data[run.Lambda], err = scalar.Draw(ctx, r, v, &scalar.Sampling{Seed: s.Seed}, network); err != nil {
				return nil, err
			}
			if b.Loss[run.Method], err = scalar.RateTest(ctx, data[run.Lambda], v, run.recipe, b.Rates); err != nil {
				return nil, err
			}
		}
		jobs = append(jobs, func() {
			if err := run.learn(ctx, b, data[run.Lambda], v, network); err != nil {
				run.Accuracy, run.MRE, run.Problem = math.NaN(), math.NaN(), err.Error()
			}
		})
	}
	b.Samples = data[-1]
	return jobs, nil
}

func (run *BTZRun) learn(ctx context.Context, b *BTZResult, samples []scalar.Sample, v scalar.Potential, network *scalar.Settings) error {
	var r metricfn.Func
	if run.recipe != nil {
		training, err := scalar.Train(ctx, samples, v, run.recipe)
		if err != nil {
			return err
		}
		r, run.History = training.Weights, training.History
	} else {
		result, err := scalar.FitLabels(ctx, samples, &scalar.FitSettings{Settings: *network, Known: v})
		if err != nil {
			return err
		}
		if r, err = scalar.Friction(result.Model); err != nil {
			return err
		}
	}
	run.Weights = slices.Clone(b.Nodes)
	for n, z := range b.Nodes {
		run.Weights[n] = r.At(z)
		run.MRE += math.Abs(run.Weights[n]/b.Truth[n]-1) / float64(len(b.Nodes))
	}
	var err error
	run.Accuracy, err = scalar.Accuracy(ctx, r, v, samples, network)
	return err
}
