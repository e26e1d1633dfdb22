package prior

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/holode/holode/metricfn"
)

// Whatever its coefficients, its size and its family, a function keeps its conditions.
func TestConditionsHold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, s := range map[string]Spec{
		"a horizon":       {Shape: metricfn.Fixed(func(z float64) float64 { return 1 - z*z*z*z }), Conditions: []Condition{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}},
		"a potential":     {Range: [2]float64{0, 8}, Shape: metricfn.Fixed(func(x float64) float64 { return math.Log(math.Cosh(x / 2)) }), Conditions: []Condition{{0, 2, 0.25}, {0, 0, 0}, {0, 1, 0}}},
		"skipped orders":  {Range: [2]float64{-2, 0.3}, Guess: 3, Conditions: []Condition{{-2, 1, 0.5}, {0.3, 0, 1}, {0.3, 2, -4}}},
		"a distant range": {Range: [2]float64{100, 101}, Conditions: []Condition{{101, 1, 2}}},
	} {
		s.Decay = 0.6 // rough enough for features
		u := New(s)
		for _, change := range []func(){func() {}, func() { u.resize(20) }, func() { u.AddFeatures(2, 20) }} {
			change()
			widths, _ := Prior{u}.Widths(nil)
			for k, width := range widths {
				u.Theta[k] = width * random.NormFloat64()
			}
			for _, c := range s.Conditions {
				f := u.Spline(u.Params(u.Theta))
				for range c.Order {
					f = f.Derivative()
				}
				// Zeros at an end have to be exact, since equations divide by them.
				if got := f.At(c.At); math.Abs(got-c.Value) > 1e-10*math.Abs(c.Value) {
					t.Errorf("%s, with %d parameters: %+v is %v", name, u.Size(), c, got)
				}
			}
		}
		if u.Features() != 2 {
			t.Errorf("%s has %d features", name, u.Features())
		}
	}
}

func TestGuessIsTheStart(t *testing.T) {
	u := New(Spec{Range: [2]float64{-1, 2}, Guess: 1, Shape: metricfn.Fixed(math.Sin)})
	for x := -1.0; x <= 2; x += 0.25 {
		if got := u.Spline(u.Params(u.Theta)).At(x); math.Abs(got-1-math.Sin(x)) > 1e-12 {
			t.Errorf("at %v: got %v, want %v", x, got, 1+math.Sin(x))
		}
	}
}
