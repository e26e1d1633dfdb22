package parallel

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestEachDoesEveryJobOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 100} {
		calls := make([]int, n*n)
		Each(n, func(i int) { Each(n, func(j int) { calls[i*n+j]++ }) })
		if diff := cmp.Diff(slices.Repeat([]int{1}, n*n), calls); diff != "" {
			t.Errorf("%d jobs: %s", n, diff)
		}
	}
}
