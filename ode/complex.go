package ode

import "unsafe"

// Complex adapts a right-hand side with a complex state. The solver sees each
// complex component as two real ones, the real part first; [AsReal] and
// [AsComplex] convert states. The function need not be analytic.
func Complex(f func(t float64, y, dydt []complex128)) Func {
	return func(t float64, y, dydt []float64) { f(t, AsComplex(y), AsComplex(dydt)) }
}

// AsReal returns z as pairs of real and imaginary parts, sharing its memory.
func AsReal(z []complex128) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(z))), 2*len(z))
}

// AsComplex is the inverse of [AsReal]. It panics if len(y) is odd.
func AsComplex(y []float64) []complex128 {
	if len(y)%2 != 0 {
		panic("ode: a complex state needs an even number of real components")
	}
	return unsafe.Slice((*complex128)(unsafe.Pointer(unsafe.SliceData(y))), len(y)/2)
}
