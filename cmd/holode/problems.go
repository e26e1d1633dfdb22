package main

import (
	"fmt"
	"io/fs"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/problem"
)

func problemsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "problems [NAME]",
		Short: "List the problem files that are built in, or print one",
		Example: `  holode problems
  holode problems shear5`,
		Args: atMost(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, _ := fs.Glob(problem.Examples, "*.toml")
			if len(args) == 1 {
				text, err := fs.ReadFile(problem.Examples, strings.TrimSuffix(args[0], ".toml")+".toml")
				if err != nil {
					return fmt.Errorf("no problem %q is built in; choose from %s", args[0], strings.Join(files, ", "))
				}
				_, err = cmd.OutOrStdout().Write(text)
				return err
			}
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, file := range files {
				text, _ := fs.ReadFile(problem.Examples, file)
				o, err := problem.Load(string(text), nil)
				if err != nil {
					return err
				}
				_, _ = fmt.Fprintf(w, "%s\t%s\n", file, o.Title)
			}
			return w.Flush()
		},
	}
}
