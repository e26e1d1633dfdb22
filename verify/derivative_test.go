package verify

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/ode"
)

func TestPlantedDerivativesAreCaught(t *testing.T) {
	// The inputs differ in scale, one is near the edge of the domain, and one is nearly zero.
	x := []float64{2e-9, 3e7, 1e-3, 1e-14}
	f := func(dst, x []float64) error {
		if x[2] <= 0 {
			return errors.New("outside the domain")
		}
		dst[0] = math.Tanh(x[0]/1e-9) * x[1]
		dst[1] = math.Log(x[2]) + math.Exp(x[3])
		dst[2] = 1e-20 * math.Sin(x[1]/1e7)
		return nil
	}
	jac := mat.NewDense(3, 4, []float64{
		3e16 / math.Pow(math.Cosh(2), 2), math.Tanh(2), 0, 0,
		0, 0, 1e3, 1,
		0, 1e-27 * math.Cos(3), 0, 0,
	})
	if worst, err := Jacobian(f, x, jac, 1e-7); err != nil {
		t.Fatal(worst, err)
	}
	for row := range 3 {
		for col := range 4 {
			good := jac.At(row, col)
			for _, bad := range []float64{good * (1 + 1e-5), good + 100, math.NaN()} {
				if math.Abs(bad-good) <= 1e-6*math.Abs(good) {
					continue
				}
				jac.Set(row, col, bad)
				if worst, err := Jacobian(f, x, jac, 1e-7); err == nil || worst.Row != row || worst.Col != col {
					t.Errorf("%v planted at (%d, %d): got %+v, %v", bad, row, col, worst, err)
				}
			}
			jac.Set(row, col, good)
		}
	}
}

func TestGradientThroughALooseSolve(t *testing.T) {
	f := func(p []float64) (float64, error) {
		sol, err := ode.Solve(t.Context(), func(_ float64, y, dydt []float64) { dydt[0] = -p[0] * y[0] * y[0] },
			0, 5, p[1:], &ode.Settings{RelTol: 1e-7})
		if err != nil {
			return 0, err
		}
		return sol.Final[0], nil
	}
	// y(5) = y0/(1 + 5 k y0).
	if _, err := Gradient(f, []float64{2, 1}, []float64{-5.0 / 121, 1.0 / 121}, 1e-4); err != nil {
		t.Error(err)
	}
	_, err := Gradient(f, []float64{2, 1}, []float64{-5.0 / 121, 1.0 / 120}, 1e-4)
	wantError(t, err, "by input 1 is given as 0.00833")
}

func TestGradientAtAMinimum(t *testing.T) {
	f := func(x []float64) (float64, error) { return math.Pow(math.Exp(x[0])-math.E, 2), nil }
	if _, err := Gradient(f, []float64{1}, []float64{0}, 1e-6); err != nil {
		t.Error(err)
	}
	_, err := Gradient(f, []float64{1}, []float64{1e-6}, 1e-6)
	wantError(t, err, "by input 0")
}

func TestGradientOfBadInput(t *testing.T) {
	noise := func(x []float64) (float64, error) { return math.Sin(1e17 * x[0]), nil }
	for text, c := range map[string]struct {
		x, grad []float64
		tol     float64
	}{
		"is empty":           {nil, nil, 1e-6},
		"and x has 2":        {[]float64{1, 2}, []float64{1}, 1e-6},
		"the tolerance is 0": {[]float64{1}, []float64{1}, 0},
		"x[0] is NaN":        {[]float64{math.NaN()}, []float64{1}, 1e-6},
		"finite differences": {[]float64{1}, []float64{1}, 1e-6},
	} {
		_, err := Gradient(noise, c.x, c.grad, c.tol)
		wantError(t, err, text)
	}
}
