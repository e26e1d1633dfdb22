package conductivity

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// MaxCharge is the limit on |q|. Reissner–Nordström is extremal at √12.
const MaxCharge = 100

// Solve returns σ for the metric f and the charge density q at each real
// frequency. Unless q is 0, Im σ has a pole at ω = 0, which is an error.
func Solve(ctx context.Context, f metricfn.Blackening, q float64, omega []float64) ([]complex128, error) {
	flow, err := newFlow(f, q)
	if err != nil {
		return nil, wrap(err)
	}
	out, err := spectral.Solve(ctx, flow, f, append(f.Params(), q), omega)
	if err != nil {
		return nil, wrap(err)
	}
	sigma := make([]complex128, len(omega))
	for i, w := range omega {
		var im float64
		if q != 0 {
			im = out[2*i+1] / w
		}
		if math.IsInf(im, 0) || math.IsNaN(im) {
			return nil, errPole
		}
		sigma[i] = complex(out[2*i], im)
	}
	return sigma, nil
}

var errPole = errors.New("conductivity: Im σ has a pole at ω = 0; leave that frequency out, or use a small one such as 1e-6")

// newFlow checks the metric and the charge, and returns their flow. Its
// parameters are the metric's and then q.
//
// The running conductivity σ = f a′/(iωa) obeys σ′ = (iω/f)(1 - σ²) + q²z²/(iω)
// from σ(1) = 1. The state is Re σ and ω Im σ, which are finite at ω = 0.
func newFlow(f metricfn.Blackening, q float64) (holo.Flow, error) {
	if !(math.Abs(q) <= MaxCharge) {
		return holo.Flow{}, fmt.Errorf("the charge is %v, and |q| may be at most %d", q, MaxCharge)
	}
	if err := f.Check(); err != nil {
		return holo.Flow{}, err
	}
	n := len(f.Params())
	return spectral.FromHorizon(sym.System{
		States: 2, Params: n + 1, Inputs: 1,
		// Re σ is kept less 1, since at high ω its rounding would swamp 1 - σ².
		Start: func(y []sym.Real, _ sym.Real, _, _ []sym.Real) { clear(y) },
		Slope: func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) {
			excess, weight, over := y[0], y[1], f.Trace(z, p[:n]).Inv()
			slope[0] = excess.Shift(1).Mul(weight).Mul(over.Scale(2))
			slope[1] = weight.Square().Sub(x[0].Square().Mul(excess).Mul(excess.Shift(2))).Mul(over).Sub(p[n].Mul(z).Square())
		},
		Output: func(_ sym.Real, y, _, _ []sym.Real) []sym.Real { return []sym.Real{y[0].Shift(1), y[1]} },
	}, f, 0), nil
}

func checkPole(omega []float64) error {
	if slices.Contains(omega, 0) {
		return errPole
	}
	return nil
}

func wrap(err error) error { return spectral.Wrap("conductivity", err) }
