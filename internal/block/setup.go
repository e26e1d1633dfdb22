package block

import (
	"context"
	"math"

	"github.com/holode/holode/internal/vec"
)

// A Setup is what the settings of package ode say about a solve, once checked.
type Setup struct {
	T0, T1            float64
	Times             []float64 // the output times, unless members have their own
	Breakpoints, Grid []float64 // ascending
	MaxStep           float64   // or 0
	RelTol            float64   // the tightest
	MaxEvents         int       // of one member

	Clocks   bool // members get clocks even if they could share the time
	Mass     bool // the slope is that of a mass matrix
	Lanes    int  // the most members that the method steps together
	Explicit bool // it has no matrices to factor
	Coarse   bool // its interpolant is less accurate than its steps, so they end on the output times

	Solver
}

// A Solver makes what only package ode can: its steppers and its errors.
type Solver interface {
	NewStepper(RHS, Stepping) (Stepper, error)
	NewError(t float64, kind Fault, format string, args ...any) error
	Cancelled(cause error) error
	Failed(members []int, errs []error) error
}

// Fixed reports whether the steps follow a grid.
func (s *Setup) Fixed() bool { return len(s.Grid) > 0 }

// Exacting reports whether the tolerance is worth a step for every kink. At a looser
// one, as in training, a network passes thousands of them in a few steps.
func (s *Setup) Exacting() bool { return s.RelTol < 1e-6 }

// Dir returns the sign of the direction of time.
func (s *Setup) Dir() float64 { return math.Copysign(1, s.T1-s.T0) }

// Refusal returns an error in the input.
func (s *Setup) Refusal(format string, args ...any) error {
	return s.NewError(math.NaN(), Input, format, args...)
}

// A Fault is a kind of failure that a worker finds by itself.
type Fault int

// These stand for errors of package ode.
const (
	Input Fault = iota
	NotFinite
	BadEvent
	Chatter
	Endless
	Undeclared
)

// Stepping describes a stepper, where it differs from the settings.
type Stepping struct {
	Flow    *Flow
	Replay  bool    // there is no step control
	Tighten float64 // a factor for the tolerances, or 0
}

// An RHS is an ode.Block.
type RHS interface {
	Lanes() int
	Prepare(times []float64)
	Eval(stage int, y, dydt []float64)
}

// A Stager is an RHS that takes the stages of an explicit step in one call, which is
// faster.
type Stager interface {
	// EvalStages sets the slopes after the first. It may form their states in work.
	EvalStages(s *vec.Stages, work []float64)
}

// A Stepper is an ode.Stepper for a block.
type Stepper interface {
	SetContext(context.Context)
	Reset(t0, t1 float64, y0 []float64) error
	StepUntil(limit float64) error
	StepTo(t float64) error
	T() float64
	Y() []float64

	// Before returns the state at the start of the last step.
	Before() []float64
	// Tolerance returns that of value i of the state, or 0 if it has none.
	Tolerance(i int) float64

	// SetBreakpoints replaces the breakpoints, from the next Reset on. They ascend.
	SetBreakpoints([]float64)
	// Resume is Reset for a solution that is as smooth as before, from 0 to 1. Its steps
	// go on where they were, in a time whose unit is so many times the last.
	Resume(y0 []float64, unit float64) error
	// Retreat takes the last adaptive step back, and lets the steps grow anew from one to limit.
	Retreat(limit float64)
	// Read sets dst to the states at some fractions of the last step, one after another.
	Read(dst, thetas []float64)
	// Interpolant returns the last step in the form of package dense.
	Interpolant() (y0, coef []float64)
	// Failures returns the lanes that have failed since Reset.
	Failures() []int
	// Failure returns the error of one, with its time read through clock.
	Failure(lane int, clock func(lane int, t float64) float64) error
	// Work returns the work done since Reset.
	Work() Stats
}

// Stats are ode.Stats.
type Stats struct{ Steps, Rejected, Evals, Jacobians, Factorizations int }

// Add adds more, n times over.
func (s *Stats) Add(more Stats, n int) {
	s.Steps += n * more.Steps
	s.Rejected += n * more.Rejected
	s.Evals += n * more.Evals
	s.Jacobians += n * more.Jacobians
	s.Factorizations += n * more.Factorizations
}
