package main

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/holode/holode/internal/reproduce"
)

func TestReproduceShear(t *testing.T) {
	dir := t.TempDir()
	text := ok(t, "", "reproduce", "shear", "--metric", "rn:q=2", "--band", "C", "--starts", "1", "--out", dir, "--format", "svg")
	for _, want := range []string{"MRE of the generated data", "rn:q=2 C", "4.0e-02", "7.0e-03"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	rows := records(t, readFile(t, dir, "table.csv"))
	if len(rows) != 1+len(reproduce.Methods) || rows[0][10] != "metric_mre" {
		t.Fatalf("table.csv holds %q", rows)
	}
	for i, limit := range []float64{0.04, 0.4, 1e-3, 1e-3} {
		mre, err := strconv.ParseFloat(rows[1+i][10], 64)
		if err != nil || math.IsNaN(mre) || mre > limit {
			t.Errorf("row %q has an MRE above %v", rows[1+i], limit)
		}
	}
	for _, name := range []string{"fig2.svg", "fig3.svg"} {
		if strings.Count(readFile(t, dir, name), "<path") < 20 {
			t.Errorf("%s is all but empty", name)
		}
	}
	fails(t, "choose from", "", "reproduce", "shear", "--band", "D")
}
