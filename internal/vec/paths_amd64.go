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

// The assembly code checks no bounds, so the last elements are indexed here.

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

func squaredErrors(dst, e, low []float64, share float64, y0, y1, atol, rtol []float64) float64 {
	if active == portable || len(dst) != Lanes || len(atol) == 0 {
		return squaredErrorsGo(dst, e, low, share, y0, y1, atol, rtol)
	}
	last := len(atol)*Lanes - 1
	_, _, _, _, _ = e[last], low[last], y0[last], y1[last], rtol[len(atol)-1]
	if active == avx512 {
		return squaredErrorsAVX512(&dst[0], &e[0], &low[0], &y0[0], &y1[0], &atol[0], &rtol[0], len(atol), share)
	}
	return squaredErrorsAVX2(&dst[0], &e[0], &low[0], &y0[0], &y1[0], &atol[0], &rtol[0], len(atol), share)
}

func run(code []instruction, m *Memory, lanes int) {
	switch {
	case active == portable:
		runGo(code, m, lanes)
	case lanes <= 16:
		runNarrow(&code[0], m)
	case active == avx512:
		runAVX512(&code[0], m)
	default:
		runAVX2(&code[0], m)
	}
}

//go:noescape
func combineAVX2(dst, base, coef, rows *float64, n, terms, stride int, h float64)

//go:noescape
func combineAVX512(dst, base, coef, rows *float64, n, terms, stride int, h float64)

//go:noescape
func squaredErrorsAVX2(dst, e, low, y0, y1, atol, rtol *float64, components int, share float64) float64

//go:noescape
func squaredErrorsAVX512(dst, e, low, y0, y1, atol, rtol *float64, components int, share float64) float64

//go:noescape
func runAVX2(code *instruction, m *Memory)

//go:noescape
func runAVX512(code *instruction, m *Memory)

//go:noescape
func runNarrow(code *instruction, m *Memory)
