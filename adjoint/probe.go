package adjoint

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
)

// A probe is the tangent that makes the steps of the Discrete mode fit for the
// derivatives too. It is the sum of all columns' sensitivities, so it stands only
// for those that are not faint beside the rest. A sweep shows how large each is:
// its total grows by about that much for each unit of λ. The weights of
// networks move together, in units of 1.
type probe struct {
	job      *job
	units    units
	p        []float64 // the parameters, then the direction
	patience patience

	totals []float64 // the norm of each row of the job's, at the last look
	lambda float64   // the largest norm of λ since then
}

const (
	// looks is how often a sweep looks at the totals, since a derivative may be
	// small in the end only because its parts cancel.
	looks = 4
	// Steps that are more by less than this factor gain less than a digit.
	moreSteps = 1.25
)

func newProbe(j *job) *probe {
	e := j.engine
	p := &probe{
		job: j, units: newUnits(len(e.watched), &e.settings.ODE),
		p: make([]float64, j.Params+len(e.watched)), totals: make([]float64, e.sweeps*len(e.watched)),
	}
	p.aim()
	j.Along = p.culprit
	return p
}

// culprit names the column that has made the probe fail in a lane: that by which
// the start or the slope has the largest derivative.
func (p *probe) culprit(_, lane int) string {
	j := p.job
	clear(j.totals)
	block.Fill(j.lambda, 1)
	j.start.pullAt(j.other, j.lambda, nil, j.T0)
	j.slope.pullAt(j.other, j.lambda, j.stepper.Y(), j.stepper.T())
	worst, largest := 0, 0.0
	for i, c := range j.engine.rows {
		if v := math.Abs(j.Row(j.totals, i)[lane]); !(v <= largest) && !math.IsNaN(largest) {
			worst, largest = c, v
		}
	}
	if j.engine.summed && largest == 0 {
		return "the weights"
	}
	return j.engine.name(worst)
}

// bind returns the parameters followed by the direction.
func (p *probe) bind(params []float64) []float64 {
	copy(p.p, params)
	return p.p
}

// aim sets the direction from the units.
func (p *probe) aim() {
	for c, unit := range p.units.of {
		p.p[p.job.Params+c] = unit * tape.Irregular(c)
	}
	p.job.Worker.Bind(p.p)
}

// follow notes the size of the job's λ.
func (p *probe) follow() { p.lambda = p.job.Largest(p.lambda, p.job.lambda, 0, 1) }

// look measures how the totals have changed since the last look, if λ was followed.
func (p *probe) look() {
	j, e, sizes := p.job, p.job.engine, p.units.sizes
	for i, old := range p.totals {
		sweep, c := i/len(sizes), i%len(sizes)
		p.totals[i] = j.Largest(0, j.Row(j.totals, sweep*len(e.rows)+e.row(e.watched[c])), 0, 1)
		if p.lambda > 0 {
			sizes[c] = max(sizes[c], p.units.of[c]*math.Abs(p.totals[i]-old)/p.lambda)
		}
	}
	p.lambda = 0
}

// verify calls sweeps. If that shows a faint column it solves again with a probe
// in which none is, and repeats the sweeps if the steps have become more.
func (p *probe) verify(ctx context.Context, sweeps func() error) error {
	j, u := p.job, &p.units
	clear(u.sizes)
	if err := sweeps(); err != nil || j.AllFailed() || len(u.sizes) == 0 {
		return err
	}
	n := j.States() * j.Lanes()
	state := j.Largest(j.Largest(0, j.Trail.Legs[0].Y[:n], 0, 1), j.stepper.Y()[:n], 0, 1)
	largest := floats.Max(u.sizes)
	if len(u.sizes) < j.engine.count() { // weights are not measured, but show in the probe
		largest = j.Largest(largest, j.stepper.Y()[n:], 0, 1)
	}
	if !u.anyBelow(max(masked*largest, faint*u.seen(state))) || math.IsInf(largest, 0) {
		return nil
	}
	steps := len(j.Trail.Mesh)
	u.raise(max(largest, state, u.seen(state)))
	p.aim()
	p.patience.left = steps
	solved := p.patience.again(ctx, j.Worker, j.forward)
	u.reset()
	p.aim()
	if solved && float64(len(j.Trail.Mesh)) > moreSteps*float64(steps) {
		return sweeps()
	}
	return ctx.Err()
}
