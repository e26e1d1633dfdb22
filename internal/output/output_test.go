package output

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func checkDir(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, e := range entries {
		b, _ := os.ReadFile(filepath.Join(dir, e.Name())) // a directory reads as empty
		got[e.Name()] = string(b)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func earlier(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new", "dir")
	if err := Write(t.Context(), dir, File{"a", []byte("old a")}, File{"b", []byte("old b")}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestWriteReplacesOnlyItsFiles(t *testing.T) {
	dir := earlier(t)
	if err := Write(t.Context(), dir, File{"a", []byte("new a")}, File{"c", []byte("new c")}); err != nil {
		t.Fatal(err)
	}
	checkDir(t, dir, map[string]string{"a": "new a", "b": "old b", "c": "new c"})
}

func TestFailureLeavesEarlierOutput(t *testing.T) {
	dir := earlier(t)
	if err := os.Mkdir(filepath.Join(dir, "sub"), 0o777); err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	a := File{"a", []byte("new a")}
	for name, err := range map[string]error{
		"cancelled":    Write(cancelled, dir, a),
		"cannot stage": Write(t.Context(), dir, a, File{Name: "bad\x00name"}),
		"directory":    Write(t.Context(), dir, a, File{Name: "sub"}),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	checkDir(t, dir, map[string]string{"a": "old a", "b": "old b", "sub": ""})
}

func TestFailedRenameIsUndone(t *testing.T) {
	dir, stage := earlier(t), t.TempDir()
	moves, err := prepare(stage, dir, []File{{"a", []byte("new a")}, {"c", nil}, {"b", nil}})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(filepath.Join(stage, "b")); err != nil {
		t.Fatal(err)
	}
	if commit(moves) == nil {
		t.Error("no error")
	}
	checkDir(t, dir, map[string]string{"a": "old a", "b": "old b"})
}

func TestCSV(t *testing.T) {
	got := CSV(Column{"z", []float64{0.07, 1}}, Column{"f", []float64{math.Nextafter(1, 2), math.NaN()}})
	if diff := cmp.Diff("z,f\n0.07,1.0000000000000002\n1,\n", string(got)); diff != "" {
		t.Error(diff)
	}
}
