package ode

import (
	"math"

	"github.com/holode/holode/internal/vec"
)

// errorNorm measures each member's error against its tolerances.
type errorNorm struct {
	atol, rtol []float64 // by component, up to the last one under control
	size       int       // the values of a block that those components hold
	weight     float64   // 1 over the number of components under control
	sums       []float64 // by member: the sum of squared scaled errors
	low        []float64 // the same for Tableau.ELow, or nil
}

func newErrorNorm(s *Settings, dim, lanes int) errorNorm {
	atol, rtol := s.tolerances(dim)
	count, used := 0, 1
	for i, a := range atol {
		if isFinite(a) {
			count, used = count+1, i+1
		}
	}
	return errorNorm{
		atol:   atol[:used],
		rtol:   rtol[:used],
		size:   used * lanes,
		weight: 1 / float64(max(count, 1)),
		sums:   make([]float64, lanes),
	}
}

// squares sets dst to each member's sum of squares of e, scaled by the
// tolerances at the larger of y0 and y1.
func (n *errorNorm) squares(dst, e, y0, y1 []float64) {
	vec.ScaledSquares(dst, e[:n.size], y0[:n.size], y1[:n.size], n.atol, n.rtol)
}

// member returns one member's squared error in the last attempt.
func (n *errorNorm) member(lane int) float64 {
	e := n.sums[lane]
	if n.low != nil && e != 0 {
		e *= e / (e + 0.01*n.low[lane])
	}
	if math.IsNaN(e) {
		return math.Inf(1)
	}
	return e * n.weight
}

// worst returns the largest squared error outside the skipped lanes.
func (n *errorNorm) worst(skip []int) float64 {
	for _, lane := range skip {
		n.sums[lane] = 0
	}
	// Errors often rise or fall across a block, so one end is a good first guess.
	// The test that a lane is no worse then needs no division.
	last := len(n.sums) - 1
	worst, low, share := n.member(last), n.low, 0.01
	if low == nil {
		low, share = n.sums, 0
	}
	bound := worst / n.weight
	for lane, e := range n.sums[:last] {
		if !(e*(e-bound)-share*bound*low[lane] <= 0) {
			worst = max(worst, n.member(lane))
			bound = worst / n.weight
		}
	}
	return worst
}
