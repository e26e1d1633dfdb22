package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/effort"
)

const epsilon = 0x1p-52

// LeastSquares minimises the problem's sum of squares from p, which it does not
// change, by the Levenberg–Marquardt method with a trust region.
//
// Each iteration factors one Jacobian by QR, in time and memory linear in the
// residuals. Where the residuals bend away from the linear model, the step is
// corrected with the same factorisation, so that it follows a curved valley
// instead of creeping along it.
//
// If the fit cannot start, the result is nil. If it is cancelled or a Jacobian
// fails later on, the best result so far comes with the error. Running out of
// iterations is no error: see [Result.Stop].
func LeastSquares(ctx context.Context, problem Problem, p []float64, settings *Settings) (*Result, error) {
	if err := problem.check(p); err != nil {
		return nil, err
	}
	s, err := settings.resolve(p)
	if err != nil {
		return nil, err
	}
	l := newMarquardt(problem, p, s)
	l.jac = make([]float64, problem.Residuals*len(p))
	for l.Stop = IterationLimit; l.Stop == IterationLimit && l.Jacobians < s.MaxIterations; {
		if err := cmp.Or(ctx.Err(), l.linearize(ctx)); err != nil {
			if l.History == nil {
				return nil, fmt.Errorf("fit: at the starting point: %w", err)
			}
			return l.interrupted(err)
		}
		l.Stop = l.iterate(ctx)
	}
	if l.Stop == Interrupted {
		return l.interrupted(ctx.Err())
	}
	return l.Result, nil
}

// marquardt is the state of one call of LeastSquares.
type marquardt struct {
	*Result
	Settings
	problem Problem
	effort  effort.Record
	radius  float64
	shrunk  bool    // it has had to, at some point
	exact   float64 // the loss at which the data are matched to the tolerance
	jac     []float64
	trial   []float64 // residuals
	norms   []float64 // of the Jacobian's columns
	peaks   []float64 // the largest that each norm has been
}

func newMarquardt(problem Problem, p []float64, s Settings) *marquardt {
	m, n := problem.Residuals, len(p)
	l := &marquardt{
		Result:   &Result{Params: slices.Clone(p), Residuals: make([]float64, m), factor: newFactor(m, n), scale: make([]float64, n)},
		Settings: s, problem: problem, radius: cmp.Or(s.Radius, math.Inf(1)), exact: s.Tol * s.Tol * problem.total(),
		trial: make([]float64, m), norms: make([]float64, n), peaks: make([]float64, n),
	}
	copy(l.scale, s.Scale)
	l.factor.noise = max(l.factor.noise, cmp.Or(s.Noise, min(problem.noise, weak)))
	for k := range p {
		if s.Lower[k] == s.Upper[k] {
			l.pinned = append(l.pinned, k)
		}
	}
	return l
}

// linearize evaluates and factors the Jacobian at the current point.
func (l *marquardt) linearize(ctx context.Context) error {
	err := l.effort.Measure(ctx, func(ctx context.Context) error { return l.jacobian(ctx, l.jac, l.Params) })
	if err != nil {
		return err
	}
	copy(l.Residuals, l.trial)
	l.Loss = floats.Dot(l.trial, l.trial)
	columnNorms(l.norms, l.jac)
	if l.Scale == nil {
		l.rescale()
	}
	if l.History == nil {
		l.History = []float64{l.Loss}
	}
	l.factor.reset(l.jac, l.scale)
	if l.Noise == 0 && l.factor.weakest() < weak && l.Jacobians+2 < l.MaxIterations {
		l.Noise = max(l.factor.noise, l.measureNoise(ctx))
		l.factor.noise = l.Noise
		l.factor.findBlind()
	}
	return nil
}

// jacobian sets jac and l.trial, with zeros in the columns of pinned parameters.
func (l *marquardt) jacobian(ctx context.Context, jac, p []float64) error {
	l.Jacobians++
	err := l.problem.evaluate(ctx, l.trial, jac, p)
	for _, k := range l.pinned {
		for i := k; i < len(jac); i += len(p) {
			jac[i] = 0
		}
	}
	return err
}

// iterate shrinks the trust region until a step lowers the loss, and takes it.
// It returns IterationLimit if there is more to do.
func (l *marquardt) iterate(ctx context.Context) Stop {
	b := l.box()
	whole := b.best(math.Inf(1))
	if l.Evaluations == 0 && l.Radius == 0 && l.Scale == nil {
		l.radius = l.firstRadius(b, whole)
	}
	arrived := l.negligible(whole.step, l.Tol, epsilon)
	for ctx.Err() == nil {
		m, before := whole, l.Loss
		if floats.Norm(m.step, 2) > l.radius {
			m = b.best(l.radius)
		}
		if !(m.gain > l.Tol*l.Loss) || l.negligible(m.step, epsilon, epsilon/4) {
			return l.verdict(ctx, b, whole)
		}
		length := floats.Norm(m.step, 2)
		l.follow(ctx, b, m)
		switch ratio := (before - l.Loss) / m.gain; {
		case ratio < 0.25:
			l.radius, l.shrunk = min(length, 1.2*l.radius)/4, true
		case ratio > 0.75:
			l.radius = max(l.radius, 3*length)
		}
		if l.Loss < before {
			l.History = append(l.History, l.Loss)
		}
		// A flexible model can go on to match the solver's own error, ever more slowly.
		if matched := l.Loss < l.exact && l.Loss > before/100; arrived || matched {
			return Converged
		}
		if l.Loss < before {
			return IterationLimit
		}
	}
	return Interrupted
}

// verdict says why no step lowers the loss.
func (l *marquardt) verdict(ctx context.Context, b *box, whole move) Stop {
	slack := math.Sqrt(l.Tol) // since noise can hide a gain somewhat above the tolerance
	if whole.gain <= slack*l.Loss || l.negligible(whole.step, slack, slack) {
		return Converged
	}
	// The linear model can promise much at a true minimum, if the residuals are
	// large and bend. Then the slope turns upward just beyond the trusted region.
	// It does in a narrow valley too, but by the square of the bend.
	jac := make([]float64, len(l.trial)*len(l.Params))
	for _, factor := range []float64{16, 256, 4096} {
		m := b.best(factor * l.radius)
		if m.gain > slack*l.Loss || l.Jacobians == l.MaxIterations || l.jacobian(ctx, jac, l.reach(b, l.Params, m.step)) != nil {
			break
		}
		var slope float64
		step := floats.MulTo(make([]float64, len(m.step)), m.step, l.scale)
		for i, r := range l.trial {
			slope += r * floats.Dot(jac[i*len(step):][:len(step)], step)
		}
		bend := floats.Distance(b.project(l.trial), b.after(m.step), 2)
		if slope > 4*bend*bend {
			return Converged
		}
	}
	return Stalled
}

// box returns the linear model at the current point.
func (l *marquardt) box() *box {
	n := len(l.Params)
	b := &box{l.factor, l.factor.project(l.Residuals), make([]float64, n), make([]float64, n)}
	floats.Div(floats.SubTo(b.lo, l.Lower, l.Params), l.scale)
	floats.Div(floats.SubTo(b.hi, l.Upper, l.Params), l.scale)
	return b
}

// follow tries the move, and then steers the residuals back to where the linear
// model put them, for as long as that pays. The Jacobian is stale out there, so
// each correction is the shortest that removes most of the defect. The fit moves
// to the best point that it sees.
func (l *marquardt) follow(ctx context.Context, b *box, m move) {
	const maxCorrections, leftover = 12, 1e-8
	from, step, aim := slices.Clone(l.Params), slices.Clone(m.step), b.after(m.step)
	harmless := min(max(l.Loss-m.gain, 0), m.gain/4)
	length, last, earlier := floats.Norm(step, 2), math.Inf(1), math.Inf(1)
	for range maxCorrections + 1 {
		if l.try(ctx, l.reach(b, from, step)) != nil {
			return
		}
		defect := b.project(l.trial)
		floats.Sub(defect, aim)
		if m.free != nil {
			defect = m.free.project(defect)
		}
		size := floats.Dot(defect, defect)
		// Correcting a weak direction upsets the strong ones, so only every second
		// defect has to fall.
		if size <= harmless || size > earlier/4 {
			return
		}
		correction := cmp.Or(m.free, b.factor).shortest(defect, max(harmless/2, leftover*size))
		if !(floats.Norm(correction, 2) < length) {
			return
		}
		floats.Add(step, correction)
		last, earlier = size, last
	}
}

// reach returns the point that a step leads to, which is exactly on any bound
// that the step meets.
func (l *marquardt) reach(b *box, from, step []float64) []float64 {
	p := make([]float64, len(from))
	for k, c := range step {
		switch {
		case c <= b.lo[k]:
			p[k] = l.Lower[k]
		case c >= b.hi[k]:
			p[k] = l.Upper[k]
		default:
			p[k] = l.bounded(k, from[k]+c*l.scale[k])
		}
	}
	return p
}

func (l *marquardt) bounded(k int, x float64) float64 { return min(max(x, l.Lower[k]), l.Upper[k]) }

// try sets l.trial to the residuals at p, and moves there if the loss is lower.
func (l *marquardt) try(ctx context.Context, p []float64) error {
	if err := checkStart(p); err != nil {
		return err
	}
	l.Evaluations++
	err := l.effort.Try(ctx, func(ctx context.Context) error { return l.problem.evaluate(ctx, l.trial, nil, p) })
	if err != nil {
		return err
	}
	if loss := floats.Dot(l.trial, l.trial); loss < l.Loss {
		l.Loss = loss
		copy(l.Params, p)
		copy(l.Residuals, l.trial)
	}
	return nil
}
