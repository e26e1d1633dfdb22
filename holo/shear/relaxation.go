package shear

import (
	"context"

	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
)

// RelaxationTime returns the τ of η = 1 + iωτ + O(ω²), in units where the
// horizon is at z = 1. The flow at first order in ω gives
//
//	τ = 1 + ∫₀¹ (G - 1 - z)/(1 + z + z²G) dz.
func RelaxationTime(f metricfn.Blackening) (float64, error) {
	if err := f.Check(); err != nil {
		return 0, err
	}
	integrand := func(z float64, _, slope []float64) {
		g := f.G.At(z)
		slope[0] = (g - 1 - z) / (1 + z + z*z*g)
	}
	sol, err := ode.Solve(context.Background(), integrand, 0, 1, []float64{1}, &ode.Settings{
		RelTol: spectral.DefaultTol, AbsTol: spectral.DefaultTol, Breakpoints: f.Breakpoints(), Times: []float64{1},
	})
	if err != nil {
		return 0, err
	}
	return sol.Y[0][0], nil
}
