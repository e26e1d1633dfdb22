package verify

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/metricfn"
)

// A scalarTruth is a friction and a self-coupling that data are drawn from.
type scalarTruth struct {
	name   string
	r      metricfn.Func
	lambda float64
}

// scalarTruths returns the frictions, with each parameter moved by what off returns,
// from −1 to 1, times its reach.
func scalarTruths(off func() float64) []scalarTruth {
	bump := func(r metricfn.Func, height, centre, width float64) metricfn.Func {
		height, centre, width = height*(1+off()/2), centre+0.25*off(), width*(1+off()/3)
		return metricfn.Fixed(func(z float64) float64 { return r.At(z) + height*math.Exp(-(z-centre)*(z-centre)/(width*width)) })
	}
	level, bend := 0.5+0.5*off(), 0.6+0.6*off()
	return []scalarTruth{
		{"BTZ", metricfn.Quintessence(0.3 * off()), -1},
		{"w = -1/2", metricfn.Quintessence(-0.5 + 0.2*off()), -1},
		{"w = -3/4", metricfn.Quintessence(-0.75 + 0.1*off()), -1},
		{"3 coth 3z", metricfn.Planar(3 + off()), 1},
		{"printed w = -1/2", metricfn.PrintedQuintessence(-0.5 + 0.2*off()), -1},
		{"not odd", metricfn.Fixed(func(z float64) float64 { return 1/z + level + bend*z*z }), -1},
		{"wide bump", bump(metricfn.BTZ(), 0.3, 0.6, 0.15), -1},
		{"narrow bump", bump(metricfn.Planar(3), 0.5, 0.5, 0.1), 1},
	}
}

// A scalarFit draws data from a friction and fits them.
type scalarFit func(context.Context, *rand.Rand, metricfn.Func, *scalar.FitSettings) (*holo.Result, error)

// scalarTrials returns the trials of a fit on each truth, which is their group. If
// they are varied, each trial draws the truth's parameters anew.
func scalarTrials(layers, repeats int, varied bool, fit scalarFit, groups ...string) (trials []Trial) {
	for k, named := range scalarTruths(func() float64 { return 0 }) {
		run := func(ctx context.Context, random *rand.Rand) (learned []holo.Estimate, want []float64, err error) {
			truth := named
			if varied {
				truth = scalarTruths(func() float64 { return 2*random.Float64() - 1 })[k]
			}
			s := &scalar.FitSettings{Settings: scalar.Settings{Layers: layers}, Known: scalar.Potential{scalar.M2: -1, scalar.Lambda: truth.lambda}}
			z := floats.Span(make([]float64, 91), 0.1, 1)
			if layers != 0 {
				z, err = s.Nodes()
				if err != nil {
					return nil, nil, err
				}
			}
			result, err := fit(ctx, random, truth.r, s)
			if err != nil {
				return nil, nil, err
			}
			for _, z := range z {
				want = append(want, truth.r.At(z))
			}
			learned, _, err = scalar.Profile(result.Model, z...)
			return learned, want, err
		}
		for range repeats {
			trials = append(trials, Trial{Groups: append([]string{named.name}, groups...), Run: run})
		}
	}
	return trials
}

// LabelTrials returns trials for [BandCoverage] of the default scalar fit to
// 1000 + 1000 labelled points, with so many layers or, for 0, the continuous flow.
// Each of eight frictions, two of them with a bump, is a group of repeats trials.
func LabelTrials(layers, repeats int) []Trial {
	return scalarTrials(layers, repeats, false, func(ctx context.Context, random *rand.Rand, r metricfn.Func, s *scalar.FitSettings) (*holo.Result, error) {
		samples, err := scalar.Draw(ctx, r, s.Known, &scalar.Sampling{Seed: random.Uint64()}, &s.Settings)
		if err != nil {
			return nil, err
		}
		return scalar.FitLabels(ctx, samples, s)
	})
}

// CurveTrials is like [LabelTrials] for response curves of 30 points. Each friction
// meets each noise from 1e-8 to 1e-3, whose size the fit is not told, as often as
// repeats says. Each noise is a group too.
func CurveTrials(repeats int) []Trial { return curveTrials(repeats, false) }

func curveTrials(repeats int, varied bool) (trials []Trial) {
	amplitudes := floats.Span(make([]float64, 30), 0.05, 1.5)
	for _, noise := range []float64{1e-8, 1e-6, 1e-4, 1e-3} {
		trials = append(trials, scalarTrials(0, repeats, varied, func(ctx context.Context, random *rand.Rand, r metricfn.Func, s *scalar.FitSettings) (*holo.Result, error) {
			points, err := scalar.Response(ctx, r, s.Known, amplitudes, nil)
			if err != nil {
				return nil, err
			}
			for i := range points {
				points[i].Phi += noise * random.NormFloat64()
				points[i].Pi += noise * random.NormFloat64()
			}
			return scalar.FitCurve(ctx, scalar.NewCurve(points), s)
		}, fmt.Sprintf("noise %.0e", noise))...)
	}
	return trials
}
