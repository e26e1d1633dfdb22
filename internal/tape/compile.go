package tape

import (
	"slices"

	"github.com/holode/holode/internal/vec"
)

// A Kernel is a compiled list of assignments. What does not depend on the member
// is computed first, for all the times of a step at once with a lane for each;
// the rest then runs at one time with a lane for each member.
type Kernel struct {
	common, member routine

	constants   []float64
	sharedRows  int
	scratchRows int
	vectorRows  int
	arguments   []vec.Ref // of the curves given to Compile
}

// A routine alternates between the machine and Go, and ends on the machine.
type routine struct {
	calls []call
	last  vec.Program
}

// packed returns r for rows of the given width.
func (r routine) packed(width int) routine {
	r = routine{slices.Clone(r.calls), r.last.Packed(width)}
	for i := range r.calls {
		c := &r.calls[i]
		c.before, c.args, c.results = c.before.Packed(width), slices.Clone(c.args), slices.Clone(c.results)
		for j := range c.args {
			c.args[j].Index = c.args[j].Index / vec.Lanes * width
		}
		for j := range c.results {
			c.results[j].row.Index = c.results[j].row.Index / vec.Lanes * width
		}
	}
	return r
}

// A call is a call of a function or of a curve, or a pass, and what runs before it.
type call struct {
	before   vec.Program
	function *Function
	curve    *CurveUse
	pass     *linkedPass
	runner   runner // of the pass, in a frame's copy
	args     []vec.Ref
	results  []result
}

// A result is a result of a call that is put to use.
type result struct {
	index int
	row   vec.Ref
}

// Compile returns the kernel that stores values[i] in the variable to[i], which
// is nil for an outer product. It also keeps the arguments of the given curves
// for [Frame.Arguments].
func Compile(to, values, curves []*Node) (*Kernel, error) {
	roots := slices.Clone(values)
	for _, c := range curves {
		roots = append(roots, c.a)
	}
	roots, err := simplify(roots, true)
	if err != nil {
		return nil, err
	}
	c := compiler{Kernel: &Kernel{}, constant: map[*Node]int{}, sharedRow: map[*Node]*Node{}}
	c.member = c.link(schedule(to, roots[:len(values)], func(n *Node) bool { return n.rate < perMember }))
	for _, arg := range roots[len(values):] {
		c.arguments = append(c.arguments, c.share(arg))
	}
	c.common = c.link(schedule(c.sharedTo, c.shared, func(n *Node) bool {
		return n.op == opConst || n.op == opVar && n.rate == perSolve
	}))
	c.sharedRows = 1 + len(c.shared)
	return c.Kernel, nil
}

// A compiler gives nodes their places in memory.
type compiler struct {
	*Kernel
	constant         map[*Node]int
	shared, sharedTo []*Node
	sharedRow        map[*Node]*Node
}

func (c *compiler) scalar(n *Node) vec.Ref {
	switch {
	case n == nil:
		return vec.Ref{}
	case n.op == opVar:
		return n.ref
	case n.op != opConst:
		return c.share(n)
	}
	if _, ok := c.constant[n]; !ok {
		c.constant[n] = len(c.constants)
		c.constants = append(c.constants, n.value)
	}
	return vec.Ref{Segment: constants, Index: c.constant[n]}
}

// share makes n a result of the common routine.
func (c *compiler) share(n *Node) vec.Ref {
	if *n == *Time {
		return n.ref
	}
	if c.sharedRow[n] == nil {
		c.sharedRow[n] = Var(shared, 1+len(c.shared))
		c.shared, c.sharedTo = append(c.shared, n), append(c.sharedTo, c.sharedRow[n])
	}
	return c.sharedRow[n].ref
}

// link turns steps into a routine. A scratch row is reused after its last
// reading, to stay in the first-level cache.
func (c *compiler) link(s *scheduler) routine {
	results := map[*Node][]*Node{}
	for n := range s.stored {
		if n.op == opResult && !s.isScalar(n) {
			results[n.a] = append(results[n.a], n)
		}
	}
	touched, last := make([][]*Node, len(s.steps)), map[*Node]int{}
	for i, t := range s.steps {
		switch {
		case t.pass != nil:
		case t.op == vec.SinCos:
			touched[i] = []*Node{t.a, t.b, t.s}
		case t.call == nil:
			touched[i] = []*Node{t.a, t.b}
		case t.call.op == opCurve:
			touched[i] = []*Node{t.call.a, t.call}
		default:
			touched[i] = append(t.call.arguments(), results[t.call]...)
		}
		for _, n := range touched[i] {
			last[n] = i
		}
	}

	var r routine
	rows := allocator{scheduler: s, held: map[*Node]int{}}
	for i, t := range s.steps {
		refs := make([]vec.Ref, len(touched[i]))
		for j, n := range touched[i] {
			refs[j] = rows.place(n)
		}
		switch {
		case t.pass != nil:
			r = routine{calls: append(r.calls, call{before: r.last, pass: c.linkPass(t.pass)})}
		case t.op == vec.SinCos:
			r.last.Append(t.op, refs[2], refs[0], refs[1])
		case t.call == nil:
			r.last.Append(t.cheapest(), c.scalar(t.s), refs[0], refs[1])
		default:
			r = routine{calls: append(r.calls, newCall(r.last, t.call, refs, results[t.call]))}
		}
		for _, n := range touched[i] {
			if last[n] == i {
				rows.release(n)
			}
		}
	}
	c.scratchRows, c.vectorRows = max(c.scratchRows, rows.count), max(c.vectorRows, s.shelf.rows)
	return r
}

// newCall returns the call of n, whose arguments and then results are at refs.
func newCall(before vec.Program, n *Node, refs []vec.Ref, results []*Node) call {
	if n.op == opCurve {
		return call{before: before, curve: n.CurveUse(), args: refs[:1], results: []result{{row: refs[1]}}}
	}
	c := call{before: before, function: n.extra.function, args: refs[:len(refs)-len(results)]}
	for j, r := range results {
		c.results = append(c.results, result{r.ref.Index, refs[len(c.args)+j]})
	}
	slices.SortFunc(c.results, func(a, b result) int { return a.index - b.index })
	return c
}

// An allocator hands out scratch rows.
type allocator struct {
	*scheduler
	held  map[*Node]int
	free  []int
	count int
}

func (a *allocator) place(n *Node) vec.Ref {
	switch {
	case n == nil:
		return vec.Ref{}
	case a.home[n] != nil:
		return a.home[n].ref
	case n.op == opVar && !a.isScalar(n):
		return n.ref
	}
	if _, ok := a.held[n]; !ok {
		if len(a.free) == 0 {
			a.free = append(a.free, a.count)
			a.count++
		}
		a.held[n], a.free = a.free[len(a.free)-1], a.free[:len(a.free)-1]
	}
	return vec.Ref{Segment: scratch, Index: a.held[n] * vec.Lanes}
}

func (a *allocator) release(n *Node) {
	if row, ok := a.held[n]; ok {
		a.free = append(a.free, row)
		delete(a.held, n)
	}
}
