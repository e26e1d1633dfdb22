package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/metricfn"
)

const frictionNames = "btz, quintessence:w=-0.5, printed:w=-0.5, planar:d=3"

// scalarFlags choose the potential and the form of the scalar flow.
type scalarFlags struct {
	given scalar.Potential
	form  scalar.Settings
}

// newScalarFlags defines the flags. absent says what becomes of m² and λ without theirs.
func newScalarFlags(cmd *cobra.Command, absent string) *scalarFlags {
	s, flags := &scalarFlags{given: scalar.Potential{}}, cmd.Flags()
	flags.Func("m2", "the squared mass m² is `X` ("+absent+")", func(text string) error { return s.couple(scalar.M2, text) })
	flags.Func("lambda", "the self-coupling λ is `X` ("+absent+")", func(text string) error { return s.couple(scalar.Lambda, text) })
	flags.Func("coupling", "further terms g φⁿ/n of the potential, as `n=g`,…", s.coupleEach)
	define(cmd, &s.form.Layers, parseCount, "layers", "use the layered network with `N` weights; the paper's has 9")
	flags.BoolVar(&s.form.Staggered, "staggered", false, "use the layer of the paper's Eqs. 3.15–3.16, not that of Eq. 3.13")
	define(cmd, &s.form.Cutoff, parsePositive, "cutoff", "make the horizon test at this `Z` (default 0.1)")
	define(cmd, &s.form.Threshold, parsePositive, "threshold", "a point passes the test if |F| is less than `X` (default 0.1)")
	return s
}

func (s *scalarFlags) couple(power int, text string) (err error) {
	s.given[power], err = parseFinite(text)
	return err
}

func (s *scalarFlags) coupleEach(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		name, value := pair(item)
		power, err := strconv.Atoi(name)
		if err != nil || power < scalar.M2 {
			return errors.New("want POWER=VALUE with a power of at least 2, as in 6=0.1")
		}
		if err := s.couple(power, value); err != nil {
			return err
		}
	}
	return nil
}

// settings returns those of the flags, and of base where the flags are silent.
func (s *scalarFlags) settings(base *scalar.Settings) scalar.Settings {
	return scalar.Settings{
		Layers: cmp.Or(s.form.Layers, base.Layers), Staggered: s.form.Staggered || base.Staggered,
		Cutoff: cmp.Or(s.form.Cutoff, base.Cutoff), Threshold: cmp.Or(s.form.Threshold, base.Threshold),
	}
}

// background returns the friction that spec names, with the potential and the
// settings of the flags. A model file fills in what those leave out.
func (s *scalarFlags) background(cmd *cobra.Command, spec string) (r metricfn.Func, v scalar.Potential, set scalar.Settings, err error) {
	v, set = scalar.Potential{scalar.M2: -1, scalar.Lambda: -1}, s.form
	r, err = metricfn.NamedFriction(spec)
	switch {
	case !errors.Is(err, metricfn.ErrUnknownFriction):
	case isModel(spec):
		var m *holo.Model
		if m, err = readModel(cmd, spec); err == nil {
			v, set = scalar.Couplings(m), s.settings(scalar.FlowSettings(m))
			r, err = scalar.Friction(m)
			err = inFile(spec, err)
		}
	default:
		r, err = load(cmd, spec, func(file io.Reader) (metricfn.Func, error) {
			return scalar.ReadFriction(file, &set)
		})
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("the metric %q is neither a file nor a name such as %s", spec, frictionNames)
		}
	}
	if err != nil {
		return nil, nil, scalar.Settings{}, err
	}
	maps.Copy(v, s.given)
	return r, v, set, nil
}
