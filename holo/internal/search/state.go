// Package search finds the likeliest model, prior and noise.
//
// A run anneals: it starts with the noise set far too high, where only the first
// terms of a series matter, and lowers it with the residuals. [Find] then runs other
// families of priors and of noise where they may do better, and keeps the likeliest.
package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/internal/effort"
)

// A Predictor sets the predictions and, unless jac is nil, their derivatives by the
// parameters of all the unknowns.
type Predictor func(ctx context.Context, dst, jac, params []float64) error

// A Set is one table's part in a search.
type Set struct {
	Name string
	Bind func(at prior.Prior, x []float64, tol float64) (Predictor, error)
	*likelihood.Layout

	Noise likelihood.Noise
	R     []float64 // the residuals, in units of their errors
	Out   []float64 // the predictions at the layout's points

	jac, outJac []float64
	at          []float64 // the parameters that R, Out and jac belong to
	sizes       []float64 // of each class of residuals, under Noise
	excess      float64   // the root mean square of the residuals over those

	predict     Predictor
	bound       []float64 // the values at which it was made, or nil if it is stale
	tol, finest float64   // its tolerance, and the tightest that it has not failed at

	effort effort.Record // of its linearisations
}

// A State is a model in the making, with its residuals.
type State struct {
	Prior prior.Prior
	Sets  []*Set
	Stop  fit.Stop
	Steps int

	// Linear is the problem linearised at the model, and Cost is −2 ln of its
	// evidence, less the volumes of the data.
	*Linear
	Cost float64

	accounts []Account // and what follows are kept once they are known
	explains *bool
}

// clone returns a state that can go its own way.
func (s *State) clone() *State {
	c := &State{Prior: s.Prior.Clone()}
	for _, set := range s.Sets {
		own := *set
		own.R, own.Out, own.jac, own.sizes = slices.Clone(set.R), slices.Clone(set.Out), slices.Clone(set.jac), nil
		c.Sets = append(c.Sets, &own)
	}
	return c
}

// Share returns the fraction of all values that are in the k-th set.
func (s *State) Share(k int) float64 {
	values := 0
	for _, set := range s.Sets {
		values += set.Values
	}
	return float64(s.Sets[k].Values) / float64(values)
}

// Relative returns the size of the residuals over that of the values.
func (s *Set) Relative() float64 {
	return likelihood.RMS(s.R) * math.Sqrt(float64(len(s.R))) / s.Signal
}

// The range of the tolerance that a predictor is given.
const loosest, tightest = 1e-7, 1e-15

// tolerance returns the relative error of a prediction that the next step can
// ignore. It falls in a few large steps, since each needs a new predictor.
func (s *Set) tolerance() float64 {
	tol := 1e-10 // if nothing gives the scale of the predictions
	if s.Signal > 0 {
		tol = max(1, s.excess/maxCooling) / s.Signal
		tol = min(math.Pow(10, 1+4*math.Floor((math.Log10(tol)-1)/4)), loosest)
	}
	return max(tol, s.finest, tightest)
}

// bind prepares the predictions, unless those it has will do.
func (s *Set) bind(at prior.Prior) (err error) {
	const near = 0.01
	tol, values := s.tolerance(), at.Values(at.Theta())
	if tol == s.tol && floats.EqualApprox(values, s.bound, near) {
		return nil
	}
	s.tol, s.bound, s.at = tol, nil, nil
	s.Out, s.R = resize(s.Out, len(s.Points)/s.Inputs*len(s.Columns)), resize(s.R, len(s.Class))
	s.outJac, s.jac = resize(s.outJac, len(s.Out)*len(values)), resize(s.jac, len(s.R)*len(values))
	s.predict, err = s.Bind(at, s.Points, tol)
	if err == nil {
		s.bound = values
	}
	return err
}

// resize returns a slice of length n, in the memory of x if that is enough.
func resize(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }

// evaluate sets r, and with derivatives the Jacobian, at the parameters.
func (s *Set) evaluate(ctx context.Context, r, params []float64, derivatives bool) error {
	var jac, outJac []float64
	s.at = nil
	if derivatives {
		jac, outJac = s.jac, s.outJac
	}
	if err := s.predict(ctx, s.Out, outJac, params); err != nil {
		return err
	}
	s.Residuals(r, jac, s.Out, outJac)
	tooLarge := func(x float64) bool { return !(math.Abs(x) < 1e150) } // to be squared
	if slices.ContainsFunc(r, tooLarge) || slices.ContainsFunc(jac, tooLarge) {
		return errors.New("a prediction or its derivative is not finite")
	}
	return nil
}

// measure sets the excess from the residuals.
func (s *Set) measure() {
	s.sizes = s.Sizes(s.sizes, &s.Noise)
	var sum float64
	for i, r := range s.R {
		sum += r * r / (s.sizes[s.Class[i]] * s.sizes[s.Class[i]])
	}
	s.excess = math.Sqrt(sum / float64(len(s.R)))
}

// linearise evaluates the residuals and the Jacobian at the model, with predictions
// that are accurate enough for the next step. Where a solve fails it asks for less
// accuracy from then on, which helps if rounding is to blame.
func (s *State) linearise(ctx context.Context) error {
	params, margin := s.Prior.Params(s.Prior.Theta())
	if !(margin > 0) {
		return errors.New("a function that has to be positive is not")
	}
	for _, set := range s.Sets {
		for again := true; again; {
			err := set.bind(s.Prior)
			if err == nil && !slices.Equal(params, set.at) {
				err = set.effort.Measure(ctx, func(ctx context.Context) error { return set.evaluate(ctx, set.R, params, true) })
			}
			if err != nil && (ctx.Err() != nil || set.tol >= loosest) {
				return fmt.Errorf("%s: %w", set.Name, err)
			} else if err != nil {
				set.finest = min(30*set.tol, loosest)
				continue
			}
			set.at = params
			set.measure()
			again = set.tolerance() < set.tol/100
			if refined := set.Refine(set.Out, set.tol); refined != set.Layout {
				set.Layout, set.bound, again = refined, nil, true
			}
		}
	}
	s.Linear = newLinear(s.Prior, s.Sets)
	return nil
}
