package metricfn

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
)

// Project returns the spline with the degree and knots of s that is nearest to
// f in least squares, over the Chebyshev points of each piece. It never calls
// f at a knot.
func (s *Spline) Project(f func(z float64) float64) (*Spline, error) {
	var zs, ys []float64
	knots := slices.Compact(s.Knots())
	for i := 1; i < len(knots); i++ {
		for _, z := range chebyshevPoints(knots[i-1], knots[i], s.degree+2) {
			y := f(z)
			if !finite.Is(y) {
				return nil, fmt.Errorf("metricfn: the function to project is %v at z = %v", y, z)
			}
			zs, ys = append(zs, z), append(ys, y)
		}
	}
	return s.leastSquares(zs, ys, slices.Repeat([]float64{1}, len(zs))), nil
}

// leastSquares returns the spline r of the same form as s that minimises the
// sum of (factor[i] r(zs[i]) - ys[i])². The points have to determine it.
func (s *Spline) leastSquares(zs, ys, factor []float64) *Spline {
	a := mat.NewDense(len(zs), len(s.coef), nil)
	basis := make([]float64, len(s.coef))
	for i, z := range zs {
		first, n := s.Grad(basis, z, nil)
		floats.ScaleTo(a.RawRowView(i)[first:first+n], factor[i], basis[:n])
	}
	r := *s
	r.coef = make([]float64, len(s.coef))
	// Gels stays accurate in the function where the coefficients are
	// ill-conditioned, and never forms the square factor Q as mat.QR does.
	b := mat.NewDense(len(ys), 1, slices.Clone(ys))
	work := []float64{0}
	lapack64.Gels(blas.NoTrans, a.RawMatrix(), b.RawMatrix(), work, -1)
	work = make([]float64, int(work[0]))
	lapack64.Gels(blas.NoTrans, a.RawMatrix(), b.RawMatrix(), work, len(work))
	copy(r.coef, b.RawMatrix().Data)
	return &r
}

// chebyshevPoints returns n rising points strictly inside (lo, hi).
func chebyshevPoints(lo, hi float64, n int) []float64 {
	zs := make([]float64, n)
	for i := range zs {
		sin := math.Sin(math.Pi * (float64(i) + 0.5) / float64(2*n))
		zs[i] = lo + (hi-lo)*sin*sin
	}
	return zs
}
