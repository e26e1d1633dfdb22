package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/internal/parallel"
)

func byCost(a, b *State) int { return cmp.Compare(a.Cost, b.Cost) }

// free returns the hypers that a run chooses: the prior's, and the levels.
func (s *State) free(withPlaces bool) []*prior.Hyper {
	all, places := s.Prior.Hypers()
	for _, set := range s.Sets {
		all = append(all, &set.Noise.Level)
	}
	if withPlaces {
		all = append(all, places...)
	}
	return all
}

// valuesOf returns those of the hypers.
func valuesOf(hypers []*prior.Hyper) []float64 {
	values := make([]float64, len(hypers))
	for k, h := range hypers {
		values[k] = h.Value
	}
	return values
}

// restore undoes any change since valuesOf.
func restore(hypers []*prior.Hyper, values []float64) {
	for k, h := range hypers {
		h.Value = values[k]
	}
}

// choose moves the hypers to the nearest peak of the evidence, and sets the cost. It is
// the pattern search of Hooke and Jeeves: a sweep moves one hyper at a time, and then all
// of them on in the same direction, which follows a ridge.
func (s *State) choose(hypers []*prior.Hyper) {
	const sweeps, worthwhile = 10, 0.3
	hypers = slices.DeleteFunc(slices.Clone(hypers), func(h *prior.Hyper) bool { return h.Step == 0 })
	for _, h := range hypers {
		h.Value = min(max(h.Value, h.Lo), h.Hi)
	}
	s.Cost = s.Score()
	for _, scale := range []float64{1, 0.25} {
		for sweep, before := 0, math.Inf(1); sweep < sweeps && s.Cost < before-worthwhile; sweep++ {
			before = s.Cost
			way := s.sweep(hypers, scale)
			for sweep > 0 && s.move(hypers, way...) {
			}
		}
	}
	s.Score()
}

// simplify tries each of the prior's hypers at its least. A term that the noise happens
// to favour can make a false peak on the way to a far simpler function.
func (s *State) simplify() {
	widths, _ := s.Prior.Hypers()
	for k, h := range widths {
		if h.Step > 0 && s.move(widths[k:k+1], h.Lo-h.Value) {
			s.choose(s.free(false))
		}
	}
	s.Score()
}

// sweep walks each hyper downhill by a share of its step, and returns how far.
func (s *State) sweep(hypers []*prior.Hyper, share float64) (way []float64) {
	for k, h := range hypers {
		from := h.Value
		for s.move(hypers[k:k+1], share*h.Step) {
		}
		for h.Value <= from && s.move(hypers[k:k+1], -share*h.Step) {
		}
		way = append(way, h.Value-from)
	}
	return way
}

// move takes the steps if that lowers the cost, and reports whether it did.
func (s *State) move(hypers []*prior.Hyper, steps ...float64) bool {
	before, moved := valuesOf(hypers), false
	for k, h := range hypers {
		to := min(max(h.Value+steps[k], h.Lo), h.Hi)
		moved, h.Value = moved || to != h.Value, to
	}
	if !moved {
		return false
	} else if cost := s.Score(); cost < s.Cost {
		s.Cost = cost
		return true
	}
	restore(hypers, before)
	return false
}

// place moves the k-th feature of the j-th unknown to where the evidence is best, which
// choose alone could not find. It screens a grid, and polishes the best few.
func (s *State) place(j, k int) {
	const finalists = 4
	type placing struct {
		cost   float64
		values []float64
	}
	best := func(a, b placing) int { return cmp.Compare(a.cost, b.cost) }
	forks, found := make([]*State, finalists), make([][]placing, finalists)
	parallel.Each(finalists, func(share int) {
		c, count := s.fork(), 0
		c.Prior[j].Placings(k, func(first ...*prior.Hyper) {
			if count++; count%finalists == share {
				c.Cost = c.Score()
				c.sweep(first, 1)
				found[share] = append(found[share], placing{c.Cost, valuesOf(c.free(true))})
			}
		})
		forks[share] = c
	})
	all := slices.SortedFunc(slices.Values(slices.Concat(found...)), best)
	parallel.Each(finalists, func(i int) {
		c, hypers := forks[i], forks[i].free(true)
		restore(hypers, all[i].values)
		c.choose(hypers)
		all[i] = placing{c.Cost, valuesOf(hypers)}
	})
	restore(s.free(true), slices.MinFunc(all, best).values)
}

// settle ends a run. It sets the cost to that of all the values, for which the
// residuals that the run has not removed count as noise.
func (s *State) settle() {
	var levels []*prior.Hyper
	for _, set := range s.Sets {
		level := &set.Noise.Level
		level.Lo, level.Hi = max(0, math.Log(set.Excess*math.Sqrt(float64(len(set.R))/float64(set.Count)))), math.Inf(1)
		levels = append(levels, level)
	}
	s.Whole = true
	s.choose(levels)
	s.Determined = s.determined()
}
