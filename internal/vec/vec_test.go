package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var toRounding = cmp.Options{cmpopts.EquateApprox(1e-13, 1e-13), cmpopts.EquateNaNs()}

// onEveryPath runs test on each path that the machine has, with the same
// random numbers.
func onEveryPath(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	for path := range Paths() {
		t.Run(path, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

func normals(rng *rand.Rand, n int) []float64 {
	s := make([]float64, n)
	for i := range s {
		s[i] = rng.NormFloat64()
	}
	return s
}

func TestCombine(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 5*Double + 8 {
			stride, h := n+rng.IntN(3), rng.NormFloat64()
			coef := normals(rng, rng.IntN(6))
			rows := normals(rng, len(coef)*stride)
			if len(coef) > 1 {
				coef[1] = 0
				for i := range n {
					rows[stride+i] = math.NaN()
				}
			}
			got := normals(rng, n+1) // the last number must survive
			want := slices.Clone(got)
			base := got[:n]
			if rng.IntN(2) == 0 {
				base = nil
				clear(want[:n])
			}
			for j, c := range coef {
				for i := 0; i < n && c != 0; i++ {
					want[i] += h * c * rows[j*stride+i]
				}
			}
			Combine(got[:n], base, h, coef, rows, stride)
			if diff := cmp.Diff(want, got, toRounding); diff != "" {
				t.Fatalf("length %d:\n%s", n, diff)
			}
		}
	})
}

func TestSquaredErrors(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for trial := range 400 {
			lanes, share := []int{3, Lanes, 1, 8, 16, 24}[trial%6], 0.01*float64(trial/6%3)
			e, low, y0, y1 := normals(rng, 3*lanes), normals(rng, 3*lanes), normals(rng, 3*lanes), normals(rng, 3*lanes)
			atol, rtol := []float64{0, 0.5, 2}, []float64{1, 0.25, 0}
			e[0], low[0], y0[0], y1[0] = 0, 0, 0, 0
			want, lows, got := make([]float64, lanes), make([]float64, lanes), normals(rng, lanes)
			for i := 1; i < len(e); i++ {
				scale := atol[i/lanes] + rtol[i/lanes]*max(math.Abs(y0[i]), math.Abs(y1[i]))
				want[i%lanes] += e[i] * e[i] / (scale * scale)
				lows[i%lanes] += low[i] * low[i] / (scale * scale)
			}
			for l, sum := range want {
				want[l] = sum * sum / (sum + share*lows[l])
			}
			if trial < 15 && lanes > 1 {
				e[1], y1[2], want[1], want[2] = math.NaN(), math.NaN(), math.Inf(1), math.Inf(1)
			}
			worst := SquaredErrors(got, e, low, share, y0, y1, atol, rtol)
			if diff := cmp.Diff(append(want, slices.Max(want)), append(got, worst), toRounding); diff != "" {
				t.Fatalf("%d lanes:\n%s", lanes, diff)
			}
		}
	})
}

func TestLargest(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 100 {
			values, want := normals(rng, n), 0.0
			for i, v := range values {
				if rng.IntN(4) == 0 {
					values[i] = math.NaN()
				} else {
					want = max(want, v, -v)
				}
			}
			if got := Largest(values); got != want {
				t.Errorf("the largest of %d values is %v; want %v", n, got, want)
			}
		}
	})
}

// Each operation is held against the portable one, NaN and Inf included.
func TestOperations(t *testing.T) {
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for op := SetS; op < Store; op += 2 {
			start, rows, scalars := normals(rng, Lanes), normals(rng, 2*Lanes+1), []float64{1, rng.NormFloat64()}
			start[3], rows[6], start[20], rows[41] = math.NaN(), math.NaN(), math.Inf(1), math.Inf(-1)
			m := Memory{0: start, 2: scalars, 5: make([]float64, Lanes), 9: rows}
			if op == Log || op == Sin || op == SinCos {
				continue // their rows may not overlap, and TestElementaryFunctions has them
			}
			if op == setSAA || op == addSAA {
				continue // Append puts them in by itself
			}
			var p Program
			p.Append(SetSA, Ref{2, 0}, Ref{0, 0}, Ref{})
			p.Append(op, Ref{2, 1}, Ref{9, 1}, Ref{9, Lanes + 1})
			p.Append(op, Ref{2, 1}, Ref{9, 2}, Ref{9, 2})
			p.Append(Store, Ref{}, Ref{5, 0}, Ref{}) // which the second does by itself, if it can

			var narrower []float64
			for _, lanes := range []int{1, 8, 16, 24, Lanes} {
				want, got := m, m
				for i := range m {
					want[i], got[i] = slices.Clone(m[i]), slices.Clone(m[i])
				}
				runGo(p.code, &want, Lanes)
				p.Run(&got, lanes)
				if diff := cmp.Diff(want[5][:lanes], got[5][:lanes], toRounding); diff != "" {
					t.Errorf("operation %d on %d lanes:\n%s", op, lanes, diff)
				}
				if !cmp.Equal(narrower, got[5][:len(narrower)], cmpopts.EquateNaNs(), cmpopts.EquateEmpty()) || slices.Max(append(got[5][lanes:], 0)) != 0 {
					t.Errorf("operation %d on %d lanes differs from narrower rows, or writes past them", op, lanes)
				}
				narrower = got[5][:lanes]
			}
			var linked Linked
			linked.Link(&p, &m)
			linked.Run()
			if !cmp.Equal(narrower[:Nodes], m[5][:Nodes], cmpopts.EquateNaNs()) {
				t.Errorf("operation %d differs once it is linked", op)
			}
		}
	})
}

// A linked program goes on after each angle or logarithm that it leaves to Go.
func TestLinkedProgramResumes(t *testing.T) {
	onEveryPath(t, func(t *testing.T, _ *rand.Rand) {
		x := []float64{1, 1e300, 2, 3, 1e-310, 4, 5, 6}
		m := Memory{x, Make(3 * Nodes)}
		var p Program
		p.Append(Sin, Ref{}, Ref{0, 0}, Ref{1, 0})
		p.Append(Log, Ref{}, Ref{0, 0}, Ref{1, Nodes})
		p.Append(AddA, Ref{}, Ref{1, 0}, Ref{})
		p.Append(Store, Ref{}, Ref{1, 2 * Nodes}, Ref{})
		var linked Linked
		linked.Link(&p, &m)
		linked.Run()
		want := make([]float64, Nodes)
		mapTo(want, x, func(x float64) float64 { return math.Sin(x) + LogOf(x) })
		if diff := cmp.Diff(want, m[1][2*Nodes:], toRounding); diff != "" {
			t.Error(diff)
		}
	})
}

func TestMakeAligns(t *testing.T) {
	for n := 1; n < 200; n++ {
		if s := Make(n); len(s) != n || uintptr(unsafe.Pointer(&s[0]))%64 != 0 {
			t.Fatalf("Make(%d) has length %d at %p", n, len(s), s)
		}
	}
}

// BenchmarkPeak measures the arithmetic peak of one core: multiply-adds on
// rows in the first-level cache.
func BenchmarkPeak(b *testing.B) {
	const terms = 32
	dst, rows, coef := Make(Lanes), Make(terms*Lanes), slices.Repeat([]float64{1}, terms)
	copy(rows, normals(rand.New(rand.NewPCG(1, 2)), len(rows)))
	for b.Loop() {
		Combine(dst, dst, 1, coef, rows, Lanes)
	}
	b.ReportMetric(2*(terms+1)*Lanes*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
}

// BenchmarkShortStage measures the latency of a stage sum that waits for the last.
func BenchmarkShortStage(b *testing.B) {
	for _, n := range []int{2, 3, 4, 6, 10, 16, 32} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			rows, y, coef := Make(5*n), Make(n), []float64{1, 2, 3, 4, 0.5}
			for b.Loop() {
				Combine(rows[4*n:], y, 1, coef, rows, n)
			}
		})
	}
}
