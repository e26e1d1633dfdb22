package formula_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/formula"
)

func Example() {
	sys, err := formula.Text{
		Fields:    []string{"x"},
		Params:    []string{"k"},
		Inputs:    []string{"x0"},
		Equations: []string{"x'' + k^2*x = 0"},
		Start:     []string{"x = x0", "x' = 0"},
		Outputs:   []string{"x"},
	}.System()
	if err != nil {
		log.Fatal(err)
	}
	solver, err := adjoint.New(sys, 0, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	x, byK := make([]float64, 1), make([]float64, 1)
	if err := solver.Jacobian(context.Background(), x, byK, nil, []float64{2}, []float64{1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("cos 2 = %.6f, -sin 2 = %.6f\n", x[0], byK[0])
	// Output: cos 2 = -0.416147, -sin 2 = -0.909297
}

func TestSolutions(t *testing.T) {
	for name, c := range map[string]struct {
		text    formula.Text
		x, want []float64
	}{
		"the state is the first inputs": {
			formula.Text{Fields: []string{"y"}, Inputs: []string{"g"}, Equations: []string{"y'' = -g"}},
			[]float64{1, 2, 4}, []float64{1, -2},
		},
		"complexity spreads": {
			formula.Text{Fields: []string{"a", "b"}, Equations: []string{"a' = b", "b' = I*b"}, Start: []string{"a = 0", "b = 1"}},
			nil, []float64{math.Sin(1), 1 - math.Cos(1), math.Cos(1), math.Sin(1)},
		},
		"coupled highest derivatives, in any order": {
			formula.Text{
				Time: "s", Fields: []string{"u", "v", "w"}, Define: []string{"twice(x) = 2*x"},
				Equations: []string{"w' = u' + v'", "s*u' + v' = twice(s)", "u' - s*v' = 1 - s^2"},
				Start:     []string{"u = 0", "v = 0", "w = 0"}, Outputs: []string{"u", "v", "w", "v''"},
			},
			nil, []float64{1, 0.5, 1.5, 1},
		},
	} {
		sys, err := c.text.System()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		batch, err := ode.NewBatch(sys, 0, 1, nil)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := make([]float64, batch.Outputs())
		if err := batch.Solve(t.Context(), got, nil, c.x); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 1e-8)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestErrors(t *testing.T) {
	y := []string{"y"}
	for want, text := range map[string]formula.Text{
		"one equation for each":     {Fields: y},
		"column 8":                  {Fields: y, Equations: []string{"y' = 2 y"}},
		"not linear in the highest": {Fields: y, Equations: []string{"y'^2 = y"}},
		"no equation has a deriv":   {Fields: y, Equations: []string{"y = t"}},
		"two meanings":              {Fields: y, Params: y, Equations: []string{"y' = y"}},
		"y' has no value":           {Fields: y, Equations: []string{"y'' = y"}, Start: []string{"y = 1"}},
		"fixes no highest":          {Fields: []string{"y", "w"}, Equations: []string{"y' = w'", "y = w"}},
	} {
		if _, err := text.System(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLinksNoFilesOrPlots(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "internal/expr") {
		t.Fatalf("go list: %v", err)
	}
	for _, name := range []string{"toml", "plot", "cobra", "holode/holo/"} {
		if strings.Contains(string(out), name) {
			t.Errorf("the package links %s", name)
		}
	}
}

func TestTailsKeepTheirDigits(t *testing.T) {
	sys, err := formula.Text{
		Fields: []string{"y"}, Inputs: []string{"x"}, Equations: []string{"y' = 0"}, Start: []string{"y = 0"},
		Outputs: []string{"erfc(x)", "sigmoid(-20*x)", "UnitStep[x]"},
	}.System()
	if err != nil {
		t.Fatal(err)
	}
	batch, err := ode.NewBatch(sys, 0, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	var xs, want []float64
	for x := -7.0; x < 26; x += 0.125 {
		xs, want = append(xs, x), append(want, math.Erfc(x), 1/(1+math.Exp(20*x)), max(0, math.Copysign(1, x)))
	}
	got := make([]float64, len(want))
	if err := batch.Solve(t.Context(), got, nil, xs); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(2e-15, 0)); diff != "" {
		t.Error(diff)
	}
}
