package tape

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/vec"
)

var trials = flag.Int("layers", 60, "the number of random networks")

var widths = []int{1, 8, 16, 24, vec.Lanes}

func vars(segment, n int) []*Node {
	out := make([]*Node, n)
	for i := range out {
		out[i] = Var(segment, i)
	}
	return out
}

func uniform(rng *rand.Rand, n int) []float64 {
	s := make([]float64, n)
	for i := range s {
		s[i] = rng.Float64() - 0.5
	}
	return s
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A layerFunc is Layer, or the same in plain arithmetic.
type layerFunc func(f func(*Node) *Node, w, x, bias []*Node) []*Node

func plainLayer(f func(*Node) *Node, w, x, bias []*Node) []*Node { return each(f, dots(w, x, bias)) }

// tangle returns a random network of three inputs and outputs, which shares
// weights, skips layers and mixes them with scalars, and its number of parameters.
func tangle(seed uint64, layer layerFunc) (roots []*Node, params int) {
	rng := rand.New(rand.NewPCG(seed, 1))
	take := func(n int) []*Node {
		params += n
		return vars(Param, params)[params-n:]
	}
	gain := take(1)[0]
	sine := &Function{Results: 1, Eval: func(r, a []float64) { r[0] = math.Sin(a[0]) }}
	cosine := &Function{Results: 1, Eval: func(r, a []float64) { r[0] = math.Cos(a[0]) }}
	sine.Partials = func(a []*Node) []*Node { return Call(cosine, a) }
	activations := []func(*Node) *Node{
		nil, Tanh, Tanh, Sin, Softplus, Sigmoid, Erf,
		func(z *Node) *Node { return Log(Cosh(z)) },
		func(z *Node) *Node { return Select(z, z, Expm1(z)) },
		func(z *Node) *Node { return Select(z, Mul(z, Sqrt(z)), Abs(z)) },
		func(z *Node) *Node { return Max(z, zero) },
		func(z *Node) *Node { return Div(z, Add(one, Exp(neg(z)))) },
		func(z *Node) *Node { return Mul(Const(0.5), Sqrt(Add(one, Mul(z, z)))) },
		func(z *Node) *Node { return Tanh(Mul(gain, z)) },
		func(z *Node) *Node { return Call(sine, []*Node{z})[0] },
	}
	x, sum := append(vars(State, 3), Time), zero
	for range 1 + rng.IntN(3) {
		n, f := []int{1, 2, 5, 9, 20, 50}[rng.IntN(6)], activations[rng.IntN(len(activations))]
		w, bias := take(n*len(x)), take(n)
		switch rng.IntN(6) {
		case 0:
			bias = nil
		case 1:
			slices.Reverse(bias)
		case 2:
			for i, v := range uniform(rng, len(w)) {
				w[i] = Const(v)
			}
		case 3:
			other := layer(Tanh, w, each(Tanh, slices.Clone(x)), bias)
			sum = Add(sum, Mul(w[0], other[n-1]))
		}
		x = layer(f, w, x, bias)
		sum = Add(sum, x[rng.IntN(n)])
		if rng.IntN(4) == 0 {
			x = x[:(n+1)/2]
		}
	}
	root := layer(Tanh, take(6), []*Node{Sqrt(x[0]), gain}, take(3))
	sum = Add(sum, Select(shift(x[0], -0.01), Mul(root[0], root[2]), one)) // NaN where it is not taken
	out := layer(nil, take(3*len(x)), x, take(3))
	return []*Node{out[0], Mul(out[1], out[2]), Add(out[2], sum)}, params
}

// evaluate runs a kernel on the members, which list their rows in turn, and
// returns the frame and the first n rows of results in the same form.
func evaluate(k *Kernel, width, n int, p, kept []float64, members [][]float64) (*Frame, [][]float64) {
	f := k.NewFrame(width)
	rows := make([]float64, len(members[0])*width)
	for l, m := range members {
		for i, v := range m {
			rows[i*width+l] = v
		}
	}
	f.Members, f.Memory[State], f.Memory[Out], f.Memory[Kept] = len(members), rows, make([]float64, n*width), kept
	f.Bind(make([]float64, len(p)))
	f.Prepare([]float64{0.3})
	f.Run(0)
	f.Discard()
	f.Bind(p)
	f.Prepare([]float64{0.3})
	f.Excluded = 1 << 2
	f.Run(0)
	results := make([][]float64, len(members))
	for i := range n * len(members) {
		results[i/n] = append(results[i/n], f.Memory[Out][i%n*width+i/n])
	}
	return f, results
}

func compileOut(roots []*Node) *Kernel { return must(Compile(vars(Out, len(roots)), roots, nil)) }

func someMembers(rng *rand.Rand, count, rows int) (members [][]float64) {
	for range count {
		members = append(members, uniform(rng, rows))
	}
	return members
}

func TestLayersAndTheirTangentsMatchPlainArithmetic(t *testing.T) {
	for seed := range uint64(*trials) {
		rng := rand.New(rand.NewPCG(seed, 2))
		extended := func(layer layerFunc) ([]*Node, int) {
			roots, params := tangle(seed, layer)
			return append(roots, Tangents(roots, func(n *Node) *Node {
				if _, i, ok := n.Variable(); ok && i%3 != 1 {
					return Const(Irregular(i))
				}
				return nil
			})[0]...), params
		}
		roots, params := extended(Layer)
		plain, _ := extended(plainLayer)
		p, members := uniform(rng, params), someMembers(rng, vec.Lanes, 3)
		_, want := evaluate(compileOut(plain), vec.Lanes, 6, p, nil, members)
		_, written := evaluate(compileOut(Scalars(roots)), vec.Lanes, 6, p, nil, members)
		k := compileOut(roots)
		_, wide := evaluate(k, vec.Lanes, 6, p, nil, members)
		if diff := cmp.Diff(slices.Concat(want[0], want[47], want[1]), slices.Concat(wide[0], wide[47], written[1]), cmpopts.EquateApprox(1e-12, 1e-13)); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
		for _, width := range widths {
			if _, got := evaluate(k, width, 6, p, nil, members[:width]); !slices.EqualFunc(got, wide[:width], slices.Equal) {
				t.Fatalf("seed %d: width %d changes the results", seed, width)
			}
		}
	}
}

func TestCotangentsOfLayers(t *testing.T) {
	for seed := range uint64(*trials) {
		rng := rand.New(rand.NewPCG(seed, 3))
		roots, params := tangle(seed, Layer)
		roots = must(Simplify(roots))
		width := widths[seed%4]
		p, members := uniform(rng, params), someMembers(rng, 1+rng.IntN(width), 6) // the state, then its seed

		// The results are the state's cotangent, then those of scalar parameters.
		to, values, scalars := vars(Out, 3), []*Node{zero, zero, zero}, []int{}
		for _, leaf := range Cotangents(roots, vars(State, 6)[3:]) {
			switch segment, i, ok := leaf.Node.Variable(); {
			case leaf.Cotangent.IsOuter():
				to, values = append(to, nil), append(values, leaf.Cotangent)
			case ok && segment == State:
				values[i] = leaf.Cotangent
			case ok:
				to, values, scalars = append(to, Var(Out, 3+len(scalars))), append(values, leaf.Cotangent), append(scalars, i)
			}
		}
		var kept []float64
		if store := NewStore(roots, values); store != nil && seed%3 > 0 {
			kept, values = make([]float64, store.Rows*width), store.Recall(values)
			evaluate(must(Compile(append(vars(Out, 3), store.To...), append(slices.Clone(roots), store.Values...), nil)), width, 3, p, kept, members)
		}
		f, bars := evaluate(must(Compile(to, values, nil)), width, 3+len(scalars), p, kept, members)
		dp := make([]float64, params)
		f.Collect(dp)
		f.Collect(dp) // which has nothing more

		dirP, dirY := uniform(rng, params), uniform(rng, 3)
		got := floats.Dot(dp, dirP)
		for l, bar := range bars {
			for j := 0; j < len(scalars) && l != 2; j++ {
				got += bar[3+j] * dirP[scalars[j]]
			}
			if l != 2 {
				got += floats.Dot(bar[:3], dirY)
			}
		}
		k := compileOut(roots)
		want := fd.Derivative(func(s float64) (sum float64) {
			var moved [][]float64
			for _, m := range members {
				moved = append(moved, floats.AddScaledTo(make([]float64, 3), m[:3], s, dirY))
			}
			_, out := evaluate(k, width, 3, floats.AddScaledTo(make([]float64, params), p, s, dirP), nil, moved)
			for l, m := range members {
				if l != 2 {
					sum += floats.Dot(out[l], m[3:])
				}
			}
			return sum
		}, 0, &fd.Settings{Formula: fd.Central, Step: 1e-6})
		if !(math.Abs(got-want) < 1e-7*(1+math.Abs(want))) {
			t.Errorf("seed %d: the slope is %v; want %v", seed, got, want)
		}
	}
}

func TestDerivativeByAHiddenUnit(t *testing.T) {
	p := vars(Param, 6)
	hidden := Layer(Tanh, p[:4], vars(State, 2), nil)
	out := Layer(nil, p[4:], hidden, nil)
	_, got := evaluate(compileOut([]*Node{Derivative(out[0], hidden[1])}), 1, 1, []float64{1, 2, 3, 4, 5, 6}, nil, [][]float64{{1, 1}})
	if got[0][0] != 6 {
		t.Errorf("the derivative is %v; want its weight, 6", got[0][0])
	}
}

// BenchmarkNetwork times one evaluation of a network, and one of its pullback.
func BenchmarkNetwork(b *testing.B) {
	for _, sizes := range [][]int{{2, 32, 2}, {8, 128, 128, 8}} {
		x, p := vars(State, sizes[0]), vars(Param, 20000)
		for l, n := range sizes[1:] {
			f, weights := Tanh, n*len(x)
			if l+2 == len(sizes) {
				f = nil
			}
			x, p = Layer(f, p[:weights], x, p[weights:][:n]), p[weights+n:]
		}
		x = must(Simplify(x))
		var to, values []*Node
		for i, leaf := range Cotangents(x, vars(Cotangent, len(x))) {
			to, values = append(to, Var(Out, i)), append(values, leaf.Cotangent)
			if leaf.Cotangent.IsOuter() {
				to[i] = nil
			}
		}
		store := NewStore(x, values)
		forward := must(Compile(append(vars(Out, len(x)), store.To...), append(x, store.Values...), nil))
		for _, width := range widths {
			rng := rand.New(rand.NewPCG(1, 2))
			rows := func(n int) []float64 { return append(vec.Make(n * width)[:0], uniform(rng, n*width)...) }
			for way, k := range []*Kernel{forward, must(Compile(to, store.Recall(values), nil))} {
				f := k.NewFrame(width)
				f.Members, f.Memory[State], f.Memory[Cotangent] = width, rows(len(x)), rows(len(x))
				f.Memory[Out], f.Memory[Kept] = rows(len(to)), rows(store.Rows)
				f.Bind(uniform(rng, 20000))
				f.Prepare([]float64{0})
				b.Run(fmt.Sprint(sizes[1], "/", width, []string{"/forward", "/back"}[way]), func(b *testing.B) {
					for b.Loop() {
						f.Run(0)
					}
				})
			}
		}
	}
}
