package block

import (
	"slices"

	"github.com/holode/holode/internal/tape"
)

// A Program is a compiled flow with its span and output times. It is safe for
// concurrent use.
type Program struct {
	*Flow
	T0, T1 float64
	Times  []float64

	start, slope, output *tape.Kernel
}

// Compile compiles f for a valid span and output times. With none of those, it
// reports at t1.
func Compile(f *Flow, t0, t1 float64, times []float64) (*Program, error) {
	p := &Program{Flow: f, T0: t0, T1: t1, Times: slices.Clone(times)}
	if len(times) == 0 {
		p.Times = []float64{t1}
	}
	var err error
	compile := func(values []*tape.Node) (k *tape.Kernel) {
		if err == nil {
			k, err = tape.Compile(Vars(tape.Out, 0, len(values)), values, nil)
		}
		return k
	}
	p.start, p.slope, p.output = compile(f.Start), compile(f.Slope), compile(f.Output)
	return p, err
}

// End returns the last output time, where a solve stops.
func (p *Program) End() float64 { return p.Times[len(p.Times)-1] }

// Width returns the number of outputs of a member, over all output times.
func (p *Program) Width() int { return len(p.Times) * len(p.Output) }
