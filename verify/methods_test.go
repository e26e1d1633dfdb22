package verify

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestSuite(t *testing.T) {
	r, err := Suite(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range r.Checks {
		if !c.OK() {
			t.Errorf("missed: %+v", c)
		}
	}
	if len(r.Checks) < 40 {
		t.Errorf("only %d checks", len(r.Checks))
	}
}

// The counts are sequence A000081 of the OEIS.
func TestTreeCounts(t *testing.T) {
	counts := make([]int, 10)
	for _, tree := range rootedTrees(len(counts)) {
		counts[tree.order-1]++
	}
	if diff := cmp.Diff([]int{1, 1, 2, 4, 9, 20, 48, 115, 286, 719}, counts); diff != "" {
		t.Error(diff)
	}
}

// Each fault keeps its row's sum, so that the solver itself accepts it.
func TestPlantedCoefficientsAreCaught(t *testing.T) {
	for _, original := range []*ode.Tableau{ode.Heun, ode.BS3, ode.RK4, ode.Dopri5, ode.Tsit5, ode.Vern7, ode.DOP853, ode.Dopri8} {
		m := *original
		m.A, m.DenseA, m.Dense = slices.Clone(m.A), slices.Clone(m.DenseA), slices.Clone(m.Dense)
		rows := map[*[]float64]string{&m.B: "step", &m.ELow: "low estimate"}
		if m.EOrder > 1 {
			rows[&m.E] = "estimate"
		}
		for i := range m.A {
			rows[&m.A[i]] = "step"
		}
		if last := len(m.B) - 1; m.B[last] == 0 {
			rows[&m.A[last]] = "estimate"
		}
		for _, dense := range [][][]float64{m.DenseA, m.Dense} {
			for i := range dense {
				rows[&dense[i]] = "interpolant"
			}
		}
		for row, formula := range rows {
			if good := *row; len(good) > 1 {
				*row = slices.Clone(good)
				(*row)[0] += 1e-7
				(*row)[len(good)-1] -= 1e-7
				_, err := OrderConditions(&m)
				wantError(t, err, "the "+formula+" of "+m.Name)
				*row = good
			}
		}
	}
}

func TestOverstatedOrdersAreCaught(t *testing.T) {
	m := *ode.Tsit5
	m.Order, m.EOrder, m.DenseOrder = 6, 5, 5
	_, err := OrderConditions(&m)
	for _, text := range []string{"step of Tsit5: order 5, not 6", "estimate of Tsit5: order 4, not 5", "interpolant of Tsit5: order 4, not 5"} {
		wantError(t, err, text)
	}
	m.Order = 99
	_, err = OrderConditions(&m)
	wantError(t, err, "order 99 is outside")
	_, err = OrderConditions(&ode.Tableau{})
	wantError(t, err, "one per stage")
}

func TestSuiteMissesOnAFaultyMethod(t *testing.T) {
	m := *ode.Dopri5
	m.B, m.Dense = slices.Clone(m.B), nil
	m.B[2], m.B[3] = m.B[3], m.B[2]
	r := &Report{}
	if err := r.method(t.Context(), &m, Kepler(), ExpSine()); err != nil {
		t.Fatal(err)
	}
	if len(r.Checks) != 3 || slices.ContainsFunc(r.Checks, Check.OK) {
		t.Errorf("want three misses, got %+v", r.Checks)
	}
}

func TestUnusableProblems(t *testing.T) {
	still := sym.System{States: 1, Inputs: 1, Slope: func([]sym.Real, sym.Real, []sym.Real, []sym.Real, []sym.Real) {}}
	short, both, stray := Brusselator(), Brusselator(), Brusselator()
	short.Final, both.System, stray.Times = short.Final[:1], still, []float64{1}
	for want, p := range map[string]Problem{
		"has 1 values": short, "needs one of": both, "only a System": stray, "one of Func and System": {},
	} {
		_, err := Convergence(t.Context(), p, ode.RK4)
		wantError(t, err, want)
		_, err = WorkPrecision(t.Context(), p, nil, []float64{1e-6})
		wantError(t, err, want)
	}
	_, err := Convergence(t.Context(), Problem{System: still, X: []float64{1, 2}, T1: 1}, ode.RK4)
	wantError(t, err, "one member")
	brief := ExpSine()
	brief.T1 = 1e-3
	_, err = Convergence(t.Context(), brief, nil)
	wantError(t, err, "lengthen the span")
}

// Single errors scatter by a factor of ten, so the two solvers are compared
// through a joint fit of log work against log error.
func TestWorkAgainstSciPy(t *testing.T) {
	file, err := os.ReadFile("testdata/scipy_dop853.csv")
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(file)))
	reader.Comment = '#'
	records, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []Problem{Arenstorf(), Pleiades(), Brusselator()} {
		var work, errs [2][]float64 // logarithms, SciPy's and ours
		for _, record := range records {
			if record[0] != p.Name {
				continue
			}
			var v [3]float64 // tolerance, evaluations, error
			for i := range v {
				if v[i], err = strconv.ParseFloat(record[i+1], 64); err != nil {
					t.Fatal(err)
				}
			}
			ours, err := WorkPrecision(t.Context(), p, &ode.Settings{AbsTol: 4 * v[0]}, []float64{4 * v[0]})
			if err != nil {
				t.Fatal(err)
			}
			work[0], errs[0] = append(work[0], math.Log(v[1])), append(errs[0], math.Log(v[2]))
			work[1], errs[1] = append(work[1], math.Log(float64(ours[0].Stats.Evals))), append(errs[1], math.Log(ours[0].Error))
		}
		_, slope := stat.LinearRegression(slices.Concat(errs[:]...), slices.Concat(work[:]...), nil, false)
		level := func(i int) float64 { return (floats.Sum(work[i]) - slope*floats.Sum(errs[i])) / float64(len(work[i])) }
		ratio := math.Exp(level(1) - level(0))
		t.Logf("%s: %.2f times SciPy's evaluations", p.Name, ratio)
		if !(ratio <= 1.1) {
			t.Error("that is more than 1.1")
		}
	}
}
