package block

import (
	"fmt"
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

// Compile compiles f. With no output times, it reports at t1.
func Compile(f *Flow, t0, t1 float64, times []float64) (*Program, error) {
	if !Finite(t1 - t0) {
		return nil, fmt.Errorf("the span from t0 = %v to t1 = %v is not finite", t0, t1)
	}
	previous := t0
	for i, t := range times {
		if !(min(previous, t1) <= t && t <= max(previous, t1)) {
			return nil, fmt.Errorf("the output time Times[%d] = %v is out of order, or outside the span from %v to %v", i, t, t0, t1)
		}
		previous = t
	}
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
