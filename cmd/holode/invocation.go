package main

import (
	"context"
	"io"
	"io/fs"

	"github.com/spf13/cobra"
)

// An invocation is what the parts of one run share. It travels in the context.
type invocation struct {
	progress
	inputs, models []fs.FileInfo // the files that were read, which the output must spare
}

type invocationKey struct{}

func invocationOf(cmd *cobra.Command) *invocation {
	return cmd.Context().Value(invocationKey{}).(*invocation)
}

// execute runs a command in an invocation of its own.
func execute(ctx context.Context, cmd *cobra.Command, stdout, stderr io.Writer) error {
	s := &invocation{}
	s.show("working")
	if isTerminal(stderr) {
		s.start(stderr)
		defer s.stop()
	}
	if isTerminal(stdout) {
		stdout = aside{stdout, &s.progress}
	}
	cmd.SetOut(stdout)
	cmd.SetErr(aside{stderr, &s.progress})
	return cmd.ExecuteContext(context.WithValue(ctx, invocationKey{}, s))
}
