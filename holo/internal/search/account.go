package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/internal/parallel"
)

// The mode is not the only account of the data: their noise may be of another kind, and
// since a function can follow almost any short table, that may also be noisier than it
// seems, or have a wrong row. The linearised problem weighs these without another solve.

// A Slip is a row that is taken to be wrong.
type Slip struct{ Set, Row int }

// near reports whether another account is likely enough to matter.
func (s *State) near(other *State) bool { return other.Cost < s.Cost+4*Clear }

// Accounts returns the state and the other accounts of its data that come near it.
func (s *State) Accounts() []*State {
	all := slices.Concat([]*State{s}, s.otherNoises(), s.slips)
	for k, set := range s.Sets {
		if set.Sparse && !set.Given {
			all = append(all, s.noisier(k)...)
		}
	}
	return all
}

// otherNoises returns the states in which one set has another noise, with the likeliest first.
//
// Without errors, rough noise could excuse a smooth misfit. So it has to be likelier than
// a smooth error of any size, even of one that would not be accepted.
func (s *State) otherNoises() []*State {
	for k := 0; !s.weighed && k < len(s.Sets); k++ {
		set := s.Sets[k]
		for _, kind := range set.Kinds(set.Relative()) {
			c := s.withNoise(k, kind)
			if s.near(c) && (kind != likelihood.Rough || set.Given || c.Cost < s.withNoise(k, likelihood.Smooth).Cost+c.Sets[k].Noise.Credit()) {
				s.noises = append(s.noises, c)
			}
		}
		for _, layout := range set.Laws(set.Relative()) {
			if c := s.withLayout(k, layout); s.near(c) {
				s.noises = append(s.noises, c)
			}
		}
	}
	s.weighed = true
	slices.SortStableFunc(s.noises, byCost)
	return s.noises
}

// withNoise returns the likeliest state in which the k-th set has a kind of noise.
func (s *State) withNoise(k int, kind likelihood.Kind) *State {
	starts := s.Sets[k].Starts(kind, s.Sets[k].Noise, s.Sets[k].R)
	peaks := make([]*State, len(starts))
	parallel.Each(len(starts), func(i int) {
		c := s.Clone()
		c.Sets[k].Noise = starts[i]
		widths, _ := c.Prior.Hypers()
		c.choose(append(c.Sets[k].Noise.Hypers(), widths...))
		peaks[i] = c
	})
	return slices.MinFunc(peaks, byCost)
}

// withLayout returns the state in which the k-th set is read in another way. Its noise is
// plain, and falls from that of the set to the first peak of the evidence.
func (s *State) withLayout(k int, layout *likelihood.Layout) *State {
	c, n := s.Clone(), s.Prior.Size()
	set := c.Sets[k]
	set.Layout, set.Noise, set.rows = layout, likelihood.Noise{}, layout.Residuals(set.Out, set.jac, n)
	set.take(column(set.rows, n+1))
	level := &set.Noise.Level
	level.Value, level.Hi, level.Step = set.Loudest(), math.Inf(1), 1
	c.choose(c.free(false))
	return c
}

// noisier returns the states in which the noise of the k-th set hides one more of the
// determined directions after another. They are equally likely beforehand, however far
// apart their levels are.
func (s *State) noisier(k int) (all []*State) {
	c, determined := s.Clone(), floats.Sum(s.Determined)
	widths, _ := c.Prior.Hypers()
	level := &c.Sets[k].Noise.Level
	level.Step = 0
	for top := c.Sets[k].Loudest(); level.Value < top && c.Cost < s.Cost+4*Decisive; {
		level.Value++
		c.choose(widths)
		if left := floats.Sum(c.determined()); s.near(c) && (left < determined-0.5 || c.Cost > s.Cost+1) {
			determined, all = left, append(all, c.Clone())
		}
	}
	return all
}

// suspect weighs each row of the short tables as a slip. If the likeliest of those
// accounts is fitted, explains the other rows and is decisive, the best state has its Slip.
func (f *Finder) suspect(ctx context.Context) {
	s := f.best
	for k, set := range s.Sets {
		for row := 0; row < len(set.Origin) && set.Hides(set.Relative()); row++ {
			layout, err := set.Without(row)
			if err != nil {
				continue
			}
			if c := s.withLayout(k, layout); s.near(c) {
				c.Slip, s.slips = &Slip{k, set.Origin[row]}, append(s.slips, c)
			}
		}
	}
	slices.SortStableFunc(s.slips, byCost)
	if s.slips == nil || s.slips[0].Cost > s.Cost-2*Clear {
		return
	}
	rest := s.slips[0].afresh()
	if err := rest.run(ctx, nil, maxSteps/3); err == nil && rest.Cost < s.Cost-2*Decisive && f.Explains(rest) {
		s.Slip = s.slips[0].Slip
	}
}
