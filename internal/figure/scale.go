package figure

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// A scale maps the values of an axis onto [0, 1].
type scale struct {
	Axis
	lo, hi float64 // logarithms on a log axis
}

func newScale(a Axis, data [][]float64) scale {
	s := scale{Axis: a}
	s.lo, s.hi = s.linear(a.Min), s.linear(a.Max)
	if s.hi-s.lo > resolution(s.lo) {
		return s
	}
	s.lo, s.hi = math.Inf(1), math.Inf(-1)
	for _, values := range data {
		for _, v := range values {
			v = s.linear(v)
			if !math.IsNaN(v) {
				s.lo, s.hi = min(s.lo, v), max(s.hi, v)
			}
		}
	}
	if s.lo > s.hi {
		s.lo, s.hi = 0, 1
	}
	pad := 0.04 * (s.hi - s.lo)
	if pad <= resolution(s.lo) {
		pad = 0.5
		if !a.Log && math.Abs(s.lo) > 1e-250 {
			pad = math.Abs(s.lo) / 10
		}
	}
	s.lo, s.hi = s.lo-pad, s.hi+pad
	return s
}

// resolution is the least range around v that can be divided into ticks.
func resolution(v float64) float64 { return 1e-14*math.Abs(v) + 1e-280 }

// linear returns v or its logarithm, or NaN if v cannot be shown. The bounds
// keep every tick finite, as its conversion to an integer needs: what that gives
// for an infinity depends on the machine.
func (s scale) linear(v float64) float64 {
	switch {
	case math.Abs(v) > 1e300 || s.Log && v < 1e-300:
		return math.NaN()
	case s.Log:
		return math.Log10(v)
	}
	return v
}

// at returns the place of v, which may lie outside [0, 1], or NaN.
func (s scale) at(v float64) float64 {
	const far = 1e6 // keeps clipping accurate
	return max(-far, min(far, (s.linear(v)-s.lo)/(s.hi-s.lo)))
}

func (s scale) configure(a *plot.Axis) {
	a.Min, a.Max, a.Padding = 0, 1, 0
	a.Width = 0 // the panel has a frame instead
	a.Label.Text, a.Label.Padding = s.Label, vg.Points(2)
	restyle(&a.Label.TextStyle, 10)
	restyle(&a.Tick.Label, 8.5)
	a.Tick.Length = vg.Points(4)
	var ticks plot.ConstantTicks
	for _, t := range s.ticks() {
		t.Value = s.at(t.Value)
		if -1e-9 <= t.Value && t.Value <= 1+1e-9 {
			t.Value = max(0, min(1, t.Value))
			ticks = append(ticks, t)
		}
	}
	a.Tick.Marker = ticks
}

// ticks returns marks that cover the range, and may reach past it.
func (s scale) ticks() []plot.Tick {
	switch {
	case !s.Log:
		return evenTicks(s.lo, s.hi)
	case s.hi-s.lo < 0.8:
		return evenTicks(math.Pow(10, s.lo), math.Pow(10, s.hi))
	}
	every := int(math.Ceil((s.hi - s.lo) / 7))
	var ticks []plot.Tick
	for e := int(math.Floor(s.lo)); float64(e) <= s.hi; e++ {
		t := plot.Tick{Value: math.Pow10(e)}
		if e%every == 0 {
			t.Label = "10" + superscript(e)
		}
		if s.hi-s.lo < 2 {
			t.Label = tickLabel(t.Value, e, extreme(math.Pow(10, s.hi)))
		}
		ticks = append(ticks, t)
		for m := 2.0; m < 10 && every == 1; m++ {
			minor := plot.Tick{Value: m * t.Value}
			if s.hi-s.lo < 2 && (m == 2 || m == 5) {
				minor.Label = tickLabel(minor.Value, e, extreme(math.Pow(10, s.hi)))
			}
			ticks = append(ticks, minor)
		}
	}
	return ticks
}

// evenTicks returns marks at 1, 2 or 5 times a power of ten.
func evenTicks(lo, hi float64) []plot.Tick {
	if hi-lo <= resolution(lo) {
		return nil
	}
	rough, size := (hi-lo)/6, max(-lo, hi)
	if extreme(size) || rough < 1e-4*size {
		rough = (hi - lo) / 5 // the labels are long
	}
	place := int(math.Floor(math.Log10(rough)))
	step, parts := math.Pow10(place), 5.0
	switch m := rough / step; {
	case m > 5:
		step, place = 10*step, place+1
	case m > 2:
		step *= 5
	case m > 1:
		step, parts = 2*step, 4
	}
	var ticks []plot.Tick
	for k := math.Floor(lo / step); k <= math.Ceil(hi/step); k++ {
		ticks = append(ticks, plot.Tick{Value: k * step, Label: tickLabel(k*step, place, extreme(size))})
		for j := 1.0; j < parts; j++ {
			ticks = append(ticks, plot.Tick{Value: (k + j/parts) * step})
		}
	}
	return ticks
}

// extreme reports whether the labels of an axis that reaches size need powers of ten.
func extreme(size float64) bool { return size < 1e-3 || size > 1e5 }

// tickLabel writes v down to the digit of 10^place.
func tickLabel(v float64, place int, withPower bool) string {
	if v == 0 {
		return "0"
	}
	label := strconv.FormatFloat(v, 'f', max(0, -place), 64)
	if withPower {
		lead := int(math.Floor(math.Log10(math.Abs(v)) + 1e-9))
		label = strconv.FormatFloat(v/math.Pow10(lead), 'f', max(0, lead-place), 64) + "×10" + superscript(lead)
	}
	return strings.Replace(label, "-", "−", 1)
}
