//go:build !amd64 && !arm64

package vec

const basicName = ""

var active = portable

func combine(dst, base []float64, h float64, coef, rows []float64, stride int) {
	combineGo(dst, base, h, coef, rows, stride)
}

func squaredErrors(dst, e, low []float64, share float64, y0, y1, atol, rtol []float64) float64 {
	return squaredErrorsGo(dst, e, low, share, y0, y1, atol, rtol)
}

func largest(values []float64) (peak float64, rest []float64) { return 0, values }

func (p *Program) run(m *Memory, width int) {
	code, width := p.listing(width)
	runGo(code, m, width)
}

func (*Program) runStages(*Memory, int, *Stages) int { return 0 }

func (*Linked) link() {}

func (l *Linked) run() { l.program.Run(l.memory, Nodes) }

func multiply(p *Product) { multiplyGo(p) }

func transposeBlocks(_, _ Matrix, _, _ int) (rows, columns int) { return 0, 0 }

func collocate(c *Collocation, weights []float64) float64 { return collocateGo(c, weights) }

func eliminate(m, sums []float64, pivot, next int) { eliminateGo(m, sums, pivot, next) }
