package fit_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holode/holode/adjoint/fit"
)

func ExampleAdam() {
	p := []float64{-1, 1}
	adam := fit.Adam{Rate: 0.02}
	for range 5000 { // down Rosenbrock's valley
		bend := p[1] - p[0]*p[0]
		grad := []float64{2*(p[0]-1) - 400*p[0]*bend, 200 * bend}
		if err := adam.Step(p, grad); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.2f\n", p)
	// Output: [1.00 1.00]
}

func TestDescentTwoStepsByHand(t *testing.T) {
	for name, c := range map[string]struct {
		descent fit.Descent
		want    float64 // after the gradients 3 and -4
	}{
		"Adam": {&fit.Adam{}, -1e-3 * (3/(3+1e-8) +
			(0.09*3-0.1*4)/0.19/(math.Sqrt((0.999*9+16)/1.999)+1e-8))},
		"RMSProp": {&fit.RMSProp{}, -1e-2 * (3/(0.3+1e-8) -
			4/(math.Sqrt(0.99*0.09+0.16)+1e-8))},
	} {
		p := []float64{0, 7}
		for _, g := range []float64{3, math.NaN(), 1e200, -4} {
			err := c.descent.Step(p, []float64{g, 0})
			if usable := math.Abs(g) < 5; usable != (err == nil) || !usable && !errors.Is(err, fit.ErrDiverged) {
				t.Errorf("%s with gradient %v: error %v", name, g, err)
			}
		}
		if diff := cmp.Diff([]float64{c.want, 7}, p, cmpopts.EquateApprox(1e-11, 0)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if c.descent.Step(p[:1], p[:1]) == nil || c.descent.Step(p, p[:1]) == nil {
			t.Errorf("%s accepts the wrong length", name)
		}
	}
}

func TestDescentRefusesBadSettings(t *testing.T) {
	for _, d := range []fit.Descent{
		&fit.Adam{Rate: -1}, &fit.Adam{Beta2: 1}, &fit.RMSProp{Decay: math.NaN()}, &fit.RMSProp{Rate: math.Inf(1)},
	} {
		if d.Step([]float64{1}, []float64{1}) == nil {
			t.Errorf("%+v is accepted", d)
		}
	}
}
