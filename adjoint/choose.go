package adjoint

import (
	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/tape"
)

const (
	// fewLanes is as many lanes as cost little more than one.
	fewLanes = 16
	// maxImplicit is the most equations of a Forward solve that Auto gives to an
	// implicit method.
	maxImplicit = 100
)

// request describes the current call, and chooses its mode.
func (s *Solver) request(jacobian bool) request {
	f, c := s.batch.Flow(), &s.call
	r := request{jacobian: jacobian, mode: s.settings.Mode}
	if len(c.dp) > 0 {
		r.params = f.Params
	}
	if len(c.dx) > 0 {
		r.inputs = f.Inputs
	}
	lanes, equations := c.members*r.count(), f.States()*(1+r.count())
	explicit := s.settings.tableau() != nil
	switch {
	case r.mode != Auto:
	case f.Mass, !explicit && equations <= maxImplicit, lanes <= fewLanes && explicit && !f.Fixed() && !s.settings.StateOnly:
		r.mode = Forward
	case !explicit:
		r.mode = Continuous
	case jacobian && f.Values() > max(maxSweeps, 2*r.count(), equations/10):
		// Many equations are slow to compile, and only many more rows repay that.
		r.mode = Forward
	default:
		r.mode = Discrete
	}
	r.total = r.mode != Forward && !jacobian && c.loss == nil
	r.inLanes = r.mode == Forward && r.count() > 1 && 0 < lanes && lanes <= f.Lanes
	return r
}

// engine returns the engine of a request.
func (s *Solver) engine(r request) (engine, error) {
	if e := s.engines[r]; e != nil {
		return e, nil
	}
	e, err := s.newEngine(r)
	if err == nil {
		s.engines[r] = e
	}
	return e, err
}

func (s *Solver) newEngine(r request) (engine, error) {
	f := s.batch.Flow()
	if r.clocks {
		clocked, err := s.batch.WithClocks()
		if err != nil {
			return nil, err
		}
		f = clocked.Flow()
	}
	f = f.Varying(block.Varied{Params: r.params > 0, Inputs: r.inputs > 0})
	switch {
	case f.Mass && r.move(f):
		return nil, inputError("a system with a mass matrix cannot be differentiated by its output times")
	case f.Mass && r.count() > 0 && len(tape.FindBends(tape.DeclareJumps(f.Slope, false)).Switches) > 0:
		return nil, inputError("a system with a mass matrix cannot be differentiated across a sign or the cut of an angle")
	case r.mode == Forward:
		return newForward(&s.settings, f, r)
	case s.settings.Mode == Auto && r.mode == Discrete && !r.jacobian && f.Fixed():
		if short := unrolled(f, s.settings.tableau()); short != nil {
			f, r.unrolled = short, true
		}
	}
	return newReverse(&s.settings, f, r)
}
