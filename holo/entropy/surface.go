package entropy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// A surface is known by its depth u, with z* = tanh²u. Along it
//
//	z* - z = (1 - z*) sinh²s,   0 ≤ s ≤ u,
//
// which takes both the turning point and the horizon out of the integrands.
// With n the number of the boundary's spatial dimensions, its entropy is taken as
//
//	S = 8π ∫ B √(1 - (z/z*)²ⁿ)/zⁿ dz + 4πl/z*ⁿ.
//
// That is stationary in z* at fixed l, so a rough depth gives an exact entropy,
// and derivatives by the metric need not follow the turning point.

// maxDepth is where z* is 1 to rounding. Wider strips only lie along the horizon.
const maxDepth = 20

// vacuumWidth returns l/z* in empty AdS.
func vacuumWidth(n int) float64 {
	half := 0.5 / float64(n)
	return 2 * math.SqrtPi * math.Gamma(0.5+half) / math.Gamma(half)
}

// power returns xⁿ for a small n ≥ 0.
func power(x float64, n int) float64 {
	product := 1.0
	for range n {
		product *= x
	}
	return product
}

// A rule is a Gaussian quadrature on [0, 1].
type rule struct{ nodes, weights []float64 }

func newRule(n int) rule {
	r := rule{make([]float64, n), make([]float64, n)}
	quad.Legendre{}.FixedLocations(r.nodes, r.weights, 0, 1)
	return r
}

// The short rule serves between close knots.
var longRule, shortRule = newRule(longNodes), newRule(8)

const longNodes = 20

// A surface is a minimal surface, with the nodes of its integrals.
type surface struct {
	h      metricfn.Blackening
	n      int
	empty  float64 // vacuumWidth(n)
	params []float64
	breaks []float64 // of h
	pieces int       // into which each stretch of s is cut

	turning, width float64
	bulk           float64 // the entropy less 4πl/z*ⁿ

	edges               []float64
	z, g, weight, lapse []float64 // by node; lapse is √(1 - z)
	basis               []float64
}

// newSurface returns a surface in h, with up to so many pieces. It also returns the
// error of its integrals if that is not within tol, and otherwise 0.
func newSurface(h metricfn.Blackening, n int, tol float64, pieces int) (s *surface, gap float64) {
	const maxBreaks = 1024
	s = &surface{h: h, n: n, empty: vacuumWidth(n), params: h.Params(), breaks: h.Breakpoints(), pieces: 1}
	if len(s.breaks) > maxBreaks { // so fine a table is as good as smooth
		s.breaks = nil
	}
	probe := func() (values []float64) {
		for _, depth := range []float64{0.6, 1.2, 1.8, 4.2, maxDepth} {
			s.move(depth)
			values = append(values, math.Log(s.width), s.bulk/(8*math.Pi))
		}
		return values
	}
	for coarse := probe(); s.pieces*(1+len(s.breaks)/16) < pieces; {
		s.pieces *= 2
		fine := probe()
		gap, coarse = floats.Distance(coarse, fine, math.Inf(1)), fine
		if gap <= max(tol, s.rounding()) {
			s.pieces /= 2
			return s, 0
		}
	}
	return s, gap
}

// rounding returns about the most that it leaves in the integrals. A finite part
// magnifies it, and the more so the nearer its rim is to the boundary.
func (s *surface) rounding() float64 {
	const plain, margin = 4e-15, 16 // with too low a bound, refining would chase rounding and raise it
	if s.n <= 2 {
		return plain
	}
	return margin * plain * (1 + floats.Norm(s.g, math.Inf(1))) * power(magnification*float64(s.pieces), s.n-3) * magnification
}

// clone returns a surface with memory of its own.
func (s *surface) clone() *surface {
	c := *s
	for _, list := range []*[]float64{&c.edges, &c.z, &c.g, &c.weight, &c.lapse, &c.basis} {
		*list = make([]float64, 0, len(*list))
	}
	return &c
}

// move computes the surface of the given depth.
func (s *surface) move(depth float64) {
	top := math.Pow(math.Tanh(depth), 2)
	rim := s.place(depth, top)
	s.g = append(s.g[:0], s.z...)
	if curve, ok := s.h.G.(sym.Curve); ok {
		curve.Eval(s.g, s.z, s.params)
	} else {
		for i, z := range s.z {
			s.g[i] = s.h.G.At(z)
		}
	}

	var width, excess float64 // excess is the integral of (B - 1)√(z*²ⁿ - z²ⁿ)/zⁿ
	topn := power(top, s.n)
	for i, z := range s.z {
		zn, quotient := 1.0, 0.0 // which is (z*ⁿ - zⁿ)/(z* - z)
		for range s.n {
			zn, quotient = zn*z, quotient*top+zn
		}
		root, spread := math.Sqrt(1+z+z*z*s.g[i]), math.Sqrt((topn+zn)*quotient)
		width += s.weight[i] * zn / (root * spread)
		s.weight[i] *= 2 * (top - z) * spread * z * z / (root * zn)
		if rim > 0 && i < len(longRule.nodes) {
			s.weight[i] *= finiteParts[s.n-3].factor(i, rim)
		}
		excess += s.weight[i] * (1 - (1-z)*s.g[i]) / (1 + s.lapse[i]*root)
	}
	vacuum := math.Log(2*top) - 1
	if n := float64(s.n); n > 1 {
		vacuum = -s.empty * n / (2*n - 2) * top / topn
	}
	s.turning, s.width, s.bulk = top, 4*width, 8*math.Pi*(excess/topn+vacuum)
}

// place sets the nodes of the surface that turns at top, and their weights in s.
// If the entropy needs a finite part, the first nodes are those of the long rule
// in z, from 0 to the rim. Otherwise the rim is 0.
func (s *surface) place(depth, top float64) (rim float64) {
	sech := 1 / math.Cosh(depth)
	at := func(z float64) float64 { return min(math.Asinh(math.Sqrt(top-z)/sech), depth) }
	s.z, s.weight, s.lapse, s.edges = s.z[:0], s.weight[:0], s.lapse[:0], append(s.edges[:0], 0)
	end := depth
	if s.n > 2 {
		rim = top / 3
		if len(s.breaks) > 0 {
			rim = min(rim, s.breaks[0])
		}
		rim /= float64(s.pieces)
		for j, x := range longRule.nodes {
			z, lapse := rim*x, math.Sqrt(1-rim*x)
			s.z, s.lapse, s.weight = append(s.z, z), append(s.lapse, lapse), append(s.weight, rim*longRule.weights[j]/(2*lapse*math.Sqrt(top-z)))
		}
		for z := 2 * rim; z < top/2; z *= 2 { // away from the pole
			s.edges = append(s.edges, at(z))
		}
		end = at(rim)
	}
	s.edges = append(s.edges, end)
	for d := 0.6; d < end; d = 2*d + 0.6 { // z changes fastest near the boundary
		s.edges = append(s.edges, end-d)
	}
	for _, z := range s.breaks {
		if rim < z && z < top {
			s.edges = append(s.edges, at(z))
		}
	}
	slices.Sort(s.edges)

	for k, from := range s.edges[:len(s.edges)-1] {
		length := (s.edges[k+1] - from) / float64(s.pieces)
		gauss := longRule
		if s.edges[k+1]-from < min(depth, 0.6)/8 {
			gauss = shortRule
		}
		var within [longNodes]float64 // eˢ − 1 from the start of a piece
		for j, x := range gauss.nodes {
			within[j] = math.Expm1(length * x)
		}
		for piece := range s.pieces {
			start := math.Expm1(from + length*float64(piece))
			for j := range gauss.nodes {
				e := start + within[j]*(start+1)
				root := sech * e * (e + 2) / (2 * (e + 1)) // √(z* - z)
				s.z, s.lapse, s.weight = append(s.z, top-root*root), append(s.lapse, root+sech/(e+1)), append(s.weight, length*gauss.weights[j])
			}
		}
	}
	return rim
}

// entropy returns S of a strip whose width is that of the surface, or near it.
func (s *surface) entropy(width float64) float64 {
	return s.bulk + width*s.slope()
}

// slope returns dS/dl.
func (s *surface) slope() float64 { return 4 * math.Pi / power(s.turning, s.n) }

// gradient sets dst to the derivatives of S by the parameters of G, at fixed
// width. grad gives those of G, as a [sym.Curve] does.
func (s *surface) gradient(dst []float64, grad func(dst []float64, z float64, p []float64) (first, n int)) {
	clear(dst)
	s.basis = slices.Grow(s.basis[:0], len(dst))[:len(dst)]
	for i, z := range s.z {
		first, n := grad(s.basis, z, s.params)
		floats.AddScaled(dst[first:][:n], s.weight[i]/(1+z+z*z*s.g[i]), s.basis[:n])
	}
	floats.Scale(-s.slope(), dst)
}
