package problem

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// attempt loads and solves a text at one row, with the guesses for its unknowns.
func attempt(ctx context.Context, text string, s *Settings, k float64) error {
	o, err := Load(text, s)
	if err != nil {
		return err
	}
	x := make([]float64, len(o.Inputs))
	x[0] = k
	_, err = o.Solve(ctx, guessOf(o.Functions, o.Numbers), x)
	return err
}

func TestErrorsNameTheKeyAndTheRemedy(t *testing.T) {
	shear := func(old, replacement string) string {
		text := example(t, "shear5")
		if !strings.Contains(text, old) {
			t.Fatalf("the example has no %q", old)
		}
		return strings.Replace(text, old, replacement, 1)
	}
	for _, c := range []struct{ text, want string }{
		{shear("title", "titel"), "line 1: the key titel is unknown; use title, inputs"},
		{shear("positive", "positiv"), "the key functions.f.positiv is unknown; use argument, range"},
		{shear(`"z"`, "z"), `line 4, column 14`},
		{shear(`["omega"]`, `"omega"`), "a list in [brackets]"},
		{shear(`["omega"]`, `"omega"`), "line 2, column 10: this key takes no string;"},
		{shear("from = 1\n", ""), "the key from is missing"},
		{shear("from = 1", "from = true"), "range: it needs two different numbers"},
		{shear("omega^2/f", "Omega^2/f"), `equations, entry 1: column 21 of "z^3*(f*phi'/z^3)' + Omega^2/f*phi = 0": Omega is unknown; names are case-sensitive, so try omega`},
		{shear("4*im", "4 im"), "outputs, entry 1: column 9 of"},
		{shear(" = 0\"]", "\"]"), "an equation needs an ="},
		{shear("equations", "define = [\"a = b\", \"b = 2*a\"]\nequations"), `define: column 7 of "b = 2*a": the definition of a uses itself`},
		{shear(`start = [`, `start = ["chi = 1", `), "there are 1, but start names 2 field(s): chi, phi"},
		{shear("I*omega/f'(1)", "I*omega"), "phi ~ has the exponent 2*I, but the equations allow only"},
		{shear("I*omega/f'(1)", "I*omega"), "-0.5*I"},
		{shear("series(phi, 4)", "series(phi, 4.5)"), "the series has no power 4.5; its powers rise in whole steps from 0"},
		{shear("4*im(series(phi, 4)/series(phi, 0))", "phi'/z^3"), "it goes like x^(-2)"},
		{shear(`"1 - z^4"`, `"1 - z"`), "functions.f.guess: f'(0) is -1, but its conditions ask for 0"},
		{shear(`"1 - z^4"`, `"(1 - z^2)*(1 - 4*z^2)"`), "but the file says that f is positive"},
		{shear("f(1) = 0", "f(0.5) = 0"), "a condition holds at an end of the range"},
		{shear(`["omega"]`, `["omega", "f"]`), "f has two meanings"},
		{brief("0; 1", "y'' = -y", "y = 1", "v = y", ""), "start: too few start values: the equations leave y' open"},
		{brief("0; 1", "y'' = 2*y'/z", "y ~ 1", "v = y", ""), "leave the term x^(3) of y open"},
		{brief("0; 1", "y'' + 2*y'/z = y", "y = 1; y' = 1", "v = y", ""), "no solution for y has these start values"},
		{brief("0; 1", "y' = y", "y = 1; y' = 2", "v = y", ""), "no solution for y has these start values"},
		{brief("0; 1", "z^3*y'' = y", "y ~ z", "v = y", ""), "equations, at z = 0: this is an irregular singular point"},
		{brief("1; 0", "z^2*y' = y", "y = 1", "v = y", ""), "equations, at z = 0: this is an irregular singular point"},
		{brief("0; 1", "y'^2 = y", "y = 1", "v = y", ""), "not linear in the highest derivative of y"},
		{brief("0; 1", "y' = y^2", "y = k", "v = y", ""), "row 1 (k = 2): equations: the solution stops at z = 0.5"},
		{brief("0; 1", "y' = 1", "y = 0", "v = sqrt(y - k)", ""), "should be real"},
		{brief("0; 1", "y' = a^2", "y = 0", "v = a", shootFor("a", "1", "y = -k")), "row 1 (k = 2): shoot.a: no root was found"},
		{brief("0; 1", "y' = a", "y = 0", "v = a", shootFor("a", "[0, 1]", "y = k")), "row 1 (k = 2): shoot.a: no root was found"},
		{brief("0; 1", "y' = a", "y = 0", "v = a", shootFor("a", "[0, 3]", "1/(y - 1.3) = 0")), "shoot.a: no root was found"},
		{brief("0; 1", "y' = a", "y = 0", "v = a", shootFor("a", "[0, 3]", "y = 1")+`nodes = "k/3"`), "nodes has to be a whole number"},
		{brief("0; 1", "y' = a", "y = 0", "v = a", shootFor("a", "[0, 3]", "(y - 1.1)^2 = 0")), "too close to be told apart"},
		{brief("0; 1", "y' = 1", "y = 0", "v = a", shootFor("a", "1", "y = k")), "does not change with the unknown"},
		{brief("0; 1", "y' = 1", "y = 0", "v = a", "[shoot.a]\nguess = 1"), "shoot.a: it needs until"},
		{brief("0; 1", "y' = a", "y = 0", "v = a", shootFor("a", "I", "abs(y) = k")), "the guess is complex, but until is one real"},
		{brief("0; 40", "y'' = k*y", "y = 1; y' = -sqrt(k)", "v = y", ""), "v is uncertain"},
		{strings.Repeat(" ", MaxBytes+1), "past the limit"},
	} {
		err := attempt(t.Context(), c.text, &Settings{Name: "my.toml"}, 2)
		if err == nil || !strings.HasPrefix(err.Error(), "my.toml: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestGivenValuesAreChecked(t *testing.T) {
	for given, want := range map[string]string{
		"f=1 - z^3/2":      "the given f: f(1) is 0.5, but its conditions ask for 0",
		"f=1 - mu*z^3":     "mu is not given",
		"f=1 - I*z^3":      "not a real function",
		"f=sqrt(z - 2)":    "not a finite real number",
		"mu=-1":            "mu is positive",
		"mu=z":             "the given mu: column 1",
		"g=1":              "the functions and numbers are: f, alpha, mu",
		"f=1 - z^3; mu=1/": "the text ends",
	} {
		if _, err := Load(example(t, "axion"), set(given)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", given, err, want)
		}
	}
}

func TestARowErrorNamesItsRow(t *testing.T) {
	o := load(t, example(t, "eos"), set("Lambda=1; c=1; W=log(cosh(x/2))"))
	_, err := o.Solve(t.Context(), nil, []float64{0.2, 1e-9})
	if fault, ok := errors.AsType[*RowError](err); !ok || fault.Row != 1 || fault.Inputs != "T = 1e-09" {
		t.Errorf("got %v, want an error of the second row", err)
	}
}

func FuzzLoad(f *testing.F) {
	for _, c := range tables {
		f.Add(example(f, c.problem))
	}
	for _, c := range closedForms {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) { survive(t, text) })
}

// survive fails if a text does anything but solve, or give an error with its name.
func survive(t *testing.T, text string) (solved bool) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	err := attempt(ctx, text, nil, 1.5)
	if err != nil && !strings.HasPrefix(err.Error(), "problem: ") {
		t.Errorf("%v, for\n%s", err, text)
	}
	return err == nil
}

func TestMutatedFiles(t *testing.T) {
	random, solved := rand.New(rand.NewPCG(5, 6)), 0
	pieces := strings.Fields(`' ^2 ^-1 ^0.5 *z /z *I *0 +1 -z *log(z) *sqrt(z) /f *omega *phi 0 1 ( ) = ~ " [ ]`)
	for range 400 {
		text := example(t, []string{"shear", "shear5", "correlator3", "wilson", "oscillator", "axion"}[random.IntN(6)])
		first := strings.Index(text, "coordinate")
		at := first + random.IntN(len(text)-first)
		if survive(t, text[:at]+pieces[random.IntN(len(pieces))]+text[min(at+random.IntN(2), len(text)):]) {
			solved++
		}
	}
	if solved == 0 {
		t.Error("no mutation reached the solver")
	}
}

func TestASplineIsNotContinuedFarPastItsRange(t *testing.T) {
	for _, c := range []struct {
		problem, truth  string
		inside, outside []float64
	}{
		{"oscillator", "gamma=0; F=sin(u)", []float64{2.5, 9}, []float64{3, 1}},
		{"wilson", "w=1; V0=0", []float64{1}, []float64{2.5}},
	} {
		text := example(t, c.problem)
		o, m := load(t, text, nil), splined(load(t, text, set(c.truth)))
		if _, err := o.Solve(t.Context(), m, c.inside); err != nil {
			t.Error(err)
		}
		if _, err := o.Solve(t.Context(), m, c.outside); err == nil || !strings.Contains(err.Error(), ".range: the solution needs") {
			t.Errorf("%s: got %v, want an error of the range", c.problem, err)
		}
	}
}

func TestAGuessThatPassesOverRootsIsRefused(t *testing.T) {
	for _, guess := range []string{"1 + 3*k", "2.1 + k"} {
		o := load(t, brief("0; pi", "y'' + w^2*y = 0", "y = 0; y' = 1", "root = w", shootFor("w", guess, "y = 0")), nil)
		if got, err := o.Solve(t.Context(), nil, []float64{0, 1}); !errors.Is(err, errUncounted) {
			t.Errorf("%s: got %v and %v", guess, got, err)
		}
	}
}
