package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/ode"
)

const (
	maxOrder           = 14
	conditionTolerance = 1e-12
)

// Conditions reports on the order conditions of one formula of a method.
type Conditions struct {
	Formula  string  // "step", "estimate", "low estimate" or "interpolant"
	Order    int     // the order claimed
	Count    int     // the conditions up to that order, one per rooted tree
	Residual float64 // the largest violation among them
}

// OrderConditions checks that each formula of a method meets the conditions of
// the order that it claims, to 1e-12. The error names the first tree that fails.
// The weights come from running the method, so the solver is checked with them.
func OrderConditions(m ode.Method) ([]Conditions, error) {
	// The solver checks the method's shape.
	if _, err := ode.NewStepper(forest{}.slope, 1, &ode.Settings{Method: m, Grid: []float64{1}}); err != nil {
		return nil, err
	}
	m = cmp.Or[ode.Method](m, ode.DOP853)
	var all []Conditions
	var errs []error
	check := func(formula string, run ode.Method, order int, at ...float64) {
		if order == 0 {
			return
		}
		c := Conditions{Formula: formula, Order: order}
		if err := c.measure(run, at); err != nil {
			errs = append(errs, fmt.Errorf("verify: the %s of %v: %w", formula, m, err))
		}
		all = append(all, c)
	}
	order, denseOrder := claimedOrders(m)
	check("step", m, order, 1)
	if t, ok := m.(*ode.Tableau); ok {
		check("estimate", embedded(t, t.E), t.EOrder, 1)
		check("low estimate", embedded(t, t.ELow), t.ELowOrder, 1)
	}
	check("interpolant", m, denseOrder, floats.Span(make([]float64, 2*maxOrder), 0, 1)...)
	return all, errors.Join(errs...)
}

// claimedOrders returns the orders of a method and of its interpolant.
func claimedOrders(m ode.Method) (step, dense int) {
	switch m := byValue(m).(type) {
	case *ode.Tableau:
		return m.Order, m.DenseOrder
	case ode.Gauss:
		stages := cmp.Or(m.Stages, 7)
		return 2 * stages, stages + 1
	}
	return 5, 3 // Radau
}

// embedded returns the method that differs from m by the error weights e.
func embedded(m *ode.Tableau, e []float64) *ode.Tableau {
	b := slices.Concat(m.B, []float64{0})
	floats.Sub(b[:len(e)], e)
	return &ode.Tableau{Order: 1, A: slices.Concat(m.A, [][]float64{m.B}), B: b, C: slices.Concat(m.C, []float64{1})}
}

// measure takes one step of Butcher's system and reads it at the given times.
func (c *Conditions) measure(m ode.Method, times []float64) error {
	if c.Order < 0 || c.Order > maxOrder {
		return fmt.Errorf("order %d is outside the range from 1 to %d that can be checked", c.Order, maxOrder)
	}
	trees := rootedTrees(c.Order)
	c.Count = len(trees)
	weights, residuals := make([]float64, len(trees)), make([]float64, len(trees))
	s, err := ode.NewStepper(trees.slope, len(trees), &ode.Settings{Method: m, Grid: []float64{1}, RelTol: 1e-14})
	if err != nil {
		return err
	}
	if err := cmp.Or(s.Reset(0, 1, weights), s.Step()); err != nil {
		return err
	}
	for _, t := range times {
		if err := s.Interpolate(weights, t); err != nil {
			return err
		}
		for i, tree := range trees {
			residuals[i] = max(residuals[i], math.Abs(weights[i]-math.Pow(t, float64(tree.order))/tree.density))
		}
	}
	c.Residual = floats.Max(residuals)
	if i := slices.IndexFunc(residuals, func(r float64) bool { return r > conditionTolerance }); i >= 0 {
		return fmt.Errorf("order %d, not %d: the condition of tree %s is missed by %.2g",
			trees[i].order-1, c.Order, trees.name(i), residuals[i])
	}
	return nil
}
