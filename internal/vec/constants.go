package vec

import (
	"math"
	"slices"
)

// The places of the constants that the assembly code of the functions reads.
const (
	kZero = iota
	kHalf
	kOne
	kMinusOne
	kSign
	kMantissa
	kRootHalf
	kCentre
	kNoBias
	kHalfBias
	kTwoBiases
	kUnderflow
	kOverflow
	kMinusFlat
	kFlat
	kLeast
	kGreatest
	kLeastAngle
	kGreatestAngle
	kLog2E
	kTwoLog2E
	kMinusHalfLn2
	kOneOverPi
	kTwoOverPi
	kInteger
	kLn2         = kInteger + 2
	kMinusLn2    = kLn2 + 2
	kMinusPi     = kMinusLn2 + 2
	kMinusHalfPi = kMinusPi + 3
	kExp         = kMinusHalfPi + 3
	kTanh        = kExp + 10
	kLog         = kTanh + 6
	kSin         = kLog + 7
	kCos         = kSin + 6
	kWideSin     = kCos + 8
)

// Adding magic to a modest number rounds it to an integer, in the low bits.
const magic = 0x1.8p52

// table holds each constant eight times over, to fill any register. The
// polynomials are Chebyshev fits by mpmath, in rising powers, that are right to
// a tenth of the last place of their functions.
var table = spread([]float64{
	kZero: 0, kHalf: 0.5, kOne: 1, kMinusOne: -1,

	kSign:     math.Float64frombits(1 << 63),
	kMantissa: math.Float64frombits(1<<52 - 1),
	kRootHalf: math.Sqrt2 / 2,
	kCentre:   math.Float64frombits(math.Float64bits(1) - math.Float64bits(math.Sqrt2/2)),

	kNoBias: magic, kHalfBias: magic + 1022, kTwoBiases: magic + 2*1023,

	kUnderflow: -750, kOverflow: 710, // of exp
	kMinusFlat: -40, kFlat: 40, // where exp x or exp −x is lost beside 1
	kLeast: tiny, kGreatest: math.MaxFloat64,
	kLeastAngle: -0x1p40, kGreatestAngle: 0x1p40, // for three numbers to hold enough of π

	kLog2E: math.Log2E, kTwoLog2E: 2 * math.Log2E, kMinusHalfLn2: -math.Ln2 / 2,
	kOneOverPi: 1 / math.Pi, kTwoOverPi: 2 / math.Pi,
	kInteger: 0x1p52, 0x1p52 + 1023,
	kLn2: math.Ln2, 0x1.abc9e3b39803fp-56,
	kMinusPi: -math.Pi, -0x1.1a62633145c07p-53, 0x1.f1976b7ed8fbcp-109,
	kMinusLn2: -math.Ln2, -0x1.abc9e3b39803fp-56,
	kMinusHalfPi: -math.Pi / 2, -0x1.1a62633145c07p-54, 0x1.f1976b7ed8fbcp-110,

	// (exp r − 1 − r)/r², for |r| ≤ ½ ln 2
	kExp: 0.5000000000000001, 0.16666666666666669, 0.04166666666662413, 0.008333333333330062, 0.0013888888917213717,
	0.00019841269863053618, 2.4801521295954376e-05, 2.7557268459997064e-06, 2.7620088445409746e-07, 2.510038549551032e-08,
	// (tanh u)/u as a numerator and a denominator in u², for |u| ≤ ¼ ln 2
	kTanh: 1, 0.11109937080188846, 0.001057418935065961, 1, 0.444432704135216, 0.015868320315341737,
	// 2(artanh u − u)/u³ in u², for |u| ≤ 3 − 2√2
	kLog: 0.666666666666667, 0.39999999999899505, 0.28571428625975487, 0.2222221113479508,
	0.18182889125261723, 0.15331721600556042, 0.14616449685043406,
	// (sin r − r)/r³ and cos r in r², for |r| ≤ π/4
	kSin: -0.16666666666666666, 0.008333333333330925, -0.00019841269836722418,
	2.755731608381636e-06, -2.5051127944014188e-08, 1.5917848524808262e-10,
	kCos: 1, -0.5, 0.041666666666666664, -0.0013888888888887382, 2.480158729874307e-05,
	-2.7557317260008837e-07, 2.0876143827993133e-09, -1.1382456778061306e-11,
	// (sin r − r)/r³ in r², for |r| ≤ π/2
	kWideSin: -0.16666666666666666, 0.008333333333333316, -0.00019841269841254795, 2.7557319219115013e-06,
	-2.505210761086116e-08, 1.6058976915095007e-10, -7.643957622560617e-13, 2.7312868913092307e-15,
})

func spread(constants []float64) []float64 {
	rows := Make(8 * len(constants))
	for i, c := range constants {
		copy(rows[8*i:], slices.Repeat([]float64{c}, 8))
	}
	return rows
}

// mend redoes Log, Sin or SinCos in the lanes that are beyond the assembly code.
func (in *instruction) mend(m *Memory, width int) {
	low, high := table[8*kLeastAngle], table[8*kGreatestAngle]
	if in.op == Log {
		low, high = table[8*kLeast], table[8*kGreatest]
	}
	b := in.row(m, 1)
	for i, a := range in.row(m, 0)[:width] {
		switch beyond := a < low || a > high; {
		case !beyond:
		case in.op == Log:
			b[i] = LogOf(a)
		case in.op == Sin:
			b[i] = math.Sin(a)
		default:
			b[i], in.row(m, 2)[i] = math.Sincos(a)
		}
	}
}
