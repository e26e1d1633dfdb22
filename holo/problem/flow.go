package problem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/frobenius"
)

// A flow computes the results of rows whose shoots have values, for the models of
// one form. It is not safe for concurrent use.
type flow struct {
	*middle
	start, finish *side
	counter       int // the input that counts roots, or −1
}

func (p *problem) newFlow(m *holo.Model) (*flow, error) {
	b := &binding{}
	s, err := p.state(b.meaning(p, m))
	if err != nil {
		return nil, err
	}
	s.system.Curve = b.curve
	f := &flow{middle: newMiddle(s, b), counter: s.counter()}
	plain := p.Cut.Layers > 0
	f.start = &side{key: "from", lowest: f.lowestLevel(f.from), place: func(s *shot) *place { return &s.start }}
	f.start.record = func(row []complex128, p []float64) (*frobenius.End, error) {
		return s.system.Start(s.givens, f.constants, plain, row, p)
	}
	f.finish = &side{key: "to", lowest: f.lowestLevel(f.to), place: func(s *shot) *place { return &s.finish }}
	f.finish.record = func(row []complex128, p []float64) (*frobenius.End, error) {
		return s.system.Finish(s.results, plain, row, p)
	}
	all := slices.Concat(f.slopes, s.results)
	for _, g := range s.givens {
		all = append(all, g.Value)
	}
	return f, errors.Join(s.Err(), b.checkSlopes(all...))
}

// fire sets the results of each shot, or its error.
func (f *flow) fire(ctx context.Context, shots []*shot, p []float64, tol float64) error {
	f.place(ctx, f.start, shots, p, tol, func(frame *frobenius.Frame, s *shot) {
		frame.State(s.first)
		copy(s.last, s.first) // in case the span is empty
		frame.Results(s.constants)
		s.err = errors.Join(under("start", checkValues(f.state, s.first)), under("equations", checkValues(f.constants, s.constants)))
	})
	f.place(ctx, f.finish, shots, p, tol, func(*frobenius.Frame, *shot) {})
	for shots = alive(shots, nil); len(shots) > 0 && ctx.Err() == nil; {
		if err := f.cross(ctx, shots, p, tol); err != nil {
			return err
		}
		spread(shots, func(worker int, s *shot) {
			s.again, s.err = f.arrive(s.finish.frame(worker, p), s, max(tol, exactTol/10))
		})
		shots = alive(shots, func(s *shot) bool { return s.again })
	}
	return ctx.Err()
}

// arrive matches the series to a shot that has crossed, and reads its results. A
// nonlinear series may hold less far for the true constants than was expected, and
// then the shot has to cross again.
func (f *flow) arrive(frame *frobenius.Frame, s *shot, tol float64) (again bool, err error) {
	frame.Load(s.row, s.finish.level)
	found, holds := frame.Match(s.last, s.near.constantsOf(s.finish.record), tol)
	if found {
		frame.Constants(s.free)
		s.near = landing{s.finish.record, s.free}
	}
	level := s.finish.level
	switch {
	case holds:
	case found:
		level, err = frame.Choose(s.row, level, -1, tol)
	default:
		level, s.near = level+2, landing{}
	}
	switch {
	case err != nil || level > frobenius.MaxLevel/2:
		return false, f.explain("to", errors.New("no series matches the solution, which may blow up there; end the span a little short of it"))
	case level > s.finish.level:
		s.finish.level = level
		return true, nil
	}
	frame.Results(s.results)
	return false, under("outputs or until", checkValues(f.results, s.results))
}

func checkValues(nodes []*expr.Node, values []complex128) error {
	for i, v := range values {
		switch size := math.Abs(imag(v)); {
		case cmplx.IsNaN(v) || cmplx.IsInf(v):
			return errors.New("a value is not finite; look for a division by zero or an overflow")
		case !nodes[i].Complex && size > 1e-9 && size > 1e-6*math.Abs(real(v)):
			return fmt.Errorf("a value that should be real is %s; look for the root or logarithm of a negative number", expr.Format(v))
		}
	}
	return nil
}

// load returns the finish's frame as it was for a shot that has arrived.
func (s *shot) load(worker int, p []float64) *frobenius.Frame {
	frame := s.finish.frame(worker, p)
	frame.Load(s.row, s.finish.level)
	frame.SetConstants(s.free)
	return frame
}

// differentiate sets the derivatives of shots that have arrived, by their rows and
// the parameters, or their errors. It returns those by the parameters, shot by shot.
func (f *flow) differentiate(ctx context.Context, shots []*shot, p []float64, tol float64) ([]float64, error) {
	count := len(shots) * f.sums
	all, byParams := make([]derivative, count), make([]float64, count*len(p))
	room, params := make([]complex128, count*(len(f.state)+len(f.constants)+len(f.row))), byParams
	for k := range all {
		all[k] = derivative{carve(&room, len(f.state)), carve(&room, len(f.constants)), carve(&room, len(f.row)), carve(&params, len(p))}
	}
	for _, s := range shots {
		s.derivatives = carve(&all, f.sums)
	}
	seeds := make([][]complex128, f.sums)
	for k := range seeds {
		unit := make([]float64, f.sums)
		unit[k], seeds[k] = 1, make([]complex128, len(f.results))
		unpack(seeds[k], f.results, unit)
	}
	spread(shots, func(worker int, s *shot) {
		frame := s.load(worker, p)
		for k, d := range s.derivatives {
			frame.PullFinish(d.state, d.row, d.params, seeds[k])
		}
	})
	if err := f.pull(ctx, alive(shots, nil), p, tol); err != nil {
		return nil, err
	}
	spread(shots, func(worker int, s *shot) {
		frame := s.start.frame(worker, p)
		frame.Load(s.row, s.start.level)
		for _, d := range s.derivatives {
			frame.PullStart(d.row, d.params, d.state, d.constants)
		}
	})
	return byParams, nil
}

// changesForm reports whether the record of an end for some parameters fails for
// others, on a row that is nothing special.
func (f *flow) changesForm(p, others []float64) bool {
	row := make([]complex128, len(f.row))
	for k := range row {
		row[k] = complex(math.Pow(math.Phi, float64(k+1))/math.Pi, 0)
	}
	return slices.ContainsFunc([]*side{f.start, f.finish}, func(s *side) bool {
		end, err := s.record(row, p)
		if err != nil {
			return false
		}
		frame := end.NewFrame()
		frame.Bind(others)
		return !frame.Serves(row)
	})
}
