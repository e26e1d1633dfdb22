// Package output writes results so that a failure leaves earlier ones whole.
package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A File is a result that is ready to be written.
type File struct {
	Name string // with no directory
	Data []byte
}

// Write puts the files into dir, which it makes if need be. It replaces all
// the files of those names or, on an error or a cancelled context, none.
func Write(ctx context.Context, dir string, files ...File) error {
	if err := write(ctx, dir, files); err != nil {
		return fmt.Errorf("nothing written to %s: %w", dir, err)
	}
	return nil
}

func write(ctx context.Context, dir string, files []File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(dir, ".holode-")
	if err != nil {
		return err
	}
	moves, err := prepare(stage, dir, files)
	if err = cmp.Or(err, ctx.Err()); err == nil {
		err = commit(moves)
	}
	if !errors.Is(err, errStranded) {
		_ = os.RemoveAll(stage) // leftovers do not harm the result
	}
	return err
}

// prepare saves the files in stage, and returns the moves that put them in dir.
func prepare(stage, dir string, files []File) ([]move, error) {
	var moves []move
	for _, f := range files {
		staged, target := filepath.Join(stage, f.Name), filepath.Join(dir, f.Name)
		if err := save(staged, f.Data); err != nil {
			return nil, err
		}
		if info, err := os.Lstat(target); err == nil {
			if info.IsDir() {
				return nil, fmt.Errorf("%s is a directory", target)
			}
			// The earlier file steps aside, so that it can come back.
			moves = append(moves, move{target, staged + ".old"})
		}
		moves = append(moves, move{staged, target})
	}
	return moves, nil
}

// save writes a file through to the disk, where a lack of space shows.
func save(name string, data []byte) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = f.Sync()
	}
	return cmp.Or(err, f.Close())
}

type move struct{ from, to string }

var errStranded = errors.New("an earlier file could not be put back")

// commit makes all the moves, or undoes them. One can fail on Windows because
// a spreadsheet has the file open.
func commit(moves []move) error {
	if len(moves) == 0 {
		return nil
	}
	m := moves[0]
	if err := os.Rename(m.from, m.to); err != nil {
		return err
	}
	err := commit(moves[1:])
	if err != nil {
		if undo := os.Rename(m.to, m.from); undo != nil {
			return fmt.Errorf("%w; %w: %w", err, errStranded, undo)
		}
	}
	return err
}
