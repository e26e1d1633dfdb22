package frobenius

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/hahn"
	"github.com/holode/holode/internal/replay"
	"github.com/holode/holode/internal/series"
)

// A polynomial holds its coefficients, the constant first.
type polynomial []replay.Value

func (p polynomial) plus(t *replay.Tape, factor replay.Value, q polynomial) polynomial {
	sum := make(polynomial, max(len(p), len(q)))
	copy(sum, p)
	for k, v := range q {
		sum[k] = t.Add(sum[k], t.Mul(factor, v))
	}
	return sum
}

func (p polynomial) times(t *replay.Tape, q polynomial) (product polynomial) {
	if len(p) == 0 || len(q) == 0 {
		return nil
	}
	for k := range len(p) + len(q) - 1 {
		product = append(product, series.Product(t, p, q, k))
	}
	return product
}

// derivative returns factor·p′.
func (p polynomial) derivative(t *replay.Tape, factor float64) (d polynomial) {
	for k := 1; k < len(p); k++ {
		d = append(d, t.Mul(t.Const(complex(factor*float64(k), 0)), p[k]))
	}
	return d
}

// without returns p divided by the factor of one of its roots.
func (p polynomial) without(t *replay.Tape, root replay.Value) polynomial {
	q := slices.Clone(p[1:])
	for k := len(q) - 2; k >= 0; k-- {
		q[k] = t.Add(q[k], t.Mul(root, q[k+1]))
	}
	return q
}

// roots returns those of p, with repeats, or too few if it cannot tell them apart.
func (p polynomial) roots(t *replay.Tape) []replay.Value {
	switch len(p) {
	case 2:
		return []replay.Value{t.Div(t.Sub(replay.Zero, p[0]), p[1])}
	case 3:
		middle := t.Div(p[1], t.Mul(t.Int(-2), p[2]))
		square := t.Sub(t.Mul(middle, middle), t.Div(p[0], p[2]))
		if t.IsZero(square) {
			return []replay.Value{middle, middle}
		}
		half := t.Pow(square, t.Const(0.5))
		return []replay.Value{t.Sub(middle, half), t.Add(middle, half)}
	}
	// Whole roots are common, and may repeat. The others are left to Newton's method.
	const newtonSteps = 60
	for n := range 2 * expr.MaxOrder {
		if root := t.Int((n + 1) / 2 * (2*(n%2) - 1)); t.IsZero(series.Sum(t, p, root)) {
			return append(p.without(t, root).roots(t), root)
		}
	}
	root, slope := t.Const(generic(len(p), true)), p.derivative(t, 1)
	for range newtonSteps {
		root = t.Settle(t.Sub(root, t.Div(series.Sum(t, p, root), series.Sum(t, slope, root))))
	}
	if !t.IsZero(series.Sum(t, p, root)) || cmplx.IsNaN(t.Sample(root)) {
		return nil
	}
	return append(p.without(t, root).roots(t), root)
}

// linearise finds the offsets, M and its roots, for the fields as they stand.
func (x *expansion) linearise() error {
	first := x.offsets == nil
	if first {
		x.offsets = make([]hahn.Exponent, len(x.Fields))
	}
	for round := 0; ; round++ {
		j, k := x.indicial()
		switch {
		case x.Err != nil:
			return x.check(Equations, -1, "an equation cannot be expanded")
		case j < 0:
			return x.findRoots()
		case !first:
			return errUnsettled
		case k.Index == j || round > len(x.Fields)*x.States():
			return blame(Equations, -1, "this is an irregular singular point: in the equation for %s, the factor of %s grows too fast for a series; end the span a little short of it, or take the exponential out of the field",
				x.Fields[j].Name, x.Fields[k.Index].Primed(k.Order))
		}
	}
}

// indicial sets M. If instead some variable acts on an equation before its stage,
// it raises that field's offset, and returns the two. Otherwise it returns −1.
func (x *expansion) indicial() (equation int, variable *expr.Node) {
	t, g := x.Tape, x.Graph
	x.matrix = make([][]polynomial, len(x.Fields))
	for j, residual := range x.residuals {
		x.matrix[j] = make([]polynomial, len(x.Fields))
		for i, f := range x.Fields {
			falling := polynomial{replay.One} // what the derivative brings down from the exponent
			for order := range f.Order + 1 {
				variable = g.Primed(f.Var, order)
				due := x.Difference(x.offsets[j], x.offsets[i]).Plus(order - x.Fields[j].Order)
				factor := x.eval.Expand(g.Partial(residual, variable), x.Real(due))
				for _, early := range factor.Terms {
					if x.Real(early.Exponent) > x.Real(due)+0.5 {
						break
					}
					if x.Above(due, early.Exponent) && !t.IsZero(early.Value) {
						x.offsets[i] = x.Sum(x.offsets[i], x.Difference(due, early.Exponent))
						return j, variable
					}
				}
				if v := factor.Coefficient(hahn.Power{Exponent: due}); v != replay.Zero {
					x.matrix[j][i] = x.matrix[j][i].plus(t, v, falling)
				}
				falling = falling.times(t, polynomial{t.Mul(x.inward, x.Value(x.offsets[i].Plus(-order))), x.inward})
			}
		}
	}
	return -1, nil
}

func (x *expansion) findRoots() error {
	t := x.Tape
	x.roots = nil
	for _, block := range expr.Blocks(len(x.Fields), func(j, i int) bool { return len(x.matrix[j][i]) > 0 }) {
		if len(block) > expr.MaxCoupled {
			return blame(Equations, -1, "%d fields are tied together at a singular point, past the limit of %d", len(block), expr.MaxCoupled)
		}
		determinant := expr.Determinant(len(block), polynomial{replay.One},
			func(p, q polynomial) polynomial { return p.plus(t, replay.One, q) },
			func(p, q polynomial) polynomial { return p.plus(t, t.Int(-1), q) },
			func(p, q polynomial) polynomial { return p.times(t, q) },
			func(r, c int) polynomial { return x.matrix[block[r]][block[c]] })
		for _, root := range determinant.roots(t) {
			if size := cmplx.Abs(t.Sample(root)); !(size < math.MaxInt32) {
				return blame(Equations, -1, "an exponent is %v; look for a division by zero", size)
			}
			x.roots = append(x.roots, x.Exponent(root))
		}
	}
	if x.general && len(x.roots) == 0 {
		return errUnsettled
	}
	return nil
}
