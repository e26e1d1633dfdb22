package holo

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/lsq"
	"github.com/holode/holode/internal/vec"
)

// panelNodes is the number of points that stand in for a panel's rows. Two
// panels fill one block of the batch solver.
const panelNodes = vec.Lanes / 2

// A panel is a run of rows, by rising x, whose predictions are interpolated
// from Chebyshev nodes. Its weighted residuals are then a linear map of the
// values at the nodes, and one QR factorisation brings them down to as many
// numbers as there are nodes.
type panel struct {
	rows      []int
	mid, half float64
	depth     int // the number of splits that made it
	columns   []reduction
}

// A reduction turns a column's predictions v at the nodes into the residuals
// weights·(v − offset) − target.
type reduction struct {
	weights []float64 // panelNodes for each residual
	target  []float64
	offset  float64
	rest    float64 // the χ² that no interpolant can remove
}

// chebyshevTransform takes values at the nodes to Chebyshev coefficients.
var chebyshevTransform = func() (t [panelNodes * panelNodes]float64) {
	for k := range panelNodes {
		for j := range panelNodes {
			// Reducing the angle first keeps the cosine exact to rounding.
			angle := k * (2*j + 1) % (4 * panelNodes)
			t[k*panelNodes+j] = math.Cos(math.Pi*float64(min(angle, 4*panelNodes-angle))/(2*panelNodes)) * float64(min(k+1, 2)) / panelNodes
		}
	}
	return t
}()

// chebyshev sets dst[k*stride] to scale·Tₖ(t) for k < n.
func chebyshev(dst []float64, n, stride int, t, scale float64) {
	value, next := scale, scale*t
	for k := range n {
		dst[k*stride] = value
		value, next = next, 2*t*next-value
	}
}

func newPanel(s *dataset, rows []int, depth int) *panel {
	lo, hi := s.X[rows[0]], s.X[rows[len(rows)-1]]
	p := &panel{rows: rows, mid: (lo + hi) / 2, half: (hi - lo) / 2, depth: depth}
	for c, column := range s.Columns {
		p.columns = append(p.columns, p.reduce(s.X, column, s.noise[c].sigma))
	}
	return p
}

// local maps x to [−1, 1].
func (p *panel) local(x float64) float64 {
	if p.half == 0 {
		return 0
	}
	return (x - p.mid) / p.half
}

func (p *panel) appendNodes(x []float64) []float64 {
	for j := range panelNodes {
		x = append(x, p.mid+p.half*chebyshevTransform[panelNodes+j]*(panelNodes/2))
	}
	return x
}

func (p *panel) reduce(x []float64, c Column, sigma []float64) reduction {
	const n, blockRows = panelNodes, 128
	y := c.Values
	rows := slices.DeleteFunc(slices.Clone(p.rows), func(i int) bool { return math.IsNaN(y[i]) })
	if len(rows) == 0 {
		return reduction{}
	}
	middle := rows[len(rows)/2]
	r := reduction{offset: y[middle] * c.factor(x[middle])}
	block := make([]float64, (n+1)*blockRows)
	triangle := lsq.New(n + 1)
	for part := range slices.Chunk(rows, blockRows) {
		m := len(part)
		for j, i := range part {
			factor := c.factor(x[i])
			chebyshev(block[j:], n, m, p.local(x[i]), 1/(factor*sigma[i]))
			block[n*m+j] = (y[i] - r.offset/factor) / sigma[i]
		}
		triangle.Fold(block[:(n+1)*m])
	}
	kept := min(n, len(rows))
	r.weights = make([]float64, kept*n)
	for k := range kept {
		vec.Combine(r.weights[k*n:][:n], nil, 1, triangle.R[k*(n+1):][:n], chebyshevTransform[:], n)
		r.target = append(r.target, triangle.At(k, n))
	}
	r.rest = triangle.At(n, n) * triangle.At(n, n)
	return r
}

// series returns the Chebyshev coefficients of the values v[j*stride] at the nodes.
func series(v []float64, stride int) []float64 {
	centred, coef := make([]float64, panelNodes), make([]float64, panelNodes)
	for j := range centred {
		centred[j] = v[j*stride] - v[0]
	}
	for k := range coef {
		coef[k] = floats.Dot(chebyshevTransform[k*panelNodes:][:panelNodes], centred)
	}
	coef[0] += v[0]
	return coef
}

// resolves reports whether the interpolants of the predictions v, which are
// stored node by node, have a relative error within tol.
func (p *panel) resolves(v []float64, tol float64) bool {
	const (
		maxDepth = 12
		noisy    = 1e-10 // the most that rounding leaves in a long solve
	)
	size := floats.Norm(v, math.Inf(1))
	for c, r := range p.columns {
		size := max(size, math.Abs(r.offset)) // a first guess may predict nothing but rounding
		coef := series(v[c:], len(p.columns))
		tail, earlier := rms(coef[panelNodes-3:]), rms(coef[panelNodes-9:panelNodes-6])
		// A series that has levelled off on rounding gains nothing from a split.
		level := tail < noisy*size && tail > earlier/10
		if r.target != nil && p.depth < maxDepth && !level && tail > max(tol, 2*rounding)*size {
			return false
		}
	}
	return true
}

// halves returns the rows on either side of the middle.
func (p *panel) halves(x []float64) [2][]int {
	k := sort.Search(len(p.rows), func(k int) bool { return x[p.rows[k]] > p.mid })
	return [2][]int{p.rows[:k], p.rows[k:]}
}

// interpolate sets dst at the panel's rows from the values v[j*stride] at the nodes.
func (p *panel) interpolate(dst, x, v []float64, stride int) {
	coef := series(v, stride)
	for _, i := range p.rows {
		t := p.local(x[i])
		var b1, b2 float64 // Clenshaw's recurrence
		for k := panelNodes - 1; k > 0; k-- {
			b1, b2 = coef[k]-b2+2*t*b1, b1
		}
		dst[i] = coef[0] + (t*b1 - b2)
	}
}
