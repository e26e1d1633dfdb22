package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/holode/holode/holo/internal/prior"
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

// remember returns a function that puts the hypers back as they stand.
func remember(hypers []*prior.Hyper) (restore func()) {
	values := make([]float64, len(hypers))
	for k, h := range hypers {
		values[k] = h.Value
	}
	return func() {
		for k, h := range hypers {
			h.Value = values[k]
		}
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
	restore, moved := remember(hypers), false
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
	restore()
	return false
}

// place moves the k-th feature of u to where the evidence is best, which choose
// alone could not find. It screens a grid, and polishes the best few.
func (s *State) place(u *prior.Unknown, k int) {
	const finalists = 4
	type placing struct {
		cost    float64
		restore func()
	}
	var all []placing
	hypers, best := s.free(true), func(a, b placing) int { return cmp.Compare(a.cost, b.cost) }
	u.Placings(k, func(first ...*prior.Hyper) {
		s.Cost = s.Score()
		s.sweep(first, 1)
		all = append(all, placing{s.Cost, remember(hypers)})
	})
	slices.SortFunc(all, best)
	for i := range finalists {
		all[i].restore()
		s.choose(hypers)
		all[i] = placing{s.Cost, remember(hypers)}
	}
	slices.MinFunc(all, best).restore()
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
