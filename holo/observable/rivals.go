package observable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/holode/holode/holo"
)

// A Rival is another account of an observable's data: another assumption, or a
// common slip.
type Rival struct {
	Name string

	// Odds is as in [holo.Rival]. See [ChoiceOdds] and [SlipOdds].
	Odds float64

	// Change returns the observable under that account.
	Change func(*Observable) (*Observable, error)

	// Advice says what to do if the rival is right, given its fit.
	Advice func(*holo.Result) string
}

// Assume returns the [Rival.Change] that edits the setup.
func Assume(edit func(*Setup)) func(*Observable) (*Observable, error) {
	return func(o *Observable) (*Observable, error) {
		s := o.Setup
		s.Options = maps.Collect(maps.All(s.Options))
		edit(&s)
		return o.With(s)
	}
}

// Say returns the [Rival.Advice] that is a format for the values of the named numbers.
func Say(format string, numbers ...string) func(*holo.Result) string {
	return func(r *holo.Result) string {
		var values []any
		for _, name := range numbers {
			values = append(values, r.Scalars[name])
		}
		return fmt.Sprintf(format, values...)
	}
}

// The logarithms of the odds against a rival, before the data are seen. They differ
// so little that of two causes that explain the data alike, both are named.
const (
	// ChoiceOdds are those of another dimension, mode or usual unit, which is named
	// even if it only ties with the fit.
	ChoiceOdds = 2

	// SlipOdds are those of a sign, a free number or another theory, which the data
	// have to speak for.
	SlipOdds = 4
)

// errScreened reports a rival that is not worth a fit.
var errScreened = errors.New("the rival cannot explain the data")

// rivals returns the other accounts of the tables. A fit costs ten sketches, so the
// dimensions and the usual units are first screened by those of the first table.
func rivals(ctx context.Context, sets []Data) (list []holo.Rival) {
	add := func(r Rival, only string, worth func() bool) {
		list = append(list, holo.Rival{Name: r.Name, Odds: r.Odds, Advice: r.Advice, Problem: func() (holo.Problem, error) {
			if worth != nil && !worth() {
				return holo.Problem{}, errScreened
			}
			changed, err := r.apply(sets, only)
			if err != nil {
				return holo.Problem{}, err
			}
			p, err := pose(ctx, changed)
			return p.Problem, err
		}})
	}
	for _, o := range observables(sets) {
		first := slices.IndexFunc(sets, func(d Data) bool { return d.Observable == o })
		for _, r := range sets[first].slips() {
			add(r, o.Name, nil)
		}
	}
	d, o := sets[0], sets[0].Observable
	scales := o.Horizon && !o.Setup.Units.LearnHorizon
	own := sync.OnceValue(func() sketch { return dimensionRival(o.Setup.AdS).sketch(ctx, d) })
	free := sync.OnceValue(func() sketch { return scaleRival(d, o.Setup.AdS, false).sketch(ctx, d) })
	for ads := o.MinAdS; ads <= o.MaxAdS; ads++ {
		const worse = 100 // in the sum of squares, which no ordinary metric makes up for
		if r := dimensionRival(ads); ads != o.Setup.AdS {
			add(r, "", func() bool { return r.sketch(ctx, d).distance < worse*own().distance })
		}
		if r := scaleRival(d, ads, false); ads != o.Setup.AdS && scales {
			add(r, "", func() bool { return r.sketch(ctx, d).distance < free().distance })
		}
	}
	if !scales {
		return list
	}
	add(scaleRival(d, o.Setup.AdS, false), "", nil)
	if o.Normalisation != "" && !o.Setup.Normalisation && o.given() == nil {
		add(scaleRival(d, o.Setup.AdS, true), "", nil)
	}
	for _, u := range thermalUnits {
		if t := 1 / u.multiple; o.Inputs[0].Length == -1 && t != o.Setup.Units.Temperature.Value {
			add(unitRival(d, u), "", func() bool { // ordinary metrics differ in temperature by up to twofold
				s := free()
				return s.model != nil && math.Abs(math.Log(o.temperatureOf(s.model)/s.horizon/t)) < math.Ln2
			})
		}
	}
	return list
}

// observables returns the first observable of each name.
func observables(sets []Data) (list []*Observable) {
	for _, d := range sets {
		if !slices.ContainsFunc(list, func(o *Observable) bool { return o.Name == d.Observable.Name }) {
			list = append(list, d.Observable)
		}
	}
	return list
}

// apply returns the tables if the rival holds for those of the named observable, or for all.
func (r Rival) apply(sets []Data, only string) ([]Data, error) {
	sets = slices.Clone(sets)
	for k, d := range sets {
		if only != "" && d.Observable.Name != only {
			continue
		}
		o, err := r.Change(d.Observable)
		if err != nil {
			return nil, err
		}
		var whole bool
		sets[k], whole = d.as(o)
		if !whole { // evidence compares only over the same values
			return nil, errScreened
		}
	}
	return sets, nil
}

// sketch returns that of the table under the rival, or one infinitely far from it.
func (r Rival) sketch(ctx context.Context, d Data) sketch {
	s := sketch{distance: math.Inf(1)}
	if sets, err := r.apply([]Data{d}, ""); err == nil {
		if d, err = sets[0].checked(); err == nil {
			s, _ = newGauge(d.Observable, false).sketch(ctx, d)
		}
	}
	return s
}

func dimensionRival(ads int) Rival {
	return Rival{
		Name: fmt.Sprint("AdS", ads), Odds: ChoiceOdds,
		Change: Assume(func(s *Setup) { s.AdS = ads }),
		Advice: Say(fmt.Sprintf("the data seem to come from AdS%d: give --ads %[1]d", ads)),
	}
}

// slips returns the rivals of the table, but for its dimension and units.
func (d Data) slips() (list []Rival) {
	o := d.Observable
	symbol := o.Outputs[0].Label()
	if d.hasImaginary() {
		list = append(list, Rival{
			Name: "the opposite sign", Odds: SlipOdds,
			Change: func(o *Observable) (*Observable, error) {
				mirror := *o
				mirror.conjugate = true
				return &mirror, nil
			},
			Advice: func(*holo.Result) string {
				return "Im " + symbol + " seems to have the opposite sign convention: time dependence here is exp(-iωt), so negate that column"
			},
		})
	}
	if o.Normalisation != "" && !o.Setup.Normalisation {
		list = append(list, Rival{
			Name: "an overall factor", Odds: SlipOdds,
			Change: Assume(func(s *Setup) { s.Normalisation = true }),
			Advice: Say(symbol+" seems to have an overall factor of %.6g: give --normalisation to learn it", o.Normalisation),
		})
	}
	if o.given() != nil {
		what := strings.Join(o.given(), " or the ")
		list = append(list, Rival{
			Name: "another " + what, Odds: ChoiceOdds,
			Change: Assume(func(s *Setup) { s.Functions, s.Numbers = nil, nil }),
			Advice: Say("the data do not agree with the " + what + " that was given"),
		})
	}
	if o.Rivals != nil {
		list = append(list, o.Rivals(d)...)
	}
	return list
}

// given returns the flags of the functions and numbers that were given.
func (o *Observable) given() (flags []string) {
	for _, g := range o.Givens {
		if _, known := o.Setup.Numbers[g.Name]; known || o.Setup.Functions[g.Name] != nil {
			flags = append(flags, g.Flag)
		}
	}
	return flags
}

func (d Data) hasImaginary() bool {
	for k, c := range d.Observable.Columns() {
		if c.Imaginary && k < len(d.Columns) && d.Columns[k].Values != nil {
			return true
		}
	}
	return false
}
