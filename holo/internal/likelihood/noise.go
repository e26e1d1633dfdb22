package likelihood

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/prior"
)

// Data without errors may come from a solver, whose error is smooth and shows no
// scatter. Over the size of the values, it is typically Solved, rarely past Computed,
// and never past Numerical.
const (
	Solved    = 1e-13
	Computed  = 1e-9
	Numerical = 1e-5
)

// A Kind is a family of noise.
type Kind int

// The kinds.
const (
	Plain   Kind = iota // what the errors or the covariance say
	Rough               // white noise, and noise whose correlation falls exponentially
	Smooth              // white noise, and an error whose orders fall geometrically
	Diluted             // a covariance, and white noise to make up for its own errors
)

// A Noise gives the size of each class of residuals: that of its kind, times a level.
// The zero value is plain.
type Noise struct {
	Kind  Kind
	Level prior.Hyper // the logarithm of that factor, which is at least 1

	// The logarithms of the white part and of the other at the pivot, and the other's
	// shape. Given errors fix the sum of the two parts, and so the size.
	white, size, shape prior.Hyper
	odds               float64 // the logarithm of those against it
}

// pivot is the order at which a correlated part has its size. A model absorbs the
// lower orders, so this is about where the size shows.
const pivot = 8

// Kinds returns those that the data may have beside Plain, given the size of the
// residuals over that of the values.
func (l *Layout) Kinds(relative float64) (kinds []Kind) {
	switch {
	case l.modes != nil:
		return []Kind{Diluted}
	case l.Classes[0].Count == 0 || l.Slack > 0 && !l.Given:
		return nil
	case l.Given || relative < Numerical && !l.Exact:
		kinds = append(kinds, Smooth)
	}
	if l.Given || relative > Computed && slices.ContainsFunc(l.Measured, func(m *Measured) bool { return m.Source != FromRounding }) {
		kinds = append(kinds, Rough)
	}
	return kinds
}

// Starts returns noises of a kind, from which the evidence can find its way to each of
// its peaks. The residuals r have the present noise so far.
func (l *Layout) Starts(kind Kind, present Noise, r []float64) []Noise {
	const (
		least      = -4.6 // a hundredth: errors are not believed to hide more precision than that
		undeclared = 5    // the odds against a correlation, unless the data are computed
	)
	level, relative := present.Level.Value, floats.Norm(r, 2)/l.Signal
	n := Noise{Kind: kind, odds: undeclared, white: prior.Hyper{Value: level, Hi: level + 3, Step: 0.5}}
	switch kind {
	case present.Kind:
		present.Level = prior.Hyper{}
		return []Noise{present}
	case Diluted:
		n.white = prior.Hyper{Value: -1, Lo: 2 * least, Step: 0.5}
		return []Noise{n}
	case Rough: // the shape is the logarithm of the order at which the spectrum bends
		n.size, n.shape = prior.Hyper{Value: level + 1, Lo: level, Hi: math.Inf(1), Step: 0.5}, prior.NewHyper(0, 1, 0.7)
		if !l.Sparse {
			n.white.Lo = least
		}
	case Smooth: // it is the logit of the ratio between orders
		n.size, n.shape = prior.NewHyper(math.Log(Solved*max(l.Signal, 1)), 3, 1), prior.NewHyper(0, 0.9, 0.5)
		// The evidence has one peak where the model follows the error, and another
		// where it does not. Coming from a large error finds the second.
		n.size.Value, n.size.Hi, n.shape.Lo = level+4, math.Inf(1), -1
		if relative > Numerical { // it is no solver's, and may have any size
			n.size.Width = 0
		} else if relative < Computed && !l.Given {
			n.odds = 0
		}
	}
	if l.Given {
		n.white, n.size = prior.Hyper{Value: -1, Lo: least, Hi: -0.01, Step: 0.5}, prior.Hyper{}
	}
	if l.Given || kind == Rough || RMS(r) < 2 {
		return []Noise{n}
	}
	flat := n // one size for all orders, as rounding at the nodes of a panel leaves
	flat.white.Value, flat.size.Value, flat.shape.Value = 0, math.Log(RMS(r)), 3
	return []Noise{n, flat}
}

// Credit returns the cost by which rough noise may lose to a smooth misfit. It has some
// if it makes up most of the scatter, which no misfit can.
func (n *Noise) Credit() float64 {
	const decisive = 14
	if 2*n.white.Value < -math.Ln2 {
		return decisive
	}
	return 0
}

// Hypers returns those of the kind.
func (n *Noise) Hypers() []*prior.Hyper { return []*prior.Hyper{&n.white, &n.size, &n.shape} }

// Alike reports whether two noises differ at most in their levels.
func (n *Noise) Alike(m *Noise) bool {
	return n.Kind == m.Kind && n.white.Value == m.white.Value && n.size.Value == m.size.Value && n.shape.Value == m.shape.Value
}

// Variances appends that of each class at the level 1.
func (l *Layout) Variances(dst []float64, n *Noise) []float64 {
	white, size := math.Exp(2*n.white.Value), math.Exp(2*n.size.Value)
	knee, fall := math.Exp(2*n.shape.Value), 2*math.Log(n.shape.Ratio())
	first, total := len(dst), 0.0
	for _, c := range l.Classes {
		v := 1.0
		switch n.Kind {
		case Diluted:
			v += white / c.order
		case Rough:
			v = (knee + pivot*pivot) / (knee + c.order*c.order)
		case Smooth:
			v = math.Exp(fall * (c.order - pivot))
		}
		dst, total = append(dst, v), total+v*float64(c.Count)
	}
	if l.Given {
		size = (1 - white) * float64(l.Count) / total
	}
	for k := first; k < len(dst) && (n.Kind == Rough || n.Kind == Smooth); k++ {
		dst[k] = white + size*dst[k]
	}
	return dst
}

// Cost returns −2 ln of the prior of the noise, over that of plain noise at the level 1.
func (l *Layout) Cost(n *Noise) float64 {
	const firmness = 3 // the power of the level with which its probability falls
	cost := 2*n.odds + n.size.Cost() + n.shape.Cost()
	if !l.Sparse { // a known noise stands unless the data speak against it
		cost += 2 * firmness * n.Level.Value
	}
	return cost
}

// Covaries reports whether the table came with a covariance or samples.
func (d *Data) Covaries() bool { return d.modes != nil }
