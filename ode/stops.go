package ode

import (
	"math"
	"slices"
)

// stops walks through a set of times in either direction.
type stops struct {
	times []float64 // ascending
	index int
	step  int     // +1 or -1
	next  float64 // the first time still ahead, or an infinity
}

// newStops returns the stops at the given times. It keeps a slice that is in order
// already if it may share it, since a grid can be long and each core has a stepper.
func newStops(times []float64, share bool) stops {
	if !share || !slices.IsSorted(times) {
		times = sorted(times)
	}
	return stops{times: times}
}

func sorted(times []float64) []float64 {
	times = slices.Clone(times)
	slices.Sort(times)
	return times
}

// seek starts a walk from t in the direction dir, and reports whether t is a stop.
func (s *stops) seek(t, dir float64) bool {
	i, found := slices.BinarySearch(s.times, t)
	if s.step = int(dir); dir < 0 {
		i--
	}
	s.moveTo(i)
	s.pass(t, dir)
	return found
}

// pass moves on beyond t, and reports whether t is a stop.
func (s *stops) pass(t, dir float64) (found bool) {
	for dir*s.next <= dir*t {
		found = s.next == t
		s.moveTo(s.index + s.step)
	}
	return found
}

func (s *stops) moveTo(i int) {
	if s.index = i; 0 <= i && i < len(s.times) {
		s.next = s.times[i]
	} else {
		s.next = math.Inf(s.step)
	}
}
