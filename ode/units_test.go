package ode_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/ode"
)

type massCase struct {
	name string
	mass []float64
	f    func(t float64, y, f []float64)
	y0   []float64
	end  float64
}

func massCases() []massCase {
	cubic := func(t float64, y, f []float64) {
		u, v, w := y[0], y[1], math.Cos(t)+y[0]
		f[0], f[1], f[2] = v-u, v*v*v+v-w*w*w-w, y[2]-u*v
	}
	// Finite elements for a reacting rod, whose ends are held by algebraic equations.
	const n = 20
	rod := massCase{"rod", make([]float64, n*n), func(t float64, y, f []float64) {
		f[0], f[n-1] = y[0]-1-math.Sin(t), y[n-1]+y[n-2]-1
		for i := 1; i < n-1; i++ {
			f[i] = 50*(y[i-1]-2*y[i]+y[i+1]) + 1 - y[i]*y[i]
		}
	}, make([]float64, n), 1}
	for i := 1; i < n-1; i++ {
		copy(rod.mass[i*n+i-1:], []float64{1, 4, 1})
	}
	return []massCase{
		rod,
		{"semi-explicit", []float64{1, 0, 0, 0, 0, 0, 0, 0, 0}, cubic, []float64{2, 0, 0}, 5},
		{"shuffled", []float64{0, 0, 0, 1, 0, 0, 0, 0, 0}, func(t float64, y, f []float64) {
			cubic(t, y, f)
			f[0], f[1], f[2] = f[2], f[0], f[1]
		}, []float64{2, 0, 0}, 5},
		{"mixed", []float64{1, 0, 0, -2, 0, 0, 0.5, 0, 0}, func(t float64, y, f []float64) {
			cubic(t, y, f)
			f[0], f[1], f[2] = f[0]+2*f[1]+3*f[2], -2*f[0]+f[1]+f[2], f[0]/2-f[1]+4*f[2]
		}, []float64{2, 0, 0}, 5},
		{"Robertson", []float64{1, 0, 0, 0, 1, 0, 0, 0, 0}, func(_ float64, y, f []float64) {
			slow, fast := 0.04*y[0]-1e4*y[1]*y[2], 3e7*y[1]*y[1]
			f[0], f[1], f[2] = -slow, slow-fast, y[0]+y[1]+y[2]-1
		}, []float64{1, 0, 0.5}, 40},
		{"capacitor", []float64{1, -1, 0, -1, 1, 0, 0, 0, 2}, func(t float64, y, f []float64) {
			f[0], f[1], f[2] = math.Sin(t)-y[0], y[2]-y[1]-y[1]*y[1]*y[1], y[1]-3*y[2]+1
		}, []float64{0, 0, 0}, 5},
		{"regular", []float64{0, 2, 1, 1, 0, -1, 1, 1, 3}, func(_ float64, y, f []float64) {
			f[0], f[1], f[2] = -y[1]-y[0]*y[2], 1-y[0], -100*(y[2]-y[0]*y[1])
		}, []float64{1, 0.5, 0}, 3},
	}
}

// solve multiplies each equation by a factor, and takes each state in a unit.
func (c massCase) solve(t *testing.T, factors, units, absTols []float64) *ode.Solution {
	t.Helper()
	n := len(c.y0)
	mass, y := mat.NewDense(n, n, nil), make([]float64, n)
	mass.Apply(func(i, j int, _ float64) float64 { return factors[i] * c.mass[n*i+j] * units[j] }, mass)
	sol, err := ode.Solve(t.Context(), func(t float64, scaled, f []float64) {
		c.f(t, floats.MulTo(y, scaled, units), f)
		floats.Mul(f, factors)
	}, 0, c.end, floats.DivTo(make([]float64, n), c.y0, units), &ode.Settings{Method: ode.Radau{Mass: mass}, AbsTols: absTols})
	must(t, err)
	floats.Mul(sol.Final, units)
	return sol
}

func TestMassInAnyUnits(t *testing.T) {
	for _, c := range massCases() {
		t.Run(c.name, func(t *testing.T) {
			random, ones := rand.New(rand.NewPCG(1, 2)), slices.Repeat([]float64{1}, len(c.y0))
			draw := func(largest float64) (scales []float64) {
				for range ones {
					scales = append(scales, largest*math.Pow(1e-24, random.Float64()))
				}
				return scales
			}
			tolerances := func(units []float64) []float64 {
				return floats.DivTo(make([]float64, len(units)), slices.Repeat([]float64{1e-12}, len(units)), units)
			}
			want := c.solve(t, ones, ones, tolerances(ones))
			near(t, c.solve(t, ones, ones, nil).Final, want.Final, 1e-7)
			for range 10 {
				units := draw(1e12)
				got := c.solve(t, draw(1e12), units, tolerances(units))
				near(t, got.Final, want.Final, 1e-8)
				if got.Stats.Evals > want.Stats.Evals*3/2 {
					t.Errorf("work %+v, against %+v in units of 1", got.Stats, want.Stats)
				}
				// The default tolerance serves states that are not small, unless it is under the rounding of M.
				if c.name != "capacitor" {
					near(t, c.solve(t, draw(1e12), draw(1), nil).Final, want.Final, 1e-7)
				}
			}
		})
	}
}
