package metricfn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/ode/sym"
)

// A Blackening is the metric function
//
//	f(z) = (1 - z)(1 + z + z² G(z)),
//
// which has f(0) = 1, f′(0) = 0 and f(1) = 0 whatever G is. The boundary is at
// z = 0 and the horizon at z = 1. Its parameters are those of G.
type Blackening struct {
	G Func
}

// At returns f(z).
func (b Blackening) At(z float64) float64 { return (1 - z) * b.reduced(z) }

// reduced returns f/(1 - z), which is -f′(1) at the horizon.
func (b Blackening) reduced(z float64) float64 { return 1 + z + z*z*b.G.At(z) }

// Deficit returns (1 - f)/z², without cancellation near z = 0.
func (b Blackening) Deficit(z float64) float64 { return 1 - (1-z)*b.G.At(z) }

// Params returns a copy of the parameters of G.
func (b Blackening) Params() []float64 { return b.G.Params() }

// With returns the Blackening whose G has the parameters p.
func (b Blackening) With(p []float64) Func { return Blackening{b.G.With(p)} }

// Trace implements [Func].
func (b Blackening) Trace(z sym.Real, p []sym.Real) sym.Real {
	f, _ := b.TraceDeficit(z, p)
	return f
}

// TraceDeficit is like Trace, and also returns (1 - f)/z².
func (b Blackening) TraceDeficit(z sym.Real, p []sym.Real) (f, deficit sym.Real) {
	one := sym.Const(1)
	g, depth := b.G.Trace(z, p), one.Sub(z)
	return depth.Mul(one.Add(z).Add(z.Square().Mul(g))), one.Sub(depth.Mul(g))
}

// Temperature returns the Hawking temperature, -f′(1)/4π.
func (b Blackening) Temperature() float64 { return b.reduced(1) / (4 * math.Pi) }

// Breakpoints returns the rising points inside (0, 1) where G is not smooth, if
// it declares any.
func (b Blackening) Breakpoints() []float64 {
	var inside []float64
	if c, ok := b.G.(interface{ Breakpoints() []float64 }); ok {
		for _, z := range c.Breakpoints() {
			if 0 < z && z < 1 {
				inside = append(inside, z)
			}
		}
	}
	return inside
}

// leastSlope is the -f′(1) below which a horizon is extremal to within rounding.
const leastSlope = 1e-10

// Check reports why f is not the metric of a black hole: it has to be finite
// and positive on [0, 1), and to fall to a simple zero at the horizon.
// It looks at a few hundred points, and into every piece of a spline.
func (b Blackening) Check() error {
	if b.G == nil {
		return errors.New("metricfn: the metric is empty")
	}
	if slope := -b.reduced(1); slope > -leastSlope {
		return fmt.Errorf("metricfn: the metric has no regular horizon: f′(1) = %.6g has to be below %g, for a positive temperature", slope, -leastSlope)
	}
	knots := slices.Concat([]float64{0}, b.Breakpoints(), []float64{1})
	for i := 1; i < len(knots); i++ {
		lo, hi := knots[i-1], knots[i]
		n := 4 + int(256*(hi-lo))
		for k := range n + 1 {
			z := lo + (hi-lo)*float64(k)/float64(n)
			if r := b.reduced(z); !finite.Is(r) || r <= 0 {
				return notPositive(z, b.At(z))
			}
		}
	}
	return nil
}

func notPositive(z, f float64) error {
	if !finite.Is(f) {
		return fmt.Errorf("metricfn: the metric is not finite: f(%.6g) = %v", z, f)
	}
	return fmt.Errorf("metricfn: the metric is not positive outside the horizon: f(%.6g) = %.6g", z, f)
}
