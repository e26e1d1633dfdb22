package metricfn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/ode/sym"
)

// A Pole is a friction with the horizon's pole built in:
//
//	R(z) = Residue/z + z Odd(z²) + Rest(z).
//
// A smooth horizon makes R odd, with the residue 1. A nil function is zero. The
// parameters are those of Odd, those of Rest, and the residue.
type Pole struct {
	Residue   float64
	Odd, Rest Func
}

// parts returns Odd and Rest, and the number of the first one's parameters.
func (r Pole) parts() (odd, rest Func, n int) {
	odd, rest = cmp.Or(r.Odd, zero), cmp.Or(r.Rest, zero)
	return odd, rest, len(odd.Params())
}

var zero Func = Constant(0).freeze(0, nil)

// At returns R(z).
func (r Pole) At(z float64) float64 {
	return r.Residue/z + z*cmp.Or(r.Odd, zero).At(z*z) + cmp.Or(r.Rest, zero).At(z)
}

// Params returns a copy of the parameters.
func (r Pole) Params() []float64 {
	odd, rest, _ := r.parts()
	return slices.Concat(odd.Params(), rest.Params(), []float64{r.Residue})
}

// With returns the Pole with the parameters p.
func (r Pole) With(p []float64) Func {
	odd, rest, n := r.parts()
	last := len(replace(r.Params(), p)) - 1
	return Pole{p[last], odd.With(p[:n]), rest.With(p[n:last])}
}

// Trace implements [Func].
func (r Pole) Trace(z sym.Real, p []sym.Real) sym.Real {
	odd, rest, n := r.parts()
	last := len(p) - 1
	return sym.Sum(p[last].Div(z), z.Mul(odd.Trace(z.Square(), p[:n])), rest.Trace(z, p[n:last]))
}

// Breakpoints returns the rising points inside (0, 1) where R is not smooth, if
// its functions declare any.
func (r Pole) Breakpoints() []float64 {
	breaks := Blackening{r.Rest}.Breakpoints()
	for _, square := range (Blackening{r.Odd}).Breakpoints() {
		breaks = append(breaks, math.Sqrt(square))
	}
	slices.Sort(breaks)
	return breaks
}

// FrictionTable returns the friction with the values r at the points z, in any
// order. They reach from z = 0.25 or less to z = 1.
//
// Between the rows zR is a not-a-knot cubic. Below them it goes
// on as an even function, a + bz² + cz⁴, whose a is the residue at the horizon.
func FrictionTable(z, r []float64) (Func, error) {
	z, r, err := sortRows("R", z, r)
	if err != nil {
		return nil, err
	}
	var zs, ys []float64
	for i := range z {
		switch {
		case i == 0 || z[i]-z[i-1] > zSlack*z[i]:
			zs, ys = append(zs, z[i]), append(ys, z[i]*r[i])
		case z[i] != z[i-1] || r[i] != r[i-1]:
			return nil, fmt.Errorf("metricfn: the table has two values of R at z = %v", z[i])
		}
	}
	switch n := len(zs); {
	case n < minTableRows:
		return nil, fmt.Errorf("metricfn: the table has too few rows: %d values of z, and a friction needs %d", n, minTableRows)
	case zs[0] <= 0 || zs[0] > 0.25 || zs[n-1] < 1-zSlack:
		return nil, fmt.Errorf("metricfn: the table covers z = %v to %v, and has to start between the horizon at 0 and 0.25, and reach 1", zs[0], zs[n-1])
	}
	cubic, err := notAKnot(zs, ys)
	if err != nil {
		return nil, err
	}
	// Newton's form in z², through points far enough apart to be stable.
	var s, c [3]float64
	for k := range s {
		at := zs[0] * (1 + float64(k)/2)
		s[k], c[k] = at*at, cubic.At(at)
	}
	c[1], c[2] = (c[1]-c[0])/(s[1]-s[0]), (c[2]-c[0])/(s[2]-s[0])
	c[2] = (c[2] - c[1]) / (s[2] - s[1])
	breaks := zs
	if len(zs) > 1000 { // so fine a table is smooth
		breaks = zs[:1]
	}
	return frictionTable{cubic.freeze(0, breaks), s, c}, nil
}

// A frictionTable is zR over z. Below its first row, zR has the coefficients c in
// Newton's form on the squares s.
type frictionTable struct {
	rows *frozen
	s, c [3]float64
}

func (t frictionTable) At(z float64) float64 {
	if z < t.rows.breaks[0] {
		return (t.c[0] + (z*z-t.s[0])*(t.c[1]+(z*z-t.s[1])*t.c[2])) / z
	}
	return t.rows.At(z) / z
}

func (t frictionTable) Params() []float64      { return nil }
func (t frictionTable) Breakpoints() []float64 { return t.rows.Breakpoints() }

func (t frictionTable) With(p []float64) Func {
	replace(nil, p)
	return t
}

func (t frictionTable) Trace(z sym.Real, _ []sym.Real) sym.Real {
	below := z.Square().Shift(-t.s[1]).Scale(t.c[2]).Shift(t.c[1]).Mul(z.Square().Shift(-t.s[0])).Shift(t.c[0])
	return blend(z.Neg().Shift(t.rows.breaks[0]), below, t.rows.Trace(z, nil)).Div(z)
}
