package tape

import "slices"

// ReadsTime reports whether any root depends on the time.
func ReadsTime(roots []*Node) bool { return slices.ContainsFunc(ordered(roots), (*Node).IsTime) }

// Reads returns the components of the state that each root depends on, in no order.
func Reads(roots []*Node) [][]int32 {
	reads, seen := make([][]int32, len(roots)), map[*Node]int{}
	var visit func(n *Node, root int)
	visit = func(n *Node, root int) {
		if n == nil || n.rate < perMember || seen[n] == root+1 {
			return
		}
		seen[n] = root + 1
		if s, i, ok := n.Variable(); ok && s == State {
			reads[root] = append(reads[root], int32(i))
		}
		visit(n.a, root)
		visit(n.b, root)
	}
	for i, n := range roots {
		visit(n, i)
	}
	return reads
}
