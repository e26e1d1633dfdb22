package problem

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/holode/holode/internal/expr"
	"github.com/holode/holode/internal/shoot"
)

// Rows that differ only in an input that counts, such as the number n of a mode, ask
// for the roots of one condition. A guess that is a tenth off is a whole mode off by
// the tenth, so these are climbed like a ladder: each rung corrects the next one's guess.

// maxRung is the highest number that counts a root.
const maxRung = 1000

var errUncounted = errors.New("it is unclear which root is meant")

// counter returns the one input that serves only to count the roots of the one shoot, or −1.
func (s *statement) counter() int {
	if len(s.aims) != 1 {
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
	inputs []float64
	rows   map[int][]int // of the batch, by their rung; those that are left to find
	n      int           // the next rung

	// The last rung's root and guess, and the last step between roots over that between
	// guesses, which is 0 at first.
	root, guess, stretch complex128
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
	taken := map[*ladder]bool{}
	for _, i := range rows {
		switch l := of[i]; {
		case l == nil:
			rest = append(rest, i)
		case !taken[l]:
			ladders, taken[l] = append(ladders, l), true
		}
	}
	return ladders, rest
}

// climb finds the roots of each ladder in turn.
func (b *batch) climb(ctx context.Context, ladders []*ladder) error {
	for len(ladders) > 0 {
		rung, guesses := b.rung(ladders, 0)
		_, above := b.rung(ladders, 1)
		for k, l := range ladders {
			l.aim(&rung.roots[k], guesses[k], above[k])
		}
		if err := rung.find(ctx, rung.rows(nil)); err != nil {
			return err
		}
		for k, l := range ladders {
			root := rung.roots[k]
			if root.Err == nil && l.stretch == 0 && len(root.U) == 1 {
				root.Err = rung.checkZeros(ctx, k, l.n, real(above[k]-guesses[k]))
			}
			if root.Err == nil {
				root.Err = l.step(&root, guesses[k])
			}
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

// rung returns a batch with a row for each ladder, so far above its next rung, and their guesses.
func (b *batch) rung(ladders []*ladder, above int) (rung *batch, guesses []complex128) {
	rung = &batch{flow: b.flow, p: b.p, tol: b.tol, shots: b.newShots(len(ladders))}
	for _, l := range ladders {
		l.inputs[b.counter] = float64(l.n + above)
		rung.x = append(rung.x, l.inputs...)
	}
	rung.roots = rung.guesses()
	for _, r := range rung.roots {
		guesses = append(guesses, toComplex(r.U))
	}
	return rung, guesses
}

// aim corrects a search for the next rung by those below, given its guess and that of
// the one above.
func (l *ladder) aim(r *shoot.Root, guess, above complex128) {
	const margin = 1e-7 // of a step, past the last root
	step := l.stretch * (guess - l.guess)
	r.Spacing = cmplx.Abs(step)
	switch {
	case l.stretch == 0:
		r.Spacing = cmplx.Abs(above - guess)
	case len(r.U) == 2:
		r.U[0], r.U[1] = real(l.root+step), imag(l.root+step)
	default: // on a line it is the very next root
		end := math.Copysign(math.Inf(1), real(step))
		if !math.IsNaN(r.Low[0]) {
			end = min(max(end, min(r.Low[0], r.High[0])), max(r.Low[0], r.High[0]))
		}
		r.U[0], r.Low[0], r.High[0] = math.NaN(), real(l.root+margin*step), end
	}
}

// step moves up to the root of a search, unless that may not be the rung that is meant.
func (l *ladder) step(r *shoot.Root, guess complex128) error {
	const astray = 0.75 // steps, past which a root in the plane may be any other
	root, stride := toComplex(r.U), guess-l.guess
	switch {
	case l.stretch == 0 && cmplx.Abs(root-guess) < cmplx.Abs(guess): // the guesses may be off by a factor, or by a shift
		l.stretch = cmplx.Sqrt(root / guess)
	case l.stretch == 0 || stride == 0:
		l.stretch = 1
	case len(r.U) == 2 && cmplx.Abs(root-l.root-l.stretch*stride) > astray*r.Spacing:
		return fmt.Errorf("%w in line with the roots before it, of which the last is %s", shoot.ErrNoRoot, expr.Format(l.root))
	case len(r.U) == 1 && cmplx.Abs(root-l.root) < 0.55*cmplx.Abs(stride):
		return fmt.Errorf("%w: the roots %s and %s lie far closer than the guesses", errUncounted, expr.Format(l.root), expr.Format(root))
	default:
		l.stretch, r.Spacing = (root-l.root)/stride, cmplx.Abs(root-l.root)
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
