package graviton

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// MaxMass is the limit on |μ|, where Re η(0) is about 1e-36.
const MaxMass = 1e3

// boundaryGap is where the flow ends. The rest of the way is a series, whose
// error is about (ω·gap)³.
const boundaryGap = 1e-7

// Solve returns Re η for the metric f and the mass m² = z²μ at each real
// frequency, 0 included.
func Solve(ctx context.Context, f metricfn.Blackening, mu metricfn.Func, omega []float64) ([]float64, error) {
	flow, err := newFlow(f, mu)
	if err != nil {
		return nil, wrap(err)
	}
	// A heavy graviton makes Re η tiny, so only its relative error counts.
	flow.ODE.AbsTols = []float64{0, 2e-16 * (1 + floats.Norm(omega, math.Inf(1)))}
	re, err := spectral.Solve(ctx, flow, f, slices.Concat(f.Params(), mu.Params()), omega)
	return re, wrap(err)
}

// newFlow checks the metric and the mass, and returns their flow. Its
// parameters are theirs, in that order.
//
// The state is r = Re χ and b = -ωz Im χ, which stay finite both at ω = 0 and
// at z = 0. b is divided by √(1 + ω²), so that one tolerance serves both.
func newFlow(f metricfn.Blackening, mu metricfn.Func) (holo.Flow, error) {
	if err := cmp.Or(f.Check(), checkMass(mu)); err != nil {
		return holo.Flow{}, err
	}
	n := len(f.Params())
	unit := func(x []sym.Real) sym.Real { return x[0].Square().Shift(1).Sqrt() }
	return spectral.FromHorizon(sym.System{
		States: 2, Params: n + len(mu.Params()), Inputs: 1,
		Start: func(y []sym.Real, _ sym.Real, _, _ []sym.Real) { y[0], y[1] = sym.Const(1), sym.Const(0) },
		Slope: func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) {
			r, b, over := y[0], y[1].Mul(unit(x)), f.Trace(z, p[:n]).Inv()
			wave := z.Square().Mul(r).Square().Shift(-1).Mul(x[0].Square()).Sub(z.Mul(b).Square())
			slope[0] = z.Mul(over).Scale(-2).Mul(b).Mul(r)
			slope[1] = wave.Mul(over).Add(b).Add(mu.Trace(z, p[n:])).Mul(z.Inv()).Mul(unit(x).Inv())
		},
		Output: func(z sym.Real, y, _, x []sym.Real) []sym.Real {
			return []sym.Real{y[0].Mul(z.Square().Mul(y[1]).Mul(unit(x)).Shift(1))}
		},
	}, f, boundaryGap), nil
}

func checkMass(mu metricfn.Func) error {
	const samples = 256
	if mu == nil {
		return errors.New("the mass is nil")
	}
	for k := range samples + 1 {
		z := max(float64(k)/samples, boundaryGap)
		if v := mu.At(z); !(math.Abs(v) <= MaxMass) {
			return fmt.Errorf("the mass has m²/z² = %.6g at z = %.6g, past the limit of %g; m² has to vanish like z² at the boundary", v, z, MaxMass)
		}
	}
	return nil
}

func wrap(err error) error { return spectral.Wrap("graviton", err) }
