package problem

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/ode"
)

// A care is a way to control the steps.
type care int

const (
	relative care = iota // so that a field of any size keeps its digits
	floored              // for one that is rounding noise beside the others
	patient              // relative again, with more steps, for one that sank below the floor
	implicit             // for stiff equations
	resigned             // floored, where patience has failed or cannot help
)

func (m *middle) settings(r route) (from, to float64, s ode.Settings) {
	span := m.to - m.from
	from, to = m.from+r.first*span, m.to-r.last*span
	// Derivatives can vary where the state does not, so they get a few steps at least.
	s = ode.Settings{RelTol: r.tol, MaxStep: math.Abs(span) / 8}
	switch {
	case m.Cut.Layers > 0:
		s = ode.Settings{Method: ode.Euler, Grid: floats.Span(make([]float64, m.Cut.Layers+1), from, to)}
	case r.care == relative:
		s.AbsTol, s.MaxSteps = ode.NoAbsTol, 4000
	case r.care == patient:
		s.AbsTol, s.MaxSteps = ode.NoAbsTol, 50_000
	case r.care == implicit:
		s.Method, s.MaxSteps = ode.Radau{}, 50_000
	default:
		s.MaxSteps = 200_000
	}
	return from, to, s
}

// nextCare returns the care with which a shot has to cross again, or else its own.
func (m *middle) nextCare(s *shot) care {
	const (
		sunk  = 1e-5 // the floor is a thousandth of the state's size, or of 1
		stuck = 1e-6 // of the span, from where more steps would not reach its end
	)
	slow := errors.Is(s.err, ode.ErrStepLimit) || errors.Is(s.err, ode.ErrStiff)
	fault, _ := errors.AsType[*ode.Error](s.err)
	switch {
	case s.care == relative && slow && math.Abs((fault.T-m.from)/(m.to-m.from)-s.start.share()) > stuck:
		return floored
	case (s.care == floored || s.care == resigned) && slow:
		return implicit
	case (s.care == relative || s.care == patient) && s.err != nil && m.Cut.Layers == 0:
		return resigned
	case s.care == floored && s.err == nil:
		sizes := make([]float64, len(m.system.Fields))
		for i, y := range m.state {
			sizes[y.Index] += cmplx.Abs(s.last[i])
		}
		if slices.ContainsFunc(sizes, func(size float64) bool { return size > 0 && size < sunk }) {
			return patient
		}
	}
	return s.care
}

var errStops = errors.New("the solution stops")

// failure words the error of a member.
func (m *middle) failure(err error) error {
	fault, ok := errors.AsType[*ode.Error](err)
	switch {
	case !ok || math.IsNaN(fault.T):
		return under("equations", err)
	case m.Cut.Layers > 0:
		return fmt.Errorf("equations: the layers have no finite value; use more of them, and ends that are off any singular point: %w", fault.Err)
	}
	place := fmt.Sprintf("at %s = %.6g", m.Coordinate, fault.T)
	if m.coordinate.Op != expr.Var {
		place = fmt.Sprintf("at %.4g%% of the span", 100*fault.T)
	}
	return fmt.Errorf("equations: %w %s (%w); look there for a blow-up, the root of a negative number, or a pole, which other fields may avoid", errStops, place, fault.Err)
}
