package posterior

import (
	"math"
	"math/rand/v2"
)

// Tail is the probability that a band leaves out on each side, and Normal is how
// many standard deviations of a normal distribution it then reaches.
const (
	Tail   = 0.025
	Normal = 1.959963984540054
)

// A Part is a Gaussian, with its mean and its standard deviation along each axis
// from First on, in the sizes of the axes. It is at zero along the others.
type Part struct {
	Weight float64   `json:"weight"`
	First  int       `json:"first,omitempty"`
	Mean   []float64 `json:"mean"`
	Spread []float64 `json:"spread"`
}

// A Mixture is a distribution along axes. Its weights add up to 1.
type Mixture []Part

// Band returns how far below and above its value the band of a quantity reaches. It
// changes by slopes[j] over the size of each axis, and has a further, independent
// variance. The posterior ends where it has fallen by room. The band holds the value.
func (m Mixture) Band(slopes []float64, variance, room float64) (below, above float64) {
	if m == nil {
		m = Mixture{{Weight: 1}}
	}
	normals := make(normals, len(m))
	for k, p := range m {
		mean, square := 0.0, variance
		for j, slope := range slopes[p.First:][:len(p.Mean)] {
			mean, square = mean+slope*p.Mean[j], square+slope*slope*p.Spread[j]*p.Spread[j]
		}
		normals[k] = normal{p.Weight, mean, math.Sqrt(square)}
	}
	var lost float64
	if room < math.Inf(1) {
		lost, _ = normals.tail(room, -1)
	}
	return normals.reach(lost+Tail*(1-lost), -1), normals.reach(Tail*(1-lost), 1)
}

type (
	normal  struct{ weight, mean, spread float64 }
	normals []normal
)

// tail returns the probability past the distance x from zero on one side, and the density there.
func (all normals) tail(x, side float64) (tail, density float64) {
	for _, n := range all {
		scale := 1 / (math.Sqrt2 * max(n.spread, 1e-6*x)) // a spike gets a slope to follow
		v := (x - side*n.mean) * scale
		tail, density = tail+n.weight*math.Erfc(v)/2, density+n.weight*math.Exp(-v*v)*scale/math.SqrtPi
	}
	return tail, density
}

// reach is the inverse of tail, or 0. It uses Newton's method on the tail's logarithm,
// within a bracket.
func (all normals) reach(goal, side float64) (x float64) {
	const (
		far     = 6    // standard deviations
		near    = 3e-3 // an excess that the next step squares
		nothing = 1e-9 // of the bracket
	)
	var lo, hi float64
	for _, n := range all {
		hi, x = max(hi, side*n.mean+far*n.spread), x+n.weight*max(side*n.mean+Normal*n.spread, 0)
	}
	for least := nothing * hi; hi > least && hi-lo > nothing*hi; {
		x = max(x, least)
		tail, density := all.tail(x, side)
		excess := math.Log(tail / goal)
		if excess > 0 {
			lo = x
		} else {
			hi = x
		}
		x += excess * tail / density
		if !(lo < x && x < hi) && excess != 0 {
			x = math.Sqrt(lo) * math.Sqrt(hi)
		} else if math.Abs(excess) < near {
			return x
		}
	}
	return lo // nearly all the weight is on the value itself, or on the other side
}

// Draw returns a point on so many axes.
func (m Mixture) Draw(axes int, random *rand.Rand) []float64 {
	point, left := make([]float64, axes), random.Float64()
	for k, p := range m {
		left -= p.Weight
		if left < 0 || k == len(m)-1 {
			for j, mean := range p.Mean {
				point[p.First+j] = mean + p.Spread[j]*random.NormFloat64()
			}
			break
		}
	}
	return point
}
