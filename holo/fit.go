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
	maxSteps  = 100
	maxStalls = 4

	// The range of how far below its residuals a step may set a data set's noise.
	minCooling, maxCooling = 2, 1e4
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
	l.hypers, l.places = nil, nil
	for _, u := range l.unknowns {
		if u.smooth.count > 1 {
			l.hypers = append(l.hypers, &u.decay.size, &u.decay.rate)
		}
		if f := u.feature; f != nil {
			l.hypers, l.places = append(l.hypers, &f.size, &f.rate), append(l.places, &f.centre, &f.logWidth)
		}
	}
	for _, s := range l.sets {
		l.hypers = append(l.hypers, &s.heat)
	}
	l.all = slices.Concat(l.hypers, l.places)
	o := &outcome{}
	l.cooling = minCooling
	l.reheat()
	for stalls, lastGain := 0, math.Inf(1); ; o.steps++ {
		if err := l.linearise(ctx); err != nil {
			return nil, err
		}
		o.linear = l.linear()
		if o.steps == maxSteps || stalls == maxStalls {
			if o.stop = fit.Stalled; stalls < maxStalls {
				o.stop = fit.IterationLimit
			}
			l.cooling = 1
			l.reheat()
			l.cool()
			o.cost = o.choose(l.hypers)
			return o, nil
		}
		l.cool()
		o.cost = o.choose(l.hypers)
		if moved, err := o.moveFeatures(ctx); err != nil {
			return nil, err
		} else if moved {
			stalls, lastGain = 0, math.Inf(1)
		}
		determined, loss := o.determined(), l.loss()
		gain, near := loss-o.least(), l.roughness(floats.Sum(determined))
		if Debug {
			fmt.Printf("%2d size %d level %.3g loss %.3g gain %.3g det %.1f cost %.1f tol %g panels %d hypers %.2f\n", o.steps, l.size(), l.sets[0].level, loss, gain, floats.Sum(determined), o.cost, l.sets[0].tol, len(l.sets[0].panels), l.settings())
		}
		settled := gain < 0.05 || max(gain, lastGain) < near && gain > lastGain/4
		switch lastGain = gain; {
		case !settled:
			after, err := l.step(ctx, loss, gain)
			if err != nil {
				return nil, err
			}
			// The next step may aim about as far as this one has come.
			l.cooling = min(max(math.Sqrt(loss/after), minCooling), maxCooling)
			poor := gain > near && loss-after < gain/4
			if poor {
				l.reheat()
			}
			if stalls++; !poor || loss-after > gain/50 {
				stalls = 0
			}
		case l.hot():
			l.cooling, settled, lastGain = 10*l.cooling, false, math.Inf(1)
		}
		if resized := l.resize(determined); settled && !resized {
			o.stop = fit.Converged
			return o, nil
		}
	}
}

// roughness returns the gain in the loss that is not worth pursuing. Where the
// data are as exact as the solver, every evaluation brings new rounding, and the
// gain that it promises never goes to zero.
func (l *learner) roughness(determined float64) float64 {
	if slices.ContainsFunc(l.sets, func(s *set) bool { return s.tol == tightest }) {
		return 20 * (1 + determined)
	}
	return 2
}

// cool lets the noise of each data set fall with its residuals.
func (l *learner) cool() {
	for _, s := range l.sets {
		h := &s.heat
		h.lo = min(h.lo, math.Log(max(1, s.level/l.cooling)))
		if h.hi = math.Log(max(1, 10*s.level)); s.Loss {
			h.lo, h.hi = 0, 0
		}
	}
}

// reheat lets the next call of cool raise the noise, after a step that aimed too far.
func (l *learner) reheat() {
	for _, s := range l.sets {
		s.heat.lo = math.Inf(1)
	}
}

// hot reports whether the noise of any data set is held above where it would go.
func (l *learner) hot() bool {
	return slices.ContainsFunc(l.sets, func(s *set) bool { return s.heat.lo > 0 && s.heat.value == s.heat.lo })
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
	if Debug {
		fmt.Println("      evals", result.Evaluations, result.Loss)
	}
	l.setTheta(result.Params)
	l.measure(floats.DivTo(trust, result.Residuals[:m], trust))
	return result.Loss, nil
}
