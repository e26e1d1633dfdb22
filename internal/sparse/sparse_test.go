package sparse

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// stencil returns the pattern whose row i has the diagonal and the given columns.
func stencil(n int, columns func(i int) []int) *Pattern {
	p := &Pattern{}
	for i := range n {
		for _, j := range append(columns(i), i) {
			if 0 <= j && j < n {
				p.Index = append(p.Index, int32(j))
			}
		}
		p.EndRow()
	}
	return p.Union(p)
}

func random(rng *rand.Rand) *Pattern {
	n, most := 1+rng.IntN(40), 1+rng.IntN(6)
	return stencil(n, func(int) []int { return rng.Perm(n)[:min(n, rng.IntN(most))] })
}

func normals(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The solution of a pencil, multiplied out, gives the right-hand side back.
func TestPencil(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		p, lanes, pivoting := random(rng), []int{1, 3, 8, 16, 48}[trial%5], trial%2 == 1
		n, a, b := p.Rows(), 9.0, 7-8i
		mass, jacobian := make([]float64, len(p.Index)), normals(rng, len(p.Index)*lanes)
		if pivoting { // swap rows, so that the diagonal is zero
			swap := rng.Perm(n)
			p = p.Union(stencil(n, func(i int) []int { return []int{swap[i]} }))
			mass, jacobian = make([]float64, len(p.Index)), normals(rng, len(p.Index)*lanes)
			for i := range n {
				from, _ := p.Span(i)
				clear(jacobian[(from+slices.Index(p.Row(i), int32(i)))*lanes:][:lanes])
				mass[from+slices.Index(p.Row(i), int32(swap[i]))] = 1
			}
		} else {
			for i := range n {
				from, _ := p.Span(i)
				mass[from+slices.Index(p.Row(i), int32(i))] = 1 + rng.Float64()
			}
		}
		pencil, err := NewPencil(t.Context(), p, mass, lanes, pivoting)
		must(t, err)
		singular, err := pencil.Factor(t.Context(), a, b, jacobian, slices.Repeat([]float64{1}, n*lanes))
		if err != nil || singular {
			t.Fatalf("singular: %v, error: %v", singular, err)
		}
		size := n * lanes
		want := normals(rng, 3*size)
		x, got := slices.Clone(want), make([]float64, 3*size)
		pencil.Solve(x)
		for i := range size {
			for e, to := p.Span(i / lanes); e < to; e++ {
				j, entry := int(p.Index[e])*lanes+i%lanes, jacobian[e*lanes+i%lanes]
				z := (b*complex(mass[e], 0) - complex(entry, 0)) * complex(x[size+j], x[2*size+j])
				got[i] += (a*mass[e] - entry) * x[j]
				got[size+i] += real(z)
				got[2*size+i] += imag(z)
			}
		}
		if !cmp.Equal(want, got, cmpopts.EquateApprox(0, 1e-7)) {
			t.Fatalf("trial %d, on %d lanes:\n%s", trial, lanes, cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-7)))
		}
	}
}

const large = 10_000

// shapes are large patterns, with the most calls to probe them and entries of the
// factors for each row.
var shapes = map[string]struct {
	columns     func(i int) []int
	calls, fill int
}{
	"line":  {func(i int) []int { return []int{i - 1, i + 1} }, 120, 2},
	"ring":  {func(i int) []int { return []int{(i + large - 1) % large, (i + 1) % large} }, 150, 4},
	"split": {func(i int) []int { return []int{i - 1, i + 1, (i + large/2) % large} }, 300, 9},
	"plane": {func(i int) []int { return []int{i - 1, i + 1, i - 100, i + 100} }, 400, 60},
	"tree":  {func(i int) []int { return []int{(i - 1) / 2, 2*i + 1, 2*i + 2} }, 500, 2},
	"tangents": {func(i int) []int {
		const n = large / 10
		at, copyOf := i%n, i-i%n
		return []int{at, max(at-1, 0), min(at+1, n-1), copyOf + max(at-1, 0), copyOf + min(at+1, n-1)}
	}, 400, 5},
}

func probe(ctx context.Context, p *Pattern) (found *Pattern, sums []int32, calls int, err error) {
	rng := rand.New(rand.NewPCG(3, 4))
	found, sums, err = Probe(ctx, func(y, out []float64) {
		calls++
		for i := range out {
			out[i] = 0
			for _, j := range p.Row(i) {
				out[i] += y[j]
			}
		}
	}, normals(rng, p.Rows()), normals(rng, p.Rows()), 1)
	return found, sums, calls, err
}

func TestLargeShapes(t *testing.T) {
	for name, c := range shapes {
		p := stencil(large, c.columns)
		found, _, calls, err := probe(t.Context(), p)
		must(t, err)
		blocks, err := p.order(t.Context())
		must(t, err)
		plan, err := newPlan(t.Context(), p, blocks, nil)
		must(t, err)
		if fill := len(plan.lower.Index) + len(plan.upper.Index); !found.Equal(p) || calls > c.calls || fill > c.fill*large {
			t.Errorf("%s: found %d of %d entries in %d calls; the factors have %d", name, len(found.Index), len(p.Index), calls, fill)
		}
	}
}

func TestProbeAndColor(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		p := random(rng)
		found, _, _, err := probe(t.Context(), p)
		must(t, err)
		colors, err := p.Color(t.Context(), p.Rows())
		must(t, err)
		covered := 0
		for _, group := range colors.Groups {
			var all []int32
			for _, j := range group {
				rows, _ := colors.Column(j)
				all = append(all, rows...)
			}
			covered += len(slices.Compact(slices.Sorted(slices.Values(all))))
		}
		if !found.Equal(p) || covered != len(p.Index) {
			t.Fatalf("of %v, found %v, and the groups tell %d entries apart", p, found, covered)
		}
	}
}

func TestSumsAreDropped(t *testing.T) {
	p := stencil(large, shapes["line"].columns)

	for j := range int32(large) {
		p.Index = append(p.Index, j)
	}
	p.EndRow()
	want, wantSums := p.DropSums()
	found, sums, calls, err := probe(t.Context(), p)
	must(t, err)
	if !found.Equal(want) || !slices.Equal(sums, wantSums) || !slices.Equal(sums, []int32{large}) || calls > 400 {
		t.Errorf("sums %v and %v, after %d calls", sums, wantSums, calls)
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := Full(50)
	mass := slices.Repeat([]float64{math.Pi}, len(p.Index))
	pencil, err := NewPencil(ctx, p, mass, 1, false)
	must(t, err)
	cancel()
	_, _, _, probing := probe(ctx, p)
	_, planning := NewPencil(ctx, p, mass, 1, false)
	_, factoring := pencil.Factor(ctx, 1, 1, mass, nil)
	for _, err := range []error{probing, planning, factoring} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}
