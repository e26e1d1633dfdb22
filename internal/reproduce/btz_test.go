package reproduce

import (
	"math"
	"testing"
)

func TestBTZ(t *testing.T) {
	results, err := BTZ(t.Context(), BTZSettings{W: []float64{-0.5}, Epochs: 20})
	if err != nil {
		t.Fatal(err)
	}
	b, methods := results[0], map[string]int{}
	if want := (2*math.Cosh(1) - 1) / math.Sinh(1); math.Abs(b.Truth[8]-want) > 1e-14 || len(b.Loss[AsPrinted]) != len(b.Rates) || len(b.Loss[Nearest]) != len(b.Rates) {
		t.Errorf("R(1) is %v, want %v, and a loss of each recipe at each rate", b.Truth[8], want)
	}
	for _, run := range b.Runs {
		methods[run.Method]++
		if good := run.MRE < 0.005 && run.Accuracy > 0.995; run.Problem != "" || good != (run.Method == OurFit) {
			t.Errorf("%s %s: MRE %v, accuracy %v, problem %q", run.Method, run.Variant, run.MRE, run.Accuracy, run.Problem)
		}
	}
	if methods[AsPrinted] != 4 || methods[Nearest] != 2 || methods[OurFit] != 2 {
		t.Errorf("the runs are %v", methods)
	}
}
