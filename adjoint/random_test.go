package adjoint_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/ode"
	"github.com/holode/holode/ode/sym"
)

var (
	firstSeed = flag.Int("first", 11, "the seed of the first random problem")
	problems  = flag.Int("problems", 23, "the number of random problems")
	patience  = flag.Duration("patience", time.Minute, "the time after which a random problem counts as hung")
)

// The inputs of a random problem.
const (
	startInput = iota // y₀
	freeInput         // x
	spanInput
	doseInput
	timeInput // two output times
	inputs    = timeInput + 2
)

// A randomProblem runs from the time 0 to 2 in units in which everything is about 1. The
// solver gets it in others. A third state relaxes to a function of the first two, at
// once if its equation is algebraic, and adds to the slope of the second.
type randomProblem struct {
	slope                    [2]expression
	start, jump, rest, level expression
	rate                     float64 // of that relaxation
	mass                     *mat.Dense

	ownSpan, ownTimes, dose, event, terminal, endless bool
	times                                             []float64

	origin, unit float64    // of the time
	sizes        [3]float64 // of the state
	units        [2]float64 // of the parameters
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func newRandomProblem(rng *rand.Rand) (pr randomProblem, set adjoint.Settings) {
	chance := func(n int) bool { return rng.IntN(n) == 0 }
	set.ODE.Method = oneOf[ode.Method](rng, nil, nil, ode.Vern7, ode.Tsit5, ode.Dopri5, ode.Dopri8, ode.Radau{}, ode.Radau{}, ode.Gauss{})
	set.ODE.RelTol, set.Memory = oneOf(rng, 0, 0, 1e-7, 1e-10), oneOf(rng, 0, 0, 1)
	set.Mode = oneOf(rng, adjoint.Auto, adjoint.Forward, adjoint.Continuous, adjoint.Discrete)
	if _, explicit := set.ODE.Method.(*ode.Tableau); !explicit && set.ODE.Method != nil && set.Mode == adjoint.Discrete {
		set.Mode = adjoint.Auto
	}
	pr.rate = 1
	if _, stiff := set.ODE.Method.(ode.Radau); stiff {
		pr.rate = oneOf(rng, 1, 1e3, 1e7)
		if set.Mode != adjoint.Continuous && chance(2) {
			last := oneOf(rng, 0.0, 1)
			pr.mass = mat.NewDense(3, 3, []float64{2, rng.Float64(), 0, -rng.Float64(), 1, 0, 0, 0, last})
		}
	}
	roughness := oneOf(rng, smooth, kinked, jumping)
	if pr.mass != nil || set.ODE.Method == ode.Dopri8 {
		roughness = min(roughness, kinked)
	}
	all := len(variables)
	pr.slope = [2]expression{randomExpression(rng, 1, all, min(roughness, kinked)), randomExpression(rng, 1+rng.IntN(3), oneOf(rng, all-2, all-1, all-1), roughness)}
	pr.start, pr.jump = randomExpression(rng, 1, all-2, smooth), randomExpression(rng, 1, all, smooth)
	pr.rest, pr.level = randomExpression(rng, 1, all, smooth-2), randomExpression(rng, 1, all-1, smooth-2)
	if pr.mass == nil {
		pr.ownSpan, pr.ownTimes, pr.dose = chance(4), chance(3), chance(4)
		pr.event, pr.terminal = set.ODE.Method != ode.Dopri8 && chance(4), chance(2)
	}
	pr.times = []float64{oneOf(rng, 0.5, 1.1), 2}
	pr.unit = oneOf(rng, 1, -1, 1e-9, -1e6)
	pr.sizes = oneOf(rng, [][3]float64{{1, 1, 1}, {1e-3, 1e-3, 1e-3}, {1e-30, 1e-30, 1e-30}, {1e20, 1e20, 1e20}, {1e20, 1, 1e8}, {1, 1e12, 1}}...)
	pr.origin, pr.units = pr.unit*oneOf(rng, 0.0, 0, -1, 30), [2]float64{oneOf(rng, 1, 1e-8, 1e12), oneOf(rng, 1, 1, -1e5)}
	if pr.mass != nil {
		if pr.sizes[0] != pr.sizes[1] { // then they are not added
			pr.mass.Set(0, 1, 0)
			pr.mass.Set(1, 0, 0)
		}
		set.ODE.Method = ode.Radau{Mass: pr.mass}
	}
	if chance(5) {
		set.ODE.MaxStep, set.ODE.FirstStep = 0.3*math.Abs(pr.unit), oneOf(rng, 0, 1e-7, 0.3)*math.Abs(pr.unit)
	}
	if chance(5) {
		set.ODE.Breakpoints = []float64{pr.origin + pr.unit*1.1, pr.origin + pr.unit*2*rng.Float64(), pr.origin}
	}
	if chance(5) {
		set.ODE.AbsTol = cmp.Or(set.ODE.RelTol, 1e-9) * slices.Min(pr.sizes[:]) / 10
	}
	pr.endless = pr.mass == nil && !pr.ownSpan && chance(8)
	for i := 0; i < len(pr.times) && !pr.ownTimes; i++ {
		set.ODE.Times = append(set.ODE.Times, pr.origin+pr.unit*pr.times[i])
	}
	return pr, set
}

func (pr randomProblem) system() sym.System {
	clock := func(t sym.Real) sym.Real { return t.Scale(pr.unit).Shift(pr.origin) }
	values := func(t sym.Real, y, p, x reals) reals {
		v := reals{t.Shift(-pr.origin).Scale(1 / pr.unit), p[0].Scale(1 / pr.units[0]), p[1].Scale(1 / pr.units[1]), x[freeInput]}
		for i, y := range y {
			v = append(v, y.Scale(1/pr.sizes[i]))
		}
		return v
	}
	sys := sym.System{States: 3, Params: 2, Inputs: inputs,
		Start: func(y0 reals, t sym.Real, p, x reals) {
			y0[0], y0[1] = x[startInput].Scale(pr.sizes[0]), pr.start.traced(values(t, nil, p, x)).Scale(pr.sizes[1])
			y0[2] = pr.rest.traced(values(t, y0, p, x)).Scale(pr.sizes[2])
		},
		Slope: func(dydt reals, t sym.Real, y, p, x reals) {
			v := values(t, y, p, x)
			f := reals{pr.slope[0].traced(v), pr.slope[1].traced(v).Add(v[6].Sin()), pr.rest.traced(v).Sub(v[6]).Scale(pr.rate)}
			for i := range dydt {
				dydt[i] = f[i]
				if pr.mass != nil && i < 2 {
					dydt[i] = f[0].Scale(pr.mass.At(i, 0)).Add(f[1].Scale(pr.mass.At(i, 1)))
				}
				dydt[i] = dydt[i].Scale(pr.sizes[i] / pr.unit)
			}
		},
		Output: func(t sym.Real, y, p, x reals) reals {
			v := values(t, y, p, x)
			return reals{v[4].Add(v[0]), v[5]}
		},
	}
	jump := func(t sym.Real, y, p, x reals) { y[1] = pr.jump.traced(values(t, y, p, x)).Scale(pr.sizes[1]) }
	if pr.ownSpan {
		sys.Span = func(_, x reals) (t0, t1 sym.Real) { return clock(x[spanInput]), clock(two) }
	}
	if pr.ownTimes {
		sys.Times = func(_, x reals) reals { return reals{clock(x[timeInput]), clock(x[timeInput+1])} }
	}
	if pr.dose {
		sys.Events = append(sys.Events, sym.Event{At: func(_, x reals) sym.Real { return clock(x[doseInput]) }, Jump: jump})
	}
	if pr.event {
		e := sym.Event{When: func(t sym.Real, y, p, x reals) sym.Real {
			return pr.level.traced(values(t, y, p, x)).Sub(values(t, y, p, x)[0])
		}, Terminal: pr.terminal}
		if !pr.terminal {
			e.Jump = jump
		}
		sys.Events = append(sys.Events, e)
	}
	return sys
}

// solve sets dst to a member's outputs, by one plain solve after another.
func (pr randomProblem) solve(dst, p, x []float64) error {
	var buffer [7]float64
	values := func(t float64, y []float64) []float64 {
		return append(append(buffer[:0], t, p[0], p[1], x[freeInput]), y...)
	}
	algebraic := pr.mass != nil && pr.mass.At(2, 2) == 0
	f := func(t float64, y, dydt []float64) {
		v := values(t, y)
		rest := pr.rest.plain(v)
		if algebraic {
			v[6] = rest
		}
		dydt[0], dydt[1], dydt[2] = pr.slope[0].plain(v), pr.slope[1].plain(v)+math.Sin(v[6]), pr.rate*(rest-v[6])
	}
	set := &ode.Settings{RelTol: 1e-13, AbsTol: 1e-13, MaxStep: 0.01, MaxSteps: 20_000}
	if pr.rate > 1e3 && !algebraic {
		set.Method, set.RelTol, set.AbsTol = ode.Radau{}, 1e-12, 1e-12
	}
	if pr.event {
		set.Events = []ode.Event{{Func: func(t float64, y []float64) float64 { return pr.level.plain(values(t, y)) - t }, Terminal: true}}
	}
	t, dose, times, stopped := 0.0, math.Inf(1), pr.times, false
	if pr.ownSpan {
		t = x[spanInput]
	}
	if pr.dose {
		dose = x[doseInput]
	}
	if pr.ownTimes {
		times = x[timeInput:]
	}
	y := []float64{x[startInput], pr.start.plain(values(t, nil)), 0}
	y[2] = pr.rest.plain(values(t, y))
	for i, to := range times {
		for !stopped && t < to {
			sol, err := ode.Solve(context.Background(), f, t, min(to, dose), y, set)
			if err != nil {
				return err
			}
			t, y, stopped = sol.End, sol.Final, sol.Terminated && pr.terminal
			if t == dose || sol.Terminated && !stopped {
				y[1] = pr.jump.plain(values(t, y))
			}
			if t == dose {
				dose = math.Inf(1)
			}
		}
		dst[2*i], dst[2*i+1] = y[0]+t, y[1]
	}
	return nil
}

// reference returns a member's outputs and then, row by row, their derivatives by the
// parameters and the inputs. It is nil where differences do not settle.
func (pr randomProblem) reference(p, x []float64) []float64 {
	var failure error
	f := func(dst, v []float64) { failure = errors.Join(failure, pr.solve(dst, v[:2], v[2:])) }
	at, out := slices.Concat(p, x), make([]float64, 4)
	if f(out, at); failure != nil {
		return nil
	}
	var jac [3][]float64
	for i := range jac {
		m := mat.NewDense(len(out), len(at), nil)
		fd.Jacobian(m, f, at, &fd.JacobianSettings{Formula: fd.Central, Step: math.Ldexp(1e-4, i)})
		jac[i] = m.RawMatrix().Data
	}
	for i := range 2 { // Richardson's extrapolation
		floats.Scale(4./3, jac[i])
		floats.AddScaled(jac[i], -1./3, jac[i+1])
	}
	if failure != nil || distance(jac[0], jac[1]) > 5e-8 {
		return nil
	}
	return append(out, jac[0]...)
}

// Whatever the system, the units, the method and the mode, each member gets the values of
// plain Go and the derivatives of its differences. Try more with -problems and -first.
func TestRandomProblems(t *testing.T) {
	compared, seeds := 0, []int{7191, 7224} // mass matrices whose states are all tiny, or all huge
	for i := range *problems {
		seeds = append(seeds, *firstSeed+i)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(uint64(seed), 1))
			pr, set := newRandomProblem(rng)
			n := oneOf(rng, 1, 2, 3, 9, 17, 50, 1+rng.IntN(200))
			p, x := []float64{rng.NormFloat64(), rng.NormFloat64()}, []float64(nil)
			for range n {
				x = append(x, rng.NormFloat64(), rng.NormFloat64(), 0.01+0.4*rng.Float64(), 0.45+1.5*rng.Float64(), 0.5+0.7*rng.Float64(), 1.25+0.7*rng.Float64())
			}
			m := rng.IntN(n)
			want := pr.reference(p, x[m*inputs:][:inputs])
			if want == nil {
				t.Skip("there is no reference")
			}
			got, err := pr.differentiate(t, set, p, x, m, rng.IntN(2) == 0)
			tol := 300 * max(set.ODE.RelTol, 1e-9)
			if strings.Contains(pr.String(), "sqrt(relu") { // a cusp, whose derivatives the rounding of t cuts short
				tol = max(tol, 3e-6)
				if errors.Is(err, ode.ErrStepSize) {
					t.Skip(err)
				}
			}
			if e := distance(got, want); err != nil || e > tol {
				t.Errorf("off by %.2g for member %d of %d, %.6v at %v in mode %d: %v\n%v; %+v\np %.3g, x %.3g\n got %.9g\nwant %.9g",
					e, m, n, set.ODE.Method, set.ODE.RelTol, set.Mode, err, pr, set.ODE, p, x[m*inputs:][:inputs], got, want)
			}
			compared++
		})
	}
	if 2*compared < *problems {
		t.Errorf("only %d problems had a reference", compared)
	}
}

func (pr randomProblem) String() string {
	return fmt.Sprintf("y0′ = %s\ny1′ = %s\nrest %s at %v; mass %v, span %v, times %v, dose %v, event %v, endless %v; t from %v in %v, y in %v, p in %v",
		pr.slope[0].text, pr.slope[1].text, pr.rest.text, pr.rate, pr.mass != nil, pr.ownSpan, pr.ownTimes, pr.dose, pr.event, pr.endless, pr.origin, pr.unit, pr.sizes, pr.units)
}

// differentiate returns for member m what reference does, from a Jacobian or from gradients.
func (pr randomProblem) differentiate(t *testing.T, set adjoint.Settings, p, x []float64, m int, whole bool) ([]float64, error) {
	end := pr.origin + 2*pr.unit
	if pr.endless {
		end = pr.unit * math.Inf(1)
	}
	s := newSolver(t, pr.system(), pr.origin, end, &set)
	p = floats.MulTo(make([]float64, 2), p, pr.units[:])
	rows := 4 * len(x) / inputs
	r := result{make([]float64, rows), make([]float64, rows*2), make([]float64, rows*inputs)}
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	defer cancel()
	var err error
	if whole {
		err = s.Jacobian(ctx, r.Value, r.DP, r.DX, p, x)
	} else {
		err = s.Solve(ctx, r.Value, p, x)
	}
	errs, got := []error{err}, slices.Clone(r.Value[4*m:][:4])
	for row := range 4 {
		dp, dx := make([]float64, 2), make([]float64, len(x))
		if whole {
			dp, dx = r.DP[2*(4*m+row):][:2], r.DX[inputs*(3*m+row):]
		} else {
			_, err := s.Gradient(ctx, dp, dx, p, x, func(member int, out, grad []float64) float64 {
				if member == m {
					grad[row] = 1
				}
				return floats.Dot(out, grad)
			})
			errs = append(errs, err)
		}
		floats.Mul(dp, pr.units[:])
		got = slices.Concat(got, dp, dx[m*inputs:][:inputs])
	}
	return got, cmp.Or(errs...)
}
