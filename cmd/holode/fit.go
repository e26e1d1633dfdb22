package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/metricfn"
)

// unexplained reports whether err is that of a fit that does not explain its data.
func unexplained(err error) bool {
	_, ok := errors.AsType[*holo.MisfitError](err)
	return ok
}

// A fitter is what every fit command has in common.
type fitter struct {
	*report
	cmd         *cobra.Command
	covariances []string
	samples     string
	columns     pairs
	settings    holo.Settings

	// reference returns the curves of o that --compare names, if that is no model file.
	reference func(o *observable.Observable, spec string) (map[string]metricfn.Func, error)

	// learn fits the tables and reports the result.
	learn func(sets []observable.Data) error
}

func newFitter(cmd *cobra.Command) *fitter {
	f, flags := &fitter{report: newReport(cmd, "the learned functions as CSV, model.json and the plot fit.png"), cmd: cmd}, cmd.Flags()
	flags.StringArrayVar(&f.covariances, "covariance", nil, "the values have the covariance in `FILE`: a square matrix with no header, real parts first; one for each table")
	flags.Var(choice{&f.samples, []string{string(holo.Jackknife), string(holo.Bootstrap), string(holo.Independent)}}, "samples", "the rows are samples of this kind, told apart by a column sample")
	flags.Var(&f.columns, "column", "a column has another heading in the table, as `NAME=HEADING`")
	flags.BoolVar(&f.settings.NoKnots, "no-knots", false, "keep every spline a single polynomial")
	flags.StringVar(&f.picture.Label, "compare", "", "plot the result less `M`: a model.json, or a metric by its name or as a table")
	cmd.MarkFlagsMutuallyExclusive("covariance", "samples")
	f.learn = func(sets []observable.Data) error {
		invocationOf(cmd).show("fitting")
		result, verdict := observable.Fit(cmd.Context(), &f.settings, sets...)
		if result == nil {
			return verdict
		}
		f.open(result)
		f.describe(result)
		return f.conclude(cmd, result, verdict)
	}
	return f
}

// A source is the file of a table, and what it is a table of.
type source struct {
	file string
	of   *observable.Observable
}

// run fits the tables of o in the files, together with any of its companions.
func (f *fitter) run(o *observable.Observable, files []string, companions ...source) error {
	if err := f.compare(o); err != nil {
		return fmt.Errorf("--compare: %w", err)
	}
	sources := make([]source, len(files))
	for k, name := range files {
		sources[k] = source{name, o}
	}
	sets, err := f.read(append(sources, companions...))
	if err != nil {
		return err
	}
	names := []string{"model.json", "fit." + f.picture.Format}
	for _, c := range o.Curves {
		names = append(names, c.Table()+".csv")
	}
	if err := f.check(f.cmd, slices.Compact(names)...); err != nil {
		return err
	}
	return f.learn(sets)
}

// compare finds the references of the plot.
func (f *fitter) compare(o *observable.Observable) (err error) {
	spec := f.picture.Label
	switch {
	case !f.cmd.Flags().Changed("compare"):
		return nil
	case f.dir == "":
		return errors.New("it changes only the plot, and so needs --out")
	case isModel(spec) || f.reference == nil:
		m, err := readModel(f.cmd, spec)
		if err != nil {
			return err
		}
		own, err := observableOf(m)
		if err != nil {
			return inFile(spec, err)
		}
		f.picture.Compare = curvesOf(own, m)
	default:
		if f.picture.Compare, err = f.reference(o, spec); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(o.Curves, func(c observable.Curve) bool { return f.picture.Compare[c.Name] != nil }) {
		return fmt.Errorf("%s has none of the functions that this fit learns", spec)
	}
	return nil
}

func (f *fitter) read(sources []source) (sets []observable.Data, err error) {
	settings := observable.ReadSettings{Headings: f.columns.values, Sampling: holo.Sampling(f.samples)}
	if n := len(f.covariances); n > 0 && n != len(sources) {
		return nil, fmt.Errorf("there are %d tables and %d of --covariance; give one for each table, in their order", len(sources), n)
	}
	names := slices.Clone(f.covariances)
	for _, s := range sources {
		names = append(names, s.file)
		if slices.Contains(names[:len(names)-1], s.file) {
			return nil, fmt.Errorf("%s is given twice; only one of the two can be used", inputName(s.file))
		}
	}
	for k, s := range sources {
		settings.Name = inputName(s.file)
		if s.of.Name != sources[0].of.Name {
			settings.Headings = nil
		}
		d, err := load(f.cmd, s.file, func(r io.Reader) (observable.Data, error) { return s.of.Read(r, &settings) })
		if err == nil && f.covariances != nil {
			d.Covariance, err = load(f.cmd, f.covariances[k], observable.ReadCovariance)
		}
		if err != nil {
			return nil, err
		}
		sets = append(sets, d)
		if err := checkSize(sets); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

// checkSize refuses tables that together are more than the largest one of three columns.
func checkSize(sets []observable.Data) error {
	const mostValues = 3 * table.MaxRows
	rows, values := 0, 0
	for _, d := range sets {
		rows += d.Len()
		for _, c := range slices.Concat(d.Inputs, d.Columns) {
			values += len(c.Values)
		}
	}
	if rows > table.MaxRows || values > mostValues {
		return fmt.Errorf("%d rows with %d values are past a fit's limits of %d and %d; thin or bin the data", rows, values, table.MaxRows, mostValues)
	}
	return nil
}
