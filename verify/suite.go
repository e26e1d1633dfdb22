package verify

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
)

// Check is a measured deviation and the most that it may be.
type Check struct {
	Study, Name  string
	Value, Limit float64
}

// OK reports whether the check passes. NaN does not.
func (c Check) OK() bool { return c.Value <= c.Limit }

// Curve is an error against the work spent on it.
type Curve struct {
	Title  string // what was solved; curves that share it belong on the same axes
	Label  string
	Unit   string // of Work
	Work   []float64
	Errors []float64
}

// Report is the result of [Suite].
type Report struct {
	Checks []Check

	Orders []Curve // error against the number of equal steps
	Work   []Curve // error against evaluations
	Layers []Curve // error against the number of layers
}

// Suite runs every study on standard problems and on the holographic flows, and
// compares with closed forms and published values. A miss is a [Check] that is
// not OK. An error means that a study could not finish, and comes beside the
// results before it.
func Suite(ctx context.Context) (*Report, error) {
	r := &Report{}
	for _, study := range []func(context.Context) error{r.methods, r.work, r.stiff, r.network, r.shear, r.scalar} {
		if err := study(ctx); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r *Report) check(study string, value, limit float64, format string, args ...any) {
	r.Checks = append(r.Checks, Check{study, fmt.Sprintf(format, args...), value, limit})
}

// methods checks each method's order conditions and measures its orders.
func (r *Report) methods(ctx context.Context) error {
	for _, m := range []ode.Method{ode.Euler, ode.Heun, ode.BS3, ode.RK4, ode.Dopri5, ode.Tsit5, ode.DOP853, ode.Dopri8, ode.Radau{}, ode.Gauss{Stages: 3}} {
		if err := r.method(ctx, m, Kepler(), ExpSine()); err != nil {
			return err
		}
	}
	// Its leading error on the orbit is so small that rounding comes before the asymptote.
	return r.method(ctx, ode.Vern7, ExpSine())
}

func (r *Report) method(ctx context.Context, m ode.Method, problems ...Problem) error {
	formulas, err := OrderConditions(m)
	var count int
	var residual float64
	for _, c := range formulas {
		count, residual = count+c.Count, max(residual, c.Residual)
	}
	if err != nil && residual <= conditionTolerance {
		return err
	}
	r.check("methods", residual, conditionTolerance, "%v: %d order conditions", m, count)

	step, dense := claimedOrders(m)
	var stepMiss, denseMiss float64
	for _, p := range problems {
		o, err := Convergence(ctx, p, m)
		if err != nil {
			return err
		}
		stepMiss, denseMiss = max(stepMiss, math.Abs(o.Step-float64(step))), max(denseMiss, math.Abs(o.Dense-float64(dense)))
		r.Orders = append(r.Orders,
			Curve{p.Name, m.String(), "steps", o.Steps, o.Errors},
			Curve{p.Name + ", interpolant", m.String(), "steps", o.Steps, o.DenseErrors})
	}
	r.check("methods", stepMiss, 0.3, "%v: measured order against %d", m, step)
	r.check("methods", denseMiss, 0.3, "%v: interpolant's order against %d", m, dense)
	return nil
}

// workCurve records a work-precision table, and returns its last error.
func (r *Report) workCurve(ctx context.Context, p Problem, m ode.Method, tightest float64) (float64, error) {
	tols := floats.LogSpan(make([]float64, 9), 1e-4, tightest)
	rows, err := WorkPrecision(ctx, p, &ode.Settings{Method: m}, tols)
	if err != nil {
		return 0, err
	}
	c := Curve{Title: p.Name, Label: m.String(), Unit: "evaluations"}
	for _, w := range rows {
		c.Work, c.Errors = append(c.Work, float64(w.Stats.Evals)), append(c.Errors, w.Error)
	}
	r.Work = append(r.Work, c)
	return rows[len(rows)-1].Error, nil
}

func (r *Report) work(ctx context.Context) error {
	// Each limit is the tolerance times roughly the growth of errors along the solution.
	for _, c := range []struct {
		Problem
		limit float64
	}{{Arenstorf(), 1e-7}, {Pleiades(), 1e-10}, {Brusselator(), 1e-11}} {
		var worst float64
		for _, m := range []ode.Method{ode.Dopri5, ode.Tsit5, ode.Vern7, ode.DOP853, ode.Dopri8} {
			last, err := r.workCurve(ctx, c.Problem, m, 1e-12)
			if err != nil {
				return err
			}
			worst = max(worst, last)
		}
		r.check("problems", worst, c.limit, "%s: the pairs of order 5 to 8 at RelTol 1e-12", c.Name)
	}
	return nil
}

func (r *Report) stiff(ctx context.Context) error {
	for _, p := range []Problem{Robertson(), VanDerPol()} {
		if _, err := r.workCurve(ctx, p, ode.Radau{}, 1e-8); err != nil {
			return err
		}
		sol, err := ode.Solve(ctx, p.Func, p.T0, p.T1, p.Y0, &ode.Settings{Method: ode.Radau{}, AbsTol: ode.NoAbsTol})
		if err != nil {
			return err
		}
		var worst float64
		for i, want := range p.Final {
			worst = max(worst, math.Abs(sol.Final[i]/want-1))
		}
		r.check("problems", worst, 1e-9, "%s: each component by Radau at RelTol 1e-9", p.Name)
	}
	return nil
}

// layers checks that a network of Euler steps converges to its flow at first
// order, and at second once extrapolated. It returns the errors of the smallest.
func (r *Report) layers(ctx context.Context, study, name string, f Flow, smallest int) (first LayerError, err error) {
	var n, total, cutoff, step, extrapolated []float64
	for k := range 9 {
		e, err := f.Compare(ctx, smallest<<k)
		if err != nil {
			return first, err
		}
		if k == 0 {
			first = e
		}
		n, total, cutoff = append(n, float64(e.Layers)), append(total, e.Total), append(cutoff, e.Cutoff)
		step, extrapolated = append(step, e.Step), append(extrapolated, e.Extrapolated)
	}
	title := study + ", " + name
	r.Layers = append(r.Layers,
		Curve{title, "total", "layers", n, total}, Curve{title, "cutoff", "layers", n, cutoff},
		Curve{title, "step", "layers", n, step}, Curve{title, "step, extrapolated", "layers", n, extrapolated})
	r.check(study, math.Abs(measuredOrder(n, step, roundingFloor)-1), 0.3, "%s: order of the layers against 1", name)
	r.check(study, math.Abs(measuredOrder(n, extrapolated, roundingFloor)-2), 0.3, "%s: extrapolated order against 2", name)

	const accuracy = 1e-3
	predicted := n[len(n)-1] * step[len(n)-1] / accuracy
	f.Exact = nil
	needed, err := f.LayersNeeded(ctx, accuracy)
	r.check(study, math.Abs(float64(needed)/predicted-1), 0.05, "%s: a step error of 0.1%% needs %d layers, as order 1 predicts", name, needed)
	return first, err
}
