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
// Its entropy is taken as
//
//	S = 8π ∫ B √(1 - z⁴/z*⁴)/z² dz + 4πl/z*².
//
// That is stationary in z* at fixed l, so a rough depth gives an exact entropy,
// and derivatives by the metric need not follow the turning point.

// maxDepth is where z* is 1 to rounding. Wider strips only lie along the horizon.
const maxDepth = 20

// vacuumWidth is l/z* in empty AdS, 2√π Γ(3/4)/Γ(1/4). There lS = -4π·vacuumWidth².
const vacuumWidth = 1.1981402347355922

// A rule is a Gaussian quadrature on [0, 1].
type rule struct{ nodes, weights []float64 }

func newRule(n int) rule {
	r := rule{make([]float64, n), make([]float64, n)}
	quad.Legendre{}.FixedLocations(r.nodes, r.weights, 0, 1)
	return r
}

// The short rule serves between close knots.
var longRule, shortRule = newRule(20), newRule(8)

// A surface is a minimal surface, with the nodes of its integrals.
type surface struct {
	h      metricfn.Blackening
	params []float64
	breaks []float64 // of h
	pieces int       // into which each stretch of s is cut

	turning, width float64
	bulk           float64 // the entropy less 4πl/z*²

	edges               []float64
	z, g, weight, lapse []float64 // by node; lapse is √(1 - z)
	basis               []float64
}

// newSurface returns a surface in h, whose integrals are good to about tol.
func newSurface(h metricfn.Blackening, tol float64) *surface {
	const maxPieces, maxBreaks = 64, 1024
	s := &surface{h: h, params: h.Params(), breaks: h.Breakpoints(), pieces: 1}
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
	for coarse := probe(); s.pieces*(1+len(s.breaks)/16) < maxPieces; {
		s.pieces *= 2
		fine := probe()
		if floats.Distance(coarse, fine, math.Inf(1)) <= max(tol, 4e-15) {
			s.pieces /= 2
			break
		}
		coarse = fine
	}
	return s
}

// clone returns a surface with memory of its own.
func (s *surface) clone() *surface {
	return &surface{h: s.h, params: s.params, breaks: s.breaks, pieces: s.pieces}
}

// move computes the surface of the given depth.
func (s *surface) move(depth float64) {
	tanh, sech := math.Tanh(depth), 1/math.Cosh(depth)
	top := tanh * tanh
	s.edges = append(s.edges[:0], 0, depth)
	for d := 0.6; d < depth; d = 2*d + 0.6 { // z changes fastest near the boundary
		s.edges = append(s.edges, depth-d)
	}
	for _, z := range s.breaks {
		if z < top {
			s.edges = append(s.edges, min(math.Asinh(math.Sqrt(top-z)/sech), depth))
		}
	}
	slices.Sort(s.edges)

	s.z, s.g, s.weight, s.lapse = s.z[:0], s.g[:0], s.weight[:0], s.lapse[:0]
	for k, from := range s.edges[:len(s.edges)-1] {
		length := (s.edges[k+1] - from) / float64(s.pieces)
		gauss := longRule
		if s.edges[k+1]-from < min(depth, 0.6)/8 {
			gauss = shortRule
		}
		for piece := range s.pieces {
			for j, x := range gauss.nodes {
				e := math.Expm1(from + length*(float64(piece)+x))
				root := sech * e * (e + 2) / (2 * (e + 1)) // √(z* - z)
				s.z, s.lapse, s.weight = append(s.z, top-root*root), append(s.lapse, root+sech/(e+1)), append(s.weight, length*gauss.weights[j])
			}
		}
	}
	s.g = append(s.g, s.z...)
	if curve, ok := s.h.G.(sym.Curve); ok {
		curve.Eval(s.g, s.z, s.params)
	} else {
		for i, z := range s.z {
			s.g[i] = s.h.G.At(z)
		}
	}

	var width, excess float64 // excess is the integral of (B - 1)√(z*⁴ - z⁴)/z²
	for i, z := range s.z {
		root, spread := math.Sqrt(1+z+z*z*s.g[i]), math.Sqrt((top+z)*(top*top+z*z))
		width += s.weight[i] * z * z / (root * spread)
		s.weight[i] *= 2 * (top - z) * spread / root
		excess += s.weight[i] * (1 - (1-z)*s.g[i]) / (1 + s.lapse[i]*root)
	}
	s.turning, s.width, s.bulk = top, 4*width, 8*math.Pi*(excess/top-vacuumWidth)/top
}

// entropy returns S of a strip whose width is that of the surface, or near it.
func (s *surface) entropy(width float64) float64 {
	return s.bulk + 4*math.Pi*width/s.turning/s.turning
}

// gradient sets dst to the derivatives of S by the parameters of G, at fixed
// width. grad gives those of G, as a [sym.Curve] does.
func (s *surface) gradient(dst []float64, grad func(dst []float64, z float64, p []float64) (first, n int)) {
	clear(dst)
	s.basis = slices.Grow(s.basis[:0], len(dst))[:len(dst)]
	for i, z := range s.z {
		first, n := grad(s.basis, z, s.params)
		floats.AddScaled(dst[first:][:n], s.weight[i]/(1+z+z*z*s.g[i]), s.basis[:n])
	}
	floats.Scale(-4*math.Pi/s.turning/s.turning, dst)
}
