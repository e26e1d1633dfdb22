package vec

import "unsafe"

// Make returns n zeros that start on a cache line, where no vector load or
// store of a row straddles two lines.
func Make(n int) []float64 {
	const line = 8 // numbers
	s := make([]float64, n+line)
	skip := int(-uintptr(unsafe.Pointer(&s[0])) / 8 % line)
	return s[skip : skip+n : skip+n]
}
