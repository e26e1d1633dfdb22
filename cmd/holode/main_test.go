package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

const testdata = "../../testdata/"

// holode runs a command line in this process.
func holode(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs bytes.Buffer
	status = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), status
}

// ok returns the output of a command line that has to succeed.
func ok(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	stdout, stderr, status := holode(t, stdin, args...)
	if status != 0 || stderr != "" {
		t.Fatalf("holode %s: status %d: %s", strings.Join(args, " "), status, stderr)
	}
	return stdout
}

// fails checks that a command line fails with one line that names the cause.
func fails(t *testing.T, cause, stdin string, args ...string) {
	t.Helper()
	_, stderr, status := holode(t, stdin, args...)
	if status == 0 || !strings.Contains(stderr, cause) || strings.Count(stderr, "\n") != 1 {
		t.Errorf("holode %s: status %d and %q, want a failure with %q", strings.Join(args, " "), status, stderr, cause)
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func records(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// numbers returns the columns of plain CSV by their names.
func numbers(t *testing.T, text string) map[string][]float64 {
	t.Helper()
	rows, columns := records(t, text), map[string][]float64{}
	for _, row := range rows[1:] {
		for i, cell := range row {
			v, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				t.Fatal(err)
			}
			columns[rows[0][i]] = append(columns[rows[0][i]], v)
		}
	}
	return columns
}

// snapshot returns every file under dir.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && filepath.Ext(name) != ".sha256" {
			files[name] = readFile(t, dir, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestEveryCommandHasHelpAndExamples(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		help := ok(t, "", append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		if cmd.Short == "" || !strings.Contains(help, "Examples:\n  "+strings.TrimSuffix(cmd.CommandPath(), " problem")) {
			t.Errorf("%s lacks a description or an example:\n%s", cmd.CommandPath(), help)
		}
		for line := range strings.Lines(cmd.Example) {
			found, args, err := newRoot().Find(withProblem(newRoot(), strings.Fields(line)[1:]))
			if err != nil || found.ParseFlags(args) != nil {
				t.Errorf("the example %q does not parse", line)
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRoot())
}

func TestUsageErrors(t *testing.T) {
	for line, cause := range map[string]string{
		"sovle shear --metric x":      `unknown command "sovle"`,
		"fit data.csv --out x":        `unknown command "data.csv"; choose from shear`,
		"solve":                       "needs one of shear",
		"--bogus":                     "unknown flag",
		"solve shear --omega 1":       "give --metric (see",
		"solve shear --omega 1 2":     "a list has no spaces",
		"solve shear --bogus":         "holode solve shear --help",
		"fit shear":                   "want one FILE",
		"fit shear - --format gif":    "png, svg, pdf",
		"fit shear - --out main.go":   "not a directory",
		"solve shear --omega 1,,2":    "not a finite number",
		"solve shear --omega NaN":     "not a finite number",
		"solve shear --omega 0:1":     "FROM:TO:COUNT",
		"solve shear --omega 0:.1:1":  "at least 2",
		"solve shear --omega 0:1:.1":  "whole number",
		"solve shear --omega 0:1:1e9": "limit",
	} {
		fails(t, cause, "", strings.Fields(line)...)
	}
}

func TestList(t *testing.T) {
	for text, want := range map[string]list{
		"0.5, -1":      {0.5, -1},
		"0.1:0.5:5":    {0.1, 0.2, 0.3, 0.4, 0.5},
		"0.2:-0.1:4,7": {0.2, 0.1, 0, -0.1, 7},
		"2:2:1":        {2},
	} {
		var got list
		if err := got.Set(text); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}

func TestInterruptEndsTheWaitForInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	silent, w := io.Pipe()
	defer func() { _ = w.Close() }()
	go func() {
		_, _ = io.WriteString(w, "omega,re,im\n")
		cancel()
	}()
	if status := run(ctx, []string{"fit", "shear", "-"}, silent, io.Discard, io.Discard); status != exitInterrupted {
		t.Errorf("status %d, want %d", status, exitInterrupted)
	}
}

func TestInterruptedResultIsKeptAside(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, value := range []float64{1, 2} {
		cmd := &cobra.Command{Use: "fit"}
		r := newReport(cmd, "")
		cmd.SetArgs([]string{"--out", dir})
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			return r.finish(cmd, ctx.Err(), sheet{{"z", "f"}, {0, value}}.file("metric"))
		}
		if err := execute(ctx, cmd, io.Discard, io.Discard); err == nil {
			t.Error("no error")
		}
	}
	want := map[string]string{"metric.csv": "z,f\n0,1\n", "interrupted/metric.csv": "z,f\n0,2\n"}
	if diff := cmp.Diff(want, snapshot(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestHelpOffersOnlyMetricsThatWork(t *testing.T) {
	for _, kind := range []string{"shear", "graviton", "conductivity"} {
		_, help, _ := strings.Cut(ok(t, "", "solve", kind, "--help"), "the metric M: ")
		names, _, _ := strings.Cut(help, ", a model.json")
		for name := range strings.SplitSeq(names, ", ") {
			args := []string{"solve", kind, "--metric", name, "--omega", "1"}
			if kind == "graviton" {
				args = append(args, "--mass", "1")
			}
			ok(t, "", args...)
		}
	}
}
