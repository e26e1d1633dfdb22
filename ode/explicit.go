package ode

import (
	"slices"

	"github.com/holode/holode/internal/block"
	"github.com/holode/holode/internal/dense"
	"github.com/holode/holode/internal/vec"
)

// explicit is the scheme that runs a Tableau.
type explicit struct {
	*Stepper
	tab     *Tableau
	c       []float64 // the fraction of the step at which each slope is taken
	k       []float64 // the slopes, a row each
	coef    []float64 // the interpolant, a row per term
	low     []float64 // the second error estimate, if the method has one
	carry   *carry    // nil if rounding is far below the tolerance
	haveEnd bool      // the last attempt evaluated the slope at its end

	stager block.Stager // nil if the stages are evaluated one by one
	stages vec.Stages

	weights      []float64 // of all slopes, in each term of the interpolant
	basis, mixed []float64 // scratch: the factor of each term, and of each slope, at one time
	extended     bool      // the last step has the stages of its interpolant
	readings     int
}

func (m *Tableau) newScheme(s *Stepper) (scheme, error) {
	n := len(s.y)
	e := &explicit{
		Stepper: s,
		tab:     m,
		c:       slices.Concat(m.C, []float64{1}, m.DenseC),
		k:       vec.Make(m.stages() * n),
		coef:    vec.Make((3 + len(m.Dense)) * n),
		basis:   make([]float64, 3+len(m.Dense)),
		mixed:   make([]float64, m.stages()),
	}
	e.weights = make([]float64, len(e.basis)*len(e.mixed))
	for i, w := range dense.Weights(m.B, m.Dense) {
		copy(e.weights[i*len(e.mixed):], w)
	}
	e.stager, _ = s.block.(block.Stager)
	e.stages = vec.Stages{K: e.k, N: n, A: m.A[1:]}
	s.slope = e.row(0)
	s.control.setOrder(m.errorExponent())
	if len(m.ELow) > 0 {
		e.low = vec.Make(s.norm.size)
	}
	if !s.fixed && slices.Min(s.norm.rtol) < compensateBelow {
		e.carry = &carry{vec.Make(n), vec.Make(n)}
	}
	return e, nil
}

func (e *explicit) row(i int) []float64 {
	n := len(e.y)
	return e.k[i*n : (i+1)*n : (i+1)*n]
}

func (*explicit) start() {}

func (e *explicit) attempt(end float64, estimate bool) float64 {
	s, m := e.Stepper, e.tab
	n, h, last := len(s.y), end-s.t, len(m.B)
	e.haveEnd = estimate && len(m.E) > last
	s.stageTimes(e.c, end)
	if e.haveEnd {
		s.prepare(last + 1)
	} else {
		s.prepare(last)
	}
	s.needSlope()
	e.takeStages(h)
	if e.carry == nil {
		vec.Combine(s.other, s.y, h, m.B, e.k, n)
	} else {
		if s.fresh {
			clear(e.carry.lost)
		}
		e.carry.add(s.other, s.y, h, m.B, e.k)
	}
	if !estimate {
		return 0
	}
	if e.haveEnd {
		s.eval(last, s.other, e.row(last))
	}
	diff := s.work[:s.norm.size]
	vec.Combine(diff, nil, h, m.E, e.k, n)
	if e.low != nil {
		vec.Combine(e.low, nil, h, m.ELow, e.k, n)
	}
	return s.norm.measure(diff, e.low, s.y, s.other, s.members.failed)
}

// takeStages finds the slopes of a step of length h, after the first.
func (e *explicit) takeStages(h float64) {
	s, a := e.Stepper, e.tab.A
	if e.stager != nil {
		e.stages.Y, e.stages.H = s.y, h
		e.stager.EvalStages(&e.stages, s.work)
		s.stats.Evals += len(a) - 1
		return
	}
	for i := 1; i < len(a); i++ {
		vec.Combine(s.work, s.y, h, a[i], e.k, len(s.y))
		s.eval(i, s.work, e.row(i))
	}
}

func (e *explicit) accept() {
	e.extended, e.readings = false, 0
	if e.carry != nil {
		e.carry.accept(e.other, e.y)
	}
	if e.haveEnd {
		e.endSlope = e.row(len(e.tab.B))
	}
}

// extend takes the stages that only the last step's interpolant needs.
func (e *explicit) extend() {
	s, m := e.Stepper, e.tab
	if e.extended {
		return
	}
	e.extended = true
	n, h, last := len(s.y), s.t-s.prev, len(m.B)
	s.prepare(len(e.c))
	if !e.haveEnd {
		s.endSlope = e.row(last)
		s.eval(last, s.y, s.endSlope)
	}
	for i, a := range m.DenseA {
		vec.Combine(s.work, s.other, h, a, e.k, n)
		s.eval(last+1+i, s.work, e.row(last+1+i))
	}
}

func (e *explicit) interpolant() []float64 {
	e.extend()
	n, stages := len(e.y), len(e.mixed)
	for i := range len(e.coef) / n {
		vec.Combine(e.coef[i*n:][:n], nil, e.t-e.prev, e.weights[i*stages:][:stages], e.k, n)
	}
	return e.coef
}

// fewReadings is how often a step is read from its slopes, before its interpolant
// is worth forming.
const fewReadings = 4

func (e *explicit) read(dst, thetas []float64) {
	if e.readings += len(thetas); e.dense != nil || e.readings > fewReadings {
		e.readDense(dst, thetas)
		return
	}
	e.extend()
	for i, theta := range thetas {
		vec.Combine(e.mixed, nil, 1, dense.Basis(e.basis, theta), e.weights, len(e.mixed))
		vec.Combine(dst[i*len(e.y):][:len(e.y)], e.other, e.t-e.prev, e.mixed, e.k, len(e.y))
	}
}
