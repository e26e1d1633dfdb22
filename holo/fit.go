package holo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/holo/internal/search"
	"github.com/holode/holode/holo/internal/verdict"
	"github.com/holode/holode/metricfn"
)

// Settings tune [Fit]. Nil or zero means the default.
type Settings struct {
	// Start is an earlier model. The unknowns that it has a value for start
	// from there instead of from their guesses, which remain the centre of the
	// prior. A function may be of any kind, layer weights included.
	Start *Model

	// NoKnots keeps every spline a single polynomial.
	NoKnots bool

	// MaxSteps limits the steps of all attempts together. The default is 600,
	// and a typical fit takes ten.
	MaxSteps int

	// Rivals are other accounts of the same data, and Advice is the cause that a
	// misfit gets if none of them explains it.
	Rivals []Rival
	Advice string
}

// Fit learns the unknown functions and scalars of the problem from its data.
//
// If the best model is not to be trusted, Fit returns it together with a
// [*MisfitError]. With any other error the result is nil.
func Fit(ctx context.Context, p Problem, settings *Settings) (*Result, error) {
	s := cmp.Or(settings, &Settings{})
	result, err := p.fit(ctx, s.Start, search.Finder{Steps: cmp.Or(max(s.MaxSteps, 0), 600), Knots: !s.NoKnots, Restarts: true}, nil)
	if result == nil {
		return nil, err
	}
	result, err = Weigh(ctx, result, err, s)
	if result != nil && err != nil && len(result.Rivals) > 0 { // the rival may only have come upon a better minimum
		rival := result.Rivals[0].Result
		if again, fault := p.fit(ctx, rival.Model, search.Finder{Steps: rivalSteps}, result); fault == nil && again.LogEvidence > rival.LogEvidence {
			return Weigh(ctx, again, nil, s)
		}
	}
	return result, err
}

// fit is [Fit] without rivals. It takes the tables that are the same from like.
func (p Problem) fit(ctx context.Context, start *Model, finder search.Finder, like *Result) (*Result, error) {
	state, known, err := p.search(ctx, start, finder, like)
	if err != nil {
		return nil, err
	}
	return p.result(ctx, state, known)
}

func (p Problem) search(ctx context.Context, start *Model, finder search.Finder, like *Result) (*search.State, *Model, error) {
	unknowns, known, err := p.unknowns()
	if err != nil {
		return nil, nil, err
	}
	var sets []*search.Set
	for k, d := range p.Data {
		set := &search.Set{Name: d.name(), Bind: d.binder(known), Steady: d.Steady}
		if like != nil && like.state != nil && k < len(like.state.Sets) && like.state.Sets[k].Is(d.table()) {
			set.Layout = like.state.Sets[k].Layout
		} else if set.Layout, err = likelihood.Prepare(d.table()); err != nil {
			return nil, nil, fmt.Errorf("holo: %s: %w", d.name(), err)
		}
		sets = append(sets, set)
	}
	start = cmp.Or(start, &Model{})
	steady := !slices.ContainsFunc(p.Data, func(d Data) bool { return !d.Steady })
	for _, u := range unknowns {
		if steady { // or else the first step needs a new predictor anyway
			u.Reserve()
		}
		if v, ok := start.Scalars[u.Name]; ok && u.Number {
			u.Follow(metricfn.Constant(v))
		} else if f := start.Functions[u.Name]; f != nil && !u.Number {
			u.Follow(f)
		}
	}
	finder.Explains = verdict.Explains
	state, err := finder.Find(ctx, unknowns, sets)
	if err != nil {
		return nil, nil, fmt.Errorf("holo: %w", err)
	}
	return state, known, nil
}

// with returns the model that also has the unknowns as they stand.
func (m *Model) with(unknowns prior.Prior) *Model {
	m = m.bare()
	for _, u := range unknowns {
		switch p := u.Params(u.Theta); {
		case u.Number:
			m.Scalars[u.Name] = p[0]
		case u.Blackening:
			m.Functions[u.Name] = metricfn.Blackening{G: u.Spline(p)}
		default:
			m.Functions[u.Name] = u.Spline(p)
		}
	}
	return m
}

// binder returns that of d in terms of the unknowns' parameters, not those of its Uses.
func (d Data) binder(known *Model) func(prior.Prior, []float64, float64) (search.Predictor, error) {
	return func(unknowns prior.Prior, x []float64, tol float64) (search.Predictor, error) {
		m := known.with(unknowns)
		predict, err := d.Bind(m, x, tol)
		p, firsts := m.Params(d.Uses...), map[string]int{}
		for k, name := range d.Uses {
			firsts[name] = len(m.Params(d.Uses[:k]...))
		}
		unknowns = unknowns.Clone()
		return func(ctx context.Context, dst, jac, params []float64) error {
			var own []float64
			if jac != nil {
				own = make([]float64, len(dst)*len(p))
			}
			for k, u := range unknowns {
				if first, used := firsts[u.Name]; used {
					copy(p[first:][:u.Size()], params[unknowns[:k].Size():])
				}
			}
			err := predict(ctx, dst, own, p)
			for k, u := range unknowns {
				first, used := firsts[u.Name]
				from, to := u.Free()
				for i, at := 0, unknowns[:k].Size(); used && jac != nil && i < len(dst); i++ {
					floats.ScaleTo(jac[i*len(params)+at:][from:to], u.Slope(params[at]), own[i*len(p)+first:][from:to])
				}
			}
			return err
		}, err
	}
}
