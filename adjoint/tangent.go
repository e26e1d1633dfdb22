package adjoint

import (
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
)

// A deriver is [tape.Tangents] or [tape.Probes].
type deriver func(roots []*tape.Node, directions ...func(*tape.Node) *tape.Node) [][]*tape.Node

// withTangents returns the flow whose state is that of f, followed by its
// derivatives along n directions, and likewise its outputs if those are wanted.
// Direction k moves a column by along(k, column), which may be nil.
func withTangents(f block.Flow, cols columns, n int, outputs bool, derive deriver, along func(k, column int) *tape.Node) *block.Flow {
	dim, moving := len(f.Slope), outputs && cols.move(&f)
	directions := make([]func(*tape.Node) *tape.Node, n)
	for k := range directions {
		if moving {
			f.Now, f.Rows = append(slices.Clip(f.Now), f.Rows), f.Rows+1
		}
		directions[k] = func(v *tape.Node) *tape.Node {
			switch segment, i, ok := v.Variable(); {
			case cols.of(v) >= 0:
				return along(k, cols.of(v))
			case ok && segment == tape.State:
				return tape.Var(tape.State, (k+1)*dim+i)
			case ok && segment == tape.Input && moving && i == f.Now[0]:
				return tape.Var(tape.Input, f.Now[1+k])
			}
			return nil
		}
	}
	extend := func(roots []*tape.Node) []*tape.Node {
		return slices.Concat(roots, slices.Concat(derive(roots, directions...)...))
	}
	f.Tangents, f.Start, f.Slope, f.Maps = n, extend(f.Start), extend(f.Slope), slices.Clone(f.Maps)
	for i, m := range f.Maps {
		f.Maps[i] = extend(m)
	}
	if outputs {
		f.Output = extend(f.Output)
	}
	if moving {
		f.Own = extend(f.Own)
	}
	return &f
}

// withProbe returns f with one tangent in its state, for step control to watch.
// The tangent moves each watched column by an irregular part of its unit, so that
// no symmetry of a problem makes their sensitivities cancel. The units are further
// parameters. The other columns are weights, which have a direction of their own.
func withProbe(f *block.Flow, cols columns, watched []int) *block.Flow {
	probes := tape.SmoothProbes
	if f.Exacting() {
		probes = tape.Probes
	}
	return withTangents(*f, cols, 1, false, probes, func(_, c int) *tape.Node {
		if i, ok := slices.BinarySearch(watched, c); ok {
			return tape.Var(tape.Param, f.Params+i)
		}
		return tape.Const(1)
	})
}
