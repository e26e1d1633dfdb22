package output

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f Folder) path(name string) string { return filepath.Join(f.Dir, name) }

func (f Folder) check(t *testing.T, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(f.Dir)
	must(t, err)
	got := map[string]string{}
	for _, e := range entries {
		if !strings.HasSuffix(e.Name(), ".sha256") || !strings.HasPrefix(e.Name(), ".holode-") || strings.Count(e.Name(), "holode") > 1 {
			b, _ := os.ReadFile(f.path(e.Name())) // a directory reads as empty
			got[e.Name()] = string(b)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func (f Folder) reading(t *testing.T, path string) Folder {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	f.Inputs = []fs.FileInfo{info}
	return f
}

func earlier(t *testing.T) Folder {
	t.Helper()
	f := Folder{Dir: filepath.Join(t.TempDir(), "new", "dir"), Kind: "fit"}
	must(t, f.Write(t.Context(), File{"a", []byte("old a")}, File{"b", []byte("old b")}))
	return f
}

var newA = File{"a", []byte("new a")}

func TestRunReplacesTheLastOfItsKind(t *testing.T) {
	f := earlier(t)
	must(t, os.WriteFile(f.path("notes"), []byte("mine"), 0o666))
	must(t, Folder{Dir: f.Dir, Kind: "verify"}.Write(t.Context(), File{"v", []byte("v")}))
	must(t, f.Write(t.Context(), newA, File{"c", []byte("c")}, File{"d", []byte("d")}))
	f.check(t, map[string]string{"a": "new a", "c": "c", "d": "d", "notes": "mine", "v": "v"})

	must(t, os.WriteFile(f.path("c"), []byte("edited"), 0o666))
	must(t, f.reading(t, f.path("d")).Write(t.Context(), newA))
	f.check(t, map[string]string{"a": "new a", "c": "edited", "d": "d", "notes": "mine", "v": "v"})
}

func TestInputIsReplacedOnlyIfItIsAResult(t *testing.T) {
	f := earlier(t)
	must(t, f.reading(t, f.path("a")).Write(t.Context(), newA))

	must(t, os.WriteFile(f.path("a"), []byte("edited"), 0o666))
	elsewhere := filepath.Join(t.TempDir(), "data")
	must(t, os.WriteFile(elsewhere, []byte("mine"), 0o666))
	must(t, os.Symlink(elsewhere, f.path("link")))
	for name, input := range map[string]string{"a": f.path("a"), "link": elsewhere} {
		f := f.reading(t, input)
		for _, err := range []error{f.Check(name), f.Write(t.Context(), File{Name: name})} {
			if err == nil || !strings.Contains(err.Error(), "is an input") {
				t.Errorf("%s: got error %v", name, err)
			}
		}
	}
	f.check(t, map[string]string{"a": "edited", "link": "mine"})
}

func TestTargetKeepsModeAndLink(t *testing.T) {
	f := earlier(t)
	must(t, os.Chmod(f.path("a"), 0o640))
	must(t, os.Symlink("../paper", f.path("link"))) // it leads nowhere yet
	for range 2 {
		must(t, f.Write(t.Context(), newA, File{"link", []byte("figure")}))
	}
	if info, err := os.Stat(f.path("a")); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("got %v, %v", info, err)
	}
	if link, err := os.Readlink(f.path("link")); link != "../paper" {
		t.Errorf("got %q, %v", link, err)
	}
	Folder{Dir: filepath.Dir(f.Dir)}.check(t, map[string]string{"dir": "", "paper": "figure"})
}

func TestCheckLeavesNothing(t *testing.T) {
	f := earlier(t)
	must(t, Folder{Dir: f.path("x/y")}.Check("a"))
	must(t, os.Symlink("nowhere/b", f.path("link")))
	must(t, os.Symlink("loop", f.path("loop")))
	for want, err := range map[string]error{
		"not a directory": Folder{Dir: f.path("a/x")}.Check(),
		"cannot write in": f.Check("link"),
		"a loop":          f.Check("loop"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
	f.check(t, map[string]string{"a": "old a", "b": "old b", "link": "", "loop": ""})
}

func TestFailureLeavesEarlierOutput(t *testing.T) {
	f := earlier(t)
	must(t, os.Mkdir(f.path("sub"), 0o777))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, err := range map[string]error{
		"cancelled":    f.Write(cancelled, newA),
		"cannot stage": f.Write(t.Context(), newA, File{Name: "bad\x00name"}),
		"directory":    f.Write(t.Context(), newA, File{Name: "sub"}),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	f.check(t, map[string]string{"a": "old a", "b": "old b", "sub": ""})
}

func TestFailedRenameIsUndone(t *testing.T) {
	f := earlier(t)
	var s swap
	for _, name := range []string{"a", "c", "b"} {
		must(t, s.replace(f.path(name), []byte("new")))
	}
	must(t, os.Remove(s.in[2].from))
	if s.commit() == nil {
		t.Error("no error")
	}
	s.clean()
	f.check(t, map[string]string{"a": "old a", "b": "old b"})
}

// A kill may come between any two moves.
func TestNoMixtureAtAnyMoment(t *testing.T) {
	for done := range 5 {
		f := earlier(t)
		var s swap
		must(t, s.replace(f.path("a"), []byte("new a")))
		must(t, s.replace(f.path("b"), []byte("new b")))
		s.out, s.in = s.out[:min(done, 2)], s.in[:max(done-2, 0)]
		must(t, s.commit())
		a, _ := os.ReadFile(f.path("a"))
		b, _ := os.ReadFile(f.path("b"))
		if a != nil && b != nil && a[0] != b[0] {
			t.Errorf("after %d moves: %q beside %q", done, a, b)
		}
	}
}

func TestTable(t *testing.T) {
	var got strings.Builder
	table := NewTable(&got)
	must(t, table.Append(Column{"z", []float64{0.07}}, Column{"f(x,y)", []float64{math.Nextafter(1, 2)}}))
	must(t, table.Append(Column{"z", []float64{1}}, Column{"f(x,y)", []float64{math.NaN()}}))
	if diff := cmp.Diff("z,\"f(x,y)\"\n0.07,1.0000000000000002\n1,\n", got.String()); diff != "" {
		t.Error(diff)
	}
}

// Where case is ignored, as on macOS, the functions V and v meet in the same way.
func TestTwoNamesOfOneFileLoseNothing(t *testing.T) {
	f := earlier(t)
	if os.Symlink("a", f.path("link")) != nil {
		t.Skip("no symbolic links")
	}
	if err := f.Write(t.Context(), newA, File{"link", []byte("other")}); err == nil || !strings.Contains(err.Error(), "the same file") {
		t.Errorf("got the error %v", err)
	}
	f.check(t, map[string]string{"a": "old a", "b": "old b", "link": "old a"})
}
