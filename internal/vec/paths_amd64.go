package vec

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var active = widest()

func widest() path {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return portable
	case !x.HasAVX512F || !x.HasAVX512DQ:
		return avx2
	}
	return avx512
}

// The assembly code checks no bounds, so its callers index the last elements.

func combine(dst, base []float64, h float64, coef, rows []float64, stride int) {
	if active == portable || len(dst) == 0 || len(coef) == 0 {
		combineGo(dst, base, h, coef, rows, stride)
		return
	}
	_ = rows[(len(coef)-1)*stride:][len(dst)-1]
	if base != nil {
		_ = base[len(dst)-1]
	}
	if active == avx512 {
		combineAVX512(&dst[0], unsafe.SliceData(base), &coef[0], &rows[0], len(dst), len(coef), stride, h)
	} else {
		combineAVX2(&dst[0], unsafe.SliceData(base), &coef[0], &rows[0], len(dst), len(coef), stride, h)
	}
}

func scaledSquares(dst, e, y0, y1, atol, rtol []float64) {
	if active == portable || len(dst) != Lanes || len(atol) == 0 {
		scaledSquaresGo(dst, e, y0, y1, atol, rtol)
		return
	}
	last := len(atol)*Lanes - 1
	_, _, _, _ = e[last], y0[last], y1[last], rtol[len(atol)-1]
	if active == avx512 {
		scaledSquaresAVX512(&dst[0], &e[0], &y0[0], &y1[0], &atol[0], &rtol[0], len(atol))
	} else {
		scaledSquaresAVX2(&dst[0], &e[0], &y0[0], &y1[0], &atol[0], &rtol[0], len(atol))
	}
}

func run(code []instruction, m *Memory) {
	switch active {
	case avx512:
		runAVX512(&code[0], m)
	case avx2:
		runAVX2(&code[0], m)
	default:
		runGo(code, m)
	}
}

//go:noescape
func combineAVX2(dst, base, coef, rows *float64, n, terms, stride int, h float64)

//go:noescape
func combineAVX512(dst, base, coef, rows *float64, n, terms, stride int, h float64)

//go:noescape
func scaledSquaresAVX2(dst, e, y0, y1, atol, rtol *float64, components int)

//go:noescape
func scaledSquaresAVX512(dst, e, y0, y1, atol, rtol *float64, components int)

//go:noescape
func runAVX2(code *instruction, m *Memory)

//go:noescape
func runAVX512(code *instruction, m *Memory)
