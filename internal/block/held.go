package block

import (
	"math"
	"slices"
)

// Step control resolves a kink slowly and roughly, the more so as derivatives jump there.
// So where it can be, a kink is held in its branch during a leg, and a lane leaves the
// leg just past the first that turns.

// leastOvershoot is the share of a step by which it passes that. It grows for as long
// as rounding keeps the kink from turning.
const leastOvershoot = 0x1p-48

// noteTurn notes where the copies of a lane leave the last step for the surveyor's bends.
func (w *Worker) noteTurn(lane int) {
	turn := math.Inf(1)
	if bends := w.surveyor.bends; len(bends) > 0 {
		turn = min(slices.Min(bends)+math.Ldexp(leastOvershoot, 4*w.clocks.lanes[lane].misses), 1)
	}
	for l := lane; l < lane+w.Copies; l++ {
		w.clocks.lanes[l].turn = turn
	}
}

// holdKinks sets their sides for a leg. Each round settles those above the settled ones.
func (w *Worker) holdKinks() {
	v, sides := w.surveyor, w.sideRows()
	for changed := len(sides) > 0; changed; {
		changed = false
		for i, g := range v.at(v.blurred, 0, w.y)[len(v.blurred)-len(sides):] {
			if side := sign(g); side != sides[i] {
				sides[i], w.clocks.lanes[i%w.lanes].misses, changed = side, 0, true
			}
		}
	}
}

// sign returns −1, 0 or 1. That of NaN is 0.
func sign(v float64) float64 {
	switch {
	case v > 0:
		return 1
	case v < 0:
		return -1
	}
	return 0
}

// sideRows returns the inputs that hold the kinks.
func (w *Worker) sideRows() []float64 { return w.X[w.end*w.lanes:][:w.sides*w.lanes] }
