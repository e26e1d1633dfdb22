package shoot

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A nearest is the outcome of a search that is nearest to its guess so far.
type nearest struct {
	*search
	guess    []float64
	best     Root
	distance float64
}

// nearest goes on from the guess. Newton's method may leap to any root, and the one
// that is meant is the nearest.
func (s *search) nearest() error {
	n := nearest{search: s, guess: s.first, distance: math.Inf(1)}
	n.consider(s.newton())
	if len(s.U) == 1 {
		n.alongLine()
	} else {
		n.acrossRay()
	}
	*s.Root = n.best
	return s.Err
}

// consider takes the outcome of a search that has ended with err, if it is nearer.
func (n *nearest) consider(err error) {
	distance := floats.Distance(n.U, n.guess, 2)
	if err != nil {
		distance = math.Inf(1)
	}
	if n.best.U == nil || distance < n.distance {
		n.best, n.distance = *n.Root, distance
		n.best.U, n.best.Err = slices.Clone(n.U), err
	}
}

// scale returns the distance from the guess within which another root may well lie.
func (n *nearest) scale() float64 { return cmp.Or(n.Spacing, floats.Norm(n.guess, 2)/3) }

// settled reports whether there is no call to look for a nearer root.
func (n *nearest) settled() bool { return n.distance <= 0.3*n.scale() || n.scale() == 0 }

// alongLine looks for a change of sign ever closer about the guess. Trials past a wall
// are dear, so it looks away from the root only once there are known to be several.
func (n *nearest) alongLine() {
	const cells = 8 // on each side
	sides := []float64{1, -1}
	if n.Spacing == 0 && n.best.Err == nil {
		sides = []float64{math.Copysign(1, n.best.U[0]-n.guess[0])}
	}
	for reach := min(n.distance, 3*n.scale()); !n.settled(); reach = n.distance {
		var points [][]float64
		for k := range (cells + 1) * len(sides) {
			u := n.guess[0] + sides[k%len(sides)]*0.99*reach*float64(k/len(sides))/cells
			if n.Low != nil && !math.IsNaN(n.Low[0]) {
				u = min(max(u, min(n.Low[0], n.High[0])), max(n.Low[0], n.High[0]))
			}
			points = append(points, []float64{u})
		}
		trials, before := slices.Clone(n.try(points...)), n.distance
		for k, outer := range trials[len(sides):] {
			if inner := trials[k]; inner.Err == nil && outer.Err == nil && opposed(inner, outer) && math.Abs(inner.U[0]-n.guess[0]) < n.distance {
				n.consider(n.within(inner, outer))
			}
		}
		switch {
		case n.distance < before:
			sides = []float64{1, -1}
		case reach == before || math.IsInf(before, 1):
			return
		}
	}
}

// acrossRay searches from either side of a guess in the plane. Quasinormal modes lie
// along a ray, and from one side of it Newton's method runs away.
func (n *nearest) acrossRay() {
	guess := complex(n.guess[0], n.guess[1])
	for _, share := range []float64{-1, 1, -2, 2, -3, 3} {
		if n.settled() || guess == 0 {
			return
		}
		u := guess * cmplx.Rect(1, 0.45*share*n.scale()/max(cmplx.Abs(guess), 3*n.scale()))
		n.at, n.Slope = n.try(n.inside([]float64{real(u), imag(u)}, n.guess))[0], nil
		if n.at.Err == nil {
			n.consider(n.newton())
		}
	}
}
