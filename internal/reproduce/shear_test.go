package reproduce

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func reproduceShear(t *testing.T, cases ...ShearCase) []ShearResult {
	t.Helper()
	results, err := Shear(t.Context(), cases, ShearSettings{Starts: 1})
	if err != nil || len(results) != len(cases) {
		t.Fatalf("%d of %d results, error %v", len(results), len(cases), err)
	}
	return results
}

// The limits on bands A, B and C are ten times the manual's errors of the metric,
// and no less than rounding can bring. Those of the data are far smaller.
func TestFitsBeatTableS1(t *testing.T) {
	polynomial := [3]float64{1e-11, 1e-10, 4e-8}
	limits := map[string][3]float64{
		"schwarzschild": polynomial, "rn:q=1": polynomial, "rn:q=2": polynomial,
		"emd:Q=1": {3e-9, 3e-8, 2e-5}, "emd:Q=5": {9e-7, 2e-5, 5e-4},
	}
	cases := ShearTable()
	for i := range cases {
		cases[i].C1 = 0
	}
	for _, r := range reproduceShear(t, cases...) {
		for mode, s := range map[string]Score{"layered": r.Scores[Layered], "continuous": r.Scores[Continuous]} {
			limit := limits[r.Metric][r.Band.Name[0]-'A']
			if !(s.MetricError < limit && s.DataError < limit/10) || s.Problem != "" {
				t.Errorf("%s on %s, %s: %+v against a limit of %g", r.Metric, r.Band.Name, mode, s, limit)
			}
		}
	}
}

// A twentieth of the points keeps this quick; the command uses them all.
func TestRecipeComesNearTableS1(t *testing.T) {
	cases := ShearTable()[6:9]
	for i := range cases {
		cases[i].Deleted = 1900
	}
	for _, r := range reproduceShear(t, cases...) {
		if ratio := r.Scores[Recipe].MetricError / r.Paper.MetricError; !(ratio > 0.3 && ratio < 7) {
			t.Errorf("%s on %s: %+v against the paper's %+v", r.Metric, r.Band.Name, r.Scores[Recipe], r.Paper)
		}
	}
}

func TestShearFailuresAreScored(t *testing.T) {
	cases := ShearVariations()
	high := ShearCase{Metric: "schwarzschild", Band: Band{From: 0, To: 10}, Deleted: 1950}
	results := reproduceShear(t, high, cases[len(cases)-1])
	if high := results[0]; !strings.Contains(high.Scores[Layered].Problem, "diverge") || high.Scores[Continuous].Learned == nil {
		t.Errorf("high frequencies give %+v", high)
	}
	if exact := results[1].Scores[Layered]; exact.Problem == "" || !(exact.MetricError > 0.01) {
		t.Errorf("ten layers on exact data give %+v", exact)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if results, err := Shear(ctx, cases, ShearSettings{}); !errors.Is(err, context.Canceled) || len(results) > 0 {
		t.Errorf("a cancelled study gives %d results and the error %v", len(results), err)
	}
}
