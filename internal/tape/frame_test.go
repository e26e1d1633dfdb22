package tape

import (
	"math"
	"testing"

	"github.com/holode/holode/internal/vec"
)

func TestEveryWidthGivesTheSameBits(t *testing.T) {
	x, y, p := Var(State, 0), Var(State, 1), Var(Param, 0)
	hypot := &Function{Results: 1, Eval: func(r, a []float64) { r[0] = math.Hypot(a[0], a[1]) }}
	roots := []*Node{Mul(Exp(Mul(p, Time)), Tanh(Mul(x, y))), Div(Call(hypot, []*Node{Exp(x), y})[0], Sqrt(y))}
	k, err := Compile([]*Node{Var(Out, 0), Var(Out, 1)}, roots, nil)
	if err != nil {
		t.Fatal(err)
	}
	var first [2]float64
	for _, width := range []int{1, 8, 16, 24, vec.Lanes, vec.Double} {
		f := k.NewFrame(width)
		state, out := make([]float64, 2*width), make([]float64, 2*width)
		state[width-1], state[2*width-1] = 0.3, 1.7
		f.Members, f.Memory[State], f.Memory[Out] = width, state, out
		f.Bind([]float64{-0.4})
		times := append(make([]float64, min(width, vec.Lanes)-1), 2)
		f.Prepare(times)
		f.Run(len(times) - 1)
		got := [2]float64{out[width-1], out[2*width-1]}
		if width == 1 {
			first = got
		}
		miss := math.Hypot(got[0]-math.Exp(-0.8)*math.Tanh(0.51), got[1]-math.Hypot(math.Exp(0.3), 1.7)/math.Sqrt(1.7))
		if got != first || !(miss < 1e-15) {
			t.Errorf("width %d gives %v, which is off by %g; width 1 gives %v", width, got, miss, first)
		}
	}
}
