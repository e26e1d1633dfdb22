package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCollocate(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := 1; n < 10; n++ {
			var m Square
			for j := range m {
				copy(m[j][:], normals(rng, Nodes))
			}
			// The late rows of the source are the first of the result.
			late, scale := n/3, [Nodes]float64(normals(rng, Nodes))
			all, base, weights := normals(rng, (2*n-late)*Nodes), normals(rng, n), normals(rng, n)
			got, src := all[(n-late)*Nodes:], slices.Clone(all)
			c := Collocation{Dst: got, Base: base, Src: all, Scale: &scale, Matrix: &m, Late: late}
			want, changes := src[(n-late)*Nodes:], []float64{}
			for at := range want {
				c, i := at/Nodes, at%Nodes
				want[at] = base[c]
				for j := range m {
					want[at] += scale[j] * src[c*Nodes+j] * m[j][i]
				}
				change := weights[c] * (want[at] - got[at])
				changes = append(changes, change*change)
			}
			change := c.Measure(weights)
			if diff := cmp.Diff(append(want, slices.Max(changes)), append(got, change), toRounding); diff != "" {
				t.Errorf("%d rows:\n%s", n, diff)
			}
			measured := slices.Clone(got)
			clear(got)
			c.Run()
			if !cmp.Equal(measured, got) {
				t.Errorf("%d rows: Run differs from Measure", n)
			}
			got[n-1] = math.NaN()
			if change := c.Measure(weights); !math.IsInf(change, 1) {
				t.Errorf("a NaN gives a change of %v", change)
			}
		}
	})
}
