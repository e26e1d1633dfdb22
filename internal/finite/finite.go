// Package finite tells ordinary numbers from NaN and the infinities.
package finite

import "math"

// Is reports whether x is neither NaN nor infinite.
func Is(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// FirstNot returns the index of the first value that is not finite, or -1.
func FirstNot(x []float64) int {
	for i, v := range x {
		if !Is(v) {
			return i
		}
	}
	return -1
}
