package scalar

import (
	"cmp"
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
	r = *cmp.Or(s, &FitSettings{})
	r.Settings, err = r.Settings.resolve(nil)
	if err != nil {
		return r, err
	}
	if !(r.Residue >= 0 && r.Residue <= maxField) || r.Residue > 0 && r.LearnResidue {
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
// a rest whose terms fall slowly. The interactions are expected to matter where φ is about field.
func (s *FitSettings) problem(rough bool, field float64) (p holo.Problem, uses []string) {
	odd := holo.Function{Name: oddName, Guess: 1, Scale: 1.5, Decay: 0.12, MaxSize: s.Layers}
	rest := holo.Function{Name: restName, Scale: 1e-14, MaxSize: 1}
	if rough {
		rest.Scale, rest.Decay, rest.MinDecay, rest.MaxSize = 0.2, 0.8, 0.75, s.Layers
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
	p.Settings = s.stored()
	return p, uses
}

// scaleOdd fixes the prior of R's odd part by its level in a first fit. R has one scale
// of length, as in k coth kz = 1/z + k²z/3 − k⁴z³/45 + …, which also sets how fast it varies.
func (s *FitSettings) scaleOdd(p *holo.Problem, first *holo.Model) {
	level := min(max(math.Abs(first.Functions[oddName].At(0.5)), 0.7), 6)
	if s.LearnResidue { // another residue adds a second scale
		level *= 1.5
	}
	p.Functions[0].Size, p.Functions[0].Decay = 0.08*level*level, 0.075*level
}

// freeCouplings returns the settings that learn m² and λ, and the rival that they
// are, less its fit. It reports whether either is given.
func (s FitSettings) freeCouplings() (free FitSettings, rival holo.Rival, given bool) {
	free = s
	free.Known = maps.Clone(s.Known)
	maps.DeleteFunc(free.Known, func(n int, _ float64) bool { return n == M2 || n == Lambda })
	return free, holo.Rival{Name: "other couplings", Odds: slipOdds, Advice: func(r *holo.Result) string {
		return fmt.Sprintf("the couplings seem to be m² = %v and λ = %v, in the signs of π′ = -Rπ + m²φ + λφ³; leave them out to learn them",
			r.Scalar(CouplingName(M2)), r.Scalar(CouplingName(Lambda)))
	}}, len(free.Known) < len(s.Known)
}

// slipOdds is the logarithm of the odds against a slip in what the user has stated.
const slipOdds = 3

// advise returns advice that does not depend on the rival's fit.
func advise(text string) func(*holo.Result) string { return func(*holo.Result) string { return text } }
