package observable_test

import (
	"errors"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/trial"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

func TestALongTableIsRejectedByAShareOfIt(t *testing.T) {
	omega := floats.Span(make([]float64, 60_000), 0.1, 1)
	re, im := observable.Parts(trial.Must(shear.Solve(t.Context(), metricfn.ReissnerNordstrom(1), omega, &shear.Settings{Layers: 10})))
	result, err := observable.Fit(t.Context(), &holo.Settings{NoKnots: true}, shear.Observable.NewData(omega, re, im))
	if _, misfit := errors.AsType[*holo.MisfitError](err); !misfit || !strings.Contains(result.Verdict, "--layers 10") {
		t.Fatalf("got %v", err)
	}
	if n := len(result.Data[0].Fitted[0]); n != len(omega) {
		t.Errorf("%d of %d rows are fitted", n, len(omega))
	}
}
