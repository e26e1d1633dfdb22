package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// problemFile writes a built-in problem into a new folder.
func problemFile(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name+".toml")
	if err := os.WriteFile(path, []byte(ok(t, "", "problems", name)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestProblemsAreListed(t *testing.T) {
	list := ok(t, "", "problems")
	for _, name := range strings.Fields("axion correlator3 eos modes5 oscillator shear shear5 wilson") {
		if !strings.Contains(list, name+".toml  ") {
			t.Errorf("%s is not in\n%s", name, list)
		}
	}
	fails(t, "choose from axion.toml", "", "problems", "../problem.go")
}

func TestSolveAProblemOnAGrid(t *testing.T) {
	file, table := problemFile(t, "correlator3"), testdata+"problems/correlator3-plain.csv"
	given := []string{"solve", file, "--set", "f=1 - z^2", "--set", "Delta = 1.7"}
	want := numbers(t, readFile(t, table))
	for _, rows := range [][]string{{"--at", "omega=0.25:4:16", "--at", "k=0,1,2"}, {"--rows", table}} {
		out := ok(t, "", append(given, rows...)...)
		if diff := cmp.Diff(want, numbers(t, out), cmpopts.EquateApprox(1e-10, 0)); diff != "" || !strings.HasPrefix(out, "omega,k,G_re,G_im\n") {
			t.Errorf("%v:\n%s\n%s", rows, diff, out)
		}
	}
	out := ok(t, "", append(given, "--at", "k=0,1", "--at", "omega=1,2")...)
	if diff := cmp.Diff([]float64{1, 2, 1, 2}, numbers(t, out)["omega"]); diff != "" {
		t.Errorf("the last --at does not vary fastest:\n%s", diff)
	}
}

func TestAProblemsLayersAreThoseOfTheBuiltIn(t *testing.T) {
	got := numbers(t, ok(t, "", "solve", "--layers", "10", "--from", "0.99", "--to", "0.01", problemFile(t, "shear"), "--set", "f=1 - z^3", "--at", "omega=0.1,1"))
	want := numbers(t, ok(t, "", "solve", "shear", "--metric", "schwarzschild", "--layers", "10", "--omega", "0.1,1"))
	if diff := cmp.Diff(want["im"], got["viscosity_im"], cmpopts.EquateApprox(1e-13, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestFitAProblemAndGoOn(t *testing.T) {
	file, dir, table := problemFile(t, "oscillator"), t.TempDir(), testdata+"problems/oscillator.csv"
	data := strings.Replace(readFile(t, table), "position", "x/m", 1)
	var summary struct {
		Numbers map[string]struct{ Value, Error float64 }
	}
	out := ok(t, data, "fit", file, "-", "--column", "position=x/m", "--out", dir, "--format", "svg", "--json", "--compare", "F=sin(u)")
	if err := json.Unmarshal([]byte(out), &summary); err != nil {
		t.Fatal(err)
	}
	if gamma := summary.Numbers["gamma"]; math.Abs(gamma.Value-0.1) > 1e-9 || gamma.Error == 0 {
		t.Errorf("gamma is %v", gamma)
	}
	if rows := records(t, readFile(t, dir, "F.csv")); len(rows) != 102 || strings.Join(rows[0], ",") != "u,F,F_low,F_high" || rows[101][0] != "2.5" {
		t.Errorf("F.csv has %d rows, from %v to %v", len(rows), rows[0], rows[len(rows)-1])
	}
	model, want := filepath.Join(dir, "model.json"), numbers(t, readFile(t, table))["position"]
	for _, args := range [][]string{
		{model, "--errors"}, {file, "--model", model}, {file, "--model", model, "--set", "F=sin(u)"},
		{file, "--set", "gamma=0.1", "--set", "F=" + filepath.Join(dir, "F.csv")},
	} {
		got := numbers(t, ok(t, "", append([]string{"solve", "--rows", table}, args...)...))
		if diff := cmp.Diff(want, got["position"], cmpopts.EquateApprox(0, 1e-8)); diff != "" || (got["position_err"] != nil) != (args[1] == "--errors") {
			t.Errorf("%v:\n%s", args, diff)
		}
	}
	fails(t, "no --set that replaces", "", "solve", model, "--rows", table, "--errors", "--set", "gamma=0")
	fails(t, "nothing is left to learn", "", "fit", file, table, "--model", model)
}

func TestProblemUsageErrors(t *testing.T) {
	t.Chdir(filepath.Dir(problemFile(t, "correlator3")))
	const given = "solve correlator3.toml --set f=1-z^2 --set Delta=1.7 "
	for line, cause := range map[string]string{
		"solve correlator3.toml --at omega=1 --at k=1": "correlator3.toml: solve needs a value for f, Delta; give --set f=",
		"solve wilson.toml --at L=1":                   "holode problems wilson.toml > wilson.toml",
		"fit correlator3.toml":                         "one table of DATA",
		given:                                          "give --at or --rows",
		given + "--at omega=1":                         "give --at k=LIST",
		given + "--at omega=1 --at q=1":                "once for each of omega, k",
		given + "--at omega=1:2:3000 --at k=1:2:3000":  "past the limit",
		given + "--at omega=1 --at k=1 --set Delta=2":  "once for each name",
		given + "--at omega=1 --at k=1 --set g=1":      "the functions and numbers are: f, Delta",
		given + "--at omega=1 --at k=1 --set g=no.csv": "no.csv: no such file",
		given + "--at omega=1 --at k=1 --set g=m.json": "give a model as --model",
		given + "--at omega=1 --at k=1 --errors":       "needs the model.json",
		given + "--at omega=1 --at k=1 --layers 5":     "correlator3.toml: row 1 (omega = 1, k = 1): start",
	} {
		fails(t, cause, "", strings.Fields(line)...)
	}
}
