package metricfn

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/ode/sym"
)

// A derived is a derivative of a spline by its argument, of any order from 0, as
// a curve whose parameters are the coefficients of the spline itself.
type derived struct {
	s     *Spline
	order int
}

// longestFormula is the number of coefficients up to which every basis function
// in vector registers is faster than the few nonzero ones member by member.
const longestFormula = 32

// curve returns the derivative of the given order.
func (s *Spline) curve(order int) sym.Curve {
	if s.polynomial() || len(s.coef) <= longestFormula {
		return short{derived{s, order}}
	}
	return derived{s, order}
}

// Slope returns the derivative in z as a curve with the same parameters, or nil
// if the spline jumps. That curve has this method too.
func (s *Spline) Slope() sym.Curve { return derived{s, 0}.Slope() }

func (d derived) Slope() sym.Curve {
	inner, repeats := d.s.t[d.s.degree+1:len(d.s.coef)], max(d.s.degree-d.order, 0)
	for i := repeats; i < len(inner); i++ {
		if inner[i] == inner[i-repeats] {
			return nil
		}
	}
	return d.s.curve(d.order + 1)
}

func (d derived) Breakpoints() []float64 { return d.s.Breakpoints() }

// weight is what a difference of neighbouring coefficients is multiplied by to
// give coefficient i of the derivative of a spline of the given degree.
func (s *Spline) weight(degree, i int) float64 {
	return float64(degree) * s.inverse[(degree-1)*len(s.coef)+i]
}

// Eval takes the differences of the coefficients first, so that equal ones cancel
// exactly.
func (d derived) Eval(dst, zs, p []float64) {
	s, degree := d.s, d.s.degree-d.order
	if degree < 0 {
		clear(dst)
		return
	}
	var room [MaxDegree + 1]float64
	for coef := room[:degree+1]; len(zs) > 0; {
		span, n := s.degree, len(zs)
		if !s.polynomial() {
			span, n = s.span(zs[0]), 1
			for n < len(zs) && s.t[span] <= zs[n] && zs[n] < s.t[span+1] { // neighbours mostly share a piece
				n++
			}
		}
		d.differences(room[:], p, span)
		s.isolate(coef, span)
		floats.Mul(coef, binomials[degree])
		s.horner(dst[:n], zs[:n], coef, span)
		dst, zs = dst[n:], zs[n:]
	}
}

// isolate turns the coefficients of the B-splines on a span into those of its Bernstein
// polynomials, by inserting the knots at its two ends as often as the degree.
func (s *Spline) isolate(coef []float64, span int) {
	if s.polynomial() {
		return
	}
	degree, lo, hi := len(coef)-1, s.t[span], s.t[span+1]
	for j := degree; j > 1; j-- {
		left, inverse := s.t[span+1-j:][:j], s.inverse[(j-1)*len(s.coef)+span+1-j:][:j]
		for i, t := range left {
			coef[i] += (lo - t) * inverse[i] * (coef[i+1] - coef[i])
		}
	}
	for done := 1; done < degree; done++ {
		for i := degree; i > done; i-- {
			coef[i] = coef[i-1] + (hi-lo)*s.inverse[(i-done)*len(s.coef)+span]*(coef[i]-coef[i-1])
		}
	}
}

// horner evaluates Σ coef[i] xⁱ yⁿ⁻ⁱ at each z on a span. It takes three at a time, since each
// step of one has to wait for the last.
func (s *Spline) horner(dst, zs, coef []float64, span int) {
	lo, hi, scale := s.t[span], s.t[span+1], 1/(s.t[span+1]-s.t[span])
	for k, last := 0, len(zs)-1; k <= last; k += 3 {
		l, m := min(k+1, last), min(k+2, last)
		x0, y0 := (zs[k]-lo)*scale, (hi-zs[k])*scale
		x1, y1 := (zs[l]-lo)*scale, (hi-zs[l])*scale
		x2, y2 := (zs[m]-lo)*scale, (hi-zs[m])*scale
		v0, v1, v2, p0, p1, p2 := coef[0], coef[0], coef[0], x0, x1, x2
		for _, c := range coef[1:] {
			v0, v1, v2 = v0*y0+c*p0, v1*y1+c*p1, v2*y2+c*p2
			p0, p1, p2 = p0*x0, p1*x1, p2*x2
		}
		dst[k], dst[l], dst[m] = v0, v1, v2
	}
}

// differences sets the start of coef to the derivative's coefficients on a span.
func (d derived) differences(coef, p []float64, span int) {
	copy(coef, p[span-d.s.degree:span+1])
	for j := d.s.degree; j > d.s.degree-d.order; j-- {
		for i := range j {
			coef[i] = (coef[i+1] - coef[i]) * d.s.weight(j, span-j+1+i)
		}
	}
}

func (d derived) Grad(dst []float64, z float64, _ []float64) (first, n int) {
	s, degree := d.s, d.s.degree-d.order
	if degree < 0 {
		return 0, 0
	}
	span := s.span(z)
	s.basis(dst[:degree+1], span, z)
	for j := degree + 1; j <= s.degree; j++ {
		var carry float64
		for i := range j {
			w := dst[i] * s.weight(j, span-j+1+i)
			dst[i], carry = carry-w, w
		}
		dst[j] = carry
	}
	return span - s.degree, s.degree + 1
}

// A short is a derivative that is worth writing out.
type short struct{ derived }

// Formula returns the value in plain arithmetic; see [sym.Curve].
func (d short) Formula(z sym.Real, p []sym.Real) (sum sym.Real) {
	s, degree := d.s, d.s.degree-d.order
	if degree < 0 {
		return sum
	}
	coef := slices.Clone(p)
	for j := s.degree; j > degree; j-- {
		for i := len(coef) - 1; i > s.degree-j; i-- {
			coef[i] = coef[i].Sub(coef[i-1]).Scale(s.weight(j, i))
		}
	}
	basis := s.traceBasis(z)
	for i := d.order; i < len(coef); i++ {
		if !nodeOf(coef[i]).IsZero() {
			sum = sum.Add(coef[i].Mul(basis(degree, i)))
		}
	}
	return sum
}

// traceBasis returns the B-splines at z, by their degree and their first knot.
func (s *Spline) traceBasis(z sym.Real) (basis func(degree, i int) sym.Real) {
	if s.polynomial() {
		lo, hi := s.t[0], s.t[len(s.t)-1]
		xs, ys := powersOf(z.Shift(-lo).Scale(1/(hi-lo)), s.degree), powersOf(z.Neg().Shift(hi).Scale(1/(hi-lo)), s.degree)
		return func(degree, i int) sym.Real {
			k := i - (s.degree - degree)
			return xs[k].Mul(ys[degree-k]).Scale(binomials[degree][k])
		}
	}
	below := func(i int) sym.Real { // 1 below knot i, and 0 from there on; the end pieces go on
		switch {
		case i <= s.degree:
			return sym.Const(0)
		case i >= len(s.coef):
			return sym.Const(1)
		}
		return blend(z.Neg().Shift(s.t[i]), sym.Const(1), sym.Const(0))
	}
	known := map[[2]int]sym.Real{}
	return func(degree, i int) sym.Real {
		if degree == 0 {
			return below(i + 1).Sub(below(i))
		}
		b, ok := known[[2]int{degree, i}]
		if !ok {
			for side, knot := range []int{i, i + degree + 1} { // the recurrence of Cox and de Boor
				if width := s.t[i+side+degree] - s.t[i+side]; width > 0 {
					b = b.Add(z.Shift(-s.t[knot]).Mul(basis(degree-1, i+side)).Scale(float64(1-2*side) / width))
				}
			}
			known[[2]int{degree, i}] = b
		}
		return b
	}
}

// powersOf returns x⁰ to xⁿ.
func powersOf(x sym.Real, n int) []sym.Real {
	powers := []sym.Real{sym.Const(1)}
	for k := range n {
		powers = append(powers, powers[k].Mul(x))
	}
	return powers
}

// blend is sym.Where without a discontinuity for the solver to locate.
func blend(g, a, b sym.Real) sym.Real { return realOf(tape.Select(nodeOf(g), nodeOf(a), nodeOf(b))) }

func nodeOf(a sym.Real) *tape.Node { return tape.Handle(a).Node() }

func realOf(n *tape.Node) sym.Real { return sym.Real(tape.Wrap(n)) }

// A frozen is a spline, or one of its derivatives, as a Func without parameters.
type frozen struct {
	fixed
	derived derived
}

// freeze returns the derivative of the given order, with the given breakpoints.
func (s *Spline) freeze(order int, breakpoints []float64) *frozen {
	d := derived{s, order}
	return &frozen{derived: d, fixed: fixed{breaks: breakpoints, f: func(z float64) float64 {
		var v [1]float64
		d.Eval(v[:], []float64{z}, s.coef)
		return v[0]
	}}}
}

func (c *frozen) With(p []float64) Func {
	replace(nil, p)
	return c
}

func (c *frozen) Trace(z sym.Real, _ []sym.Real) sym.Real { return sym.Apply(c, z, nil) }

func (c *frozen) Eval(dst, zs, _ []float64) { c.derived.Eval(dst, zs, c.derived.s.coef) }

func (c *frozen) Slope() sym.Curve {
	if c.derived.Slope() == nil {
		return nil
	}
	return c.derived.s.freeze(c.derived.order+1, c.breaks)
}
