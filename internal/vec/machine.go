package vec

import (
	"math"
	"slices"
)

// An Op is an operation on the accumulator, a row that lives in registers.
// Its operands are a scalar s and the rows a and b.
type Op uint8

// The order is that of the jump table in kernels_amd64.h.
const (
	end     Op = iota
	SetS       // acc = s
	SetSA      // acc = s·a
	SetSAB     // acc = s·a·b
	AddS       // acc += s
	AddSA      // acc += s·a
	AddSAB     // acc += s·a·b
	MulS       // acc *= s
	MulA       // acc *= a
	MulAddS    // acc = acc·a + s
	DivA       // acc /= a
	Sqrt       // acc = √acc
	MaxS       // acc = max(acc, s), where s is not NaN
	MinS       // acc = min(acc, s), where s is not NaN
	MaxA       // acc = max(acc, a)
	Shift52    // shift the bits of acc left by 52, from mantissa to exponent
	Store      // a = acc

	// Append puts these for SetSAB and AddSAB where a is b, to save a load.
	setSAA
	addSAA
)

// Memory is what a program reads and writes: a few slices, or segments.
type Memory [10][]float64

// A Ref is the place of a scalar, or the start of a row, in a [Memory].
type Ref struct{ Segment, Index int }

// An instruction is laid out for the assembly code.
type instruction struct {
	op      Op
	segment [3]uint8  // of s, a and b, in bytes from the start of a Memory
	index   [3]uint32 // of s, a and b within their segments
}

const sliceBytes = 24 // on amd64

// A Program is a list of operations. The zero value is empty. A finished
// program is safe for concurrent use.
type Program struct {
	code []instruction // closed by end
	ends []Ref         // the last place used in each segment that is used
}

// Append adds an operation. The operands that it lacks are ignored.
func (p *Program) Append(op Op, s, a, b Ref) {
	var widths [3]int
	switch op {
	case SetS, AddS, MulS, MaxS, MinS:
		widths = [3]int{1, 0, 0}
	case SetSA, AddSA, MulAddS:
		widths = [3]int{1, Lanes, 0}
	case SetSAB, AddSAB:
		widths = [3]int{1, Lanes, Lanes}
	case MulA, DivA, MaxA, Store:
		widths = [3]int{0, Lanes, 0}
	}
	in := instruction{op: op}
	if op == SetSAB && a == b {
		in.op = setSAA
	} else if op == AddSAB && a == b {
		in.op = addSAA
	}
	for i, r := range [3]Ref{s, a, b} {
		if widths[i] > 0 {
			in.segment[i], in.index[i] = uint8(r.Segment*sliceBytes), uint32(r.Index)
			p.reach(r.Segment, int(in.index[i])+widths[i]-1)
		}
	}
	p.code = append(p.code[:p.Len()], in, instruction{op: end})
}

func (p *Program) reach(segment, index int) {
	i := slices.IndexFunc(p.ends, func(r Ref) bool { return r.Segment == segment })
	if i < 0 {
		i, p.ends = len(p.ends), append(p.ends, Ref{Segment: segment})
	}
	p.ends[i].Index = max(p.ends[i].Index, index)
}

// Len returns the number of operations.
func (p *Program) Len() int { return max(len(p.code)-1, 0) }

// Run runs the program on m. It panics if a segment is too short.
func (p *Program) Run(m *Memory) {
	for _, last := range p.ends {
		if uint(last.Index) >= uint(len(m[last.Segment])) {
			panic("vec: segment too short")
		}
	}
	if len(p.code) > 0 {
		run(p.code, m)
	}
}

func runGo(code []instruction, m *Memory) {
	var acc, none [Lanes]float64
	for _, in := range code {
		var s float64
		a, b := &none, &none
		if v := m[in.segment[0]/sliceBytes][in.index[0]:]; len(v) > 0 {
			s = v[0]
		}
		if v := m[in.segment[1]/sliceBytes][in.index[1]:]; len(v) >= Lanes {
			a = (*[Lanes]float64)(v)
		}
		if v := m[in.segment[2]/sliceBytes][in.index[2]:]; len(v) >= Lanes {
			b = (*[Lanes]float64)(v)
		}
		apply(in.op, &acc, s, a, b)
	}
}

func apply(op Op, acc *[Lanes]float64, s float64, a, b *[Lanes]float64) {
	switch op {
	case SetS:
		for i := range acc {
			acc[i] = s
		}
	case SetSA:
		for i := range acc {
			acc[i] = s * a[i]
		}
	case SetSAB, setSAA:
		for i := range acc {
			acc[i] = s * a[i] * b[i]
		}
	case AddS:
		for i := range acc {
			acc[i] += s
		}
	case AddSA:
		for i := range acc {
			acc[i] += s * a[i]
		}
	case AddSAB, addSAA:
		for i := range acc {
			acc[i] += s * a[i] * b[i]
		}
	case MulS:
		for i := range acc {
			acc[i] *= s
		}
	case MulA:
		for i := range acc {
			acc[i] *= a[i]
		}
	case MulAddS:
		for i := range acc {
			acc[i] = acc[i]*a[i] + s
		}
	case DivA:
		for i := range acc {
			acc[i] /= a[i]
		}
	case Sqrt:
		for i := range acc {
			acc[i] = math.Sqrt(acc[i])
		}
	case MaxS:
		for i := range acc {
			acc[i] = max(acc[i], s)
		}
	case MinS:
		for i := range acc {
			acc[i] = min(acc[i], s)
		}
	case MaxA:
		for i := range acc {
			acc[i] = max(acc[i], a[i])
		}
	case Shift52:
		for i := range acc {
			acc[i] = math.Float64frombits(math.Float64bits(acc[i]) << 52)
		}
	case Store:
		*a = *acc
	}
}
