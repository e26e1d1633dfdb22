package vec

import "math"

// tiny keeps a scale positive, so that no error over no scale counts as zero.
const tiny = 0x1p-1022

// ScaledSquares sums the squared, scaled errors of each of len(dst) members.
// With c running over atol and i = c·len(dst) + l,
//
//	dst[l] = Σ_c (e[i] / (atol[c] + rtol[c]·max(|y0[i]|, |y1[i]|)))².
//
// A NaN in e or y1 gives a NaN.
func ScaledSquares(dst, e, y0, y1, atol, rtol []float64) {
	scaledSquares(dst, e, y0, y1, atol, rtol)
}

func scaledSquaresGo(dst, e, y0, y1, atol, rtol []float64) {
	for l := range dst {
		var sum float64
		for c, a := range atol {
			i := c*len(dst) + l
			size := math.Abs(y1[i])
			if old := math.Abs(y0[i]); old > size {
				size = old
			}
			r := e[i] / (a + tiny + rtol[c]*size)
			sum += r * r
		}
		dst[l] = sum
	}
}
