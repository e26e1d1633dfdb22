package tape

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
)

// Holomorphic reports whether the roots, taken in pairs as complex numbers, are
// holomorphic in the pairs of the state: whether they meet the Cauchy–Riemann
// equations as an algebraic identity. It may miss a subtler truth.
func Holomorphic(roots []*Node, states int) bool {
	if len(roots)%2 != 0 || states%2 != 0 {
		return false
	}
	along := func(v []*Node) func(*Node) *Node {
		return func(n *Node) *Node {
			if segment, i, ok := n.Variable(); ok && segment == State {
				return v[i]
			}
			return nil
		}
	}
	v := make([]*Node, states)
	for i := range v {
		v[i] = Var(Cotangent, i)
	}
	tangents := Tangents(roots, along(v), along(TimesI(v)))
	r := residues{maphash.MakeSeed(), make(map[*Node]uint64, typical)}
	return slices.EqualFunc(TimesI(tangents[0]), tangents[1], func(a, b *Node) bool { return r.of(a) == r.of(b) })
}

// TimesI multiplies each pair of nodes, as a complex number, by i.
func TimesI(pairs []*Node) []*Node {
	turned := make([]*Node, len(pairs))
	for i := 0; i < len(pairs); i += 2 {
		turned[i], turned[i+1] = neg(pairs[i+1]), pairs[i]
	}
	return turned
}

// residues evaluate expressions exactly, modulo a prime, at a random point. Every
// operation but arithmetic is a random function of its operands. By the lemma of
// Schwartz and Zippel, two expressions that differ, however slightly, get the same
// residue with a chance of about their degree over the prime.
type residues struct {
	seed  maphash.Seed
	known map[*Node]uint64
}

const prime = 1<<63 - 25

func (r residues) of(n *Node) uint64 {
	v, ok := r.known[n]
	if !ok && n != nil {
		v = r.compute(n, r.of(n.a), r.of(n.b))
		r.known[n] = v
	}
	return v
}

func (r residues) compute(n *Node, a, b uint64) uint64 {
	switch {
	case n.op == opConst && math.Abs(n.value) <= math.MaxFloat64:
		return residue(n.value)
	case n.op == opAdd:
		return (a + b) % prime
	case n.op == opMul || n.op == opRescale:
		return times(a, b)
	case n.op == opDiv && b != 0:
		return times(a, raised(b, prime-2))
	case n.op == opSelect || n.op == opSwitch: // as a mixture, of which either branch is a case
		share := maphash.Comparable(r.seed, a) % prime
		return (times(share, r.of(n.b.a)) + times(prime+1-share, r.of(n.b.b))) % prime
	case n.op == opGate: // which only stands in for 0·∞
		return a
	}
	type operation struct {
		Node
		a, b, value uint64
	}
	return maphash.Comparable(r.seed, operation{Node{op: n.op, ref: n.ref, extra: n.extra}, a, b, math.Float64bits(n.value)}) % prime
}

// residue returns that of a finite number, which is an integer times a power of two.
func residue(x float64) uint64 {
	fraction, exponent := math.Frexp(x)
	whole := (prime + uint64(int64(math.Ldexp(fraction, 53)))) % prime
	if exponent < 53 {
		return times(whole, raised((prime+1)/2, uint64(53-exponent)))
	}
	return times(whole, raised(2, uint64(exponent-53)))
}

func times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return bits.Rem64(high, low, prime)
}

func raised(a, n uint64) uint64 {
	product := uint64(1)
	for ; n > 0; a, n = times(a, a), n/2 {
		if n%2 == 1 {
			product = times(product, a)
		}
	}
	return product
}
