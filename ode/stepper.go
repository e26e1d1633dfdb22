package ode

import (
	"cmp"
	"context"
	"math"

	"github.com/holode/holode/internal/effort"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/vec"
)

// Stats counts the work of a solve.
type Stats struct {
	Steps          int // accepted steps
	Rejected       int // rejected steps
	Evals          int // calls of the right-hand side
	Jacobians      int // Jacobians formed by Radau
	Factorizations int // pairs of LU factorizations by Radau
}

func (s *Stats) add(more Stats) {
	s.Steps += more.Steps
	s.Rejected += more.Rejected
	s.Evals += more.Evals
	s.Jacobians += more.Jacobians
	s.Factorizations += more.Factorizations
}

// scheme is the part of a Stepper that depends on the method.
type scheme interface {
	// start is told that a solve begins at the current state, which it may adjust.
	start()
	// attempt sets the stepper's other state to the solution at end. With
	// estimate it also fills the norm and returns the largest squared error.
	attempt(end float64, estimate bool) float64
	// accept is told that the last attempt has become the current state.
	accept()
	// interpolant returns the last step's coefficients in the form of package dense.
	interpolant() []float64
	// read sets dst to the states at some fractions of the last step, one after another.
	read(dst, thetas []float64)
}

// Stepper advances a solution one step at a time, for one trajectory or for a
// [Block] of members. It ignores the Times, Events and Dense of its settings.
// Once made it allocates only to report a failure, and to find the sparsity of a
// large system for Radau. It is not safe for concurrent use.
type Stepper struct {
	f      Func
	block  Block // nil for a single trajectory
	lanes  int
	method Method
	scheme scheme
	ctx    context.Context // nil if there is none
	meter  *effort.Meter   // of the fit that ctx belongs to, or nil

	firstStep, maxStep float64
	brief              float64 // a first step from a scheme whose slope is not the state's derivative, or 0
	maxSteps           int     // 0 for the default
	fixed              bool
	grid, breaks       stops
	norm               errorNorm
	control            controller
	members            members
	budget             budget
	steep              steepStart

	t, t1, dir float64
	span       float64   // the length of the whole solve, or a nominal one if it has no end
	prev       float64   // the start of the last step
	y          []float64 // the state at t
	other      []float64 // the state at prev, or at the end of an attempt
	slope      []float64 // f(t, y), if haveSlope; owned by the scheme
	endSlope   []float64 // where the scheme left f(t, y), if it did
	work       []float64 // a stage's state, or an error estimate
	second     []float64 // scratch for guessing a step
	times      []float64 // the stage times
	haveSlope  bool
	onBreak    bool       // t is a breakpoint
	fresh      bool       // what the scheme learned in earlier steps does not apply
	dense      []float64  // the last step's interpolant, once asked for
	theta      [1]float64 // scratch: a fraction of that step
	stats      Stats
	err        error // the failure that ended the solve
}

var errNotStarted = inputError("the stepper has not been started; call Reset")

// NewStepper returns a stepper for a system of dim equations. Call
// [Stepper.Reset] to start it.
func NewStepper(f Func, dim int, s *Settings) (*Stepper, error) {
	if f == nil {
		return nil, inputError("the right-hand side is nil")
	}
	return newStepper(&Stepper{f: f, lanes: 1}, dim, s)
}

// NewBlockStepper returns a stepper for a block whose members have dim
// equations each. The Grid and Breakpoints must not change while the stepper is
// in use.
//
// Every member meets its own tolerance. One that cannot go on is left out of
// step control and reported by [Stepper.Failed], and its state means nothing
// from then on; a step fails only when all members have. Fixed steps are not
// checked for values that are not finite.
func NewBlockStepper(b Block, dim int, s *Settings) (*Stepper, error) {
	if b == nil || b.Lanes() < 1 {
		return nil, inputError("the block has no members")
	}
	return newStepper(&Stepper{block: b, lanes: b.Lanes()}, dim, s)
}

func newStepper(s *Stepper, dim int, set *Settings) (*Stepper, error) {
	if set == nil {
		set = &Settings{}
	}
	if dim < 1 {
		return nil, inputError("the state has no components")
	}
	err := set.validate(dim)
	if err != nil {
		return nil, err
	}
	s.firstStep, s.maxStep, s.maxSteps = set.FirstStep, cmp.Or(set.MaxStep, math.Inf(1)), set.MaxSteps
	s.fixed = len(set.Grid) > 0
	s.grid, s.breaks = newStops(set.Grid, s.block != nil), newStops(set.Breakpoints, s.block != nil)
	s.norm = newErrorNorm(set, dim, s.lanes)
	s.members = newMembers(s.lanes)
	s.budget = budget{stops: len(set.Breakpoints) + len(set.Times), spent: make([]float64, s.lanes)}
	n := dim * s.lanes
	s.y, s.other, s.work, s.second = vec.Make(n), vec.Make(n), vec.Make(n), vec.Make(n)
	s.times = make([]float64, maxStages)
	s.err = errNotStarted
	s.method = cmp.Or[Method](set.Method, DOP853)
	if s.scheme, err = s.method.newScheme(s); err != nil {
		return nil, err
	}
	return s, nil
}

// SetContext makes the steps that follow fail with ctx's error once it is done,
// even in the middle of a long one. No member of a block fails because of that.
func (s *Stepper) SetContext(ctx context.Context) { s.ctx, s.meter = ctx, effort.From(ctx) }

// cancelled reports whether the context is done, and then ends the solve.
func (s *Stepper) cancelled() bool {
	if s.ctx == nil || s.ctx.Err() == nil {
		return false
	}
	s.err = &Error{T: s.t, Err: s.ctx.Err()}
	return true
}

// Reset starts a solve from y0 at t0 towards t1, which may lie on either side, and
// may be infinite. It copies y0 and keeps nothing from an earlier solve.
func (s *Stepper) Reset(t0, t1 float64, y0 []float64) error {
	s.members.reset()
	s.stats, s.dense, s.endSlope, s.haveSlope = Stats{}, nil, nil, false
	s.control.restart()
	s.norm.floors.reset()
	s.t, s.prev, s.t1, s.dir = t0, t0, t1, math.Copysign(1, t1-t0)
	s.fresh, s.steep.over = true, false
	s.span = math.Abs(s.horizon() - t0)
	if s.err = s.checkStart(y0); s.err != nil {
		return s.err
	}
	copy(s.y, y0)
	s.grid.seek(t0, s.dir)
	s.onBreak = s.breaks.seek(t0, s.dir)
	if !s.fixed {
		s.budget.start(t0, s.maxSteps, s.span/s.maxStep)
	}
	if s.block == nil || !s.fixed {
		s.failNotFinite(s.y, ErrInput, "%s is %v", "y0[%d]")
	}
	if s.err == nil {
		s.scheme.start()
	}
	return s.err
}

// horizon returns t1 or, if that is infinite, a time well ahead.
func (s *Stepper) horizon() float64 {
	if math.IsInf(s.t1, 0) {
		return s.t + s.dir*max(1, math.Abs(s.t))
	}
	return s.t1
}

func (s *Stepper) checkStart(y0 []float64) error {
	switch {
	case !finite.Is(s.span):
		return checkSpan(s.t, s.t1)
	case s.fixed && math.IsInf(s.t1, 0):
		return inputError("t1 is %v, which no Grid reaches", s.t1)
	case len(y0) != len(s.y):
		return inputError("y0 has %d values; want %d", len(y0), len(s.y))
	case !s.fixed && s.maxStep < max(minStep(s.t), minStep(s.horizon())):
		return inputError("MaxStep = %v is lost in the rounding of times from %v to %v", s.maxStep, s.t, s.t1)
	}
	return nil
}

// T returns the current time.
func (s *Stepper) T() float64 { return s.t }

// Y returns the current state. The slice is valid until the next step and must
// not be changed.
func (s *Stepper) Y() []float64 { return s.y }

// Done reports whether the stepper has reached t1.
func (s *Stepper) Done() bool { return s.t == s.t1 }

// Stats returns the work done since Reset.
func (s *Stepper) Stats() Stats { return s.stats }

// Step takes one accepted step towards t1, ending early on a breakpoint or a
// node of the grid. At t1 it does nothing. After a failure the stepper stays at
// its last good state, and returns the same error until Reset.
func (s *Stepper) Step() error { return s.StepUntil(s.t1) }

// StepUntil is like Step, but does not pass limit: a step that reaches limit
// ends on it exactly.
func (s *Stepper) StepUntil(limit float64) error {
	if s.err != nil || limit == s.t || s.Done() || s.cancelled() {
		return s.err
	}
	if !(s.dir*limit > s.dir*s.t) {
		return errorAt(s.t, ErrInput, "the limit %v does not lie ahead", limit)
	}
	s.meter.Step(s.stats.Steps)
	limit = s.nearer(s.nearer(limit, s.t1), s.breaks.next)
	if s.fixed {
		return s.fixedStep(s.nearer(limit, s.grid.next))
	}
	return s.adaptiveStep(limit)
}

// StepTo takes exactly one step to t, without error control. It uses the stage
// times that an adaptive step to t would, so it can replay a solve.
func (s *Stepper) StepTo(t float64) error {
	if s.err != nil || t == s.t || s.cancelled() {
		return s.err
	}
	if !(s.dir*t > s.dir*s.t && s.dir*t <= s.dir*s.t1) {
		return errorAt(s.t, ErrInput, "%v does not lie between the current time and t1 = %v", t, s.t1)
	}
	return s.fixedStep(t)
}

func (s *Stepper) nearer(a, b float64) float64 {
	if s.dir*b < s.dir*a {
		return b
	}
	return a
}

// stageTimes sets the times of the stages at the fractions c of a step to end.
// They stay within the step, and off its ends where those are breakpoints.
func (s *Stepper) stageTimes(c []float64, end float64) {
	t, h, times := s.t, end-s.t, s.times[:len(c)]
	if s.steep.frozen {
		t, h, end = s.steep.at, 0, s.steep.at
	}
	for i, c := range c {
		times[i] = t + c*h
		if c == 1 {
			times[i] = end
		}
	}
	if !s.onBreak && end != s.breaks.next {
		return
	}
	first, last := t, end
	if s.onBreak {
		first = math.Nextafter(t, end)
	}
	if end == s.breaks.next {
		last = math.Nextafter(end, t)
	}
	for i, v := range times {
		switch v {
		case t:
			times[i] = first
		case end:
			times[i] = last
		}
	}
}

// prepare tells a block of the first n stage times.
func (s *Stepper) prepare(n int) {
	if s.block != nil {
		s.block.Prepare(s.times[:n])
	}
}

// eval evaluates the right-hand side at the time of a stage.
func (s *Stepper) eval(stage int, y, dydt []float64) {
	s.stats.Evals++
	if s.block != nil {
		s.block.Eval(stage, y, dydt)
	} else {
		s.f(s.times[stage], y, dydt)
	}
}

// needSlope evaluates stage 0 unless it is known.
func (s *Stepper) needSlope() {
	if !s.haveSlope {
		s.eval(0, s.y, s.slope)
		s.haveSlope = true
	}
}
