package fit_test

import (
	"math"
	"strings"
	"testing"

	"github.com/holode/holode/adjoint/fit"
)

// The walls of the valley steepen as the search goes on.
func TestStepperFollowsAChangingProblem(t *testing.T) {
	var s fit.Stepper
	p, r, jac := []float64{-1.2, 1}, make([]float64, 2), make([]float64, 4)
	for k := range 30 {
		problem := valley(10 * float64(1+k))
		if err := problem.Func(t.Context(), r, jac, p); err != nil {
			t.Fatal(err)
		}
		result := must(s.Step(t.Context(), problem, p, r, jac, &fit.Settings{Scale: []float64{1, 1}}))
		if result.Jacobians != 0 || result.Loss > result.History[0] {
			t.Fatalf("step %d: %+v", k, result)
		}
		p = result.Params
	}
	if math.Abs(p[0]-1) > 1e-9 || math.Abs(p[1]-1) > 1e-9 {
		t.Errorf("got %v, want the minimum at (1, 1)", p)
	}
	for want, c := range map[string]struct{ jac, scale []float64 }{"needs a Scale": {jac, nil}, "3 derivatives": {jac[1:], p}} {
		if _, err := s.Step(t.Context(), valley(1), p, r, c.jac, &fit.Settings{Scale: c.scale}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
