package ode

import "github.com/holode/holode/internal/vec"

// compensateBelow is the RelTol under which the rounding of the state, once a step, can
// add up to more than the steps' own errors.
const compensateBelow = 1e-13

// A carry keeps what rounding has taken from the increment of a step, and gives it to
// the next. This is Kahan's compensated summation.
type carry struct{ lost, increment []float64 }

// add sets dst to y + h Σⱼ b[j]·k[j], and what was lost before.
func (c *carry) add(dst, y []float64, h float64, b, k []float64) {
	vec.Combine(c.increment, c.lost, h, b, k, len(y))
	vec.Combine(dst, y, 1, alone, c.increment, 0)
}

// accept is told that the last add has taken the state from y0 to y1.
func (c *carry) accept(y0, y1 []float64) {
	vec.Combine(c.lost, y0, -1, alone, y1, 0)
	vec.Combine(c.lost, c.lost, 1, alone, c.increment, 0)
}
