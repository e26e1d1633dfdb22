package ode

import (
	"cmp"
	"math"
	"strconv"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/vec"
)

// Gauss is collocation at the Gauss–Legendre points, an implicit method whose order
// is twice its stages. It is not for stiff problems, since it finds its stages by
// fixed-point iteration.
//
// On a Grid of equal steps it is symplectic and symmetric for any Hamiltonian
// system: the energy does not drift, and quadratic invariants hold to rounding.
// Adaptive steps lose the first property. They hold the collocation polynomial to the
// tolerance. The interpolant has one order more, Stages + 1, and the ends of the steps are
// far more accurate.
//
// A [Batch] evaluates all the stages of a step at once in vector lanes, which makes
// this the fastest method for a few trajectories of a small system.
type Gauss struct {
	// Stages is from 1, the implicit midpoint rule, to 7, the default.
	Stages int
}

// String returns the method's name, with its order.
func (m Gauss) String() string { return "Gauss" + strconv.Itoa(2*cmp.Or(m.Stages, maxNodes)) }

// A row holds a component at each node of a step, and last at its end.
const (
	rowLen   = vec.Nodes
	maxNodes = rowLen - 1
)

var units = [rowLen]float64{1, 1, 1, 1, 1, 1, 1, 1}

// gauss is the scheme that runs Gauss. Its slices hold one member after another,
// so that each can be iterated by itself.
type gauss struct {
	*Stepper
	*collocation
	fixedPoint
	together  *block.Parallel // nil if the stages are evaluated one by one
	places    []int           // where the components of the members lie in a state
	positions int             // see block.Parallel

	stages, slopes []float64 // a row for each component
	taylor, next   []float64 // likewise: slopes·series, of the last step and of the attempt
	rows           []float64 // likewise: scratch
	base, zeros    []float64 // a value for each: the state, and 0
	coef           []float64 // the interpolant
	lastH          float64   // the last step, or 0

	lengths, reaches      [rowLen]float64 // the attempt's length, and its multiples that a guess needs
	expand, guesses, nest vec.Collocation // set next, the stages and the interpolant's rows
	sample                vec.Collocation // evaluates those
	basis                 *vec.Square     // at the fractions of a read
}

func (m Gauss) check(int, bool) error {
	if m.Stages < 0 || m.Stages > maxNodes {
		return inputError("Gauss has from 1 to %d stages, not %d", maxNodes, m.Stages)
	}
	return nil
}

func (m Gauss) newScheme(s *Stepper) (scheme, error) {
	n := len(s.y)
	g := &gauss{Stepper: s, collocation: collocations[cmp.Or(m.Stages, maxNodes)-1](), base: vec.Make(n), zeros: vec.Make(n)}
	for _, rows := range []*[]float64{&g.stages, &g.slopes, &g.taylor, &g.next, &g.rows} {
		*rows = vec.Make(n * rowLen)
	}
	g.coef, s.slope = vec.Make(n*rowLen), vec.Make(n)
	s.control.setOrder(g.count + 1)
	s.control.safety *= 2 // shorter steps take fewer iterations, so they cost no more in all
	order := make([]int, n/s.lanes)
	for c := range order {
		order[c] = c
	}
	if w, traced := s.block.(*block.Worker); traced && s.lanes == 1 {
		p, err := w.NewParallel()
		if err != nil {
			return nil, err
		}
		g.together, g.stages, g.slopes, g.positions, order = p, p.States, p.Slopes, p.Positions, p.Order
	}
	for lane := range s.lanes {
		for _, c := range order {
			g.places = append(g.places, c*s.lanes+lane)
		}
	}
	g.guesses = vec.Collocation{Dst: g.stages, Base: g.base, Scale: &g.reaches, Matrix: &g.powers}
	g.expand = vec.Collocation{Base: g.zeros, Src: g.slopes, Scale: &units, Matrix: &g.series}
	g.nest = vec.Collocation{Dst: g.rows, Base: g.zeros, Src: g.slopes, Scale: &g.lengths, Matrix: &g.nested}
	g.basis = new(vec.Square)
	g.sample = vec.Collocation{Base: g.base, Src: g.rows, Scale: &units, Matrix: g.basis}
	g.fixedPoint = g.newFixedPoint()
	return g, nil
}

func (g *gauss) start() {
	if g.together != nil {
		g.together.Load()
	}
}

// gather sets a state to the first value of each row.
func (g *gauss) gather(state, src []float64) {
	for k, i := range g.places {
		state[i] = src[k*rowLen]
	}
}

// scatter copies a state to every stride-th value of dst.
func (g *gauss) scatter(dst, state []float64, stride int) {
	for k, i := range g.places {
		dst[k*stride] = state[i]
	}
}

func (g *gauss) attempt(end float64, estimate bool) float64 {
	if g.fresh {
		g.lastH, g.fresh = 0, false
	}
	h, first := end-g.t, g.lastH == 0
	if first || g.together == nil || g.together.Timed {
		g.setTimes(end, first)
	}
	g.scatter(g.base, g.y, 1)
	g.lengths = [rowLen]float64{h, h, h, h, h, h, h, h}
	g.guess(h, !first)
	converged := g.iterate(h, estimate)
	if !converged && !first && (!estimate || g.done == 1) { // the guess may be at fault
		g.guess(h, false)
		converged = g.iterate(h, estimate)
	}
	g.gather(g.other, g.stages[maxNodes:])
	if !converged {
		err2 := g.giveUp(g.lost, estimate)
		if estimate || g.err != nil {
			return err2
		}
	}
	if g.together == nil {
		g.eval(rowLen, g.other, g.work)
		g.scatter(g.slopes[maxNodes:], g.work, rowLen)
	}
	g.expand.Dst = g.next
	g.expand.Run()
	if !estimate {
		return 0
	}
	return g.estimate(h)
}

// setTimes sets those of the stages. The first step also needs the slope at its start.
func (g *gauss) setTimes(end float64, first bool) {
	g.stageTimes(g.fractions[:], end)
	if first || g.together == nil {
		g.prepare(len(g.fractions))
	}
	if first {
		g.needSlope()
	}
	if g.together != nil {
		g.together.Prepare(g.times[1:])
	}
}

// guess sets the stages by extrapolating the slopes of the last step, or else the
// one at its end.
func (g *gauss) guess(h float64, extrapolate bool) {
	var r1 float64
	if extrapolate {
		r1 = h / g.lastH
	} else {
		clear(g.taylor)
	}
	h1, r2 := h*r1, r1*r1
	h2, r4 := h*r2, r2*r2
	h3 := h1 * r2
	g.reaches = [rowLen]float64{h1, h2, h3, h * r4, h1 * r4, h2 * r4, h3 * r4, h}
	g.scatter(g.taylor[maxNodes:], g.slope, rowLen)
	g.guesses.Src = g.taylor
	g.guesses.Run()
}

// evalStages sets the slopes at the nodes.
func (g *gauss) evalStages() {
	g.done++
	if g.together != nil {
		g.stats.Evals += rowLen
		g.together.Eval()
		return
	}
	// With a state for each node, no evaluation has to wait for another.
	n := len(g.y)
	for node := range g.count {
		g.gather(g.rows[node*n:][:n], g.stages[node:])
	}
	for node := range g.count {
		g.eval(1+node, g.rows[node*n:][:n:n], g.coef[node*n:][:n:n])
	}
	for node := range g.count {
		g.scatter(g.slopes[node:], g.coef[node*n:][:n], rowLen)
	}
	g.scatter(g.slopes[maxNodes:], g.zeros, rowLen)
}

// estimate returns the squared error of the interpolant, from its defect at either
// end. That also shows a jump of the right-hand side between an end and a node.
func (g *gauss) estimate(h float64) float64 {
	e, scale := g.work, g.spread*h
	for k, i := range g.places {
		c := (*[rowLen]float64)(g.next[k*rowLen:])
		e[i] = scale * (math.Abs(c[maxNodes]-g.slope[i]) + math.Abs(c[g.count-1]*g.gap))
	}
	return g.measure(e)
}

func (g *gauss) accept() {
	g.lastH = g.t - g.prev
	g.taylor, g.next = g.next, g.taylor
	g.gather(g.slope, g.slopes[maxNodes:]) // as exact as the stages, so not to be passed on
	if g.done > 2*maxIterations/3 {        // convergence, not accuracy, limits the steps
		g.control.h = min(g.control.h, math.Abs(g.lastH))
	}
}

func (g *gauss) interpolant() []float64 {
	g.nest.Run()
	g.spreadOut(g.coef, g.rows, g.count+1)
	return g.coef[:(g.count+1)*len(g.y)]
}

// read gives a lane to each fraction of the step.
func (g *gauss) read(dst, thetas []float64) {
	if g.dense != nil {
		g.readDense(dst, thetas)
		return
	}
	g.nest.Run()
	g.sample.Dst = g.next // which is free until the next attempt
	for ; len(thetas) > 0; thetas = thetas[min(rowLen, len(thetas)):] {
		count := min(rowLen, len(thetas))
		for lane, theta := range thetas[:count] {
			both := theta * (1 - theta)
			for k, odd, even := 0, theta, both; k < rowLen; k, odd, even = k+2, odd*both, even*both {
				g.basis[k][lane], g.basis[k+1][lane] = odd, even
			}
		}
		g.sample.Run()
		g.spreadOut(dst, g.next, count)
		dst = dst[count*len(g.y):]
	}
}

// spreadOut turns the first count places of rows into states, one after another.
func (g *gauss) spreadOut(dst, rows []float64, count int) {
	n := len(g.y)
	for j := range count {
		g.gather(dst[j*n:], rows[j:])
	}
}
