package shoot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// line tries so many even points, and returns a list that lasts.
func (s *search) line(from, to float64, count int) []*Trial {
	return slices.Clone(s.try(slices.Collect(slices.Chunk(floats.Span(make([]float64, count), from, to), 1))...))
}

// next finds the very first root from Low on, in ever wider windows.
func (s *search) next() error {
	const windows, depth = 12, 4
	from, width := s.Low[0], math.Copysign(1.5*s.Spacing, s.High[0]-s.Low[0])
	for range windows {
		if math.Abs(width) >= math.Abs(s.High[0]-from) {
			return s.firstIn(from, s.High[0], depth)
		}
		if err := s.firstIn(from, from+width, depth); !errors.Is(err, ErrNoRoot) {
			return err
		}
		from, width = from+0.9*width, 2*width // a dip at an edge is inside the next
	}
	return ErrNoRoot
}

// firstIn finds the first root between two points. Two that lie close together show only
// as a dip of the miss, which it looks into so many times.
func (s *search) firstIn(from, to float64, depth int) error {
	const points, steep = 24, 1.2
	all := s.line(from, to, points)
	trials := slices.DeleteFunc(slices.Clone(all), func(t *Trial) bool { return t.Err != nil })
	if len(trials) == 0 {
		return all[0].Err
	}
	size := func(k int) float64 { return math.Abs(trials[k].Miss[0]) }
	for k := 1; k < len(trials); k++ {
		err := ErrNoRoot
		switch {
		case opposed(trials[k-1], trials[k]):
			err = s.within(trials[k-1], trials[k])
		case k+1 == len(trials) || opposed(trials[k], trials[k+1]):
		case size(k) > min(size(k-1), size(k+1)) || steep*size(k) >= max(size(k-1), size(k+1)):
		case depth == 0:
			err = fmt.Errorf("%w, near %.9g", ErrDouble, trials[k].U[0])
		default:
			err = s.firstIn(trials[k-1].U[0], trials[k+1].U[0], depth-1)
		}
		if err == nil || errors.Is(err, ErrDouble) {
			return err
		}
	}
	return ErrNoRoot
}

// scan looks for a change of sign between the bounds, on ever finer grids.
func (s *search) scan() error {
	var best *Trial
	var cause error
	counts := []int{7, 97}
	for _, count := range counts {
		var last *Trial
		trials := s.line(s.Low[0], s.High[0], count)
		for _, t := range trials {
			cause = cmp.Or(cause, t.Err)
			if t.Err != nil {
				continue
			}
			if best == nil || math.Abs(t.Miss[0]) < math.Abs(best.Miss[0]) {
				best = t
			}
			if last != nil && opposed(last, t) && s.within(last, t) == nil {
				return nil
			}
			last = t
		}
		for k := 1; k < count && count == counts[0]; k++ {
			if (trials[k-1].Err == nil) != (trials[k].Err == nil) && s.beside(trials[k-1], trials[k]) == nil {
				return nil
			}
		}
	}
	if best == nil {
		return cause
	}
	s.first, s.at, s.Slope, s.brackets = best.U, best, nil, nil
	return s.newton()
}

// beside looks for a root between a trial and one that failed, by bisection. A solution
// that parts those that blow up from those that do not lies close to their border.
func (s *search) beside(good, bad *Trial) error {
	const halvings = 48
	if good.Err != nil {
		good, bad = bad, good
	}
	for range halvings {
		switch t := s.try([]float64{(good.U[0] + bad.U[0]) / 2})[0]; {
		case t.Err != nil:
			bad = t
		case opposed(good, t):
			return s.within(good, t)
		default:
			good = t
		}
	}
	return ErrNoRoot
}
