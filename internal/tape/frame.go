package tape

import (
	"slices"

	"github.com/holode/holode/internal/vec"
)

// A Frame runs a kernel in memory of its own. It is for one goroutine.
type Frame struct {
	// Memory holds the caller's segments, [State] to [Kept].
	Memory vec.Memory
	// Width is the length of their rows, and the distance between them.
	Width int
	// Members is the number of lanes in use. Go functions are called for these
	// only. The results in the other lanes mean nothing unless Pad is set and the
	// rows read repeat their last member; then the results do so too.
	Members int
	Pad     bool
	// Excluded has a bit set for each lane that is to add nothing to [Frame.Collect].
	Excluded uint64

	kernel   *Kernel
	member   routine // the kernel's, packed
	shared   []float64
	prepared int // the number of times that shared is valid for
	work     []float64

	loopScratch []float64
	copies      []*weightCopy
	ledgers     []*ledger
}

// NewFrame returns a frame for k, on rows whose width is a result of [vec.Width].
// A kernel with outer products takes at most [vec.Lanes].
func (k *Kernel) NewFrame(width int) *Frame {
	f := &Frame{Width: width, kernel: k, member: k.member.packed(width), shared: vec.Make(k.sharedRows * vec.Lanes)}
	f.Memory[constants] = k.constants
	f.Memory[scratch] = vec.Make(k.scratchRows * max(width, vec.Lanes))
	if k.vectorRows > 0 {
		f.Memory[vectors] = vec.Make(k.vectorRows * width)
	}
	for i, c := range f.member.calls {
		if c.pass != nil {
			f.member.calls[i].runner = c.pass.newRunner(f)
		}
	}
	return f
}

// Bind sets the parameters, which must not change until the next Bind.
func (f *Frame) Bind(p []float64) {
	f.Memory[Param], f.prepared = p, 0
	for _, c := range f.copies {
		c.stale = true
	}
}

// Prepare computes what the members share at up to [vec.Lanes] times, unless
// they are the times of the last call.
func (f *Frame) Prepare(times []float64) {
	if slices.Equal(times, f.shared[:f.prepared]) {
		return
	}
	f.prepared = copy(f.shared[:vec.Lanes], times)
	f.Memory[shared] = f.shared
	f.runCalls(f.kernel.common.calls, len(times), vec.Width(len(times)))
	f.kernel.common.last.Run(&f.Memory, vec.Width(len(times)))
}

// Times returns those of the last Prepare.
func (f *Frame) Times() []float64 { return f.shared[:f.prepared] }

// Run runs the kernel at times[i] of the last Prepare.
func (f *Frame) Run(i int) {
	f.Memory[shared] = f.shared[i:]
	r, lanes := &f.member, f.lanes()
	if len(r.calls) > 0 {
		f.runCalls(r.calls, f.Members, lanes)
	}
	r.last.Run(&f.Memory, lanes)
}

// RunStages takes the stages on whole rows, with their results in [Out]. The first is at
// times[at] of the last Prepare, and each is one further in the given direction. Unless
// it is nil, before is called with the index of each time.
func (f *Frame) RunStages(s *vec.Stages, at, direction int, before func(int)) {
	if len(s.A) == 0 {
		return
	}
	m := &f.Memory
	s.Walk(&m[Out], s.K, len(s.A[0])*s.N, s.N)
	s.Walk(&m[shared], f.shared, at, direction)
	if len(f.member.calls) == 0 && before == nil {
		f.member.last.RunStages(m, f.lanes(), s)
		return
	}
	for i := range s.A {
		s.Begin(i)
		if before != nil {
			before(at + i*direction)
		}
		f.Run(at + i*direction)
	}
}

// lanes returns the width that the machine runs at.
func (f *Frame) lanes() int {
	if f.Pad {
		return f.Width
	}
	return vec.Width(f.Members)
}

// Link ties l to the frame as it stands, so that it does the same as Run(0) on rows of
// [vec.Nodes]. It reports false if the kernel calls Go, and then only Run will do.
func (f *Frame) Link(l *vec.Linked) bool {
	f.Memory[shared] = f.shared
	l.Link(&f.member.last, &f.Memory)
	return len(f.member.calls) == 0
}

// Arguments returns those of a curve given to [Compile], at the times of the last Prepare.
func (f *Frame) Arguments(curve int) []float64 {
	return f.shared[f.kernel.arguments[curve].Index:][:f.prepared]
}

// runCalls makes the calls for the lanes in use, and runs the machine on more.
func (f *Frame) runCalls(calls []call, used, lanes int) {
	for i := range calls {
		c := &calls[i]
		c.before.Run(&f.Memory, lanes)
		switch {
		case c.runner != nil:
			c.runner.run(f)
		case c.curve != nil:
			f.curve(c, used, lanes)
		case c.function.gradientOf != nil:
			f.gradient(c, used, lanes)
		default:
			f.call(c, used, lanes)
		}
	}
}

func (f *Frame) curve(c *call, used, lanes int) {
	f.work = slices.Grow(f.work[:0], 2*c.curve.Count)
	values := f.row(c.results[0].row)
	c.curve.eval(values[:used], f.row(c.args[0])[:used], f.Memory[Param], f.work)
	for l := used; l < lanes; l++ {
		values[l] = values[used-1]
	}
}

// gradient sets the derivatives of a curve by its parameters, most of which are 0.
func (f *Frame) gradient(c *call, used, lanes int) {
	use := c.function.gradientOf
	f.work = slices.Grow(f.work[:0], use.Count)
	grad, p := f.work[:use.Count], f.Memory[Param][use.First:][:use.Count]
	for _, r := range c.results {
		clear(f.row(r.row)[:lanes])
	}
	var first, n int
	for l, t := range f.row(c.args[0])[:lanes] {
		if l < used {
			first, n = use.Grad(grad, t, p)
		}
		i, _ := slices.BinarySearchFunc(c.results, first, func(r result, index int) int { return r.index - index })
		for ; i < len(c.results) && c.results[i].index < first+n; i++ {
			f.row(c.results[i].row)[l] = grad[c.results[i].index-first]
		}
	}
}

func (f *Frame) call(p *call, used, lanes int) {
	n := len(p.args)
	f.work = slices.Grow(f.work[:0], n+p.function.Results)
	args, results := f.work[:n:n], f.work[n:n+p.function.Results]
	for l := range used {
		for j, a := range p.args {
			args[j] = f.row(a)[l]
		}
		clear(results)
		p.function.Eval(results, args)
		for _, r := range p.results {
			f.row(r.row)[l] = results[r.index]
		}
	}
	for _, r := range p.results {
		for l, row := used, f.row(r.row); l < lanes; l++ {
			row[l] = results[r.index]
		}
	}
}

func (f *Frame) row(r vec.Ref) []float64 { return f.Memory[r.Segment][r.Index:] }
