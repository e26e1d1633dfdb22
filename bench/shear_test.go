package main

import (
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/ode"
)

// flowError is the largest relative error of η over the frequencies.
func flowError(eta []float64) (worst float64) {
	for i, want := range exactFlow() {
		worst = max(worst, cmplx.Abs(complex(eta[2*i], eta[2*i+1])/want-1))
	}
	return worst
}

// shearSolver returns the solver of the shear workloads, and its settings, at the loosest
// tolerance at which run gives η to 1e-10.
func shearSolver(t testing.TB, stateOnly bool, run func(s *adjoint.Solver, eta []float64) error) (s *adjoint.Solver, set *adjoint.Settings) {
	f, eta := shearFlow(t), make([]float64, 2*len(omega))
	tighten(t, ode.Vern7, 1e-10, func(tolerances ode.Settings) float64 {
		var err error
		set = &adjoint.Settings{ODE: tolerances, StateOnly: stateOnly}
		s, err = adjoint.New(f.System, f.From, f.To, set)
		check(t, err)
		check(t, run(s, eta))
		return flowError(eta)
	})
	near(t, "η(1)", eta[len(eta)-2:], []float64{1.73290714, 0.52096860}, 1e-8)
	return s, set
}

func flow(t testing.TB) func() error {
	run := func(s *adjoint.Solver, eta []float64) error { return s.Solve(ctx, eta, theta, omega) }
	s, _ := shearSolver(t, false, run)
	eta := make([]float64, 2*len(omega))
	return func() error { return run(s, eta) }
}

// gradient times the loss as the system's Output. A Loss in Go, which takes the same
// steps, shows their η.
func gradient(t testing.TB, stateOnly bool) func() error {
	f, dp := shearFlow(t), make([]float64, len(theta))
	shown, set := shearSolver(t, stateOnly, func(s *adjoint.Solver, eta []float64) error {
		_, err := s.Gradient(ctx, dp, nil, theta, omega, func(m int, out, grad []float64) float64 {
			copy(eta[2*m:], out)
			return misfit(m, out, grad)
		})
		return err
	})
	s, err := adjoint.New(withMisfit(f.System), f.From, f.To, set)
	check(t, err)
	loss, err := s.Gradient(ctx, dp, nil, theta, omega, nil)
	check(t, err)
	if s.Stats() != shown.Stats() {
		t.Fatalf("the timed gradient does %+v, but the checked one %+v", s.Stats(), shown.Stats())
	}
	near(t, "the loss", []float64{loss}, []float64{21.58037764}, 1e-9)
	want, grad := make([]float64, len(theta)), make([]float64, 2)
	for m, eta := range exactFlow() {
		misfit(m, []float64{real(eta), imag(eta)}, grad)
		for i, g := range grad {
			floats.AddScaled(want, g, exactJacobian()[(2*m+i)*len(theta):][:len(theta)])
		}
	}
	near(t, "the gradient", dp, want, 1e-8)
	return func() error {
		_, err := s.Gradient(ctx, dp, nil, theta, omega, nil)
		return err
	}
}

func jacobian(t testing.TB, stateOnly bool) func() error {
	eta, dp := make([]float64, 2*len(omega)), make([]float64, 2*len(omega)*len(theta))
	run := func(s *adjoint.Solver, eta []float64) error { return s.Jacobian(ctx, eta, dp, nil, theta, omega) }
	s, _ := shearSolver(t, stateOnly, run)
	near(t, "the Jacobian", dp, exactJacobian(), 1e-7)
	return func() error { return run(s, eta) }
}

func layers(t testing.TB) func() error {
	sys, f, weights := layeredLoss(t, layerCount)
	s, err := adjoint.New(sys, f.From, f.To, &adjoint.Settings{ODE: f.ODE})
	check(t, err)
	dp := make([]float64, len(weights))
	loss, err := s.Gradient(ctx, dp, nil, weights, omega, nil)
	check(t, err)
	near(t, "the loss", []float64{loss}, []float64{36.75282345}, 1e-9)
	near(t, "the gradient", dp, layeredGradient(weights), 1e-7)
	return func() error {
		_, err := s.Gradient(ctx, dp, nil, weights, omega, nil)
		return err
	}
}
