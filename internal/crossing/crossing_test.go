package crossing

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// zeros returns the crossings of f from a to b, and the most evaluations that
// locating one took.
func zeros(f func(float64) float64, a, b float64) (found []float64, most int) {
	var s Scanner
	s.Scan(f, a, b, func(a, b float64) bool {
		if sign, evals := s.First(), 0; sign != 0 && sign*s.Last() <= 0 {
			counted := func(t float64) float64 { evals++; return f(t) }
			found = append(found, s.Locate(counted, a, b, func(v float64) bool { return sign*v <= 0 }))
			most = max(most, evals)
		}
		return true
	})
	return found, most
}

func TestRootsOfPolynomials(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		roots := make([]float64, 1+rng.IntN(12))
		for i := range roots {
			roots[i] = 1 + rng.Float64()
		}
		slices.Sort(roots)
		a, b := 1.0, 2.0
		if rng.IntN(2) == 0 {
			a, b = b, a
			slices.Reverse(roots)
		}
		got, evals := zeros(func(t float64) float64 {
			product := 1.0
			for _, r := range roots {
				product *= t - r
			}
			return product
		}, a, b)
		if diff := cmp.Diff(roots, got); diff != "" || evals > 30 {
			t.Errorf("%d evaluations\n%s", evals, diff)
		}
	}
}

func TestRoughFunctions(t *testing.T) {
	for name, f := range map[string]func(float64) float64{
		"jump": func(t float64) float64 { return math.Copysign(1, t-0.3) },
		"flat": func(t float64) float64 { return min(t-0.3, 0) },
		"cusp": func(t float64) float64 { return math.Cbrt(t - 0.3) },
	} {
		got, _ := zeros(f, 0, 1)
		if diff := cmp.Diff([]float64{0.3}, got, cmpopts.EquateApprox(1e-15, 0)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestDoubtCoversACorner(t *testing.T) {
	for tip := 0.0005; tip < 1; tip += 0.001 {
		var g Samples
		g.take(func(x float64) float64 { return math.Abs(x - tip) }, 0, 1)
		if least := slices.Min(g[:]); g.Doubt() < least {
			t.Errorf("a corner at %.4f is %.3g beyond the samples, with a doubt of %.3g", tip, least, g.Doubt())
		}
	}
}

func TestJump(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		at := rng.Float64()
		if a, b, found := Jump(func(x float64) float64 { return math.Sin(x) + math.Copysign(1e-4, x-at) }, 1e-9); !found || at < a || at > b {
			t.Errorf("the jump at %v is found from %v to %v: %v", at, a, b, found)
		}
		for name, f := range map[string]func(float64) float64{
			"kink":  func(x float64) float64 { return math.Abs(x - at) },
			"cusp":  func(x float64) float64 { return math.Sqrt(max(x-at, 0)) },
			"noise": func(float64) float64 { return rng.Float64() },
		} {
			if _, _, found := Jump(f, 1e-9); found {
				t.Errorf("a %s at %v is taken for a jump", name, at)
			}
		}
	}
}
