package metricfn

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Insert returns the same function on more knots, which have to lie strictly
// inside the domain.
func (s *Spline) Insert(knots ...float64) (*Spline, error) {
	lo, hi := s.t[0], s.t[len(s.t)-1]
	for _, z := range knots {
		if inside := lo < z && z < hi; !inside {
			return nil, fmt.Errorf("metricfn: new knot %v is not inside the spline's domain (%v, %v)", z, lo, hi)
		}
	}
	all := append(s.Knots(), knots...)
	slices.Sort(all)
	r, err := NewSpline(s.degree, all, nil)
	if err != nil {
		return nil, err
	}
	for i := range r.coef {
		r.coef[i] = s.blossom(s.span(r.t[i]), r.t[i+1:][:s.degree])
	}
	return r, nil
}

// Elevate returns the same function as a spline of the next degree. To keep
// the function, every interior knot is repeated once more.
func (s *Spline) Elevate() (*Spline, error) {
	all := append(s.Knots(), s.Breakpoints()...)
	slices.Sort(all)
	r, err := NewSpline(s.degree+1, all, nil)
	if err != nil {
		return nil, err
	}
	// The new blossom is the mean of the old one over its arguments left out in turn.
	rest := make([]float64, 0, s.degree)
	for i := range r.coef {
		span, args := s.span(r.t[i]), r.t[i+1:][:r.degree]
		var term float64
		for k := range args {
			if k == 0 || args[k] != args[k-1] {
				term = s.blossom(span, append(append(rest, args[:k]...), args[k+1:]...))
			}
			r.coef[i] += term
		}
		r.coef[i] /= float64(r.degree)
	}
	return r, nil
}

// blossom returns the polar form of the piece on a span. For consecutive knots
// of a refinement it is a convex sum of coefficients (the Oslo algorithm).
func (s *Spline) blossom(span int, args []float64) float64 {
	b := [MaxDegree + 1]float64{1}
	for j, z := range args {
		s.raise(b[:j+2], span, z)
	}
	return floats.Dot(b[:s.degree+1], s.coef[span-s.degree:span+1])
}

// Derivative returns the derivative in z, leaving out jumps.
func (s *Spline) Derivative() *Spline {
	if s.degree == 0 {
		return newSpline(0, s.Knots())
	}
	t := slices.Clone(s.t[1 : len(s.t)-1])
	var coef []float64
	for i := 1; i < len(s.coef); i++ {
		if width := s.t[i+s.degree] - s.t[i]; width > 0 {
			coef = append(coef, float64(s.degree)*(s.coef[i]-s.coef[i-1])/width)
		} else {
			t = slices.Delete(t, len(coef), len(coef)+1)
		}
	}
	r := newSpline(s.degree-1, t[s.degree-1:len(coef)+1])
	r.coef = coef
	return r
}
