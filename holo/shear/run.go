package shear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

const (
	pointSize = 3 // ω, Re η, Im η
	batchSize = 512

	// Past so many points, a shuffle takes longer than the epoch that follows it.
	maxShuffled = 1 << 16
)

// The schedule, which the paper omits. The validation loss is checked every
// checkSteps steps, so a run takes no longer for more data. It has stalled once it has
// gone a phase's patience in checks without falling to minGain of its mark, and
// then the learning rate drops by rateDrop.
const (
	checkSteps = 100
	minGain    = 0.999
	rateDrop   = 0.3
	finalRate  = 1e-6
	maxDraws   = 20 // of starting weights, to find some with a finite loss
)

// A phase runs one optimiser until its rate is below finalRate, or for at most
// a number of checks.
type phase struct {
	descent          fit.Descent
	rate             *float64
	reg              regulariser
	patience, checks int
}

// schedule returns the paper's two stages. The first has two phases, because
// momentum is needed to reach the regulariser's minimum, but from a random start
// it throws the last weight into the pole at zero.
func schedule(reg regulariser) []phase {
	rough := &fit.RMSProp{Rate: 1e-2}
	smooth := &fit.RMSProp{Rate: 1e-4, Decay: 0.999, Momentum: 0.99, Epsilon: 1e-12}
	adam := &fit.Adam{Rate: 1e-4, Beta1: 0.999, Epsilon: 1e-12}
	return []phase{
		{rough, &rough.Rate, reg, 2, 10},
		{smooth, &smooth.Rate, reg, 5, 200},
		{adam, &adam.Rate, regulariser{}, 30, 200},
	}
}

// A regulariser is the paper's Eq. 13, with c₃ = 15c₁.
type regulariser struct{ c1, c2 float64 }

// penalty returns the function that gives the regulariser's value for the
// weights at the nodes, and adds its gradient to grad.
func (r regulariser) penalty(nodes []float64) func(grad, w []float64) float64 {
	factor := make([]float64, len(nodes)-1)
	for n := range factor {
		factor[n] = r.c1 / math.Pow(nodes[n], r.c2)
	}
	return func(grad, w []float64) float64 {
		last := len(factor)
		sum := 15 * r.c1 * w[last] * w[last]
		grad[last] += 30 * r.c1 * w[last]
		for n, c := range factor {
			step := w[n+1] - w[n]
			sum += c * step * step
			grad[n] -= 2 * c * step
			grad[n+1] += 2 * c * step
		}
		return sum
	}
}

// A runner is one run's network, with its own order of the training data.
type runner struct {
	*trainer
	solver  *adjoint.Solver // whose output is a point's |η - data|²
	rng     *rand.Rand
	points  []float64
	rest    []float64 // what this epoch has left of points
	w, grad []float64
	out     []float64
	steps   int
}

// run trains from one random start. If ctx ends, it gives what it has so far.
func (t *trainer) run(ctx context.Context, reg regulariser, rng *rand.Rand) (Training, error) {
	sys := t.flow.System
	sys.Inputs = pointSize
	sys.Output = func(_ sym.Real, y, _, x []sym.Real) []sym.Real {
		return []sym.Real{sym.Complex{Re: y[0].Sub(x[1]), Im: y[1].Sub(x[2])}.Abs2()}
	}
	solver, err := adjoint.New(sys, t.flow.From, t.flow.To, &adjoint.Settings{ODE: t.flow.ODE})
	if err != nil {
		return Training{}, err
	}
	r := &runner{
		trainer: t, solver: solver, rng: rng, points: t.data[len(t.validation):],
		w: make([]float64, t.Layers), grad: make([]float64, t.Layers), out: make([]float64, len(t.data)/pointSize),
	}
	if len(r.points) <= pointSize*maxShuffled {
		r.points = slices.Clone(r.points)
	}
	for range maxDraws {
		for n := range r.w {
			r.w[n] = 2 * (1 - rng.Float64())
		}
		if _, err := r.meanLoss(ctx, r.points); err == nil {
			break
		}
	}

	for _, p := range schedule(reg) {
		if err := r.descend(ctx, p); ctx.Err() != nil {
			break
		} else if err != nil {
			return Training{}, err
		}
	}
	loss, err := r.meanLoss(context.WithoutCancel(ctx), t.data)
	if err != nil {
		return Training{}, err
	}
	if loss > t.meanSquare {
		return Training{}, diverged("it ended with a loss of %.3g, worse than predicting η = 0", loss)
	}
	return Training{Weights: t.form.With(r.w).(*metricfn.Layers), Loss: loss, C1: reg.c1, C2: reg.c2, Steps: r.steps}, nil
}

// descend runs a phase, and leaves the weights with its least validation loss.
func (r *runner) descend(ctx context.Context, p phase) error {
	penalty := p.reg.penalty(r.form.Nodes())
	best, least := slices.Clone(r.w), math.Inf(1)
	defer copy(r.w, best)
	mark, stalled := math.Inf(1), 0
	for check := 0; check < p.checks && *p.rate >= finalRate; check++ {
		for range checkSteps {
			if err := r.step(ctx, p, penalty); err != nil {
				return err
			}
		}
		loss, err := r.meanLoss(ctx, r.validation)
		if err != nil {
			return err
		}
		r.report(0, loss)
		loss += penalty(r.grad, r.w)
		if loss < least {
			least = loss
			copy(best, r.w)
		}
		stalled++
		if loss < minGain*mark {
			mark, stalled = loss, 0
		} else if stalled >= p.patience {
			*p.rate *= rateDrop
			stalled = 0
		}
	}
	return nil
}

// step learns from one batch. A layer divides by its weight, so the gradient is
// clipped to length 1 and the weights are kept positive.
func (r *runner) step(ctx context.Context, p phase, penalty func(grad, w []float64) float64) error {
	batch := r.nextBatch()
	if _, err := r.solver.Gradient(ctx, r.grad, nil, r.w, batch, nil); err != nil {
		return overflow(err, batch)
	}
	floats.Scale(pointSize/float64(len(batch)), r.grad)
	penalty(r.grad, r.w)
	floats.Scale(1/max(1, floats.Norm(r.grad, 2)), r.grad)
	if err := p.descent.Step(r.w, r.grad); err != nil {
		return err
	}
	for n, w := range r.w {
		r.w[n] = max(w, *p.rate/10)
	}
	r.steps++
	return nil
}

// nextBatch deals the next points, shuffled anew in each epoch. Those of a long table
// stay in the trainer's random order, and are dealt from anywhere in it.
func (r *runner) nextBatch() []float64 {
	if n := len(r.points) / pointSize; n > maxShuffled {
		return r.points[pointSize*r.rng.IntN(n-batchSize):][:pointSize*batchSize]
	}
	if len(r.rest) == 0 {
		r.rest = r.points
		if n := len(r.points) / pointSize; n > batchSize {
			r.rng.Shuffle(n, func(i, j int) {
				a, b := (*[pointSize]float64)(r.points[pointSize*i:]), (*[pointSize]float64)(r.points[pointSize*j:])
				*a, *b = *b, *a
			})
		}
	}
	n := min(len(r.rest), pointSize*batchSize)
	batch := r.rest[:n]
	r.rest = r.rest[n:]
	return batch
}

func (r *runner) meanLoss(ctx context.Context, points []float64) (float64, error) {
	out := r.out[:len(points)/pointSize]
	if err := r.solver.Solve(ctx, out, r.w, points); err != nil {
		return 0, overflow(err, points)
	}
	loss := floats.Sum(out) / float64(len(out))
	if !(loss <= math.MaxFloat64) {
		return 0, diverged("the loss is %v", loss)
	}
	return loss, nil
}

// overflow names the frequency at which a batch of points failed.
func overflow(err error, points []float64) error {
	if batch, ok := errors.AsType[*ode.BatchError](err); ok {
		return diverged("η overflows at ω = %v", points[pointSize*batch.Members[0]])
	}
	return diverged("%w", err)
}

// diverged returns an error that is [fit.ErrDiverged].
func diverged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", fit.ErrDiverged, fmt.Errorf(format, args...))
}
