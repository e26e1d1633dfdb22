package ode

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/sparse"
	"github.com/holode/holode/internal/vec"
)

// massMatrix is a sparse copy of Radau.Mass, with the whole diagonal in its pattern.
type massMatrix struct {
	pattern *sparse.Pattern
	values  []float64
	lanes   int
}

func (m Radau) check(dim int, _ bool) (err error) {
	if m.Mass == nil {
		return nil
	}
	if r, c := m.Mass.Dims(); r != dim || c != dim {
		return inputError("Mass is %d×%d, for %d equations", r, c, dim)
	}
	sparse.DoNonZero(m.Mass, func(i, j int, v float64) {
		if err == nil && !finite.Is(v) {
			err = inputError("Mass has %v in row %d, column %d", v, i, j)
		}
	})
	return err
}

func newMassMatrix(m mat.Matrix, dim, lanes int) *massMatrix {
	type entry struct {
		i, j int
		v    float64
	}
	var all []entry
	sparse.DoNonZero(m, func(i, j int, v float64) { all = append(all, entry{i, j, v}) })
	slices.SortFunc(all, func(a, b entry) int { return cmp.Or(a.i-b.i, a.j-b.j) })
	given := &massMatrix{pattern: &sparse.Pattern{}}
	for i := range dim {
		for ; len(all) > 0 && all[0].i == i; all = all[1:] {
			e := all[0]
			given.pattern.Index, given.values = append(given.pattern.Index, int32(e.j)), append(given.values, e.v)
		}
		given.pattern.EndRow()
	}
	pattern := given.pattern.Union(identity(dim).pattern)
	return &massMatrix{pattern: pattern, values: given.on(pattern), lanes: lanes}
}

func identity(dim int) *massMatrix {
	m := &massMatrix{pattern: &sparse.Pattern{}, values: slices.Repeat([]float64{1}, dim)}
	for i := range int32(dim) {
		m.pattern.Index = append(m.pattern.Index, i)
		m.pattern.EndRow()
	}
	return m
}

// on returns the matrix's value at each entry of a pattern that holds its own.
func (m *massMatrix) on(p *sparse.Pattern) []float64 {
	values := make([]float64, len(p.Index))
	for i := range p.Rows() {
		at, _ := p.Span(i)
		for e, to := m.pattern.Span(i); e < to; e++ {
			for p.Index[at] != m.pattern.Index[e] {
				at++
			}
			values[at] += m.values[e]
		}
	}
	return values
}

// times sets each state in dst to M times that in src. For the identity, a nil m,
// they must be the same slice.
func (m *massMatrix) times(dst, src []float64) {
	if m == nil {
		return
	}
	clear(dst)
	for n := m.pattern.Rows() * m.lanes; len(src) > 0; dst, src = dst[n:], src[n:] {
		for i := range m.pattern.Rows() {
			for e, to := m.pattern.Span(i); e < to; e++ {
				for lane, v := range src[int(m.pattern.Index[e])*m.lanes:][:m.lanes] {
					dst[i*m.lanes+lane] += m.values[e] * v
				}
			}
		}
	}
}

// settle changes the state, but not My, to meet the algebraic equations at the
// start of a step towards end.
//
// For a very short step h, the solution d of (M/h − J)d = f is Newton's correction
// plus the drift over h. Taking away (M/h − J)⁻¹Md/h leaves the correction, and
// about hJ times the drift. So the null space of M is never needed.
func (r *radau) settle(end float64) {
	const iterations, passes = 50, 5
	const short = 1e-4 // h, as a share of the quickest time scale
	n, l := len(r.y), r.lin
	start, d, ahead, drift := r.z[:n], r.z[n:2*n], r.z[2*n:], r.dw[:n]
	copy(start, r.y)
	r.stageTimes([]float64{0}, end)
	r.prepare(1)
	r.eval(0, r.y, r.slope)
	r.failNotFinite(r.slope, ErrNotFinite, "the right-hand side gives %s = %v; check it at this time and state", "f[%d]")
	longest := short * cmp.Or(math.Abs(end-r.t), 1)
	for it, left := 0, math.Inf(1); it < iterations && (it < 3 || left > 1e-4); it++ {
		if l.update(longest); r.err != nil {
			return
		}
		h := min(longest, short/l.fastestRate())
		r.brief = 100 * h
		if l.factor(h); r.err != nil {
			return
		}
		clear(r.dw)
		copy(drift, r.slope)
		l.pencil.Solve(r.dw)
		copy(d, drift)
		floats.AddTo(ahead, r.y, d) // which gives a state of zero its scale
		for range passes {
			l.mass.times(drift, d)
			l.pencil.Solve(r.dw)
			vec.Combine(d, d, -radauGamma/h, alone, drift, 0)
		}
		for lane := range r.lanes {
			r.norm.allowForSums(ahead, lane)
		}
		l.foresee(ahead, d, short)
		if min(longest, short/l.fastestRate()) > 100*h { // M/h has drowned J
			continue
		}
		r.correct(d)
		left = r.magnitude(d, ahead)
	}
	r.haveSlope = false
	r.checkSettled(start, ahead)
}

// correct adds d to the state, but for the components that M holds fixed by
// themselves, and sets the slope there. Where that is not finite, it adds less. A
// member whose d is not finite stays where it is, and will fail.
func (r *radau) correct(d []float64) {
	m := r.lin.mass
	step := append(r.work[:0], d...)
	for i := range m.pattern.Rows() {
		from, to := m.pattern.Span(i)
		if floats.Count(func(v float64) bool { return v != 0 }, m.values[from:to]) == 1 {
			e := from + slices.IndexFunc(m.values[from:to], func(v float64) bool { return v != 0 })
			clear(step[int(m.pattern.Index[e])*r.lanes:][:r.lanes])
		}
	}
	for i, v := range step {
		if !finite.Is(v) {
			step[i] = 0
		}
	}
	floats.Add(r.y, step)
	for halvings, outside := 0, true; outside && halvings < 60; halvings++ {
		r.eval(0, r.y, r.slope)
		outside = false
		for lane, err := range r.members.errs {
			var sum float64
			for i := lane; i < len(step); i += r.lanes {
				sum += r.slope[i]
			}
			for i := lane; i < len(step) && err == nil && !finite.Is(sum); i += r.lanes {
				step[i] /= 2
				r.y[i], outside = r.y[i]-step[i], true
			}
		}
	}
}

// checkSettled fails the members whose last correction is not within the
// tolerance, or whose My has changed by more than the tolerance a little way ahead.
func (r *radau) checkSettled(start, ahead []float64) {
	m := r.lin.mass
	for lane, err := range r.members.errs {
		settled := r.norm.member(lane) <= 1
		for row := range m.pattern.Rows() {
			var change, allowed float64
			for e, to := m.pattern.Span(row); e < to; e++ {
				c := int(m.pattern.Index[e])
				now, before := r.y[c*r.lanes+lane], start[c*r.lanes+lane]
				change += m.values[e] * (now - before)
				allowed += math.Abs(m.values[e]) * (r.norm.tolerance(c, lane, math.Abs(now)+math.Abs(ahead[c*r.lanes+lane])) + sqrtEpsilon*math.Abs(now-before))
			}
			settled = settled && math.Abs(change) <= allowed+1e-290
		}
		if err == nil && !settled {
			r.fail(lane, errorAt(r.t, ErrConstraint, "they must determine the variables that Mass leaves free (index 1); "+
				"if they do, start from a better guess of those, or give AbsTols above their rounding error"))
		}
	}
}
