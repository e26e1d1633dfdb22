package holo

import (
	"context"
	"math"
	"slices"

	"github.com/holode/holode/metricfn"
)

// Unseen describes the depths of a function that data do not reach. A fit
// continues the function there as smoothly as it can, but no data vouch for that,
// so a change that sets in past Reach adds to the errors.
type Unseen struct {
	Reach float64 `json:"reach"`

	// Size is the standard deviation that the change grows to. For a
	// [metricfn.Blackening] it is a change of G.
	Size float64 `json:"size"`
}

// At returns the standard deviation of the change at z.
func (u Unseen) At(z float64) float64 {
	const onset = 0.15
	x := math.Pow(max(z-u.Reach, 0)/onset, 3)
	return u.Size * x / (1 + x)
}

// add returns f plus so many standard deviations of the change.
func (u Unseen) add(f metricfn.Func, deviations float64) metricfn.Func {
	if b, ok := f.(metricfn.Blackening); ok {
		return metricfn.Blackening{G: u.add(b.G, deviations)}
	}
	return metricfn.Fixed(func(z float64) float64 { return f.At(z) + deviations*u.At(z) })
}

// findUnseen records in m the depths of each learned function that no data set reaches.
func (l *learner) findUnseen(ctx context.Context, m *Model) error {
	m.Unseen = map[string]Unseen{}
	for _, u := range l.unknowns {
		var deepest Unseen
		for _, s := range l.sets {
			switch k := slices.Index(s.Uses, u.Name); {
			case k == 0 && s.Unseen != nil && !u.scalar:
				unseen, err := s.Unseen(ctx, m.Functions[u.Name])
				if err != nil {
					return err
				}
				if unseen.Reach > deepest.Reach {
					deepest = unseen
				}
			case k >= 0:
				deepest = Unseen{Reach: math.Inf(1)}
			}
		}
		if deepest.Size > 0 {
			m.Unseen[u.Name] = deepest
		}
	}
	return nil
}
