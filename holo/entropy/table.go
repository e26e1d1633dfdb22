package entropy

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
)

// MinWidths is the fewest distinct widths that [Fit] and [Invert] accept.
const MinWidths = 4

// A Table holds the entropy S(l) of strips, up to a constant. The widths may
// come in any order, and repeat.
type Table struct {
	Width   []float64
	Entropy holo.Column

	// WidthSteps, if not nil, holds the unit of each width's last digit. S is so
	// steep at small l that this can matter more than its own rounding. Round
	// or evenly spaced widths were chosen, not computed, and count as exact.
	WidthSteps []float64
}

// NewTable returns the table of strips that have the given widths.
func NewTable(widths []float64, strips []Strip) Table {
	t := Table{Width: widths}
	for _, s := range strips {
		t.Entropy.Values = append(t.Entropy.Values, s.Entropy)
	}
	return t
}

// distinct checks the table, and returns its rising widths with the mean
// entropy of each.
func (t Table) distinct() (widths, entropies []float64, err error) {
	n := len(t.Width)
	for _, list := range [][]float64{t.Entropy.Errors, t.Entropy.Steps, t.WidthSteps} {
		if len(t.Entropy.Values) != n || list != nil && len(list) != n {
			return nil, nil, fmt.Errorf("entropy: the table has %d widths, and a column of another length", n)
		}
	}
	if err := checkWidths(t.Width); err != nil {
		return nil, nil, err
	}
	sorted, order, repeats := slices.Clone(t.Width), make([]int, n), 0.0
	floats.Argsort(sorted, order)
	for k, l := range sorted {
		switch v, last := t.Entropy.Values[order[k]], len(widths)-1; {
		case math.Abs(v) > holo.MaxValue:
			return nil, nil, fmt.Errorf("entropy: S in row %d is %v, past the limit of %v", order[k]+1, v, holo.MaxValue)
		case math.IsNaN(v):
		case last >= 0 && widths[last] == l:
			repeats++
			entropies[last] += (v - entropies[last]) / repeats
		default:
			widths, entropies, repeats = append(widths, l), append(entropies, v), 1
		}
	}
	if len(widths) < MinWidths {
		return nil, nil, fmt.Errorf("entropy: too few points: the table has values at %d distinct widths, and needs %d", len(widths), MinWidths)
	}
	return widths, entropies, nil
}

// vacuum returns the entropy of a strip in empty AdS, which narrow ones approach
// in any metric.
func vacuum(width float64) float64 { return -4 * math.Pi * vacuumWidth * vacuumWidth / width }

// shifted returns the entropies less a constant. Their steps include all the
// rounding that went before: of the digits, of a sum with a large constant, and
// of the widths, whose distinct values are given.
func (t Table) shifted(constant, scale float64, widths []float64) holo.Column {
	c := holo.Column{Values: slices.Clone(t.Entropy.Values), Errors: t.Entropy.Errors, Steps: make([]float64, len(t.Width)), Pole: true}
	copy(c.Steps, t.Entropy.Steps)
	rounded := t.roundedWidths(widths)
	for i, l := range t.Width {
		if math.IsNaN(c.Values[i]) {
			continue
		}
		c.Steps[i] = max(c.Steps[i], 0x1p-51*math.Abs(c.Values[i]))
		if c.Values[i] -= constant; rounded {
			// dS/dl is 4π/z*², and z* goes from l/vacuumWidth to 1.
			slope := scale * math.Hypot(vacuum(l)/l, 4*math.Pi)
			c.Steps[i] = math.Hypot(c.Steps[i], slope*t.WidthSteps[i])
		}
	}
	return c
}

// roundedWidths reports whether the widths have lost digits: most of them fill
// three places or more, and their gaps are not all multiples of one gap.
func (t Table) roundedWidths(widths []float64) bool {
	long := 0
	for i, step := range t.WidthSteps {
		if digits := math.Round(t.Width[i] / step); digits >= 100 && math.Mod(digits, 5) != 0 {
			long++
		}
	}
	if 2*long <= len(t.Width) {
		return false
	}
	gaps := floats.SubTo(make([]float64, len(widths)-1), widths[1:], widths[:len(widths)-1])
	least := floats.Min(gaps)
	return slices.ContainsFunc(gaps, func(gap float64) bool {
		return math.Abs(math.Remainder(gap, least)) > 1e-9*gap || gap > 100*least
	})
}
