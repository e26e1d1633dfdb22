package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/internal/effort"
)

// The tolerances that a predictor is given, and the factor by which one is raised after a failure.
const loosest, middling, tightest, easing = 1e-7, 1e-11, 1e-15, 30

// A binding is a predictor, with what it was made for and its last answer.
type binding struct {
	predict     Predictor
	at          []float64 // the values of the model, or nil if it is stale
	tol         float64
	params, out []float64
}

// serves reports whether a predictor suits the values of a model, and a tolerance.
func (s *Set) serves(b *binding, values []float64, tol float64) bool {
	const near = 0.1 // a change of the model that a predictor can follow
	return b.tol <= tol && tol <= 2*(loosest/middling)*b.tol && len(values) == len(b.at) && (s.Steady || floats.EqualApprox(values, b.at, near))
}

// unbind makes the set ask for new predictors.
func (s *Set) unbind() { s.values.at, s.slopes.at = nil, nil }

// bind replaces the predictors that do not suit the model. The error of a derivative counts
// only times the stride of a step, so they seldom need the last rung, which is the dearest.
func (s *Set) bind(at prior.Prior, values []float64, stride float64) (err error) {
	if tol := s.needed(); !s.serves(&s.values, values, tol) {
		s.values = binding{at: values, tol: tol}
		s.values.predict, err = s.Bind(at, s.Points, tol)
	}
	tol := max(s.values.tol, min(s.tolerance(max(1, s.Excess)/stride), middling))
	if err == nil && !s.serves(&s.slopes, values, tol) {
		s.slopes, s.at = s.values, nil
		if tol > s.values.tol {
			s.slopes = binding{at: values, tol: tol}
			s.slopes.predict, err = s.Bind(at, s.Points, tol)
		}
	}
	return err
}

// needed returns the relative error of a prediction that the next step can ignore.
func (s *Set) needed() float64 { return s.tolerance(max(1, s.Excess/maxCooling)) }

// tolerance returns the one that leaves so many standard errors. It falls in a few
// large steps, since each needs a new predictor.
func (s *Set) tolerance(allowed float64) float64 {
	if s.Signal == 0 { // nothing gives the scale of the predictions
		return max(1e-10, s.finest)
	}
	for _, tol := range []float64{loosest, middling} {
		if tol*s.Signal <= allowed {
			return max(tol, s.finest)
		}
	}
	return max(tightest, s.finest)
}

// evaluate returns the predictions at the parameters, and n derivatives of each: all or none.
func (s *Set) evaluate(ctx context.Context, b *binding, params []float64, n int) (out, jac []float64, err error) {
	if n == 0 && slices.Equal(params, b.params) {
		return b.out, nil, nil
	}
	out = make([]float64, len(s.Points)/s.Inputs*len(s.Columns))
	if n > 0 {
		jac = make([]float64, len(out)*n)
	}
	err = s.effort.Try(ctx, func(ctx context.Context) error { return b.predict(ctx, out, jac, params) })
	b.params, b.out = params, out
	if err != nil {
		b.params = nil
	}
	return out, jac, err
}

// linearise evaluates the residuals and their derivatives at the model, with predictions
// that are accurate enough for the next step. Where a solve fails it asks for less
// accuracy from then on, which helps if rounding is to blame.
func (s *Set) linearise(ctx context.Context, at prior.Prior, params []float64, stride float64) (err error) {
	values := at.Values(make([]float64, len(params)), at.Theta())
	for done := false; !done; {
		if err = s.bind(at, values, stride); err == nil {
			done, err = s.update(ctx, values, params)
		}
		if err == nil {
			continue
		}
		s.unbind()
		if ctx.Err() != nil || s.values.tol >= loosest || errors.Is(err, effort.ErrSpent) {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
		s.finest = min(easing*s.values.tol, loosest)
	}
	return nil
}

// update is linearise with the predictors as they are. It reports whether they were fine enough.
func (s *Set) update(ctx context.Context, values, params []float64) (done bool, err error) {
	const slight = 1e-8 // a change whose square is lost in rounding, so that the derivatives still serve
	n, stale := len(params), s.at == nil || floats.Distance(values, s.at, math.Inf(1)) > slight
	if stale && s.slopes.tol == s.values.tol {
		s.Out, s.jac, err = s.evaluate(ctx, &s.values, params, n)
		s.at, stale = values, false
	} else {
		s.Out, _, err = s.evaluate(ctx, &s.values, params, 0)
	}
	r := s.Residuals(s.Out, nil, 0)
	if err = cmp.Or(err, checkFinite(r)); err != nil {
		return false, err
	}
	s.effort.Accept()
	s.take(r)
	if refined := s.Refine(s.Out, s.values.tol); refined != s.Layout || s.needed() < s.values.tol/100 {
		if refined != s.Layout {
			s.Layout = refined
			s.unbind()
		}
		return false, nil
	}
	if stale {
		s.at = values
		_, s.jac, err = s.evaluate(ctx, &s.slopes, params, n)
	}
	s.rows = s.Residuals(s.Out, s.jac, n)
	err = cmp.Or(err, checkFinite(s.rows))
	return err == nil, err
}

func checkFinite(rows []float64) error {
	if !(floats.Dot(rows, rows) < 1e300) {
		return errors.New("a prediction or its derivative is not finite")
	}
	return nil
}
