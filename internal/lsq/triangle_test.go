package lsq

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/mat"
)

func TestFoldAgreesWithQR(t *testing.T) {
	const m, n = 300, 11
	random := rand.New(rand.NewPCG(1, 1))
	ab := mat.NewDense(m, n+1, nil)
	ab.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, ab)
	a, b := ab.Slice(0, m, 0, n), ab.ColView(n)
	var want, residual mat.VecDense
	if err := want.SolveVec(a, b); err != nil {
		t.Fatal(err)
	}
	residual.MulVec(a, &want)
	residual.SubVec(&residual, b)
	approx := cmpopts.EquateApprox(1e-12, 1e-14)

	// In uneven blocks, with the right-hand side as a column.
	streamed := New(n + 1)
	for _, rows := range [][2]int{{0, 2}, {2, 19}, {19, m}} {
		for i := rows[0]; i < rows[1]; i++ {
			copy(streamed.Next(), ab.RawRowView(i))
		}
		streamed.Fold()
	}
	x := streamed.Solution()
	if diff := cmp.Diff(append(mat.Col(nil, 0, &want), residual.Norm(2)), append(x, math.Abs(streamed.At(n, n))), approx); diff != "" {
		t.Errorf("streamed solution and residual:\n%s", diff)
	}

	// At once, with the right-hand side reflected afterwards.
	whole, head := New(n), make([]float64, n)
	whole.Keep = true
	for i := range m {
		copy(whole.Next(), ab.RawRowView(i))
	}
	whole.Fold()
	whole.Reflect(head, mat.Col(nil, 0, b))
	var normal mat.VecDense
	normal.MulVec(a.T(), b)
	whole.SolveTransposed(normal.RawVector().Data)
	if diff := cmp.Diff(head, normal.RawVector().Data, approx); diff != "" {
		t.Errorf("Qᵀb against R⁻ᵀAᵀb:\n%s", diff)
	}
}

func BenchmarkFold(b *testing.B) {
	for _, size := range [][2]int{{16, 16}, {48, 16}, {128, 25}, {48, 53}, {96, 53}} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			rows, t := make([]float64, size[0]*size[1]), New(size[1])
			for i := range rows {
				rows[i] = rand.NormFloat64()
			}
			for b.Loop() {
				for row := range slices.Chunk(rows, t.N) {
					copy(t.Next(), row)
				}
				t.Fold()
			}
		})
	}
}
