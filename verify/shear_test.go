package verify_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/holode/holode/verify"
)

func reproduceShear(t *testing.T, cases ...verify.ShearCase) []verify.ShearResult {
	t.Helper()
	results, err := verify.ReproduceShear(t.Context(), cases, &verify.ShearSettings{Starts: 1})
	if err != nil || len(results) != len(cases) {
		t.Fatalf("%d of %d results, error %v", len(results), len(cases), err)
	}
	return results
}

func TestFitsBeatTableS1ThirtyTimes(t *testing.T) {
	cases := verify.ShearTable()
	for i := range cases {
		cases[i].C1 = 0
	}
	for _, r := range reproduceShear(t, cases...) {
		for mode, s := range map[string]verify.Score{"layered": r.Layered, "continuous": r.Continuous} {
			dataOK := math.IsNaN(r.Paper.DataError) || 30*s.DataError < r.Paper.DataError
			if metricOK := 30*s.MetricError < r.Paper.MetricError; !metricOK || !dataOK || s.Problem != "" {
				t.Errorf("%s on %s, %s: %+v against the paper's %+v", r.Metric, r.Band.Name, mode, s, r.Paper)
			}
		}
	}
}

// A twentieth of the points keeps this quick; the command uses them all.
func TestRecipeComesNearTableS1(t *testing.T) {
	cases := verify.ShearTable()[6:9]
	for i := range cases {
		cases[i].Deleted = 1900
	}
	for _, r := range reproduceShear(t, cases...) {
		if ratio := r.Recipe.MetricError / r.Paper.MetricError; !(ratio > 0.1 && ratio < 10) {
			t.Errorf("%s on %s: %+v against the paper's %+v", r.Metric, r.Band.Name, r.Recipe, r.Paper)
		}
	}
}

func TestShearFailuresAreScored(t *testing.T) {
	cases := verify.ShearVariations()
	high := verify.ShearCase{Metric: "schwarzschild", Band: verify.Band{From: 0, To: 10}, Deleted: 1950}
	results := reproduceShear(t, high, cases[len(cases)-1])
	if high := results[0]; !strings.Contains(high.Layered.Problem, "diverge") || high.Continuous.Learned == nil {
		t.Errorf("high frequencies give %+v", high)
	}
	if exact := results[1].Layered; exact.Problem == "" || !(exact.MetricError > 0.01) {
		t.Errorf("ten layers on exact data give %+v", exact)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if results, err := verify.ReproduceShear(ctx, cases, nil); !errors.Is(err, context.Canceled) || len(results) > 0 {
		t.Errorf("a cancelled study gives %d results and the error %v", len(results), err)
	}
}
