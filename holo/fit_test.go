package holo_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// laplace binds an ill-posed observable that is no ODE: c + ∫₀¹ u(z) exp(−xz) dz.
func laplace(m *holo.Model, x []float64, _ float64) (holo.Predictor, error) {
	u := m.Functions["u"].(*metricfn.Spline)
	n := len(u.Params())
	matrix, basis := make([]float64, len(x)*(n+1)), make([]float64, n)
	knots, z, w := u.Knots(), make([]float64, 32), make([]float64, 32)
	for k := 1; k < len(knots); k++ {
		quad.Legendre{}.FixedLocations(z, w, knots[k-1], knots[k])
		for j := range z {
			first, count := u.Grad(basis, z[j], nil)
			for i := range x {
				floats.AddScaled(matrix[i*(n+1)+first:][:count], w[j]*math.Exp(-x[i]*z[j]), basis[:count])
				matrix[i*(n+1)+n] = 1
			}
		}
	}
	return func(_ context.Context, dst, jac, p []float64) error {
		for i := range dst {
			dst[i] = floats.Dot(matrix[i*(n+1):][:n+1], p)
		}
		copy(jac, matrix)
		return nil
	}, nil
}

// transform returns n noisy values of laplace on (0, top], for u = exp z and c = 2.
func transform(n int, top, noise float64) holo.Data {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	x, y := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = top * (float64(i) + 0.37) / float64(n)
		y[i] = 2 + math.Expm1(1-x[i])/(1-x[i]) + noise*random.NormFloat64()
	}
	return holo.Data{X: x, Columns: []holo.Column{{Values: y}}, Uses: []string{"u", "c"}, Bind: laplace, Analytic: true}
}

func problem(data ...holo.Data) holo.Problem {
	return holo.Problem{Functions: []holo.Function{{Name: "u", Guess: 1}}, Scalars: []holo.Scalar{{Name: "c"}}, Data: data}
}

func mustFit(t testing.TB, p holo.Problem, s *holo.Settings) *holo.Result {
	t.Helper()
	result, err := holo.Fit(t.Context(), p, s)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// checkTruth checks that u and c are right to tol, and within three standard errors.
func checkTruth(t *testing.T, r *holo.Result, tol float64) {
	t.Helper()
	got, want := append(r.At("u", 0.1, 0.5, 0.9), r.Scalar("c")), []float64{math.Exp(0.1), math.Exp(0.5), math.Exp(0.9), 2}
	for i, e := range got {
		if miss := math.Abs(e.Value - want[i]); miss > tol || miss > 3*e.Error || e.Error > 10*tol {
			t.Errorf("got %v, want %.12g to %g", e, want[i], tol)
		}
	}
	if r.Stop != fit.Converged {
		t.Errorf("the fit ended with %q", r.Stop)
	}
}

func TestFitFollowsTheNoise(t *testing.T) {
	var last float64
	for _, c := range []struct{ noise, tol float64 }{{1e-3, 5e-2}, {1e-7, 3e-4}, {0, 1e-7}} {
		r := mustFit(t, problem(transform(300, 10, c.noise)), nil)
		checkTruth(t, r, c.tol)
		if c.noise > 0 && (math.Abs(r.ChiSquare-1) > 0.2 || math.Abs(r.Data[0].Errors[0][7]/c.noise-1) > 0.2) {
			t.Errorf("noise %g: χ² %v, estimated noise %v", c.noise, r.ChiSquare, r.Data[0].Errors[0][7])
		}
		if r.Determined < last+1 {
			t.Errorf("noise %g determines %.1f directions, after %.1f", c.noise, r.Determined, last)
		}
		last = r.Determined
	}
}

func TestInterpolationChangesNothing(t *testing.T) {
	data := transform(400, 40, 1e-9) // too wide for one panel
	interpolated := mustFit(t, problem(data), nil)
	data.Analytic = false
	direct := mustFit(t, problem(data), nil)
	if diff := cmp.Diff(direct.Data[0].Fitted, interpolated.Data[0].Fitted, cmpopts.EquateApprox(0, 3e-10)); diff != "" {
		t.Error(diff)
	}
	if math.Abs(direct.ChiSquare-interpolated.ChiSquare) > 0.01 {
		t.Errorf("χ² is %v row by row, and %v interpolated", direct.ChiSquare, interpolated.ChiSquare)
	}
	checkTruth(t, interpolated, 1e-5)
}

func TestOrderOfRowsChangesNothing(t *testing.T) {
	data := transform(100, 10, 1e-5)
	want := mustFit(t, problem(data), nil).At("u", 0.3)
	rand.New(rand.NewPCG(1, 1)).Shuffle(100, func(i, j int) {
		y := data.Columns[0].Values
		data.X[i], data.X[j], y[i], y[j] = data.X[j], data.X[i], y[j], y[i]
	})
	if diff := cmp.Diff(want, mustFit(t, problem(data), nil).At("u", 0.3), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestJointFitWeighsEachSet(t *testing.T) {
	rough, fine := transform(60, 30, 1e-3), transform(80, 2, 1e-8)
	both := mustFit(t, problem(rough, fine), nil)
	checkTruth(t, both, 3e-3)
	for k, alone := range []holo.Data{rough, fine} {
		if a, b := mustFit(t, problem(alone), nil).Scalar("c"), both.Scalar("c"); b.Error >= a.Error || both.Data[k].ChiSquare > 1.6 {
			t.Errorf("set %d: c is %v alone and %v jointly, with χ² %v", k, a, b, both.Data[k].ChiSquare)
		}
	}
}

func TestStartGoesOnFromAnEarlierModel(t *testing.T) {
	p := problem(transform(100, 10, 1e-9))
	first := mustFit(t, p, nil)
	again := mustFit(t, p, &holo.Settings{Start: first.Model})
	if again.Steps >= first.Steps {
		t.Errorf("%d steps from the answer, and %d from the guess", again.Steps, first.Steps)
	}
	checkTruth(t, again, 1e-4)
}

func TestScalarsThatOnlyAppearTogether(t *testing.T) {
	line := holo.Data{
		X: []float64{1, 2, 3}, Columns: []holo.Column{{Values: []float64{7, 9, 11}, Errors: []float64{0.01, 0, math.NaN()}}},
		Uses: []string{"a", "b", "slope", "known"},
		Bind: func(_ *holo.Model, x []float64, _ float64) (holo.Predictor, error) {
			return func(_ context.Context, dst, jac, p []float64) error {
				for i := range x {
					if dst[i] = p[0] + p[1] + p[2]*x[i] + p[3]; jac != nil {
						copy(jac[4*i:], []float64{1, 1, x[i], 1})
					}
				}
				return nil
			}, nil
		},
	}
	r := mustFit(t, holo.Problem{Scalars: []holo.Scalar{{Name: "a"}, {Name: "b"}, {Name: "slope"}, {Name: "known", Value: 1, Known: true}}, Data: []holo.Data{line}}, nil)
	sum, err := r.Estimate(func(m *holo.Model) ([]float64, error) { return []float64{m.Scalars["a"] + m.Scalars["b"]}, nil })
	if err != nil || !slices.Equal(r.Undetermined, []string{"a", "b"}) || math.Abs(r.Determined-2) > 0.01 {
		t.Fatalf("undetermined %v, %v directions, %v", r.Undetermined, r.Determined, err)
	}
	// The errors of a straight line, which three points cannot quite vouch for.
	for i, want := range []holo.Estimate{{Value: 4, Error: 0.01 * math.Sqrt(7./3)}, {Value: 2, Error: 0.01 / math.Sqrt2}} {
		if got := append(sum, r.Scalar("slope"))[i]; math.Abs(got.Value-want.Value) > 1e-4 || got.Error < want.Error*0.99 || got.Error > 3*want.Error {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// The default prior of a number says nothing of the scale on which it acts.
func TestNumberFarUnderItsPrior(t *testing.T) {
	const rate, noise = 4e-4, 1e-2
	d := holo.Data{X: []float64{1000, 2000, 4000, 8000}, Columns: make([]holo.Column, 1), Uses: []string{"rate"}}
	var information float64
	for _, x := range d.X {
		y := math.Exp(-rate * x)
		d.Columns[0].Values, d.Columns[0].Errors = append(d.Columns[0].Values, y), append(d.Columns[0].Errors, noise)
		information += x * x * y * y / (noise * noise)
	}
	d.Bind = func(_ *holo.Model, x []float64, _ float64) (holo.Predictor, error) {
		return func(_ context.Context, dst, jac, p []float64) error {
			for i := range x {
				dst[i] = math.Exp(-p[0] * x[i])
			}
			for i := range jac {
				jac[i] = -x[i] * dst[i]
			}
			return nil
		}, nil
	}
	got := mustFit(t, holo.Problem{Scalars: []holo.Scalar{{Name: "rate", Value: 1e-4}}, Data: []holo.Data{d}}, nil).Scalar("rate")
	if ratio := got.Error * math.Sqrt(information); math.Abs(got.Value-rate) > got.Error/3 || ratio < 0.95 || ratio > 1.5 {
		t.Errorf("got %v, want %v ± %.2g", got, rate, 1/math.Sqrt(information))
	}
}

func TestMisfitComesBesideTheResult(t *testing.T) {
	wavy, boastful := transform(200, 10, 1e-5), transform(200, 10, 1e-5)
	for i, x := range wavy.X {
		wavy.Columns[0].Values[i] += 1e-4 * math.Sin(5*x)
	}
	boastful.Columns[0].Errors = slices.Repeat([]float64{2e-6}, 200)
	for _, bad := range []holo.Data{wavy, boastful} {
		bad.Name = "the second set"
		r, err := holo.Fit(t.Context(), problem(transform(50, 10, 1e-2), bad), &holo.Settings{NoKnots: true})
		if misfit, ok := errors.AsType[*holo.MisfitError](err); !ok || r == nil || misfit.Index != 1 || !strings.Contains(err.Error(), bad.Name) {
			t.Errorf("got %v, want a misfit of the second set", err)
		}
	}
}

func TestFitRefusesBadProblems(t *testing.T) {
	for want, spoil := range map[string]func(*holo.Problem, *holo.Data){
		"nothing to learn":          func(p *holo.Problem, _ *holo.Data) { *p = holo.Problem{} },
		`are named "u"`:             func(p *holo.Problem, _ *holo.Data) { p.Scalars[0].Name = "u" },
		"needs a finite Guess":      func(p *holo.Problem, _ *holo.Data) { p.Functions[0].Scale = -1 },
		"needs a finite Value":      func(p *holo.Problem, _ *holo.Data) { p.Scalars[0].Value = math.NaN() },
		"no data set uses it":       func(_ *holo.Problem, d *holo.Data) { d.Uses = d.Uses[:1] },
		`"v" is neither`:            func(_ *holo.Problem, d *holo.Data) { d.Uses[0] = "v" },
		"no Bind":                   func(_ *holo.Problem, d *holo.Data) { d.Bind = nil },
		"row 2 is at NaN":           func(_ *holo.Problem, d *holo.Data) { d.X[1] = math.NaN() },
		"value in row 3 is +Inf":    func(_ *holo.Problem, d *holo.Data) { d.Columns[0].Values[2] = math.Inf(1) },
		"error in row 1 is -1":      func(_ *holo.Problem, d *holo.Data) { d.Columns[0].Errors = slices.Repeat([]float64{-1}, 9) },
		"9 values for 8 rows":       func(_ *holo.Problem, d *holo.Data) { d.X = d.X[1:] },
		"no values to fit":          func(_ *holo.Problem, d *holo.Data) { floats.Scale(math.NaN(), d.Columns[0].Values) },
		"derivative is not finite":  func(_ *holo.Problem, d *holo.Data) { d.X[0] = -1e9 },
		"the data: out of its mind": func(_ *holo.Problem, d *holo.Data) { d.Bind = broken },
	} {
		p := problem(transform(9, 10, 0))
		spoil(&p, &p.Data[0])
		if r, err := holo.Fit(t.Context(), p, nil); r != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := holo.Fit(ctx, problem(transform(9, 10, 0)), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func broken(*holo.Model, []float64, float64) (holo.Predictor, error) {
	return nil, errors.New("out of its mind")
}
