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

// A Set is one table's part in a search. Its slices are replaced, and never changed.
type Set struct {
	Name string
	Bind func(at prior.Prior, x []float64, tol float64) (Predictor, error)
	*likelihood.Layout

	Noise likelihood.Noise
	R     []float64 // the residuals, in units of their errors
	Out   []float64 // the predictions at the layout's points

	rows, at []float64 // R with its derivatives, and the values of the model that those belong to
	jac      []float64 // the derivatives of Out
	Excess   float64   // the root mean square of R over its size under Noise, at the level 1

	predict     Predictor
	bound       []float64     // the values at which it was made, or nil if it is stale
	tol, finest float64       // its tolerance, and the tightest that it has not failed at
	effort      effort.Record // of its solves
}

// A State is a model in the making, with its residuals.
type State struct {
	Prior prior.Prior
	Sets  []*Set
	Stop  fit.Stop
	Steps int

	// Cost is −2 ln of the evidence of the linearised problem, and Determined the share
	// of each term's variance that the data remove.
	Cost       float64
	Determined []float64

	// Slip, if not nil, is a row that the others are decisively likelier without.
	Slip *Slip

	linear
	noises   []*State // once they have been weighed
	slips    []*State // accounts with a wrong row
	weighed  bool
	forced   bool // to anneal all the way, whatever the evidence says
	explains bool // its data
}

// Clone returns a state that can go its own way.
func (s *State) Clone() *State {
	c := &State{Prior: s.Prior.Clone(), Stop: s.Stop, Cost: s.Cost, Determined: s.Determined, linear: linear{Whole: s.Whole}}
	for _, set := range s.Sets {
		c.Sets = append(c.Sets, new(*set))
	}
	return c
}

// Evidence returns the logarithm of the probability density of the data.
func (s *State) Evidence() float64 { return -s.Cost / 2 }

// Relative returns the size of the residuals over that of the values.
func (s *Set) Relative() float64 {
	return floats.Norm(s.R, 2) / max(s.Signal, math.SmallestNonzeroFloat64)
}

// The range of the tolerance that a predictor is given, the rungs on the way, and the
// factor by which it is raised after a failure.
const loosest, tightest, rung, easing = 1e-7, 1e-15, 1e4, 30

// tolerance returns the relative error of a prediction that the next step can
// ignore. It falls in a few large steps, since each needs a new predictor.
func (s *Set) tolerance() float64 {
	tol := 1e-10 // if nothing gives the scale of the predictions
	if s.Signal > 0 {
		tol = max(1, s.Excess/maxCooling) / s.Signal
		tol = loosest / math.Pow(rung, max(0, math.Ceil(math.Log(loosest/tol)/math.Log(rung))))
	}
	return max(tol, s.finest, tightest)
}

// evaluate returns the predictions at the parameters, and the rows of
// [likelihood.Layout.Residuals] with n derivatives: all or none.
func (s *Set) evaluate(ctx context.Context, params []float64, n int) (out, rows []float64, err error) {
	var jac []float64
	out = make([]float64, len(s.Points)/s.Inputs*len(s.Columns))
	if n > 0 {
		jac = make([]float64, len(out)*n)
		s.jac = jac
	}
	err = s.effort.Try(ctx, func(ctx context.Context) error { return s.predict(ctx, out, jac, params) })
	if err != nil {
		return nil, nil, err
	}
	rows = s.Residuals(out, jac, n)
	if !(floats.Dot(rows, rows) < 1e300) {
		err = errors.New("a prediction or its derivative is not finite")
	}
	return out, rows, err
}

// take sets the residuals, and their excess.
func (s *Set) take(r []float64) {
	var sum float64
	variances := s.Variances(nil, &s.Noise)
	for i, class := range s.Class {
		sum += r[i] * r[i] / variances[class]
	}
	s.R, s.Excess = r, math.Sqrt(sum/float64(len(r)))
}

// linearise evaluates the residuals and their derivatives at the model, with predictions
// that are accurate enough for the next step. Where a solve fails it asks for less
// accuracy from then on, which helps if rounding is to blame.
func (s *Set) linearise(ctx context.Context, at prior.Prior, params []float64) (err error) {
	const (
		near   = 0.1  // a change of the model that a predictor can follow
		slight = 1e-8 // one whose square is lost in rounding, so that the derivatives still serve
	)
	n, values := len(params), at.Values(make([]float64, len(params)), at.Theta())
	if tol := s.tolerance(); tol < s.tol || tol > 2*rung*s.tol || !floats.EqualApprox(values, s.bound, near) {
		s.tol, s.bound, s.at = tol, values, nil
		s.predict, err = s.Bind(at, s.Points, s.tol)
	}
	if err == nil && (s.at == nil || floats.Distance(values, s.at, math.Inf(1)) > slight) {
		s.at = values
		s.Out, s.rows, err = s.evaluate(ctx, params, n)
	} else if err == nil {
		var r []float64
		s.Out, r, err = s.evaluate(ctx, params, 0)
		s.rows = slices.Clone(s.rows)
		for i, v := range r {
			s.rows[i*(n+1)+n] = v
		}
	}
	if err != nil {
		s.bound = nil
		if ctx.Err() != nil || s.tol >= loosest || errors.Is(err, effort.ErrSpent) {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
		s.finest = min(easing*s.tol, loosest)
		return s.linearise(ctx, at, params)
	}
	s.effort.Accept()
	s.take(column(s.rows, n+1))
	if refined := s.Refine(s.Out, s.tol); refined != s.Layout || s.tolerance() < s.tol/100 {
		s.Layout, s.bound = refined, nil
		return s.linearise(ctx, at, params)
	}
	return nil
}

// column returns the last of a matrix that has so many.
func column(rows []float64, columns int) (last []float64) {
	for row := range slices.Chunk(rows, columns) {
		last = append(last, row[columns-1])
	}
	return last
}
