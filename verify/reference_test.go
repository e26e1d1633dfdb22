package verify_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
	"github.com/holode/holode/verify"
)

type expr = sym.Real

var zero, one = sym.Const(0), sym.Const(1)

// scalar returns y′ = f(t, y, p) from y0 on [0, t1], with y0 for its input.
func scalar(y0, p, t1 float64, f func(t, y, p expr) expr, events ...sym.Event) verify.Problem {
	return verify.Problem{P: []float64{p}, X: []float64{y0}, T1: t1, System: sym.System{States: 1, Params: 1, Inputs: 1, Events: events,
		Slope: func(dydt []expr, t expr, y, p, _ []expr) { dydt[0] = f(t, y[0], p[0]) }}}
}

func decay(_, y, p expr) expr { return y.Mul(p).Neg() }

func TestReferenceHasItsDigits(t *testing.T) {
	const (
		e   = "2.71828182845904523536028747135266249775724709369995957496696762772"
		pi  = "3.14159265358979323846264338327950288419716939937510582097494459231"
		ln2 = "0.69314718055994530941723212145817656807550013436025525412068000949"
	)
	for name, c := range map[string]struct {
		verify.Problem
		want string
	}{
		"growth":   {scalar(1, -1, 1, decay), e},
		"backward": {scalar(1, 1, -1, decay), e},
		"quotient": {scalar(0, 4, 1, func(t, _, p expr) expr { return p.Div(t.Square().Shift(1)) }), pi},
		"exp":      {scalar(0, 0, 1, func(_, y, _ expr) expr { return y.Neg().Exp() }), ln2},
		"log1p":    {scalar(1, 0, 1, func(t, _, _ expr) expr { return t.Log1p().Shift(1).Scale(0.5).Shift(-1) }), ln2},
		"a switch": {scalar(0, 0, 2, func(t, _, _ expr) expr { return sym.Where(t.Exp().Shift(-2), zero, one) }), ln2},
		"a root":   {scalar(0, 0, 1, func(t, _, _ expr) expr { return one.Sub(t.Square()).Max(zero).Sqrt().Scale(4) }), pi},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := verify.Reference(t.Context(), c.Problem, 30)
			if err != nil {
				t.Fatal(err)
			}
			want, _, _ := big.ParseFloat(c.want, 10, 300, big.ToNearestEven)
			if miss, _ := want.Sub(want, got[0]).Float64(); !(math.Abs(miss) < 1e-30) {
				t.Errorf("%.35g is off by %g", got[0], miss)
			}
		})
	}
}

// Double precision has lost every digit by the end.
func TestReferenceOfChaos(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	p := lorenz
	p.T1 = 50
	y, err := verify.Reference(t.Context(), p, 21)
	const want = "[5.4639434907238684723 6.5427104967160579922 21.814439794306142193]"
	if got := fmt.Sprintf("%.20g", y); got != want || err != nil {
		t.Errorf("got %s and error %v, want %s", got, err, want)
	}
}

func TestReferenceAndItsDerivatives(t *testing.T) {
	level := func(_ expr, y, p, _ []expr) expr { return y[0].Sub(p[0]) }
	endless := scalar(0, 3, math.Inf(1), func(_, _, _ expr) expr { return sym.Const(2) }, sym.Event{When: level, Terminal: true})
	endless.System.Output = func(t expr, _, _, _ []expr) []expr { return []expr{t} }
	dose := sym.Event{At: func(p, _ []expr) expr { return p[0] }, Jump: func(_ expr, y, _, _ []expr) { y[0] = y[0].Shift(3) }}
	leap := sym.Event{When: func(t expr, _, p, _ []expr) expr { return sym.Where(t.Sub(p[0]), one, one.Neg()) },
		Jump: func(_ expr, y, _, _ []expr) { y[0] = y[0].Scale(2) }}
	hat, err := metricfn.NewSpline(1, []float64{0, 1, 2}, nil)
	if err != nil {
		t.Fatal(err)
	}
	spline := verify.Problem{P: []float64{1, 3, 1}, T1: 2, System: sym.System{States: 1, Params: 3,
		Start: func([]expr, expr, []expr, []expr) {},
		Slope: func(dydt []expr, t expr, _, p, _ []expr) { dydt[0] = hat.Trace(t, p) }}}
	tanh, sech2 := math.Tanh(1), 1/(math.Cosh(1)*math.Cosh(1))

	for name, c := range map[string]struct {
		verify.Problem
		want []float64 // y, then its derivatives by the parameters and the input
	}{
		"a steep decay":       {scalar(2, 300, 1, decay), []float64{2 * math.Exp(-300), -2 * math.Exp(-300), math.Exp(-300)}},
		"an empty span":       {scalar(3, 1, 0, decay), []float64{3, 0, 1}},
		"a gap in the series": {scalar(1, 2, 1, func(t, _, p expr) expr { return t.Pow(199).Mul(p) }), []float64{1.01, 0.005, 1}},
		"a far narrow pulse": {scalar(1, 5, 10, func(t, _, p expr) expr { return t.Sub(p).Square().Scale(-1e4).Exp() }),
			[]float64{1 + math.SqrtPi/100, 0, 1}},
		"a front":    {scalar(0, 1, 2, func(_, y, p expr) expr { return y.Sub(p).Scale(100).Tanh().Scale(0.5).Shift(1.5) }), []float64{3 + math.Ln2/200, -1, 2}},
		"from rest":  {scalar(0, 1, 1, func(_, y, p expr) expr { return one.Sub(y.Square().Sqrt().Mul(y).Mul(p)) }), []float64{tanh, (sech2 - tanh) / 2, sech2}},
		"not taken":  {scalar(1, 1, 1, func(t, y, p expr) expr { return decay(t, y, p).Add(y.Shift(-5).Max(zero).Sqrt()) }), []float64{1 / math.E, -1 / math.E, 1 / math.E}},
		"a switch":   {scalar(0, 1, 2, func(_, y, p expr) expr { return sym.Where(y.Sub(p), sym.Const(2), one) }), []float64{3, -1, 2}},
		"a brief on": {scalar(0, 0x1p-40, 2, func(t, _, p expr) expr { return sym.Where(p.Sub(t.Shift(-1).Square()), one, zero) }), []float64{0x1p-19, 0x1p20, 1}},
		"a dose":     {scalar(0, 0.5, 2, func(_, y, _ expr) expr { return y.Neg() }, dose), []float64{3 * math.Exp(-1.5), 3 * math.Exp(-1.5), math.Exp(-2)}},
		"at a jump":  {scalar(0, 2, 2, func(_, _, _ expr) expr { return one }, dose), []float64{5, math.NaN(), 1}},
		"a leap":     {scalar(0, 1, 3, func(_, _, _ expr) expr { return one }, leap), []float64{4, 1, 2}},
		"no end":     {endless, []float64{1.5, 0.5, -0.5}},
		"a spline":   {spline, []float64{4, 0.5, 1, 0.5}},
	} {
		t.Run(name, func(t *testing.T) {
			y, err1 := verify.Reference(t.Context(), c.Problem, 14)
			dp, err2 := verify.ReferenceJacobian(t.Context(), c.Problem, verify.ByParams, 14)
			dx, err3 := verify.ReferenceJacobian(t.Context(), c.Problem, verify.ByInputs, 14)
			if err := errors.Join(err1, err2, err3); err != nil {
				t.Fatal(err)
			}
			got := verify.Float64s(append(append(y, dp...), dx...))
			if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(1e-14, 0), cmpopts.EquateNaNs()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// The series of each function integrates to what the solver finds.
func TestReferenceOfEveryFunction(t *testing.T) {
	functions := []func(expr) expr{
		expr.Sqrt, expr.Exp, expr.Expm1, expr.Log, expr.Log1p, expr.Sin, expr.Cos, expr.Tan, expr.Asin, expr.Acos, expr.Atan,
		expr.Sinh, expr.Cosh, expr.Tanh, expr.Asinh, expr.Atanh, expr.Erf, expr.Sigmoid, expr.Softplus, expr.Inv,
		func(a expr) expr { return a.Shift(1).Acosh() }, func(a expr) expr { return a.Neg().Pow(-3) },
		func(a expr) expr { return a.Pow(0.3) }, func(a expr) expr { return a.Power(a) },
		func(a expr) expr { return a.Hypot(one) }, func(a expr) expr { return a.Atan2(a.Shift(-0.5)) },
	}
	p := verify.Problem{T0: 0.2, T1: 0.7, System: sym.System{States: len(functions),
		Start: func([]expr, expr, []expr, []expr) {},
		Slope: func(dydt []expr, t expr, _, _, _ []expr) {
			for i, f := range functions {
				dydt[i] = f(t).Scale(0.1)
			}
		}}}
	rows, err := verify.WorkPrecision(t.Context(), p, nil, []float64{1e-14})
	if err != nil || !(rows[0].Error < 1e-14) {
		t.Errorf("got %+v and error %v", rows, err)
	}
}

func TestReferenceOfMembersWithTheirOwnTimes(t *testing.T) {
	p := verify.Problem{P: []float64{0.5}, T1: 9, X: []float64{1, 2, 4, 0, math.NaN(), 3}, System: sym.System{States: 1, Params: 1, Inputs: 3,
		Span:  func(_, x []expr) (t0, t1 expr) { return x[0], x[2] },
		Times: func(_, x []expr) []expr { return x[1:] },
		Start: func(y0 []expr, _ expr, _, _ []expr) { y0[0] = one },
		Slope: func(dydt []expr, t expr, y, p, _ []expr) { dydt[0] = decay(t, y[0], p[0]) },
	}}
	a, b := math.Exp(-0.5), math.Exp(-1.5)
	errs, err := verify.GlobalError(t.Context(), p, []float64{a + 1e-3, b, math.NaN(), b - 1})
	if diff := cmp.Diff([]float64{1e-3, 0, math.NaN(), -1}, errs, cmpopts.EquateApprox(0, 2e-16), cmpopts.EquateNaNs()); diff != "" || err != nil {
		t.Error(diff, err)
	}
	dx, err := verify.ReferenceJacobian(t.Context(), p, verify.ByInputs, 16)
	want := []float64{a / 2, -a / 2, 0, b / 2, 0, -b / 2, 0, 0, 0, b / 2, 0, -b / 2}
	if diff := cmp.Diff(want, verify.Float64s(dx), cmpopts.EquateApprox(1e-15, 0)); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestReferenceRefuses(t *testing.T) {
	late, forever := scalar(1, 1, 1, decay), ball
	late.Times, forever.T1 = []float64{0.5, 2}, 20
	for want, p := range map[string]verify.Problem{
		"needs the problem's System": verify.Kepler(),
		"only in double precision": scalar(1, 1, 1, func(_, y, _ expr) expr {
			dst := make([]expr, 1)
			sym.External(dst, func(dst, args []float64) { dst[0] = args[0] }, nil, y)
			return dst[0]
		}),
		"singularity":        scalar(1, 1, 2, func(_, y, _ expr) expr { return y.Square() }),
		"slope is not":       scalar(-1, 1, 2, func(_, y, _ expr) expr { return y.Log() }),
		"state is not":       scalar(math.NaN(), 1, 2, decay),
		"slides":             scalar(0, 0.5, 1, func(_, y, p expr) expr { return sym.Where(y.Sub(p), one.Neg(), one) }),
		"stiff":              scalar(0, 1e9, 1, func(t, y, p expr) expr { return t.Sub(y).Mul(p).Add(y.Square()) }),
		"fires without end":  forever,
		"output time 1":      late,
		"no terminal event":  scalar(0, 1, math.Inf(1), func(_, _, p expr) expr { return p }),
		"not finite or runs": scalar(0, 1, math.NaN(), decay),
	} {
		t.Run(want, func(t *testing.T) {
			if got, err := verify.Reference(t.Context(), p, 10); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v and error %v", got, err)
			}
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := verify.Reference(ctx, lorenz, 1000); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// A study finds the same errors whether it is told the answer or not.
func TestStudiesNeedNoAnswer(t *testing.T) {
	known, plain := verify.ExpSine(), verify.ExpSine()
	plain.Exact = nil
	traced := scalar(1, 1, 2, func(t, y, p expr) expr { return y.Mul(t.Cos()).Mul(p) })
	var want []float64
	for i, p := range []verify.Problem{known, plain, traced} {
		rows, err := verify.WorkPrecision(t.Context(), p, &ode.Settings{Method: ode.Tsit5}, []float64{1e-5})
		if err != nil {
			t.Fatal(err)
		}
		o, err := verify.Convergence(t.Context(), p, ode.RK4)
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			want = []float64{rows[0].Error, 4, 3}
		}
		if diff := cmp.Diff(want, []float64{rows[0].Error, o.Step, o.Dense}, cmpopts.EquateApprox(0.03, 0)); diff != "" || rows[0].Doubt > 1e-12 {
			t.Errorf("problem %d, with a doubt of %g: %s", i, rows[0].Doubt, diff)
		}
	}
}

func TestGradientPrecision(t *testing.T) {
	p := lorenz
	p.T1, p.Times = 0.3, []float64{0.2, 0.3}
	for method, modes := range map[ode.Method]int{ode.Tsit5: 3, ode.Gauss{Stages: 4}: 2} {
		tables, err := verify.GradientPrecision(t.Context(), p, &ode.Settings{Method: method}, []float64{1e-5, 1e-10})
		if err != nil || len(tables) != modes || tables[adjoint.Forward] == nil {
			t.Fatalf("%v: got %v and error %v", method, tables, err)
		}
		for mode, rows := range tables {
			for _, w := range rows {
				if !(w.Error < 20*w.RelTol) || rows[1].Error >= rows[0].Error || rows[1].Stats.Evals <= rows[0].Stats.Evals {
					t.Errorf("%v, mode %v: %+v", method, mode, rows)
				}
			}
		}
	}
}

func TestImplicitMethodsByAddress(t *testing.T) {
	if _, err := verify.OrderConditions(&ode.Gauss{Stages: 2}); err != nil {
		t.Error(err)
	}
	decay := verify.Problem{Func: func(_ float64, y, dydt []float64) { dydt[0] = -y[0] }, T1: 1, Y0: []float64{1}}
	rows, err := verify.WorkPrecision(t.Context(), decay, &ode.Settings{Method: &ode.Radau{Mass: mat.NewDiagDense(1, []float64{2})}}, []float64{1e-8})
	if err != nil || rows[0].Error > 1e-7 {
		t.Errorf("with a mass matrix: got %+v and the error %v", rows, err)
	}
}
