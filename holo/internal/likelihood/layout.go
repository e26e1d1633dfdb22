package likelihood

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/holode/holode/internal/parallel"
	"github.com/holode/holode/internal/vec"
)

// A Layout says at which points data need predictions, and turns those into
// residuals. It never changes.
//
// The k-th residual of a series is its part along the k-th orthogonal polynomial,
// up to the number of nodes. Stationary noise leaves those all but independent, with
// a variance that depends on k alone. With a covariance they are its modes instead.
type Layout struct {
	*Data
	Points  []float64
	Class   []int   // of each residual
	Classes []Class // the last holds the values that the panels leave out
	Rest    float64 // the χ² of those

	panels    []*panel
	first     []int      // the first point of each
	residuals []residual // which count their first among the predictions
	rotations []rotation
}

// A Class is the values whose noise has one size under any [Noise].
type Class struct {
	Count int
	order float64 // of the polynomial, or the eigenvalue of the mode
}

// A rotation is the QR factorisation of the polynomials, for the residuals from first on.
type rotation struct {
	first int
	qr    blas64.General
	tau   []float64
}

// Refine returns the layout whose panels are split where they do not resolve the
// predictions out, or l itself.
func (l *Layout) Refine(out []float64, tol float64) *Layout {
	var panels []*panel
	for k, p := range l.panels {
		if l.resolves(p, out[l.first[k]*len(l.Columns):], tol) {
			panels = append(panels, p)
			continue
		}
		below, _ := slices.BinarySearch(l.along[p.lo:p.hi], p.span.mid)
		middle := p.lo + max(below, 1)
		panels = append(panels, l.newPanel(p.lo, middle, p.depth+1), l.newPanel(middle, p.hi, p.depth+1))
	}
	if len(panels) == len(l.panels) {
		return l
	}
	return newLayout(l.Data, panels)
}

func newLayout(d *Data, panels []*panel) *Layout {
	l := &Layout{Data: d, panels: panels}
	for _, p := range panels {
		l.first, l.Points, l.Rest = append(l.first, len(l.Points)/d.Inputs), append(l.Points, p.points...), l.Rest+p.rest
	}
	if d.verbatim() {
		l.Points = d.X
	}
	longest, mostValues := nodes, nodes // in a series
	for c, m := range d.Measured {
		for s, k := 0, 0; k < len(panels); s++ {
			start := len(l.residuals)
			for ; k < len(panels) && panels[k].lo < d.starts[s+1]; k++ {
				for _, r := range panels[k].residuals[c] {
					r.first = (l.first[k]+r.first)*len(d.Columns) + m.Index
					l.residuals, l.Class = append(l.residuals, r), append(l.Class, nodes)
				}
			}
			l.order(start, between(d.along[d.starts[s]], d.along[d.starts[s+1]-1]))
			from, to := m.within(d.starts[s], d.starts[s+1])
			longest, mostValues = max(longest, len(l.residuals)-start), max(mostValues, to-from)
		}
	}
	for k := 0; d.modes == nil && k < nodes; k++ {
		l.Classes = append(l.Classes, Class{order: float64(k)})
	}
	if d.modes == nil { // the mean of 1/k² over a range of orders is that at their geometric mean
		l.Classes = append(l.Classes, Class{order: math.Sqrt(float64(nodes * longest))})
	}
	for i := range l.Class {
		if d.modes != nil { // a class holds the eigenvalues within a factor of 2
			if i == 0 || d.modes.values[i] > 2*l.Classes[len(l.Classes)-1].order {
				l.Classes = append(l.Classes, Class{order: d.modes.values[i]})
			}
			l.Class[i] = len(l.Classes) - 1
		}
		l.Classes[l.Class[i]].Count++
	}
	l.Classes = append(l.Classes, Class{d.Count - len(l.Class), math.Sqrt(float64(longest * mostValues))})
	return l
}

// order classes the residuals from start on, those of one series, by their polynomials.
func (l *Layout) order(start int, span interval) {
	const fewest = 9 // values in which a correlation can show
	list := l.residuals[start:]
	m, n := len(list), min(len(list), nodes)
	if m < fewest || l.Loss || l.modes != nil {
		return
	}
	for k := range n {
		l.Class[start+k] = k
	}
	if len(list[0].weights) == nodes && list[0].first == list[m-1].first {
		return // those of one panel are in order as they are
	}
	r, terms := rotation{start, blas64.General{Rows: m, Cols: n, Stride: n, Data: make([]float64, m*n)}, make([]float64, n)}, make([]float64, n)
	for i, residual := range list {
		for j, weight := range residual.weights {
			floats.Add(r.qr.Data[i*n:][:n], span.chebyshev(terms, l.Points[(residual.first/len(l.Columns)+j)*l.Inputs+l.input], weight))
		}
	}
	lapack64.Geqrf(r.qr, r.tau, terms, n)
	l.rotations = append(l.rotations, r)
}

// Residuals returns those of the predictions out at the points. Each follows its
// derivatives by n parameters, for which jac has those of out.
func (l *Layout) Residuals(out, jac []float64, n int) []float64 {
	m, columns := len(l.residuals), len(l.Columns)
	rows := make([]float64, m*(n+1))
	for i, r := range l.residuals {
		var sum float64
		for j, weight := range r.weights {
			sum += weight * (out[r.first+j*columns] - r.centre)
		}
		rows[i*(n+1)+n] = sum - r.target
		if n > 0 {
			vec.Combine(rows[i*(n+1):][:n], nil, 1, r.weights, jac[r.first*n:], columns*n)
		}
	}
	for _, r := range l.rotations {
		part := blas64.General{Rows: r.qr.Rows, Cols: n + 1, Stride: n + 1, Data: rows[r.first*(n+1):]}
		r.qr.Data = slices.Clone(r.qr.Data) // which Ormqr writes to while it runs
		lapack64.Ormqr(blas.Left, blas.Trans, r.qr, r.tau, part, make([]float64, n+1), n+1)
	}
	if l.modes != nil {
		plain := slices.Clone(rows)
		for i, v := range l.modes.values {
			vec.Combine(rows[i*(n+1):][:n+1], nil, 1/math.Sqrt(v), l.modes.vectors.RawRowView(i), plain, n+1)
		}
	}
	return rows
}

// Fitted returns the predictions by column and new row, from those at the points.
func (l *Layout) Fitted(out []float64) [][]float64 {
	columns := len(l.Columns)
	all := make([][]float64, columns)
	parallel.Each(columns, func(c int) {
		fitted := make([]float64, len(l.along))
		for k, p := range l.panels {
			v := out[l.first[k]*columns+c:]
			for i := p.lo; !p.interpolated && i < p.hi; i++ {
				fitted[i] = v[l.place(p, i)*columns]
			}
			if p.interpolated {
				p.span.sum(fitted[p.lo:p.hi], l.along[p.lo:p.hi], series(v, columns))
			}
		}
		if l.Columns[c].Pole {
			floats.Div(fitted, l.along)
		}
		all[c] = fitted
	})
	return all
}
