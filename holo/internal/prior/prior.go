// Package prior says what an unknown function or number may be, before any data.
//
// An unknown is its guess plus a series that keeps its conditions. The series has
// coefficients theta with independent Gaussian priors, whose widths hang on a few
// [Hyper] parameters. What a predictor sees are the parameters: the coefficients
// of the spline that holds the sum.
package prior

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Hyper is a setting of the prior or of the noise, which the evidence chooses.
type Hyper struct {
	Value, Lo, Hi float64
	Step          float64 // a change that matters, or 0 if it is fixed
	Mean, Width   float64 // of its own prior, or 0 if that is flat
	Freedom       float64 // of that prior, which is a Student distribution so that data can overrule it
}

// NewHyper returns a hyper at its mean.
func NewHyper(mean, width, step float64) Hyper {
	const reach, freedom = 12, 4 // e¹² is past any size or odds that matter
	return Hyper{mean, mean - reach, mean + reach, step, mean, width, freedom}
}

// Cost returns −2 ln of the hyper's own prior, over that at its mean.
func (h *Hyper) Cost() float64 {
	if h.Width == 0 {
		return 0
	}
	off := (h.Value - h.Mean) / h.Width
	return (h.Freedom + 1) * math.Log1p(off*off/h.Freedom)
}

// Ratio returns the number whose logit is the hyper.
func (h *Hyper) Ratio() float64 { return 1 / (1 + math.Exp(-h.Value)) }

// A Prior is the unknowns of a problem. Their theta, and their parameters, follow
// one another.
type Prior []*Unknown

// Clone returns a prior that can go its own way.
func (p Prior) Clone() (c Prior) {
	for _, u := range p {
		own := *u
		own.parts = slices.Clone(u.parts)
		c = append(c, &own)
	}
	return c
}

// Size returns the number of parameters.
func (p Prior) Size() (n int) {
	for _, u := range p {
		n += u.Size()
	}
	return n
}

// Theta returns a copy of the coefficients.
func (p Prior) Theta() (theta []float64) {
	for _, u := range p {
		theta = append(theta, u.Theta...)
	}
	return theta
}

// SetTheta takes theta for the coefficients.
func (p Prior) SetTheta(theta []float64) {
	for k, own := range p.Split(theta) {
		p[k].Theta = own
	}
}

// Split cuts a list with an entry for each of theta into one for each unknown.
func (p Prior) Split(list []float64) (each [][]float64) {
	for _, u := range p {
		each, list = append(each, slices.Clip(list[:len(u.Theta)])), list[len(u.Theta):]
	}
	return each
}

// Params returns the parameters at theta, and the least [Unknown.Margin] there.
func (p Prior) Params(theta []float64) (params []float64, margin float64) {
	margin = math.Inf(1)
	for k, theta := range p.Split(theta) {
		own := p[k].Params(theta)
		params, margin = append(params, own...), min(margin, p[k].Margin(own))
	}
	return params, margin
}

// A Place is where a part's terms begin in theta, and its unknown among the parameters.
type Place struct{ Term, Param int }

// Parts yields those of each series, with their terms where their hypers now put them.
func (p Prior) Parts(yield func(Place, *Part) bool) {
	var at Place
	for _, u := range p {
		for k := range u.parts {
			if !yield(at, u.part(k)) {
				return
			}
			at.Term += u.parts[k].Count
		}
		at.Param += u.Size()
	}
}

// Widths appends the standard deviation of each of theta to dst, and returns the
// [Hyper.Cost] of the hypers too.
func (p Prior) Widths(dst []float64) (widths []float64, cost float64) {
	for _, part := range p.Parts {
		dst, cost = part.appendWidths(dst), cost+part.size.Cost()+part.rate.Cost()+part.logWidth.Cost()
	}
	return dst, cost
}

// Hypers returns those that set the widths, and those that place a feature.
func (p Prior) Hypers() (widths, places []*Hyper) {
	for _, part := range p.Parts {
		widths = append(widths, &part.size, &part.rate)
		if part.Moves() {
			places = append(places, &part.centre, &part.logWidth)
		}
	}
	return widths, places
}

// offsets are those of the other guesses of a function, in its scale.
var offsets = []float64{0, 2, -1, 6}

// Guesses returns the number that [Prior.Displace] has.
func Guesses(layered bool) int {
	if layered {
		return 24 // since annealing leads to the false minimum nearest the guess
	}
	return len(offsets)
}

// Displace moves new unknowns to their k-th guess, of which the first is their own. Functions
// are shifted or, if they are layered, get weights that scatter at random.
func (p Prior) Displace(layered bool, k int, random *rand.Rand) {
	const shake = 2
	for _, u := range p {
		if layered && u.Layered() {
			u.addScatter(random, shake*float64(min(k, 1)))
		} else if !layered && !u.Number {
			u.Theta[0] = offsets[k] * u.Scale
		}
	}
}

// Forget puts the widths back to a quantile of what was expected before any data.
func (p Prior) Forget(quantile float64) {
	widths, _ := p.Hypers()
	for _, h := range widths {
		if h.Step > 0 {
			h.Value = max(h.Lo, h.Mean+h.Width*distuv.UnitNormal.Quantile(quantile))
		}
	}
}

// Hedge gives the size and the ratio of each smooth part the Cauchy priors that bands are
// drawn under. Their core keeps one term that is small by chance from passing for the end of
// a series, and their tails hold polynomials and bumps. A search would stick in those tails.
func (p Prior) Hedge() {
	const size, rate = 2, 0.7 // their widths, which are calibrated
	for _, u := range p {
		if smooth := &u.parts[0]; smooth.size.Step > 0 {
			smooth.size.Width, smooth.size.Freedom = size, 1
			smooth.rate.Width, smooth.rate.Freedom = rate, 1
		}
	}
}

// Values sets dst to the series with the coefficients theta at the sites of their
// spaces, each over the unit of its unknown, and returns it.
func (p Prior) Values(dst, theta []float64) []float64 {
	rest := dst
	for _, u := range p {
		own := rest[:u.Size()]
		u.space.spline.Eval(own, u.space.points, u.series(make([]float64, len(own)), theta))
		floats.Scale(u.Slope(u.Unit())/u.Unit(), own)
		rest, theta = rest[len(own):], theta[len(u.Theta):]
	}
	return dst
}
