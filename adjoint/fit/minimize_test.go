package fit_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/optimize"

	"github.com/holode/holode/adjoint/fit"
)

func TestMinimize(t *testing.T) {
	// A loss of 1e-24 that is NaN beyond a fence, which the first step crosses.
	fenced := numeric(2, func(r, p []float64) { r[0], r[1] = 1e-12*math.Log(p[0]/0.01), 1e-12*(p[1]-0.3) })
	for name, method := range map[string]optimize.Method{
		"default":     nil,
		"MoreThuente": &optimize.BFGS{Linesearcher: &optimize.MoreThuente{}},
		"NelderMead":  &optimize.NelderMead{},
	} {
		got, err := fit.Minimize(t.Context(), fenced.Objective(), []float64{0.2, 0}, method, 0)
		if err != nil {
			t.Fatal(name, err)
		}
		if diff := cmp.Diff([]float64{0.01, 0.3}, got.Params, cmpopts.EquateApprox(1e-5, 0)); diff != "" || got.Jacobians+got.Evaluations > 1000 {
			t.Errorf("%s: %+v\n%s", name, got, diff)
		}
	}
}

func TestMinimizeEndsEarlyOnItsBestPoint(t *testing.T) {
	start := []float64{-1.2, 1}
	got, err := fit.Minimize(t.Context(), valley(10).Objective(), start, nil, 1)
	if err != nil || got.Stop != fit.IterationLimit || !cmp.Equal(got.Params, start) {
		t.Errorf("one evaluation: %+v, %v", got, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f, calls := valley(10).Objective(), 0
	got, err = fit.Minimize(ctx, func(ctx context.Context, grad, p []float64) (float64, error) {
		if calls++; calls == 10 {
			cancel()
		}
		return f(ctx, grad, p)
	}, start, nil, 0)
	if !errors.Is(err, context.Canceled) || calls > 11 || !(got.Loss < got.History[0]) {
		t.Errorf("cancelled: %+v, %v", got, err)
	}

	if _, err := fit.Minimize(t.Context(), f, start, &optimize.Newton{}, 0); err == nil {
		t.Error("a method that needs a Hessian was accepted")
	}
}

func TestMinimizePanicsOnTheCallersGoroutine(t *testing.T) {
	defer func() {
		if got := recover(); got != "mine" {
			t.Errorf("recovered %v", got)
		}
	}()
	_, _ = fit.Minimize(t.Context(), func(_ context.Context, grad, p []float64) (float64, error) {
		if p[0] != 1 {
			panic("mine")
		}
		grad[0] = 1
		return 1, nil
	}, []float64{1}, nil, 0)
}
