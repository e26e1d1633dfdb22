package sym

import (
	"fmt"

	"github.com/holode/holode/internal/tape"
)

// MatVec returns the product of the matrix w and the vector x. The matrix is
// stored row by row, so it has len(w)/len(x) rows; MatVec panics if that is not a
// whole number.
//
// If w is a contiguous run of the system's parameters, or is constant, the product
// is a single operation, which may have millions of weights and runs near the
// processor's peak. Any other w costs what [Dot] does.
func MatVec(w, x []Real) []Real { return Layer(nil, w, x, nil) }

// Layer returns f(w·x + bias), element by element, with w and x as for [MatVec].
// A nil f or bias is left out. It panics if bias has the wrong length.
//
// If f uses nothing but its argument and constants, it is traced once, and runs
// along the units of the layer however few members there are.
func Layer(f func(Real) Real, w, x, bias []Real) []Real {
	if len(x) == 0 || len(w)%len(x) != 0 || bias != nil && len(bias) != len(w)/len(x) {
		panic(fmt.Sprintf("sym: %d weights do not fit %d inputs and %d biases", len(w), len(x), len(bias)))
	}
	var activation func(*tape.Node) *tape.Node
	if f != nil {
		activation = func(z *tape.Node) *tape.Node { return f(wrap(z)).node() }
	}
	out := make([]Real, len(w)/len(x))
	for i, n := range tape.Layer(activation, nodes(w), nodes(x), nodes(bias)) {
		out[i] = wrap(n)
	}
	return out
}

// ReLU returns the larger of a and 0, for an activation. Its kinks in a [Layer]
// are located if the tolerance is below 1e-6. At a looser one they are passed over, and
// a gradient is far less accurate than the tolerance.
func (a Real) ReLU() Real { return a.Max(Const(0)) }
