package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The slope is c·y + sin x, where c walks forward and x back. Some angles are too large
// for the assembly code, which then leaves the loop and comes back to it.
func TestRunStages(t *testing.T) {
	const sum, angle, factor, out, scratch = 0, 1, 2, 3, 4
	var p Program
	p.Append(Sin, Ref{}, Ref{Segment: angle}, Ref{Segment: scratch})
	p.Append(AddSA, Ref{Segment: factor}, Ref{Segment: sum}, Ref{})
	p.Append(Store, Ref{}, Ref{Segment: out}, Ref{})
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for trial := range 120 {
			n, count := []int{1, 8, 16, 24, Lanes, Double}[trial%6], 1+rng.IntN(6)
			s := Stages{K: normals(rng, (1+count)*n), N: n, H: rng.NormFloat64()}
			base, angles, factors := make([]float64, n), normals(rng, count*n), normals(rng, count)
			if rng.IntN(2) == 0 {
				base = normals(rng, n)
				s.Y = base
			}
			for range rng.IntN(3) {
				angles[rng.IntN(len(angles))] *= 1e20
			}
			want := slices.Clone(s.K)
			for i := range count {
				s.A = append(s.A, normals(rng, 1+i))
				for l := range n {
					y := base[l]
					for j, a := range s.A[i] {
						y += s.H * a * want[j*n+l]
					}
					want[(1+i)*n+l] = factors[i]*y + math.Sin(angles[(count-1-i)*n+l])
				}
			}
			m, packed := Memory{scratch: make([]float64, n)}, p.Packed(n)
			s.Sums(&m[sum], make([]float64, n), 0, 0)
			s.Walk(&m[angle], angles, (count-1)*n, -n)
			s.Walk(&m[factor], factors, 0, 1)
			s.Walk(&m[out], s.K, n, n)
			packed.RunStages(&m, n, &s)
			if diff := cmp.Diff(want, s.K, toRounding); diff != "" {
				t.Fatalf("%d stages of %d lanes:\n%s", count, n, diff)
			}
		}
	})
}
