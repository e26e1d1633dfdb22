package holo

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
)

const (
	maxSteps  = 60 // of one run
	maxStalls = 4
	maxIdle   = 6
)

// An outcome is where a run of the learner stands.
type outcome struct {
	*linear
	cost  float64 // of the hypers: see [linear.score]
	stop  fit.Stop
	steps int

	stalls   int     // steps that have failed since the last that did well
	lastGain float64 // what the last step promised

	record float64 // the excess when it last fell by a tenth
	idle   int     // steps since then
}

// run alternates between choosing the prior and the noise by the evidence of
// the linearised problem, and one Levenberg–Marquardt step under them.
func (l *learner) run(ctx context.Context, budget int) (*outcome, error) {
	l.listHypers()
	l.cooling = minCooling
	l.reheat()
	for o := (&outcome{lastGain: math.Inf(1), record: math.Inf(1)}); ; o.steps++ {
		err := l.linearise(ctx)
		for err != nil && ctx.Err() == nil && l.relax() {
			err = l.linearise(ctx)
		}
		if err != nil {
			return nil, err
		}
		o.linear = l.linear()
		if o.stop = o.exhausted(min(budget, maxSteps)); o.stop != 0 {
			// What the fit could not remove counts as noise.
			l.cooling = 1
			l.reheat()
			l.cool()
			o.cost = o.choose(l.hypers)
			return o, nil
		}
		l.cool()
		o.adapt()
		if err := o.moveFeatures(ctx); err != nil {
			return nil, err
		}
		determined := o.determined()
		settled, err := o.advance(ctx, floats.Sum(determined))
		if err != nil {
			return nil, err
		}
		if resized := l.resize(determined); settled && !resized {
			o.stop = fit.Converged
			return o, nil
		}
	}
}

// adapt chooses the prior and the noise for the next step. The choice depends a
// little on where the problem was linearised, and two choices could send the model
// back and forth for ever. So the longer the run, the more a change has to bring.
func (o *outcome) adapt() {
	for _, u := range o.unknowns {
		u.expect()
	}
	o.clamp()
	settings, before := o.settings(), o.score()
	if o.cost = o.choose(o.hypers); before-o.cost < float64(o.steps-8) {
		o.restore(settings)
		o.cost = o.score()
	}
}

// exhausted returns the reason to give up, or 0.
func (o *outcome) exhausted(budget int) fit.Stop {
	const rounded = 1e-12 // a relative residual that steps can no longer see through
	switch {
	case o.stalls >= 2 && !slices.ContainsFunc(o.sets, func(s *set) bool { return s.relative() > rounded }):
		return fit.Converged
	case o.stalls >= maxStalls || o.stuck():
		return fit.Stalled
	case o.steps >= budget:
		return fit.IterationLimit
	}
	return 0
}

// stuck reports whether residuals that are far above a measured noise have
// stopped falling. The steps then only chase a model that cannot explain the
// data, often towards an extremal horizon, where each costs more than the last.
func (o *outcome) stuck() bool {
	const far = 30
	var excess float64
	for _, s := range o.sets {
		if !s.Loss && !s.sparse() {
			excess = max(excess, s.level)
		}
	}
	if o.idle++; excess < far || excess < 0.9*o.record {
		o.record, o.idle = excess, 0
	}
	return o.idle >= maxIdle
}

// advance takes a step, or reports that none is left worth taking.
func (o *outcome) advance(ctx context.Context, determined float64) (settled bool, err error) {
	// Where the data are as exact as the solver, every evaluation brings new
	// rounding, and the gain that it promises never goes to zero.
	near := 2.0
	if slices.ContainsFunc(o.sets, func(s *set) bool { return s.tol == s.finest }) {
		near = 20 * (1 + determined)
	}
	loss := o.loss()
	gain, last := loss-o.least(), o.lastGain
	if o.lastGain = gain; gain < 0.05 || max(gain, last) < near && gain > last/4 {
		if !o.hot() {
			return true, nil
		}
		o.cooling, o.lastGain = 10*o.cooling, math.Inf(1)
		return false, nil
	}
	after, err := o.step(ctx, loss, gain)
	if err != nil {
		return false, err
	}
	// The next step may aim about as far as this one has come.
	o.cooling = min(max(math.Sqrt(loss/after), minCooling), maxCooling)
	if gain < near {
		return false, nil
	}
	if loss-after < gain/4 {
		o.reheat()
		for _, s := range o.sets {
			s.bound = nil // the predictor's limits may no longer suit the model
		}
	}
	if o.stalls++; loss-after > gain/50 {
		o.stalls = 0
	}
	return false, nil
}

// loss returns the sum of the squared residuals and prior terms.
func (l *learner) loss() float64 {
	theta := l.theta()
	floats.Div(theta, l.appendWidths(nil))
	sum := floats.Dot(theta, theta)
	for _, s := range l.sets {
		sum += float64(s.count) * s.level * s.level * math.Exp(-2*s.heat.value)
	}
	return sum
}

// resize fits the length of each series to what it has to hold, and reports
// whether any changed.
func (l *learner) resize(determined []float64) (changed bool) {
	const slack = 4
	for _, u := range l.unknowns {
		terms, wanted := u.smooth.count, u.wanted(determined)
		determined = determined[len(u.theta):]
		if (wanted > terms || wanted < terms-slack) && u.resize(min(wanted+1, terms+slack)) {
			changed = true
		}
	}
	return changed
}

// step takes one step down the loss from the point of linearisation, which
// promises the given gain, and returns the new loss.
func (l *learner) step(ctx context.Context, loss, gain float64) (float64, error) {
	widths, m := l.appendWidths(nil), len(l.r)
	n := len(widths)
	trust := make([]float64, 0, m)
	for _, s := range l.sets {
		trust = append(trust, slices.Repeat([]float64{math.Exp(-s.heat.value)}, s.count)...)
	}
	problem := fit.Problem{Residuals: m + n, Func: func(ctx context.Context, r, jac, theta []float64) error {
		if jac == nil {
			if l.tooCold(theta) {
				return errors.New("too near extremality")
			}
			if err := l.evaluate(ctx, r[:m], nil, theta); err != nil {
				return err
			}
		} else { // the one Jacobian is that of the start, which we have
			copy(r, l.r)
			l.eachFamily(func(f *family, term, param int) { f.chain(jac[term:], n, 1, l.jac, l.size(), param) })
			for i, t := range trust {
				floats.Scale(t, jac[i*n:][:n])
			}
			for k, width := range widths {
				jac[(m+k)*n+k] = 1 / width
			}
		}
		floats.Mul(r[:m], trust)
		floats.DivTo(r[m:], theta, widths)
		return nil
	}}
	result, err := fit.LeastSquares(ctx, problem, l.theta(), &fit.Settings{MaxIterations: 1, Scale: widths, Tol: 1e-4 * min(1, 100*gain/loss)})
	if err != nil {
		return 0, err
	}
	l.setTheta(result.Params)
	l.measure(floats.DivTo(trust, result.Residuals[:m], trust))
	return result.Loss, nil
}

// tooCold reports whether theta cools a black hole further than the fit has earned.
// Solves near extremality are slow, and a model that is still far from its data
// has no business there.
func (l *learner) tooCold(theta []float64) bool {
	least := 0.05 // of −f′(1), which is 2 + G(1)
	for _, s := range l.sets {
		least = min(least, s.relative()/5)
	}
	for _, u := range l.unknowns {
		if last := u.size() - 1; u.Blackening && 2+u.params(theta)[last] < min(least, 2+u.params(u.theta)[last]) {
			return true
		}
		theta = theta[len(u.theta):]
	}
	return false
}
