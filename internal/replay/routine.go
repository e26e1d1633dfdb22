package replay

import "slices"

// A Routine is the part of a tape that computes some values.
type Routine struct {
	id     int
	before *Routine
	parts  []part // by rising stage, in which order operands come first
	has    []bool
	guards []guard
}

// A part holds the values of one stage, in the order of their record.
type part struct {
	stage  Stage
	values []Value
}

// Routine returns what computes the roots once before has run, which may be nil.
func (t *Tape) Routine(before *Routine, roots ...Value) *Routine {
	r := &Routine{id: t.routines, before: before, has: make([]bool, len(t.ops))}
	t.routines++
	if before != nil {
		copy(r.has, before.has)
	}
	var byStage [stages][]Value
	for todo := slices.Clone(roots); len(todo) > 0; {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if o := &t.ops[v]; !r.has[v] && o.code != input && o.stage != 0 {
			r.has[v], byStage[o.stage] = true, append(byStage[o.stage], v)
			todo = t.operands(todo, v)
		}
	}
	for stage, values := range byStage {
		slices.Sort(values)
		if values != nil {
			r.parts = append(r.parts, part{Stage(stage), values})
		}
	}
	return r
}

// Guards returns the routine for [Frame.Passes].
func (t *Tape) Guards() *Routine {
	values := make([]Value, len(t.guards))
	for i, g := range t.guards {
		values[i] = g.value
	}
	r := t.Routine(nil, values...)
	r.guards = slices.Clone(t.guards)
	return r
}

// Analytic reports whether r is complex-differentiable by the inputs of a stage.
func (t *Tape) Analytic(r *Routine, by Stage) bool {
	for v, has := range r.has {
		if has && t.ops[v].code == conj && t.ops[v].stage&by != 0 {
			return false
		}
	}
	return true
}
