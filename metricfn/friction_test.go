package metricfn_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// checkFriction holds both At and Trace of r against want.
func checkFriction(t *testing.T, r metricfn.Func, want func(z float64) float64, tol float64) {
	t.Helper()
	zs := []float64{1e-8, 0.05, 0.33, 1}
	batch, err := ode.NewBatch(sym.System{
		States: 1, Params: len(r.Params()),
		Start:  func(_ []sym.Real, _ sym.Real, _, _ []sym.Real) {},
		Slope:  func(_ []sym.Real, _ sym.Real, _, _, _ []sym.Real) {},
		Output: func(z sym.Real, _, p, _ []sym.Real) []sym.Real { return []sym.Real{r.Trace(z, p)} },
	}, zs[0], 1, &ode.Settings{Times: zs})
	if err != nil {
		t.Fatal(err)
	}
	traced := make([]float64, len(zs))
	if err := batch.Solve(t.Context(), traced, r.Params(), nil); err != nil {
		t.Fatal(err)
	}
	for i, z := range zs {
		if diff := cmp.Diff([]float64{want(z), want(z)}, []float64{r.With(r.Params()).At(z), traced[i]}, cmpopts.EquateApprox(tol, 0)); diff != "" {
			t.Errorf("at z = %v (-want +got):\n%s", z, diff)
		}
	}
}

func TestNamedFriction(t *testing.T) {
	for spec, want := range map[string]func(float64) float64{
		"BTZ":                    func(z float64) float64 { return 2 / math.Tanh(2*z) },
		"planar: d = 3":          func(z float64) float64 { return 3 / math.Tanh(3*z) },
		"quintessence:w=-3/4":    func(z float64) float64 { return (-1.5 + 2*math.Cosh(z/2)) / math.Sinh(z/2) },
		"printed:w=-0.5":         func(z float64) float64 { return (-1 + 2*math.Cosh(2*z)) / math.Sinh(2*z) },
		"quintessence:w=0.25e+0": func(z float64) float64 { return (0.5 + 2*math.Cosh(2.5*z)) / math.Sinh(2.5*z) },
	} {
		r, err := metricfn.NamedFriction(spec)
		if err != nil {
			t.Fatal(err)
		}
		checkFriction(t, r, want, 1e-14)
	}
	for spec, cause := range map[string]string{"btz:w=0": "no parameter", "quintessence": "one finite", "planar:d=1/0": "one finite", "printed:w=-1": "no horizon"} {
		if _, err := metricfn.NamedFriction(spec); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, want %q", spec, err, cause)
		}
	}
	if _, err := metricfn.NamedFriction("btz.csv"); !errors.Is(err, metricfn.ErrUnknownFriction) {
		t.Errorf("a file's name gives %v", err)
	}
}

func TestPole(t *testing.T) {
	kinked, err := metricfn.NewSpline(1, []float64{0, 0.25, 1}, []float64{1, 0, 3})
	if err != nil {
		t.Fatal(err)
	}
	r := metricfn.Pole{Residue: 0.5, Odd: kinked, Rest: metricfn.Constant(7)}
	checkFriction(t, r, func(z float64) float64 { return 0.5/z + z*math.Abs(4*z*z-1) + 7 }, 1e-14)
	checkFriction(t, metricfn.Pole{Residue: 2}, func(z float64) float64 { return 2 / z }, 1e-15)
	if got := r.Breakpoints(); !slices.Equal(got, []float64{0.5}) {
		t.Errorf("the breakpoints are %v", got)
	}
}

func TestFrictionTable(t *testing.T) {
	var z, r []float64
	for k := 100; k >= 10; k-- {
		z, r = append(z, float64(k)/100), append(r, metricfn.BTZ().At(float64(k)/100))
	}
	table, err := metricfn.FrictionTable(z, r)
	if err != nil {
		t.Fatal(err)
	}
	checkFriction(t, table, metricfn.BTZ().At, 2e-6)
	for cause, rows := range map[string][2][]float64{
		"too few": {z[:3], r[:3]}, "covers": {z[:50], r[:50]}, "two values": {append(z[:91:91], 1), append(r[:91:91], 0)}, "values of z but": {z, r[1:]},
	} {
		if _, err := metricfn.FrictionTable(rows[0], rows[1]); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
