package metricfn

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/ode/sym"
)

// Limits on a [Spline].
const (
	MaxDegree     = 63
	MaxSplineSize = 1024 // coefficients
)

// A Spline is a B-spline whose parameters are its coefficients. Without
// interior knots it is a polynomial in Bernstein form. Beyond its first and
// last knot it continues its end pieces.
//
// A Spline is also a [sym.Curve].
type Spline struct {
	degree int
	t      []float64 // the knots, with each end repeated degree+1 times
	coef   []float64

	inverse []float64 // [(j-1)*len(coef)+i] = 1/(t[i+j]-t[i]), or 0 for no width
}

// NewSpline returns the B-spline of the given degree. The knots rise and list
// each end of the domain once; an interior knot may be repeated up to degree+1
// times, and each repeat gives up one continuous derivative there. There are
// degree+len(knots)-1 coefficients, and a nil coef means zeros.
func NewSpline(degree int, knots, coef []float64) (*Spline, error) {
	if err := checkKnots(degree, knots); err != nil {
		return nil, err
	}
	size := degree + len(knots) - 1
	if coef != nil && len(coef) != size {
		return nil, fmt.Errorf("metricfn: a spline of degree %d on %d knots has %d coefficients, not %d", degree, len(knots), size, len(coef))
	}
	if err := checkFinite("spline coefficient", coef); err != nil {
		return nil, err
	}
	s := newSpline(degree, knots)
	copy(s.coef, coef)
	return s, nil
}

// Constant returns c as a spline of degree 0 on [0, 1], the seed from which
// [Spline.Elevate] and [Spline.Insert] grow any other.
func Constant(c float64) *Spline {
	s := newSpline(0, []float64{0, 1})
	s.coef[0] = c
	return s
}

func checkKnots(degree int, knots []float64) error {
	last := len(knots) - 1
	switch {
	case degree < 0 || degree > MaxDegree:
		return fmt.Errorf("metricfn: spline degree %d is outside 0 to %d", degree, MaxDegree)
	case last < 1:
		return errors.New("metricfn: a spline needs at least two knots, the ends of its domain")
	case degree+last > MaxSplineSize:
		return fmt.Errorf("metricfn: a spline of %d coefficients is past the limit of %d", degree+last, MaxSplineSize)
	}
	if err := checkFinite("knot", knots); err != nil {
		return err
	}
	for i := 1; i <= last; i++ {
		switch gap := knots[i] - knots[i-1]; {
		case gap < 0:
			return fmt.Errorf("metricfn: knots must rise, but %v follows %v", knots[i], knots[i-1])
		case gap == 0 && (i == 1 || i == last):
			return fmt.Errorf("metricfn: the end knot %v is repeated; list each end once", knots[i])
		case i > degree && knots[i] == knots[i-degree-1]:
			return fmt.Errorf("metricfn: knot %v appears more than %d times in a spline of degree %d", knots[i], degree+1, degree)
		case gap > 0 && !finite.Is(1/gap), !finite.Is(knots[i] - knots[0]):
			return fmt.Errorf("metricfn: the spacing of the knots at %v is beyond floating point", knots[i])
		}
	}
	return nil
}

// newSpline returns the zero spline on knots that are known to be valid.
func newSpline(degree int, knots []float64) *Spline {
	size := degree + len(knots) - 1
	s := &Spline{
		degree:  degree,
		t:       slices.Concat(slices.Repeat(knots[:1], degree), knots, slices.Repeat(knots[len(knots)-1:], degree)),
		coef:    make([]float64, size),
		inverse: make([]float64, degree*size),
	}
	for j := 1; j <= degree; j++ {
		for i := range size {
			if width := s.t[i+j] - s.t[i]; width > 0 {
				s.inverse[(j-1)*size+i] = 1 / width
			}
		}
	}
	return s
}

// binomials is Pascal's triangle.
var binomials = func() (rows [MaxDegree + 1][]float64) {
	for n := range rows {
		rows[n] = slices.Repeat([]float64{1}, n+1)
		for i := 1; i < n; i++ {
			rows[n][i] = rows[n-1][i-1] + rows[n-1][i]
		}
	}
	return rows
}()

// polynomial reports whether there are no interior knots.
func (s *Spline) polynomial() bool { return len(s.coef) == s.degree+1 }

// Degree returns the degree of the pieces.
func (s *Spline) Degree() int { return s.degree }

// Knots returns a copy of the knots, as given to [NewSpline].
func (s *Spline) Knots() []float64 { return slices.Clone(s.t[s.degree : len(s.coef)+1]) }

// Breakpoints returns the distinct interior knots, where a solver has to stop.
func (s *Spline) Breakpoints() []float64 {
	return slices.Compact(slices.Clone(s.t[s.degree+1 : len(s.coef)]))
}

// Params returns a copy of the coefficients.
func (s *Spline) Params() []float64 { return slices.Clone(s.coef) }

// With returns the *Spline with the same degree and knots and coefficients p.
func (s *Spline) With(p []float64) Func {
	r := *s
	r.coef = replace(s.coef, p)
	return &r
}

// Trace implements [Func].
func (s *Spline) Trace(z sym.Real, p []sym.Real) sym.Real { return sym.Apply(s.curve(0), z, p) }

// At returns the value at z.
func (s *Spline) At(z float64) float64 {
	if !s.polynomial() {
		var v [1]float64
		s.Eval(v[:], []float64{z}, s.coef)
		return v[0]
	}
	x, y := s.barycentric(z)
	v, power, binomial := s.coef[0], x, binomials[s.degree][:len(s.coef)]
	for i := 1; i < len(s.coef); i++ {
		v, power = v*y+s.coef[i]*binomial[i]*power, power*x
	}
	return v
}

// Eval sets dst[i] to the value at zs[i] of the spline with coefficients p.
func (s *Spline) Eval(dst, zs, p []float64) { derived{s, 0}.Eval(dst, zs, p) }

// Grad sets dst[:n] to the basis functions that can be nonzero at z. They are
// the derivatives with respect to p[first:first+n].
func (s *Spline) Grad(dst []float64, z float64, _ []float64) (first, n int) {
	return derived{s, 0}.Grad(dst, z, nil)
}

// barycentric returns the distances of z from the two ends, over their sum.
func (s *Spline) barycentric(z float64) (x, y float64) {
	lo, hi := s.t[0], s.t[len(s.t)-1]
	scale := 1 / (hi - lo)
	return (z - lo) * scale, (hi - z) * scale
}

// span returns the i with t[i] <= z < t[i+1], or that of the nearest piece.
func (s *Spline) span(z float64) int {
	inner := s.t[s.degree+1 : len(s.coef)]
	return s.degree + sort.Search(len(inner), func(i int) bool { return inner[i] > z })
}

// basis sets b to the B-splines of degree len(b)-1 that are not zero on a span.
func (s *Spline) basis(b []float64, span int, z float64) {
	if s.polynomial() {
		x, y := s.barycentric(z)
		copy(b, binomials[len(b)-1])
		for i, up, down := 1, x, y; i < len(b); i, up, down = i+1, up*x, down*y {
			b[i] *= up
			b[len(b)-1-i] *= down
		}
		return
	}
	b[0] = 1
	for j := 1; j < len(b); j++ {
		s.raise(b[:j+1], span, z)
	}
}

// raise is one level of the Cox–de Boor recurrence. It turns b[:len(b)-1], the
// basis on a span at z, into b, the basis of the next degree.
func (s *Spline) raise(b []float64, span int, z float64) {
	j := len(b) - 1
	first := span - j + 1
	left, right := s.t[first:][:j], s.t[span+1:][:j]
	inverse := s.inverse[(j-1)*len(s.coef)+first:][:j]
	var carry float64
	for i := range j {
		w := b[i] * inverse[i]
		b[i] = carry + (right[i]-z)*w
		carry = (z - left[i]) * w
	}
	b[j] = carry
}
