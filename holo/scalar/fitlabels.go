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
// it with [Accuracy]. A few wrong labels do no harm. The report on the data gives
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
	fit := fitter(func(s FitSettings, rough bool) (*holo.Result, error) { return s.fitLabels(ctx, rough, pass, fail) })
	result, err := fit.blend(ctx, s)
	if result == nil {
		return nil, err
	}
	if cause := fit.betterMode(s, result); cause != "" {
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
	return result, diagnose(ctx, err, suspects...)
}

// betterMode says which other flow the labels come from, if any. A distorted R can
// make up for the wrong one, so it takes the evidence to tell.
func (fit fitter) betterMode(s FitSettings, result *holo.Result) (cause string) {
	const decisive = 7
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
	b.problem, b.uses = s.problem(rough)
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
	odd.Size, odd.Decay = 0.08*size*size, 0.06*size
	return b.sharpen(ctx)
}

// A band is the fit of one form to the labels, in the making.
type band struct {
	pass, fail []Point
	threshold  float64
	problem    holo.Problem
	uses       []string
	solvers    map[solverKey]*adjoint.Solver

	result *holo.Result
	steps  int
	// F and |∇F| of the passing points, and F of the failing ones, under result.
	passF, slope, failF []float64
}

// learn goes on from the result so far with other data, and tests every point.
func (b *band) learn(ctx context.Context, data ...holo.Data) (err error) {
	settings := &holo.Settings{NoKnots: true}
	if b.result != nil {
		settings.Start = b.result.Model
	}
	b.problem.Data = data
	if b.result, err = holo.Fit(ctx, b.problem, settings); err != nil {
		return err
	}
	b.steps += b.result.Steps
	b.result.Steps = b.steps
	return nil
}

// findCourse brings the curve F = 0 to the passing points, under a Cauchy loss
// whose scale shrinks to the band's width.
func (b *band) findCourse(ctx context.Context) error {
	few := spread(b.pass, 96)
	for stage, scale := 0, extent(b.pass)/8; stage < 12; stage, scale = stage+1, scale/5 {
		if err := b.learn(ctx, b.data(few, true, func(_ int, f, slope float64) (r, byF, bySlope float64) {
			u := f / (slope * scale)
			r = math.Copysign(math.Sqrt(2*math.Log1p(u*u)), u)
			byU := math.Sqrt2
			if r != 0 {
				byU = 2 * u / (1 + u*u) / r
			}
			return r, byU / (slope * scale), -byU * u / slope
		})); err != nil {
			return err
		}
		f, slope, err := b.evaluate(ctx, few, true)
		if err != nil {
			return err
		}
		if !(scale*medianSize(slope) > 5*max(b.threshold, medianSize(f))) {
			break
		}
	}
	return nil
}

// sharpen lowers the blur of the band's edges for as long as the evidence rises,
// or until too few points lie on them.
func (b *band) sharpen(ctx context.Context) (best *holo.Result, err error) {
	if err := b.test(ctx); err != nil {
		return nil, err
	}
	least := b.threshold * min(4/float64(len(b.pass)), 0.25) // four times the points' spacing in |F|
	blur := min(0.3*max(b.threshold, 2*medianSize(b.passF)), b.threshold)
	var verdict error
	for reach := 8.0; ; reach = 5 {
		e := edge{b.threshold, blur}
		data := b.edgeData(e, reach)
		switch {
		case data == nil && best == nil:
			b.result.LogEvidence = b.logLikelihood(e)
			return b.result, b.judge()
		case data == nil:
			return best, verdict
		}
		if err := b.learn(ctx, data...); err != nil {
			return nil, err
		}
		if err := b.test(ctx); err != nil {
			return nil, err
		}
		// The evidence is for the points that took part, so put in the others.
		for _, report := range b.result.Data {
			b.result.LogEvidence += report.Residual * report.Residual * float64(len(report.Fitted[0])) / 2
		}
		b.result.LogEvidence += b.logLikelihood(e)
		if best != nil && b.result.LogEvidence < best.LogEvidence-5 {
			return best, verdict
		}
		if best, verdict = b.result, b.judge(); blur <= least {
			return best, verdict
		}
		if blur /= 3; blur < 1.5*least {
			blur = least
		}
	}
}

// test applies the horizon test of the result so far to every point.
func (b *band) test(ctx context.Context) (err error) {
	if b.passF, b.slope, err = b.evaluate(ctx, b.pass, true); err == nil {
		b.failF, _, err = b.evaluate(ctx, b.fail, false)
	}
	return err
}

// judge reports on the result so far, and returns a misfit if that gets much of
// either class wrong.
func (b *band) judge() error {
	const tolerated = 0.25
	inside := func(f []float64) (share, meanSquare float64) {
		var n, sum float64
		for _, f := range f {
			if math.Abs(f) < b.threshold {
				n, sum = n+1, sum+f*f
			}
		}
		return n / float64(len(f)), sum / max(n, 1)
	}
	held, meanSquare := inside(b.passF)
	caught, _ := inside(b.failF)
	rms := math.Sqrt(meanSquare)
	b.result.ChiSquare = 3 * meanSquare / (b.threshold * b.threshold)
	b.result.Data = []holo.Report{{Noise: "the band's width", Residual: rms, Relative: rms / b.threshold, ChiSquare: b.result.ChiSquare, Excess: 1}}
	if max(1-held, caught) <= tolerated {
		return nil
	}
	return labelMisfit{
		&holo.MisfitError{Data: "the labels", Residual: medianSize(b.passF), Noise: b.threshold / 2},
		fmt.Sprintf("it gets %.0f%% of the passing points and %.0f%% of the failing ones wrong", 100*(1-held), 100*caught),
	}
}

// A labelMisfit says what is wrong in terms of labels, not of residuals.
type labelMisfit struct {
	*holo.MisfitError
	symptom string
}

func (e labelMisfit) Unwrap() error { return e.MisfitError }

func (e labelMisfit) Error() string {
	return fmt.Sprintf("the fit does not explain the labels: %s; %s", e.symptom,
		cmp.Or(e.Cause, "check the couplings, the layers and the horizon test, and that φ and π have enough digits"))
}

// spread returns up to n of the points, evenly through the list.
func spread[T any](points []T, n int) []T {
	few := make([]T, min(n, len(points)))
	for k := range few {
		few[k] = points[(2*k+1)*len(points)/(2*len(few))]
	}
	return few
}

// extent returns the typical distance of the points from the origin.
func extent(points []Point) float64 {
	radii := make([]float64, len(points))
	for i, p := range points {
		radii[i] = math.Hypot(p.Phi, p.Pi)
	}
	return 2 * medianSize(radii)
}

// medianSize returns the median of the absolute values, with NaN as the largest.
func medianSize(values []float64) float64 {
	sizes := slices.Clone(spread(values, 1001))
	for i, v := range sizes {
		if sizes[i] = math.Abs(v); math.IsNaN(v) {
			sizes[i] = math.Inf(1)
		}
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2]
}
