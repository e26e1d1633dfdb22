package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo/internal/prior"
)

// Converged is the [State.Stop] of a run that has found its mode.
const Converged = fit.Converged

const (
	maxSteps = 60 // of one run

	// The range of how far below its residuals a step may set a table's noise.
	minCooling, maxCooling = 2, 1e4
)

// A run is the schedule that brings a state to its mode.
type run struct {
	*State
	cooling float64   // how far below its residuals the noise may be set now
	heat    []float64 // the least level of each set, which only a bad step raises
	forced  []float64 // the level down to which the evidence has no say, if not nil

	stalls   int     // steps that have failed since the last that did well
	lastGain float64 // what the last step promised
	record   float64 // the excess when it last fell by a tenth
	idle     int     // steps since then
}

// run alternates between choosing the prior and the level of the noise by the
// evidence of the linearised problem, and one Levenberg–Marquardt step under them.
func (s *State) run(ctx context.Context, set *Settings, budget int, forced []float64) error {
	r := run{State: s, cooling: minCooling, forced: forced, lastGain: math.Inf(1), record: math.Inf(1)}
	r.reheat()
	var before prior.Prior
	for ; ; s.Steps++ {
		err := s.linearise(ctx)
		if err != nil && before != nil && ctx.Err() == nil { // the step led where there are no derivatives
			s.Prior, r.stalls = before, r.stalls+2
			r.reheat()
			err = s.linearise(ctx)
		}
		if err != nil {
			return err
		}
		s.Stop = r.exhausted(min(budget, maxSteps))
		if s.Stop != 0 {
			break
		}
		before = s.Prior.Clone()
		r.adapt()
		if set.Abandon != nil && set.Abandon(s) {
			return ErrAbandoned
		}
		if err := r.moveFeatures(ctx); err != nil {
			return err
		}
		determined := s.Determined()
		settled, err := r.advance(ctx, floats.Sum(determined))
		if err != nil {
			return err
		}
		for k, part := range s.Prior.Split(determined) {
			settled = !s.Prior[k].Adapt(part) && settled
		}
		if settled {
			s.Stop = Converged
			break
		}
	}
	s.settle()
	return nil
}

// reheat lets the noise rise again, after a step that aimed too far.
func (r *run) reheat() { r.heat = slices.Repeat([]float64{math.Inf(1)}, len(r.Sets)) }

// adapt lets the noise fall with the residuals, and chooses it and the prior for
// the next step. The choice depends a little on where the problem was linearised,
// and two choices could send the model back and forth for ever. So the longer the
// run, the more a change has to bring.
func (r *run) adapt() {
	const patience = 8
	for k, s := range r.Sets {
		r.heat[k] = min(r.heat[k], math.Log(max(1, s.excess/r.cooling)))
		level := &s.Noise.Level
		level.Lo, level.Hi = r.heat[k], math.Log(max(1, 10*s.excess))
		if s.Loss {
			r.heat[k], level.Lo, level.Hi = 0, 0, 0
		} else if r.forced != nil && level.Lo > r.forced[k] {
			level.Hi = level.Lo
		}
		level.Value = min(max(level.Value, level.Lo), level.Hi)
	}
	before := r.Account(r.Score())
	r.Cost = r.choose(r.free())
	if before.Cost-r.Cost < float64(r.Steps-patience) {
		r.Cost = r.Restore(before)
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
		if !s.Loss && !s.Sparse() {
			excess = max(excess, s.excess)
		}
	}
	r.idle++
	if (excess < far || excess < 0.9*r.record) && (excess == 0 || !slices.ContainsFunc(r.Prior, (*prior.Unknown).Contorted)) {
		r.record, r.idle = excess, 0
	}
	switch {
	case r.stalls >= maxStalls/2 && relative <= rounded:
		return Converged
	case r.stalls >= maxStalls || r.idle >= maxIdle:
		return fit.Stalled
	case r.Steps >= budget:
		return fit.IterationLimit
	}
	return 0
}

// advance takes a step, or reports that none is left worth taking.
func (r *run) advance(ctx context.Context, determined float64) (settled bool, err error) {
	// Where the data are as exact as the solver, every evaluation brings new
	// rounding, and the gain that it promises never goes to zero.
	nothing, near, hot := 0.05, 2.0, false // in χ²
	for k, s := range r.Sets {
		if s.tol <= max(s.finest, tightest) {
			nothing, near = (1+determined)/4, 20*(1+determined)
		}
		hot = hot || r.heat[k] > 0 && s.Noise.Level.Value == r.heat[k]
	}
	loss := r.loss()
	gain, last := loss-r.least(), r.lastGain
	r.lastGain = gain
	if gain < nothing || max(gain, last) < near && gain > last/4 {
		r.cooling, r.lastGain = 10*r.cooling, math.Inf(1)
		return !hot, nil
	}
	after, err := r.step(ctx, gain/loss)
	if err != nil {
		return false, err
	}
	// The next step may aim about as far as this one has come.
	r.cooling = min(max(math.Sqrt(loss/after), minCooling), maxCooling)
	if gain < near {
		return false, nil
	}
	if loss-after < gain/4 {
		r.reheat()
		for _, s := range r.Sets {
			s.bound = nil // the predictor's limits may no longer suit the model
		}
	}
	r.stalls++
	if loss-after > gain/50 {
		r.stalls = 0
	}
	return false, nil
}

// loss returns the sum of the squared residuals and prior terms.
func (s *State) loss() float64 {
	theta := s.Prior.Theta()
	floats.Div(theta, s.widths)
	sum := floats.Dot(theta, theta)
	for _, set := range s.Sets {
		sum += float64(len(set.R)) * set.excess * set.excess * math.Exp(-2*set.Noise.Level.Value)
	}
	return sum
}

// step takes one step down the loss, which promises to remove a share of it, and
// returns the new loss.
func (s *State) step(ctx context.Context, promise float64) (float64, error) {
	var start, trust []float64
	// Solves near the bounds are slow, and a model that is still far from its data
	// has no business there.
	_, bound := s.Prior.Params(s.Prior.Theta())
	for _, set := range s.Sets {
		start, bound = append(start, set.R...), min(bound, set.Relative()/15, 1./60)
		for _, class := range set.Class {
			trust = append(trust, math.Exp(-set.Noise.Level.Value)/set.sizes[class])
		}
	}
	m, n := len(start), len(s.widths)
	problem := fit.Problem{Residuals: m + n, Func: func(_ context.Context, r, jac, theta []float64) error {
		params, margin := s.Prior.Params(theta)
		if jac == nil && !(margin > bound/2) {
			return errors.New("out of bounds")
		}
		first := 0
		for _, set := range s.Sets {
			if jac != nil { // the one Jacobian is that of the start, which we have
				copy(r[first:], set.R)
				s.Prior.EachPart(func(t *prior.Terms, term, param int) { chain(jac[first*n+term:], n, 1, t, set.jac, len(params), param) })
			} else if err := set.try(ctx, r[first:][:len(set.R)], params); err != nil {
				return fmt.Errorf("%s: %w", set.Name, err)
			}
			first += len(set.R)
		}
		for i := 0; jac != nil && i < m+n; i++ {
			if i < m {
				floats.Scale(trust[i], jac[i*n:][:n])
			} else {
				jac[i*n+i-m] = 1 / s.widths[i-m]
			}
		}
		floats.Mul(r[:m], trust)
		floats.DivTo(r[m:], theta, s.widths)
		return nil
	}}
	result, err := fit.LeastSquares(ctx, problem, s.Prior.Theta(), &fit.Settings{MaxIterations: 1, Scale: s.widths, Noise: 1e-16, Tol: 1e-4 * min(1, 100*promise)})
	if err != nil {
		return 0, err
	}
	s.Prior.SetTheta(result.Params)
	residuals := floats.DivTo(start, result.Residuals[:m], trust)
	for _, set := range s.Sets {
		residuals = residuals[copy(set.R, residuals):]
		set.measure()
	}
	return result.Loss, nil
}

// try evaluates a trial point, and gives up on one that is far slower than any good
// one. The minimiser's own limit would not do: it is handed its one Jacobian ready
// made, and so takes every solve for a quick one.
func (s *Set) try(ctx context.Context, r, params []float64) error {
	return s.effort.Try(ctx, func(ctx context.Context) error { return s.evaluate(ctx, r, params, false) })
}

// moveFeatures looks for better places for the features. The old coefficients
// mean nothing at a new place, so the model then jumps to the posterior mean and
// is linearised again.
func (r *run) moveFeatures(ctx context.Context) error {
	const worthwhile = 2
	if r.places == nil {
		return nil
	}
	before, theta := r.Account(r.Cost), r.Prior.Theta()
	for _, u := range r.Prior {
		// Each feature is placed given the others, and all but the last once more.
		for k, n := 0, u.Features(); r.Steps == 0 && k < 2*n-1; k++ {
			r.place(u, (k+n-1)%n)
		}
	}
	if r.choose(append(r.free(), r.places...)) > before.Cost-worthwhile {
		r.Restore(before)
		return nil
	}
	r.Prior.SetTheta(r.Mean())
	r.lastGain, r.record = math.Inf(1), math.Inf(1)
	if r.linearise(ctx) != nil {
		r.Restore(before)
		r.Prior.SetTheta(theta)
		if err := r.linearise(ctx); err != nil {
			return err
		}
	}
	r.reheat()
	r.adapt()
	return nil
}
