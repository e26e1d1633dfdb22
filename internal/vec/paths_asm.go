//go:build amd64 || arm64

package vec

import (
	"runtime"
	"unsafe"
)

// x86 keeps the names of AVX-512 out of other builds.
const x86 = runtime.GOARCH == "amd64"

// The assembly code checks no bounds, so the last elements are indexed here.

func combine(dst, base []float64, h float64, coef, rows []float64, stride int) {
	if active == portable || len(dst) == 0 || len(coef) == 0 {
		combineGo(dst, base, h, coef, rows, stride)
		return
	}
	_ = rows[(len(coef)-1)*stride:][len(dst)-1]
	if base != nil {
		_ = base[len(dst)-1]
	}
	if x86 && active == avx512 {
		combineAVX512(&dst[0], unsafe.SliceData(base), &coef[0], &rows[0], len(dst), len(coef), stride, h)
	} else {
		combineBasic(&dst[0], unsafe.SliceData(base), &coef[0], &rows[0], len(dst), len(coef), stride, h)
	}
}

func squaredErrors(dst, e, low []float64, share float64, y0, y1, atol, rtol []float64) float64 {
	n, width := len(atol), len(dst)
	if active == portable || n == 0 || width != Width(width) {
		return squaredErrorsGo(dst, e, low, share, y0, y1, atol, rtol)
	}
	last := n*width - 1
	_, _, _, _, _ = e[last], low[last], y0[last], y1[last], rtol[n-1]
	switch {
	case width == 1:
		return squaredErrorsOne(&dst[0], &e[0], &low[0], &y0[0], &y1[0], &atol[0], &rtol[0], n, width, share)
	case x86 && active == avx512:
		return squaredErrorsAVX512(&dst[0], &e[0], &low[0], &y0[0], &y1[0], &atol[0], &rtol[0], n, width, share)
	}
	return squaredErrorsBasic(&dst[0], &e[0], &low[0], &y0[0], &y1[0], &atol[0], &rtol[0], n, width, share)
}

// largest is Largest for the values that fill whole registers.
func largest(values []float64) (peak float64, rest []float64) {
	switch n := len(values) &^ 15; {
	case active == portable || n == 0:
		return 0, values
	case x86 && active == avx512:
		return largestAVX512(&values[0], n), values[n:]
	default:
		return largestBasic(&values[0], n), values[n:]
	}
}

// A machine is a jump table, which the assembly code fills in.
type machine [resume + 1]uintptr

var machineOne, machineBasicx8, machineBasicx16, machineBasicx24, machineBasic, machineBasicLinked machine

func (p *Program) run(m *Memory, width int) {
	code, width := p.listing(width)
	if active == portable || len(code) == 0 {
		runGo(code, m, width)
		return
	}
	machine := machines[active][uint(width)/8]
	if stop := runOn(&code[0], m, machine); code[stop].op != end {
		finish(code[stop:], m, width, machine)
	}
}

// finish takes up code whose first instruction the machine has left to Go.
func finish(code []instruction, m *Memory, width int, machine *machine) {
	for code[0].op != end {
		code[0].mend(m, width)
		code = code[1+runOn(&code[1], m, machine):]
	}
}

// runStages returns how many stages it has taken. It stops after one that needs Go.
func (p *Program) runStages(m *Memory, width int, s *Stages) int {
	if active == portable || len(s.A) == 0 {
		return 0
	}
	code, width := p.listing(width)
	machine := machines[active][uint(width)/8]
	s.place(0)
	var rest, stop int
	if x86 && active == avx512 {
		rest, stop = stagesAVX512(s, &s.A[0], len(s.A), &code[0], m, machine)
	} else {
		rest, stop = stagesBasic(s, &s.A[0], len(s.A), &code[0], m, machine)
	}
	if code[stop].op != end {
		s.place(len(s.A) - rest - 1) // the assembly code has left the lengths as they were
		finish(code[stop:], m, width, machine)
	}
	return len(s.A) - rest
}

func (l *Linked) link() {
	if active == portable {
		return
	}
	for _, in := range l.program.code {
		linked := link{handler: linkedMachines[active][in.op]}
		for i, index := range in.index {
			if segment := l.memory[in.segment[i]/sliceWords]; int(index) < len(segment) {
				linked.operands[i] = &segment[index]
			}
		}
		l.code = append(l.code, linked)
	}
}

func (l *Linked) run() {
	if len(l.code) == 0 {
		l.program.Run(l.memory, Nodes)
		return
	}
	for at := runLinked(&l.code[0]); at < len(l.code)-1; at += 1 + runLinked(&l.code[at+1]) {
		l.program.code[at].mend(l.memory, Nodes)
	}
}

func collocate(c *Collocation, weights []float64) float64 {
	n := len(c.Base)
	if active == portable || n == 0 {
		return collocateGo(c, weights)
	}
	_, _ = c.Dst[n*Nodes-1], c.Src[n*Nodes-1]
	if weights != nil {
		_ = weights[n-1]
	}
	switch w := unsafe.SliceData(weights); {
	case x86 && active == avx512:
		return collocateAVX512(c, w, 0, n)
	case c.Late == 0:
		return collocateBasic(c, w, 0, n)
	default: // narrower registers go through all the rows once for each part of a row
		return max(collocateBasic(c, w, 0, n-c.Late), collocateBasic(c, w, n-c.Late, n))
	}
}

func multiply(p *Product) {
	switch active {
	case portable:
		multiplyGo(p)
	case basic:
		tile(p, basicLanes)
	default:
		tile(p, 8)
	}
}

func multiplyPanel(t *panel) {
	if x86 && active == avx512 {
		multiplyAVX512(t)
	} else {
		multiplyBasic(t)
	}
}

func eliminate(m, sums []float64, pivot, next int) {
	_, _ = sums[pivot], sums[next]
	switch rows := int(uint32(len(m)) / uint32(len(sums))); {
	case active == portable:
		eliminateGo(m, sums, pivot, next)
	case x86 && active == avx512:
		eliminateAVX512(&m[0], &sums[0], rows, len(sums), pivot, next)
	default:
		eliminateBasic(&m[0], &sums[0], rows, len(sums), pivot, next)
	}
}

// runOn returns the number of instructions that it finished, and so does runLinked.
//
//go:noescape
func runOn(code *instruction, m *Memory, machine *machine) int

//go:noescape
func runLinked(code *link) int

//go:noescape
func combineBasic(dst, base, coef, rows *float64, n, terms, stride int, h float64)

//go:noescape
func combineAVX512(dst, base, coef, rows *float64, n, terms, stride int, h float64)

//go:noescape
func stagesBasic(s *Stages, a *[]float64, left int, code *instruction, m *Memory, machine *machine) (rest, stop int)

//go:noescape
func stagesAVX512(s *Stages, a *[]float64, left int, code *instruction, m *Memory, machine *machine) (rest, stop int)

//go:noescape
func squaredErrorsOne(dst, e, low, y0, y1, atol, rtol *float64, components, width int, share float64) float64

//go:noescape
func squaredErrorsBasic(dst, e, low, y0, y1, atol, rtol *float64, components, width int, share float64) float64

//go:noescape
func squaredErrorsAVX512(dst, e, low, y0, y1, atol, rtol *float64, components, width int, share float64) float64

//go:noescape
func largestBasic(values *float64, n int) float64

//go:noescape
func largestAVX512(values *float64, n int) float64

//go:noescape
func collocateBasic(c *Collocation, weights *float64, from, to int) float64

//go:noescape
func collocateAVX512(c *Collocation, weights *float64, from, to int) float64

//go:noescape
func multiplyBasic(t *panel)

//go:noescape
func multiplyAVX512(t *panel)

//go:noescape
func eliminateBasic(m, sums *float64, rows, width, pivot, next int)

//go:noescape
func eliminateAVX512(m, sums *float64, rows, width, pivot, next int)
