package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/crossing"
)

// No step can follow rounding noise. Where steps stall on it, the tolerances give way
// as far as it calls for. Each method here reports whether they have.

// allowForTerms gives the ordinary floor to a small state whose slope is the noise of
// larger terms.
func (s *Stepper) allowForTerms(lane int) bool {
	f := &s.norm.floors
	if !f.low || f.peaks[lane] == floorSize {
		return false
	}
	// A state may also be caught on one stair of the rounding of terms near 1.
	if _, stair := s.sliding(lane); (stair < 1e-20 || stair > 1e-12) && !s.roughAhead(lane) {
		return false
	}
	f.peaks[lane] = floorSize
	return true
}

// roughAhead reports whether a member's slope is rough at two places a little way ahead,
// as it is not beside a single jump or cusp.
func (s *Stepper) roughAhead(lane int) bool {
	y0, f := s.alone(lane)
	slope, y, value := make([]float64, len(y0)), make([]float64, len(y0)), make([]float64, len(y0))
	f(s.t, y0, slope)
	for _, place := range [...]float64{6, 9} {
		var sizes crossing.Samples
		for j, x := range crossing.Points {
			h := s.dir * (place + x) * 1e-4 * s.span
			f(s.t+h, floats.AddScaledTo(y, y0, h, slope), value)
			sizes[j] = floats.Sum(value)
		}
		if !(sizes.Tail() > floats.Min(s.norm.rtol)*floats.Norm(slope, 1)) {
			return false
		}
	}
	return true
}

// allow raises the tolerance of value i to the noise, and reports whether it was well
// below that.
func (n *errorNorm) allow(i int, noise float64) bool {
	f, lanes := &n.floors, len(n.sums)
	if !n.controls(i/lanes) || !(noise > 2*n.tolerance(i/lanes, i%lanes, 0)) {
		return false
	}
	if f.noise == nil {
		f.noise, f.sizes = make([]float64, f.values), make([]float64, f.values)
	}
	f.noise[i] = noise / n.rtol[i/lanes]
	return true
}

func (f *floors) forgetNoise() { f.noise, f.blurred = nil, false }

// allowForSums allows for what the largest value of each of a member's tangents in y may
// leave in the others, since their size is none that a user chose a tolerance for. A
// component that is in far smaller units than that one's gets as much less.
func (n *errorNorm) allowForSums(y []float64, lane int) (looser bool) {
	state, lanes := n.floors.state, len(n.sums)
	for first := state; first < n.size; first += state {
		tangent, largest := y[first:], lane
		for i := lane; i < state; i += lanes {
			if math.Abs(tangent[i]) > math.Abs(tangent[largest]) {
				largest = i
			}
		}
		for i := lane; i < state; i += lanes {
			share := 1e-14
			if units := 1e3 * math.Abs(y[i]/y[largest]); units < 1 {
				share *= units
			}
			looser = n.allow(first+i, share*math.Abs(tangent[largest])) || looser
		}
	}
	return looser
}

// allowForTime allows for the rounding of t at a jump or a cusp of a member's slope, where
// the shortest step takes it from y0 to y1. At a singularity that would change it by more
// than a millionth: of itself, of the value that it is a tangent of, or of the state's size.
func (n *errorNorm) allowForTime(y0, y1 []float64, lane int) (looser bool) {
	lanes, noises := len(n.sums), make([]float64, 0, len(n.atol))
	for c := range n.atol {
		i, scale := c*lanes+lane, n.atol[c]/n.rtol[c]/floorSize
		if n.floors.low && n.floors.peaks[lane] < floorSize {
			scale = n.floors.peaks[lane]
		}
		most, change := 1e-6*(math.Abs(y0[i])+math.Abs(y0[i%n.floors.state])+scale), math.Abs(y1[i]-y0[i])
		if !(change <= most) {
			return false
		}
		noises = append(noises, min(max(change, 4*n.tolerance(c, lane, 0)), most))
	}
	for c, noise := range noises {
		looser = n.allow(c*lanes+lane, noise) || looser
	}
	n.floors.blurred = n.floors.blurred || looser
	return looser
}
