package problem

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/shoot"
)

// Rows that differ only in an input of the guess, such as the number n of a mode, ask
// for the roots of one condition. A guess that is a tenth off is a whole mode off by
// the tenth, so these are climbed like a ladder: each rung corrects the next one's guess.

// maxRung is the highest number that counts a root.
const maxRung = 1000

// counter returns the one input that serves only to count the roots of the one shoot, or −1.
func (s *statement) counter() int {
	if len(s.aims) != 1 || s.aims[0].guess == nil {
		return -1
	}
	a := s.aims[0]
	condition := append(s.Slopes(s.system.Fields), s.results[len(s.outputs)], s.system.From, s.system.To)
	if a.low != nil {
		condition = append(condition, a.low, a.high)
	}
	for _, g := range s.givens {
		condition = append(condition, g.Value)
	}
	counters := slices.DeleteFunc(slices.Clone(s.row[:len(s.Inputs)]), func(input *expr.Node) bool {
		is := func(n *expr.Node) bool { return n == input }
		return expr.Find(is, a.guess) == nil || expr.Find(is, condition...) != nil
	})
	if len(counters) != 1 || counters[0] == a.guess { // which gives the guess itself
		return -1
	}
	return counters[0].Index
}

// A ladder is the roots of one condition, as far as they have been climbed.
type ladder struct {
	inputs  []float64
	rows    map[int][]int // of the batch, by their rung; those that are left to find
	n       int           // the next rung
	guess   complex128    // of the last rung
	root    complex128
	stretch complex128 // the last step between roots over that between guesses, or 0 at first
}

// ladders returns those that hold any of the rows, and the rows that count no root.
func (b *batch) ladders(rows []int) (ladders []*ladder, rest []int) {
	if b.counter < 0 {
		return nil, rows
	}
	byInputs, of := map[string]*ladder{}, make([]*ladder, len(b.shots))
	for i := range of {
		inputs := slices.Clone(b.inputsOf(i))
		n := inputs[b.counter]
		if n != math.Trunc(n) || n < 0 || n > maxRung {
			continue
		}
		inputs[b.counter] = 0
		key := fmt.Sprint(inputs)
		if byInputs[key] == nil {
			byInputs[key] = &ladder{inputs: inputs, rows: map[int][]int{}, n: maxRung}
		}
		l := byInputs[key]
		of[i], l.rows[int(n)], l.n = l, append(l.rows[int(n)], i), min(l.n, int(n))
	}
	for _, i := range rows {
		if of[i] == nil {
			rest = append(rest, i)
		} else if !slices.Contains(ladders, of[i]) {
			ladders = append(ladders, of[i])
		}
	}
	return ladders, rest
}

// climb finds the roots of each ladder, from the lowest that a row asks for.
func (b *batch) climb(ctx context.Context, ladders []*ladder) error {
	for len(ladders) > 0 {
		rung, above := b.rung(ladders, 0), b.rung(ladders, 1)
		guesses := make([]complex128, len(ladders))
		for k, l := range ladders {
			guesses[k] = toComplex(rung.roots[k].U)
			l.aim(&rung.roots[k], toComplex(above.roots[k].U))
		}
		if err := rung.find(ctx, rung.rows(nil)); err != nil {
			return err
		}
		for k, l := range ladders {
			root := rung.roots[k]
			root.Err = cmp.Or(root.Err, l.step(root, guesses[k]))
			for n, rows := range l.rows {
				if n != l.n && root.Err == nil { // a rung that breaks takes those above it
					continue
				}
				for _, i := range rows {
					root.U = slices.Clone(root.U)
					b.roots[i], b.shots[i].near = root, rung.shots[k].near
				}
				delete(l.rows, n)
			}
			l.n++
		}
		ladders = slices.DeleteFunc(ladders, func(l *ladder) bool { return len(l.rows) == 0 })
	}
	return nil
}

// rung returns a batch with a row for each ladder, so far above its next rung, at its guess.
func (b *batch) rung(ladders []*ladder, above int) *batch {
	rung := &batch{flow: b.flow, p: b.p, tol: b.tol, shots: b.newShots(len(ladders))}
	for _, l := range ladders {
		l.inputs[b.counter] = float64(l.n + above)
		rung.x = append(rung.x, l.inputs...)
	}
	rung.roots = rung.guesses()
	return rung
}

// aim corrects a search for the next rung by those below, given the guess of the one above.
func (l *ladder) aim(r *shoot.Root, above complex128) {
	guess := toComplex(r.U)
	if l.stretch == 0 {
		r.Spacing = cmplx.Abs(above - guess)
		return
	}
	step := l.stretch * (guess - l.guess)
	r.Spacing = cmplx.Abs(step)
	copy(r.U, []float64{real(l.root + step), imag(l.root + step)})
	if len(r.U) == 1 { // it lies past the last root
		end := math.Copysign(math.Inf(1), real(step))
		if !math.IsNaN(r.Low[0]) {
			end = min(max(end, min(r.Low[0], r.High[0])), max(r.Low[0], r.High[0]))
		}
		r.Low[0], r.High[0] = real(l.root+step/1000), end
	}
}

// step moves up to the root of a search, unless that is no next rung.
func (l *ladder) step(r shoot.Root, guess complex128) error {
	const astray = 0.75 // steps, past which a root in the plane may be any other
	root := toComplex(r.U)
	switch {
	case l.stretch != 0 && len(r.U) == 2 && cmplx.Abs(root-l.root-l.stretch*(guess-l.guess)) > astray*r.Spacing:
		return fmt.Errorf("%w in line with the roots before it, of which the last is %s", shoot.ErrNoRoot, expr.Format(l.root))
	case l.stretch != 0 && guess != l.guess:
		l.stretch = (root - l.root) / (guess - l.guess)
	case cmplx.Abs(root-guess) < cmplx.Abs(guess): // the guesses may be off by a factor, or by a shift
		l.stretch = cmplx.Sqrt(root / guess)
	default:
		l.stretch = 1
	}
	l.guess, l.root = guess, root
	return nil
}

func toComplex(u []float64) complex128 {
	if len(u) == 1 {
		return complex(u[0], 0)
	}
	return complex(u[0], u[1])
}
