package verify

import "strings"

// tree is a rooted tree, in a list where its subtrees come before it.
type tree struct {
	children []int // indices in the list, in falling order
	order    int   // the number of nodes
	density  float64
}

// forest lists rooted trees by rising order.
type forest []tree

// rootedTrees returns every rooted tree of at most the given order.
func rootedTrees(order int) forest {
	f := forest{{order: 1, density: 1}}
	first := []int{0, 0, 1} // first[n] is the index of the first tree of order n
	for n := 2; n <= order; n++ {
		// Each tree arises once, by grafting its last subtree onto the rest.
		for _, rest := range f[:first[n]] {
			k := n - rest.order
			for i := first[k]; i < first[k+1]; i++ {
				if c := len(rest.children); c == 0 || i <= rest.children[c-1] {
					f = append(f, tree{
						children: append(rest.children[:c:c], i),
						order:    n,
						density:  rest.density / float64(rest.order) * f[i].density * float64(n),
					})
				}
			}
		}
		first = append(first, len(f))
	}
	return f
}

// slope is Butcher's system, with one equation per tree. From y = 0 its solution
// is t^order/density, and a Runge–Kutta step of length 1 gives the method's
// elementary weights.
func (f forest) slope(_ float64, y, dydt []float64) {
	for i, t := range f {
		dydt[i] = 1
		for _, c := range t.children {
			dydt[i] *= y[c]
		}
	}
}

// name writes a tree in bracket notation.
func (f forest) name(i int) string {
	if i == 0 {
		return "τ"
	}
	var parts []string
	for _, c := range f[i].children {
		parts = append(parts, f.name(c))
	}
	return "[" + strings.Join(parts, " ") + "]"
}
