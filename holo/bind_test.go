package holo_test

import (
	"context"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holode/holode/holo"
)

func TestAFitAsksForNoMoreThanItNeeds(t *testing.T) {
	type request struct {
		Size int
		Tol  float64
	}
	var binds []request
	var derivatives []float64 // their tolerances
	d := transform(300, 10, 0)
	d.Steady, d.Bind = true, func(m *holo.Model, x []float64, tol float64) (holo.Predictor, error) {
		binds = append(binds, request{len(m.Params("u")), tol})
		predict, err := laplace(m, x, tol)
		var last []float64
		return func(ctx context.Context, dst, jac, p []float64) error {
			if jac != nil {
				derivatives = append(derivatives, tol)
			} else if slices.Equal(p, last) {
				t.Error("the same values are asked for again")
			}
			last = slices.Clone(p)
			return predict(ctx, dst, jac, p)
		}, err
	}
	checkTruth(t, mustFit(t, problem(d), nil), 1e-7)
	if diff := cmp.Diff([]request{{15, 1e-7}, {15, 1e-11}, {15, 1e-15}}, binds); diff != "" {
		t.Errorf("want one predictor for each tolerance:\n%s", diff)
	}
	if least := slices.Min(derivatives); least != 1e-11 {
		t.Errorf("derivatives are asked for to %v, want 1e-11", least)
	}
}
