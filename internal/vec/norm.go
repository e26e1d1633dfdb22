package vec

import "math"

// tiny keeps a divisor positive, so that no error over no scale counts as zero.
const tiny = 0x1p-1022

// SquaredErrors sets dst to the squared error of each of len(dst) members, and
// returns the largest. With c running over atol and i = c·len(dst) + l, let
//
//	E = Σ_c (e[i] / (atol[c] + rtol[c]·max(|y0[i]|, |y1[i]|)))²,
//
// and L be the same sum for low. Then dst[l] = E²/(E + share·L), which for a
// zero share is E. It is +Inf where that is NaN.
func SquaredErrors(dst, e, low []float64, share float64, y0, y1, atol, rtol []float64) float64 {
	return squaredErrors(dst, e, low, share, y0, y1, atol, rtol)
}

func squaredErrorsGo(dst, e, low []float64, share float64, y0, y1, atol, rtol []float64) (worst float64) {
	for l := range dst {
		var sum, lowSum float64
		for c, a := range atol {
			i := c*len(dst) + l
			size := math.Abs(y1[i])
			if old := math.Abs(y0[i]); old > size {
				size = old
			}
			unit := 1 / (a + tiny + rtol[c]*size)
			r, s := e[i]*unit, low[i]*unit
			sum, lowSum = sum+r*r, lowSum+s*s
		}
		if sum *= sum / (sum + tiny + share*lowSum); math.IsNaN(sum) {
			sum = math.Inf(1)
		}
		if dst[l] = sum; sum > worst {
			worst = sum
		}
	}
	return worst
}

// Largest returns the largest magnitude among the values that are not NaN, or 0.
func Largest(values []float64) float64 {
	peak, rest := largest(values)
	for _, v := range rest {
		if v := math.Abs(v); v > peak {
			peak = v
		}
	}
	return peak
}
