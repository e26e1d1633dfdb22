package vec

import "unsafe"

// A Linked is a program on rows of [Nodes] numbers whose segments stay where they are.
// Knowing every address halves the loads of an instruction, which bound its speed.
type Linked struct {
	program *Program
	memory  *Memory
	starts  [len(Memory{})]*float64 // of its segments
	code    []link                  // empty on the portable path
}

// A link is an instruction, laid out for the assembly code.
type link struct {
	handler  uintptr
	operands [3]*float64 // a, b and s
}

// Link ties l to a program and to the segments that m has now.
func (l *Linked) Link(p *Program, m *Memory) {
	var starts [len(m)]*float64
	for i, segment := range m {
		starts[i] = unsafe.SliceData(segment)
	}
	if p == l.program && m == l.memory && starts == l.starts {
		return
	}
	l.program, l.memory, l.starts, l.code = p, m, starts, l.code[:0]
	l.link()
}

// Run runs the program.
func (l *Linked) Run() { l.run() }
