package block

import (
	"math"

	"github.com/holode/holode/internal/vec"
)

// Row returns row i of rows.
func (w *Worker) Row(rows []float64, i int) []float64 { return rows[i*w.lanes:][:w.lanes] }

// NewRows returns n rows of zeros.
func (w *Worker) NewRows(n int) []float64 { return vec.Make(n * w.lanes) }

// input returns a row of the inputs.
func (w *Worker) input(row int) []float64 { return w.Row(w.X, row) }

// copyLane copies one lane of each row of dst from src.
func (w *Worker) copyLane(dst, src []float64, lane int) {
	for i := lane; i < len(dst); i += w.lanes {
		dst[i] = src[i]
	}
}

// Export copies n rows to dst, where lane l has its n values at dst[l*stride:].
func (w *Worker) Export(dst, rows []float64, n, stride int) {
	for j := range n {
		Scatter(dst[j:], w.Row(rows, j)[:w.Count], stride)
	}
}

// Largest returns the largest of peak and the magnitudes in rows, in every
// stride-th lane from the first on that has not failed.
func (w *Worker) Largest(peak float64, rows []float64, first, stride int) float64 {
	if stride == 1 && w.failures == 0 {
		if w.Count == w.lanes {
			return max(peak, vec.Largest(rows))
		}
		for i := 0; i < len(rows); i += w.lanes {
			peak = max(peak, vec.Largest(rows[i:i+w.Count]))
		}
		return peak
	}
	for l := first; l < w.Count; l += stride {
		for i := l; i < len(rows) && w.failed[l] == nil; i += w.lanes {
			if v := math.Abs(rows[i]); v > peak {
				peak = v
			}
		}
	}
	return peak
}

// Fill sets every element of dst to v.
func Fill(dst []float64, v float64) {
	for i := range dst {
		dst[i] = v
	}
}

// Gather sets dst[i] = src[i*stride].
func Gather(dst, src []float64, stride int) {
	if stride == 1 {
		copy(dst, src[:len(dst)])
		return
	}
	for i := range dst {
		dst[i] = src[i*stride]
	}
}

// Scatter sets dst[i*stride] = src[i].
func Scatter(dst, src []float64, stride int) {
	for i, v := range src {
		dst[i*stride] = v
	}
}
