package main

import (
	"encoding/json"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const scalarData = testdata + "reference/scalar/"

func scalarNear(t *testing.T, want, got []float64, tol float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tol, 0)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func btzFriction(z float64) float64 { return 2 / math.Tanh(2*z) }

func TestSolveScalar(t *testing.T) {
	got := numbers(t, ok(t, "", strings.Fields("solve scalar --metric printed:w=-1/2 --lambda 1 --layers 9 --phi 0.25,1.25 --pi -0.125,0.1875")...))
	scalarNear(t, []float64{-0.9305999049727852, -7.126585690255452}, got["F"], 1e-12)

	want := numbers(t, readFile(t, scalarData, "curve-other.csv"))
	got = numbers(t, ok(t, "", strings.Fields("solve scalar --metric quintessence:w=-0.5 --m2 -0.8 --coupling 4=-0.5 --amplitude 0.05:1.5:30")...))
	scalarNear(t, want["pi"], got["pi"], 1e-10)

	drawn := ok(t, "", strings.Fields("solve scalar --metric btz --layers 9 --staggered --draw 20 --seed 2")...)
	got = numbers(t, ok(t, drawn, strings.Fields("solve scalar --metric btz --layers 9 --staggered --points -")...))
	scalarNear(t, numbers(t, drawn)["label"], got["label"], 0)

	if out := ok(t, "", strings.Fields("solve scalar --metric btz --lambda 1 --phi 30 --pi 0")...); !strings.HasSuffix(out, "\n30,0,,,,1\n") {
		t.Errorf("a field that blows up gives %q", out)
	}
}

func TestFitScalarLabels(t *testing.T) {
	dir, data := t.TempDir(), scalarData+"labelled-w0.csv"
	var summary struct{ Accuracy float64 }
	if err := json.Unmarshal([]byte(ok(t, "", "fit", "scalar", data, "--m2", "-1", "--lambda", "-1", "--layers", "9", "--out", dir, "--format", "svg", "--json")), &summary); err != nil || summary.Accuracy < 0.995 {
		t.Errorf("the accuracy is %v: %v", summary.Accuracy, err)
	}
	text := readFile(t, dir, "metric.csv")
	if !strings.HasPrefix(text, "z,R,R_low,R_high,sqrt_fg,") {
		t.Errorf("metric.csv is %q", text)
	}
	metric := numbers(t, text)
	scalarNear(t, hundredthsOf(20, 100, 10), metric["z"], 0)
	scalarNear(t, pluck(metric["z"], btzFriction), metric["R"], 0.005)

	// The model brings its layers and couplings, and the table its weights.
	fromModel := numbers(t, ok(t, "", "solve", "scalar", "--metric", filepath.Join(dir, "model.json"), "--phi", "0.2", "--pi", "0"))
	fromTable := numbers(t, ok(t, text, strings.Fields("solve scalar --metric - --layers 9 --phi 0.2 --pi 0")...))
	scalarNear(t, fromModel["F"], fromTable["F"], 1e-13)
}

func hundredthsOf(from, to, step int) (z []float64) {
	for k := from; k <= to; k += step {
		z = append(z, float64(k)/100)
	}
	return z
}

func TestFitScalarCurve(t *testing.T) {
	dir := t.TempDir()
	ok(t, strings.TrimPrefix(readFile(t, scalarData, "curve-w0.csv"), "phi,pi\n"), "fit", "scalar", "-", "--out", dir, "--format", "svg")
	metric := numbers(t, readFile(t, dir, "metric.csv"))
	scalarNear(t, hundredthsOf(10, 100, 1), metric["z"], 0)
	scalarNear(t, pluck(metric["z"], btzFriction), metric["R"], 1e-5)
	scalarNear(t, pluck(metric["z"], func(z float64) float64 { return math.Sinh(2*z) / math.Sinh(2) }), metric["sqrt_fg"], 1e-5)
}

func TestFitScalarCondensate(t *testing.T) {
	const table = "0,0\r0.001,0.0081\r0.002,0.0157\r0.004,0.0305\r0.008,0.0532\r0.016,0.0861\r"
	if out := ok(t, table, "fit", "scalar", "-", "--condensate", "--out", t.TempDir(), "--format", "svg"); !strings.Contains(out, "L and λ are not separately determined") {
		t.Errorf("the summary is %s", out)
	}
	fails(t, "add --condensate", table, "fit", "scalar", "-")
}

func TestTrainScalar(t *testing.T) {
	dir := t.TempDir()
	ok(t, "", "fit", "scalar", scalarData+"labelled-w0.csv", "--m2", "-1", "--lambda", "-1", "--train", "paper", "--epochs", "3", "--out", dir, "--format", "svg")
	if rows := records(t, readFile(t, dir, "metric.csv")); len(rows) != 10 || strings.Join(rows[0], ",") != "z,R,sqrt_fg" {
		t.Errorf("metric.csv is %q", rows)
	}
	ok(t, "", "solve", "scalar", "--metric", filepath.Join(dir, "model.json"), "--phi", "0.2", "--pi", "0")
}

func TestReproduceBTZ(t *testing.T) {
	dir := t.TempDir()
	out := ok(t, "", "reproduce", "btz", "--w", "0", "--epochs", "2", "--out", dir, "--format", "svg")
	if files := snapshot(t, dir); len(files) != 6 || len(records(t, readFile(t, dir, "table.csv"))) != 7 || !strings.Contains(out, "nearest that works, no E_reg") {
		t.Errorf("%d files, and the summary %s", len(files), out)
	}
}

func TestScalarBadInput(t *testing.T) {
	for _, c := range [][3]string{
		{"one class only", "phi,pi,label\n0.1,0,1\n0.2,0,1\n", "fit scalar -"},
		{"line 3", "phi,pi,label\n0.1,0,1\n0.2,0,2\n", "fit scalar -"},
		{"λ = 0", "", "fit scalar " + scalarData + "curve-w0.csv --m2 -1 --lambda 0"},
		{"needs labelled points", "", "fit scalar " + scalarData + "curve-w0.csv --layers 9"},
		{"needs --m2 and --lambda", "", "fit scalar " + scalarData + "labelled-w0.csv --train paper"},
		{"add --condensate", "mass,condensate\n1,2\n", "fit scalar -"},
		{"needs --condensate", "", "fit scalar - --radius 2"},
		{"needs --train paper", "", "fit scalar - --epochs 2"},
		{"neither a file nor a name", "", "solve scalar --metric rn:q=1 --amplitude 1"},
		{"does not go with --amplitude", "", "solve scalar --metric btz --amplitude 1 --layers 9"},
		{"as many", "", "solve scalar --metric btz --phi 1,2 --pi 1,2,3"},
		{"four numbers", "", "solve scalar --metric btz --draw 1 --box 0,1"},
		{"POWER=VALUE", "", "solve scalar --metric btz --amplitude 1 --coupling x"},
		{"no horizon", "", "reproduce btz --w -1"},
	} {
		fails(t, c[0], c[1], strings.Fields(c[2])...)
	}
}
