package main

import (
	"context"
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/ode"
)

// A workload returns the call to time, once it has checked the call's accuracy.
type workload func(testing.TB) func() error

// workloads are those of peers/workloads.py. Like the peers, the derivatives
// take the steps that the state needs; the "-probe" forms are the default, which
// also holds a sensitivity to the tolerance.
var workloads = []struct {
	name string
	workload
}{
	{"flow", flow},
	{"gradient", func(t testing.TB) func() error { return gradient(t, true) }},
	{"gradient-probe", func(t testing.TB) func() error { return gradient(t, false) }},
	{"jacobian", func(t testing.TB) func() error { return jacobian(t, true) }},
	{"jacobian-probe", func(t testing.TB) func() error { return jacobian(t, false) }},
	{"layers", layers},
	{"orbit", orbit},
	{"mlp", mlp},
	{"epoch", epoch},
}

func BenchmarkPeer(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			call := w.workload(b)
			for b.Loop() {
				if err := call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The workloads meet their accuracy, whether or not anyone times them.
func TestWorkloads(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) { check(t, w.workload(t)()) })
	}
}

var ctx = context.Background()

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// near fails unless got is within tol of want, relative to its largest value.
func near(t testing.TB, what string, got, want []float64, tol float64) {
	t.Helper()
	if e := floats.Distance(got, want, math.Inf(1)) / floats.Norm(want, math.Inf(1)); !(e <= tol) {
		t.Fatalf("%s is off by %.2g; want at most %g", what, e, tol)
	}
}

// tighten calls errorAt with tighter and tighter tolerances, in quarter decades,
// until the error is within the bound. The peers get theirs in the same way.
func tighten(t testing.TB, method ode.Method, bound float64, errorAt func(ode.Settings) float64) {
	t.Helper()
	for digits := 4.0; digits <= 14; digits += 0.25 {
		tol := math.Pow(10, -digits)
		if errorAt(ode.Settings{Method: method, RelTol: tol, AbsTol: tol}) <= bound {
			return
		}
	}
	t.Fatalf("no tolerance gives an error of %g", bound)
}

// flowError is the largest relative error of η over the frequencies.
func flowError(eta []float64) (worst float64) {
	for i, want := range exactFlow() {
		worst = max(worst, cmplx.Abs(complex(eta[2*i], eta[2*i+1])/want-1))
	}
	return worst
}

// shearSolver returns the solver of the shear workloads at the loosest tolerance
// at which run gives η to 1e-10.
func shearSolver(t testing.TB, stateOnly bool, run func(s *adjoint.Solver, eta []float64) error) (s *adjoint.Solver) {
	f, eta := shearFlow(t, 0), make([]float64, 2*len(omega))
	tighten(t, ode.Dopri8, 1e-10, func(set ode.Settings) float64 {
		var err error
		s, err = adjoint.New(f.System, f.From, f.To, &adjoint.Settings{ODE: set, StateOnly: stateOnly})
		check(t, err)
		check(t, run(s, eta))
		return flowError(eta)
	})
	near(t, "η(1)", eta[len(eta)-2:], []float64{1.73290714, 0.52096860}, 1e-8)
	return s
}

func flow(t testing.TB) func() error {
	run := func(s *adjoint.Solver, eta []float64) error { return s.Solve(ctx, eta, theta, omega) }
	s, eta := shearSolver(t, true, run), make([]float64, 2*len(omega))
	return func() error { return run(s, eta) }
}

func gradient(t testing.TB, stateOnly bool) func() error {
	var loss float64
	dp := make([]float64, len(theta))
	s := shearSolver(t, stateOnly, func(s *adjoint.Solver, eta []float64) (err error) {
		loss, err = s.Gradient(ctx, dp, nil, theta, omega, func(m int, out, grad []float64) float64 {
			copy(eta[2*m:], out)
			return misfit(m, out, grad)
		})
		return err
	})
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
		_, err := s.Gradient(ctx, dp, nil, theta, omega, misfit)
		return err
	}
}

func jacobian(t testing.TB, stateOnly bool) func() error {
	eta, dp := make([]float64, 2*len(omega)), make([]float64, 2*len(omega)*len(theta))
	run := func(s *adjoint.Solver, eta []float64) error { return s.Jacobian(ctx, eta, dp, nil, theta, omega) }
	s := shearSolver(t, stateOnly, run)
	near(t, "the Jacobian", dp, exactJacobian(), 1e-7)
	return func() error { return run(s, eta) }
}

func layers(t testing.TB) func() error {
	sys, f, weights := layeredLoss(t)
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

func orbit(t testing.TB) (run func() error) {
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

func mlp(t testing.TB) (run func() error) {
	sys, p, x := neuralODE(t)
	want, wantGrad := exactNeuralODE(t, p, x)
	var loss float64
	end, dp := make([]float64, len(x)), make([]float64, len(p))
	tighten(t, ode.DOP853, 1e-6, func(set ode.Settings) float64 {
		s, err := adjoint.New(sys, 0, 1, &adjoint.Settings{ODE: set, StateOnly: true})
		check(t, err)
		run = func() (err error) {
			loss, err = s.Gradient(ctx, dp, nil, p, x, func(m int, y, grad []float64) float64 {
				copy(end[2*m:], y)
				floats.ScaleTo(grad, 2, y)
				return floats.Dot(y, y)
			})
			return err
		}
		check(t, run())
		return floats.Distance(end, want, math.Inf(1))
	})
	near(t, "the loss", []float64{loss}, []float64{423.468}, 2e-6)
	near(t, "the gradient", dp, wantGrad, 1e-5)
	return run
}
