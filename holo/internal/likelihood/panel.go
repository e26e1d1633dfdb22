package likelihood

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/lsq"
	"github.com/holode/holode/internal/parallel"
	"github.com/holode/holode/internal/vec"
)

// nodes is the number of points that stand in for a panel's rows. Two panels fill
// one block of the batch solver.
const nodes = 24

// A panel is a run of rows in one series. If there are many, and they are analytic,
// their predictions are interpolated from Chebyshev nodes. The residuals are then
// a linear map of the values at the nodes, and one QR factorisation brings them down
// to as many numbers as there are nodes.
type panel struct {
	lo, hi, depth int // the last is the number of splits that made it
	span          interval
	interpolated  bool
	points        []float64
	residuals     [][]residual // by measured column
	rest          float64      // the χ² that no interpolant can remove
}

// A residual is weights·(v − centre) − target, for a column's predictions v at the
// panel's points from first on.
type residual struct {
	first          int
	weights        []float64
	centre, target float64
}

type interval struct{ mid, half float64 }

func between(lo, hi float64) interval { return interval{(lo + hi) / 2, max((hi-lo)/2, 0x1p-1022)} }

// share returns x as a number from −1 to 1.
func (v interval) share(x float64) float64 { return (x - v.mid) / v.half }

// chebyshev sets dst[k] to scale·Tₖ(x) on the interval, and returns it.
func (v interval) chebyshev(dst []float64, x, scale float64) []float64 {
	t := v.share(x)
	value, next := scale, scale*t
	for k := range dst {
		dst[k] = value
		value, next = next, 2*t*next-value
	}
	return dst
}

// sum sets dst[i] to the Chebyshev series at x[i], by Clenshaw's recurrence. It takes
// four at a time, since each step of one has to wait for the last.
func (v interval) sum(dst, x, coef []float64) {
	for i, last := 0, len(x)-1; i <= last; i += 4 {
		j, k, l := min(i+1, last), min(i+2, last), min(i+3, last)
		t0, t1, t2, t3 := 2*v.share(x[i]), 2*v.share(x[j]), 2*v.share(x[k]), 2*v.share(x[l])
		var a0, a1, a2, a3, b0, b1, b2, b3 float64
		for _, c := range slices.Backward(coef[1:]) {
			a0, a1, a2, a3, b0, b1, b2, b3 = c-b0+t0*a0, c-b1+t1*a1, c-b2+t2*a2, c-b3+t3*a3, a0, a1, a2, a3
		}
		dst[i], dst[j], dst[k], dst[l] = t0*a0/2-b0+coef[0], t1*a1/2-b1+coef[0], t2*a2/2-b2+coef[0], t3*a3/2-b3+coef[0]
	}
}

// transform takes values at the nodes to Chebyshev coefficients.
var transform = func() (t [nodes * nodes]float64) {
	for i := range t {
		k, j := i/nodes, i%nodes
		angle := k * (2*j + 1) % (4 * nodes) // reduced, to keep the cosine exact to rounding
		t[i] = math.Cos(math.Pi*float64(min(angle, 4*nodes-angle))/(2*nodes)) * float64(min(k+1, 2)) / nodes
	}
	return t
}()

// verbatim reports whether the predictions have to be those of the table's own rows.
func (d *Data) verbatim() bool { return !d.Analytic && d.Sampling == "" }

// place returns the point of a row in a panel that is not interpolated.
func (d *Data) place(p *panel, row int) int {
	if d.verbatim() {
		return d.Origin[row]
	}
	return row - p.lo
}

func (d *Data) newPanel(lo, hi, depth int) *panel {
	p := &panel{lo: lo, hi: hi, depth: depth, span: between(d.along[lo], d.along[hi-1]), interpolated: d.Analytic && d.modes == nil && hi-lo > nodes}
	for j := 0; p.interpolated && j < nodes; j++ {
		p.points = append(p.points, d.point(d.Origin[lo])...)
		p.points[j*d.Inputs+d.input] = p.span.mid + p.span.half*transform[nodes+j]*(nodes/2)
	}
	for i := lo; !p.interpolated && !d.verbatim() && i < hi; i++ {
		p.points = append(p.points, d.point(d.Origin[i])...)
	}
	rests := make([]float64, len(d.Measured))
	p.residuals = make([][]residual, len(d.Measured))
	parallel.Each(len(d.Measured), func(c int) {
		m := d.Measured[c]
		from, to := m.within(lo, hi)
		if p.interpolated && from < to {
			p.residuals[c], rests[c] = p.reduce(m, from, to)
		}
		for k := from; !p.interpolated && k < to; k++ {
			p.residuals[c] = append(p.residuals[c], residual{d.place(p, m.Rows[k]), []float64{1 / (m.factor(k) * m.Sigma[k])}, m.factor(k) * m.Values[k], 0})
		}
	})
	p.rest = floats.Sum(rests)
	return p
}

// reduce returns the residuals that stand for a span of values, and the χ² that they leave out.
func (p *panel) reduce(m *Measured, from, to int) (list []residual, rest float64) {
	t, centre := lsq.New(nodes+1), m.Values[(from+to)/2]*m.factor((from+to)/2)
	for k := from; k < to; k++ {
		row := p.span.chebyshev(t.Next(), m.x[k], 1/(m.factor(k)*m.Sigma[k]))
		row[nodes] = (m.Values[k] - centre/m.factor(k)) / m.Sigma[k]
	}
	t.Fold()
	for k := range min(nodes, to-from) {
		list = append(list, residual{0, make([]float64, nodes), centre, t.At(k, nodes)})
		vec.Combine(list[k].weights, nil, 1, t.R[k*(nodes+1):][:nodes], transform[:], nodes)
	}
	return list, t.At(nodes, nodes) * t.At(nodes, nodes)
}

// series returns the Chebyshev coefficients of the values v[j*stride] at the nodes.
func series(v []float64, stride int) []float64 {
	centred, coef := make([]float64, nodes), make([]float64, nodes)
	for j := range centred {
		centred[j] = v[j*stride] - v[0]
	}
	for k := range coef {
		coef[k] = floats.Dot(transform[k*nodes:][:nodes], centred)
	}
	coef[0] += v[0]
	return coef
}

// resolves reports whether the panel needs no split for a relative error of tol, given
// its predictions v.
func (d *Data) resolves(p *panel, v []float64, tol float64) bool {
	const (
		maxDepth = 12
		noisy    = 1e-10 // the most that rounding leaves in a long solve
	)
	for k, list := range p.residuals {
		if !p.interpolated || p.depth == maxDepth || list == nil {
			continue
		}
		size := math.Abs(list[0].centre) // a first guess may predict nothing but rounding
		for i, value := range v[:nodes*len(d.Columns)] {
			if d.Columns[i%len(d.Columns)].Unit == d.Measured[k].Unit {
				size = max(size, math.Abs(value))
			}
		}
		coef := series(v[d.Measured[k].Index:], len(d.Columns))
		tail, earlier := RMS(coef[nodes-3:]), RMS(coef[nodes-9:nodes-6])
		// A series that has levelled off on rounding gains nothing from a split.
		if tail > max(tol, 2*rounding)*size && (tail > noisy*size || tail < earlier/10) {
			return false
		}
	}
	return true
}
