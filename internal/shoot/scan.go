package shoot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// dips is how often a dip is looked into. Closer still, two roots are lost in rounding.
const dips = 4

// line tries so many even points, and returns a list that lasts.
func (s *search) line(from, to float64, count int) []*Trial {
	return slices.Clone(s.try(slices.Collect(slices.Chunk(floats.Span(make([]float64, count), from, to), 1))...))
}

// next finds the very first root from Low on, in ever wider windows.
func (s *search) next() error {
	const windows = 12
	from, width := s.Low[0], math.Copysign(1.5*s.Spacing, s.High[0]-s.Low[0])
	for range windows {
		if math.Abs(width) >= math.Abs(s.High[0]-from) {
			return s.firstIn(from, s.High[0], dips)
		}
		if err := s.firstIn(from, from+width, dips); !errors.Is(err, ErrNoRoot) {
			return err
		}
		from, width = from+0.9*width, 2*width // a dip at an edge is inside the next
	}
	return ErrNoRoot
}

// firstIn finds the first root between two points.
func (s *search) firstIn(from, to float64, depth int) error {
	const points = 24
	return s.among(s.line(from, to, points), depth)
}

// among finds the first root along a line of trials. Two that lie close together show
// only as a dip of the miss, which it looks into so many times.
func (s *search) among(line []*Trial, depth int) error {
	trials := solved(line)
	if len(trials) == 0 {
		return line[0].Err
	}
	for k := 1; k < len(trials); k++ {
		err := ErrNoRoot
		switch {
		case opposed(trials[k-1], trials[k]):
			err = s.within(trials[k-1], trials[k])
		case k+1 < len(trials) && !opposed(trials[k], trials[k+1]):
			err = s.dip(trials[k-1], trials[k], trials[k+1], depth)
		}
		if err == nil || errors.Is(err, ErrDouble) {
			return err
		}
	}
	return ErrNoRoot
}

// dip looks for roots about the middle of three trials whose misses have one sign. On a
// steep slope a pair makes no minimum, but it still bends the logarithm of the miss.
func (s *search) dip(a, b, c *Trial, depth int) error {
	const bent = 1.5
	left, right := a.Miss[0]/b.Miss[0], c.Miss[0]/b.Miss[0]
	switch lowest := min(left, right) >= 1; {
	case !(left*right > bent) || !lowest && (depth == 0 || s.Spacing == 0):
		return ErrNoRoot
	case depth == 0:
		return fmt.Errorf("%w, near %.9g", ErrDouble, b.U[0])
	}
	return s.firstIn(a.U[0], c.U[0], depth-1)
}

func solved(trials []*Trial) []*Trial {
	return slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool { return t.Err != nil })
}

func byMiss(a, b *Trial) int { return cmp.Compare(math.Abs(a.Miss[0]), math.Abs(b.Miss[0])) }

// scan looks for a root between the bounds on a coarse line, then next to its trials
// that fail, then on a fine line, and last from the least miss.
func (s *search) scan() error {
	const coarse, fine = 7, 97
	line := s.line(s.Low[0], s.High[0], coarse)
	if err := s.among(line, dips); err == nil || errors.Is(err, ErrDouble) || s.Brief {
		return err
	}
	for k, t := range line[1:] {
		if (line[k].Err == nil) != (t.Err == nil) && s.beside(line[k], t) == nil {
			return nil
		}
	}
	line = s.line(s.Low[0], s.High[0], fine)
	if err := s.among(line, dips); !errors.Is(err, ErrNoRoot) {
		return err
	}
	s.at, s.Slope, s.brackets = slices.MinFunc(solved(line), byMiss), nil, nil
	s.first = s.at.U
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
