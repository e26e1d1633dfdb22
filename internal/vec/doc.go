// Package vec holds the vector arithmetic under the solvers: Runge–Kutta stage
// sums, error norms, and a small machine that runs straight-line programs over
// rows of up to [Double] numbers.
//
// Each routine has a portable form, and AVX2, AVX-512 and NEON forms that are
// assembled from one source, the .h files, in the vocabulary of isa_amd64.h and
// isa_arm64.h. The widest that the processor has is chosen at start-up;
// GODEBUG=cpu.avx512f=off or cpu.all=off chooses a narrower one. The assembly forms
// agree to the bit, and the portable form to rounding.
package vec

import "iter"

// Lanes is the width of a full row, which fills twelve of the sixteen AVX2
// registers. That hides the latency of a multiply-add and leaves room for
// its operands.
const Lanes = 48

// Double is the width of a row that fills twelve AVX-512 registers, and so halves
// what a lane pays for each instruction. Other paths take it in two halves.
const Double = 2 * Lanes

// Width returns the narrowest row that holds the members, or else [Double]. A
// lane's results are the same to the bit at every width.
func Width(members int) int {
	switch {
	case members <= 1:
		return 1
	case members <= 8:
		return 8
	case members <= 16:
		return 16
	case members <= 24:
		return 24
	case members <= Lanes:
		return Lanes
	}
	return Double
}

// A path is an instruction set.
type path int

const (
	portable path = iota
	basic         // AVX2 or NEON
	avx512
)

// Path names the instruction set in use: "AVX-512", "AVX2", "NEON" or "portable".
func Path() string {
	return [...]string{"portable", basicName, "AVX-512"}[active]
}

// Paths puts each path that the processor has to use in turn, and yields its name.
// It is for tests that run alone.
func Paths() iter.Seq[string] {
	return func(yield func(string) bool) {
		widest := active
		defer func() { active = widest }()
		for active = portable; active <= widest && yield(Path()); active++ {
		}
	}
}
