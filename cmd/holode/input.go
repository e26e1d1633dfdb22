package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
)

// load parses the named file, or standard input for "-", and keeps the output
// from replacing it. Errors gain the name. Ctrl-C ends the wait, also on a
// terminal or a silent pipe.
func load[T any](cmd *cobra.Command, name string, parse func(io.Reader) (T, error)) (T, error) {
	s := invocationOf(cmd)
	s.show("reading %q", filepath.Base(name))
	defer s.show("working")
	if name == "-" && isTerminal(cmd.InOrStdin()) {
		s.hide(time.Hour) // while the user types
		defer s.hide(patience)
	}
	var value, none T
	var info fs.FileInfo
	done := make(chan error, 1)
	go func() {
		r := cmd.InOrStdin()
		if name != "-" {
			f, err := os.Open(name)
			if err != nil {
				done <- err
				return
			}
			defer func() { _ = f.Close() }()
			r = f
		}
		if f, ok := r.(*os.File); ok {
			info, _ = f.Stat()
		}
		var err error
		value, err = parse(r)
		done <- err
	}()
	select {
	case <-cmd.Context().Done():
		return none, cmd.Context().Err()
	case err := <-done:
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if _, ok := any(value).(*holo.Model); ok && isModel(name) {
			s.models = append(s.models, info)
		} else {
			s.inputs = append(s.inputs, info)
		}
		return value, inFile(name, err)
	}
}
