package fit_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var decayTimes = floats.Span(make([]float64, 8), 0.5, 4)

// decay returns the solver of y′ = −rate(p) y.
func decay(method ode.Method, params int, rate func(p []sym.Real) sym.Real) *adjoint.Solver {
	system := sym.System{States: 1, Params: params, Inputs: 1,
		Slope: func(dydt []sym.Real, _ sym.Real, y, p, _ []sym.Real) { dydt[0] = rate(p).Mul(y[0]).Neg() }}
	return must(adjoint.New(system, 0, 4, &adjoint.Settings{ODE: ode.Settings{Method: method, Times: decayTimes}}))
}

func decayData(scatter float64) (data []float64) {
	for i, t := range decayTimes {
		data = append(data, math.Exp(-0.7*t)+scatter*math.Sin(float64(i*i)))
	}
	return data
}

func first(p []sym.Real) sym.Real { return p[0] }

func TestMissingObservations(t *testing.T) {
	solver, data, errs := decay(nil, 1, first), decayData(0), decayData(0)
	var information float64
	for i, time := range decayTimes {
		if i%3 == 0 {
			data[i], errs[i] = math.NaN(), math.NaN()
		} else {
			information += time * time
		}
	}
	got := must(fit.LeastSquares(t.Context(), fit.Match(solver, []float64{1}, data).Weighted(errs), []float64{2}, nil))
	want := []float64{0.7, 1 / math.Sqrt(information)}
	if diff := cmp.Diff(want, append(got.Params, got.Errors()...), cmpopts.EquateApprox(1e-7, 0)); diff != "" {
		t.Error(diff)
	}

	floats.Scale(math.NaN(), data)
	_, err := fit.LeastSquares(t.Context(), fit.Match(solver, []float64{1}, data), []float64{2}, nil)
	if err == nil || !strings.Contains(err.Error(), "missing") {
		t.Errorf("no data: %v", err)
	}
}

// Only one combination of two parameters matters, and the Jacobian has errors
// far above rounding that say otherwise.
func TestRankUnderANoisyJacobian(t *testing.T) {
	for _, scatter := range []float64{0, 0.01} {
		data, x := decayData(scatter), []float64{1}
		want := must(fit.LeastSquares(t.Context(), fit.Match(decay(nil, 1, first), x, data), []float64{1}, nil)).Loss
		sum := func(p []sym.Real) sym.Real { return p[0].Add(p[1].Scale(0.3616)) }
		for name, problem := range map[string]fit.Problem{
			"explicit": fit.Match(decay(nil, 2, sum), x, data),
			"Radau":    fit.Match(decay(ode.Radau{}, 2, sum), x, data),
			"product":  fit.Match(decay(ode.Radau{}, 2, func(p []sym.Real) sym.Real { return p[0].Mul(p[1]) }), x, data),
			"differences": numeric(len(data), func(r, p []float64) {
				for i, time := range decayTimes {
					r[i] = math.Exp(-(p[0]+0.3616*p[1])*time) - data[i]
				}
			}),
		} {
			got := must(fit.LeastSquares(t.Context(), problem, []float64{1, 1.3}, nil))
			if got.Rank() != 1 || got.Stop != fit.Converged || floats.Norm(got.Params, 2) > 2 || math.Abs(got.Loss-want) > 1e-6*want+1e-18 {
				t.Errorf("%s, scatter %v: %v at %v with rank %d and loss %g", name, scatter, got.Stop, got.Params, got.Rank(), got.Loss)
			}
		}
	}
}

// A weak direction is not taken for noise.
func TestIllConditionedFitKeepsItsRank(t *testing.T) {
	const n = 14
	x, want := floats.Span(make([]float64, 60), 0, 1), floats.Span(make([]float64, n), 1, 2)
	powers := fit.Problem{Residuals: len(x), Func: func(_ context.Context, r, jac, p []float64) error {
		clear(r)
		for i := range len(x) * n {
			power := math.Pow(x[i/n], float64(i%n))
			r[i/n] += power * (p[i%n] - want[i%n])
			if jac != nil {
				jac[i] = power
			}
		}
		return nil
	}}
	got := must(fit.LeastSquares(t.Context(), powers, make([]float64, n), nil))
	if diff := cmp.Diff(want, got.Params, cmpopts.EquateApprox(1e-9, 0)); diff != "" || got.Rank() != n {
		t.Errorf("rank %d\n%s", got.Rank(), diff)
	}
}

func TestMinimizeStartedAtTheMinimum(t *testing.T) {
	for _, scatter := range []float64{0, 0.01} {
		problem := fit.Match(decay(nil, 1, first), []float64{1}, decayData(scatter))
		best := must(fit.LeastSquares(t.Context(), problem, []float64{1}, nil))
		for _, method := range []optimize.Method{nil, &optimize.CG{}, &optimize.NelderMead{}} {
			if got := must(fit.Minimize(t.Context(), problem.Objective(), best.Params, method, 0)); got.Stop != fit.Converged || got.Jacobians > 2000 {
				t.Errorf("%T, scatter %v: %v after %d gradients", method, scatter, got.Stop, got.Jacobians)
			}
		}
	}
}

var seeds = flag.Int("seeds", 3, "the number of networks that TestUniversalODE trains")

// A network learns the interaction of Lotka and Volterra.
func TestUniversalODE(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	start, set := []float64{0.44, 4.63}, ode.Settings{Times: floats.Span(make([]float64, 31), 0, 3)}
	var data []float64
	for _, y := range must(ode.Solve(t.Context(), func(_ float64, y, dydt []float64) {
		dydt[0], dydt[1] = 1.3*y[0]-0.9*y[0]*y[1], -1.8*y[1]+0.8*y[0]*y[1]
	}, 0, 3, start, &set)).Y {
		data = append(data, y...)
	}
	for seed := range uint64(*seeds) {
		net := must(metricfn.NewNetwork(seed+1, 2, 8, 8, 2))
		solver := must(adjoint.New(sym.System{States: 2, Inputs: 2, Params: len(net.Params()),
			Slope: func(dydt []sym.Real, _ sym.Real, y, p, _ []sym.Real) {
				u := net.Forward(y, p)
				dydt[0], dydt[1] = y[0].Scale(1.3).Add(u[0]), y[1].Scale(-1.8).Add(u[1])
			}}, 0, 3, &adjoint.Settings{ODE: set}))
		got := must(fit.LeastSquares(t.Context(), fit.Match(solver, start, data), net.Params(), &fit.Settings{Tol: 5e-6}))
		if largest := floats.Norm(got.Params, math.Inf(1)); got.Loss > 1e-8 || largest > 100 {
			t.Errorf("seed %d: %v at a loss of %g, with a weight of %g", seed+1, got.Stop, got.Loss, largest)
		}
	}
}

// The first trial would never return.
func TestEndlessTrialIsCutShort(t *testing.T) {
	endless := func() fit.Problem {
		problem, calls := valley(10), 0
		problem.Func = func(ctx context.Context, r, jac, p []float64) error {
			calls++
			end := 1.0
			if calls == 2 {
				end = 1e15
			}
			wave := func(_ float64, y, slope []float64) { slope[0], slope[1] = y[1], -y[0] }
			if _, err := ode.Solve(ctx, wave, 0, end, []float64{1, 0}, &ode.Settings{MaxSteps: math.MaxInt32, Times: []float64{end}}); err != nil {
				return fmt.Errorf("gave up: %w", err)
			}
			return valley(10).Func(ctx, r, jac, p)
		}
		return problem
	}
	start := []float64{-1.2, 1}
	for name, run := range map[string]func() (*fit.Result, error){
		"LeastSquares": func() (*fit.Result, error) { return fit.LeastSquares(t.Context(), endless(), start, nil) },
		"Minimize":     func() (*fit.Result, error) { return fit.Minimize(t.Context(), endless().Objective(), start, nil, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := must(run()); got.Stop != fit.Converged || got.Loss > 1e-16 {
				t.Errorf("%v at %g", got.Stop, got.Loss)
			}
		})
	}
}
