package sparse

import (
	"context"
	"slices"

	"github.com/holode/holode/internal/vec"
)

// The segments of a vectorPencil's memory.
const (
	scalars = iota
	entries // of the Jacobian
	vectors // the rows to solve for
	stored  // the factors
	scratch
)

// The scalars. The entries of M follow them, each times a, Re b and Im b.
const (
	plusOne = iota
	minusOne
	zero
	shifts
)

// A vectorPencil does what a scalarPencil does, for all lanes at once, as two
// programs of the vector machine. Its pivots lie on the diagonal.
type vectorPencil struct {
	factor, solve vec.Program
	memory        vec.Memory
	lanes         int
	mass          []float64 // the entries that are not zero
}

// A place holds the rows of a pair: x, Re z and Im z.
type place [3]vec.Ref

func row(segment, i int) vec.Ref { return vec.Ref{Segment: segment, Index: i * vec.Lanes} }
func scalar(i int) vec.Ref       { return vec.Ref{Segment: scalars, Index: i} }

func placeAt(segment, i, stride int) place {
	return place{row(segment, i), row(segment, i+stride), row(segment, i+2*stride)}
}

// An assembler writes the arithmetic of pairs.
type assembler struct {
	vec.Program
	*plan
}

func (a *assembler) inverse(k int) place { return placeAt(stored, 3*k, 1) }
func (a *assembler) below(e int) place   { return a.inverse(len(a.turns) + e) }
func (a *assembler) above(e int) place   { return a.below(len(a.lower.Index) + e) }
func (a *assembler) work(k int) place    { return placeAt(scratch, 3*k, 1) }

func (a *assembler) store(to vec.Ref) { a.Append(vec.Store, vec.Ref{}, to, vec.Ref{}) }

// product applies op with one part of ±p·q. The sign is plusOne or minusOne.
func (a *assembler) product(op vec.Op, part, sign int, p, q place) {
	switch part {
	case 0:
		a.Append(op, scalar(sign), p[0], q[0])
	case 1:
		a.Append(op, scalar(sign), p[1], q[1])
		a.Append(vec.AddSAB, scalar(plusOne+minusOne-sign), p[2], q[2])
	case 2:
		a.Append(op, scalar(sign), p[1], q[2])
		a.Append(vec.AddSAB, scalar(sign), p[2], q[1])
	}
}

func newVectorPencil(p *plan, mass []float64, lanes int) *vectorPencil {
	v := &vectorPencil{lanes: lanes}
	factor, solve := assembler{plan: p}, assembler{plan: p}
	for block := range p.blocks.Rows() {
		first, end := p.blocks.Span(block)
		for k := first; k < end; k++ {
			v.load(&factor, k, mass)
			factor.eliminate(k, first)
		}
		solve.substitute(first, end)
	}
	v.factor, v.solve = factor.Packed(lanes), solve.Packed(lanes)
	n := len(p.turns)
	v.memory[scalars] = append([]float64{plusOne: 1, minusOne: -1, zero: 0}, make([]float64, 3*len(v.mass))...)
	v.memory[stored] = vec.Make(3 * (n + len(p.lower.Index) + len(p.upper.Index)) * lanes)
	v.memory[scratch] = vec.Make(3 * (n + 1) * lanes)
	return v
}

// load writes the code that puts turn k's row of the matrices in work.
func (v *vectorPencil) load(a *assembler, k int, mass []float64) {
	a.Append(vec.SetS, scalar(zero), vec.Ref{}, vec.Ref{})
	for _, turn := range slices.Concat(a.lower.Row(k), a.upper.Row(k)) {
		for _, r := range a.work(int(turn)) {
			a.store(r)
		}
	}
	for e, to := a.matrix.Span(int(a.blocks.Index[k])); e < to; e++ {
		for part, r := range a.work(int(a.turns[a.matrix.Index[e]])) {
			shift := scalar(zero)
			if mass[e] != 0 {
				shift = scalar(shifts + 3*len(v.mass) + part)
			}
			if a.Append(vec.SetS, shift, vec.Ref{}, vec.Ref{}); part < 2 {
				a.Append(vec.AddSA, scalar(minusOne), row(entries, e), vec.Ref{})
			}
			a.store(r)
		}
		if mass[e] != 0 {
			v.mass = append(v.mass, mass[e])
		}
	}
}

// eliminate turns the row in work into turn k's rows of the factors.
func (a *assembler) eliminate(k, first int) {
	for _, turn := range a.lower.Row(k) {
		for e, to := a.upper.Span(int(turn)); e < to && int(turn) >= first; e++ {
			for part, r := range a.work(int(a.upper.Index[e])) {
				a.Append(vec.SetSA, scalar(plusOne), r, vec.Ref{})
				a.product(vec.AddSAB, part, minusOne, a.work(int(turn)), a.above(e))
				a.store(r)
			}
		}
	}
	a.invert(a.inverse(k), a.work(k))
	collect := func(p *Pattern, dst func(int) place) {
		for e, to := p.Span(k); e < to; e++ {
			for part, r := range dst(e) {
				a.product(vec.SetSAB, part, plusOne, a.inverse(k), a.work(int(p.Index[e])))
				a.store(r)
			}
		}
	}
	collect(a.lower, a.below)
	collect(a.upper, a.above)
}

// invert follows [pair.inverse], always in units of x.
func (a *assembler) invert(dst, p place) {
	var none vec.Ref
	one, t := scalar(plusOne), a.work(len(a.turns))
	a.Append(vec.SetS, one, none, none)
	a.Append(vec.DivA, none, p[0], none)
	a.store(dst[0])
	for part := 1; part < 3; part++ {
		a.Append(vec.SetSAB, one, p[part], dst[0])
		a.store(t[part])
	}
	a.Append(vec.MulA, none, t[2], none)
	a.Append(vec.AddSAB, one, t[1], t[1])
	a.store(t[0])
	a.Append(vec.SetSA, one, dst[0], none)
	a.Append(vec.DivA, none, t[0], none)
	a.store(t[0])
	a.Append(vec.MulA, none, t[1], none)
	a.store(dst[1])
	a.Append(vec.SetSAB, scalar(minusOne), t[0], t[2])
	a.store(dst[2])
}

// substitute solves a block: forward into work, then back into the vectors.
func (a *assembler) substitute(first, end int) {
	vector := func(k int) place { return placeAt(vectors, int(a.columns[k]), len(a.turns)) }
	for k := first; k < end; k++ {
		for part, r := range a.work(k) {
			a.product(vec.SetSAB, part, plusOne, a.inverse(k), vector(k))
			for e, to := a.lower.Span(k); e < to; e++ {
				known := a.work
				if int(a.lower.Index[e]) < first {
					known = vector
				}
				a.product(vec.AddSAB, part, minusOne, a.below(e), known(int(a.lower.Index[e])))
			}
			a.store(r)
		}
	}
	for k := end - 1; k >= first; k-- {
		for part, r := range vector(k) {
			a.Append(vec.SetSA, scalar(plusOne), a.work(k)[part], vec.Ref{})
			for e, to := a.upper.Span(k); e < to; e++ {
				a.product(vec.AddSAB, part, minusOne, a.above(e), vector(int(a.upper.Index[e])))
			}
			a.store(r)
		}
	}
}

func (v *vectorPencil) Reset() {}

func (v *vectorPencil) Factor(_ context.Context, a float64, b complex128, jacobian, _ []float64) (bool, error) {
	for i, m := range v.mass {
		s := v.memory[scalars][shifts+3*i:]
		s[0], s[1], s[2] = a*m, real(b)*m, imag(b)*m
	}
	v.memory[entries] = jacobian
	v.factor.Run(&v.memory, v.lanes)
	return false, nil
}

func (v *vectorPencil) Solve(rows []float64) {
	v.memory[vectors] = rows
	v.solve.Run(&v.memory, v.lanes)
}
