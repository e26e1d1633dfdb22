package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/holode/holode/holo"
)

// evaluate prints each function of an exported model, and of its first draw, at
// the points of a table that has them.
const evaluate = `
import csv, json, sys
import exported

rows = list(csv.DictReader(sys.stdin))
argument = next(iter(rows[0]))
print(json.dumps([
    {name: [model[name](float(row[argument])) for row in rows] for name in rows[0] if callable(model.get(name))}
    for model in [exported.model, *exported.draws]
]))
`

// checkPython compares the Python form of a model with the table of its curves.
func checkPython(t *testing.T, model, table string, draws bool) {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("there is no python3")
	}
	dir, flags, want := t.TempDir(), []string{"export", model}, []map[string][]float64{numbers(t, table)}
	if draws {
		flags = append(flags, "--draws", "1", "--seed", "3")
		want = append(want, numbers(t, ok(t, "", append(flags, "--to", "csv")...)))
	}
	writeFile(t, ok(t, "", append(flags, "--to", "python")...), dir, "exported.py")
	python := exec.CommandContext(t.Context(), "python3", "-c", evaluate)
	python.Dir, python.Stdin = dir, strings.NewReader(table)
	out, err := python.CombinedOutput()
	var got []map[string][]float64
	if err != nil || json.Unmarshal(out, &got) != nil || len(got) != len(want) || len(got[0]) == 0 {
		t.Fatalf("%v: %s", err, out)
	}
	for k := range want {
		for name, values := range got[k] {
			near(t, fmt.Sprint(name, " of model ", k), want[k][name], values, 1e-12)
		}
	}
}

func TestPythonAgreesWithTheFit(t *testing.T) {
	var bump strings.Builder
	for _, z := range span(0, 1, 401) {
		fmt.Fprintln(&bump, z, (1-z*z*z)*(1+0.3*z*z*math.Exp(-(z-0.6)*(z-0.6)/0.004)))
	}
	rough := solveCSV(t, writeFile(t, bump.String(), t.TempDir(), "bump.csv"), "0.25:10:40")
	for name, c := range map[string]struct{ stdin, line string }{
		"knots":   {rough, "shear -"},
		"layers":  {solveCSV(t, "rn:q=1", "0.1:2:20", "--layers", "10"), "shear - --layers 10"},
		"derived": {"", "entropy " + testdata + "reference/entropy/emd-Q1.csv --shear " + cleanSpectrum},
		"pole":    {"", "scalar " + testdata + "reference/scalar/curve-w0.csv --m2 -1 --lambda -1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			summary := ok(t, c.stdin, append(strings.Fields("fit --format svg "+c.line), "--out", dir)...)
			if name == "knots" && strings.Contains(summary, " 0 interior knots") {
				t.Errorf("the fit has no knots:\n%s", summary)
			}
			model, table := filepath.Join(dir, "model.json"), readFile(t, dir, "metric.csv")
			near(t, "the CSV form", numbers(t, table), numbers(t, ok(t, "", "export", model, "--to", "csv")), 1e-12)
			checkPython(t, model, table, true)
		})
	}
}

func TestPythonAgreesWithAProblemsFit(t *testing.T) {
	dir := t.TempDir()
	text := strings.Replace(ok(t, "", "problems", "oscillator"), "\nequations", "\ndefine = [\"E(u) = exp(3*F(u))\"]\nequations", 1)
	ok(t, "", "fit", writeFile(t, text, dir, "p.toml"), testdata+"problems/oscillator.csv", "--out", dir, "--format", "svg")
	for _, table := range []string{"F.csv", "E.csv"} {
		checkPython(t, filepath.Join(dir, "model.json"), readFile(t, dir, table), true)
	}
}

func TestEveryStoredModelExports(t *testing.T) {
	models, _ := filepath.Glob("../../holo/testdata/v*/*.json")
	if len(models) == 0 {
		t.Fatal("no models")
	}
	for _, model := range models {
		t.Run(filepath.Base(model), func(t *testing.T) { checkPython(t, model, ok(t, "", "export", model, "--to", "csv"), false) })
	}
}

func TestVersion1WeightsExportAtTheirNodes(t *testing.T) {
	table := numbers(t, ok(t, "", "export", "../../holo/testdata/v1/weights.json", "--to", "csv"))
	near(t, "z", span(0.108, 0.99, 10), table["z"], 1e-15)
}

func TestDrawsScatterAsTheBand(t *testing.T) {
	dir := t.TempDir()
	ok(t, "", "fit", "shear", testdata+"inputs/with-errors/columns.csv", "--out", dir, "--format", "svg", "--compare", "emd:Q=1")
	model := filepath.Join(dir, "model.json")
	band := numbers(t, ok(t, "", "export", model, "--to", "csv", "--at", "0.7"))
	draws := numbers(t, ok(t, "", "export", model, "--to", "csv", "--at", "0.7", "--draws", "2000"))["f"]
	inside := pluck(draws, func(f float64) float64 {
		if band["f_low"][0] < f && f < band["f_high"][0] {
			return 1
		}
		return 0
	})
	near(t, "the share of draws within the band", 0.95, stat.Mean(inside, nil), 0.02)

	fails(t, "limit of 100000", "", "export", model, "--draws", "100001")
	fails(t, "leaves the range of f", "", "export", model, "--to", "csv", "--at", "1.5")
	fails(t, "knows its uncertainty", "", "export", "../../holo/testdata/v1/training.json", "--draws", "1")
	fails(t, "none of the functions", "", "fit", "scalar", "-", "--compare", model, "--out", dir)
}

func TestRejectedModelSaysSo(t *testing.T) {
	dir := t.TempDir()
	data := numbers(t, readFile(t, testdata, "inputs/with-errors/columns.csv"))
	for i := range data["im"] {
		data["im"][i] *= -1
	}
	_, cause, status := holode(t, spectrumCSV(data), "fit", "shear", "-", "--out", dir, "--format", "svg")
	m, err := holo.ReadModel(strings.NewReader(readFile(t, dir, "model.json")))
	if status != exitUnexplained || err != nil || cause != "holode: "+m.Verdict+"\n" {
		t.Fatalf("status %d and %q; the file has %+v, %v", status, cause, m, err)
	}
	model := filepath.Join(dir, "model.json")
	for _, args := range [][]string{{"export", model}, {"solve", "shear", "--omega", "1", "--metric", model}} {
		if _, warning, _ := holode(t, "", args...); !strings.Contains(warning, "not to be trusted: "+m.Verdict) {
			t.Errorf("%s warns %q", args[0], warning)
		}
	}
}
