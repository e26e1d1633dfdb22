package holo

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/metricfn"
)

// An Alternative is one of several fits of the same data and unknowns, which
// differ in their priors or in which scalars they take for known.
type Alternative struct {
	*Result

	// LogWeight is the logarithm of its probability, up to a constant: its
	// LogEvidence, plus that of its odds before the data were seen.
	LogWeight float64
}

// Blend returns the likeliest of the alternatives (the first, in a tie), with the
// uncertainty of them all: each one's errors, and its distance from the likeliest,
// count as much as it is probable. Those under 5%, which a 95% band may miss, are
// left out. There have to be from 1 to 19 alternatives.
func Blend(alternatives ...Alternative) *Result {
	const negligible = 0.05
	weights := make([]float64, len(alternatives))
	for i, a := range alternatives {
		weights[i] = a.LogWeight
	}
	best, total := alternatives[floats.MaxIdx(weights)].Result, floats.LogSumExp(weights)

	// Each function moves to the largest spline that any of them has for it.
	blend := *best
	blend.Splines = maps.Clone(best.Splines)
	for i, a := range alternatives {
		if weights[i] = math.Exp(weights[i] - total); weights[i] < negligible {
			weights[i] = 0
		}
		for name, spline := range blend.Splines {
			if other := a.Splines[name]; weights[i] > 0 && len(other.Params()) > len(spline.Params()) {
				blend.Splines[name] = other
			}
		}
	}
	convert := func(from *Result, name string, p []float64) []float64 {
		to, own := blend.Splines[name], from.Splines[name]
		if to == nil || to.Degree() == own.Degree() && slices.Equal(to.Knots(), own.Knots()) {
			return slices.Clone(p)
		}
		projected, _ := to.Project(own.With(p).At) // which is finite
		return projected.Params()
	}
	blend.Model = &Model{Functions: maps.Clone(best.Functions), Scalars: best.Scalars}
	for name, spline := range blend.Splines {
		spline = spline.With(convert(best, name, best.Params(name))).(*metricfn.Spline)
		blend.Splines[name], blend.Functions[name] = spline, spline
		if _, ok := best.Functions[name].(metricfn.Blackening); ok {
			blend.Functions[name] = metricfn.Blackening{G: spline}
		}
	}

	unknowns := slices.AppendSeq(slices.Collect(maps.Keys(blend.Splines)), maps.Keys(best.Scalars))
	for i, a := range alternatives {
		if weights[i] == 0 {
			continue
		}
		share := math.Sqrt(weights[i] / floats.Sum(weights))
		for _, m := range a.modes {
			moved := mode{share * m.Size, map[string][]float64{}}
			for name, direction := range m.Direction {
				moved.Direction[name] = convert(a.Result, name, direction)
			}
			blend.modes = append(blend.modes, moved)
		}
		offset := mode{share, map[string][]float64{}}
		for _, name := range unknowns {
			way := convert(a.Result, name, a.Params(name))
			if floats.Sub(way, blend.Params(name)); floats.Norm(way, 1) > 0 {
				offset.Direction[name] = way
			}
		}
		if len(offset.Direction) > 0 {
			blend.modes = append(blend.modes, offset)
		}
	}
	return &blend
}
