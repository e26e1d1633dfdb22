package search

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/prior"
)

// Leads in the logarithm of the evidence: the one that makes a family worth its
// further hypers, and the one that puts an account of the data beyond doubt.
const (
	Clear    = 2
	Decisive = 7
)

// A Finder searches for the likeliest state.
type Finder struct {
	Steps    int  // the limit for all runs together
	Knots    bool // try priors with local parts
	Restarts bool // try other starts after a misfit

	// Explains reports whether a state explains its data.
	Explains func(*State) bool

	// Abandon, if not nil, is asked at each step whether to give up.
	Abandon func(*State) bool

	best *State
}

// ErrAbandoned is the error of a search that [Finder.Abandon] has ended.
var ErrAbandoned = errors.New("abandoned")

// Find returns the likeliest state that it finds from the unknowns as they stand, or
// from as far towards them as is within bounds.
func (f Finder) Find(ctx context.Context, unknowns prior.Prior, sets []*Set) (*State, error) {
	const shrink, tries = 0.8, 60
	theta := unknowns.Theta()
	for range tries {
		if _, margin := unknowns.Params(theta); margin > 0 {
			break
		}
		floats.Scale(shrink, theta)
	}
	unknowns.SetTheta(theta)
	for _, s := range sets {
		s.Excess = s.Signal
	}
	f.best = &State{Prior: unknowns, Sets: sets}
	err := f.best.run(ctx, f.Abandon, min(f.Steps, 2*maxSteps))
	if err == nil {
		f.best.explains = f.Explains(f.best)
		f.noise(ctx)
	} else {
		f.best.Cost = math.Inf(1)
	}
	f.restart(ctx)
	if math.IsInf(f.best.Cost, 1) {
		return nil, err
	}
	f.enrich(ctx)
	f.noise(ctx)
	if f.Restarts {
		f.suspect(ctx)
	}
	return f.best, ctx.Err()
}

// bar returns the cost that a state which explains the data has to beat. It has to be
// clearly likelier than another that does, and not decisively less so than a misfit.
func (f *Finder) bar() float64 {
	if f.best.explains {
		return f.best.Cost - 2*Clear
	}
	return f.best.Cost + 2*Decisive
}

// try runs another state, which may become the best. A misfit takes the place of a
// state that explains the data only if it leaves no doubt that more is to be had.
func (f *Finder) try(ctx context.Context, other *State, steps int) {
	if f.best.Steps >= f.Steps {
		return
	}
	err := other.run(ctx, f.Abandon, min(steps, f.Steps-f.best.Steps))
	if err == nil && other.Stop == fit.IterationLimit && other.Cost < f.best.Cost { // it has earned more
		err = other.run(ctx, f.Abandon, min(steps+maxSteps, f.Steps-f.best.Steps))
	}
	f.best.Steps += other.Steps
	if err != nil || other.Cost >= f.bar() {
		return
	}
	other.explains = f.Explains(other)
	if lead := (f.best.Cost - other.Cost) / 2; other.explains || lead > Clear && !f.best.explains || lead > 3*Decisive {
		other.Steps, f.best = f.best.Steps, other
	}
}

// restart starts over from other guesses for as long as the best state may be a false
// minimum. Each anneals all the way before it is free to choose its noise, since far from
// the truth the evidence may take the whole misfit for noise, and stop there.
func (f *Finder) restart(ctx context.Context) {
	first, random := f.best, rand.New(rand.NewPCG(1, 1))
	layered := f.Knots && slices.ContainsFunc(first.Prior, (*prior.Unknown).Layered)
	for try := 0; f.Restarts && f.best.Steps < f.Steps && try < prior.Guesses(layered) && f.lost(layered, try); try++ {
		other := first.afresh()
		other.Prior.Displace(layered, try, random)
		other.forced = true
		err := other.run(ctx, f.Abandon, min(maxSteps/2, f.Steps-f.best.Steps))
		f.best.Steps += other.Steps
		if err == nil && other.Cost < f.bar() {
			f.try(ctx, other.Clone(), maxSteps/3)
		}
	}
	if layered && !f.best.explains && !math.IsInf(first.Cost, 1) { // wild weights are no better a picture of a misfit
		first.Steps, f.best = f.best.Steps, first
	}
}

// lost reports whether the best state may be a false minimum: it is a misfit past any
// solver's error. Layer weights have such minima at any residual well above the noise,
// and rough ones are worth one try in any case.
func (f *Finder) lost(layered bool, try int) bool {
	const far = 10
	s := f.best
	if layered {
		above := func(set *Set) bool { return !set.Sparse && !set.Loss && set.Excess > far }
		return !s.explains || slices.ContainsFunc(s.Sets, above) || try == 0 && slices.ContainsFunc(s.Prior, (*prior.Unknown).Rough)
	}
	return !s.explains && slices.ContainsFunc(s.Sets, func(set *Set) bool { return set.R == nil || set.Relative() > likelihood.Numerical })
}

// afresh returns a state that starts over from the guesses.
func (s *State) afresh() *State {
	c := s.Clone()
	for k, u := range c.Prior {
		c.Prior[k] = prior.New(u.Spec)
	}
	for _, set := range c.Sets {
		set.Excess, set.finest = set.Signal, 0
	}
	return c
}

// noise tries, set by set, the kind that the evidence favours.
func (f *Finder) noise(ctx context.Context) {
	for k := range f.best.Sets {
		others := f.best.otherNoises()
		i := slices.IndexFunc(others, func(s *State) bool {
			return s.Sets[k].Noise != f.best.Sets[k].Noise || s.Sets[k].Layout != f.best.Sets[k].Layout
		})
		if i >= 0 && others[i].Cost < f.bar() {
			f.try(ctx, others[i].Clone(), maxSteps/6)
		}
	}
}

// enrich tries priors with local features. They cannot straighten a function that is
// contorted as a whole.
func (f *Finder) enrich(ctx context.Context) {
	const maxFeatures, hopeless = 2, 30 // a strain
	if slices.ContainsFunc(f.best.Prior, func(u *prior.Unknown) bool { return u.Strain() > hopeless }) {
		return
	}
	for features := 1; f.Knots && features <= maxFeatures; features++ {
		other, added := f.best.Clone(), false
		for k, part := range other.Prior.Split(f.best.Determined) {
			added = other.Prior[k].AddFeatures(features, floats.Sum(part)) || added
		}
		if added {
			f.try(ctx, other, maxSteps)
		}
	}
}
