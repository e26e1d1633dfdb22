package taylor

import (
	"math"
	"math/big"
	"sync"

	"github.com/ALTree/bigfloat"
)

// A number is never changed once it is made. Nil stands for NaN.
type number = *big.Float

// An arithmetic rounds to a number of bits. Like math/big, it panics with a
// [big.ErrNaN] where a result does not exist.
type arithmetic struct {
	bits uint
	ints map[int]number
	pi   number

	scratch [3]big.Float
}

func newArithmetic(bits int) *arithmetic {
	return &arithmetic{bits: uint(bits), ints: map[int]number{}}
}

// exists runs f, and reports whether all of its results existed.
func exists(f func()) (ok bool) {
	defer func() {
		failure := recover()
		if _, nan := failure.(big.ErrNaN); failure != nil && !nan {
			panic(failure)
		}
	}()
	f()
	return true
}

func (r *arithmetic) new() number            { return new(big.Float).SetPrec(r.bits) }
func (r *arithmetic) Add(a, b number) number { return r.new().Add(a, b) }
func (r *arithmetic) Sub(a, b number) number { return r.new().Sub(a, b) }
func (r *arithmetic) Mul(a, b number) number { return r.new().Mul(a, b) }
func (r *arithmetic) Div(a, b number) number { return r.new().Quo(a, b) }
func (r *arithmetic) neg(a number) number    { return r.new().Neg(a) }
func (r *arithmetic) sqrt(a number) number   { return r.new().Sqrt(a) }

func (r *arithmetic) Int(n int) number {
	if r.ints[n] == nil {
		r.ints[n] = big.NewFloat(float64(n))
	}
	return r.ints[n]
}

// Convolve implements [series.Convolver]. It allocates only its result.
func (r *arithmetic) Convolve(a, b []number) number {
	product, sum, next := r.scratch[0].SetPrec(r.bits), r.scratch[1].SetPrec(r.bits), r.scratch[2].SetPrec(r.bits)
	sum.SetInt64(0)
	for j, x := range a {
		sum, next = next.Add(sum, product.Mul(x, b[len(b)-1-j])), sum
	}
	return r.new().Set(sum)
}

// scale returns a·2ⁿ.
func scale(a number, n int) number { return new(big.Float).SetMantExp(a, n) }

// log2 returns the logarithm of |a|, whatever its range.
func log2(a number) float64 {
	var mantissa big.Float
	exp := a.MantExp(&mantissa)
	return float64(exp) + math.Log2(math.Abs(float(&mantissa)))
}

// exp2 is the inverse of log2.
func exp2(x float64) number {
	whole, part := math.Modf(x)
	return scale(big.NewFloat(math.Exp2(part)), int(whole))
}

func float(a number) float64 {
	x, _ := a.Float64()
	return x
}

// wider returns an arithmetic with more bits.
func (r *arithmetic) wider(bits int) *arithmetic {
	return &arithmetic{bits: r.bits + uint(max(bits, 0)) + 16, ints: r.ints}
}

// negligible reports whether a is lost beside 1.
func (r *arithmetic) negligible(a number) bool { return log2(a) < -float64(r.bits) }

// exp squares a short series, which is far faster than bigfloat.Exp.
func (r *arithmetic) exp(a number) number {
	switch x := float(a); {
	case x > 1e9:
		return r.new().SetInf(false)
	case x < -1e9:
		return r.Int(0)
	}
	halvings := max(0, a.MantExp(nil)+8)
	w := r.wider(halvings)
	e := w.sum(r.Int(1), scale(a, -halvings), func(k int) (int, int) { return 1, k })
	for range halvings {
		e = w.Mul(e, e)
	}
	return e
}

// library guards the value of π that package bigfloat keeps.
var library sync.Mutex

func (r *arithmetic) log(a number) number {
	if a.Sign() < 0 {
		panic(big.ErrNaN{})
	}
	library.Lock()
	defer library.Unlock()
	return bigfloat.Log(r.wider(-r.Sub(a, r.Int(1)).MantExp(nil)).new().Set(a))
}

func (r *arithmetic) expm1(a number) number {
	if r.negligible(a) {
		return a
	}
	return r.Sub(r.wider(-a.MantExp(nil)).exp(a), r.Int(1))
}

func (r *arithmetic) log1p(a number) number {
	if r.negligible(a) {
		return a
	}
	w := r.wider(-a.MantExp(nil))
	return w.log(w.Add(a, r.Int(1)))
}

func (r *arithmetic) pow(a number, p float64) number {
	if a.Sign() < 0 && p == math.Trunc(p) {
		return r.Mul(big.NewFloat(math.Pow(-1, p)), r.pow(r.neg(a), p))
	}
	w := r.wider(16)
	return w.exp(w.Mul(big.NewFloat(p), w.log(a)))
}

func (r *arithmetic) tanh(a number) number {
	if math.Abs(float(a)) > float64(r.bits) {
		return r.Int(a.Sign())
	}
	e := r.expm1(scale(a, 1))
	return r.Div(e, r.Add(e, r.Int(2)))
}

// sum adds up the series in which term k is the one before it times x·ratio(k).
func (r *arithmetic) sum(first, x number, ratio func(k int) (above, below int)) number {
	sum, term := first, first
	for k := 1; term.Sign() != 0 && term.MantExp(nil) > first.MantExp(nil)-int(r.bits); k++ {
		above, below := ratio(k)
		term = r.Div(r.Mul(r.Mul(term, x), r.Int(above)), r.Int(below))
		sum = r.Add(sum, term)
	}
	return sum
}

// angle returns a less its whole turns, and an arithmetic that is wide enough for that.
func (r *arithmetic) angle(a number) (*arithmetic, number) {
	if !(log2(a) < 1100) {
		panic(big.ErrNaN{})
	}
	w := r.wider(a.MantExp(nil))
	if math.Abs(float(a)) <= 4 {
		return w, a
	}
	turn := scale(r.π(w.bits), 1)
	turns, _ := w.Div(a, turn).Int(nil)
	return w, w.Sub(a, w.Mul(turn, w.new().SetInt(turns)))
}

func (r *arithmetic) sin(a number) number {
	w, a := r.angle(a)
	return w.sum(a, w.Mul(a, a), func(k int) (int, int) { return -1, 2 * k * (2*k + 1) })
}

func (r *arithmetic) cos(a number) number {
	w, a := r.angle(a)
	return w.sum(r.Int(1), w.Mul(a, a), func(k int) (int, int) { return -1, 2 * k * (2*k - 1) })
}

func (r *arithmetic) atan(a number) number {
	if a.IsInf() {
		return r.Mul(r.π(r.bits), big.NewFloat(float64(a.Sign())/2))
	}
	w, halvings := r.wider(0), 0
	for ; log2(a) > -4; halvings++ {
		a = w.Div(a, w.Add(r.Int(1), w.sqrt(w.Add(r.Int(1), w.Mul(a, a)))))
	}
	return scale(w.sum(a, w.Mul(a, a), func(k int) (int, int) { return 1 - 2*k, 2*k + 1 }), halvings)
}

// π returns at least that many bits of π.
func (r *arithmetic) π(bits uint) number {
	if r.pi == nil || r.pi.Prec() < bits {
		r.pi = scale(newArithmetic(int(bits)).atan(r.Int(1)), 2)
	}
	return r.pi
}

// erfSlope returns the slope of erf at zero.
func (r *arithmetic) erfSlope() number { return r.Div(r.Int(2), r.sqrt(r.π(r.bits))) }

func (r *arithmetic) erf(a number) number {
	square := r.Mul(a, a)
	if float(square) > float64(r.bits) {
		return r.Int(a.Sign())
	}
	sum := r.wider(0).sum(a, square, func(k int) (int, int) { return 2, 2*k + 1 })
	return r.Mul(r.Mul(sum, r.erfSlope()), r.exp(r.neg(square)))
}
