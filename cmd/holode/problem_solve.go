package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/table"
)

func solveProblem() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "problem FILE.toml --at INPUT=LIST",
		Short: "Solve the equations of a problem file; the word problem may be left out",
		Long: `Solve the equations of a problem file, and print its inputs and outputs as CSV.
Every function and number needs a value, from --set or from --model. A model.json
holds its problem, and may stand in place of FILE.toml.

holode problems lists files to start from.`,
		Example: `  holode solve shear5.toml --set f=1-z^4 --at omega=0.125:5:40
  holode solve correlator3.toml --set f=1-z^2 --set Delta=1.7 --at omega=1,2 --at k=0:2:3
  holode solve out/model.json --rows data.csv --errors`,
		Args: cobra.MatchAll(atLeast(1, "a FILE.toml"), atMost(1)),
	}
	p, flags := newProblemFlags(cmd), cmd.Flags()
	var at, columns pairs
	flags.Var(&at, "at", "the values of an input, as `INPUT=LIST` such as omega=0.5,1 or omega=0:5:51; several form a grid, the last varying fastest")
	file := flags.String("rows", "", "take the inputs from the table in `FILE`")
	flags.Var(&columns, "column", "an input has another heading in that table, as `NAME=HEADING`")
	withErrors := flags.Bool("errors", false, "add the standard errors of a model.json")
	cmd.MarkFlagsMutuallyExclusive("at", "rows")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := cmp.Or(require(cmd, "at", "rows"), refuse(cmd, *file == "", "needs --rows", "column")); err != nil {
			return err
		}
		o, m, err := p.load(args[0], !*withErrors)
		if err != nil {
			return err
		}
		if open := unknowns(o, m); open != nil {
			return fmt.Errorf("%s: solve needs a value for %s; give --set %s=… or --model", o.Name, strings.Join(open, ", "), open[0])
		}
		if *withErrors && (m == nil || !uncertain(m)) {
			return errors.New("--errors needs the model.json of a fit, and no --set that replaces a part of it")
		}
		var rows iter.Seq[[]float64]
		if *file != "" {
			rows, err = tableRows(cmd, o, *file, columns)
		} else {
			rows, err = gridRows(o, at)
		}
		if err != nil {
			return err
		}
		return runSolve(cmd, o, m, rows, *withErrors)
	}
	return cmd
}

// gridRows returns, in chunks, every combination of the values of --at.
func gridRows(o *observable.Observable, at pairs) (iter.Seq[[]float64], error) {
	inputs := headings(o)[:len(o.Inputs)]
	order, lists, total := make([]int, len(at.names)), make([]list, len(at.names)), 1
	for k, name := range at.names {
		order[k] = slices.Index(inputs, name)
		if order[k] < 0 {
			return nil, fmt.Errorf("--at %s: want INPUT=LIST, once for each of %s", name, strings.Join(inputs, ", "))
		}
		if err := lists[k].Set(at.values[name]); err != nil {
			return nil, fmt.Errorf("--at %s: %w", name, err)
		}
		total *= len(lists[k])
		if total > table.MaxRows {
			return nil, fmt.Errorf("--at: the grid is past the limit of %d rows", table.MaxRows)
		}
	}
	for _, name := range inputs {
		if !at.has(name) {
			return nil, fmt.Errorf("the input %s has no values; give --at %[1]s=LIST", name)
		}
	}
	return func(yield func([]float64) bool) {
		for first := 0; first < total; first += chunkRows {
			x := make([]float64, min(chunkRows, total-first)*len(inputs))
			for i := range len(x) / len(inputs) {
				rest := first + i
				for k, values := range slices.Backward(lists) {
					x[i*len(inputs)+order[k]], rest = values[rest%len(values)], rest/len(values)
				}
			}
			if !yield(x) {
				return
			}
		}
	}, nil
}

// tableRows returns, in chunks, the inputs that a table has.
func tableRows(cmd *cobra.Command, o *observable.Observable, file string, renamed pairs) (iter.Seq[[]float64], error) {
	var spec table.Spec
	for _, in := range o.Inputs {
		spec.Columns = append(spec.Columns, table.Column{Name: in.Name, Heading: renamed.values[in.Name]})
	}
	for _, name := range renamed.names { // those of a fit's outputs do no harm
		if !slices.Contains(headings(o), name) && !strings.HasSuffix(name, "_err") {
			return nil, fmt.Errorf("--column %s: want NAME=HEADING, for one of %s", name, strings.Join(headings(o), ", "))
		}
	}
	t, err := load(cmd, file, func(r io.Reader) (*table.Table, error) { return table.Read(r, spec) })
	if err != nil {
		return nil, err
	}
	var d observable.Data
	for _, in := range o.Inputs {
		d.Inputs = append(d.Inputs, holo.Column{Values: t.Values(in.Name)})
	}
	return slices.Chunk(d.Rows(), chunkRows*len(o.Inputs)), nil
}
