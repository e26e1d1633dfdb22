package prior

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The sizes of a series and of its spline.
const (
	firstTerms   = 10
	extraTerms   = 4  // terms to spare, since each change needs a new predictor
	safeTerms    = 24 // of a polynomial, whose Bernstein form loses a bit with each
	maxTerms     = 36 // if they fall fast enough to make up for that
	featureTerms = 14
	knotDegree   = 7
	knotPieces   = 40
)

// The expected sizes of a function's parts, over its scale.
const (
	level     = 5    // its constant, of which the guess says little
	variation = 0.2  // its first term after that
	local     = 0.1  // a feature
	uneven    = 0.03 // its scatter from node to node, over its own value
)

// decay is the expected ratio between terms: that of a function with a singularity
// a sixth of its range from an end.
const decay = 0.45

// A Part is a run of terms whose widths fall geometrically. They are Chebyshev
// polynomials, or a feature (a step and Hermite functions), or a bump at each node.
type Part struct {
	*Terms
	constant   float64 // the width of a first term that stands apart, or 0
	size, rate Hyper   // the logarithm of the next width, and the logit of their ratio

	centre, logWidth Hyper      // of a feature, as shares of the range
	placed           [2]float64 // those that the terms have
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

func newPart(count int, size, ratio float64) Part {
	return Part{Terms: &Terms{Count: count}, size: NewHyper(math.Log(size), 1, 1), rate: NewHyper(logit(ratio), 0.9, 0.5)}
}

// Moves reports whether the terms change with the hypers, as a feature's do.
func (p *Part) Moves() bool { return p.centre.Step > 0 }

func (p *Part) appendWidths(dst []float64) []float64 {
	end := len(dst) + p.Count
	if p.constant > 0 {
		dst = append(dst, p.constant)
	}
	for width, ratio := math.Exp(p.size.Value), p.rate.Ratio(); len(dst) < end; width *= ratio {
		dst = append(dst, width)
	}
	return dst
}

// smooth returns the first part, as yet without terms.
func (u *Unknown) smooth() Part {
	p := newPart(0, cmp.Or(u.Spec.Size, variation*u.Scale), cmp.Or(u.Decay, decay))
	p.constant, p.rate.Lo = level*u.Scale, max(p.rate.Lo, logit(u.MinDecay))
	if u.Number {
		p.constant, u.MaxSize = u.Scale, 1
	}
	if u.MaxSize == 1 || u.Spec.Size > 0 {
		p.size, p.rate = Hyper{Value: p.size.Value}, Hyper{Value: p.rate.Value}
	}
	return p
}

// part returns the k-th, with its terms where its hypers now put them.
func (u *Unknown) part(k int) *Part {
	p := &u.parts[k]
	if at := [2]float64{p.centre.Value, p.logWidth.Value}; at != p.placed {
		width := math.Exp(at[1])
		p.placed, p.Terms = at, u.space.sample(featureTerms, func(dst []float64, t float64) {
			v := (t - at[0]) / width
			dst[0] = math.Erf(v/math.Sqrt2) / 2
			previous, value := 0.0, math.Exp(-v*v/2)
			for k := 1; k < len(dst); k++ {
				dst[k] = value
				previous, value = value, (math.Sqrt2*v*value-math.Sqrt(float64(k-1))*previous)/math.Sqrt(float64(k))
			}
		})
	}
	return p
}

// Reserve gives a new unknown the space that nearly every series grows into after one
// step, which spares a predictor for it.
func (u *Unknown) Reserve() {
	terms := len(u.Theta)
	u.resize(terms + extraTerms + 1)
	u.Theta, u.parts[0].Terms = u.Theta[:terms], u.space.sample(terms, chebyshev)
}

// resize gives the smooth part as near to so many terms as its limits allow.
func (u *Unknown) resize(terms int) {
	old, extra := u.parts[0].Count, spare(u.Conditions)
	terms = max(1, min(terms, u.MaxSize, maxTerms-extra))
	u.Theta = slices.Concat(u.Theta[:min(old, terms)], make([]float64, max(terms-old, 0)), u.Theta[old:])
	if len(u.parts) == 1 {
		u.moveTo(max(terms+extra, len(u.guess))-1, 1)
	}
	u.parts[0].Terms = u.space.sample(terms, chebyshev)
}

// moveTo gives the unknown another space.
func (u *Unknown) moveTo(degree, pieces int) {
	u.space = newSpace(degree, pieces, u.Range, u.Conditions)
	u.base = u.space.project(u.guess)
}

// Adapt fits the unknown to what the data have shown, given the share of each
// term's variance that they remove, and reports whether its series changed. That
// needs the determined terms, and enough beyond them to hold what is left open.
func (u *Unknown) Adapt(determined []float64) (changed bool) {
	const (
		negligible = 1e-3 // of the last determined term
		unsafe     = 0.55 // a ratio that does not make up for the Bernstein form
	)
	p, old := &u.parts[0], u.parts[0].Count
	// A function that lies far from its guess may vary all the more.
	p.size.Mean = math.Log(variation * math.Hypot(u.Scale, u.Theta[0]))
	wanted, most := int(floats.Sum(determined[:old])+max(math.Log(negligible)/math.Log(p.rate.Ratio()), extraTerms-1)+0.5), maxTerms
	if p.rate.Ratio() > unsafe {
		most = max(safeTerms, old)
	}
	if wanted > old && old < min(most, u.MaxSize) || wanted < old-2*extraTerms {
		u.resize(min(wanted+extraTerms, old+extraTerms+1, most))
	}
	return p.Count != old
}

// Rough reports whether a series of the unknown falls too slowly for more terms to pay.
func (u *Unknown) Rough() bool {
	return slices.ContainsFunc(u.parts, func(p Part) bool { return p.size.Step > 0 && p.rate.Ratio() > decay })
}

// Features returns their number.
func (u *Unknown) Features() int {
	if !u.parts[len(u.parts)-1].Moves() {
		return 0
	}
	return len(u.parts) - 1
}

// AddFeatures gives a rough function so many features, on a spline with knots, if
// the data determine enough terms to place them. It reports whether it did.
func (u *Unknown) AddFeatures(count int, determined float64) bool {
	const enough = 3 // determined terms for each feature, and for the rest
	if !u.Rough() || u.Features() != len(u.parts)-1 || u.MaxSize < knotDegree+knotPieces || determined <= float64(enough*(count+1)) {
		return false
	}
	for len(u.parts) <= count {
		p := newPart(featureTerms, local*u.Scale, 0.5)
		p.centre, p.logWidth, p.rate.Lo = Hyper{Value: 0.5, Hi: 1, Step: 0.03}, NewHyper(math.Log(0.06), 1, 0.3), p.rate.Mean // a real one is never quite of this shape
		p.logWidth.Lo, p.logWidth.Hi = math.Log(0.6/knotPieces), math.Log(0.3)                                                // what knots resolve, and polynomials
		u.add(p)
	}
	return true
}

// Layered reports whether the function has nodes that the knots can part.
func (u *Unknown) Layered() bool {
	return len(u.Nodes) >= 2 && len(u.Nodes) <= knotPieces/2 && u.Spec.Size == 0
}

// addScatter lets a layered function differ from a smooth one at each of its nodes on
// its own. The guess takes on such a scatter at random, of shake times the expected size.
func (u *Unknown) addScatter(random *rand.Rand, shake float64) {
	n := len(u.Nodes)
	u.add(Part{Terms: &Terms{Count: n}, size: NewHyper(math.Log(uneven), 2, 1), rate: Hyper{Value: math.Inf(1)}})
	guess, width := u.Spline(u.base), (slices.Max(u.Nodes)-slices.Min(u.Nodes))/float64(2*n-2)
	u.parts[1].Terms = u.space.sample(n, func(dst []float64, t float64) {
		for k, x := range u.Nodes {
			offset, gain := u.form(x)
			v := (u.x(t) - x) / width
			dst[k] = math.Exp(-v*v) * math.Hypot(offset/gain+guess.At(x), u.Scale)
		}
	})
	for term := range slices.Chunk(u.parts[1].Coef, u.Size()) {
		floats.AddScaled(u.base, shake*uneven*random.NormFloat64(), term)
	}
}

// add gives the unknown a further part, and with that a spline with knots.
func (u *Unknown) add(p Part) {
	if len(u.parts) == 1 {
		u.moveTo(knotDegree, knotPieces)
	}
	u.parts, u.Theta = append(u.parts, p), slices.Concat(u.Theta, make([]float64, p.Count))
	u.resize(u.parts[0].Count)
}

// Placings yields once for each of a grid of places and widths of the k-th
// feature, having put it there and supposed that the rest of the function is
// smooth. It yields the hypers that are then worth a first look.
func (u *Unknown) Placings(k int, yield func(hypers ...*Hyper)) {
	const smoothRate = -1.5
	rest, f := &u.parts[0], &u.parts[1+k]
	for _, width := range []float64{0.04, 0.08, 0.16} {
		for centre := width / 2; centre < 1; centre += width {
			f.centre.Value, f.logWidth.Value, f.size.Value, f.rate.Value = centre, math.Log(width), f.size.Mean, f.rate.Mean
			rest.size.Value, rest.rate.Value = rest.size.Mean, smoothRate
			yield(&f.rate, &rest.rate, &f.size, &rest.size, &f.rate)
		}
	}
}
