package holo_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/trial"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/holo/shear"
)

// fitFile fits the first lines of a table in testdata/verdicts, or all of them.
func fitFile(t *testing.T, name string, lines int) (*observable.Result, error) {
	t.Helper()
	o := shear.Observable
	if strings.HasPrefix(name, "scalar") {
		o = scalar.Describe(nil)
	}
	text := strings.SplitAfter(string(trial.Must(os.ReadFile("../testdata/verdicts/"+name+".csv"))), "\n")
	return observable.Fit(t.Context(), nil, trial.Must(o.Read(strings.NewReader(strings.Join(text[:min(lines, len(text))], "")), nil)))
}

func TestRejections(t *testing.T) {
	for name, cause := range map[string]string{
		"shear-two-black-holes": "disagree systematically",
		"shear-outlier":         "line 42 lies",
		"shear-zero-im":         "does not explain",
		"scalar-random":         "too much to take for noise",
	} {
		r, err := fitFile(t, name, math.MaxInt)
		trial.Misfit(t, cause, err)
		if saved := trial.Must(holo.ReadModel(bytes.NewReader(trial.Must(json.Marshal(r.Model))))); !strings.Contains(saved.Verdict, cause) {
			t.Errorf("%s: the model file says %q", name, saved.Verdict)
		}
	}
}

func TestRepeatedRowsCountOnce(t *testing.T) {
	twenty, all := trial.Must(fitFile(t, "shear-repeated", 21)), trial.Must(fitFile(t, "shear-repeated", math.MaxInt))
	if diff := cmp.Diff(twenty.At("f", 0.3, 0.8), all.At("f", 0.3, 0.8)); diff != "" {
		t.Error(diff)
	}
}

func TestUndeclaredCorrelation(t *testing.T) {
	r := trial.Must(fitFile(t, "shear-correlated", math.MaxInt))
	tau := trial.Must(shear.Predict(r.Model)).RelaxationTime
	if !r.Data[0].Correlated || math.Abs(tau.Value-0.14422) > 2.5*tau.Error {
		t.Errorf("τ is %v, want 0.14422; correlated: %v", tau, r.Data[0].Correlated)
	}
}

func TestOutlierWithoutErrors(t *testing.T) {
	for _, off := range []float64{30, 1e3, 1e5} {
		d := transform(80, 10, 1e-5)
		d.Columns[0].Values[33] += off * 1e-5
		_, err := holo.Fit(t.Context(), problem(d), nil)
		trial.Misfit(t, "row 34 lies", err)
	}
}

func TestUnconvergedFitIsRejected(t *testing.T) {
	_, err := holo.Fit(t.Context(), problem(transform(6, 10, 0)), &holo.Settings{MaxSteps: 1})
	trial.Misfit(t, "not converged", err)
}

// Rivals are fitted side by side, and which of them ends first must not matter.
func TestCoresChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var outcomes [2][]string
	for k := range outcomes {
		runtime.GOMAXPROCS(1 + 3*k)
		r, err := fitFile(t, "shear-over-piT", math.MaxInt)
		outcomes[k] = []string{err.Error(), string(trial.Must(json.Marshal(r.Model)))}
		for _, f := range r.Rivals {
			outcomes[k] = append(outcomes[k], fmt.Sprint(f.Name, f.LogOdds))
		}
	}
	if diff := cmp.Diff(outcomes[0], outcomes[1]); diff != "" || len(outcomes[0]) < 3 {
		t.Errorf("with %d rivals: %s", len(outcomes[0])-2, diff)
	}
}

func TestRivals(t *testing.T) {
	d := transform(60, 10, 1e-4)
	with := func(c holo.Scalar) holo.Problem {
		p := problem(d)
		p.Scalars[0] = c
		return p
	}
	rival := func(name string, c holo.Scalar) holo.Rival {
		return holo.Rival{Name: name, Problem: func() (holo.Problem, error) { return with(c), nil }, Advice: func(*holo.Result) string { return "try " + name }}
	}
	known := func(c float64) holo.Scalar { return holo.Scalar{Name: "c", Value: c, Known: true} }
	settings := &holo.Settings{Rivals: []holo.Rival{
		rival("1", known(1)), rival("2", known(2)), rival("3", known(3)),
		{Problem: func() (holo.Problem, error) { return holo.Problem{}, errors.New("no such account") }},
	}}
	// A bent u makes up for a wrong c, so only the rival shows the fault.
	r, err := holo.Fit(t.Context(), with(known(2.05)), settings)
	if trial.Misfit(t, "try 2", err); len(r.Rivals) != 1 {
		t.Errorf("the rivals are %+v", r.Rivals)
	}
	r = mustFit(t, with(known(2.0001)), settings)
	if len(r.Rivals) != 1 || r.Rivals[0].Name != "2" || math.Abs(r.Rivals[0].LogOdds) > 1 {
		t.Errorf("the rivals are %+v, want one as likely as the fit", r.Rivals)
	}
}
