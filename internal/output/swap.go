package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A swap changes a set of files together. New ones are saved in full beside
// their targets. Then all the old ones step aside before any new one steps in,
// so that not even a kill leaves some of each.
type swap struct {
	tag       string // in the names of the new files, until they step in
	out, in   []move
	committed bool
}

type move struct{ from, to string }

func newTag() string { return rand.Text()[:10] }

// beside returns a hidden name in the directory of path.
func beside(path, tag string) string {
	dir, name := filepath.Split(path)
	return dir + ".holode-" + tag + "-" + name
}

func (s *swap) remove(path string) {
	s.out = slices.Insert(s.out, 0, move{path, beside(path, newTag())}) // the first in is the last out
}

func (s *swap) replace(path string, data []byte) error {
	target, err := resolve(path)
	if err != nil {
		return err
	}
	m := move{beside(target, s.tag), target}
	file, err := os.OpenFile(m.from, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is the same file as another of the result, through a link or because this file system ignores case; rename one", path)
	}
	if err != nil {
		return err
	}
	s.in = append(s.in, m)
	if old, missing := os.Stat(target); missing == nil {
		s.remove(target)
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync() // a lack of space shows here
	}
	return cmp.Or(err, file.Close())
}

// resolve returns the regular file that path leads to, which need not exist.
func resolve(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		info, err := os.Lstat(path)
		switch {
		case err != nil || info.Mode().IsRegular():
			return path, nil
		case info.Mode()&fs.ModeSymlink == 0:
			return "", fmt.Errorf("%s is a directory or a device, not a file", path)
		}
		link, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(link) {
			dir, _ := filepath.Split(path)
			link = dir + link // Join would cancel ".." against a directory that is itself a link
		}
		path = link
	}
	return "", fmt.Errorf("%s is a loop of symbolic links", path)
}

// commit makes all the moves, or undoes them. One can fail on Windows because
// a spreadsheet has the file open.
func (s *swap) commit() error {
	moves := slices.Concat(s.out, s.in)
	for i, m := range moves {
		err := os.Rename(m.from, m.to)
		if err == nil {
			continue
		}
		for _, done := range slices.Backward(moves[:i]) {
			if undo := os.Rename(done.to, done.from); undo != nil {
				err = fmt.Errorf("%w; a file could not be put back: %w", err, undo)
			}
		}
		return err
	}
	s.committed = true
	return nil
}

// clean removes the side of the swap that is no longer wanted.
func (s *swap) clean() {
	for _, m := range s.in {
		_ = os.Remove(m.from)
	}
	if s.committed {
		for _, m := range s.out {
			_ = os.Remove(m.to)
		}
	}
}
