// Holode solves holographic flows, and learns a black hole's metric from
// boundary data. Run "holode help" for its commands.
//
// The command holds no numerics and no physics. The flags, the summary and the
// files of an observable come from its description, which observables.go lists.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit statuses.
const (
	exitFailed      = 1   // bad input, or anything else
	exitUnexplained = 2   // a fit finished, but does not explain its data
	exitInterrupted = 130 // as shells report Ctrl-C
)

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run runs one command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(withProblem(root, args))
	root.SetIn(stdin)
	err := execute(ctx, root, stdout, stderr)
	if err == nil {
		return 0
	}
	status := exitFailed
	switch {
	case errors.Is(err, context.Canceled):
		status = exitInterrupted
	case unexplained(err):
		status = exitUnexplained
	}
	_, _ = fmt.Fprintln(stderr, "holode:", explain(err))
	return status
}

func newRoot() *cobra.Command {
	root := group("holode", "Solve holographic flows, and learn black holes' metrics from boundary data",
		subgroup("solve", "Compute boundary data from a metric", append(solveCommands(), solveProblem())...),
		subgroup("fit", "Learn a metric from tables of boundary data", append(fitCommands(), fitProblem())...),
		problemsCommand(),
		exportCommand(),
		subgroup("reproduce", "Repeat the experiments of a paper", reproduceShear(), reproduceBTZ()),
		verifyCommand(),
	)
	root.SilenceErrors, root.SilenceUsage = true, true
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.SetFlagErrorFunc(usageError)
	return root
}

// group returns a command that only holds others. It shows the first example of each.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	examples := pluck(commands, func(c *cobra.Command) string { return strings.Split(c.Example, "\n")[0] })
	cmd := &cobra.Command{Use: name, Short: short, Example: strings.Join(examples, "\n")}
	cmd.AddCommand(commands...)
	return cmd
}

// subgroup returns a group below the root, where cobra would answer a mistyped command
// with help and success.
func subgroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	choices := strings.Replace(strings.Join(pluck(commands, (*cobra.Command).Name), ", "), "problem", "FILE.toml", 1)
	cmd := group(name, short, commands...)
	cmd.Args, cmd.FParseErrWhitelist.UnknownFlags = cobra.ArbitraryArgs, true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageError(cmd, fmt.Errorf("unknown command %q; choose from %s", args[0], choices))
		}
		return usageError(cmd, fmt.Errorf("%s needs one of %s", name, choices))
	}
	return cmd
}

// pluck returns one part of each item.
func pluck[T, V any](items []T, of func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = of(item)
	}
	return values
}
