package scalar

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/thin"
)

// A band is the fit of one form to the labels, in the making.
type band struct {
	pass, fail []Point
	threshold  float64
	problem    holo.Problem
	uses       []string
	solvers    map[solverKey]*adjoint.Solver

	result *holo.Result
	steps  int
	occam  float64 // the log evidence of result, less its log likelihood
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
	b.result, err = holo.Fit(ctx, b.problem, settings)
	if b.result == nil {
		return err
	}
	b.result.Verdict = "" // a stage on the way; judge has the last word
	b.steps += b.result.Steps
	b.result.Steps = b.steps
	return nil
}

// findCourse brings the curve F = 0 to the passing points, under a Cauchy loss
// whose scale shrinks to the band's width.
func (b *band) findCourse(ctx context.Context) error {
	few := thin.Evenly(b.pass, 96)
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

// sharpen lowers the blur of the band's edges until too few points lie on them.
// If the evidence falls on the way, the edges are blurred in the data too.
func (b *band) sharpen(ctx context.Context) error {
	if err := b.test(ctx); err != nil {
		return err
	}
	least := b.threshold * min(4/float64(len(b.pass)), 0.25) // four times the points' spacing in |F|
	e := edge{b.threshold, min(0.3*max(b.threshold, 2*medianSize(b.passF)), b.threshold), sharpInset}
	if err := b.fitEdges(ctx, e, 8); err != nil {
		return err
	}
	for e.blur > least {
		e.blur /= 3
		if e.blur < 1.5*least {
			e.blur = least
		}
		before := *b
		if err := b.fitEdges(ctx, e, 5); err != nil {
			return err
		}
		if b.result.LogEvidence < before.result.LogEvidence-5 {
			*b = before
			return b.soften(ctx)
		}
	}
	return nil
}

// soften fits the edges of points that are rounded or noisy, with the likeliest
// blur. Taken for sharp, their band would be too wide, and R far off.
func (b *band) soften(ctx context.Context) error {
	blurs := floats.LogSpan(make([]float64, 36), b.threshold/100, 2*b.threshold)
	scores := make([]float64, len(blurs))
	for k, blur := range blurs {
		scores[k] = b.logLikelihood(edge{b.threshold, blur, 0})
	}
	// The band so far is too wide, so its likeliest blur is too small.
	best, last := *b, math.Inf(-1)
	for _, blur := range blurs[floats.MaxIdx(scores):] {
		if err := b.fitEdges(ctx, edge{b.threshold, blur, 0}, 5); err != nil {
			return err
		}
		if b.result.LogEvidence <= last {
			break
		}
		last = b.result.LogEvidence
		if last > best.result.LogEvidence {
			best = *b
		}
	}
	*b = best
	return nil
}

// fitEdges fits the points within reach of the edges, and sets the evidence to
// that of all the labels.
func (b *band) fitEdges(ctx context.Context, e edge, reach float64) error {
	data := b.edgeData(e, reach)
	if data == nil { // the band has missed every passing point
		missed := *b.result
		missed.LogEvidence, b.result = b.logLikelihood(e), &missed
		return nil
	}
	if err := b.learn(ctx, data...); err != nil {
		return err
	}
	if err := b.test(ctx); err != nil {
		return err
	}
	occam := b.result.LogEvidence
	for _, report := range b.result.Data {
		occam += report.Residual * report.Residual * float64(len(report.Fitted[0])) / 2
	}
	if b.result.Stop != fit.Converged { // the evidence counts on a step that failed
		occam = min(occam, b.occam)
	}
	b.occam, b.result.LogEvidence = occam, occam+b.logLikelihood(e)
	return nil
}

// test applies the horizon test of the result so far to every point.
func (b *band) test(ctx context.Context) (err error) {
	b.passF, b.slope, err = b.evaluate(ctx, b.pass, true)
	if err == nil {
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
	b.result.Data = []holo.Report{{Noise: "the band's width", Residual: rms, Relative: rms / b.threshold, ChiSquare: b.result.ChiSquare}}
	if max(1-held, caught) <= tolerated {
		return nil
	}
	misfit := &holo.MisfitError{
		Data: "the labels", Residual: medianSize(b.passF), Noise: b.threshold / 2,
		Symptom: fmt.Sprintf("it gets %.0f%% of the passing points and %.0f%% of the failing ones wrong", 100*(1-held), 100*caught),
	}
	b.result.Verdict = misfit.Error()
	return misfit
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
	sizes := slices.Clone(thin.Evenly(values, 1001))
	for i, v := range sizes {
		sizes[i] = math.Abs(v)
		if math.IsNaN(v) {
			sizes[i] = math.Inf(1)
		}
	}
	slices.Sort(sizes)
	return sizes[len(sizes)/2]
}
