package scalar

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo"
)

// MinPassing is the fewest distinct passing points that [FitLabels] accepts.
const MinPassing = 10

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
	s, err := settings.resolve()
	if err != nil {
		return nil, err
	}
	if err := checkSamples(samples); err != nil {
		return nil, err
	}
	// The order of the rows changes nothing, and a repeated row counts once.
	samples = slices.Compact(slices.SortedFunc(slices.Values(samples), func(a, b Sample) int {
		return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Phi, b.Phi), cmp.Compare(a.Pi, b.Pi))
	}))
	split := slices.IndexFunc(samples, func(s Sample) bool { return s.Label == Fail })
	if split < MinPassing {
		return nil, fmt.Errorf("scalar: too few points: %d distinct ones pass the horizon test (label 0), and a fit needs %d", split, MinPassing)
	}
	pass, fail := pointsOf(samples[:split]), pointsOf(samples[split:])
	fitUpTo := func(n int) fitter {
		return func(s FitSettings, rough bool) (*holo.Result, error) {
			return s.fitLabels(ctx, rough, spread(pass, n), spread(fail, n))
		}
	}
	fit := fitUpTo(len(samples))
	result, err := fit.blend(ctx, s, labelOdds)
	if result == nil {
		return nil, err
	}
	// A few thousand points of each label are enough to tell the flows apart.
	const enough = 2000
	baseline := result
	if max(len(pass), len(fail)) > enough {
		if baseline, _ = fitUpTo(enough).blend(ctx, s, labelOdds); baseline == nil {
			return result, cmp.Or(ctx.Err(), err)
		}
	}
	if cause := fitUpTo(enough).betterMode(s, baseline); cause != "" {
		return result, labelMisfit{&holo.MisfitError{Data: "the labels", Cause: cause}, "they need a distorted R"}
	}
	suspects := s.suspectCouplings(fit)
	if len(fail) >= MinPassing {
		suspects = slices.Insert(suspects, 0, suspect{
			func() (*holo.Result, error) { return s.fitLabels(ctx, false, fail, pass) },
			func(*holo.Result) string {
				return "the labels seem to be swapped: 0 is for a point that passes the horizon test, and 1 for one that fails it"
			},
		})
	}
	return result, diagnose(ctx, result, err, suspects...)
}

// betterMode says which other flow the labels come from, if any. A distorted R can
// make up for the wrong one, so it takes the evidence to tell.
func (fit fitter) betterMode(s FitSettings, result *holo.Result) (cause string) {
	bar, layers := result.LogEvidence+decisive, cmp.Or(s.Layers, PaperLayers)
	for _, mode := range []struct {
		layers    int
		staggered bool
		source    string
	}{
		{0, false, "the continuous flow: fit them without layers"},
		{layers, false, fmt.Sprintf("a layered network: fit them with %d layers that are not staggered", layers)},
		{layers, true, fmt.Sprintf("a layered network: fit them with %d staggered layers", layers)},
	} {
		other := s
		if other.Layers, other.Staggered = mode.layers, mode.staggered; other.Settings == s.Settings {
			continue
		}
		if rival, err := fit(other, false); err == nil && rival.LogEvidence > bar {
			bar, cause = rival.LogEvidence, "they seem to come from "+mode.source
		}
	}
	return cause
}

func (s FitSettings) fitLabels(ctx context.Context, rough bool, pass, fail []Point) (*holo.Result, error) {
	b := &band{pass: pass, fail: fail, threshold: s.Threshold, solvers: map[solverKey]*adjoint.Solver{}}
	b.problem, b.uses = s.problem(rough, 1)
	// Labels say too little to choose a prior's size, so that is fixed.
	odd := &b.problem.Functions[0]
	odd.Size, odd.MaxSize = 0.5, s.Layers
	if rest := &b.problem.Functions[1]; rough {
		rest.Scale, rest.Size, rest.Decay, rest.MaxSize = 0.2, 0.2, 0.8, cmp.Or(s.Layers, PaperLayers)
	}
	if err := b.findCourse(ctx); err != nil {
		return nil, err
	}
	// R has one scale of length, so the odd part's size also sets how fast it varies.
	size := min(max(math.Abs(b.result.Functions[oddName].At(0.5)), 0.7), 6)
	if s.LearnResidue { // another residue adds a second scale
		size *= 1.5
	}
	odd.Size, odd.Decay = 0.08*size*size, 0.06*size
	if err := b.sharpen(ctx); err != nil {
		return nil, err
	}
	return b.result, b.judge()
}

// A labelMisfit says what is wrong in terms of labels, not of residuals.
type labelMisfit struct {
	*holo.MisfitError
	symptom string
}

func (e labelMisfit) Unwrap() error { return e.MisfitError }

func (e labelMisfit) Error() string {
	return fmt.Sprintf("the fit does not explain the labels: %s; %s", e.symptom,
		cmp.Or(e.Cause, "check the couplings, the layers and the horizon test, and that φ and π are not too noisy or rounded to place the band"))
}
