package block

import (
	"slices"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/tape"
)

// bending says how adaptive steps heed the places where a flow's slope is not smooth,
// other than its switches.
type bending struct {
	// For the timetable.
	bends       []*tape.Node // functions of the true time
	under       [][]int      // see tape.Bends
	sharedBends bool

	// For the surveyor.
	arguments []*tape.Node  // of the functions that bend at times that are not known
	knots     [][]float64   // where each does
	smooth    bool          // all are smooth steps or pulses
	corners   []bool        // steps end on those, unless they are held
	held      []tape.Knotty // the kinks among them that are held in a branch
	sides     int           // their arguments, which come last
	holdable  bool          // a flow with Clocks would hold some

	// For the lookout.
	mayJump bool   // without a switch
	cuts    bool   // or at one that only a flow with Clocks declares
	opaque  bool   // or anywhere, in Go code
	varied  Varied // the columns that could move such a jump
}

// Varied says what a flow is differentiated by.
type Varied struct{ Params, Inputs bool }

// Varying returns f for a solve that is to be differentiated.
func (f Flow) Varying(v Varied) *Flow {
	if f.mayJump {
		f.varied = v
	}
	return &f
}

// manyBends are those of a field on a grid. Each means little to the norm of the error,
// and a leg for each would cost more than it gains.
const manyBends = 64

// follow chooses how to heed each bend, and gives the flow clocks if that needs them.
func (f *Flow) follow(b tape.Bends) {
	locates := !f.Coarse && !f.Mass
	f.bending = bending{bends: b.Timed, under: b.Under, sharedBends: b.Shared, smooth: true, mayJump: b.Hidden, opaque: b.Opaque, cuts: b.Cuts && locates && !f.Clocks}
	if !f.Mass { // the knots of the rest are among the Breakpoints
		f.sweeps = slices.DeleteFunc(b.Sweeps, func(c tape.Sweep) bool { return c.Shared && finite.Is(f.T1) })
	}
	field := len(b.Others) > manyBends
	var free []tape.Knotty
	for _, c := range b.Others {
		switch layer := len(c.Arguments) > 1; {
		case (layer || field) && !f.Exacting():
		case c.Kink != nil && f.Exacting() && locates && (layer || !field):
			f.held, f.sides, f.clocked = append(f.held, c), f.sides+len(c.Arguments), f.clocked || layer
		default:
			free = append(free, c)
		}
	}
	for _, c := range slices.Concat(free, f.held) {
		f.arguments, f.smooth = append(f.arguments, c.Arguments...), f.smooth && c.Smooth
		f.knots = append(f.knots, slices.Repeat([][]float64{c.Knots}, len(c.Arguments))...)
		f.corners = append(f.corners, slices.Repeat([]bool{(c.Sharp && f.Exacting() || c.Smooth && c.Built) && (!field || len(c.Arguments) > 1)}, len(c.Arguments))...)
	}
	// Many a kink is a guard that is never met, so clocks wait until one is.
	if f.clocked = f.clocked || len(f.sweeps) > 0; !f.clocked {
		f.holdable, f.held, f.sides = len(f.held) > 0, nil, 0
	}
}
