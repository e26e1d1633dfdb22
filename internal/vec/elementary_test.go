package vec

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var elementary = []struct {
	name string
	op   Op
	row  int // of the result
	f    func(float64) float64
}{
	{"exp", Exp, 3, ExpOf}, {"expm1", Expm1, 3, math.Expm1}, {"tanh", Tanh, 3, math.Tanh},
	{"log", Log, 3, LogOf}, {"sin", Sin, 3, math.Sin},
	{"sin with cos", SinCos, 3, math.Sin}, {"cos", SinCos, 2, math.Cos},
}

// applying returns the program that takes row 0 of segment 0 through op to row 3.
func applying(op Op) Program {
	var p Program
	p.Append(SetSA, Ref{1, 0}, Ref{0, 0}, Ref{})
	p.Append(op, Ref{0, 2 * Lanes}, Ref{0, 0}, Ref{0, Lanes})
	p.Append(Store, Ref{}, Ref{0, 3 * Lanes}, Ref{})
	return p
}

func TestElementaryFunctions(t *testing.T) {
	special := []float64{0, 1, -1, 1e-320, 1e-300, 19, -25, 709.7, 711, -708, -740, -800, 1e22, -1e300, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	onEveryPath(t, func(t *testing.T, rng *rand.Rand) {
		for _, f := range elementary {
			for trial := range 800 {
				width := []int{1, 8, 16, 24, Lanes}[trial%5]
				m := Memory{make([]float64, 4*width), {1}}
				for i := range width {
					m[0][i] = rng.NormFloat64() * math.Pow(10, []float64{0, 3, 14, 300}[trial/4%4]*(2*rng.Float64()-1))
				}
				m[0][rng.IntN(width)] = special[rng.IntN(len(special))]
				p := applying(f.op).Packed(width)
				p.Run(&m, width)
				margin := 1e-323
				if f.op == Sin || f.op == SinCos {
					margin = 2e-16 // package math is no better near a zero
				}
				for i, x := range m[0][:width] {
					got, want := m[0][f.row*width+i], f.f(x)
					if got != want && !cmp.Equal(got, want, cmpopts.EquateApprox(7e-16, margin), cmpopts.EquateNaNs()) {
						t.Fatalf("%s(%v) = %v on %d lanes; want %v", f.name, x, got, width, want)
					}
				}
			}
		}
	})
}

func BenchmarkElementary(b *testing.B) {
	for _, f := range elementary {
		b.Run(f.name, func(b *testing.B) {
			m, p := Memory{Make(4 * Lanes), {1}}, applying(f.op)
			for i := range Lanes {
				m[0][i] = 0.1 + float64(i)/7
			}
			for b.Loop() {
				p.Run(&m, Lanes)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*Lanes), "ns/lane")
		})
	}
}
