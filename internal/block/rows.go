package block

import "github.com/holode/holode/internal/vec"

// Row returns row i of rows.
func Row(rows []float64, i int) []float64 { return rows[i*vec.Lanes:][:vec.Lanes] }

// Gather sets dst[i] = src[i*stride].
func Gather(dst, src []float64, stride int) {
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
