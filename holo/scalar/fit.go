package scalar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/holode/holode/holo"
)

// FitSettings describe the model behind the data. A nil pointer or a zero field
// means the default.
type FitSettings struct {
	// Settings choose the flow and the horizon test. Tol is unused.
	Settings

	// Known holds the couplings that are given. If it lacks m² or λ they are
	// learned, and so are the couplings of the powers in Learn.
	Known Potential
	Learn []int

	// Residue, if positive, is that of R's pole at the horizon, and LearnResidue
	// makes it free. By default it is 1, unless the data speak against that.
	Residue      float64
	LearnResidue bool
}

// resolve checks the settings and fills in their defaults.
func (s *FitSettings) resolve() (r FitSettings, err error) {
	if s != nil {
		r = *s
	}
	if r.Settings, err = r.Settings.resolve(nil); err != nil {
		return r, err
	}
	if !(r.Residue >= 0 && r.Residue <= MaxField) || r.Residue > 0 && r.LearnResidue {
		return r, fmt.Errorf("scalar: the residue is %v, and has to be either positive or learned", r.Residue)
	}
	for _, n := range r.Learn {
		if _, known := r.Known[n]; known {
			return r, fmt.Errorf("scalar: the coupling %s is both given and to be learned", CouplingName(n))
		}
	}
	return r, r.guess().check()
}

// guess returns the potential with every learned coupling at zero, where a fit starts.
func (s *FitSettings) guess() Potential {
	v := Potential{M2: 0, Lambda: 0}
	for _, n := range s.Learn {
		v[n] = 0
	}
	maps.Copy(v, s.Known)
	return v
}

// problem returns the unknowns, and their names in the order of a flow's parameters.
// The friction is a [metricfn.Pole]. A smooth one has no rest, and a rough one
// next to no odd part. The interactions are expected to matter where φ is about field.
func (s *FitSettings) problem(rough bool, field float64) (p holo.Problem, uses []string) {
	odd := holo.Function{Name: oddName, Guess: 1, Scale: 1.5, Decay: 0.12, MaxSize: s.Layers}
	rest := holo.Function{Name: restName, Scale: 1e-14, MaxSize: 1}
	if rough {
		odd.MaxSize, rest.Scale, rest.Decay, rest.MaxSize = 1, 2, 0.8, s.Layers
	}
	p.Functions = []holo.Function{odd, rest}
	p.Scalars = []holo.Scalar{{Name: ResidueName, Value: cmp.Or(s.Residue, 1), Known: !s.LearnResidue, Scale: 0.5}}
	uses = []string{oddName, restName, ResidueName}
	v := s.guess()
	for _, n := range v.powers() {
		_, known := s.Known[n]
		p.Scalars = append(p.Scalars, holo.Scalar{Name: CouplingName(n), Value: v[n], Known: known, Scale: 2 / math.Pow(field, float64(n-M2))})
		uses = append(uses, CouplingName(n))
	}
	p.Scalars = append(p.Scalars, s.scalars()...)
	return p, uses
}

// A suspect is a common slip, and the fit that would explain data that have it.
type suspect struct {
	fit   func() (*holo.Result, error)
	cause func(*holo.Result) string
}

// decisive is the lead in log evidence that sets one account of the data above another.
const decisive = 7

// diagnose returns the error of a fit. For a misfit, it tries the suspects and
// names the first that explains the data, and does so decisively better.
func diagnose(ctx context.Context, result *holo.Result, err error, suspects ...suspect) error {
	if misfit, ok := errors.AsType[*holo.MisfitError](err); ok {
		for _, s := range suspects {
			if other, err := s.fit(); err == nil && other.LogEvidence > result.LogEvidence+decisive {
				misfit.Cause = s.cause(other)
				break
			}
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// suspectCouplings suspects m² and λ, if either is given.
func (s FitSettings) suspectCouplings(fit fitter) []suspect {
	free := s
	free.Known = maps.Clone(s.Known)
	maps.DeleteFunc(free.Known, func(n int, _ float64) bool { return n == M2 || n == Lambda })
	if len(free.Known) == len(s.Known) {
		return nil
	}
	return []suspect{{func() (*holo.Result, error) { return fit(free, false) }, func(r *holo.Result) string {
		return fmt.Sprintf("the couplings seem to be m² = %v and λ = %v, in the signs of π′ = -Rπ + m²φ + λφ³; leave them out to learn them",
			r.Scalar(CouplingName(M2)), r.Scalar(CouplingName(Lambda)))
	}}}
}
