package block

import (
	"cmp"
	"slices"

	"github.com/holode/holode/internal/tape"
)

// A Program is a compiled flow. It is safe for concurrent use.
type Program struct {
	*Flow
	kernels struct {
		start, slope, output, own, marks, levels, signs, leaps, bends, arguments *tape.Kernel
		maps                                                                     []*tape.Kernel
	}
}

// Compile compiles f.
func Compile(f *Flow) (*Program, error) {
	var first error
	storing := func(values []*tape.Node, s *tape.Store) *tape.Kernel {
		if len(values) == 0 {
			return nil
		}
		to := Vars(tape.Out, 0, len(values))
		if s != nil {
			to, values = append(to, s.To...), slices.Concat(values, s.Values)
		}
		k, err := tape.Compile(to, values, nil)
		first = cmp.Or(first, err)
		return k
	}
	compile := func(values []*tape.Node) *tape.Kernel { return storing(values, nil) }
	p := &Program{Flow: f}
	k := &p.kernels
	k.start, k.slope, k.output, k.own = compile(f.Start), storing(f.Slope, f.Store), compile(f.Output), compile(f.Own)
	k.marks, k.levels, k.signs, k.leaps = compile(f.marks), compile(f.levels), compile(f.signs), compile(f.leaps)
	k.bends, k.arguments = compile(f.bends), storing(f.arguments, surveying(f.arguments))
	for _, m := range f.Maps {
		k.maps = append(k.maps, compile(m))
	}
	if first != nil {
		return nil, f.Refusal("%v", first)
	}
	return p, nil
}
