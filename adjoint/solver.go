package adjoint

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// A Solver solves a system and differentiates it. All of its slices list one
// member after another: x their inputs, out their outputs, and so on. A system
// without inputs has one member.
//
// A member that fails does not disturb the others: its results are NaN, it adds
// nothing to a loss or a gradient, and the error is an [*ode.BatchError].
//
// A Solver keeps its memory between calls, and is not safe for concurrent use.
type Solver struct {
	batch    *block.Batch
	settings Settings
	engines  map[request]engine
	call     call
	stats    block.Stats
}

// A request is a kind of call. Its engine is compiled when first needed.
type request struct {
	columns
	jacobian bool
	total    bool // the loss is the sum of the outputs
	mode     Mode
	inLanes  bool // the Forward mode gives each column a lane
	unrolled bool // the steps are written out in the outputs
	clocks   bool // the members get clocks, whether or not the system needs them
}

// An engine is a mode, compiled for a request.
type engine interface {
	gradient(context.Context, *call) (float64, block.Stats, error)
	jacobian(context.Context, *call) (block.Stats, error)
}

// A Loss returns one member's share of a loss, given its outputs, and sets grad,
// which comes zeroed, to the derivatives of that share by them. It is called
// from several goroutines at once, perhaps more than once for a member, and must
// not keep the slices. The outputs at a missing time are NaN, and their entries of
// grad are ignored.
type Loss func(member int, out, grad []float64) float64

// New traces sys for solves from t0 to t1, which report as those of [ode.NewBatch] do.
func New(sys sym.System, t0, t1 float64, s *Settings) (*Solver, error) {
	solver := &Solver{engines: map[request]engine{}}
	if s != nil {
		solver.settings = *s
	}
	set := &solver.settings
	switch {
	case set.Mode < Auto || set.Mode > Forward:
		return nil, inputError("unknown Mode %d", set.Mode)
	case set.Mode == Discrete && set.tableau() == nil:
		return nil, inputError("the Discrete mode needs an explicit method, not %v; use Continuous or Forward", set.ODE.Method)
	case set.Memory < 0:
		return nil, inputError("Memory is %d; want a number of bytes, or 0 for the default", set.Memory)
	}
	batch, err := ode.NewBatch(sys, t0, t1, &set.ODE)
	if err != nil {
		return nil, err
	}
	solver.batch = (*block.Batch)(batch)
	if solver.batch.Flow().Mass && set.Mode == Continuous {
		return nil, inputError("the Continuous mode takes no mass matrix; use Forward")
	}
	set.ODE.RelTols, set.ODE.AbsTols = slices.Clone(set.ODE.RelTols), slices.Clone(set.ODE.AbsTols)
	return solver, nil
}

// Outputs returns the number of outputs of each member: the system's outputs at
// the first output time, then at the second, and so on.
func (s *Solver) Outputs() int { return s.batch.Flow().Values() }

// Stats returns the work of the last call, summed over its members. It includes
// that of the sensitivities and of the way back.
func (s *Solver) Stats() ode.Stats { return ode.Stats(s.stats) }

// Solve sets out to the outputs for the parameters p and the inputs x.
func (s *Solver) Solve(ctx context.Context, out, p, x []float64) error {
	err := s.batch.Solve(ctx, out, p, x)
	s.stats = s.batch.Stats()
	return err
}

// Gradient returns the sum of loss over the members. It sets dp to the derivatives
// by the parameters, and dx to those by the inputs, which are the initial state if
// the system has no Start. Either may be nil, and then costs nothing.
//
// A nil loss is the sum of the outputs. It is the fastest, since a loss that is
// written as the system's Output runs on vector lanes too.
func (s *Solver) Gradient(ctx context.Context, dp, dx, p, x []float64, loss Loss) (total float64, err error) {
	members, err := s.batch.Model().Members(p, x)
	switch {
	case err != nil:
		return 0, inputError("%v", err)
	case dp != nil && len(dp) != len(p):
		return 0, inputError("dp has %d values; want nil or %d, as p has", len(dp), len(p))
	case dx != nil && len(dx) != len(x):
		return 0, inputError("dx has %d values; want nil or %d, as x has", len(dx), len(x))
	}
	s.call = call{dp: dp, dx: dx, p: p, x: x, members: members, loss: loss}
	err = s.run(false, func(e engine) (err error) {
		total, s.stats, err = e.gradient(ctx, &s.call)
		return err
	})
	return total, err
}

// Jacobian sets out as Solve does, and dp to the matrix of its derivatives, with
// a row for each value of out and a column for each parameter, stored row by row.
// It sets dx likewise, with a column for each input of the row's own member.
// Either of dp and dx may be nil.
func (s *Solver) Jacobian(ctx context.Context, out, dp, dx, p, x []float64) error {
	members, err := s.batch.Model().Members(p, x)
	rows, inputs := members*s.Outputs(), s.batch.Model().Inputs
	switch {
	case err != nil:
		return inputError("%v", err)
	case len(out) != rows:
		return inputError("out has %d values; want %d for each of %d members", len(out), s.Outputs(), members)
	case dp != nil && len(dp) != rows*len(p):
		return inputError("dp has %d values; want nil or %d rows of %d", len(dp), rows, len(p))
	case dx != nil && len(dx) != rows*inputs:
		return inputError("dx has %d values; want nil or %d rows of %d", len(dx), rows, inputs)
	}
	s.call = call{out: out, dp: dp, dx: dx, p: p, x: x, members: members}
	return s.run(true, func(e engine) (err error) {
		s.stats, err = e.jacobian(ctx, &s.call)
		return err
	})
}

// run calls do with the engine for the current call.
func (s *Solver) run(jacobian bool, do func(engine) error) error {
	defer func() { s.call = call{} }()
	for r := s.request(jacobian); ; r.clocks = true {
		e, err := s.engine(r)
		if err == nil {
			err = do(e)
		}
		if !errors.Is(err, block.ErrNeedsClocks) {
			return err
		}
	}
}

var nan = math.NaN()

func inputError(format string, args ...any) error {
	return &ode.Error{T: nan, Err: ode.ErrInput, Detail: fmt.Sprintf(format, args...)}
}

func notFinite(format string, args ...any) error {
	return &ode.Error{T: nan, Err: ode.ErrNotFinite, Detail: fmt.Sprintf(format, args...)}
}

var errLoss = notFinite("the loss is not finite; check the outputs, and that it passes over missing ones")
