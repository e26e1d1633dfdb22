// Package replay records complex arithmetic as it is done on sample numbers, and
// repeats it on others, with derivatives.
//
// The code that is recorded may branch on whether a value is zero or positive.
// Each such test leaves a guard, and the record serves all inputs that pass them.
// So the costly bookkeeping of a series is done once, and not for every row.
package replay

import (
	"math"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/tape"
)

// A Value is a number on a tape.
type Value int32

// The values that every tape begins with.
const (
	Zero Value = iota
	One
)

// A Stage is a set of the kinds of input, which change at different times.
type Stage uint8

// The kinds of input.
const (
	Params Stage = 1 << iota
	Row
	Free
	Distance // what depends on this is never taken for zero

	stages = 1 << iota
)

type opcode uint8

const (
	input opcode = iota // or a constant
	add
	sub
	mul
	div
	pow
	dot // of the b values from pairs[a] on, two by two
	conj
	fraction
	settle
	apply
	call
)

type op struct {
	code       opcode
	stage      Stage
	a, b       Value
	elementary *expr.Elementary
	curve      *Curve
}

// A Curve is a real function of a run of the parameters.
type Curve struct {
	tape.Curve
	First, Count int

	// Next returns its derivative by the argument, or nil if that is zero.
	Next func() *Curve
}

// A Tape holds the record. It is a [series.Arithmetic].
type Tape struct {
	ops    []op
	pairs  []Value
	sample *Frame
	known  map[op]Value
	dots   map[uint64]Value
	consts map[complex128]Value

	guards   []guard
	guarded  map[guard]bool
	routines int
}

// A guard is the outcome of a test.
type guard struct {
	value       Value
	sign, holds bool // the test is for a positive real part, and not for zero
}

// New returns an empty tape, whose curves take the sample parameters p.
func New(p []float64) *Tape {
	t := &Tape{known: map[op]Value{}, dots: map[uint64]Value{}, consts: map[complex128]Value{}, guarded: map[guard]bool{}}
	t.sample = &Frame{tape: t, p: slices.Clone(p)}
	t.Const(0)
	t.Const(1)
	return t
}

// Input returns a new input with a sample value.
func (t *Tape) Input(stage Stage, sample complex128) Value {
	t.ops = append(t.ops, op{stage: stage})
	t.sample.values, t.sample.sizes = append(t.sample.values, sample), append(t.sample.sizes, norm(sample))
	return Value(len(t.ops) - 1)
}

// Const returns the constant c.
func (t *Tape) Const(c complex128) Value {
	v, ok := t.consts[c]
	if !ok {
		v = t.Input(0, c)
		t.consts[c] = v
	}
	return v
}

// Int returns the constant n.
func (t *Tape) Int(n int) Value { return t.Const(complex(float64(n), 0)) }

// Sample returns the number that v has for the sample inputs.
func (t *Tape) Sample(v Value) complex128 { return t.sample.values[v] }

// Stage returns the kinds of input that v depends on.
func (t *Tape) Stage(v Value) Stage { return t.ops[v].stage }

// Len returns the number of operations and factors recorded.
func (t *Tape) Len() int { return len(t.ops) + len(t.pairs) }

func (t *Tape) record(o op) Value {
	v, ok := t.known[o]
	if !ok {
		key := o
		o.stage |= t.Stage(o.a) | t.Stage(o.b)
		v = t.push(o)
		t.known[key] = v
	}
	return v
}

func (t *Tape) push(o op) Value {
	v := t.Input(o.stage, 0)
	t.ops[v] = o
	t.sample.run([]Value{v})
	t.sample.measure([]Value{v})
	switch {
	case o.stage != 0:
	case t.sample.negligible(v):
		return Zero
	case t.sample.sizes[v] <= 16*norm(t.Sample(v)): // as good as exact
		return t.Const(t.Sample(v))
	}
	return v
}

// Add returns a + b.
func (t *Tape) Add(a, b Value) Value {
	if min(a, b) == Zero {
		return max(a, b)
	}
	return t.record(op{code: add, a: min(a, b), b: max(a, b)})
}

// Sub returns a − b.
func (t *Tape) Sub(a, b Value) Value {
	switch b {
	case Zero:
		return a
	case a:
		return Zero
	}
	return t.record(op{code: sub, a: a, b: b})
}

// Mul returns a·b.
func (t *Tape) Mul(a, b Value) Value {
	switch min(a, b) {
	case Zero:
		return Zero
	case One:
		return max(a, b)
	}
	if t.Stage(b) == 0 {
		a, b = b, a
	}
	switch o := t.ops[b]; {
	case t.Stage(a) != 0:
		return t.record(op{code: mul, a: min(a, b), b: max(a, b)})
	case o.code == mul && o.stage != 0 && t.Stage(o.a) == 0: // constants merge
		return t.Mul(t.Mul(a, o.a), o.b)
	}
	return t.record(op{code: mul, a: a, b: b})
}

// Div returns a/b.
func (t *Tape) Div(a, b Value) Value {
	switch {
	case a == Zero || b == One:
		return a
	case t.Stage(a)&^t.Stage(b) != 0: // the reciprocal is then needed less often
		return t.Mul(a, t.Div(One, b))
	}
	return t.record(op{code: div, a: a, b: b})
}

// Pow returns aᵇ.
func (t *Tape) Pow(a, b Value) Value {
	switch {
	case a == One || b == Zero:
		return One
	case b == One:
		return a
	}
	return t.record(op{code: pow, a: a, b: b})
}

// Dot returns the sum of the products of the factors, taken two by two.
func (t *Tape) Dot(factors []Value) Value {
	switch len(factors) {
	case 0:
		return Zero
	case 2:
		return t.Mul(factors[0], factors[1])
	}
	o, hash := op{code: dot, a: Value(len(t.pairs)), b: Value(len(factors))}, uint64(0)
	for _, f := range factors {
		o.stage, hash = o.stage|t.Stage(f), (hash+uint64(f)+1)*0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	if v, ok := t.dots[hash]; ok && slices.Equal(t.operands(nil, v), factors) {
		return v
	}
	t.pairs = append(t.pairs, factors...)
	t.dots[hash] = t.push(o)
	return t.dots[hash]
}

// Conj returns the complex conjugate of a.
func (t *Tape) Conj(a Value) Value {
	if t.Stage(a) == 0 && imag(t.Sample(a)) == 0 {
		return a
	}
	return t.record(op{code: conj, a: a})
}

// Settle returns a as a value that is right to rounding, such as a step of an
// iteration that corrects its own errors.
func (t *Tape) Settle(a Value) Value { return t.record(op{code: settle, a: a}) }

// Apply returns f(a). If f is [expr.Abs], a must be real.
func (t *Tape) Apply(f *expr.Elementary, a Value) Value {
	return t.record(op{code: apply, a: a, elementary: f})
}

// Call returns the curve at the real part of a. A nil curve is zero.
func (t *Tape) Call(c *Curve, a Value) Value {
	if c == nil {
		return Zero
	}
	return t.record(op{code: call, stage: Params, a: a, curve: c})
}

// IsZero reports whether a is zero but for rounding.
func (t *Tape) IsZero(a Value) bool {
	return t.Stage(a)&Distance == 0 && t.note(guard{a, false, t.sample.negligible(a)})
}

// IsPositive reports whether the real part of a is positive.
func (t *Tape) IsPositive(a Value) bool { return t.note(guard{a, true, real(t.Sample(a)) > 0}) }

// Integer reports whether a is an integer but for rounding, and which.
func (t *Tape) Integer(a Value) (n int, ok bool) {
	nearest := math.Round(real(t.Sample(a)))
	if t.IsZero(t.record(op{code: fraction, a: a})) && math.Abs(nearest) < math.MaxInt32 {
		return int(nearest), t.IsZero(t.Sub(a, t.Int(int(nearest))))
	}
	return 0, false
}

func (t *Tape) note(g guard) bool {
	if t.Stage(g.value) != 0 && !t.guarded[g] {
		t.guarded[g], t.guards = true, append(t.guards, g)
	}
	return g.holds
}

// operands appends to dst what v is computed from.
func (t *Tape) operands(dst []Value, v Value) []Value {
	o := &t.ops[v]
	if o.code == dot {
		return append(dst, t.pairs[o.a:o.a+o.b]...)
	}
	return append(dst, o.a, o.b)
}
