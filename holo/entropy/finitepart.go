package entropy

import "math"

// From AdS5 up, the terms z², z³ and z⁴ of B can make the entropy diverge further.
// Like the pole of empty AdS, those divergences do not depend on the width, so the
// entropy keeps Hadamard's finite part: from a cutoff ε it drops the powers of 1/ε
// and the multiples of ln ε.

// magnification is about how much each order of the pole magnifies rounding.
const magnification = 200

// A finitePart turns the long rule into one for the finite part of ∫ g(z)/zᵐ dz
// from 0 to a. It takes the first m terms of g's Taylor series from the polynomial
// through the nodes, and corrects the rule's error on each.
type finitePart struct{ plain, byLog []float64 }

// finiteParts are those for m = 1, 2 and 3.
var finiteParts = [...]finitePart{newFinitePart(1), newFinitePart(2), newFinitePart(3)}

func newFinitePart(m int) (f finitePart) {
	nodes, weights := longRule.nodes, longRule.weights
	errs := make([]float64, m)
	for i := range errs {
		if i < m-1 {
			errs[i] = 1 / float64(i-m+1)
		}
		for j, u := range nodes {
			errs[i] -= weights[j] * math.Pow(u, float64(i-m))
		}
	}
	for j, u := range nodes {
		taylor := make([]float64, m+1) // of the node's Lagrange polynomial, after a zero
		taylor[1] = 1
		for l, v := range nodes {
			if l == j {
				continue
			}
			for i := m; i > 0; i-- {
				taylor[i] = (taylor[i-1] - v*taylor[i]) / (u - v)
			}
		}
		plain, unit := 1.0, power(u, m)/weights[j]
		for i, e := range errs {
			plain += unit * taylor[i+1] * e
		}
		f.plain, f.byLog = append(f.plain, plain), append(f.byLog, unit*taylor[m])
	}
	return f
}

// factor returns what multiplies the weight of node j.
func (f finitePart) factor(j int, a float64) float64 { return f.plain[j] + f.byLog[j]*math.Log(a) }
