package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/vec"
)

// Radau is the implicit Radau IIA method of order 5, for stiff problems. It is
// L-stable, and its error estimate and interpolant have order 3. It finds out
// which components each equation reads, so a large system costs only what its
// sparsity calls for.
//
// E. Hairer and G. Wanner, Solving Ordinary Differential Equations II, 2nd ed.,
// Springer (1996), section IV.8.
type Radau struct {
	// Jacobian sets the entries of dst, which arrives zeroed, to ∂fᵢ/∂yⱼ. It
	// need not be exact, and serves at most 5000 equations. If it is nil, or the
	// system is traced, finite differences are used.
	Jacobian func(dst *mat.Dense, t float64, y []float64)

	// Mass, if not nil, is the constant matrix M of M y′ = f(t, y). A singular one
	// makes algebraic equations, which must have index 1. At the start and after
	// each breakpoint the solver meets them by changing y but not My, so the
	// algebraic part of y0 is only a guess. Give a large M as a [mat.Banded], such
	// as a diagonal matrix, or as a [mat.NonZeroDoer].
	Mass mat.Matrix
}

// String returns the method's name.
func (Radau) String() string { return "Radau" }

const (
	sqrt6   = 2.449489742783178098197284074705891392
	radauC1 = (4 - sqrt6) / 10
	radauC2 = (4 + sqrt6) / 10

	// The inverse of the method's matrix is T Λ T⁻¹, where Λ has the blocks
	// γ and (α β; −β α).
	radauGamma = 3.637834252744495732
	radauAlpha = 2.681082873627752134
	radauBeta  = 3.050430199247410569
)

var (
	radauC = []float64{0, radauC1, radauC2, 1, 0.4} // the last is for interpolantError
	radauE = []float64{(-13 - 7*sqrt6) / 3, (-13 + 7*sqrt6) / 3, -1.0 / 3}
	radauT = [3][]float64{
		{0.09443876248897524, -0.14125529502095421, 0.03002919410514742},
		{0.25021312296533332, 0.20412935229379994, -0.38294211275726192},
		{1, 1, 0},
	}
	radauTInv = [3][]float64{
		{4.17871859155190428, 0.32768282076106237, 0.52337644549944951},
		{-4.17871859155190428, -0.32768282076106237, 0.47662355450055044},
		{0.50287263494578682, -2.57192694985560522, 0.59603920482822492},
	}
	radauLambda = [3][]float64{{radauGamma, 0, 0}, {0, radauAlpha, radauBeta}, {0, -radauBeta, radauAlpha}}

	// radauDense turns the stages into the collocation cubic's coefficients.
	radauDense = [3][]float64{
		{0, 0, 1},
		{(13 + 7*sqrt6) / 3, (13 - 7*sqrt6) / 3, -2.0 / 3},
		{-10.0/3 - 5*sqrt6, -10.0/3 + 5*sqrt6, -10.0 / 3},
	}
)

// radau is the scheme that runs Radau. Slices of three rows hold one per stage.
type radau struct {
	*Stepper
	lin       *linearization
	newton    convergence
	company   company
	k, w      []float64 // the stages' slopes, and T⁻¹z
	z, dw     []float64 // the stages less y, and Newton's correction to w
	terms     []float64 // k, then Mw
	residuals []float64 // the first row of the first and of the last residual
	coef      []float64 // the last accepted step's interpolant
	lastH     float64   // that step's signed length
	errors    []float64 // by member: the sums of the error estimate
}

func (m Radau) newScheme(s *Stepper) (scheme, error) {
	lin, err := newLinearization(s, m)
	if err != nil {
		return nil, err
	}
	n := len(s.y)
	// The error of a step lies about √rtol below its estimate, and the error of the
	// iteration must lie below that.
	rtol := floats.Min(s.norm.rtol)
	r := &radau{
		Stepper: s, lin: lin, newton: newConvergence(s, min(0.03, math.Sqrt(rtol)/3)),
		terms: vec.Make(6 * n), z: vec.Make(3 * n), dw: vec.Make(3 * n), coef: vec.Make(3 * n),
		residuals: vec.Make(2 * n), errors: make([]float64, s.lanes),
	}
	r.k, r.w = r.terms[:3*n], r.terms[3*n:]
	if lin.mass != nil {
		r.w = vec.Make(3 * n)
	}
	s.slope = vec.Make(n)
	s.control.setOrder(4)
	return r, nil
}

// mix sets the three rows of dst to m times those of src.
func mix(dst []float64, m *[3][]float64, src []float64) {
	n := len(dst) / 3
	for i, coef := range m {
		vec.Combine(dst[i*n:][:n], nil, 1, coef, src, n)
	}
}

func (r *radau) start() {
	r.lin.restart()
	r.company = company{}
	if r.lin.mass != nil {
		r.settle(r.horizon())
	}
}

func (r *radau) attempt(end float64, estimate bool) float64 {
	if r.fresh {
		if r.lin.mass != nil && r.stats.Steps > 0 {
			r.settle(end)
		}
		r.lin.forget()
		r.lastH, r.fresh = 0, false
	}
	h := end - r.t
	r.stageTimes(radauC, end)
	r.prepare(len(radauC))
	r.needSlope()
	converged := r.iterate(h, estimate)
	if !converged && !r.lin.current {
		r.lin.forget()
		converged = r.iterate(h, estimate)
	}
	switch {
	case r.err != nil:
		return math.Inf(1)
	case !converged:
		return r.giveUp(r.newton.hopeless, estimate)
	case !estimate:
		return 0
	}
	return r.estimate(h)
}

// guess extrapolates the stages from the last step.
func (r *radau) guess(h float64) {
	if r.lastH == 0 || h/r.lastH >= 20 {
		clear(r.w)
		return
	}
	var m [3][3]float64
	for i, c := range radauC[1:4] {
		x := c * h / r.lastH
		for j, basis := range [3]float64{x, -x * (1 + x), -x * (1 + x) * (1 + x)} {
			for row := range m {
				m[row][j] += radauTInv[row][i] * basis
			}
		}
	}
	mix(r.w, &[3][]float64{m[0][:], m[1][:], m[2][:]}, r.coef)
}

// iterate solves for the stages by simplified Newton iteration, and leaves the
// end of the step in r.other.
func (r *radau) iterate(h float64, adaptive bool) (converged bool) {
	n := len(r.y)
	if r.lin.factor(h); r.err != nil {
		return false
	}
	// The residual is T⁻¹k − ΛMw/h.
	var residual [3][6]float64
	for i := range residual {
		copy(residual[i][:], radauTInv[i])
		for j, v := range radauLambda[i] {
			residual[i][3+j] = -v / h
		}
	}
	r.guess(h)
	vec.Combine(r.other, r.y, 1, radauT[2], r.w, n)
	for r.newton.begin(7, adaptive); r.newton.open(); {
		for i, weights := range radauT[:2] {
			vec.Combine(r.work, r.y, 1, weights, r.w, n)
			r.eval(i+1, r.work, r.k[i*n:][:n])
		}
		r.eval(3, r.other, r.k[2*n:])
		r.lin.mass.times(r.terms[3*n:], r.w)
		mix(r.dw, &[3][]float64{residual[0][:], residual[1][:], residual[2][:]}, r.terms)
		copy(r.residuals[min(r.newton.done, 1)*n:][:n], r.dw)
		r.lin.pencil.Solve(r.dw)
		vec.Combine(r.w, r.w, 1, alone, r.dw, 0)
		vec.Combine(r.other, r.y, 1, radauT[2], r.w, n)
		r.newton.judge(r.dw, r.lin.current)
	}
	mix(r.z, &radauT, r.w)
	return r.newton.converged() && (r.newton.done == 1 || !r.overrated(h))
}

// alone is the weight of a single row.
var alone = []float64{1}

// estimate returns the squared error of the attempt: that of its end or, if it is
// larger, that of its interpolant. A stiff component can be exact at the stages and
// far off between them, where the defect of the interpolant shows it.
//
// Both estimates are damped in their stiff components by one solve, the first with
// the real matrix and the second with the complex one.
func (r *radau) estimate(h float64) float64 {
	n, x := len(r.y), radauC[4]
	coef, defect, e := r.k, r.w[:n], r.dw[:n]
	mix(coef, &radauDense, r.z)
	vec.Combine(r.work, r.y, x, []float64{1, 1 - x, x * (1 - x)}, coef, n)
	r.eval(4, r.work, defect)
	r.imbalance(defect, defect, -1/h, []float64{1, 1 - 2*x, x * (2 - 3*x)}, coef)
	vec.Combine(r.dw[n:2*n], nil, radauAlpha/radauGamma, alone, defect, 0)
	vec.Combine(r.dw[2*n:], nil, -radauBeta/radauGamma, alone, defect, 0)
	r.imbalance(e, r.slope, 1/h, radauE, r.z)
	r.lin.pencil.Solve(r.dw)

	clear(r.errors)
	if math.Abs(h) > 100*minStep(r.t) {
		r.measure(r.dw[n:])
		copy(r.errors, r.norm.sums)
	}
	if r.measure(e) > 1 && (r.control.rejected || r.lastH == 0) {
		// A second pass damps the stiff components, which the first overrates.
		first := append(r.w[:0], r.norm.sums...)
		r.eval(0, floats.AddTo(r.work, r.y, e), e)
		r.imbalance(e, e, 1/h, radauE, r.z)
		r.lin.pencil.Solve(r.dw)
		r.measure(e)
		for lane, sum := range first {
			r.norm.sums[lane] = min(r.norm.sums[lane], sum)
		}
	}
	for lane, sum := range r.errors {
		r.norm.sums[lane] = max(r.norm.sums[lane], sum)
	}
	return r.norm.worst(r.members.failed)
}

// imbalance sets dst to slope + scale·M·Σ weights·rows.
func (r *radau) imbalance(dst, slope []float64, scale float64, weights, rows []float64) {
	n := len(dst)
	if r.lin.mass != nil {
		vec.Combine(r.work, nil, 1, weights, rows, n)
		weights, rows = alone, r.terms[3*n:4*n]
		r.lin.mass.times(rows, r.work)
	}
	vec.Combine(dst, slope, scale, weights, rows, n)
}

func (r *radau) accept() {
	r.lastH = r.t - r.prev
	mix(r.coef, &radauDense, r.z)
	r.company.sample(r.Stepper)
	r.lin.current = false
	if r.newton.slow {
		r.lin.forget()
	} else if growth := r.control.h / math.Abs(r.lastH); growth > 0.88 && growth < 1.3 {
		r.control.h = math.Abs(r.lastH) // keeps the factorizations
	}
}

func (r *radau) interpolant() []float64 { return r.coef }

func (r *radau) read(dst, thetas []float64) { r.readDense(dst, thetas) }
