// Package crossing finds where a function of time changes sign within a step,
// however often it does so.
package crossing

import (
	"math"

	"github.com/holode/holode/internal/finite"
)

const (
	degree    = 8       // of the polynomial that stands for the function on a piece of a step
	maxDepth  = 26      // halvings of a step; closer zeros are lost in rounding
	maxPieces = 1 << 17 // in one step
)

// Samples are the values of a function at the [Points] of an interval.
type Samples [degree + 1]float64

// Points are the Chebyshev points of [0, 1], and transform turns the values there
// into the coefficients of a Chebyshev series.
var Points, transform = func() (points Samples, transform [degree + 1]Samples) {
	weight := func(i int) float64 {
		if i == 0 || i == degree {
			return 0.5
		}
		return 1
	}
	for j := range points {
		angle := math.Pi * float64(j) / degree
		points[j] = (1 - math.Cos(angle)) / 2
		for k := range transform {
			transform[k][j] = 2.0 / degree * weight(j) * weight(k) * math.Cos(float64(k)*angle)
		}
	}
	return points, transform
}()

// First returns the value at the start of the interval.
func (g *Samples) First() float64 { return g[0] }

// Last returns the value at its end.
func (g *Samples) Last() float64 { return g[degree] }

// At returns the value of the polynomial through the samples at x, from 0 to 1.
func (g *Samples) At(x float64) float64 {
	var sum, weights float64
	for j, point := range Points {
		if x == point {
			return g[j]
		}
		weight := transform[degree][j] / (x - point) // the barycentric one
		sum, weights = sum+weight*g[j], weights+weight
	}
	return sum / weights
}

// Tail returns the size of the last terms of the Chebyshev series. As an interval
// shrinks that stays about a tenth of a jump within it, and otherwise vanishes.
func (g *Samples) Tail() float64 { return g.term(degree-1) + g.term(degree) }

// Doubt bounds how far beyond its samples the function gets at a corner between them.
func (g *Samples) Doubt() float64 { return g.terms().doubt() }

// terms are the sizes of all coefficients.
type terms [degree + 1]float64

func (g *Samples) terms() (c terms) {
	for k := range c {
		c[k] = g.term(k)
	}
	return c
}

func (c terms) doubt() float64 { return 8 * (c[degree-3] + c[degree-2] + c[degree-1] + c[degree]) }

// term returns the size of a coefficient of the Chebyshev series.
func (g *Samples) term(k int) float64 {
	var sum float64
	for j, weight := range &transform[k] {
		sum += weight * g[j]
	}
	return math.Abs(sum)
}

func (g *Samples) take(f func(float64) float64, a, b float64) {
	for j, x := range Points[:degree] {
		g[j] = f(a + x*(b-a))
	}
	g[degree] = f(b)
}

// Jump halves [0, 1] towards where f is roughest, and reports whether it jumps in the
// interval that is left. It gives up where the [Samples.Tail] falls to least.
func Jump(f func(float64) float64, least float64) (a, b float64, found bool) {
	var halves [2]Samples
	a, b, height, crowded := 0.0, 1.0, 0.0, 0
	for depth := range maxDepth {
		mid := a + (b-a)/2
		halves[0].take(f, a, mid)
		halves[1].take(f, mid, b)
		left, right := halves[0].Tail(), halves[1].Tail()
		tail := max(left, right)
		if depth < maxDepth/2 && min(left, right) > tail/8 {
			crowded++
		}
		switch {
		case math.IsNaN(tail): // as at the very point of a 0/0
			return a, b, true
		case tail <= least || crowded > 2: // noise is rough everywhere
			return a, b, false
		case depth == maxDepth/2:
			height = halves[1].Last() - halves[0].First()
		}
		if left > right {
			b = mid
		} else {
			a = mid
		}
	}
	return a, b, math.Abs(f(b)-f(a)) > math.Abs(height)/4 // a cusp fades, however slowly
}

// AtMostOneZero reports whether the polynomial through the samples stays clear of
// zero or is monotone.
func (g *Samples) AtMostOneZero() bool {
	c := g.terms()
	// |Tₖ| ≤ 1 and |Tₖ′| ≤ k².
	swing, bend := c[1], 0.0
	for k := 2; k <= degree; k++ {
		swing += c[k]
		bend += float64(k*k) * c[k]
	}
	// A corner may reach zero beside an end, unless that is itself on zero.
	doubt, clearance := c.doubt(), min(math.Abs(g.First()), math.Abs(g.Last()))
	sure := g.First()*g.Last() <= 0 || clearance >= doubt || clearance <= 1e-9*swing
	return finite.Is(swing) && (c[0] > 1.01*swing+doubt || c[1] >= bend && sure)
}

// A Scanner cuts intervals into pieces. The zero value is ready for use.
type Scanner struct {
	Samples     // of the current piece
	pieces  int // examined in this scan
}

// Scan halves the interval from a to b until f has at most one zero on each
// piece, and visits the pieces in order until visit returns false. It reports
// false if there are too many, as when f is rounding noise.
func (s *Scanner) Scan(f func(float64) float64, a, b float64, visit func(a, b float64) bool) bool {
	s.take(f, a, b)
	return s.Refine(f, a, b, visit)
}

// Refine is Scan for a scanner that holds the samples of the whole interval.
func (s *Scanner) Refine(f func(float64) float64, a, b float64, visit func(a, b float64) bool) bool {
	s.pieces = 0
	s.scan(f, a, b, 0, visit)
	return s.pieces <= maxPieces
}

func (s *Scanner) scan(f func(float64) float64, a, b float64, depth int, visit func(a, b float64) bool) bool {
	s.pieces++
	if s.pieces > maxPieces {
		return false
	}
	if depth > 0 {
		s.take(f, a, b)
	}
	mid := a + (b-a)/2
	if depth == maxDepth || mid == a || mid == b || s.AtMostOneZero() {
		return visit(a, b)
	}
	return s.scan(f, a, mid, depth+1, visit) && s.scan(f, mid, b, depth+1, visit)
}

// Locate returns the first time in (a, b] at which the value of f is past a
// crossing, to the last digit. The samples are those of the interval, whose end
// is past it. It uses the Illinois method, and bisects where that is slow.
func (g *Samples) Locate(f func(float64) float64, a, b float64, past func(float64) bool) float64 {
	fa, fb, width, movedEnd := g.First(), g.Last(), math.Inf(1), false
	// Only a crossing at a time of zero needs more rounds, to no purpose.
	for round := range 400 {
		mid := a + (b-a)/2
		if mid == a || mid == b {
			break
		}
		t := a + (b-a)*(fa/(fa-fb))
		if round%3 == 0 {
			if math.Abs(b-a) > width/2 {
				t = mid
			}
			width = math.Abs(b - a)
		}
		first, last := math.Nextafter(a, b), math.Nextafter(b, a)
		if t = min(max(t, min(first, last)), max(first, last)); math.IsNaN(t) {
			t = mid
		}
		v := f(t)
		switch isPast := past(v); {
		case isPast && movedEnd:
			b, fb, fa = t, v, fa/2
		case isPast:
			b, fb, movedEnd = t, v, true
		case movedEnd || round == 0:
			a, fa, movedEnd = t, v, false
		default:
			a, fa, fb = t, v, fb/2
		}
	}
	return b
}
