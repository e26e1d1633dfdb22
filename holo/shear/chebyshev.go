package shear

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// seriesLength is the number of Chebyshev coefficients kept of a function.
const seriesLength = 129

// extrema are the points in [0, 1] from which one of the transforms gives a series.
var (
	extrema = func() (x [seriesLength]float64) {
		for i := range x {
			x[i] = (1 + math.Cos(math.Pi*float64(i)/(seriesLength-1))) / 2
		}
		return x
	}()
	transforms = sync.Pool{New: func() any { return fourier.NewDCT(seriesLength) }}
)

// A stretch is the a of z = (1 + a)x/(1 + ax), which crowds x in [0, 1] towards
// the horizon. Functions of z are Chebyshev series in x. Operators on the
// coefficients are nearly triangular, and lose far fewer digits than those on
// values at points.
type stretch float64

// series returns the coefficients of f, with those at rounding level made zero.
func (a stretch) series(f func(z float64) float64) []float64 {
	c := make([]float64, seriesLength)
	for i, x := range extrema {
		c[i] = f((1 + float64(a)) * x / (1 + float64(a)*x))
	}
	dct := transforms.Get().(*fourier.DCT)
	dct.Transform(c, c)
	transforms.Put(dct)
	floats.Scale(1.0/(seriesLength-1), c)
	c[0] /= 2
	c[seriesLength-1] /= 2
	for i := len(c) - 1; i >= 0 && math.Abs(c[i]) < 1e-15; i-- {
		c[i] = 0
	}
	return c
}

// derivative returns the leading n by n block of the operator d/dz.
func (a stretch) derivative(n int) *mat.Dense {
	d := mat.NewDense(n, n, nil)
	// dx/dz = (1 + ax)²/(1 + a), which has three terms.
	h := float64(a) / 2
	slope := []float64{(1+h)*(1+h) + h*h/2, 2 * h * (1 + h), h * h / 2}
	floats.Scale(1/(1+2*h), slope)
	times := product(slope, n)
	column := make([][]float64, n) // of the transpose of times
	for j := range n {
		column[j] = mat.Col(nil, j, times)
	}
	// T′(j)/j = 4T(j-1) + T′(j-2)/(j-2) on [0, 1], where T(0) counts half.
	sums := [2][]float64{make([]float64, n), make([]float64, n)}
	floats.Scale(0.5, column[0])
	scaled := make([]float64, n)
	for j := 1; j < n; j++ {
		floats.Add(sums[j%2], column[j-1])
		d.SetCol(j, floats.ScaleTo(scaled, 4*float64(j), sums[j%2]))
	}
	return d
}

// product returns the leading n by n block of multiplication by the series c.
func product(c []float64, n int) *mat.Dense {
	m := make([]float64, n*n)
	for k, v := range c {
		for j := 0; j < n && v != 0; j++ {
			for _, i := range [...]int{j + k, max(j-k, k-j)} {
				if i < n {
					m[i*n+j] += v / 2
				}
			}
		}
	}
	return mat.NewDense(n, n, m)
}

// overlaps returns, for each Chebyshev polynomial, the dot product of u with the
// polynomial times the series c. That is the transpose of [product] applied to u.
func overlaps(c, u []float64) []float64 {
	mirrored := make([]float64, 3*seriesLength) // u[|i|], for i from −seriesLength on
	for i, v := range u {
		mirrored[seriesLength+i], mirrored[seriesLength-i] = v, v
	}
	all := make([]float64, seriesLength)
	for j := range all {
		all[j] = (floats.Dot(c, mirrored[seriesLength+j:][:len(c)]) + floats.Dot(c, mirrored[seriesLength-j:][:len(c)])) / 2
	}
	return all
}

// apply returns the operator m applied to the series c.
func apply(m mat.Matrix, c []float64) []float64 {
	var v mat.VecDense
	v.MulVec(m, mat.NewVecDense(len(c), c))
	return v.RawVector().Data
}
