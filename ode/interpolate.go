package ode

import (
	"github.com/holode/holode/internal/dense"
	"github.com/holode/holode/internal/finite"
)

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
		s.theta[0] = (t - s.prev) / (s.t - s.prev)
		s.scheme.read(dst, s.theta[:])
		if s.block == nil && finite.FirstNot(dst) >= 0 {
			_, err := s.interpolant()
			return err
		}
	}
	return nil
}

// readDense is the read of a scheme that has no better way than its interpolant.
func (s *Stepper) readDense(dst, thetas []float64) {
	if s.dense == nil {
		s.dense = s.scheme.interpolant()
	}
	for i, theta := range thetas {
		dense.Eval(dst[i*len(s.y):][:len(s.y)], s.other, s.dense, theta)
	}
}

// interpolant returns the last step's coefficients in the form of package dense.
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
