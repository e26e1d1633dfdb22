// Package search finds the likeliest model, prior and noise.
//
// A run anneals: it starts with the noise set far too high, where only the first
// terms of a series matter, and lowers it with the residuals. [Finder.Find] then runs other
// noises, guesses and families of priors where they may do better, and keeps the likeliest.
package search

import (
	"context"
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
	Name   string
	Bind   func(at prior.Prior, x []float64, tol float64) (Predictor, error)
	Steady bool // a predictor need not follow the model
	*likelihood.Layout

	Noise likelihood.Noise
	R     []float64 // the residuals, in units of their errors
	Out   []float64 // the predictions at the layout's points

	rows, at []float64 // R with its derivatives, and the values of the model that those belong to
	jac      []float64 // the derivatives of Out
	Excess   float64   // the root mean square of R over its size under Noise, at the level 1

	values, slopes binding       // which predict Out and jac
	finest         float64       // the tightest tolerance that they have not failed at
	effort         effort.Record // of their solves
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
	stride   float64  // of the last step, in the units of the unknowns
	noises   []*State // once they have been weighed
	slips    []*State // accounts with a wrong row
	weighed  bool
	forced   bool // to anneal all the way, whatever the evidence says
	explains bool // its data
}

// Clone returns a state that can go its own way.
func (s *State) Clone() *State {
	c := &State{Prior: s.Prior.Clone(), Stop: s.Stop, Cost: s.Cost, Determined: s.Determined, stride: s.stride, linear: linear{Whole: s.Whole}}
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

// take sets the residuals, and their excess.
func (s *Set) take(r []float64) {
	var sum float64
	variances := s.Variances(nil, &s.Noise)
	for i, class := range s.Class {
		sum += r[i] * r[i] / variances[class]
	}
	s.R, s.Excess = r, math.Sqrt(sum/float64(len(r)))
}

// column returns the last of a matrix that has so many.
func column(rows []float64, columns int) []float64 {
	last := make([]float64, 0, len(rows)/columns)
	for row := range slices.Chunk(rows, columns) {
		last = append(last, row[columns-1])
	}
	return last
}
