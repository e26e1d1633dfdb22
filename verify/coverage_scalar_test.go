package verify_test

import (
	"os"
	"testing"

	"github.com/holode/holode/verify"
)

// A slice of the study. HOLODE_STUDY=1 go test -v -run ScalarCoverage runs it all.
func TestScalarCoverage(t *testing.T) {
	studies := map[string][]verify.Trial{"labels, nine layers": verify.LabelTrials(9, 1)[5:], "curves": verify.CurveTrials(1)[16:24]}
	if os.Getenv("HOLODE_STUDY") != "" {
		studies = map[string][]verify.Trial{
			"labels, nine layers": verify.LabelTrials(9, 10), "labels, continuous": verify.LabelTrials(0, 10),
			"curves": verify.CurveTrials(5), "varied curves": verify.VariedCurveTrials(10),
		}
	}
	for name, trials := range studies {
		t.Run(name, func(t *testing.T) {
			groups, err := verify.BandCoverage(t.Context(), trials, 1)
			if err != nil {
				t.Fatal(err)
			}
			for _, g := range groups {
				t.Logf("%+v", g)
			}
			if all := groups[0]; all.Held < 0.9 || all.Rejected > all.Trials/50 || all.Width > 15 {
				t.Errorf("%+v; want 90%% held at no more than 15 times the error", all)
			}
		})
	}
}
