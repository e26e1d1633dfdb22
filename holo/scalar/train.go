package scalar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/holode/holode/metricfn"
)

// maxEpochs is the limit on [Recipe.Epochs].
const maxEpochs = 100_000_000

// An Activation is the network's last layer, which turns F into a label:
//
//	y = 1 + tanh[Q(F - ε)]/2 - tanh[P(F + ε)]/2,
//
// where ε is the horizon test's threshold. The paper's Eq. 4.2 has Q = P = 100,
// its Eq. 4.3 has P = 0.6, and its Eq. 4.4 has Q = 1.1.
type Activation struct{ Q, P float64 }

// A Recipe controls the paper's training. A nil pointer or a zero field means
// the default, which is the nearest to the paper's that recovers R.
type Recipe struct {
	// Settings choose the network. Its layers default to PaperLayers.
	Settings

	Activation Activation // Q = P = 0.6

	// Sum makes the loss of a batch the sum of |y - label|, and not the mean.
	Sum bool

	// Regulariser is the factor c of E_reg = c Σ z⁴ (R(z - Δz) - R(z))². The
	// default is 0.003, and a negative one means none.
	Regulariser float64

	Batch  int     // 100
	Rate   float64 // of Adam; 0.01
	Epochs int     // 10,000, or as many as go through 10⁸ samples if that is fewer

	// Validation is the share of the samples that is held out from the
	// training. The default is 0.1, and a negative one means none.
	Validation float64

	// Seed fixes the split of the samples, the first weights and the batches.
	Seed uint64

	// Progress, if not nil, is called with each new point of the learning curves.
	Progress func(Epoch)
}

// PaperRecipe returns the recipe that the paper prints for the state parameter w.
func PaperRecipe(w float64) Recipe {
	r := Recipe{Activation: Activation{0.6, 0.6}, Sum: true, Regulariser: 3, Batch: 100, Rate: 0.01, Epochs: 50_000}
	switch {
	case w == 0:
		r.Activation, r.Batch, r.Rate = Activation{100, 100}, 10, 1e-4
	case w < -0.5:
		r.Activation = Activation{1.1, 0.9}
	}
	return r
}

// A Score says how well the network does on some samples.
type Score struct {
	Loss     float64 // the mean of |y - label|
	Accuracy float64 // the share whose label the horizon test reproduces
}

// An Epoch is a point of the learning curves.
type Epoch struct {
	Number            int
	Train, Validation Score // the second is NaN if nothing is held out
}

// A Training is the result of [Train].
type Training struct {
	Weights *metricfn.Layers
	Score   Score   // on all the samples
	History []Epoch // from the start to the last epoch, at up to 500 even steps

	settings  Settings
	potential Potential
}

// Train learns the weights of the layered network as Yaraie et al. do. From
// R = 1/z plus standard normal noise, mini-batch Adam minimises the L1 loss plus
// E_reg. This is for comparison with the paper: [FitLabels] is far faster and
// more accurate.
//
// If ctx ends first, Train returns the weights so far beside the error. If the
// run diverges, the error wraps fit.ErrDiverged.
func Train(ctx context.Context, samples []Sample, v Potential, r *Recipe) (*Training, error) {
	t, err := NewTrainer(samples, v, r)
	if err != nil {
		return nil, err
	}
	result := Training{settings: t.recipe.Settings, potential: maps.Clone(v)}
	stride := (t.recipe.Epochs + 499) / 500
	for n := 0; err == nil && n <= t.recipe.Epochs; n++ {
		if n > 0 {
			err = t.Epoch(ctx)
		}
		if err == nil && (n%stride == 0 || n == t.recipe.Epochs) {
			e := Epoch{n, t.score(t.train), t.score(t.validation)}
			result.History = append(result.History, e)
			if t.recipe.Progress != nil {
				t.recipe.Progress(e)
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	result.Weights, result.Score = t.Weights(), t.score(t.all)
	return &result, err
}

// RateTest is the learning-rate range test. From the recipe's first weights it
// trains for one epoch at each of the rates in turn, which should rise, and
// returns the loss on the training samples after each. A good rate lies where
// the loss falls fastest. From where the run diverges, the loss is NaN.
func RateTest(ctx context.Context, samples []Sample, v Potential, r *Recipe, rates []float64) ([]float64, error) {
	t, err := NewTrainer(samples, v, r)
	if err != nil {
		return nil, err
	}
	losses := make([]float64, len(rates))
	for i, rate := range rates {
		if !(rate > 0) || math.IsInf(rate, 1) {
			return nil, fmt.Errorf("scalar: the learning rate %v has to be positive and finite", rate)
		}
		t.adam.Rate = rate
		if err == nil {
			err = t.Epoch(ctx)
		}
		losses[i] = math.NaN()
		if err == nil {
			losses[i] = t.score(t.train).Loss
		}
	}
	return losses, ctx.Err()
}

// resolve checks the recipe and fills in its defaults, for so many samples.
func (r *Recipe) resolve(samples int) (d Recipe, err error) {
	d = *cmp.Or(r, &Recipe{})
	d.Layers = cmp.Or(d.Layers, PaperLayers)
	if d.Settings, err = d.Settings.resolve(nil); err != nil {
		return d, err
	}
	a := &d.Activation
	a.Q, a.P = cmp.Or(a.Q, 0.6), cmp.Or(a.P, 0.6)
	d.Regulariser, d.Validation = max(cmp.Or(d.Regulariser, 0.003), 0), max(cmp.Or(d.Validation, 0.1), 0)
	d.Batch, d.Rate, d.Epochs = cmp.Or(d.Batch, 100), cmp.Or(d.Rate, 0.01), cmp.Or(d.Epochs, min(10_000, 1+1e8/max(samples, 1)))
	switch {
	case !(a.Q > 0 && a.P > 0 && d.Rate > 0 && a.Q+a.P+d.Rate+d.Regulariser < math.Inf(1)):
		return d, fmt.Errorf("scalar: Q = %v, P = %v, the rate %v and the regulariser %v have to be positive and finite", a.Q, a.P, d.Rate, d.Regulariser)
	case d.Batch < 0:
		return d, fmt.Errorf("scalar: a batch of %d samples is empty", d.Batch)
	case d.Epochs < 0 || d.Epochs > maxEpochs:
		return d, fmt.Errorf("scalar: %d epochs is outside 1 to %d", d.Epochs, maxEpochs)
	case !(d.Validation < 1):
		return d, fmt.Errorf("scalar: holding out the share %v of the samples leaves none to train on", d.Validation)
	}
	return d, nil
}

// firstWeights returns the pole plus noise. The paper does not give its start.
func firstWeights(nodes []float64, rng *rand.Rand) (*metricfn.Layers, error) {
	w := make([]float64, len(nodes))
	for n, z := range nodes {
		w[n] = 1/z + rng.NormFloat64()
	}
	return metricfn.NewLayers(nodes, w)
}

// checkSamples reports what keeps a labelled set from being learned.
func checkSamples(samples []Sample) error {
	var count [2]int
	for i, s := range samples {
		if err := s.check(i, len(samples)); err != nil {
			return err
		}
		if s.Label != Pass && s.Label != Fail {
			return fmt.Errorf("scalar: point %d of %d has the label %d, and a label is 0 (passes the horizon test) or 1 (fails it)", i+1, len(samples), s.Label)
		}
		count[s.Label]++
	}
	switch {
	case len(samples) == 0:
		return errors.New("scalar: there are no labelled points")
	case count[Pass] == 0 || count[Fail] == 0:
		return fmt.Errorf("scalar: the points have one class only: every label is %d, and both 0 (passes the horizon test) and 1 (fails it) are needed", samples[0].Label)
	}
	return nil
}
