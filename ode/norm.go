package ode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/vec"
)

// errorNorm measures each member's error against its tolerances.
type errorNorm struct {
	atol, rtol []float64 // by component, up to the last one under control
	size       int       // the values of a block that those components hold
	weight     float64   // 1 over the number of components under control
	sums       []float64 // by member: the sum of squared scaled errors
	folded     []float64 // scratch for one long state whose tolerances are all alike
	floors     floors
}

func newErrorNorm(s *Settings, dim, lanes int) errorNorm {
	atol, rtol := s.tolerances(dim)
	count, used := 0, 1
	for i, a := range atol {
		if finite.Is(a) {
			count, used = count+1, i+1
		}
	}
	n := errorNorm{
		atol:   atol[:used],
		rtol:   rtol[:used],
		size:   used * lanes,
		weight: 1 / float64(max(count, 1)),
		sums:   make([]float64, lanes),
		floors: floors{values: dim * lanes, state: dim * lanes},
	}
	if lanes == 1 && used >= 2*vec.Lanes && slices.Min(atol) == slices.Max(atol) && slices.Min(rtol) == slices.Max(rtol) {
		n.folded = make([]float64, vec.Lanes)
	}
	if s.AbsTol == 0 && len(s.AbsTols) == 0 {
		n.floors = newFloors(dim, lanes)
	}
	return n
}

// measure finds each member's squared error, from the estimate e and the second
// estimate low, which may be nil. It scales them by the tolerances at the larger
// of y0 and y1, and returns the largest outside the skipped lanes.
func (n *errorNorm) measure(e, low, y0, y1 []float64, skip []int) float64 {
	share := 0.01
	if low == nil {
		low, share = e, 0
	}
	atol := n.atol
	if f := &n.floors; f.low {
		if f.follow(y0, y1); f.low {
			y0, atol = f.sizes, f.none
		}
	}
	if f := &n.floors; f.noise != nil {
		for i, noise := range f.noise {
			f.sizes[i] = math.Abs(y0[i]) + noise
		}
		y0 = f.sizes
	}
	if n.folded != nil && share == 0 {
		return n.fold(e, y0, y1, atol)
	}
	worst := vec.SquaredErrors(n.sums, e, low, share, y0, y1, atol, n.rtol)
	if len(skip) > 0 {
		return n.worst(skip)
	}
	return worst * n.weight
}

// fold measures one long state as if it were a block of shorter ones.
func (n *errorNorm) fold(e, y0, y1, atol []float64) float64 {
	rows := len(atol) / vec.Lanes
	rest := rows * vec.Lanes
	vec.SquaredErrors(n.folded, e, e, 0, y0, y1, atol[:rows], n.rtol)
	vec.SquaredErrors(n.sums, e[rest:], e[rest:], 0, y0[rest:], y1[rest:], atol[rest:], n.rtol)
	n.sums[0] += floats.Sum(n.folded)
	return n.member(0)
}

// controls reports whether component c takes part in step control.
func (n *errorNorm) controls(c int) bool { return c < len(n.atol) && n.atol[c] <= math.MaxFloat64 }

// tolerance returns that of component c of a member at the value y, or 0 if the
// component is not under control.
func (n *errorNorm) tolerance(c, lane int, y float64) float64 {
	if !n.controls(c) {
		return 0
	}
	if n.floors.noise != nil {
		y = math.Abs(y) + n.floors.noise[c*len(n.sums)+lane]
	}
	if n.floors.low {
		return n.rtol[c] * (n.floors.peaks[lane] + math.Abs(y))
	}
	return n.atol[c] + n.rtol[c]*math.Abs(y)
}

// member returns one member's squared error in the last measurement.
func (n *errorNorm) member(lane int) float64 { return n.sums[lane] * n.weight }

// worst returns the largest of those outside the skipped lanes.
func (n *errorNorm) worst(skip []int) float64 {
	for _, lane := range skip {
		n.sums[lane] = 0
	}
	return slices.Max(n.sums) * n.weight
}
