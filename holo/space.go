package holo

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/metricfn"
)

// A space is the set of splines of one degree on one set of knots. Its members
// are known by their values at as many sites as there are coefficients.
type space struct {
	spline *metricfn.Spline
	sites  []float64
	lu     mat.LU // of the B-splines at the sites
}

// newSpace returns the splines on [0, 1] with the given number of equal pieces.
func newSpace(degree, pieces int) *space {
	knots := make([]float64, pieces+1)
	for i := range knots {
		knots[i] = float64(i) / float64(pieces)
	}
	spline, err := metricfn.NewSpline(degree, knots, nil)
	if err != nil {
		panic(err) // the sizes are ours, and within the limits
	}
	n := degree + pieces
	s := &space{spline: spline, sites: make([]float64, n)}
	b, basis := mat.NewDense(n, n, nil), make([]float64, n)
	for i := range s.sites {
		if pieces == 1 { // Chebyshev's points
			s.sites[i] = (1 - math.Cos(math.Pi*(float64(i)+0.5)/float64(n))) / 2
		} else { // Greville's
			for j := range degree {
				s.sites[i] += knots[min(max(i+j+1-degree, 0), pieces)] / float64(degree)
			}
		}
		first, count := spline.Grad(basis, s.sites[i], nil)
		copy(b.RawRowView(i)[first:], basis[:count])
	}
	s.lu.Factorize(b)
	return s
}

// coefficients returns the splines that take the given values at the sites. Both
// are stored one function after another.
func (s *space) coefficients(values []float64) []float64 {
	n := len(s.sites)
	var solution mat.Dense
	// The only error is a warning about the condition number, which is about
	// 2^degree. It harms the coefficients, but not the function they make.
	_ = s.lu.SolveTo(&solution, false, mat.NewDense(len(values)/n, n, values).T())
	return mat.DenseCopyOf(solution.T()).RawMatrix().Data
}

// A family is a list of functions in a space.
type family struct {
	count        int
	values, coef []float64 // one function after another
}

// sample returns the count functions that eval stores at dst[k*stride].
func (s *space) sample(count int, eval func(dst []float64, stride int, z float64)) family {
	values := make([]float64, count*len(s.sites))
	for i, z := range s.sites {
		eval(values[i:], len(s.sites), z)
	}
	return family{count, values, s.coefficients(values)}
}

// smooth returns the first count Chebyshev polynomials.
func (s *space) smooth(count int) family {
	return s.sample(count, func(dst []float64, stride int, z float64) { chebyshev(dst, count, stride, 2*z-1, 1) })
}

// featureTerms is the length of the series for a local feature.
const featureTerms = 14

// feature returns the terms of a local feature at centre: a step of the given
// width, and the Hermite functions, which hold its moments.
func (s *space) feature(centre, width float64) family {
	return s.sample(featureTerms, func(dst []float64, stride int, z float64) {
		u := (z - centre) / width
		dst[0] = math.Erf(u/math.Sqrt2) / 2
		previous, value := 0.0, math.Exp(-u*u/2)
		for k := 1; k < featureTerms; k++ {
			dst[k*stride] = value
			previous, value = value, (math.Sqrt2*u*value-math.Sqrt(float64(k-1))*previous)/math.Sqrt(float64(k))
		}
	})
}
