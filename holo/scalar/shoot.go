package scalar

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/shoot"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// A reading says how a table's row is read off the response curve. The row's
// amplitude is where miss rises through zero, going away from 0, and value is
// then its prediction. The parameters p are those of the data's Uses.
type reading struct {
	extra int // the parameters after the flow's

	// row returns a guess at the amplitude of the row at x, of the right sign, and
	// two numbers for read.
	row  func(x float64) (amplitude float64, at [2]float64)
	read func(phi, pi sym.Real, p, at []sym.Real) (miss, value sym.Real)

	// The rows of the last binding and their inputs, from which the next one starts.
	x, start []float64
}

const shotInputs = 3 // the amplitude, then at

// A shooter predicts rows by shooting from the horizon. It removes the unknown
// amplitudes, so that the learner sees only the model's parameters.
type shooter struct {
	batch  *ode.Batch // miss, value, and their derivatives by the amplitude
	solver *adjoint.Solver

	x, start []float64 // the inputs of the last shot, and of the last Jacobian
	out, dp  []float64
	aimed    bool // whether the rows have been found before
}

// bind is a [holo.Binder].
func (r *reading) bind(m *holo.Model, x []float64, tol float64) (holo.Predictor, error) {
	f, err := modelFlow(NewRegularFlow, m, tol)
	if err != nil {
		return nil, err
	}
	s, largest := &shooter{out: make([]float64, 4*len(x))}, 0.0
	for _, x := range x {
		guess, at := r.row(x)
		s.start, largest = append(s.start, guess, at[0], at[1]), max(largest, math.Abs(guess))
	}
	if slices.Equal(x, r.x) {
		s.start, s.aimed = r.start, true
	}
	r.x, r.start = slices.Clone(x), s.start
	// A trial model that needs more steps is not worth following.
	f.ODE.AbsTol, f.ODE.MaxSteps = tol/10*min(1, largest), 600
	plain, n := f.System, f.System.Params
	sys := sym.System{
		States: 2, Params: n + r.extra, Inputs: shotInputs,
		Start: func(y []sym.Real, z sym.Real, p, x []sym.Real) { plain.Start(y, z, p[:n], x) },
		Slope: func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) { plain.Slope(slope, z, y, p[:n], x) },
		Output: func(_ sym.Real, y, p, x []sym.Real) []sym.Real {
			miss, value := r.read(y[0], y[1], p, x[1:])
			return []sym.Real{miss, value}
		},
	}
	if s.solver, err = adjoint.New(sys, f.From, f.To, &adjoint.Settings{ODE: f.ODE, StateOnly: true}); err != nil {
		return nil, err
	}
	f.ODE.AbsTols = []float64{f.ODE.AbsTol, f.ODE.AbsTol, math.Inf(1), math.Inf(1)}
	s.batch, err = ode.NewBatch(withTangents(sys, 1), f.From, f.To, &f.ODE)
	return s.predict, err
}

func (s *shooter) predict(ctx context.Context, dst, jac, p []float64) error {
	if err := s.aim(ctx, dst, p); err != nil || jac == nil {
		return err
	}
	copy(s.start, s.x)
	n := len(p)
	s.dp = slices.Grow(s.dp[:0], 2*len(jac))[:2*len(jac)]
	if err := s.solver.Jacobian(ctx, make([]float64, 2*len(dst)), s.dp, nil, p, s.x); err != nil {
		return err
	}
	for i := range dst { // the amplitude moves so that the miss stays zero
		floats.AddScaledTo(jac[i*n:][:n], s.dp[(2*i+1)*n:][:n], -s.out[4*i+3]/s.out[4*i+2], s.dp[2*i*n:][:n])
	}
	return nil
}

// aim finds every row's amplitude, and sets dst to the values there.
func (s *shooter) aim(ctx context.Context, dst, p []float64) error {
	const maxShots, maxFast, enough = 24, 4, 1e-8 // the last step is taken to first order
	s.x = append(s.x[:0], s.start...)
	roots, round := make([]shoot.Root, len(dst)), 0
	for i := range roots {
		roots[i] = shoot.Root{U: []float64{math.Abs(s.x[shotInputs*i])}, Rising: true}
	}
	lost := func(row int) error {
		return fmt.Errorf("no regular solution comes near one of the points, up to the amplitude %.3g", s.x[shotInputs*row])
	}
	err := shoot.Find(ctx, roots, enough, func(trials []*shoot.Trial) error {
		x, out := make([]float64, 0, shotInputs*len(trials)), make([]float64, 4*len(trials))
		for _, t := range trials {
			row := s.x[shotInputs*t.Row:][:shotInputs]
			x = append(x, math.Copysign(t.U[0], row[0]), row[1], row[2])
		}
		// A field that is too fast to follow has too large an amplitude, like one that
		// blows up. But such shots are dear, so a trial model gets only a few.
		err := exceptBlowUps(s.batch.Solve(ctx, out, p, x))
		round++
		if err != nil && (s.aimed && round > maxFast || !errors.Is(err, errTooFast)) {
			return err
		}
		for k, t := range trials {
			a, o := x[shotInputs*k], out[4*k:][:4]
			t.Miss[0], t.Slope = o[0], []float64{o[2] * math.Copysign(1, a)}
			s.x[shotInputs*t.Row], dst[t.Row] = a, o[1]-o[3]*o[0]/o[2]
			copy(s.out[4*t.Row:], o)
		}
		if round > maxShots {
			return lost(trials[0].Row)
		}
		return nil
	})
	if row := slices.IndexFunc(roots, func(r shoot.Root) bool { return r.Err != nil }); err == nil && row >= 0 {
		return lost(row)
	}
	s.aimed = s.aimed || err == nil
	return err
}
