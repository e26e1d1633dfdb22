package scalar

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/thin"
)

// minPassing is the fewest distinct passing points that [FitLabels] accepts.
const minPassing = 10

// maxFitLayers is the most layers that [FitLabels] accepts. Its time grows with them.
const maxFitLayers = 1000

// FitLabels learns the friction behind a labelled set, with layers or with the
// continuous flow. Read it with [Friction], [Profile] and [Couplings], and judge
// it with [Accuracy]. A few wrong labels do little harm. The report on the data gives
// the rms of F among the passing points, and χ² is 1 if they fill the band evenly.
//
// The passing points fill a thin band, whose course and width are all that the
// labels say. The fit finds the course first. It then sharpens the band's edges
// step by step, under the likelihood of points that are spread evenly across it.
//
// If no friction explains the labels, the best one comes with a
// [*holo.MisfitError], which names the likely cause where there is one.
func FitLabels(ctx context.Context, samples []Sample, settings *FitSettings) (*holo.Result, error) {
	s, pass, fail, err := settings.labels(samples)
	if err != nil {
		return nil, err
	}
	upTo := func(n int, pass, fail []Point) fitter {
		return func(s FitSettings, rough bool) (*holo.Result, error) {
			b, err := s.fitLabels(ctx, rough, thin.Evenly(pass, n), thin.Evenly(fail, n))
			if err != nil {
				return nil, err
			}
			return b.result, b.judge()
		}
	}
	result, verdict := upTo(len(samples), pass, fail).blend(ctx, s)
	if result == nil {
		return nil, verdict
	}

	// A few thousand points of each label are enough to weigh the rivals.
	const enough = 2000
	few, lead := upTo(enough, pass, fail), 0.0
	if max(len(pass), len(fail)) > enough {
		baseline, err := few.blend(ctx, s)
		if baseline == nil {
			return nil, err
		}
		lead = result.LogEvidence - baseline.LogEvidence
	}
	rival := func(r holo.Rival, fit fitter, s FitSettings) holo.Rival {
		r.Fit = func(context.Context) (*holo.Result, error) {
			other, err := fit(s, false)
			if other != nil {
				other.LogEvidence += lead
			}
			return other, err
		}
		return r
	}
	var rivals []holo.Rival
	for other, mode := range s.otherModes {
		rivals = append(rivals, rival(mode, few, other))
	}
	if free, couplings, given := s.freeCouplings(); given && verdict != nil {
		rivals = append(rivals, rival(couplings, few, free))
	}
	if verdict != nil && len(fail) >= minPassing {
		const advice = "the labels seem to be swapped: 0 is for a point that passes the horizon test, and 1 for one that fails it"
		rivals = append(rivals, rival(holo.Rival{Name: "swapped labels", Advice: advise(advice)}, upTo(enough, fail, pass), s))
	}
	const advice = "check the couplings, the layers and the horizon test, and that φ and π are not too noisy or rounded to place the band"
	result, verdict = holo.Weigh(ctx, result, verdict, &holo.Settings{Rivals: rivals, Advice: advice})
	if verdict != nil {
		return result, verdict
	}
	// Labels cannot always tell the flows apart. The band then has to hold them all.
	all := []holo.Alternative{{Result: result}}
	for _, f := range result.Rivals {
		all = append(all, holo.Alternative{Result: f.Result, LogWeight: min(f.LogOdds, 0)})
	}
	return holo.Blend(all...), nil
}

// LabelProblem returns the problem of a labelled set with a smooth R, for
// [holo.Join]. It holds only near the start, which the joint fit has to be given.
func LabelProblem(ctx context.Context, samples []Sample, settings *FitSettings) (p holo.Problem, start *holo.Model, err error) {
	s, pass, fail, err := settings.labels(samples)
	if err != nil {
		return p, nil, err
	}
	b, err := s.fitLabels(ctx, false, pass, fail)
	if err != nil {
		return p, nil, err
	}
	return b.problem, b.result.Model, b.judge()
}

// labels checks the settings and the samples, and returns the distinct points of each label.
func (s *FitSettings) labels(samples []Sample) (r FitSettings, pass, fail []Point, err error) {
	r, err = s.resolve()
	err = cmp.Or(err, checkSamples(samples))
	if err != nil {
		return r, nil, nil, err
	}
	if r.Layers > maxFitLayers {
		return r, nil, nil, fmt.Errorf("scalar: a fit takes at most %d layers, not %d; the continuous flow is their limit", maxFitLayers, r.Layers)
	}
	// The order of the rows changes nothing, and a repeated row counts once.
	samples = slices.Clone(samples)
	slices.SortFunc(samples, func(a, b Sample) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Phi, b.Phi), cmp.Compare(a.Pi, b.Pi))
	})
	samples = slices.Compact(samples)
	split := slices.IndexFunc(samples, func(s Sample) bool { return s.Label == Fail })
	if split < minPassing {
		return r, nil, nil, fmt.Errorf("scalar: too few points: %d distinct ones pass the horizon test (label 0), and a fit needs %d", split, minPassing)
	}
	return r, pointsOf(samples[:split]), pointsOf(samples[split:]), nil
}

// otherModes yields the other flows that labels may come from. A distorted R can
// make up for the wrong one, so it takes the evidence to tell.
func (s FitSettings) otherModes(yield func(FitSettings, holo.Rival) bool) {
	layers := cmp.Or(s.Layers, PaperLayers)
	for _, mode := range []struct {
		layers    int
		staggered bool
		name, how string
	}{
		{0, false, "the continuous flow", "without --layers"},
		{layers, false, "a layered network", fmt.Sprintf("with --layers %d, not staggered", layers)},
		{layers, true, "a staggered network", fmt.Sprintf("with --layers %d --staggered", layers)},
	} {
		other := s
		other.Layers, other.Staggered = mode.layers, mode.staggered
		rival := holo.Rival{Name: mode.name, Advice: advise(fmt.Sprintf("the labels may come from %s: fit them %s", mode.name, mode.how))}
		if other.Settings != s.Settings && !yield(other, rival) {
			return
		}
	}
}

func (s FitSettings) fitLabels(ctx context.Context, rough bool, pass, fail []Point) (*band, error) {
	b := &band{pass: pass, fail: fail, threshold: s.Threshold, solvers: map[solverKey]*adjoint.Solver{}}
	b.problem, b.uses = s.problem(rough, 1)
	// Labels say too little to choose a prior's size, so that is fixed.
	b.problem.Functions[0].Size = 0.5
	if rest := &b.problem.Functions[1]; rough {
		rest.Size, rest.MaxSize = rest.Scale, cmp.Or(s.Layers, PaperLayers)
	}
	if err := b.findCourse(ctx); err != nil {
		return nil, err
	}
	s.scaleOdd(&b.problem, b.result.Model)
	return b, b.sharpen(ctx)
}
