package ode

import "github.com/holode/holode/internal/finite"

// Interpolate sets dst to the solution at a time t within the last step. The
// first call after a step may evaluate the right-hand side.
func (s *Stepper) Interpolate(dst []float64, t float64) error {
	switch {
	case len(dst) != len(s.y):
		return inputError("dst has %d values; want %d", len(dst), len(s.y))
	case t == s.t:
		copy(dst, s.y)
	case !(s.dir*t >= s.dir*s.prev && s.dir*t < s.dir*s.t):
		return inputError("%v lies outside the last step, from %v to %v", t, s.prev, s.t)
	default:
		coef, err := s.interpolant()
		if err != nil {
			return err
		}
		evalInterpolant(dst, s.other, coef, (t-s.prev)/(s.t-s.prev))
	}
	return nil
}

// interpolant returns the last step's coefficients for evalInterpolant.
func (s *Stepper) interpolant() ([]float64, error) {
	if s.dense == nil {
		s.dense = s.scheme.interpolant()
	}
	if s.block == nil && finite.FirstNot(s.dense) >= 0 {
		return nil, errorAt(s.prev, ErrNotFinite,
			"the right-hand side is not finite where the interpolant up to t = %v needs it; tighten the tolerances", s.t)
	}
	return s.dense, nil
}

// evalInterpolant sets dst to y0 + θ (c₀ + (1−θ) (c₁ + θ (c₂ + …))), where the
// cᵢ are the rows of coef. This form loses far fewer digits than powers of θ.
func evalInterpolant(dst, y0, coef []float64, theta float64) {
	n := len(dst)
	factor := [2]float64{theta, 1 - theta}
	clear(dst)
	for row := len(coef)/n - 1; row >= 0; row-- {
		w := factor[row&1]
		for i, c := range coef[row*n:][:n] {
			dst[i] = w * (dst[i] + c)
		}
	}
	for i, v := range y0[:n] {
		dst[i] += v
	}
}
