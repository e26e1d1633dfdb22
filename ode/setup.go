package ode

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/sparse"
	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/internal/vec"
)

// widest returns the most members that a method should step together.
func widest(m Method, equations int) int {
	switch m.(type) {
	case Gauss, *Gauss: // its lanes are for the stages
		return 1
	case Radau, *Radau:
		if equations > 500 { // the factors would crowd the cache
			return 1
		}
	}
	return vec.Lanes
}

// newSetup returns what package block needs to know of valid settings.
func newSetup(m *block.Model, t0, t1 float64, s Settings) *block.Setup {
	s.Method = cmp.Or[Method](s.Method, DOP853)
	s.Times, s.RelTols, s.AbsTols = slices.Clone(s.Times), slices.Clone(s.RelTols), slices.Clone(s.AbsTols)
	if len(s.Times) == 0 {
		s.Times = []float64{t1}
	}
	if len(s.Grid) == 0 { // the steps of a grid are the caller's choice
		s.Breakpoints = slices.Concat(s.Breakpoints, tape.Breakpoints(m.Slope, t0, t1))
	}
	s.Grid, s.Breakpoints = sorted(s.Grid), sorted(s.Breakpoints)
	_, explicit := s.Method.(*Tableau)
	_, rtol := s.tolerances(len(m.Slope))
	return &block.Setup{
		T0: t0, T1: t1, Times: s.Times, Breakpoints: s.Breakpoints, Grid: s.Grid,
		RelTol: floats.Min(rtol), MaxStep: s.MaxStep, MaxEvents: cmp.Or(s.MaxSteps, defaultMaxSteps),
		Lanes: widest(s.Method, len(m.Slope)), Explicit: explicit, Coarse: s.landing(), Mass: radauOf(s.Method).Mass != nil, Solver: blockSolver(s),
	}
}

// radauOf returns m if it is Radau, or else the zero value.
func radauOf(m Method) Radau {
	if r, ok := m.(*Radau); ok && r != nil {
		return *r
	}
	r, _ := m.(Radau)
	return r
}

// blockSolver implements [block.Solver].
type blockSolver Settings

func (b blockSolver) NewStepper(rhs block.RHS, how block.Stepping) (block.Stepper, error) {
	s, f := Settings(b), how.Flow
	s.RelTols, s.AbsTols = slices.Repeat(s.RelTols, 1+f.Tangents), slices.Repeat(s.AbsTols, 1+f.Tangents)
	if how.Tighten != 0 {
		s.RelTol, s.AbsTol = how.Tighten*cmp.Or(s.RelTol, defaultRelTol), how.Tighten*s.AbsTol
		floats.Scale(how.Tighten, s.RelTols)
		floats.Scale(how.Tighten, s.AbsTols)
	}
	if f.Mass && f.Tangents > 0 {
		s.Method = Radau{Mass: sparse.Repeated{Block: radauOf(s.Method).Mass, Count: 1 + f.Tangents}}
	}
	if f.Clocked() {
		s.Breakpoints, s.FirstStep, s.MaxStep = nil, 0, 0
	}
	if how.Replay || f.Clocked() && f.Fixed() {
		s.Grid = []float64{0} // any grid turns step control off
	}
	stepper, err := NewBlockStepper(rhs, len(f.Slope), &s)
	if err != nil {
		return nil, err
	}
	stepper.norm.floors.state = f.States() * rhs.Lanes()
	return blockStepper{stepper}, nil
}

func (blockSolver) NewError(t float64, kind block.Fault, format string, args ...any) error {
	kinds := [...]error{
		block.Input: ErrInput, block.NotFinite: ErrNotFinite,
		block.BadEvent: ErrEvent, block.Chatter: ErrChatter, block.Endless: ErrEndless, block.Undeclared: ErrJump,
	}
	return errorAt(t, kinds[kind], format, args...)
}

func (blockSolver) Cancelled(cause error) error { return &Error{T: math.NaN(), Err: cause} }

func (blockSolver) Failed(members []int, errs []error) error { return &BatchError{members, errs} }

// blockStepper implements [block.Stepper].
type blockStepper struct{ *Stepper }

func (s blockStepper) Interpolant() (y0, coef []float64) {
	coef, _ = s.interpolant() // which fails only without a block
	return s.other, coef
}

func (s blockStepper) Before() []float64 { return s.other }

func (s blockStepper) Tolerance(i int) float64 { return s.norm.tolerance(i/s.lanes, i%s.lanes, s.y[i]) }

func (s blockStepper) SetBreakpoints(times []float64) { s.breaks.times = times }

func (s blockStepper) Resume(y0 []float64, unit float64) error {
	h := s.control.h / unit
	s.budget.resumed = true
	err := s.Reset(0, 1, y0)
	s.control.h, s.budget.resumed = h, false
	return err
}

func (s blockStepper) Retreat(limit float64) {
	s.control.h = math.Abs(limit - s.prev)
	s.t, s.y, s.other = s.prev, s.other, s.y
	s.dense, s.endSlope, s.haveSlope, s.fresh = nil, nil, false, true
	s.onBreak = s.breaks.seek(s.t, s.dir)
	s.stats.Steps--
	s.stats.Rejected++
}

func (s blockStepper) Read(dst, thetas []float64) { s.scheme.read(dst, thetas) }

func (s blockStepper) Failures() []int { return s.members.failed }

func (s blockStepper) Failure(lane int, clock func(int, float64) float64) error {
	err := *s.members.errs[lane]
	err.T = clock(lane, err.T)
	return &err
}

func (s blockStepper) Work() block.Stats { return block.Stats(s.stats) }
