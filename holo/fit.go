package holo

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
)

const (
	cooling   = 1000 // how far below its residuals a step may set a data set's noise
	maxStages = 100
)

var Debug bool

// Fit learns the unknown functions and scalars of the problem from its data.
//
// If the best model does not explain the data, Fit returns it together with a
// [*MisfitError]. With any other error the result is nil.
func Fit(ctx context.Context, p Problem, settings *Settings) (*Result, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if settings == nil {
		settings = &Settings{}
	}
	l := newLearner(p)
	if settings.Start != nil {
		l.startFrom(settings.Start)
	}
	best, err := l.run(ctx)
	if err != nil {
		return nil, fmt.Errorf("holo: %w", err)
	}
	if !settings.NoKnots {
		if best, err = best.tryKnots(ctx); err != nil {
			return nil, fmt.Errorf("holo: %w", err)
		}
	}
	return best.result()
}

// startFrom moves the unknowns to m, or as far towards it as stays in bounds.
func (l *learner) startFrom(m *Model) {
	for _, u := range l.unknowns {
		u.startFrom(m)
	}
	theta := l.theta()
	for range 60 {
		if _, err := l.model(theta); err == nil {
			break
		}
		floats.Scale(0.8, theta)
	}
	l.setTheta(theta)
}

// An outcome is where a run of the learner ended.
type outcome struct {
	*linear
	cost  float64
	stop  fit.Stop
	steps int
}

// run alternates between choosing the prior and the noise by the evidence of
// the linearised problem, and one Levenberg–Marquardt step under them.
func (l *learner) run(ctx context.Context) (*outcome, error) {
	l.hypers = nil
	for _, u := range l.unknowns {
		l.hypers = append(l.hypers, u.hypers()...)
	}
	for _, s := range l.sets {
		l.hypers = append(l.hypers, &s.heat)
	}
	o := &outcome{}
	stalls, lastGain := 0, math.Inf(1)
	for ; ; o.steps++ {
		if err := l.linearise(ctx); err != nil {
			return nil, err
		}
		o.linear = l.linear()
		if o.steps == maxStages || stalls == 4 {
			if o.stop = fit.Stalled; stalls < 4 {
				o.stop = fit.IterationLimit
			}
			o.cost = o.chooseInPlace(1)
			return o, nil
		}
		before := l.settings()
		hot := l.cool(cooling)
		for _, u := range l.unknowns {
			if u.feature != nil && o.steps == 0 {
				o.place(u)
			}
		}
		moved := l.featurePlaces()
		o.cost = o.choose()
		determined := o.determined()

		// At the floor of rounding every evaluation is new noise, so the gain
		// stays near the number of terms, and does not go to zero.
		loss := l.loss()
		gain, near := loss-o.least(), 4+3*floats.Sum(determined)
		if Debug {
			fmt.Printf("%2d size %d level %.3g loss %.3g gain %.3g det %.1f cost %.1f tol %g panels %d hypers %.2f\n", o.steps, l.size(), l.sets[0].level, loss, gain, floats.Sum(determined), o.cost, l.sets[0].tol, len(l.sets[0].panels), l.settings())
		}
		_, _ = before, moved
		settled := !hot && (gain < 0.05 || gain < near && lastGain < near && gain > lastGain/4)
		if lastGain = gain; !settled {
			after, err := o.step(ctx)
			if err != nil {
				return nil, err
			}
			if stalls++; loss-after > 0.02*gain || gain < near && !hot {
				stalls = 0
			}
		}
		if grown := l.grow(determined); settled && !grown {
			o.stop = fit.Converged
			return o, nil
		}
	}
}

// cool lets the noise of each data set fall to its residuals over factor, and
// reports whether any is held above its true level.
func (l *learner) cool(factor float64) (hot bool) {
	for _, s := range l.sets {
		h := &s.heat
		h.lo, h.hi = math.Log(max(1, s.level/factor)), math.Log(max(1, 10*s.level))
		if s.Loss {
			h.hi = h.lo
		}
	}
	return false
}

func (l *learner) featurePlaces() []float64 { return nil }

func (o *outcome) chooseInPlace(factor float64) float64 {
	o.cool(factor)
	return o.choose()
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

// grow lengthens the series that need it, and reports whether any did.
func (l *learner) grow(determined []float64) (grown bool) {
	for _, u := range l.unknowns {
		terms := len(u.theta)
		if wanted := u.wanted(determined); wanted > u.smooth.count && u.grow(wanted+1) {
			grown, l.stale = true, true
		}
		determined = determined[terms:]
	}
	return grown
}

// step takes one step down the loss from the point of linearisation, and
// returns the new loss.
func (l *learner) step(ctx context.Context) (float64, error) {
	widths, m := l.appendWidths(nil), len(l.r)
	n := len(widths)
	trust := make([]float64, 0, m)
	for _, s := range l.sets {
		trust = append(trust, slices.Repeat([]float64{math.Exp(-s.heat.value)}, s.count)...)
	}
	problem := fit.Problem{Residuals: m + n, Func: func(ctx context.Context, r, jac, theta []float64) error {
		if jac == nil {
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
	result, err := fit.LeastSquares(ctx, problem, l.theta(), &fit.Settings{MaxIterations: 1, Scale: widths, Tol: 1e-4})
	if err != nil {
		return 0, err
	}
	if Debug {
		fmt.Println("      evals", result.Evaluations, result.Loss)
	}
	l.setTheta(result.Params)
	l.measure(floats.DivTo(trust, result.Residuals[:m], trust))
	return result.Loss, nil
}

func (o *outcome) tryKnots(ctx context.Context) (*outcome, error) { return o, nil }
