package ode_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

// A zero row of the mass matrix makes an algebraic equation. The start need not
// satisfy it.
func ExampleRadau_mass() {
	reaction := func(_ float64, y, f []float64) {
		slow, fast := 0.04*y[0]-1e4*y[1]*y[2], 3e7*y[1]*y[1]
		f[0], f[1], f[2] = -slow, slow-fast, y[0]+y[1]+y[2]-1
	}
	method := ode.Radau{Mass: mat.NewDiagDense(3, []float64{1, 1, 0})}
	sol, err := ode.Solve(context.Background(), reaction, 0, 40, []float64{1, 0, 0.5}, &ode.Settings{Method: method})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n%.6g\n", math.Abs(sol.Y[0][2]), sol.Final)
	// Output:
	// 0.0000
	// [0.715827 9.18553e-06 0.284164]
}

func diagonal(d ...float64) ode.Radau { return ode.Radau{Mass: mat.NewDiagDense(len(d), d)} }

func TestMassMatrixFromAStateOfZero(t *testing.T) {
	sol, err := ode.Solve(t.Context(), func(_ float64, y, f []float64) { f[0], f[1] = 1-y[1], y[0]-y[1] }, 0, 2, []float64{0, 0}, &ode.Settings{Method: diagonal(2, 0)})
	must(t, err)
	near(t, sol.Final[1], 1-1/math.E, 1e-9)
}

func TestRobertsonWithConstraint(t *testing.T) {
	solve := func(m ode.Radau, relTol, absTol float64) *ode.Solution {
		sol, err := ode.Solve(t.Context(), func(_ float64, y, f []float64) {
			slow, fast := 0.04*y[0]-1e4*y[1]*y[2], 3e7*y[1]*y[1]
			if f[0], f[1], f[2] = -slow, slow-fast, fast; m.Mass != nil {
				f[2] = y[0] + y[1] + y[2] - 1
			}
		}, 0, 1e11, []float64{1, 0, 0}, &ode.Settings{Method: m, RelTol: relTol, AbsTol: absTol, Times: []float64{0, 1e-3, 40, 1e5, 1e11}})
		must(t, err)
		return sol
	}
	want := solve(ode.Radau{}, 1e-11, 1e-20)
	for _, tol := range [][3]float64{{0, 0, 1e-9}, {1e-4, 1e-10, 1e-4}, {1e-10, 1e-14, 1e-10}} {
		got := solve(diagonal(1, 1, 0), tol[0], tol[1])
		near(t, got.Y, want.Y, tol[2])
		if plain := solve(ode.Radau{}, tol[0], tol[1]); got.Stats.Evals > 2*plain.Stats.Evals {
			t.Errorf("work %+v, against %+v without the constraint", got.Stats, plain.Stats)
		}
	}
}

// The equations u′ = −u + v, 0 = v³ + v − w³ − w with w = cos t + u, and 0 = z − uv
// are mixed and shuffled, so that M is full and singular, or has zeros on its diagonal.
func TestMassMatricesOfAnyShape(t *testing.T) {
	for name, mixing := range map[string][]float64{
		"diagonal": {1, 0, 0, 0, 1, 0, 0, 0, 1},
		"shuffled": {0, 0, 1, 1, 0, 0, 0, 1, 0},
		"scaled":   {1e-9, 0, 0, 0, 0, 1e6, 0, 1e-7, 0},
		"mixed":    {1, 2, 3, -2, 1, 1, 0.5, -1, 4},
	} {
		for _, dir := range []float64{1, -1} {
			t.Run(fmt.Sprint(name, dir), func(t *testing.T) {
				a, mass := mat.NewDense(3, 3, mixing), &mat.Dense{}
				mass.Mul(a, mat.NewDiagDense(3, []float64{1, 0, 0}))
				f := func(t float64, y, f []float64) {
					u, v, w := y[0], y[1], math.Cos(t)+y[0]
					mat.NewVecDense(3, f).MulVec(a, mat.NewVecDense(3, []float64{v - u, v*v*v + v - w*w*w - w, y[2] - u*v}))
				}
				times := floats.Span(make([]float64, 11), 0, 5*dir)
				sol, err := ode.Solve(t.Context(), f, 0, 5*dir, []float64{2, 0, 0}, &ode.Settings{Method: ode.Radau{Mass: mass}, Times: times})
				must(t, err)
				for i, at := range times {
					u := 2 + math.Sin(at)
					near(t, sol.Y[i], []float64{u, u + math.Cos(at), u * (u + math.Cos(at))}, 1e-8)
				}
			})
		}
	}
}

// The constraints turn, so that no choice of pivots lasts; and they jump at t = 2.
func TestTurningConstraints(t *testing.T) {
	f := func(t float64, y, f []float64) {
		sin, cos := math.Sincos(t)
		a, b := y[1]-y[0], y[2]-math.Floor(t/2)
		f[0], f[1], f[2] = y[2]-y[1], cos*a+sin*b, cos*b-sin*a
	}
	for _, grid := range [][]float64{nil, floats.Span(make([]float64, 121), 0, math.Pi)} {
		sol, err := ode.Solve(t.Context(), f, 0, math.Pi, []float64{1, 0, 0},
			&ode.Settings{Method: diagonal(1, 0, 0), Breakpoints: []float64{2}, Grid: grid})
		must(t, err)
		u := 1 + math.Exp(-math.Pi) - math.Exp(2-math.Pi)
		near(t, sol.Final, []float64{u, u, 1}, 1e-9)
	}
}

// Linear finite elements have a banded mass matrix.
func TestBandedMass(t *testing.T) {
	const n = 5000
	const dx = 1.0 / (n + 1)
	mass := mat.NewBandDense(n, n, 1, 1, slices.Repeat([]float64{dx / 6, 4 * dx / 6, dx / 6}, n))
	y0 := make([]float64, n)
	for i := range y0 {
		y0[i] = math.Sin(math.Pi * dx * float64(i+1))
	}
	sol, err := ode.Solve(t.Context(), func(_ float64, y, f []float64) {
		floats.ScaleTo(f, -2, y)
		floats.Add(f[1:], y[:n-1])
		floats.Add(f[:n-1], y[1:])
		floats.Scale(1/dx, f)
	}, 0, 0.1, y0, &ode.Settings{Method: ode.Radau{Mass: mass}, RelTol: 1e-6, Times: []float64{0.1}})
	must(t, err)
	floats.AddScaled(sol.Final, -math.Exp(-0.1*math.Pi*math.Pi), y0)
	near(t, floats.Norm(sol.Final, math.Inf(1)), 0, 1e-7)
}

// Newton's first correction of the guess leaves the domain of the logarithm.
func TestPoorGuessOfAlgebraicPart(t *testing.T) {
	f := func(_ float64, y, f []float64) { f[0], f[1] = -y[0], math.Log(y[1])-y[0] }
	sol, err := ode.Solve(t.Context(), f, 0, 1, []float64{1, 500}, &ode.Settings{Method: diagonal(1, 0), Times: []float64{0, 1}})
	must(t, err)
	near(t, sol.Y, [][]float64{{1, math.E}, {1 / math.E, math.Exp(1 / math.E)}}, 1e-9)
}

func TestBadMass(t *testing.T) {
	solve := func(m ode.Radau, constraint func(y []float64) float64) error {
		f := func(_ float64, y, f []float64) { f[0], f[1] = y[1], constraint(y) }
		_, err := ode.Solve(t.Context(), f, 0, 1, []float64{1, 1}, &ode.Settings{Method: m})
		return err
	}
	good := func(y []float64) float64 { return y[0] + y[1] }
	_ = failure(t, solve(diagonal(1, 0, 0), good), ode.ErrInput, "3×3, for 2")
	_ = failure(t, solve(diagonal(1, math.NaN()), good), ode.ErrInput, "NaN in row 1")
	_ = failure(t, solve(diagonal(1, 0), func([]float64) float64 { return math.NaN() }), ode.ErrNotFinite, "f[1]")
	for _, bad := range []func(y []float64) float64{
		func(y []float64) float64 { return y[0] - 2 },
		func(y []float64) float64 { return y[1]*y[1] + 1 },
		func([]float64) float64 { return 0 },
	} {
		_ = failure(t, solve(diagonal(1, 0), bad), ode.ErrConstraint, "index 1")
	}
}

func TestBatchWithMass(t *testing.T) {
	sys := sym.System{States: 2, Inputs: 3, Slope: func(f []sym.Real, _ sym.Real, y, _, x []sym.Real) {
		f[0], f[1] = y[1].Neg(), y[1].Square().Sub(x[2].Mul(y[0].Square()))
	}}
	got, err := solveBatch(t, sys, 0, 1, &ode.Settings{Method: diagonal(1, 0)}, []float64{1, 1, 4, 1, 1, -1, 1, 1, 9})
	_ = failure(t, err, ode.ErrConstraint, "member 1")
	near(t, slices.Delete(got, 2, 4), []float64{math.Exp(-2), 2 * math.Exp(-2), math.Exp(-3), 3 * math.Exp(-3)}, 1e-9)
}
