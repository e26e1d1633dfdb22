package metricfn

import (
	"errors"
	"fmt"
	"math"

	"github.com/holode/holode/ode/sym"
)

// The functions of this file are the friction R = (ln √(fg))′ that a scalar field
// feels in the metric -f dt² + dz² + g dx², whose horizon is at z = 0.

// BTZ returns the friction of the planar BTZ black hole, R = 2 coth 2z.
func BTZ() Func { return Quintessence(0) }

// Quintessence returns the friction of the three-dimensional black hole with the
// blackening factor 1 - (r₊/r)^σ, where σ = 2(1 + w):
//
//	R = (σ - 2 + 2 cosh σz)/sinh σz.
//
// Its one parameter is w, and it has a horizon for w > -1.
func Quintessence(w float64) Func { return hyperbolic{quintessence, w} }

// PrintedQuintessence returns Eq. 3.12 of arXiv:2108.07161 as it is printed,
//
//	R = (σ - 2 + 2 cosh 2z)/sinh 2z,
//
// whose pole has the residue σ/2. It is [Quintessence] only at w = 0.
func PrintedQuintessence(w float64) Func { return hyperbolic{printed, w} }

// Planar returns the friction of the planar AdS–Schwarzschild black hole with a
// d-dimensional boundary, R = d coth dz. Its one parameter is d.
func Planar(d float64) Func { return hyperbolic{planar, d} }

// A hyperbolic is a/sinh kz + b tanh(kz/2), which has no cancellation.
type hyperbolic struct {
	*frictionFamily
	value float64
}

// A frictionFamily gives a, b and k, each as an offset and a multiple of the parameter.
type frictionFamily struct {
	name, param string
	above       float64 // the parameter's lower bound
	a, b, k     [2]float64
}

var (
	quintessence = &frictionFamily{"quintessence", "w", -1, [2]float64{2, 2}, [2]float64{2, 0}, [2]float64{2, 2}}
	printed      = &frictionFamily{"printed", "w", -1, [2]float64{2, 2}, [2]float64{2, 0}, [2]float64{2, 0}}
	planar       = &frictionFamily{"planar", "d", 0, [2]float64{0, 1}, [2]float64{0, 1}, [2]float64{0, 1}}
)

func (h hyperbolic) At(z float64) float64 {
	at := func(c [2]float64) float64 { return c[0] + c[1]*h.value }
	return at(h.a)/math.Sinh(at(h.k)*z) + at(h.b)*math.Tanh(at(h.k)*z/2)
}

func (h hyperbolic) Params() []float64 { return []float64{h.value} }

func (h hyperbolic) With(p []float64) Func {
	return hyperbolic{h.frictionFamily, replace(h.Params(), p)[0]}
}

func (h hyperbolic) Trace(z sym.Real, p []sym.Real) sym.Real {
	at := func(c [2]float64) sym.Real { return p[0].Scale(c[1]).Shift(c[0]) }
	t := at(h.k).Mul(z).Scale(0.5).Tanh()
	return at(h.a).Scale(0.5).Mul(t.Inv().Sub(t)).Add(at(h.b).Mul(t))
}

// ErrUnknownFriction reports that [NamedFriction] was not given a name that it knows.
var ErrUnknownFriction = errors.New(`metricfn: not a named background, such as "btz", "quintessence:w=-0.5", "printed:w=-0.5" or "planar:d=3"`)

// NamedFriction returns the friction "btz", "quintessence:w=VALUE",
// "printed:w=VALUE" or "planar:d=VALUE". Case and spaces between the parts do
// not matter, and a value may be a fraction such as -1/3.
func NamedFriction(spec string) (Func, error) {
	name, hasSetting := nameOf(spec)
	if name == "btz" {
		if hasSetting {
			return nil, fmt.Errorf("metricfn: %q: BTZ has no parameter; for another w, use quintessence:w=VALUE", spec)
		}
		return BTZ(), nil
	}
	for _, fam := range []*frictionFamily{quintessence, printed, planar} {
		if name != fam.name {
			continue
		}
		value, err := parameterOf(spec, fam.param)
		switch {
		case err != nil:
			return nil, err
		case value <= fam.above:
			return nil, fmt.Errorf("metricfn: %q has no horizon, which needs %s > %v", spec, fam.param, fam.above)
		}
		return hyperbolic{fam, value}, nil
	}
	return nil, fmt.Errorf("%w: %q", ErrUnknownFriction, spec)
}
