package replay

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/holode/holode/internal/expr"
)

// A Frame repeats a finished tape in memory of its own. It is for one goroutine,
// and computes only what a change of the inputs has touched.
type Frame struct {
	tape     *Tape
	p        []float64
	values   []complex128
	sizes    []float64    // of the terms that each value came from; its error is ε times that
	adjoints []complex128 // ∂/∂re + i ∂/∂im
	stale    []Stage      // by routine
	work     []float64
	one      [2]float64
}

// NewFrame returns a frame that holds the sample inputs.
func (t *Tape) NewFrame() *Frame {
	s := t.sample
	return &Frame{
		tape: t, p: slices.Clone(s.p), values: slices.Clone(s.values), sizes: slices.Clone(s.sizes),
		stale: slices.Repeat([]Stage{stages - 1}, t.routines),
	}
}

// Bind sets the parameters of the curves.
func (f *Frame) Bind(p []float64) {
	if !slices.Equal(p, f.p) {
		copy(f.p, p)
		f.touch(Params)
	}
}

// Set sets an input.
func (f *Frame) Set(v Value, c complex128) {
	if f.values[v] != c {
		f.values[v], f.sizes[v] = c, norm(c)
		f.touch(f.tape.ops[v].stage)
	}
}

func (f *Frame) touch(s Stage) {
	for i := range f.stale {
		f.stale[i] |= s
	}
}

// Get returns a value that has been set or run.
func (f *Frame) Get(v Value) complex128 { return f.values[v] }

// Run brings the values of r up to date.
func (f *Frame) Run(r *Routine) {
	if r.before != nil {
		f.Run(r.before)
	}
	for _, p := range r.parts {
		if p.stage&f.stale[r.id] != 0 {
			f.run(p.values)
			if r.guards != nil {
				f.measure(p.values)
			}
		}
	}
	f.stale[r.id] = 0
}

// Passes reports whether every test comes out as it did when it was recorded.
func (f *Frame) Passes(guards *Routine) bool {
	f.Run(guards)
	for _, g := range guards.guards {
		if g.holds != (g.sign && real(f.values[g.value]) > 0 || !g.sign && f.negligible(g.value)) {
			return false
		}
	}
	return true
}

// negligible allows for some thousands of rounding errors.
func (f *Frame) negligible(v Value) bool {
	return norm(f.values[v]) <= 1e-12*f.sizes[v] && f.sizes[v] < math.Inf(1) || f.values[v] == 0
}

func norm(c complex128) float64 { return math.Abs(real(c)) + math.Abs(imag(c)) }

func (f *Frame) run(list []Value) {
	ops, all, x := f.tape.ops, f.tape.pairs, f.values
	for _, v := range list {
		switch o := &ops[v]; o.code {
		case add:
			x[v] = x[o.a] + x[o.b]
		case sub:
			x[v] = x[o.a] - x[o.b]
		case mul:
			x[v] = x[o.a] * x[o.b]
		case div:
			x[v] = quotient(x[o.a], x[o.b])
		case dot:
			var sum complex128
			for pairs := all[o.a : o.a+o.b]; len(pairs) > 1; pairs = pairs[2:] {
				sum += x[pairs[0]] * x[pairs[1]]
			}
			x[v] = sum
		case pow:
			x[v] = expr.Power(x[o.a], x[o.b])
		case conj:
			x[v] = cmplx.Conj(x[o.a])
		case fraction:
			x[v] = x[o.a] - complex(math.Round(real(x[o.a])), 0)
		case settle:
			x[v] = x[o.a]
		case apply:
			x[v] = o.elementary.At(x[o.a])
		case call:
			x[v] = f.curve(o.curve, x[o.a])
		}
	}
}

// quotient is a/b, by a faster way where that cannot overflow.
func quotient(a, b complex128) complex128 {
	square := real(b)*real(b) + imag(b)*imag(b)
	if imag(b) == 0 || !(square > 0x1p-500 && square < 0x1p500) {
		return a / b
	}
	return a * complex(real(b)/square, -imag(b)/square)
}

func (f *Frame) curve(c *Curve, at complex128) complex128 {
	if c == nil {
		return 0
	}
	f.one[0] = real(at)
	c.Eval(f.one[1:], f.one[:1], f.p[c.First:][:c.Count])
	return complex(f.one[1], 0)
}

// gradient returns the derivatives of a curve by the parameters from first on.
func (f *Frame) gradient(c *Curve, at complex128) (first int, g []float64) {
	f.work = slices.Grow(f.work[:0], c.Count)[:c.Count]
	first, n := c.Grad(f.work, real(at), f.p[c.First:][:c.Count])
	return c.First + first, f.work[:n]
}

// partials returns the derivatives of v by its two operands.
func (f *Frame) partials(v Value) (byA, byB complex128) {
	o := &f.tape.ops[v]
	a, b := f.values[o.a], f.values[o.b]
	switch o.code {
	case add:
		return 1, 1
	case sub:
		return 1, -1
	case mul:
		return b, a
	case div:
		inverse := quotient(1, b)
		return inverse, -f.values[v] * inverse
	case pow:
		if a == 0 {
			return b * expr.Power(a, b-1), 0
		}
		return b * f.values[v] / a, f.values[v] * expr.Log.At(a)
	case apply:
		return o.elementary.SlopeAt(a), 0
	case call:
		return f.curve(o.curve.Next(), a), 0
	}
	return 1, 0
}

// measure sets the sizes of values that have been run.
func (f *Frame) measure(list []Value) {
	x, sizes := f.values, f.sizes
	for _, v := range list {
		o, size := &f.tape.ops[v], norm(x[v])
		switch o.code {
		case settle:
		case add, sub:
			size = sizes[o.a] + sizes[o.b]
		case mul:
			size = norm(x[o.a])*sizes[o.b] + norm(x[o.b])*sizes[o.a]
		case dot:
			for pairs := f.tape.pairs[o.a : o.a+o.b]; len(pairs) > 1; pairs = pairs[2:] {
				size += norm(x[pairs[0]])*sizes[pairs[1]] + norm(x[pairs[1]])*sizes[pairs[0]]
			}
		case call:
			first, g := f.gradient(o.curve, x[o.a])
			for j, weight := range g {
				size += math.Abs(weight * f.p[first+j])
			}
			fallthrough
		default:
			byA, byB := f.partials(v)
			if carried := norm(byA)*sizes[o.a] + norm(byB)*sizes[o.b]; carried < math.Inf(1) {
				size += carried
			}
		}
		sizes[v] = size
	}
}

// Pull differentiates Σ re(conj(seeds[i])·roots[i]) through the operations of r
// that depend on the stages by. It adds the derivatives by the curves' parameters
// to dp, unless that is nil, and leaves those by inputs for [Frame.Take].
func (f *Frame) Pull(dp []float64, r *Routine, by Stage, roots []Value, seeds []complex128) {
	f.Seed(by, roots, seeds)
	for ; r != nil; r = r.before {
		for _, p := range slices.Backward(r.parts) {
			if p.stage&by != 0 {
				f.pull(dp, p.values, by)
			}
		}
	}
}

// Seed adds further roots to the next [Frame.Pull].
func (f *Frame) Seed(by Stage, roots []Value, seeds []complex128) {
	if f.adjoints == nil {
		f.adjoints = make([]complex128, len(f.values))
	}
	for i, v := range roots {
		f.send(v, by, seeds[i])
	}
}

func (f *Frame) send(to Value, by Stage, adjoint complex128) {
	if f.tape.ops[to].stage&by != 0 {
		f.adjoints[to] += adjoint
	}
}

func (f *Frame) pull(dp []float64, list []Value, by Stage) {
	x := f.values
	for _, v := range slices.Backward(list) {
		o, adjoint := &f.tape.ops[v], f.Take(v)
		switch {
		case adjoint == 0:
		case o.code == dot:
			for pairs := f.tape.pairs[o.a : o.a+o.b]; len(pairs) > 1; pairs = pairs[2:] {
				f.send(pairs[0], by, adjoint*cmplx.Conj(x[pairs[1]]))
				f.send(pairs[1], by, adjoint*cmplx.Conj(x[pairs[0]]))
			}
		case o.code == conj:
			f.send(o.a, by, cmplx.Conj(adjoint))
		case o.code == call && dp != nil:
			first, g := f.gradient(o.curve, x[o.a])
			for j, weight := range g {
				dp[first+j] += weight * real(adjoint)
			}
			if f.tape.ops[o.a].stage&by == 0 {
				continue
			}
			fallthrough
		default:
			byA, byB := f.partials(v)
			f.send(o.a, by, adjoint*cmplx.Conj(byA))
			f.send(o.b, by, adjoint*cmplx.Conj(byB))
		}
	}
}

// Take returns the derivatives by an input's real and imaginary parts that pulls
// have added up, and resets them.
func (f *Frame) Take(v Value) complex128 {
	adjoint := f.adjoints[v]
	f.adjoints[v] = 0
	return adjoint
}
