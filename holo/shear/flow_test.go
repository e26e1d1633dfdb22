package shear_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

func newSolver(f metricfn.Func, s *shear.Settings) *adjoint.Solver {
	flow := must(shear.NewFlow(f, s))
	return must(adjoint.New(flow.System, flow.From, flow.To, &adjoint.Settings{ODE: flow.ODE}))
}

func TestDerivativesAgreeWithDifferences(t *testing.T) {
	spline := metricfn.Blackening{G: must(metricfn.NewSpline(2, []float64{0, 0.4, 1}, []float64{1, 0.2, 1.5, -0.5}))}
	network := metricfn.Blackening{G: must(must(metricfn.NewNetwork(1, 1, 3, 1)).Func())}
	weights := must(metricfn.Sample(spline, must((&shear.Settings{Layers: 4, Cutoffs: shear.Cutoffs{UV: 0.1, IR: 0.8}}).Nodes())))
	omega := []float64{0.2, 1.5}
	fivePoint := fd.Formula{
		Stencil:    []fd.Point{{Loc: -2, Coeff: 1. / 12}, {Loc: -1, Coeff: -8. / 12}, {Loc: 1, Coeff: 8. / 12}, {Loc: 2, Coeff: -1. / 12}},
		Derivative: 1, Step: 3e-4,
	}
	for name, c := range map[string]struct {
		f metricfn.Func
		s shear.Settings
	}{
		"spline":  {f: spline},
		"cutoffs": {spline, shear.Settings{Cutoffs: paperCutoffs}},
		"sampled": {spline, shear.Settings{Layers: 7}},
		"weights": {f: weights},
		"network": {f: network},
		"rn":      {f: metricfn.ReissnerNordstrom(3)},
		"emd":     {f: metricfn.EMD(5)},
	} {
		p := c.f.Params()
		want, got := mat.NewDense(4, len(p), nil), mat.NewDense(4, len(p), nil)
		fd.Jacobian(want, func(y, p []float64) {
			s := c.s
			s.Tol = 1e-15
			for i, eta := range solve(t, c.f.With(p), &s, omega...) {
				y[2*i], y[2*i+1] = real(eta), imag(eta)
			}
		}, p, &fd.JacobianSettings{Formula: fivePoint})
		solver, grad := newSolver(c.f, &c.s), make([]float64, len(p))
		if err := solver.Jacobian(t.Context(), make([]float64, 4), got.RawMatrix().Data, nil, p, omega); err != nil {
			t.Fatal(err)
		}
		near := cmpopts.EquateApprox(1e-9, 2e-10)
		if diff := cmp.Diff(want.RawMatrix().Data, got.RawMatrix().Data, near); diff != "" {
			t.Errorf("%s: Jacobian: %s", name, diff)
		}
		must(solver.Gradient(t.Context(), grad, nil, p, omega, nil))
		for j := range p {
			if sum := mat.Sum(want.ColView(j)); !cmp.Equal(sum, grad[j], near) {
				t.Errorf("%s: gradient %d is %v, want %v", name, j, grad[j], sum)
			}
		}
	}
}

// As ω → 0, the derivative of Im η/ω by G(z) is (1 + z)(1 + z²)/(1 + z + z²G)².
// The tolerance is a hundredth of what the step off the horizon contributes.
func TestDerivativesAgreeWithTheClosedForm(t *testing.T) {
	const omega = 1e-6
	g := must(metricfn.NewSpline(2, []float64{0, 1}, []float64{1, 0.3, -0.5}))
	f := metricfn.Blackening{G: g}
	got, want := make([]float64, 6), make([]float64, 3)
	solver := newSolver(f, &shear.Settings{Tol: 1e-18})
	if err := solver.Jacobian(t.Context(), make([]float64, 2), got, nil, f.Params(), []float64{omega}); err != nil {
		t.Fatal(err)
	}
	for k, binomial := range []float64{1, 2, 1} {
		want[k] = omega * quad.Fixed(func(z float64) float64 {
			basis := binomial * math.Pow(z, float64(k)) * math.Pow(1-z, float64(2-k))
			return basis * (1 + z) * (1 + z*z) / math.Pow(1+z+z*z*g.At(z), 2)
		}, 0, 1, 40, nil, 0)
	}
	if diff := cmp.Diff(want, got[3:], cmpopts.EquateApprox(1e-10, 0)); diff != "" {
		t.Error(diff)
	}
}
