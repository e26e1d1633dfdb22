package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
)

// stiffness returns the error of a member that a fast decay, rather than accuracy, holds
// to steps of length h, of which it needs so many more. Otherwise it returns nil.
func (s *Stepper) stiffness(lane int, h, needed float64) *Error {
	if _, stable := s.scheme.(*radau); stable {
		return nil
	}
	y, f := s.alone(lane)
	rate, decaying := dominantRate(f, s.t, y, s.dir)
	m, explicit := s.method.(*Tableau)
	unstable := explicit && math.Abs(m.amplification(-1.3*h*rate)) > 1.01 // at slightly longer steps
	if !unstable && (!decaying || h*rate <= 0.5) {
		return nil
	}
	unit := 1.0 // of the stepper's time, in the member's
	if c, ok := s.block.(interface{ Time(int, float64) float64 }); ok {
		unit = math.Abs(c.Time(lane, 1) - c.Time(lane, 0))
	}
	return errorAt(s.t, ErrStiff, "a mode with rate %.2g holds %v to steps of %.2g, and %.2g more would be needed; "+
		"use the method Radau, or raise MaxSteps", rate/unit, s.method, h*unit, math.Ceil(needed))
}

// dominantRate estimates the largest magnitude among the eigenvalues of the Jacobian of
// f by power iteration, and whether that mode decays as t moves in the direction dir.
func dominantRate(f Func, t float64, y []float64, dir float64) (rate float64, decaying bool) {
	const settling, measured = 8, 8 // iterations
	n := len(y)
	v, next, slope, nearby := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for c := range v {
		v[c] = tape.Irregular(c) / math.Sqrt(float64(n))
	}
	f(t, y, slope)
	delta := sqrtEpsilon*floats.Norm(y, 2) + 1e-100
	rate, decaying = 1, true
	for i := range settling + measured {
		f(t, floats.AddScaledTo(nearby, y, delta, v), next)
		floats.ScaleTo(next, dir/delta, floats.SubTo(next, next, slope))
		growth := floats.Norm(next, 2)
		if growth == 0 || !finite.Is(growth) {
			return 0, false
		}
		if i >= settling {
			rate, decaying = rate*math.Pow(growth, 1.0/measured), decaying && floats.Dot(v, next) < -growth/2
		}
		floats.ScaleTo(v, 1/growth, next)
	}
	return rate, decaying
}

// amplification returns the factor by which a step multiplies the solution of
// y′ = λy, for z = hλ.
func (m *Tableau) amplification(z float64) float64 {
	k := make([]float64, len(m.B))
	for i, row := range m.A {
		k[i] = z * (1 + floats.Dot(row, k[:i]))
	}
	return 1 + floats.Dot(m.B, k)
}
