package vec

import "slices"

// An Op is an operation on the accumulator, a row that lives in registers.
// Its operands are a scalar s and the rows a and b.
type Op uint8

// The operations.
const (
	end      Op = 2 * iota
	SetS        // acc = s
	SetSA       // acc = s·a
	SetSAB      // acc = s·a·b
	SetA        // acc = a
	SetAB       // acc = a·b
	SetAS       // acc = a + s
	AddA        // acc += a
	AddAB       // acc += a·b
	MulSAddA    // acc = acc·s + a
	AddS        // acc += s
	AddSA       // acc += s·a
	AddSAB      // acc += s·a·b
	MulS        // acc *= s
	MulA        // acc *= a
	MulSA       // acc = acc·a·s
	MulAddS     // acc = acc·a + s
	Squared     // acc *= acc
	DivA        // acc /= a
	SOver       // acc = s/acc

	// Append puts these for SetSAB and AddSAB where a is b, to save a load.
	setSAA
	addSAA

	Sqrt    // acc = √acc
	MaxS    // acc = max(acc, s), where s is not NaN
	MinS    // acc = min(acc, s), where s is not NaN
	MaxA    // acc = max(acc, a)
	Shift52 // shift the bits of acc left by 52, from mantissa to exponent
	AndS    // keep the bits of acc that s has
	XorA    // flip the bits of acc that a has
	Select  // acc = a where acc > 0, and b elsewhere
	Gate    // acc = 0 where a is 0
	Exp     // acc = exp acc
	Expm1   // acc = exp acc − 1
	Tanh    // acc = tanh acc
	Log     // acc = b = ln a, where b is not a
	Sin     // acc = b = sin a, likewise
	SinCos  // acc = b = sin a and s = cos a, where s is a row and all three differ
	Store   // a = acc

	// Append puts this after Log, Sin and SinCos. The assembly code skips it unless it
	// had to stop for Go to mend b.
	resume // acc = b

	// Append adds this to an operation before Sqrt that a Store follows. The assembly
	// code then does both.
	storing = 1
)

// Memory is what a program reads and writes: a few slices, or segments.
type Memory [12][]float64

// A Ref is the place of a scalar, or the start of a row, in a [Memory].
type Ref struct{ Segment, Index int }

// An instruction is laid out for the assembly code.
type instruction struct {
	op      Op
	segment [3]uint8  // of a, b and s, in words from the start of a Memory
	index   [3]uint32 // of a, b and s within their segments
}

const sliceWords = 3

// A Program is a list of operations. The zero value is empty. A finished
// program is safe for concurrent use.
type Program struct {
	code   []instruction // closed by end
	halves []instruction // the same for one half of a Double row, then for the other
}

// Append adds an operation. The operands that it lacks are ignored.
func (p *Program) Append(op Op, s, a, b Ref) {
	in := instruction{op: op}
	if op == SetSAB && a == b {
		in.op = setSAA
	} else if op == AddSAB && a == b {
		in.op = addSAA
	}
	for i, r := range [3]Ref{a, b, s} {
		in.segment[i], in.index[i] = uint8(r.Segment*sliceWords), uint32(r.Index)
	}
	p.code = p.code[:max(len(p.code)-1, 0)]
	if last := len(p.code) - 1; op == Store && last >= 0 && p.code[last].op < Sqrt {
		p.code[last].op |= storing
	}
	p.code = append(p.code, in)
	if op == Log || op == Sin || op == SinCos {
		in.op = resume
		p.code = append(p.code, in)
	}
	p.code = append(p.code, instruction{op: end})
}

// Packed returns p for rows that lie width numbers apart instead of [Lanes], but for
// those in the given segments.
func (p Program) Packed(width int, except ...int) Program {
	if width == Lanes {
		return p
	}
	moved := func(offset uint32) []instruction {
		code := slices.Clone(p.code)
		for i := range code {
			in := &code[i]
			for j, index := range in.index {
				if (j < 2 || in.op == SinCos) && !slices.Contains(except, int(in.segment[j]/sliceWords)) {
					in.index[j] = index/Lanes*uint32(width) + offset
				}
			}
		}
		return code
	}
	packed := Program{code: moved(0)}
	if width == Double && len(p.code) > 0 {
		packed.halves = slices.Concat(packed.code[:len(p.code)-1], moved(Lanes))
	}
	return packed
}

// Run runs the program on the first lanes of the rows of m, as many as a result
// of [Width], and for [Double] only once it is packed. The segments must hold every
// operand; only the portable path checks that they do.
func (p *Program) Run(m *Memory, width int) { p.run(m, width) }

// listing returns the code for the path in use, and the width that it runs at.
func (p *Program) listing(width int) ([]instruction, int) {
	if width == Double && active != avx512 {
		return p.halves, Lanes
	}
	return p.code, width
}
