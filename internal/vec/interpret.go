package vec

import "math"

func runGo(code []instruction, m *Memory, width int) {
	var acc [Lanes]float64
	for i := range code {
		code[i].apply(acc[:width], m)
	}
}

func (in *instruction) scalar(m *Memory) float64 { return m[in.segment[2]/sliceWords][in.index[2]] }

func (in *instruction) row(m *Memory, i int) []float64 {
	return m[in.segment[i]/sliceWords][in.index[i]:]
}

func (in *instruction) apply(acc []float64, m *Memory) {
	row := func(i int) []float64 { return in.row(m, i)[:len(acc)] }
	switch in.op &^ storing {
	case SetS:
		s := in.scalar(m)
		for i := range acc {
			acc[i] = s
		}
	case SetSA:
		s, a := in.scalar(m), row(0)
		for i := range acc {
			acc[i] = s * a[i]
		}
	case SetSAB, setSAA:
		s, a, b := in.scalar(m), row(0), row(1)
		for i := range acc {
			acc[i] = s * a[i] * b[i]
		}
	case SetA:
		copy(acc, row(0))
	case SetAB:
		a, b := row(0), row(1)
		for i := range acc {
			acc[i] = a[i] * b[i]
		}
	case SetAS:
		s, a := in.scalar(m), row(0)
		for i := range acc {
			acc[i] = a[i] + s
		}
	case AddA:
		a := row(0)
		for i := range acc {
			acc[i] += a[i]
		}
	case AddAB:
		a, b := row(0), row(1)
		for i := range acc {
			acc[i] += a[i] * b[i]
		}
	case MulSAddA:
		s, a := in.scalar(m), row(0)
		for i := range acc {
			acc[i] = acc[i]*s + a[i]
		}
	case AddS:
		s := in.scalar(m)
		for i := range acc {
			acc[i] += s
		}
	case AddSA:
		s, a := in.scalar(m), row(0)
		for i := range acc {
			acc[i] += s * a[i]
		}
	case AddSAB, addSAA:
		s, a, b := in.scalar(m), row(0), row(1)
		for i := range acc {
			acc[i] += s * a[i] * b[i]
		}
	case MulS:
		s := in.scalar(m)
		for i := range acc {
			acc[i] *= s
		}
	case MulA:
		a := row(0)
		for i := range acc {
			acc[i] *= a[i]
		}
	case MulSA:
		s, a := in.scalar(m), row(0)
		for i := range acc {
			acc[i] = acc[i] * a[i] * s
		}
	case Squared:
		for i := range acc {
			acc[i] *= acc[i]
		}
	case SOver:
		s := in.scalar(m)
		for i := range acc {
			acc[i] = s / acc[i]
		}
	case MulAddS:
		s, a := in.scalar(m), row(0)
		for i := range acc {
			acc[i] = acc[i]*a[i] + s
		}
	case DivA:
		a := row(0)
		for i := range acc {
			acc[i] /= a[i]
		}
	case Sqrt:
		for i := range acc {
			acc[i] = math.Sqrt(acc[i])
		}
	case MaxS:
		s := in.scalar(m)
		for i := range acc {
			acc[i] = max(acc[i], s)
		}
	case MinS:
		s := in.scalar(m)
		for i := range acc {
			acc[i] = min(acc[i], s)
		}
	case MaxA:
		a := row(0)
		for i := range acc {
			acc[i] = max(acc[i], a[i])
		}
	case Shift52:
		for i := range acc {
			acc[i] = math.Float64frombits(math.Float64bits(acc[i]) << 52)
		}
	case AndS:
		s := math.Float64bits(in.scalar(m))
		for i := range acc {
			acc[i] = math.Float64frombits(math.Float64bits(acc[i]) & s)
		}
	case XorA:
		for i, a := range row(0) {
			acc[i] = math.Float64frombits(math.Float64bits(acc[i]) ^ math.Float64bits(a))
		}
	case Select:
		a, b := row(0), row(1)
		for i, g := range acc {
			if acc[i] = b[i]; g > 0 {
				acc[i] = a[i]
			}
		}
	case Gate:
		for i, a := range row(0) {
			if a == 0 {
				acc[i] = 0
			}
		}
	case Exp:
		mapTo(acc, acc, ExpOf)
	case Expm1:
		mapTo(acc, acc, math.Expm1)
	case Tanh:
		mapTo(acc, acc, math.Tanh)
	case Log:
		mapTo(row(1), row(0), LogOf)
	case Sin:
		mapTo(row(1), row(0), sinOf)
	case SinCos:
		sin, cos := row(1), row(2)
		for i, a := range row(0) {
			sin[i], cos[i] = sinCosOf(a)
		}
	case resume:
		copy(acc, row(1))
	case Store:
		copy(row(0), acc)
	}
}

func mapTo(dst, src []float64, f func(float64) float64) {
	for i, x := range src {
		dst[i] = f(x)
	}
}
