package adjoint

import (
	"math"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
)

// column returns the column of a parameter or an input, or -1 for another node.
func column(n *tape.Node, params int) int {
	switch segment, i, ok := n.Variable(); {
	case ok && segment == tape.Param:
		return i
	case ok && segment == tape.Input:
		return params + i
	}
	return -1
}

// withTangents returns the flow whose state and outputs are those of f, followed
// by their derivatives along n directions. Direction k moves a column by
// along(k, column).
func withTangents(f *block.Flow, n int, along func(k, column int) float64) *block.Flow {
	dim := len(f.Slope)
	directions := make([]func(*tape.Node) *tape.Node, n)
	for k := range directions {
		directions[k] = func(v *tape.Node) *tape.Node {
			if c := column(v, f.Params); c >= 0 {
				return tape.Const(along(k, c))
			}
			if segment, i, ok := v.Variable(); ok && segment == tape.State {
				return tape.Var(tape.State, (k+1)*dim+i)
			}
			return nil
		}
	}
	extend := func(roots []*tape.Node) []*tape.Node {
		return slices.Concat(roots, slices.Concat(tape.Tangents(roots, directions...)...))
	}
	return &block.Flow{Params: f.Params, Inputs: f.Inputs, Start: extend(f.Start), Slope: extend(f.Slope), Output: extend(f.Output)}
}

// withProbe returns f with one tangent in its state, for step control to watch.
// The tangent moves every column by an irregular amount, so that no symmetry of
// a problem makes their sensitivities cancel.
func withProbe(f *block.Flow, columns int) *block.Flow {
	probed := withTangents(f, 1, func(_, c int) float64 {
		if c >= columns {
			return 0
		}
		v := math.Sin(float64((c + 1) * (c + 1)))
		return math.Copysign(0.5, v) + v/2
	})
	probed.Output = f.Output
	return probed
}
