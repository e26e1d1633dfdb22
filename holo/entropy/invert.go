package entropy

import (
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/interp"

	"github.com/holode/holode/internal/shoot"
	"github.com/holode/holode/internal/thin"
)

// Invert returns B in AdS4 at each of the rising z, as far as the table's surfaces
// reach, by Eq. 17 of arXiv:2004.12112. Taken from z = 0 and by parts, that is
//
//	B(z) = (2z/π) ∫ dl/√(z⁴ - z*⁴),   dS/dl = 4π/z*²,
//
// over the strips that turn before z. It needs no model, but it differentiates
// the data, so they have to be dense and precise, and it gives no errors.
func Invert(t Table, z []float64) ([]float64, error) {
	const maxRows = 256
	widths, entropies, err := t.distinct()
	if err != nil {
		return nil, fmt.Errorf("entropy: %w", err)
	}
	// lS is smooth down to l = 0, where it has the value of empty AdS.
	constant := entropies[0] - vacuum(widths[0])
	ls, products := []float64{0}, []float64{vacuum(1)}
	for _, i := range thin.Indices(len(widths), maxRows) {
		ls, products = append(ls, widths[i]), append(products, widths[i]*(entropies[i]-constant))
	}
	var cubic interp.NotAKnotCubic
	if err := cubic.Fit(ls, products); err != nil {
		return nil, fmt.Errorf("entropy: the widths are too unevenly spaced to interpolate: %w", err)
	}
	turning := func(l float64) float64 {
		return l * math.Sqrt(4*math.Pi/(l*cubic.PredictDerivative(l)-cubic.Predict(l)))
	}
	var b []float64
	for _, z := range z {
		if !(z >= 0) {
			return nil, fmt.Errorf("entropy: z = %v lies outside the boundary at 0", z)
		}
		next := sort.Search(len(ls), func(k int) bool { return !(turning(ls[k]) < z) })
		if next == len(ls) || z >= 1 {
			break
		}
		value := 1.0
		if z > 0 {
			value = abel(turning, ls[:next+1], z)
		}
		if !(value > 0) || math.IsInf(value, 1) {
			return nil, fmt.Errorf("entropy: the slope of S does not fall steadily before z = %v, so the data are too noisy or too sparse for Eq. 17; fit them instead", z)
		}
		b = append(b, value)
	}
	return b, nil
}

// abel returns B at z, which the turning point passes between the last two widths.
func abel(turning func(float64) float64, ls []float64, z float64) float64 {
	lo, hi := ls[len(ls)-2], ls[len(ls)-1]
	beyond := func(l float64) float64 { return turning(l) - z }
	lo, err := shoot.Between(beyond, lo, beyond(lo), hi, beyond(hi), 1e-15)
	if err != nil {
		return math.NaN()
	}
	// With l = lo - t² the integrand is smooth. Fixed nodes stay clear of t = 0,
	// where it is a ratio of rounding errors.
	const pieces = 16
	sum, length := 0.0, math.Sqrt(lo)/pieces
	for piece := range pieces {
		for j, x := range longRule.nodes {
			t := length * (float64(piece) + x)
			r := turning(lo-t*t) / z
			sum += longRule.weights[j] * 2 * t / math.Sqrt(1-r*r*r*r)
		}
	}
	return 2 / (math.Pi * z) * length * sum
}
