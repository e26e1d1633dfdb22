package metricfn

import (
	"fmt"
	"slices"
	"sort"

	"github.com/holode/holode/ode/sym"
)

// MaxLayers is the limit on the number of weights in [Layers].
const MaxLayers = 1_000_000

// Layers holds the weights of a layered network, one for each node. They are
// its parameters, and its value at z is the weight of the nearest node.
//
// Layers is also a [sym.Curve].
type Layers struct {
	nodes, weights []float64
}

// NewLayers returns the layers with weights[i] at nodes[i]. The nodes rise strictly.
func NewLayers(nodes, weights []float64) (*Layers, error) {
	switch n := len(nodes); {
	case n < 1 || n > MaxLayers:
		return nil, fmt.Errorf("metricfn: %d layers is outside 1 to %d", n, MaxLayers)
	case n != len(weights):
		return nil, fmt.Errorf("metricfn: %d layer nodes but %d weights", n, len(weights))
	}
	if err := checkFinite("layer node", nodes); err != nil {
		return nil, err
	}
	if err := checkFinite("layer weight", weights); err != nil {
		return nil, err
	}
	for i := 1; i < len(nodes); i++ {
		if nodes[i] <= nodes[i-1] {
			return nil, fmt.Errorf("metricfn: layer nodes must rise, but %v follows %v", nodes[i], nodes[i-1])
		}
	}
	return &Layers{slices.Clone(nodes), slices.Clone(weights)}, nil
}

// Sample returns the layers whose weights are the values of f at the nodes.
func Sample(f Func, nodes []float64) (*Layers, error) {
	weights := make([]float64, len(nodes))
	for i, z := range nodes {
		weights[i] = f.At(z)
	}
	return NewLayers(nodes, weights)
}

// Nodes returns a copy of the nodes.
func (l *Layers) Nodes() []float64 { return slices.Clone(l.nodes) }

// Breakpoints returns the points halfway between the nodes, where the value jumps
// and an adaptive solver has to stop.
func (l *Layers) Breakpoints() []float64 {
	jumps := make([]float64, len(l.nodes)-1)
	for i := range jumps {
		jumps[i] = l.nodes[i]/2 + l.nodes[i+1]/2
	}
	return jumps
}

// Params returns a copy of the weights, in rising z.
func (l *Layers) Params() []float64 { return slices.Clone(l.weights) }

// With returns the *Layers with the same nodes and weights p.
func (l *Layers) With(p []float64) Func { return &Layers{l.nodes, replace(l.weights, p)} }

// Trace implements [Func].
func (l *Layers) Trace(z sym.Real, p []sym.Real) sym.Real { return sym.Apply(l, z, p) }

// At returns the weight of the node nearest to z.
func (l *Layers) At(z float64) float64 { return l.weights[l.nearest(z)] }

// Eval sets dst[i] to the value at zs[i] of the layers with weights p.
func (l *Layers) Eval(dst, zs, p []float64) {
	for i, z := range zs {
		dst[i] = p[l.nearest(z)]
	}
}

// Grad sets dst[0] to 1, the derivative with respect to p[first], the one
// weight that matters at z.
func (l *Layers) Grad(dst []float64, z float64, _ []float64) (first, n int) {
	dst[0] = 1
	return l.nearest(z), 1
}

func (l *Layers) nearest(z float64) int {
	last := len(l.nodes) - 1
	below := func(i int) bool { return i == last || z-l.nodes[i] <= l.nodes[i+1]-z }
	// Evenly spaced nodes, the usual case, need no search.
	guess := (z-l.nodes[0])/(l.nodes[last]-l.nodes[0])*float64(last) + 0.5
	if i := int(guess); i >= 0 && i <= last && below(i) && (i == 0 || !below(i-1)) {
		return i
	}
	return sort.Search(last, below)
}
