package ode

import (
	"context"
	"math"
	"slices"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/sparse"
	"github.com/holode/holode/internal/vec"
)

// smallSystem is the most equations whose sparsity is not worth probing for.
const smallSystem = 8

// A patterned block knows the components that each of its slopes reads.
type patterned interface{ Pattern() [][]int32 }

// structure is what follows from the places of a Jacobian's entries.
type structure struct {
	pattern *sparse.Pattern // with the mass matrix's entries and the diagonal
	sums    []int32         // the rows that are left out; see sparse.Pattern.DropSums
	colors  *sparse.Coloring
	pencil  sparse.Pencil
	entries []float64 // a row of lanes each

	surveyed bool // the pattern is that of this solve
	certain  bool // it misses nothing, at any state
}

// survey looks for the Jacobian's entries, and reports whether it found new ones.
func (l *linearization) survey() bool {
	var found *sparse.Pattern
	var sums []int32
	var err error
	switch traced, ok := l.block.(patterned); {
	case l.certain:
		l.surveyed = true
		return false
	case ok:
		found = &sparse.Pattern{}
		for _, row := range traced.Pattern() {
			found.Index = append(found.Index, row...)
			found.EndRow()
		}
		found, sums = found.DropSums()
		l.certain = true
	case l.dim <= smallSystem:
		found, l.certain = sparse.Full(l.dim), true
	default:
		found, sums, err = l.probe()
	}
	changed := !l.failAll(err) && l.adopt(found, sums)
	l.certain = l.certain && l.err == nil
	return changed
}

// probe tries states that lie a little way off, so that no factor of zero hides an
// entry. They are nearer to zero where they can be, since a fraction may be at its
// upper bound of 1.
func (l *linearization) probe() (*sparse.Pattern, []int32, error) {
	base, moved := vec.Make(len(l.y)), vec.Make(len(l.y))
	for _, side := range []float64{-1, 1} {
		for i, v := range l.y {
			shift := side * 1e-4 * v
			if least := max(l.norm.tolerance(i/l.lanes, i%l.lanes, v), math.Abs(l.deltas[i])); math.Abs(v) <= 4*least {
				shift = math.Copysign(least, v)
			}
			base[i], moved[i] = v+shift*irregular(i), v+shift*(1+irregular(3*i+1))
		}
		if l.eval(0, base, l.other); finite.FirstNot(l.other) < 0 {
			break
		}
	}
	return sparse.Probe(l.context(), func(y, f []float64) { l.eval(0, y, f) }, base, moved, l.lanes)
}

// irregular returns a number between 1/2 and 1 that bears no relation to those for
// neighbouring i.
func irregular(i int) float64 {
	x := uint64(i+1) * 0x9e3779b97f4a7c15
	return 0.5 + float64((x^x>>32)*0x9e3779b97f4a7c15>>11)*0x1p-54
}

// missesEntries tests the Jacobian in one more direction. An entry that probing has
// missed, as on a branch that was not taken, would also spoil the rest of its group.
// A difference counts unless it is small beside the row of the matrix for the step h.
func (l *linearization) missesEntries(h float64) bool {
	y, f := l.work, l.scratch
	for i, v := range l.y {
		y[i] = v + l.deltas[i]*irregular(i)
	}
	l.evalRest(y, f, l.here())
	for row := range l.dim {
		for lane := range l.lanes {
			i := row*l.lanes + lane
			miss, size := f[i]-l.slope[i], l.inertia(row, lane)*math.Abs(l.deltas[i]/h)
			for e, to := l.pattern.Span(row); e < to; e++ {
				j := int(l.pattern.Index[e])*l.lanes + lane
				term := l.entries[e*l.lanes+lane] * (y[j] - l.y[j])
				miss, size = miss-term, size+math.Abs(term)
			}
			if miss = math.Abs(miss) - size/1000; miss > 0 && miss > 100*l.rounding(l.entries, row, lane) && l.members.errs[lane] == nil {
				return true
			}
		}
	}
	return false
}

// adopt adds entries to those that this solve has found, and reports whether that
// changes the pattern.
func (l *linearization) adopt(found *sparse.Pattern, sums []int32) bool {
	mass := l.mass
	if mass == nil {
		mass = identity(l.dim)
	}
	found = found.Union(mass.pattern)
	if l.surveyed {
		found = found.Union(l.pattern)
	}
	l.surveyed = true
	if l.pencil != nil && found.Equal(l.pattern) && slices.Equal(sums, l.sums) {
		return false
	}
	l.pattern, l.sums, l.entries = found, sums, nil
	var err error
	l.pencil, err = sparse.NewPencil(l.context(), found, mass.on(found), l.lanes, l.mass != nil)
	if err == nil {
		l.colors, err = found.Color(l.context(), l.dim)
	}
	if l.failAll(err) {
		l.pencil = nil
		return false
	}
	l.entries = vec.Make(len(found.Index) * l.lanes)
	return true
}

func (s *Stepper) context() context.Context {
	if s.ctx == nil {
		return context.Background()
	}
	return s.ctx
}

// failAll ends the solve after an error of package sparse, and reports whether
// there was one.
func (l *linearization) failAll(err error) bool {
	if err != nil && !l.cancelled() {
		l.failRest(errorAt(l.t, ErrInput, "the %d equations are so closely coupled that Radau's factors would have over %d entries",
			l.dim, sparse.MaxEntries/l.lanes))
	}
	return err != nil
}
