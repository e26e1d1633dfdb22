package shear

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/vec"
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

// derivative returns the series of dc/dz. The factor dx/dz is (1 + ax)²/(1 + a).
func (a stretch) derivative(c []float64) []float64 {
	h := float64(a) / 2
	slope := []float64{(1+h)*(1+h) + h*h/2, 2 * h * (1 + h), h * h / 2}
	floats.Scale(1/(1+2*h), slope)
	return product(slope, byX(c), min(len(c)+1, seriesLength))
}

// scaling returns the series of z dc/dz + shift·c. The factor z dx/dz is x(1 + ax).
func (a stretch) scaling(c []float64, shift float64) []float64 {
	h := float64(a) / 2
	s := product([]float64{0.5 + 0.75*h, 0.5 + h, h / 4}, byX(c), len(c)+1)
	floats.AddScaled(s[:len(c)], shift, c)
	return s
}

// byX returns the series of dc/dx.
func byX(c []float64) []float64 {
	d := make([]float64, len(c)+1)
	for j := len(c) - 1; j > 0; j-- {
		d[j-1] = d[j+1] + 4*float64(j)*c[j]
	}
	d[0] /= 2
	return d[:len(c)]
}

// product returns the first n terms of the product of two series.
func product(c, d []float64, n int) []float64 {
	var halves [seriesLength]float64
	for k, v := range d {
		halves[k] = v / 2
	}
	halves[0] = d[0]
	p := overlaps(c, halves[:len(d)], n)
	floats.Scale(2, p[1:])
	return p
}

// overlaps returns, for the first n Chebyshev polynomials, the dot product of u with
// the polynomial times the series c. With 2TⱼTₖ = Tⱼ₊ₖ + Tⱼ₋ₖ that is a convolution.
func overlaps(c, u []float64, n int) []float64 {
	var weights [2 * seriesLength]float64
	var mirrored [3 * seriesLength]float64
	middle := len(c) - 1
	for k, v := range c {
		weights[middle+k] += v / 2
		weights[middle-k] += v / 2
	}
	copy(mirrored[middle:], u)
	for i, v := range u[:min(len(u), len(c))] {
		mirrored[middle-i] = v
	}
	all := make([]float64, n)
	vec.Combine(all, nil, 1, weights[:2*middle+1], mirrored[:], 1)
	return all
}
