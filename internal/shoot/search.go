package shoot

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
)

// The reasons for which a search fails, other than that of a trial.
var (
	ErrNoRoot = errors.New("no root was found")
	ErrDouble = errors.New("two roots are too close to be told apart")
	ErrFlat   = errors.New("the condition does not change with the unknown")
)

const (
	noise = 1e-7 // the relative step that counts as convergence if no step gains anything
	fine  = 1e-3 // the share of a spacing over which the misses are linear, but for their rounding
)

// A search is that of one row. It runs as a coroutine, which yields its trials.
type search struct {
	*Root
	row      int
	tol      float64
	yield    func([]*Trial) bool
	stopped  bool
	counting bool // the trials are to have their zeros counted

	trials []*Trial

	first    []float64
	at       *Trial
	fresh    bool     // the slope comes from differences at this point
	brackets []*Trial // of the only unknown: two trials whose misses differ in sign
}

// try evaluates some points. The list that it returns lasts until the next call.
func (s *search) try(points ...[]float64) []*Trial {
	trials := s.trials[:0]
	for _, u := range points {
		t := &Trial{Row: s.row, Count: s.counting}
		t.U, t.Miss = append(t.room[:0:1], u...), append(t.room[1:1], u...)
		trials = append(trials, t)
	}
	s.trials = trials
	s.stopped = s.stopped || !s.yield(trials)
	for _, t := range trials {
		if s.stopped || t.Err == nil && !finite.Is(floats.Sum(t.Miss)) {
			t.Err = errors.New("the condition has no finite value")
		}
	}
	return trials
}

func (s *search) run() error {
	switch {
	case s.Nodes != nil:
		return s.byNodes()
	case len(s.U) == 1 && math.IsNaN(s.U[0]) && s.Spacing > 0:
		return s.next()
	case len(s.U) == 1 && math.IsNaN(s.U[0]):
		return s.scan()
	}
	s.first = slices.Clone(s.U)
	s.at = s.try(s.first)[0]
	if s.Rising {
		return s.rise()
	}
	cause := s.at.Err
	for _, factor := range []float64{0.9, 1.1, 0.7, 1.4, 0.5, 2, 0.25, 4} { // a guess may lie past a wall
		if s.at.Err != nil {
			s.at = s.try(s.inside(floats.ScaleTo(slices.Clone(s.first), factor, s.first), s.first))[0]
		}
	}
	if s.at.Err != nil {
		return cause
	}
	if len(s.U) > 2 || s.Slope != nil {
		return s.newton()
	}
	return s.nearest()
}

func point(u, miss float64) *Trial {
	t := &Trial{room: [2]float64{u, miss}}
	t.U, t.Miss = t.room[:1], t.room[1:]
	return t
}

// rise is the search for a rising root, which 0 and ∞ bracket.
func (s *search) rise() error {
	const maxHalvings = 20
	s.brackets = []*Trial{point(0, -1), point(math.Inf(1), 1)}
	s.narrow(s.at)
	for k := 0; s.at.Err != nil; k++ {
		if k == maxHalvings {
			return s.at.Err
		}
		s.at = s.try([]float64{s.at.U[0] / 2})[0]
		s.narrow(s.at)
	}
	return s.newton()
}

func opposed(a, b *Trial) bool { return (a.Miss[0] < 0) != (b.Miss[0] < 0) }

// within finds the root between two trials, unless it is a pole that lies there.
func (s *search) within(a, b *Trial) error {
	if math.Abs(b.Miss[0]) < math.Abs(a.Miss[0]) {
		a, b = b, a
	}
	s.first, s.at, s.brackets = a.U, a, []*Trial{a, b}
	s.Slope = []float64{(b.Miss[0] - a.Miss[0]) / (b.U[0] - a.U[0])}
	return s.newton()
}

// inside returns u, but halfway from an earlier point to any bound that it passes.
func (s *search) inside(u, earlier []float64) []float64 {
	for k := range s.Low {
		if low, high := min(s.Low[k], s.High[k]), max(s.Low[k], s.High[k]); u[k] < low || u[k] > high {
			u[k] = (earlier[k] + min(max(u[k], low), high)) / 2
		}
	}
	return u
}

// narrow makes a trial one end of the bracket, if there is one.
func (s *search) narrow(t *Trial) {
	switch {
	case s.brackets == nil || t.Err != nil && !s.Rising:
	case t.Err != nil || opposed(s.brackets[0], t):
		s.brackets[1] = t
	default:
		s.brackets[0] = t
	}
}
