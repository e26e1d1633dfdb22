package problem

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/shoot"
)

// A memory is where a row's root was for some parameters. It never changes.
type memory struct {
	shoot.Root
	p    []float64
	tol  float64 // to which it was found, or 0 if it is to be found again
	near landing

	slope, moves []float64 // the derivatives of the misses by it, and its own by the parameters
	trial        *memory   // the last since those were found
}

// recall returns the memory of a row that is nearest to the parameters, or nil.
func (c *cache) recall(inputs, p []float64) *memory {
	c.Lock()
	defer c.Unlock()
	m := c.roots[fmt.Sprint(inputs)]
	if m != nil && m.trial != nil && (len(m.p) != len(p) || floats.Distance(m.trial.p, p, 2) <= floats.Distance(m.p, p, 2)) {
		return m.trial
	}
	return m
}

// remember keeps the memory of a row. One without derivatives is of a trial, which the
// fit may go on from or take back, and borrows those of the last.
func (c *cache) remember(inputs []float64, m *memory) {
	c.Lock()
	defer c.Unlock()
	key := fmt.Sprint(inputs)
	if last := c.roots[key]; m.slope != nil {
		c.roots[key] = m
	} else if last != nil && len(last.p) == len(m.p) {
		m.slope, m.moves, c.roots[key] = last.slope, last.moves, new(*last)
		c.roots[key].trial = m
	}
}

// close reports whether two points near the root are too close for another to lie between.
func (m *memory) close(u, v []float64) bool {
	const little = 0.05
	return floats.Distance(u, v, 2) <= cmp.Or(m.Spacing/5, little*floats.Norm(v, 2))
}

// expect returns the root to first order in the change of the parameters, unless
// that is out of bounds.
func (m *memory) expect(p []float64, bounds shoot.Root) []float64 {
	if m.moves == nil || len(p) != len(m.p) {
		return m.U
	}
	u, change := slices.Clone(m.U), floats.SubTo(make([]float64, len(p)), p, m.p)
	for k := range u {
		u[k] += floats.Dot(m.moves[k*len(p):][:len(p)], change)
		if (u[k]-bounds.Low[k])*(u[k]-bounds.High[k]) > 0 {
			return m.U
		}
	}
	return u
}
