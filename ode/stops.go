package ode

import (
	"math"
	"slices"
)

// stops walks through a set of times in either direction.
type stops struct {
	times []float64 // ascending and distinct, from -Inf to +Inf
	index int
	step  int     // +1 or -1
	next  float64 // the first time still ahead
}

func newStops(times []float64) stops {
	all := slices.Concat([]float64{math.Inf(-1)}, times, []float64{math.Inf(1)})
	if n := len(times); n > 1 && times[0] > times[n-1] {
		slices.Reverse(all[1 : n+1])
	}
	slices.Sort(all)
	return stops{times: slices.Compact(all)}
}

// seek starts a walk from t in the direction dir, and reports whether t is a stop.
func (s *stops) seek(t, dir float64) bool {
	i, found := slices.BinarySearch(s.times, t)
	s.step = int(dir)
	if dir < 0 {
		i--
	} else if found {
		i++
	}
	s.index, s.next = i, s.times[i]
	return found
}

// pass moves on beyond t, and reports whether t is a stop.
func (s *stops) pass(t, dir float64) (found bool) {
	for dir*s.next <= dir*t {
		found = s.next == t
		s.index += s.step
		s.next = s.times[s.index]
	}
	return found
}
