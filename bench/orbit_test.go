package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

const orbitPeriod = 17.0652165601579625588917206249

var orbitStart = []float64{0.994, 0, 0, -2.00158510637908252240537862224}

var tracedArenstorf = sym.System{States: 4, Inputs: 4, Slope: func(dsdt []sym.Real, _ sym.Real, s, _, _ []sym.Real) {
	const mu = 0.012277471
	x, y, vx, vy := s[0], s[1], s[2], s[3]
	x1, x2 := x.Shift(mu), x.Shift(mu-1)
	r1, r2 := x1.Square().Add(y.Square()), x2.Square().Add(y.Square())
	g1, g2 := r1.Pow(-1.5).Scale(1-mu), r2.Pow(-1.5).Scale(mu)
	dsdt[0], dsdt[1] = vx, vy
	dsdt[2] = x.Add(vy.Scale(2)).Sub(g1.Mul(x1)).Sub(g2.Mul(x2))
	dsdt[3] = y.Sub(vx.Scale(2)).Sub(g1.Add(g2).Mul(y))
}}

func orbit(t testing.TB) func() error { return closing(t, 1e-6) }
func tight(t testing.TB) func() error { return closing(t, 1e-9) }

// closing solves for one period, which ends within the bound of its start.
func closing(t testing.TB, bound float64) (run func() error) {
	end := make([]float64, len(orbitStart))
	tighten(t, ode.Gauss{}, bound, func(set ode.Settings) float64 {
		batch, err := ode.NewBatch(tracedArenstorf, 0, orbitPeriod, &set)
		check(t, err)
		run = func() error { return batch.Solve(ctx, end, nil, orbitStart) }
		check(t, run())
		return floats.Distance(end, orbitStart, math.Inf(1))
	})
	return run
}

// plainOrbit is orbit for a plain function and the default method.
func plainOrbit(t testing.TB) (run func() error) {
	tighten(t, ode.DOP853, 1e-6, func(set ode.Settings) float64 {
		s, err := ode.NewStepper(arenstorf, len(orbitStart), &set)
		check(t, err)
		run = func() error {
			err := s.Reset(0, orbitPeriod, orbitStart)
			for err == nil && !s.Done() {
				err = s.Step()
			}
			return err
		}
		check(t, run())
		return floats.Distance(s.Y(), orbitStart, math.Inf(1))
	})
	return run
}

// arenstorf is the same as a plain function.
func arenstorf(_ float64, s, dsdt []float64) {
	const mu = 0.012277471
	x, y, vx, vy := s[0], s[1], s[2], s[3]
	r1, r2 := (x+mu)*(x+mu)+y*y, (x-1+mu)*(x-1+mu)+y*y
	g1, g2 := (1-mu)/(r1*math.Sqrt(r1)), mu/(r2*math.Sqrt(r2))
	dsdt[0], dsdt[1] = vx, vy
	dsdt[2], dsdt[3] = x+2*vy-g1*(x+mu)-g2*(x-1+mu), y-2*vx-(g1+g2)*y
}
