package scalar

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/holode/holode/ode/sym"
)

// maxPower is the limit on the degree of a [Potential].
const maxPower = 12

// The powers that have names.
const (
	M2     = 2
	Lambda = 4
)

// A Potential holds the couplings gₙ of V = Σ gₙ φⁿ/n by their powers n, from 2
// up. So m² is g₂ and λ is g₄, and the paper's field is
//
//	Potential{M2: -1, Lambda: -1}
type Potential map[int]float64

// CouplingName returns the name of a power's coupling in a fitted model:
// "m2", "lambda", or "g3", "g5" and so on.
func CouplingName(power int) string {
	switch power {
	case M2:
		return "m2"
	case Lambda:
		return "lambda"
	}
	return "g" + strconv.Itoa(power)
}

func (v Potential) powers() []int { return slices.Sorted(maps.Keys(v)) }

// couplings returns the couplings by rising power.
func (v Potential) couplings() (g []float64) {
	for _, n := range v.powers() {
		g = append(g, v[n])
	}
	return g
}

func (v Potential) check() error {
	for _, n := range v.powers() {
		switch {
		case n < M2 || n > maxPower:
			return fmt.Errorf("scalar: the potential has a term in φ^%d, and its powers have to be from 2 to %d", n, maxPower)
		case !(math.Abs(v[n]) <= maxField):
			return fmt.Errorf("scalar: the coupling %s is %v, and may be at most %g in size", CouplingName(n), v[n], maxField)
		}
	}
	return nil
}

// force returns V′ for the couplings g, with the mass term taken at phi and the
// interactions at ahead.
func (v Potential) force(phi, ahead sym.Real, g []sym.Real) (sum sym.Real) {
	for k, n := range v.powers() {
		if n == M2 {
			sum = g[k].Mul(phi)
		} else {
			sum = sum.Add(g[k].Mul(ahead.Pow(float64(n - 1))))
		}
	}
	return sum
}
