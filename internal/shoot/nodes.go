package shoot

import (
	"cmp"
	"fmt"
	"math"
)

// byNodes finds the root at which the solution has so many zeros. By Sturm's theorem
// the roots before a point are as many as its zeros, or one more, and the sign of the
// miss tells which. So bisection can part the root from all others, however close.
func (s *search) byNodes() error {
	const first, growth = 1. / 1024, 4 // of the distance from Low, since trials far on are dear
	low := s.count(s.Low[0])
	if low.Err != nil {
		return low.Err
	}
	before := func(t *Trial) int {
		if opposed(low, t) == ((t.Nodes-low.Nodes)%2 == 0) {
			return t.Nodes + 1
		}
		return t.Nodes
	}
	want, a, b := *s.Nodes, low, low
	for share := first; before(b) <= want && share <= 1; share *= growth {
		a, b = b, s.count(s.Low[0]+share*(s.High[0]-s.Low[0]))
		if b.Err != nil {
			return b.Err
		}
	}
	if before(a) > want || before(b) <= want {
		return fmt.Errorf("%w: the field has %d zeros at the first value of between, and %d at %.6g", ErrNoRoot, low.Nodes, b.Nodes, b.U[0])
	}
	for before(a) < want || before(b) > want+1 {
		if math.Abs(b.U[0]-a.U[0]) <= 10*s.tol*math.Abs(a.U[0]) {
			return fmt.Errorf("%w, near %.9g", ErrDouble, a.U[0])
		}
		switch t := s.count((a.U[0] + b.U[0]) / 2); {
		case t.Err != nil:
			return t.Err
		case before(t) <= want:
			a = t
		default:
			b = t
		}
	}
	if err := s.within(a, b); err != nil {
		return err
	}
	// At the root itself, a further zero may be entering at the end.
	if t := s.count(s.U[0] + first*(a.U[0]-s.U[0])); t.Err != nil || t.Nodes != want {
		return cmp.Or(t.Err, fmt.Errorf("%w: roots and zeros are out of step, as they are if the condition has poles", ErrNoRoot))
	}
	s.Spacing = math.Abs(b.U[0] - a.U[0])
	return nil
}

// count tries a point, and has its zeros counted.
func (s *search) count(u float64) *Trial {
	s.counting = true
	defer func() { s.counting = false }()
	return s.try([]float64{u})[0]
}
