package problem

import (
	"strings"
	"testing"

	"github.com/holode/holode/holo/internal/trial"
	"github.com/holode/holode/holo/observable"
)

func fitText(t *testing.T, text, table string) (*observable.Result, error) {
	t.Helper()
	data := trial.Must(trial.Must(Load(text, nil)).Read(strings.NewReader(table), nil))
	return observable.Fit(t.Context(), nil, data)
}

func TestFitRefusesAStartWithAPoleInTheSpan(t *testing.T) {
	const text = `
inputs = ["w", "k"]
coordinate = "z"
from = 1
to = 0
equations = ["Z'' + w^2*f'/(f*(w^2 - k^2*f))*Z' + (w^2 - k^2*f)/f^2*Z = 0"]
start = ["Z ~ (1 - z)^(I*w/f'(1))"]
outputs = ["C = re(Z'/Z)"]
[functions.f]
guess = "1 - z^3"
conditions = ["f(0) = 1", "f'(0) = 0", "f(1) = 0"]
`
	result, err := fitText(t, text, "w,k,C\n0.5,0.7,-0.3\n1.5,1.6,-0.4\n")
	trial.Fails(t, "the model that the fit starts from cannot be solved", err)
	if result != nil {
		t.Error("got a result")
	}
}

func TestFitRejectsAModelThatSolveRefuses(t *testing.T) {
	// The solution is sin(a*x), and its errors grow as exp(k*x).
	const text = `
inputs = ["a"]
coordinate = "x"
from = 0
to = 1
equations = ["y' = k*(y - sin(a*x)) + a*cos(a*x)"]
start = ["y = 0"]
outputs = ["drift = y", "rate = k*a"]
[numbers.k]
guess = 5
`
	if _, err := fitText(t, text, "a,rate\n1,6\n2,12\n3,18\n"); err != nil {
		t.Errorf("with errors that grow by exp(6): %v", err)
	}
	result, err := fitText(t, text, "a,rate\n1,26\n2,52\n3,78\n")
	trial.Misfit(t, "drift is uncertain", err)
	if result == nil || result.Verdict == "" {
		t.Error("want a result that keeps the verdict")
	}
}

func TestFitRejectsZerosThatItMisses(t *testing.T) {
	const text = `
inputs = ["a"]
coordinate = "x"
from = 0
to = 1
equations = ["y' = k^2*a"]
start = ["y = 0.5"]
outputs = ["last = y"]
[numbers.k]
guess = 0.3
`
	_, err := fitText(t, text, "a,last\n1,0\n2,0\n3,0\n")
	trial.Misfit(t, "every value is 0", err)
}
