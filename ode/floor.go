package ode

import (
	"math"
	"slices"
)

// floorSize is the size of a component below which the default tolerance is
// absolute rather than relative.
const floorSize = 1e-3

// floors lower that size for a member whose whole state has always been smaller,
// so that the default tolerance means the same in any units.
type floors struct {
	peaks []float64 // by member: its largest value so far, up to floorSize; nil if AbsTol is given
	state int       // the values that count, unless they are all zero; the rest are tangents
	low   bool      // some peak is below floorSize
	sizes []float64 // scratch: the size at which each value's tolerance is taken
	none  []float64 // absolute tolerances of zero

	// Rounding noise that no step can follow raises the tolerance of single values.
	values  int       // of the state and its tangents
	noise   []float64 // what is added to the size of each, or nil
	blurred bool      // by the rounding of t, until the steps are long again
}

func newFloors(dim, lanes int) floors {
	all := make([]float64, lanes+dim*lanes+dim)
	return floors{values: dim * lanes, state: dim * lanes, peaks: all[:lanes], sizes: all[lanes:][:dim*lanes], none: all[len(all)-dim:]}
}

func (f *floors) reset() {
	clear(f.peaks)
	f.low = f.peaks != nil
	f.forgetNoise()
}

// follow takes note of the current state y0, and sets the sizes if any floor is
// still low. A member that is at zero takes its scale from the largest trial y1.
func (f *floors) follow(y0, y1 []float64) {
	lanes := len(f.peaks)
	for l, peak := range f.peaks {
		if peak == floorSize {
			continue
		}
		size := largest(y0[l:f.state], lanes)
		if size == 0 {
			size = largest(y1[l:f.state], lanes)
		}
		if size == 0 && peak == 0 {
			size = largest(y1[l:], lanes)
		}
		f.peaks[l] = max(peak, size)
	}
	if f.low = slices.Min(f.peaks) < floorSize; !f.low {
		return
	}
	for first := 0; first < len(y0); first += lanes {
		for l, peak := range f.peaks {
			f.sizes[first+l] = peak + max(math.Abs(y0[first+l]), math.Abs(y1[first+l]))
		}
	}
}

// largest returns the largest magnitude of every stride-th value, up to floorSize.
func largest(y []float64, stride int) (peak float64) {
	for i := 0; i < len(y) && peak < floorSize; i += stride {
		if v := math.Abs(y[i]); v > peak {
			peak = min(v, floorSize)
		}
	}
	return peak
}
