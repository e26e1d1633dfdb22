package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/holode/holode/verify"
)

func TestVerifyWritesItsFiles(t *testing.T) {
	dir := t.TempDir()
	var stdout, stderr bytes.Buffer
	if status := run(t.Context(), []string{"verify", "--json", "--format", "svg", "--out", dir}, nil, &stdout, &stderr); status != 0 {
		t.Fatalf("status %d: %s", status, &stderr)
	}
	var printed struct{ Checks []struct{ OK bool } }
	if err := json.Unmarshal(stdout.Bytes(), &printed); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"checks.csv", "orders.csv", "work.csv", "layers.csv", "orders.svg", "work.svg", "layers.svg"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(name) != ".csv" {
			continue
		}
		rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
		if err != nil || len(rows) < 40 || name == "checks.csv" && len(rows) != 1+len(printed.Checks) {
			t.Errorf("%s has %d rows, and %d checks were printed; error %v", name, len(rows), len(printed.Checks), err)
		}
	}
}

func TestVerifyFailsOnAMiss(t *testing.T) {
	var stdout bytes.Buffer
	cmd := &cobra.Command{}
	cmd.SetOut(&stdout)
	curves := []verify.Curve{{}}
	err := newReport(cmd, "").finishChecks(cmd, &verify.Report{
		Checks: []verify.Check{{Name: "good", Limit: 1}, {Name: "large", Value: 2, Limit: 1}, {Name: "lost", Value: math.NaN(), Limit: 1}},
		Orders: curves, Work: curves, Layers: curves,
	})
	if err == nil || !strings.Contains(err.Error(), `2 of 3 checks missed, first "large"`) || strings.Count(stdout.String(), "MISS") != 2 {
		t.Errorf("got error %v after\n%s", err, &stdout)
	}
}
