package scalar

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

const sampleSize = 3 // φ, π and the label

// A Trainer is a run of the paper's training, one epoch at a time. It is not safe
// for concurrent use.
type Trainer struct {
	recipe Recipe
	form   *metricfn.Layers
	solver *adjoint.Solver // whose output is a sample's |y - label|
	tester *tester
	adam   fit.Adam
	rng    *rand.Rand

	all, train, validation []float64 // one sample after another
	p, grad                []float64 // the weights, then the couplings
	stiffness              []float64 // E_reg's factor for each pair of neighbours
}

// NewTrainer starts the run that [Train] would make.
func NewTrainer(samples []Sample, v Potential, r *Recipe) (*Trainer, error) {
	recipe, err := r.resolve(len(samples))
	if err != nil {
		return nil, err
	}
	if err := checkSamples(samples); err != nil {
		return nil, err
	}
	t := &Trainer{recipe: recipe, adam: fit.Adam{Rate: recipe.Rate}, rng: rand.New(rand.NewPCG(recipe.Seed, 0))}
	nodes := recipe.grid().Points()[1:]
	if t.form, err = firstWeights(nodes, t.rng); err != nil {
		return nil, err
	}
	for _, z := range nodes[1:] {
		t.stiffness = append(t.stiffness, recipe.Regulariser*z*z*z*z)
	}
	flow, err := NewFlow(t.form, v, &recipe.Settings)
	if err != nil {
		return nil, err
	}
	if t.solver, err = adjoint.New(recipe.lossSystem(flow.System), flow.From, flow.To, &adjoint.Settings{ODE: flow.ODE}); err != nil {
		return nil, err
	}
	if t.tester, err = newTester(t.form, v, &recipe.Settings); err != nil {
		return nil, err
	}
	t.p, t.grad = t.tester.params, make([]float64, len(flow.Params))
	for _, i := range t.rng.Perm(len(samples)) {
		t.all = append(t.all, samples[i].Phi, samples[i].Pi, float64(samples[i].Label))
	}
	split := sampleSize * int(recipe.Validation*float64(len(samples)))
	t.validation, t.train = t.all[:split], t.all[split:]
	return t, nil
}

// lossSystem puts the last layer and the L1 loss on top of the inward flow.
func (r *Recipe) lossSystem(flow sym.System) sym.System {
	sys := flow
	sys.Inputs = sampleSize
	sys.Output = func(z sym.Real, y, p, x []sym.Real) []sym.Real {
		f := flow.Output(z, y, p, x)[2]
		rise, fall := f.Shift(-r.Threshold).Scale(r.Activation.Q).Tanh(), f.Shift(r.Threshold).Scale(r.Activation.P).Tanh()
		return []sym.Real{rise.Sub(fall).Scale(0.5).Shift(1).Sub(x[2]).Abs()}
	}
	return sys
}

// Weights returns the weights as they are now.
func (t *Trainer) Weights() *metricfn.Layers {
	return t.form.With(t.p[:t.recipe.Layers]).(*metricfn.Layers)
}

// Epoch shuffles the training samples, and takes a step of Adam on each batch.
func (t *Trainer) Epoch(ctx context.Context) error {
	for i := len(t.train)/sampleSize - 1; i > 0; i-- {
		a, b := (*[sampleSize]float64)(t.train[sampleSize*i:]), (*[sampleSize]float64)(t.train[sampleSize*t.rng.IntN(i+1):])
		*a, *b = *b, *a
	}
	w, grad := t.p[:t.recipe.Layers], t.grad[:t.recipe.Layers]
	for batch := range slices.Chunk(t.train, sampleSize*min(t.recipe.Batch, len(t.train))) {
		// A field that blows up saturates the last layer, so its gradient is zero.
		if _, err := t.solver.Gradient(ctx, t.grad, nil, t.p, batch, nil); exceptBlowUps(err) != nil {
			return err
		}
		if !t.recipe.Sum {
			floats.Scale(sampleSize/float64(len(batch)), grad)
		}
		for n, c := range t.stiffness {
			pull := 2 * c * (w[n+1] - w[n])
			grad[n] -= pull
			grad[n+1] += pull
		}
		if err := t.adam.Step(w, grad); err != nil {
			return err
		}
	}
	return nil
}

// score judges the present weights on some of the samples.
func (t *Trainer) score(samples []float64) (s Score) {
	n := len(samples) / sampleSize
	points, losses := make([]Point, n), make([]float64, n)
	for i := range points {
		points[i] = Point{samples[sampleSize*i], samples[sampleSize*i+1]}
	}
	// Layers fail only by blowing up, which leaves a NaN.
	_ = t.solver.Solve(context.Background(), losses, t.p, samples)
	ends, _ := t.tester.test(context.Background(), points)
	for i, end := range ends {
		label := samples[sampleSize*i+2]
		if math.IsNaN(losses[i]) {
			losses[i] = Fail - label
		}
		if float64(end.Label) == label {
			s.Accuracy++
		}
	}
	return Score{floats.Sum(losses) / float64(n), s.Accuracy / float64(n)}
}
