// Package output writes results so that a failure leaves earlier ones whole,
// and so that no run destroys what it read.
package output

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A File is a result that is ready to be written.
type File struct {
	Name string // with no directory
	Data []byte
}

// A Folder receives the files of a run. A hidden list, in the format of
// sha256sum, tells them from a user's files and from those that a user edited.
type Folder struct {
	Dir    string
	Kind   string        // a run replaces the whole of the last run of its kind
	Inputs []fs.FileInfo // the files that the run reads
}

func (f Folder) listName() string { return ".holode-" + f.Kind + ".sha256" }

// Check reports, before the work, what would keep files of the given names from
// being written. It leaves nothing behind.
func (f Folder) Check(names ...string) error {
	dir := filepath.Clean(f.Dir)
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if err := probe(dir); err != nil {
		return err
	}
	written := f.written()
	for _, name := range names {
		target, err := resolve(filepath.Join(f.Dir, name))
		if err != nil {
			return err
		}
		if f.isInput(name) && !slices.Contains(written, name) {
			return fmt.Errorf("%s is an input of this run, and the result would replace it; rename it, or choose another folder", filepath.Join(f.Dir, name))
		}
		if target != filepath.Join(f.Dir, name) {
			if err := probe(filepath.Dir(target)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Holds reports whether the folder has an earlier run, or a file of one of the names.
func (f Folder) Holds(names ...string) bool {
	return f.written() != nil || slices.ContainsFunc(names, func(name string) bool { return exists(filepath.Join(f.Dir, name)) })
}

// Write puts the files into the folder, which it makes if need be, and removes
// what else the last run wrote, unless this one read it. It does all of that or,
// on an error or a cancelled context, nothing. A file that is replaced keeps
// its permissions, and a symbolic link is followed.
func (f Folder) Write(ctx context.Context, files ...File) error {
	if err := f.write(ctx, files); err != nil {
		return fmt.Errorf("nothing written to %s: %w", f.Dir, err)
	}
	return nil
}

func (f Folder) write(ctx context.Context, files []File) error {
	var names []string
	list := File{Name: f.listName()}
	for _, file := range files {
		names = append(names, file.Name)
		list.Data = fmt.Appendf(list.Data, "%x  %s\n", sha256.Sum256(file.Data), file.Name)
	}
	if err := f.Check(names...); err != nil {
		return err
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return err
	}
	s := swap{tag: newTag()}
	defer s.clean()
	for _, file := range slices.Insert(slices.Clone(files), 0, list) {
		if err := s.replace(filepath.Join(f.Dir, file.Name), file.Data); err != nil {
			return err
		}
	}
	for _, name := range f.written() {
		if !slices.Contains(names, name) && !f.isInput(name) {
			s.remove(filepath.Join(f.Dir, name))
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.commit()
}

// written returns the files of the last run that are still as it wrote them.
func (f Folder) written() (names []string) {
	list, _ := os.ReadFile(filepath.Join(f.Dir, f.listName())) // with no list, there are none
	for entry := range strings.Lines(string(list)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(entry), "  ")
		if name == filepath.Base(name) && hasSum(filepath.Join(f.Dir, name), sum) {
			names = append(names, name)
		}
	}
	return names
}

func hasSum(path, sum string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && fmt.Sprintf("%x", hash.Sum(nil)) == sum
}

func (f Folder) isInput(name string) bool {
	info, err := os.Stat(filepath.Join(f.Dir, name))
	return err == nil && slices.ContainsFunc(f.Inputs, func(input fs.FileInfo) bool { return os.SameFile(info, input) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// probe reports why no file can be made in dir.
func probe(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, not a directory", dir)
	}
	file, err := os.CreateTemp(dir, ".holode-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
