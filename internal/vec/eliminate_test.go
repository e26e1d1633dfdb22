package vec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/mat"
)

func TestEliminate(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for range 200 {
			rows, width := 4+4*rng.IntN(5), 8+8*rng.IntN(4)
			next := 1 + rng.IntN(width-1)
			m, sums, pivot := normals(rng, rows*width), normals(rng, width), rng.IntN(next)
			clear(sums[:next])
			want := mat.NewDense(rows, width, slices.Clone(m))
			want.RankOne(want, 1, mat.VecDenseCopyOf(want.ColView(pivot)), mat.NewVecDense(width, sums))
			var dots mat.VecDense
			dots.MulVec(want.T(), want.ColView(next))
			Eliminate(m, sums, pivot, next)
			if diff := cmp.Diff(want.RawMatrix().Data, m, toRounding) + cmp.Diff(dots.RawVector().Data[next:], sums[next:], toRounding); diff != "" {
				t.Fatalf("%d×%d, columns %d and %d:\n%s", rows, width, pivot, next, diff)
			}
		}
	})
}
