package effort

import (
	"context"
	"errors"
	"testing"
)

// solve takes so many steps, unless it is told to stop.
func solve(steps int) func(context.Context) error {
	return func(ctx context.Context) error {
		for k := 0; k < steps && ctx.Err() == nil; k++ {
			From(ctx).Step(k)
		}
		return ctx.Err()
	}
}

func TestLimitFollowsTheGoodPoints(t *testing.T) {
	const long = 100_000
	var r, inner Record
	if err := r.Measure(t.Context(), solve(10)); err != nil {
		t.Fatal(err)
	}
	nested := func(ctx context.Context) error { return inner.Measure(ctx, solve(long)) }
	for _, trial := range []func(context.Context) error{solve(long), nested} {
		if err := r.Try(t.Context(), trial); !errors.Is(err, ErrSpent) {
			t.Errorf("a long trial after a short solve: %v", err)
		}
	}
	for _, steps := range []int{long / 10, long} {
		if err := r.Try(t.Context(), solve(steps)); err != nil {
			t.Errorf("%d steps: %v", steps, err)
		}
		r.Accept()
	}
}
