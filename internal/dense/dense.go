// Package dense defines the form in which every method gives the solution within
// a step. At the fraction θ of the step, it is
//
//	y₀ + θ (c₀ + (1−θ) (c₁ + θ (c₂ + …)))
//
// which loses far fewer digits than powers of θ do.
package dense

import "github.com/holode/holode/internal/vec"

// MaxTerms bounds the number of coefficients.
const MaxTerms = 48

// Basis sets dst[i] to the factor of cᵢ at θ, and returns dst.
func Basis(dst []float64, theta float64) []float64 {
	product, factor, other := 1.0, theta, 1-theta
	for i := range dst {
		product *= factor
		dst[i], factor, other = product, other, factor
	}
	return dst
}

// Eval sets dst to the solution at θ, or to its first values. The rows of coef are the cᵢ.
func Eval(dst, y0, coef []float64, theta float64) {
	var basis [MaxTerms]float64
	vec.Combine(dst, y0, 1, Basis(basis[:len(coef)/len(y0)], theta), coef, len(y0))
}

// Weights returns the w with cᵢ = h Σⱼ w[i][j] kⱼ for an explicit method, given the
// fields B and Dense of its ode.Tableau.
func Weights(b []float64, higher [][]float64) [][]float64 {
	// With Δ the step's increment, the cubic's terms are Δ, h k₀ − Δ and
	// 2Δ − h (k₀ + kₛ).
	cubic := [3]struct{ delta, first, last float64 }{{1, 0, 0}, {-1, 1, 0}, {2, -1, -1}}
	weights := make([][]float64, 0, len(cubic)+len(higher))
	for _, c := range cubic {
		w := make([]float64, len(b)+1)
		for j := range b {
			w[j] = c.delta * b[j]
		}
		w[0] += c.first
		w[len(b)] = c.last
		weights = append(weights, w)
	}
	return append(weights, higher...)
}
