package problem

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/internal/thin"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// readTable returns the smooth function that a table of f samples. Series at an end
// need high derivatives, which an interpolant would take from the last digits. So
// it is a least-squares spline that keeps the conditions, of the size that the
// Bayesian information criterion prefers.
func readTable(r io.Reader, f holo.Function, argument string) (metricfn.Func, error) {
	const maxRows, widestGap = 1000, 0.2
	t, err := table.Read(r, table.Spec{Columns: []table.Column{{Name: argument}, {Name: f.Name}}})
	if err != nil {
		return nil, err
	}
	var points [][2]float64
	for i, x := range t.Values(argument) {
		if f.Range[0] <= x && x <= f.Range[1] {
			points = append(points, [2]float64{x, t.Values(f.Name)[i]})
		}
	}
	slices.SortFunc(points, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	var xs, ys []float64
	for _, point := range thin.Evenly(points, maxRows) {
		xs, ys = append(xs, point[0]), append(ys, point[1])
	}
	edges := slices.Concat(f.Range[:1], xs, f.Range[1:])
	for i := range len(edges) - 1 {
		if edges[i+1]-edges[i] > widestGap*(f.Range[1]-f.Range[0]) {
			return nil, fmt.Errorf("the table has no row between %s = %v and %v; it must cover the range, %v to %v", argument, edges[i], edges[i+1], f.Range[0], f.Range[1])
		}
	}
	return smooth(xs, ys, f)
}

// tabulate is like readTable, for a function that can only be evaluated.
func tabulate(known metricfn.Func, f holo.Function) (metricfn.Func, error) {
	const rows = 512
	xs, ys := make([]float64, rows), make([]float64, rows)
	for i := range xs {
		xs[i] = f.Range[0] + (f.Range[1]-f.Range[0])*(1-math.Cos(math.Pi*(float64(i)+0.5)/rows))/2
		ys[i] = known.At(xs[i])
		if !finite.Is(ys[i]) {
			return nil, fmt.Errorf("%s(%.4g) is %v", f.Name, xs[i], ys[i])
		}
	}
	return smooth(xs, ys, f)
}

func smooth(xs, ys []float64, f holo.Function) (_ metricfn.Func, err error) {
	kept, misfit := smoothest(xs, ys, f.Range, f.Conditions)
	free, least := smoothest(xs, ys, f.Range, nil)
	if kept != nil && misfit <= 10*least+1e-9*floats.Norm(ys, math.Inf(1)) {
		return kept, nil
	}
	if free != nil {
		err = check(f, free)
	}
	return nil, fmt.Errorf("its values do not meet the conditions: %w", cmp.Or(err, fmt.Errorf("it has %d rows in the range", len(xs))))
}

// smoothest returns the preferred spline, and the root mean square of its residuals.
func smoothest(xs, ys []float64, span [2]float64, conditions []holo.Condition) (best *metricfn.Spline, misfit float64) {
	const maxDegree, pieceDegree, maxPieces = 40, 7, 128
	n, least := float64(len(xs)), math.Inf(1)
	rounding := 4e-16*floats.Norm(ys, math.Inf(1)) + math.SmallestNonzeroFloat64
	try := func(degree int, knots []float64) {
		s, residual, free := leastSquares(xs, ys, degree, knots, conditions)
		if score := 2*n*math.Log(residual+rounding) + float64(free)*math.Log(n); s != nil && score < least {
			best, misfit, least = s, residual, score
		}
	}
	exact := func() bool { return best != nil && misfit <= 2*rounding }
	var orders [2]int // that the conditions take up at each end
	for _, c := range conditions {
		k := slices.Index(span[:], c.At)
		orders[k] = max(orders[k], c.Order+1)
	}
	// On even points, a polynomial of a higher degree swings between them.
	lowest := max(orders[0]+orders[1]-1, 0)
	for degree := lowest; degree <= max(lowest, int(min(maxDegree, 3*math.Sqrt(n), 0.7*n))) && !exact(); degree++ {
		try(degree, span[:])
	}
	for pieces := 8; pieces <= min(maxPieces, len(xs)/4) && !exact(); pieces *= 2 {
		knots := []float64{span[0]}
		for k := 1; k < pieces; k++ {
			knots = append(knots, xs[k*len(xs)/pieces])
		}
		try(max(pieceDegree, lowest), append(knots, span[1]))
	}
	return best, misfit
}

// leastSquares returns the nearest spline of a form that keeps the conditions, its
// misfit and its number of free coefficients. It is nil if there is no one such.
func leastSquares(xs, ys []float64, degree int, knots []float64, conditions []holo.Condition) (*metricfn.Spline, float64, int) {
	s, err := metricfn.NewSpline(degree, knots, nil)
	if err != nil {
		return nil, 0, 0
	}
	size := len(s.Params())
	basis := func(order int, x float64) []float64 {
		var c sym.Curve = s
		for range order {
			c = c.(interface{ Slope() sym.Curve }).Slope()
		}
		row, work := make([]float64, size), make([]float64, size)
		first, n := c.Grad(work, x, nil)
		copy(row[first:], work[:n])
		return row
	}
	// A condition of order k fixes the k-th coefficient from its end, given those before.
	conditions = slices.SortedFunc(slices.Values(conditions), func(a, b holo.Condition) int { return a.Order - b.Order })
	pivots, rows := make([]int, len(conditions)), make([][]float64, len(conditions))
	for k, c := range conditions {
		pivots[k], rows[k] = c.Order, basis(c.Order, c.At)
		if c.At != knots[0] {
			pivots[k] = size - 1 - c.Order
		}
	}
	complete := func(free []float64, weight float64) []float64 {
		coef := make([]float64, size)
		for j := range coef {
			if !slices.Contains(pivots, j) {
				coef[j], free = free[0], free[1:]
			}
		}
		for k, j := range pivots {
			coef[j] = (weight*conditions[k].Value - floats.Dot(rows[k], coef)) / rows[k][j]
		}
		return coef
	}
	count := size - len(pivots)
	free := make([]float64, count)
	if count > 0 {
		design, directions := mat.NewDense(len(xs), size, nil), mat.NewDense(size, count, nil)
		for j := range count {
			unit := make([]float64, count)
			unit[j] = 1
			directions.SetCol(j, complete(unit, 0))
		}
		rest, offset := slices.Clone(ys), complete(free, 1)
		for i, x := range xs {
			design.SetRow(i, basis(0, x))
			rest[i] -= floats.Dot(design.RawRowView(i), offset)
		}
		var reduced mat.Dense
		reduced.Mul(design, directions)
		if count >= len(xs) || mat.NewVecDense(count, free).SolveVec(&reduced, mat.NewVecDense(len(xs), rest)) != nil {
			return nil, 0, 0
		}
	}
	s = s.With(complete(free, 1)).(*metricfn.Spline)
	fitted := make([]float64, len(xs))
	s.Eval(fitted, xs, s.Params())
	return s, floats.Distance(fitted, ys, 2) / math.Sqrt(float64(len(xs))), count
}
