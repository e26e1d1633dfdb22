package search

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/prior"
)

// sampled returns a state whose data are the noisy values of a rough function, with a feature.
func sampled(t *testing.T, random *rand.Rand) *State {
	t.Helper()
	x, values := floats.Span(make([]float64, 90), 0, 1), make([]float64, 90)
	for i := range x {
		values[i] = math.Tanh((x[i]-0.4)/0.05) + 0.01*random.NormFloat64()
	}
	layout, err := likelihood.Prepare(likelihood.Table{X: x, Inputs: 1, Columns: []likelihood.Column{{Values: values}}})
	if err != nil {
		t.Fatal(err)
	}
	bind := func(at prior.Prior, x []float64, _ float64) (Predictor, error) {
		return func(_ context.Context, dst, jac, p []float64) error {
			spline, basis := at[0].Spline(p), make([]float64, len(p))
			spline.Eval(dst, x, p)
			for i := 0; jac != nil && i < len(x); i++ {
				first, n := spline.Grad(basis, x[i], p)
				copy(jac[i*len(p)+first:], basis[:n])
			}
			return nil
		}, nil
	}
	u := prior.New(prior.Spec{Decay: 0.7})
	if !u.AddFeatures(1, 10) {
		t.Fatal("no feature was added")
	}
	for k := range u.Theta {
		u.Theta[k] = 0.1 * random.NormFloat64()
	}
	s := &State{Prior: prior.Prior{u}, Sets: []*Set{{Bind: bind, Layout: layout}}}
	if err := s.linearise(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// denseCost is rᵀC⁻¹r + ln det C, with C = Σ + JPJᵀ, for a model that is linear and
// zero at its guess. The rest of the cost is that of the hypers.
func denseCost(t *testing.T, s *State) float64 {
	t.Helper()
	set := s.Sets[0]
	widths, cost := s.Prior.Widths(nil)
	residuals := func(theta []float64) []float64 {
		params, _ := s.Prior.Params(theta)
		out, _, err := set.evaluate(t.Context(), &set.values, params, 0)
		if err != nil {
			t.Fatal(err)
		}
		return set.Residuals(out, nil, 0)
	}
	r := residuals(make([]float64, len(widths)))
	covariance, variances := mat.NewSymDense(len(r), nil), set.Variances(nil, &set.Noise)
	for i, class := range set.Class {
		covariance.SetSym(i, i, variances[class]*math.Exp(2*set.Noise.Level.Value))
	}
	for k, width := range widths {
		theta := make([]float64, len(widths))
		theta[k] = width
		column := residuals(theta)
		covariance.SymRankOne(covariance, 1, mat.NewVecDense(len(r), floats.SubTo(column, column, r)))
	}
	var factors mat.Cholesky
	var solved mat.VecDense
	if !factors.Factorize(covariance) || factors.SolveVecTo(&solved, mat.NewVecDense(len(r), r)) != nil {
		t.Fatal("the covariance is singular")
	}
	return cost + floats.Dot(r, solved.RawVector().Data) + factors.LogDet() + set.Volume + set.Cost(&set.Noise)
}

func TestScoreIsTheEvidenceWhicheverHypersMove(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := sampled(t, random)
	set := s.Sets[0]
	set.Noise = set.Starts(likelihood.Rough, set.Noise, set.R)[0]
	for round := range 6 {
		if got, want := s.Score(), denseCost(t, s); !(math.Abs(got-want) < 1e-6) {
			t.Errorf("round %d: the cost is %v, want %v", round, got, want)
		}
		hypers := s.free(true)
		if round >= 2 { // once the feature has left its place
			hypers = append(hypers, set.Noise.Hypers()...)
		}
		for _, h := range hypers {
			h.Value += 0.1 * random.NormFloat64()
		}
		if round == 3 {
			s = s.fork()
			set = s.Sets[0]
		}
	}
}
