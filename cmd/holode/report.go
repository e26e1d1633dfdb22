package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/plot"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/output"
)

// A report is the output of a command that has a summary and a directory of
// files. The command fills in the summary and then calls finish.
type report struct {
	summary
	dir     string
	picture plot.Settings
	json    bool
	start   time.Time
}

// newReport gives cmd the flags --out, --format and --json. files says what
// the directory receives.
func newReport(cmd *cobra.Command, files string) *report {
	r := &report{start: time.Now()}
	cmd.Flags().StringVarP(&r.dir, "out", "o", "", "write "+files+" into `DIR`")
	choiceVar(cmd, &r.picture.Format, "format", "format of the plots", figure.Formats...)
	cmd.Flags().BoolVar(&r.json, "json", false, "print the summary as JSON")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return r.check(cmd) }
	return r
}

// folder returns that of --out. Its kind is the command's first word, such as "fit".
func (r *report) folder(cmd *cobra.Command) output.Folder {
	s, words := invocationOf(cmd), strings.Fields(cmd.CommandPath())
	f := output.Folder{Dir: r.dir, Kind: words[min(1, len(words)-1)], Inputs: s.inputs}
	// A model beside a metric.csv is a result even where the folder's list is lost.
	if f.Holds() || !f.Holds("metric.csv") {
		f.Inputs = slices.Concat(s.inputs, s.models)
	}
	return f
}

// check reports, before the work, why files of these names could not be written.
func (r *report) check(cmd *cobra.Command, names ...string) error {
	if r.dir == "" { // as an unset variable of the shell gives
		return refuse(cmd, true, "is empty; name a directory", "out")
	}
	if err := r.folder(cmd).Check(names...); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// printCSV prints the table that a solve command computed.
func printCSV(cmd *cobra.Command, columns ...output.Column) error {
	return output.NewTable(cmd.OutOrStdout()).Append(columns...)
}

// A file makes one file of the output. It is called only if there is --out.
type file func() (output.File, error)

// plotFiles returns each figure as NAME.png, or as what --format asks for.
func (r *report) plotFiles(figures ...figure.Figure) []file {
	return pluck(figures, func(fig figure.Figure) file {
		return func() (output.File, error) {
			data, err := fig.Render(r.picture.Format)
			return output.File{Name: fig.Name + "." + r.picture.Format, Data: data}, err
		}
	})
}

// finish writes the files and prints the summary. The verdict, which it
// returns, is nil or what is wrong with a result that is still worth showing:
// it was interrupted, or fails its checks. Such a result replaces no earlier one.
func (r *report) finish(cmd *cobra.Command, verdict error, files ...file) error {
	elapsed := time.Since(r.start)
	r.line("time", "%v", elapsed.Round(100*time.Microsecond))
	r.set("seconds", elapsed.Seconds())
	r.set("ok", verdict == nil)
	if verdict != nil {
		r.set("problem", explain(verdict))
	}
	if r.dir != "" {
		if err := r.write(cmd, verdict, files); err != nil {
			return err
		}
	}
	if err := r.print(cmd.OutOrStdout(), r.json); err != nil {
		return err
	}
	return verdict
}

func (r *report) write(cmd *cobra.Command, verdict error, files []file) error {
	invocationOf(cmd).show("writing the files")
	made, names := make([]output.File, len(files)), make([]string, len(files))
	for i, makeFile := range files {
		var err error
		if made[i], err = makeFile(); err != nil {
			return err
		}
		names[i] = made[i].Name
	}
	ctx, folder, flaw := cmd.Context(), r.folder(cmd), "rejected"
	if errors.Is(verdict, context.Canceled) {
		ctx, flaw = context.WithoutCancel(ctx), "interrupted"
	}
	if verdict != nil && folder.Holds(names...) {
		folder.Dir = filepath.Join(folder.Dir, flaw)
	}
	r.line("wrote", "%s in %s", strings.Join(names, ", "), folder.Dir)
	r.set("out", folder.Dir)
	return folder.Write(ctx, made...)
}
