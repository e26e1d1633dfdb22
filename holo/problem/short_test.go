package problem

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/trial"
	"github.com/holode/holode/holo/observable"
)

// solved returns the columns of an example at the rows x, for what is given.
func solved(t *testing.T, name, given string, x []float64) [][]float64 {
	t.Helper()
	return trial.Must(load(t, example(t, name), set(given)).Solve(t.Context(), nil, x))
}

// The function and the constant can follow any four values exactly.
func TestNoiseThatAShortTableHidesWidensTheBand(t *testing.T) {
	length, random := trial.Span(0.2, 1.3, 4), rand.New(rand.NewPCG(1, 1))
	exact, o := solved(t, "wilson", "w=exp(0.45*x^2); V0=0", length)[0], load(t, example(t, "wilson"), nil)
	z := trial.Span(0.01, 1.5, 150)
	for range 8 {
		for i, w := range fit(t, o.NewData(length, trial.Noisy(random, exact, 0.004))).At("w", z...) {
			if want := math.Exp(0.45 * z[i] * z[i]); math.Abs(w.Value-want) > 4*w.Error {
				t.Fatalf("w(%v) is %v, want %v", z[i], w, want)
			}
		}
	}
}

func TestASlipInAShortTableIsNamed(t *testing.T) {
	omega := trial.Span(0.5, 4, 8)
	for _, row := range []int{1, 4, 7} {
		eta := solved(t, "shear5", "f=(1 - z^4)*exp(-z^2/3)", omega)[0]
		eta[row] *= 1.1
		_, err := observable.Fit(t.Context(), nil, load(t, example(t, "shear5"), nil).NewData(omega, holo.Column{Values: eta}))
		trial.Misfit(t, fmt.Sprintf("row %d does not go with the other rows", row+1), err)
	}
}

// The digits suggest noise that grows with the values, but it is the same for all.
func TestTheNoiseOfAShortTableNeedNotGoWithItsRounding(t *testing.T) {
	var x []float64
	for i := range 11 {
		x = append(x, 0.3+0.5*float64(i), float64(i%2))
	}
	var columns []holo.Column
	random := rand.New(rand.NewPCG(1, 1))
	for _, exact := range solved(t, "correlator3", "f=(1 - z^2)/(1 + z^2/3); Delta=1.7", x) {
		var c holo.Column
		for _, v := range exact {
			c.Values, c.Steps = append(c.Values, v+1e-3*random.NormFloat64()), append(c.Steps, 1e-11*math.Abs(v))
		}
		columns = append(columns, c)
	}
	result := fit(t, load(t, example(t, "correlator3"), nil).NewData(x, columns...))
	for _, sigma := range result.Data[0].Errors {
		if first, last := sigma[0], sigma[len(sigma)-1]; min(first, last) < 5e-4 || max(first, last) > 2e-3 {
			t.Errorf("the errors run from %.2g to %.2g, want 1e-3", first, last)
		}
	}
}

// No dilaton has masses that fall as the zeros rise, but roots that are followed can cross.
func TestModesKeepTheirZeros(t *testing.T) {
	result, err := fitText(t, example(t, "softwall"), "n,m2\n0,8.926925635\n1,4.478108987\n2,13.26973797\n3,17.50471266\n4,21.64633192\n")
	if result == nil {
		t.Fatal(err)
	}
	if m2 := result.Data[0].Fitted[0]; m2[0] >= m2[1] {
		t.Errorf("the fitted masses are %v", m2)
	}
}

// Without its first row, the imaginary part would show its scatter, and get better errors.
func TestARowIsNoSlipForHidingTheScatter(t *testing.T) {
	o, random := load(t, example(t, "axion"), nil), rand.New(rand.NewPCG(1, 1))
	d := read(t, o, "axion")
	for _, c := range d.Columns {
		for i := range c.Values {
			c.Values[i] *= 1 + 1e-3*random.NormFloat64()
		}
	}
	if mu := fit(t, d).Scalar("mu"); math.Abs(mu.Value-1.5) > 3*mu.Error {
		t.Errorf("mu is %v, want 1.5", mu)
	}
}

func TestOutputsCountAlikeInAnyUnits(t *testing.T) {
	x := trial.Span(0.2, 2, 10)
	var errors []float64
	for _, unit := range []string{"1", "1e30"} {
		text := brief("0; k", "m' = z^2*F; p' = -F*p", "m = 0; p = 1", "mass = "+unit+"*m; pressure = p", "[functions.F]\nrange = [0, 2]\nguess = 1")
		columns, o := trial.Must(load(t, text, set("F=1 + sin(2*z)/2")).Solve(t.Context(), nil, x)), load(t, text, nil)
		random := rand.New(rand.NewPCG(1, 1))
		d := o.NewData(x, holo.Column{Values: columns[0]}, holo.Column{Values: columns[1]})
		for i := range x {
			columns[0][i] *= 1 + 1e-4*random.NormFloat64()
			columns[1][i] *= 1 + 1e-4*random.NormFloat64()
		}
		errors = append(errors, fit(t, d).At("F", 1)[0].Error)
		floats.Scale(2, columns[1])
		_, err := observable.Fit(t.Context(), nil, d)
		trial.Misfit(t, "", err)
	}
	if math.Abs(errors[1]/errors[0]-1) > 0.1 {
		t.Errorf("the errors of F(1) are %v", errors)
	}
}

// The data are those of the guess, so the posterior is symmetric, also where the band nears zero.
func TestAFreeFunctionsBandDoesNotEndAtZero(t *testing.T) {
	k, z := trial.Span(0.1, 1, 12), trial.Span(1, 4, 200)
	o := load(t, brief("0; k", "y' = F", "y = 0", "out = y", "[functions.F]\nrange = [0, 4]\nguess = \"exp(-z)\""), nil)
	out := holo.Column{Errors: slices.Repeat([]float64{1e-3}, len(k))}
	for _, k := range k {
		out.Values = append(out.Values, -math.Expm1(-k))
	}
	for i, e := range fit(t, o.NewData(k, out)).At("F", z...) {
		if math.Abs(e.Skew) > 0.01 {
			t.Fatalf("F(%v) is %v, with a skew of %v", z[i], e, e.Skew)
		}
	}
}
