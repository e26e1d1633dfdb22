package taylor

import (
	"math"
	"math/big"
	"testing"
)

// Each function agrees with package math, and with itself at twice the precision.
func TestFunctions(t *testing.T) {
	const bits = 200
	for name, c := range map[string]struct {
		big   func(*arithmetic, number) number
		plain func(float64) float64
	}{
		"exp": {(*arithmetic).exp, math.Exp}, "expm1": {(*arithmetic).expm1, math.Expm1},
		"log": {(*arithmetic).log, math.Log}, "log1p": {(*arithmetic).log1p, math.Log1p},
		"sin": {(*arithmetic).sin, math.Sin}, "cos": {(*arithmetic).cos, math.Cos},
		"tanh": {(*arithmetic).tanh, math.Tanh}, "atan": {(*arithmetic).atan, math.Atan},
		"erf": {(*arithmetic).erf, math.Erf},
		"pow": {func(r *arithmetic, a number) number { return r.pow(a, -3) }, func(x float64) float64 { return 1 / (x * x * x) }},
	} {
		for _, x := range []float64{1e-90, -3e-40, 1e-9, 0.3, -0.99, 1 + 0x1p-50, 2.5, -7, 40, -740, 1e5} {
			var got number
			want := c.plain(x)
			if ok := exists(func() { got = c.big(newArithmetic(bits), big.NewFloat(x)) }); ok == math.IsNaN(want) {
				t.Errorf("%s(%v) exists: %v", name, x, ok)
			}
			if got == nil {
				continue
			}
			if g := float(got); g != want && !(math.Abs(g-want) <= 1e-13*math.Abs(want)+1e-323) {
				t.Errorf("%s(%v) = %v, want %v", name, x, g, want)
			}
			r := newArithmetic(2 * bits)
			if lost := bits + log2(r.Sub(c.big(r, big.NewFloat(x)), got)) - log2(got); lost > 6 {
				t.Errorf("%s(%v) loses %.0f bits", name, x, lost)
			}
		}
	}
}

func TestCrossings(t *testing.T) {
	r := newArithmetic(200)
	for _, c := range []struct{ coefficients, want []float64 }{
		{[]float64{1, 0.5, -1}, nil},
		{[]float64{0.25 - 0x1p-54, -1, 1}, []float64{0.5 - 0x1p-27, 0.5 + 0x1p-27}},
		{[]float64{-0.125, 0.75, -1.5, 1}, []float64{0.5}}, // a triple zero
		{[]float64{0, 0, 0, 1, -2}, []float64{0, 0.5}},
	} {
		got := r.crossings(numbers(c.coefficients), r.Int(1), 160)
		if len(got) != len(c.want) {
			t.Fatalf("%v: got %v, want %v", c.coefficients, got, c.want)
		}
		for i, want := range c.want {
			if math.Abs(float(got[i])-want) > 1e-16 {
				t.Errorf("%v: got %v, want %v", c.coefficients, got, c.want)
			}
		}
	}
}
