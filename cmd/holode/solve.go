package main

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/output"
)

// chunkRows is the number of rows that are solved and printed at a time.
const chunkRows = 1 << 16

// A solver is the solve command of an observable that has one input, and whose
// first Given is its metric.
type solver struct {
	*setupFlags
	rows       list
	rowsFlag   string
	givens     []string // the values of their flags
	withErrors bool
}

func newSolver(o *observable.Observable, remarks string, arguments ...string) *solver {
	in := o.Inputs[0]
	rowsFlag := cmp.Or(in.Flag, in.Name)
	cmd := &cobra.Command{
		Use:   fmt.Sprintf("%s --metric M --%s LIST", o.Name, rowsFlag),
		Short: "Compute the " + strings.ToLower(o.Title),
		Long: fmt.Sprintf(`Compute the %s of a black hole, and print it as CSV with
the columns %s. By default the bulk is AdS4, the horizon is at z = 1, and
the equation is

  %s

%s

A model.json continues the data that it was fitted to, in their form and units. With
a flag that changes either, it gives only its functions and numbers.`,
			strings.ToLower(o.Title), strings.Join(headings(o), ","), o.Equation, remarks),
		Example: examples("solve "+o.Name, arguments),
		Args:    atMost(0),
	}
	s := &solver{setupFlags: newSetupFlags(cmd, o, false), rowsFlag: rowsFlag, givens: make([]string, len(o.Givens))}
	for k, g := range o.Givens {
		cmd.Flags().StringVar(&s.givens[k], g.Flag, "", givenHelp(o, g))
	}
	cmd.Flags().Var(&s.rows, rowsFlag, "the "+in.Plural+", "+listHelp)
	cmd.Flags().BoolVar(&s.withErrors, "errors", false, "add the standard errors of a model.json")
	cmd.RunE = func(*cobra.Command, []string) error {
		o, m, err := s.background()
		if err != nil {
			return err
		}
		return s.print(o, m)
	}
	return s
}

// print prints the observable at the rows.
func (s *solver) print(o *observable.Observable, m *holo.Model) error {
	if err := cmp.Or(require(s.cmd, s.rowsFlag), o.Check(m, s.rows)); err != nil {
		return err
	}
	return runSolve(s.cmd, o, m, slices.Chunk([]float64(s.rows), chunkRows), s.withErrors)
}

// background returns the observable to solve. If that is the one that a model was
// fitted to, it returns the model too.
func (s *solver) background() (*observable.Observable, *holo.Model, error) {
	givens, spec := s.of.Givens, s.givens[0]
	if err := require(s.cmd, givens[0].Flag); err != nil {
		return nil, nil, err
	}
	changed := s.setup.Units != observable.Units{} || len(s.setup.Options) > 0 || cmp.Or(s.givens[1:]...) != ""
	m, err := s.give(givens[0], spec)
	if err != nil {
		return nil, nil, err
	}
	if remedy, ok := s.of.Foreign[m.Observable]; ok {
		s.cmd.PrintErrln("holode: the model was fitted with another equation:", remedy)
	}
	for k, g := range givens[1:] {
		if s.givens[k+1] != "" {
			_, err = s.give(g, s.givens[k+1])
		} else if s.take(g, m) != nil {
			err = usageError(s.cmd, fmt.Errorf("the metric brings no %s of its own; give --%[1]s", g.Flag))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	fitted := isModel(spec) && !changed && m.Functions[givens[0].Name] != nil
	switch {
	case s.withErrors && !fitted:
		return nil, nil, fmt.Errorf("--errors needs a model.json from fit %s for its metric, and no flag that changes the equation or the units", s.of.Name)
	case s.withErrors && !uncertain(m):
		return nil, nil, errors.New("--errors needs a model that knows its uncertainty, which --train paper does not give")
	case fitted:
		o, err := s.of.Of(m)
		return o, m, inFile(spec, err)
	}
	o, err := s.observable()
	return o, nil, err
}

// headings returns those of the inputs, the outputs and the extras.
func headings(o *observable.Observable) (names []string) {
	for _, in := range o.Inputs {
		names = append(names, in.Name)
	}
	for _, c := range o.Columns() {
		names = append(names, c.Name)
	}
	for _, extra := range o.Extras {
		names = append(names, extra.Name)
	}
	return names
}

// runSolve prints an observable as CSV: the inputs, the outputs, their errors if
// asked for, and the extras. The rows come in chunks, one row after another.
func runSolve(cmd *cobra.Command, o *observable.Observable, m *holo.Model, rows iter.Seq[[]float64], withErrors bool) error {
	table, names, done := output.NewTable(cmd.OutOrStdout()), headings(o), 0
	for x := range rows {
		solved, err := o.Solve(cmd.Context(), m, x)
		if err != nil {
			return err
		}
		var columns []output.Column
		for _, in := range o.NewData(x).Inputs {
			columns = append(columns, output.Column{Name: names[len(columns)], Values: in.Values})
		}
		for _, values := range solved {
			columns = append(columns, output.Column{Name: names[len(columns)], Values: values})
		}
		if withErrors {
			predicted, err := o.Predict(cmd.Context(), m, x)
			if err != nil {
				return err
			}
			for k, estimates := range predicted {
				errs := output.Column{Name: names[len(o.Inputs)+k] + "_err", Values: pluck(estimates, func(e holo.Estimate) float64 { return e.Error })}
				columns = slices.Insert(columns, len(columns)-len(o.Extras), errs)
			}
		}
		if err := table.Append(columns...); err != nil {
			return err
		}
		done += len(x) / len(o.Inputs)
		invocationOf(cmd).show("%d rows solved", done)
	}
	return nil
}
