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

func combine(dst, base []float64, h float64, coef, rows []float64, stride int) {
	d, b, c, r := &dst[0], unsafe.SliceData(base), unsafe.SliceData(coef), unsafe.SliceData(rows)
	switch active {
	case avx512:
		combineAVX512(d, b, c, r, len(dst), len(coef), stride, h)
	case avx2:
		combineAVX2(d, b, c, r, len(dst), len(coef), stride, h)
	default:
		combineGo(dst, base, h, coef, rows, stride)
	}
}

func scaledSquares(dst, e, y0, y1, atol, rtol []float64) {
	switch {
	case active == portable || len(dst) != Lanes:
		scaledSquaresGo(dst, e, y0, y1, atol, rtol)
	case active == avx512:
		scaledSquaresAVX512(&dst[0], &e[0], &y0[0], &y1[0], &atol[0], &rtol[0], len(atol))
	default:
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
