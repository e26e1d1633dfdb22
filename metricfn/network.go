package metricfn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode/sym"
)

// MaxNetworkParams is the limit on the size of a [Network].
const MaxNetworkParams = 100_000

// A Network is a small dense network with tanh after every layer but the last.
// Its parameters are, layer by layer, the weights of each output in turn and
// then the biases.
//
// [Network.Forward] makes it the right-hand side of a neural ODE, and
// [Network.Func] a function of z.
type Network struct {
	widths []int
	params []float64
}

// NewNetwork returns a network with the given widths, from the inputs to the
// outputs. Its parameters are drawn from the seed, uniformly within
// ±1/√(the layer's inputs).
func NewNetwork(seed uint64, widths ...int) (*Network, error) {
	if len(widths) < 2 || slices.Min(widths) < 1 {
		return nil, fmt.Errorf("metricfn: a network needs positive widths for at least its inputs and outputs, not %v", widths)
	}
	n := &Network{widths: slices.Clone(widths)}
	rng := rand.New(rand.NewPCG(seed, 0))
	for l, out := range widths[1:] {
		in := float64(widths[l])
		if float64(len(n.params))+(in+1)*float64(out) > MaxNetworkParams {
			return nil, fmt.Errorf("metricfn: a network of widths %v is past the limit of %d parameters", widths, MaxNetworkParams)
		}
		for range (widths[l] + 1) * out {
			n.params = append(n.params, (2*rng.Float64()-1)/math.Sqrt(in))
		}
	}
	return n, nil
}

// Params returns a copy of the initial parameters.
func (n *Network) Params() []float64 { return slices.Clone(n.params) }

// Forward returns the outputs for the inputs x under the parameters p, inside a
// [sym.System]. It panics if either has the wrong length.
func (n *Network) Forward(x, p []sym.Real) []sym.Real {
	return forward(n, x, p, sym.Real.Tanh, func(w, x []sym.Real, bias sym.Real) sym.Real {
		return sym.Dot(w, x).Add(bias)
	})
}

// Eval is Forward on plain numbers.
func (n *Network) Eval(x, p []float64) []float64 {
	return forward(n, x, p, math.Tanh, func(w, x []float64, bias float64) float64 {
		return floats.Dot(w, x) + bias
	})
}

func forward[T any](n *Network, x, p []T, tanh func(T) T, affine func(w, x []T, bias T) T) []T {
	if len(x) != n.widths[0] || len(p) != len(n.params) {
		panic(fmt.Sprintf("metricfn: %d inputs and %d parameters given to a network that has %d and %d", len(x), len(p), n.widths[0], len(n.params)))
	}
	for l, out := range n.widths[1:] {
		y, in := make([]T, out), len(x)
		for i := range y {
			if y[i] = affine(p[i*in:][:in], x, p[out*in+i]); l+2 < len(n.widths) {
				y[i] = tanh(y[i])
			}
		}
		x, p = y, p[out*(in+1):]
	}
	return x
}

// Func returns a network of one input and one output as a function of z.
func (n *Network) Func() (Func, error) {
	if n.widths[0] != 1 || n.widths[len(n.widths)-1] != 1 {
		return nil, fmt.Errorf("metricfn: a function of z needs one input and one output, not the widths %v", n.widths)
	}
	return networkFunc{n}, nil
}

type networkFunc struct{ *Network }

func (n networkFunc) At(z float64) float64 { return n.Eval([]float64{z}, n.params)[0] }

func (n networkFunc) With(p []float64) Func {
	return networkFunc{&Network{n.widths, replace(n.params, p)}}
}

func (n networkFunc) Trace(z sym.Real, p []sym.Real) sym.Real { return n.Forward([]sym.Real{z}, p)[0] }
