package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
)

// setupFlags are those that say what is assumed about an observable.
type setupFlags struct {
	cmd   *cobra.Command
	of    *observable.Observable
	setup observable.Setup
}

// newSetupFlags defines the flags that the description calls for. Some serve only a fit.
func newSetupFlags(cmd *cobra.Command, o *observable.Observable, fit bool) *setupFlags {
	s, flags := &setupFlags{cmd: cmd, of: o}, cmd.Flags()
	s.setup = observable.Setup{Options: map[string]float64{}, Functions: map[string]metricfn.Func{}, Numbers: map[string]float64{}}
	dimensions := fmt.Sprintf("from %d to %d", o.MinAdS, o.MaxAdS)
	if o.MinAdS == o.MaxAdS {
		dimensions = fmt.Sprint("only ", o.MinAdS)
	}
	define(cmd, &s.setup.AdS, parseCount, "ads", fmt.Sprintf("the bulk has `N` dimensions, %s (default %d)", dimensions, observable.DefaultAdS))
	help, parse := "", parseExact
	if fit {
		parse, help = parseMeasured, ", which may have an error, as in 0.24+-0.005"
	}
	define(cmd, &s.setup.Units.Horizon, parse, "horizon", "in the data's unit of length the horizon is at `Z`"+help)
	define(cmd, &s.setup.Units.Temperature, parse, "temperature", "in the data's units the temperature is `T`"+help)
	if fit {
		flags.BoolVar(&s.setup.Units.LearnHorizon, "learn-horizon", false, "learn the horizon's z, for data in an unknown unit")
		flags.BoolVar(&s.setup.Normalisation, "normalisation", false, "learn an overall factor of the data")
	}
	for _, opt := range o.Options {
		if opt.Kind != observable.Unknown || fit {
			s.defineOption(opt)
		}
	}
	return s
}

// observable returns the description under the flags.
func (s *setupFlags) observable() (*observable.Observable, error) { return s.of.With(s.setup) }

// give adds to the setup the function or number that a flag of g names. It returns
// the model in which it found that.
func (s *setupFlags) give(g observable.Given, spec string) (*holo.Model, error) {
	m, err := s.load(g, spec, false)
	if err != nil {
		return nil, err
	}
	return m, inFile(spec, s.take(g, m))
}

// start returns the model that a fit is to start from.
func (s *setupFlags) start(spec string) (*holo.Model, error) {
	metric := s.of.Givens[0]
	m, err := s.load(metric, spec, true)
	if err != nil {
		return nil, err
	}
	f, _, err := metric.Take(m)
	if m.Functions[metric.Name] == nil && err == nil {
		m.Functions[metric.Name] = f
	}
	return m, inFile(spec, err)
}

// take adds to the setup what a model has of g.
func (s *setupFlags) take(g observable.Given, m *holo.Model) (err error) {
	if value, ok := m.Scalars[g.Name]; ok {
		s.setup.Numbers[g.Name] = value
		return nil
	}
	f, note := m.Functions[g.Name], ""
	if g.Take != nil {
		f, note, err = g.Take(m)
	}
	switch {
	case err != nil:
		return err
	case f == nil:
		return fmt.Errorf("the model has no %s; it comes from another kind of fit", g.Flag)
	case note != "":
		s.cmd.PrintErrln("holode:", note)
	}
	s.setup.Functions[g.Name] = f
	return nil
}

// load returns the model that spec names for g: a number, a named black hole, a
// model file or a table. A model file sets the dimension, unless a flag has. As a
// mere start, a black hole may be of any theory.
func (s *setupFlags) load(g observable.Given, spec string, start bool) (*holo.Model, error) {
	metric := g.Name == s.of.Givens[0].Name
	value, err := parseFinite(spec)
	switch {
	case g.Read == nil:
		return &holo.Model{Scalars: map[string]float64{g.Name: value}}, inFile("--"+g.Flag, err)
	case err == nil && !metric:
		return &holo.Model{Functions: map[string]metricfn.Func{g.Name: metricfn.Constant(value)}}, nil
	case isModel(spec):
		return s.loadModel(spec)
	}
	o, err := s.observable()
	if err != nil {
		return nil, err
	}
	if start {
		o.Foreign = nil
	}
	if m, err := o.BlackHole(spec); metric && !errors.Is(err, metricfn.ErrUnknownName) {
		return m, err
	}
	m, err := load(s.cmd, spec, func(r io.Reader) (*holo.Model, error) { return g.Read(r, o.Functions[0].Nodes) })
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return m, err
	case metric:
		return nil, fmt.Errorf("the metric %q is neither a file nor one of schwarzschild, rn:q=VALUE, emd:Q=VALUE and axion:alpha2=VALUE", spec)
	}
	return nil, fmt.Errorf("the %s %q is neither a finite number nor a file", g.Flag, spec)
}

func (s *setupFlags) loadModel(name string) (*holo.Model, error) {
	m, err := readModel(s.cmd, name)
	if err != nil {
		return nil, err
	}
	if m.Source != "" { // whose dimension and theory only its text knows
		return nil, fmt.Errorf("%s is the model of a problem file: continue it with holode solve %[1]s, or give a table of its function", name)
	}
	ads := observable.Dimension(m)
	if s.setup.AdS != 0 && s.setup.AdS != ads {
		return nil, fmt.Errorf("%s: the model is of AdS%d, not AdS%d", name, ads, s.setup.AdS)
	}
	s.setup.AdS = ads
	return m, nil
}

func (s *setupFlags) defineOption(o observable.Option) {
	flags, values := s.cmd.Flags(), s.setup.Options
	switch o.Kind {
	case observable.Real:
		flags.Func(o.Name, o.Help, func(text string) (err error) {
			values[o.Name], err = parseFinite(text)
			return err
		})
	case observable.Count:
		flags.Func(o.Name, o.Help, func(text string) error {
			n, err := parseCount(text)
			values[o.Name] = float64(n)
			return err
		})
	default:
		flags.BoolFunc(o.Name, o.Help, func(text string) error {
			on, err := strconv.ParseBool(text)
			delete(values, o.Name)
			if on {
				values[o.Name] = 1
			}
			return err
		})
	}
}

// givenHelp is the help of g, less the named black holes that o refuses.
func givenHelp(o *observable.Observable, g observable.Given) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(g.Help), func(word string) bool {
		family, _, named := strings.Cut(word, ":")
		return named && o.Foreign[family] != ""
	}), " ")
}
