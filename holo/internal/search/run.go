package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo/internal/prior"
)

const (
	maxSteps = 60 // of one run

	// The range of how far below its residuals a step may set a table's noise.
	minCooling, maxCooling = 2, 1e4
)

// A run is one Levenberg–Marquardt search, under a prior and a noise that the evidence
// chooses anew before each step. The least that a level of noise may be is its heat.
type run struct {
	*State
	stepper fit.Stepper
	cooling float64 // how far below its residuals the heat may be set now

	stalls, idle int     // steps since the last that did well, and since the record
	lastGain     float64 // what the last step promised
	record       float64 // the excess when it last fell by a tenth
}

// run brings the state to its mode, in no more than so many steps.
func (s *State) run(ctx context.Context, abandon func(*State) bool, budget int) error {
	r := run{State: s, cooling: minCooling, lastGain: math.Inf(1), record: math.Inf(1)}
	r.reheat()
	for before := s.Prior.Clone(); ; s.Steps++ {
		err := s.linearise(ctx)
		if err != nil && s.Steps > 0 && ctx.Err() == nil { // the step led where there are no derivatives
			s.Prior, r.stalls = before, r.stalls+2
			r.reheat()
			err = s.linearise(ctx)
		}
		if err != nil {
			return err
		}
		before, s.Stop = s.Prior.Clone(), r.exhausted(budget)
		if s.Stop != 0 {
			break
		}
		r.adapt()
		if abandon != nil && abandon(s) {
			return ErrAbandoned
		}
		if r.moveFeatures() {
			continue
		}
		s.Determined = s.determined()
		settled, err := r.advance(ctx)
		if err != nil {
			return err
		}
		for k, part := range s.Prior.Split(s.Determined) {
			settled = !s.Prior[k].Adapt(part) && settled
		}
		if settled {
			s.Stop = fit.Converged
			break
		}
	}
	s.settle()
	return nil
}

// reheat lets the noise rise again, after a step that aimed too far.
func (r *run) reheat() {
	for _, s := range r.Sets {
		s.Noise.Level.Lo = math.Inf(1)
	}
}

// adapt lets the noise fall with the residuals, and chooses it and the prior for
// the next step. The choice depends a little on where the problem was linearised,
// and two choices could send the model back and forth for ever. So the longer the
// run, the more a change has to bring.
func (r *run) adapt() {
	const patience = 8
	for _, s := range r.Sets {
		heat, most := min(s.Noise.Level.Lo, math.Log(max(1, s.Excess/r.cooling))), math.Log(max(1, 10*s.Excess))
		if r.forced {
			most = heat
		}
		s.Noise.Level = prior.Hyper{Value: min(max(s.Noise.Level.Value, heat), most), Lo: heat, Hi: most, Step: 1}
		if s.Loss {
			s.Noise.Level = prior.Hyper{}
		}
	}
	hypers := r.free(false)
	before, values := r.Score(), valuesOf(hypers)
	r.choose(hypers)
	r.simplify()
	if before-r.Cost < float64(r.Steps-patience) {
		restore(hypers, values)
		r.Cost = r.Score()
	}
}

// exhausted returns the reason to give up, or 0. Residuals that are far above a
// measured noise and have stopped falling, or that fall only as a function is
// contorted, chase a model that cannot explain the data, at a cost that grows.
func (r *run) exhausted(budget int) fit.Stop {
	const (
		maxStalls, maxIdle = 4, 6
		far                = 30
		rounded            = 1e-12 // a relative residual that steps can no longer see through
	)
	var excess, relative float64
	for _, s := range r.Sets {
		relative = max(relative, s.Relative())
		if !s.Loss && !s.Sparse {
			excess = max(excess, s.Excess)
		}
	}
	r.idle++
	if excess == 0 || excess < max(far, 0.9*r.record) && !slices.ContainsFunc(r.Prior, (*prior.Unknown).Contorted) {
		r.record, r.idle = excess, 0
	}
	switch {
	case r.stalls >= maxStalls/2 && relative <= rounded:
		return fit.Converged
	case r.stalls >= maxStalls || r.idle >= maxIdle:
		return fit.Stalled
	case r.Steps >= budget:
		return fit.IterationLimit
	}
	return 0
}

// advance takes a step, or reports that none is left worth taking.
func (r *run) advance(ctx context.Context) (settled bool, err error) {
	const poor, useless = 4, 50 // by how much a step falls short of its promise
	theta := r.Prior.Theta()
	floats.Div(theta, r.widths)
	nothing, near := 0.05, 2.0 // gains in χ²: a fifth of a standard error, and about one
	loss, hot := floats.Dot(theta, theta), false
	for _, s := range r.Sets {
		// Where the data are as exact as the solver, every evaluation brings new
		// rounding, and the gain that it promises never goes to zero.
		if terms := 1 + floats.Sum(r.Determined); s.values.tol <= max(s.finest, tightest) {
			nothing, near = terms/4, 20*terms
		}
		level := s.Noise.Level
		loss, hot = loss+float64(len(s.R))*s.Excess*s.Excess*math.Exp(-2*level.Value), hot || level.Lo > 0 && level.Value == level.Lo
	}
	gain, last := loss-r.least(), r.lastGain
	r.lastGain = gain
	if gain < nothing || max(gain, last) < near && gain > last/poor {
		r.cooling, r.lastGain = 10*r.cooling, math.Inf(1)
		return !hot, nil
	}
	after, err := r.step(ctx, gain/loss)
	// The next step may aim about as far as this one has come.
	r.cooling = min(max(math.Sqrt(loss/after), minCooling), maxCooling)
	if err != nil || gain < near {
		return false, err
	}
	if loss-after < gain/poor {
		r.reheat()
		for _, s := range r.Sets {
			s.unbind() // the predictor's limits may no longer suit the model
		}
	}
	r.stalls++
	if loss-after > gain/useless {
		r.stalls = 0
	}
	return false, nil
}

// step takes one step down the sum of the squared residuals and prior terms, which
// promises to remove a share of it, and returns the new sum.
func (r *run) step(ctx context.Context, promise float64) (float64, error) {
	// Solves near the bounds are slow, and a model that is still far from its data
	// has no business there: it keeps a margin that shrinks with its residuals.
	const share, widest = 1. / 15, 1. / 60
	theta := r.Prior.Theta()
	_, bound := r.Prior.Params(theta)
	var rows, start, trust []float64
	classes := r.trust
	for _, set := range r.Sets {
		rows, start, bound = append(rows, set.rows...), append(start, set.R...), min(bound, share*set.Relative(), widest)
		for _, class := range set.Class {
			trust = append(trust, classes[class])
		}
		classes = classes[len(set.Classes):]
	}
	m, n := len(start), len(theta)
	start, jac := append(start, theta...), make([]float64, (m+n)*n)
	for at, part := range r.Prior.Parts {
		chain(jac[:m*n], rows, m, at, part)
	}
	for k, width := range r.widths {
		trust, jac[(m+k)*n+k] = append(trust, 1/width), 1
	}
	for i, t := range trust {
		floats.Scale(t, jac[i*n:][:n])
	}
	problem := fit.Problem{Residuals: m + n, Func: func(ctx context.Context, dst, _, theta []float64) error {
		params, margin := r.Prior.Params(theta)
		if !(margin > bound/2) {
			return errors.New("out of bounds")
		}
		all := dst[:0]
		for _, set := range r.Sets {
			out, _, err := set.evaluate(ctx, &set.values, params, 0)
			if err != nil {
				return err
			}
			all = append(all, set.Residuals(out, nil, 0)...)
		}
		floats.Mul(append(all, theta...), trust)
		return nil
	}}
	floats.Mul(start, trust)
	// The prior decides every direction, so none is to be taken for noise. A step is not
	// worth shortening once it would bring under a hundredth of the promise.
	result, err := r.stepper.Step(ctx, problem, theta, start, jac, &fit.Settings{Scale: r.widths, Noise: 1e-16, Tol: min(1e-4, promise/100)})
	if err != nil {
		return 0, err
	}
	r.Prior.SetTheta(result.Params)
	r.stride = floats.Norm(r.Prior.Values(make([]float64, r.Prior.Size()), floats.SubTo(theta, result.Params, theta)), math.Inf(1))
	floats.Div(result.Residuals, trust)
	for _, set := range r.Sets {
		set.take(result.Residuals[:len(set.R)])
		result.Residuals = result.Residuals[len(set.R):]
	}
	return result.Loss, nil
}

// moveFeatures looks for better places for the features, and reports whether it found any.
// The old coefficients mean nothing at a new place, so the model jumps to the posterior mean.
func (r *run) moveFeatures() bool {
	const worthwhile = 2
	if _, places := r.Prior.Hypers(); places == nil || r.stalls > 1 || math.IsInf(r.lastGain, 1) && r.Steps > 0 {
		return false
	}
	hypers := r.free(true)
	before, values := r.Cost, valuesOf(hypers)
	for j, u := range r.Prior {
		// Each feature is placed given the others, and all but the last once more.
		for k, n := 0, u.Features(); r.Steps == 0 && k < 2*n-1; k++ {
			r.place(j, (k+n-1)%n)
		}
	}
	r.choose(hypers)
	if r.Cost > before-worthwhile {
		restore(hypers, values)
		r.Cost = r.Score()
		return false
	}
	r.Prior.SetTheta(r.Mean())
	r.lastGain, r.record = math.Inf(1), math.Inf(1)
	r.reheat()
	return true
}
