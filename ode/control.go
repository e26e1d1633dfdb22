package ode

import "math"

// controller chooses step sizes. It models the error of a step as (h/ideal)^k
// and follows the trend of the ideal step, after K. Gustafsson, ACM Trans.
// Math. Softw. 20 (1994) 496–517. It works in base-2 logarithms.
type controller struct {
	exponent float64 // 1/(2k), which turns a squared error into a ratio of steps
	safety   float64 // the logarithm of the share of the ideal step to aim at
	h        float64 // the length to try next; 0 if yet to be chosen
	ideal    float64 // the logarithm of the last step's ideal length; NaN if unknown

	rejected     bool    // the last attempt failed
	logH, logErr float64 // its length and squared error
}

const (
	logSafety    = -0.4  // aim at 0.76 of the ideal step
	logMaxGrowth = 3.32  // at most ten times longer
	logMaxShrink = -3.32 // or shorter
	maxStretch   = 1.15  // to reach a stop; within the safety margin, or a rejected step would recur
)

func (c *controller) setOrder(k int) { c.exponent, c.safety = 0.5/float64(k), logSafety }

func (c *controller) restart() { c.h, c.ideal, c.rejected = 0, math.NaN(), false }

// accept follows a step of length h with the squared error err2. A step that
// was shortened to meet a stop does not hold back the next.
func (c *controller) accept(h, err2 float64, shortened bool) {
	room := -c.exponent * log2(err2)
	ideal := log2(h) + room
	change := room + c.safety
	switch trend := ideal - c.ideal; {
	case trend < -1:
		change--
	case trend < 0:
		change += trend
	case trend > 2:
		change++
	case trend > 0:
		change += trend / 2
	}
	c.ideal = ideal
	if room > 1.5 {
		c.ideal = math.NaN() // so small an error says little about the ideal step
	}
	if c.rejected {
		change = min(change, 0)
	}
	if change > logMaxGrowth {
		change = logMaxGrowth
	}
	next := h * exp2(change)
	if !shortened || change < 0 || next > c.h {
		c.h = next
	}
	c.rejected = false
}

// reject follows a failed attempt. An err2 of at most 1 means that it overflowed.
func (c *controller) reject(h, err2 float64) {
	logH, logErr := log2(h), log2(err2)
	change, exponent := logMaxShrink, c.exponent
	if c.rejected && logErr < c.logErr {
		// Near a singular point or a jump the error falls more slowly than the order says.
		exponent = min(max(exponent, (c.logH-logH)/(c.logErr-logErr)), 0.5)
	}
	if err2 > 1 {
		change = max(change, exponent*(c.safety/c.exponent-logErr)) // for the usual share of the tolerance
	}
	c.h, c.rejected, c.logH, c.logErr = h*exp2(change), true, logH, logErr
}

// log2 is within 0.01 of the logarithm of a positive x, and is finite at 0 and
// +Inf. That is all a controller needs, at a fraction of the cost of math.Pow.
func log2(x float64) float64 {
	bits := math.Float64bits(x)
	m := float64(int64(bits&(1<<52-1))) * 0x1p-52
	return float64(int(bits>>52&0x7ff)-1023) + m*(1.346-0.346*m)
}

// exp2 is within 0.3% of 2 to the power x, for |x| < 1022.
func exp2(x float64) float64 {
	biased := int64(x + 1023)
	m := x + 1023 - float64(biased)
	return math.Float64frombits(uint64(biased)<<52) * (1 + m*(0.66+0.34*m))
}
