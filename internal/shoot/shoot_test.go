package shoot

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func find(t *testing.T, roots []Root, miss func(row int, u []float64) []float64) (rounds int) {
	t.Helper()
	err := Find(t.Context(), roots, 1e-13, func(trials []*Trial) error {
		rounds++
		for _, trial := range trials {
			copy(trial.Miss, miss(trial.Row, trial.U))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return rounds
}

func TestOneUnknown(t *testing.T) {
	between := func(low, high float64) Root {
		return Root{U: []float64{math.NaN()}, Low: []float64{low}, High: []float64{high}}
	}
	guess := func(u float64) Root { return Root{U: []float64{u}} }
	for name, c := range map[string]struct {
		root Root
		miss func(float64) float64
		want float64
		err  error
	}{
		"where Newton overshoots": {guess(4), func(u float64) float64 { return math.Atan(u - 1) }, 1, nil},
		"a guess past a wall":     {guess(1.3), func(u float64) float64 { return 1/math.Sqrt(1-u) - 10 }, 0.99, nil},
		"at zero":                 {guess(0.5), math.Sinh, 0, nil},
		"of any size":             {guess(0), func(u float64) float64 { return 1e30*u - 1 }, 1e-30, nil},
		"the first of several":    {between(1, 12), math.Sin, math.Pi, nil},
		"from the other end":      {between(12, 1), math.Sin, 3 * math.Pi, nil},
		"past a pole":             {between(1, 4), math.Tan, math.Pi, nil},
		"one of a close pair":     {between(0, 6), func(u float64) float64 { return (u - 2.4) * (u - 2.6) }, 2.4, nil},
		"at a bound":              {between(0, 1), func(u float64) float64 { return u * (u + 1) }, 0, nil},
		"rising, below a blow-up": {Root{U: []float64{50}, Rising: true}, func(u float64) float64 { return -math.Log(2-u) - 5 }, 2 - math.Exp(-5), nil},
		"rising, far above":       {Root{U: []float64{1e-3}, Rising: true}, func(u float64) float64 { return u*(u-1) - 6 }, 3, nil},
		"none":                    {guess(1), func(u float64) float64 { return u*u + 1 }, 0, ErrNoRoot},
		"flat":                    {guess(1), func(float64) float64 { return 1 }, 0, ErrFlat},
	} {
		roots := []Root{c.root}
		find(t, roots, func(_ int, u []float64) []float64 { return []float64{c.miss(u[0])} })
		if r := roots[0]; !errors.Is(r.Err, c.err) || c.err == nil && !near(r.U[0], c.want) {
			t.Errorf("%s: got %v and %v, want %v and %v", name, r.U[0], r.Err, c.want, c.err)
		}
	}
}

// A secant from where the miss is huge makes any other point look like the root.
func TestSteepMissesGiveTheRootOrAnError(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	roots, want, rates := make([]Root, 2000), make([]float64, 2000), make([]float64, 2000)
	for i := range roots {
		want[i], rates[i] = 1+random.Float64(), math.Copysign(math.Pow(10, 4*random.Float64()), random.NormFloat64())
		if roots[i] = (Root{U: []float64{1 + random.Float64()}}); i%2 == 0 {
			roots[i] = Root{U: []float64{math.NaN()}, Low: []float64{0}, High: []float64{3}}
		}
	}
	find(t, roots, func(row int, u []float64) []float64 { return []float64{math.Expm1(rates[row] * (u[0] - want[row]))} })
	for i, r := range roots {
		if r.Err == nil && !near(r.U[0], want[i]) || r.Err != nil && i%2 == 0 {
			t.Errorf("at the rate %.0f: got %v and %v, want %v", rates[i], r.U[0], r.Err, want[i])
		}
	}
}

func TestComplexRootsShareTheirRounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	roots, want := make([]Root, 200), make([]complex128, 200)
	for i := range roots {
		want[i] = complex(10+random.NormFloat64(), random.NormFloat64())
		roots[i].U = []float64{real(want[i]) + 0.5, imag(want[i]) - 0.5}
	}
	rounds := find(t, roots, func(row int, u []float64) []float64 {
		miss := cmplx.Exp(complex(u[0], u[1])) - cmplx.Exp(want[row])
		return []float64{real(miss), imag(miss)}
	})
	for i, r := range roots {
		if r.Err != nil || cmplx.Abs(complex(r.U[0], r.U[1])-want[i]) > 1e-11 {
			t.Errorf("got %v and %v, want %v", r.U, r.Err, want[i])
		}
	}
	if rounds > 25 {
		t.Errorf("the search took %d rounds", rounds)
	}
}

func TestEliminate(t *testing.T) {
	// The output is p·u where u² = q, at p = 3 and u = 2.
	byParams := []float64{2, 0, 0, -1}
	if !Eliminate(byParams, []float64{3, 4}, 1) || !cmp.Equal(byParams, []float64{2, 0.75, 0, 0.25}) {
		t.Errorf("got %v", byParams)
	}
	if Eliminate([]float64{2, 0, 0, -1}, []float64{3, 0}, 1) {
		t.Error("a double root has a derivative")
	}
}

func near(got, want float64) bool {
	return math.Abs(got-want) <= 1e-12*want || want == 0 && math.Abs(got) < 1e-16
}

func TestNoiseIsNoRoot(t *testing.T) {
	random, roots := rand.New(rand.NewPCG(1, 2)), make([]Root, 100)
	for i := range roots {
		roots[i] = Root{U: []float64{3, -3}, Spacing: 2}
	}
	find(t, roots, func(int, []float64) []float64 { return []float64{random.NormFloat64(), random.NormFloat64()} })
	if found := slices.DeleteFunc(roots, func(r Root) bool { return r.Err != nil }); len(found) > 10 {
		t.Errorf("%d of 100 searches found a root in noise", len(found))
	}
}
