package frobenius

import (
	"math/cmplx"
	"slices"

	"github.com/holode/holode/internal/hahn"
	"github.com/holode/holode/internal/replay"
	"github.com/holode/holode/internal/series"
)

// leftover returns what the equations leave at a stage, by equation and logarithm.
func (x *expansion) leftover(e hahn.Exponent) (rest map[term]replay.Value, logs int) {
	rest = map[term]replay.Value{}
	for j, f := range x.Fields {
		at := x.Sum(e, x.offsets[j]).Plus(-f.Order)
		for _, t := range x.eval.Expand(x.residuals[j], x.Real(at)).Terms {
			if t.Exponent == at {
				rest[term{j, hahn.Power{Log: t.Log}}], logs = t.Value, max(logs, t.Log)
			}
		}
	}
	return rest, logs
}

func (x *expansion) cancelled(e hahn.Exponent) bool { return x.unmet(e) < 0 }

// unmet returns an equation that leaves something at a stage, or −1.
func (x *expansion) unmet(e hahn.Exponent) int {
	rest, logs := x.leftover(e)
	for j := range x.Fields {
		for l := range logs + 1 {
			if !x.Tape.IsZero(rest[term{j, hahn.Power{Log: l}}]) {
				return j
			}
		}
	}
	return -1
}

// stage finds the terms of a stage: in one step if M is settled, and otherwise by
// Newton's method.
func (x *expansion) stage(e hahn.Exponent, settled bool) error {
	const maxSteps = 40
	loose, unmet := x.step(e)
	for steps := 1; !settled; steps++ {
		if err := x.linearise(); err != nil {
			return err
		}
		unmet = x.unmet(e)
		if unmet < 0 && (loose == nil || steps > 1) || steps == maxSteps {
			break
		}
		loose, _ = x.step(e)
	}
	switch {
	case x.Err != nil:
		return x.check(Equations, -1, "an equation cannot be expanded")
	case unmet >= 0 && x.general:
		return errUnsettled
	case unmet >= 0:
		return x.contradiction(e, unmet)
	case loose == nil:
		return nil
	}
	name := x.Fields[loose.field].Name
	if n, ok := loose.Whole(); ok && x.leading(loose.field) < 0 && loose.Log == 0 {
		return blame(Starts, -1, "too few start values: the equations leave %s open; add %[1]s = …", x.Fields[loose.field].Primed(max(n, 0)))
	}
	return blame(Starts, x.leading(loose.field), "too few start values: the equations leave the term x^(%s) of %s open; start with the highest exponent, or give derivatives with =",
		x.Format(loose.Exponent), name)
}

// contradiction explains why the start values do not fit an equation at a stage.
func (x *expansion) contradiction(e hahn.Exponent, field int) error {
	allowed := make([]hahn.Exponent, len(x.roots))
	for i, root := range x.roots {
		allowed[i] = x.Sum(root, x.offsets[field])
	}
	name := x.Fields[field].Name
	if k := x.leading(field); k >= 0 && !slices.Contains(allowed, x.tops[field]) && e == x.Difference(x.tops[field], x.offsets[field]) {
		return blame(Starts, k, "%s ~ has the exponent %s, but the equations allow only %s", name, x.Format(x.tops[field]), x.Format(allowed...))
	}
	k := slices.IndexFunc(x.givens, func(g Given) bool { return g.Field == field })
	return blame(Starts, k, "no solution for %s has these start values; leave out those that the equations fix, or use ~ with one of the exponents, which are %s", name, x.Format(allowed...))
}

// step corrects the open terms of a stage, to first order. It returns a term that
// nothing decides, and an equation that it cannot meet or −1.
func (x *expansion) step(e hahn.Exponent) (loose *term, unmet int) {
	t := x.Tape
	rest, logs := x.leftover(e)
	s := x.reduce(e, rest, logs)
	if len(s.free) > 0 { // a resonance, which may call for further logarithms
		s = x.reduce(e, rest, logs+x.States())
	}
	changes := make([]replay.Value, len(s.unknowns))
	for _, c := range s.free {
		k := s.unknowns[c]
		if !x.general {
			loose = &k
			continue
		}
		v := x.newConstant(x.Fields[k.field].Var.Complex)
		changes[c], x.held[k] = t.Sub(v, x.get(k)), true
		x.set(k, v)
	}
	unmet = -1
	for r, row := range s.rows {
		sum := row[len(s.unknowns)]
		for _, c := range s.free {
			sum = t.Add(sum, t.Mul(row[c], changes[c]))
		}
		if c := s.pivots[r]; c >= 0 {
			x.set(s.unknowns[c], t.Sub(x.get(s.unknowns[c]), t.Div(sum, row[c])))
		} else if unmet < 0 && !t.IsZero(sum) {
			unmet = r % len(x.Fields)
		}
	}
	return loose, unmet
}

// A reduction is the linear system of a stage, after elimination.
type reduction struct {
	regular  bool // the stage is no root of det M
	unknowns []term
	rows     [][]replay.Value // the last column is what the equations leave
	pivots   []int            // the column of each row, or −1
	free     []int            // the columns that are no row's
}

// reduce sets up and eliminates the system for terms with up to so many logarithms.
// The equations turn xᵉ·lnˡx into the l-th derivative of M(e)·xᵉ by e.
func (x *expansion) reduce(e hahn.Exponent, rest map[term]replay.Value, logs int) reduction {
	t := x.Tape
	s := reduction{regular: len(x.roots) == x.States() && !slices.Contains(x.roots, e)}
	for l := logs; l >= 0; l-- { // so that a constant without a logarithm is the one left free
		for i := range x.Fields {
			if k := (term{i, hahn.Power{Exponent: x.Sum(e, x.offsets[i]), Log: l}}); x.open(k) {
				s.unknowns = append(s.unknowns, k)
			}
		}
	}
	for l := range logs + 1 {
		for j := range x.Fields {
			row := make([]replay.Value, len(s.unknowns), len(s.unknowns)+1)
			for c, k := range s.unknowns {
				m := x.matrix[j][k.field]
				for n := 0; n < k.Log-l && len(m) > 0; n++ {
					m = m.derivative(t, float64(k.Log-n)/float64(n+1))
				}
				if k.Log >= l {
					row[c] = series.Sum(t, m, x.Value(e))
				}
			}
			s.rows, s.pivots = append(s.rows, append(row, rest[term{j, hahn.Power{Log: l}}])), append(s.pivots, -1)
		}
	}
	for c := range s.unknowns {
		r := s.pivot(t, c, len(x.Fields))
		if r < 0 {
			s.free = append(s.free, c)
			for _, row := range s.rows { // so that rounding brings in no logarithm
				if t.IsZero(row[c]) {
					row[c] = replay.Zero
				}
			}
			continue
		}
		s.pivots[r] = c
		for _, row := range slices.Delete(slices.Clone(s.rows), r, r+1) {
			factor := t.Div(row[c], s.rows[r][c])
			for k := range row {
				row[k] = t.Sub(row[k], t.Mul(factor, s.rows[r][k]))
			}
			row[c] = replay.Zero
		}
	}
	return s
}

// pivot returns an unused row for a column, or −1 if all its entries are zero. It
// has the most logarithms, which keeps those that vanish apart, and among such rows
// the largest entry.
func (s *reduction) pivot(t *replay.Tape, c, fields int) int {
	for {
		best, candidates := -1, 0
		size := func(r int) float64 { return cmplx.Abs(t.Sample(s.rows[r][c])) }
		for r, row := range s.rows {
			if s.pivots[r] >= 0 || row[c] == replay.Zero {
				continue
			}
			candidates++
			if best < 0 || r/fields > best/fields || size(r) > size(best) {
				best = r
			}
		}
		// The only candidate in a regular system needs no test, which every row would repeat.
		if best < 0 || s.regular && candidates == 1 || !t.IsZero(s.rows[best][c]) {
			return best
		}
		s.rows[best][c] = replay.Zero
	}
}
