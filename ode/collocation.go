package ode

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/vec"
)

// collocation holds the coefficients of a Gauss method. Its matrices multiply a row
// of slopes. The places of a row that have no node stand for the end of the step.
// They come first, which puts them on whole cache lines.
type collocation struct {
	// These act on the polynomial through the nodes.
	a  vec.Square // gives its integral up to each place
	mu vec.Square // the same for slopes that have been multiplied by their weights

	// nested gives the interpolant in the form of package dense. It has the slope at the
	// end too, which gains an order.
	nested vec.Square

	// series gives the Taylor coefficients about the end, from the first power on, of
	// the polynomial that passes through the end too. Last comes the value at 0 of the
	// one that does not. With the slope at the end in that place, powers gives the
	// integrals over the next step.
	series, powers vec.Square

	count     int
	fractions [1 + rowLen]float64 // of the step: 0, and that of each place

	gap    float64 // turns the highest coefficient into the difference of the two at the end
	spread float64 // turns the sum of such defects at both ends into the error between
}

// collocations makes the coefficients for each count on first use.
var collocations = func() (all [maxNodes]func() *collocation) {
	for i := range all {
		all[i] = sync.OnceValue(func() *collocation { return newCollocation(i + 1) })
	}
	return all
}()

func newCollocation(count int) *collocation {
	m := &collocation{count: count}
	c, b := make([]float64, count), make([]float64, count)
	quad.Legendre{}.FixedLocations(c, b, 0, 1)
	slices.Reverse(c) // they come in falling order, and the weights are symmetric
	// integral is exact for the polynomials here.
	integral := func(f func(float64) float64, to float64) (sum float64) {
		for i := range c {
			sum += to * b[i] * f(to*c[i])
		}
		return sum
	}
	const unit = 0x1p16 // of the Taylor coefficients, whose sums then overflow no sooner than a slope
	places := m.fractions[1:]
	block.Fill(places[copy(places, c):], 1)
	for j := range c {
		others := slices.Delete(slices.Clone(c), j, j+1)
		lagrange := withRoots(others, c[j])
		for i, to := range places {
			m.a[j][i] = integral(lagrange, to)
		}
		copy(m.series[j][:], taylor(others, lagrange(1)/(c[j]-1)/unit))
		m.a[j][maxNodes], m.series[j][maxNodes] = b[j], lagrange(0)
	}
	// The method is symplectic if μᵢⱼ + μⱼᵢ = 1, which can hold despite rounding.
	for j := range c {
		block.Fill(m.mu[j][:], 1)
		m.mu[j][j] = 0.5
		for i := range j {
			m.mu[i][j] = m.a[i][j] / b[i]
			m.mu[j][i] = 1 - m.mu[i][j]
		}
	}
	end := taylor(c, 1.0/unit)
	copy(m.series[maxNodes][:], end[1:])
	m.gap = 1 / end[count]
	for i, to := range places {
		m.spread = max(m.spread, math.Abs(integral(withRoots(c, 1), to))/2)
		for k := range count {
			m.powers[k][i] = unit * math.Pow(to, float64(k+2)) / float64(k+2)
		}
		m.powers[maxNodes][i] = to
	}
	m.setNested(append(c, 1))
	return m
}

// withRoots returns the polynomial with the given roots that is 1 at one.
func withRoots(roots []float64, one float64) func(float64) float64 {
	return func(x float64) float64 {
		product := 1.0
		for _, r := range roots {
			product *= (x - r) / (one - r)
		}
		return product
	}
}

// taylor returns the coefficients about 1 of the polynomial with the given roots and
// the given value there.
func taylor(roots []float64, value float64) []float64 {
	coef := []float64{value}
	for _, r := range roots {
		coef = append(coef, 0)
		for k := len(coef) - 1; k > 0; k-- {
			coef[k] += coef[k-1] / (1 - r)
		}
	}
	return coef
}

// setNested inverts the slopes, at the nodes and the end c, of θ, θ(1−θ), θ²(1−θ), ….
func (m *collocation) setNested(c []float64) {
	slopes := mat.NewDense(len(c), len(c), nil)
	for i, x := range c {
		value, slope := x, 1.0
		for k := range c {
			if slopes.Set(k, i, slope); k%2 == 0 {
				value, slope = value*(1-x), slope*(1-x)-value
			} else {
				value, slope = value*x, slope*x+value
			}
		}
	}
	_ = slopes.Inverse(slopes) // its condition number is below 1e5
	for j := range m.count {
		copy(m.nested[j][:], slopes.RawRowView(j))
	}
	copy(m.nested[maxNodes][:], slopes.RawRowView(m.count))
}
