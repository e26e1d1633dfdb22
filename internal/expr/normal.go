package expr

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Limits on a system of equations.
const (
	MaxFields  = 64
	MaxCoupled = 12 // fields that a determinant ties together
)

// An Unknown is a field of a system that is solved for its highest derivatives.
type Unknown struct {
	Name  string
	Var   *Node
	Order int
	Slope *Node // its derivative of that order, in terms of the lower ones of all fields
}

// Primed returns the name of a derivative.
func (u Unknown) Primed(order int) string { return u.Name + strings.Repeat("'", order) }

// State returns the variables of each field in turn, with its derivatives below
// the highest.
func (g *Graph) State(fields []Unknown) (state []*Node) {
	for _, f := range fields {
		for order := range f.Order {
			state = append(state, g.Primed(f.Var, order))
		}
	}
	return state
}

// Slopes returns the derivatives of the [Graph.State].
func (g *Graph) Slopes(fields []Unknown) (slopes []*Node) {
	for _, f := range fields {
		slopes = append(append(slopes, g.State([]Unknown{f})[1:]...), f.Slope)
	}
	return slopes
}

// A SystemError is a fault of one equation of a system.
type SystemError struct {
	Equation int
	Reason   string
}

func (e *SystemError) Error() string { return e.Reason }

// Isolate sets the order and the slope of each field from as many expressions,
// which are to vanish. The field with index i is fields[i].
func (g *Graph) Isolate(fields []Unknown, equations []*Node) error {
	if len(fields) > MaxFields {
		return fmt.Errorf("%d fields are past the limit of %d", len(fields), MaxFields)
	}
	Walk(func(n *Node) {
		if n.Op == Var && n.Uses == Field {
			fields[n.Index].Order = max(fields[n.Index].Order, n.Order)
		}
	}, equations...)
	zeros := map[*Node]*Node{}
	for _, f := range fields {
		if f.Order == 0 {
			return fmt.Errorf("no equation has a derivative of %s; a quantity that needs none is a definition", f.Name)
		}
		zeros[g.Primed(f.Var, f.Order)] = g.Const(0)
	}
	isHighest := func(n *Node) bool { return zeros[n] != nil }

	// The equations are a·highest + b = 0.
	a, b := make([][]*Node, len(fields)), make([]*Node, len(fields))
	for j, e := range equations {
		for _, f := range fields {
			a[j] = append(a[j], g.Partial(e, g.Primed(f.Var, f.Order)))
		}
		inside := slices.Clone(a[j])
		Walk(func(n *Node) {
			if n.Op >= Apply {
				inside = append(inside, n)
			}
		}, e)
		if n := Find(isHighest, inside...); n != nil {
			return &SystemError{j, fmt.Sprintf("the equation is not linear in the highest derivative of %s; solve it for that, or differentiate it once", fields[n.Index].Name)}
		}
		b[j] = g.Substitute(e, zeros)
	}
	of, left := match(len(fields), func(j, i int) bool { return !a[j][i].Is(0) })
	if left >= 0 {
		return &SystemError{left, "the equation fixes no highest derivative that the others leave open; differentiate a constraint, or use it as a start value"}
	}
	for _, block := range Blocks(len(fields), func(i, k int) bool { return !a[of[i]][k].Is(0) }) {
		if len(block) > MaxCoupled {
			return fmt.Errorf("the highest derivatives of %d fields are tied together, past the limit of %d", len(block), MaxCoupled)
		}
		// Cramer's rule needs no pivot, which might vanish along the way.
		determinant := func(replaced int) *Node {
			return Determinant(len(block), g.Const(1), g.Add, g.Sub, g.Mul, func(r, c int) *Node {
				if c == replaced {
					return g.Neg(b[of[block[r]]])
				}
				return a[of[block[r]]][block[c]]
			})
		}
		for c, i := range block {
			if determinant(-1).Is(0) {
				return &SystemError{of[i], "the equation does not differ from the others in its highest derivatives"}
			}
			fields[i].Slope = g.Div(determinant(c), determinant(-1))
		}
		for j := range b {
			for _, i := range block {
				b[j] = g.Add(b[j], g.Mul(a[j][i], fields[i].Slope))
			}
		}
	}
	return g.Err()
}

// Lower returns n with the highest derivatives of the fields, and any higher ones,
// put in terms of the lower.
func (g *Graph) Lower(n *Node, fields []Unknown) *Node {
	return g.Rewrite(n, func(n *Node) *Node {
		if n.Op != Var || n.Uses != Field || n.Order < fields[n.Index].Order {
			return nil
		}
		f := fields[n.Index]
		for range n.Order - f.Order {
			f.Slope = g.Lower(g.Prime(f.Slope), fields)
		}
		return f.Slope
	})
}

// Linear returns n as Σ aₖ·yₖ + b in the variables yₖ of fields, if it is such a
// sum. Then the aₖ need not be computed again when the fields change.
func (g *Graph) Linear(n *Node) (sum *Node, ok bool) {
	sum, ok = g.Const(0), true
	zeros := map[*Node]*Node{}
	Walk(func(y *Node) {
		switch {
		case y.Uses&Field == 0 || !ok:
		case y.Op == Var:
			a := g.Partial(n, y)
			sum, ok, zeros[y] = g.Add(sum, g.Mul(a, y)), a.Uses&Field == 0, g.Const(0)
		case y.Op >= Pow:
			ok = false
		}
	}, n)
	if !ok {
		return n, false
	}
	return g.Add(sum, g.Substitute(n, zeros)), true
}

// match gives each of n columns a row of its own that has it, or returns a row
// that is left over. That is otherwise −1.
func match(n int, has func(row, column int) bool) (rowOf []int, left int) {
	rowOf = slices.Repeat([]int{-1}, n)
	var place func(row int, tried []bool) bool
	place = func(row int, tried []bool) bool {
		for c := range n {
			if tried[c] || !has(row, c) {
				continue
			}
			tried[c] = true
			if rowOf[c] < 0 || place(rowOf[c], tried) {
				rowOf[c] = row
				return true
			}
		}
		return false
	}
	for row := range n {
		if !place(row, make([]bool, n)) {
			return nil, row
		}
	}
	return rowOf, -1
}

// Blocks parts up to [MaxFields] things into groups that need one another. A group
// comes after those that it needs.
func Blocks(n int, needs func(i, k int) bool) [][]int {
	reach := make([]uint64, n)
	for i := range n {
		for k := range n {
			if i == k || needs(i, k) {
				reach[i] |= 1 << k
			}
		}
	}
	for k := range n { // Warshall's closure
		for i := range n {
			if reach[i]&(1<<k) != 0 {
				reach[i] |= reach[k]
			}
		}
	}
	var blocks [][]int
	for i := range n {
		if b := slices.IndexFunc(blocks, func(b []int) bool { return reach[b[0]] == reach[i] }); b >= 0 {
			blocks[b] = append(blocks[b], i)
		} else {
			blocks = append(blocks, []int{i})
		}
	}
	slices.SortStableFunc(blocks, func(a, b []int) int {
		return cmp.Compare(bits.OnesCount64(reach[a[0]]), bits.OnesCount64(reach[b[0]]))
	})
	return blocks
}

// Determinant returns that of a matrix of up to [MaxCoupled] rows, by minors.
func Determinant[T any](n int, one T, add, sub, mul func(a, b T) T, at func(row, column int) T) T {
	minors := make([]T, 1<<n) // of the first rows, by their set of columns
	minors[0] = one
	for set := uint(1); set < 1<<n; set++ {
		row, seen := bits.OnesCount(set)-1, 0
		for c := n - 1; c >= 0; c-- {
			if set>>c&1 == 0 {
				continue
			}
			term := mul(at(row, c), minors[set&^(1<<c)])
			seen++
			switch {
			case seen == 1:
				minors[set] = term
			case seen%2 == 0:
				minors[set] = sub(minors[set], term)
			default:
				minors[set] = add(minors[set], term)
			}
		}
	}
	return minors[len(minors)-1]
}
