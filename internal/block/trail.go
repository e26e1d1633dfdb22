package block

// A Trail records a solve, so that an adjoint can follow it back.
type Trail struct {
	Start Snapshot  // without a state
	Mesh  []float64 // the stepper's time at each node: the start of a leg, or the end of a step
	Legs  []Leg
	Taps  []Tap // in the order of their nodes

	jumps []Jump    // since the last leg
	store []float64 // the rows of legs and jumps
}

// A Leg is a run of steps. The last may have none.
type Leg struct {
	First  int    // its first node
	Before []Jump // what came between it and the last
	Snapshot
}

// A Jump is a use of one of the flow's Maps.
type Jump struct {
	Map int
	Snapshot
}

// A Snapshot holds the state and the hidden inputs at an instant.
type Snapshot struct {
	Y, hidden []float64
	sides     []int8 // of the held kinks, at the start of a leg
}

// A Tap is a use of the state at the fraction Theta of the step that starts at a node.
type Tap struct {
	Node   int
	Theta  float64
	Output int // the index of an output time, or Onward
	Lane   int // or AllLanes
}

const (
	// Onward is the Output of a tap from which the lane goes on, in place of the step's end.
	Onward = -1
	// AllLanes is the Lane of a tap that serves the whole block.
	AllLanes = -1
)

// Last returns the last node of leg i.
func (t *Trail) Last(i int) int {
	if i+1 < len(t.Legs) {
		return t.Legs[i+1].First - 1
	}
	return len(t.Mesh) - 1
}

// Restore sets the hidden inputs to those of a snapshot.
func (w *Worker) Restore(s Snapshot) {
	copy(w.hiddenRows(), s.hidden)
	rows := w.sideRows()
	for i, side := range s.sides {
		rows[i] = float64(side)
	}
}

func (w *Worker) hiddenRows() []float64 {
	if w.clocks == nil {
		return nil
	}
	return w.X[w.now*w.lanes : w.end*w.lanes]
}

// The methods below do nothing to a nil trail.

func (t *Trail) reset() {
	if t != nil {
		*t = Trail{Mesh: t.Mesh[:0], Legs: t.Legs[:0], Taps: t.Taps[:0], store: t.store[:0]}
	}
}

func (t *Trail) keep(rows []float64) []float64 {
	if len(t.store)+len(rows) > cap(t.store) {
		t.store = make([]float64, 0, 2*cap(t.store)+len(rows))
	}
	t.store = append(t.store, rows...)
	return t.store[len(t.store)-len(rows):]
}

func (t *Trail) start(hidden []float64) {
	if t != nil {
		t.Start.hidden = t.keep(hidden)
	}
}

// open adds a leg from the last node.
func (t *Trail) open(y, hidden, sides []float64) {
	if t != nil {
		s := Snapshot{t.keep(y), t.keep(hidden), make([]int8, len(sides))}
		for i, side := range sides {
			s.sides[i] = int8(side)
		}
		t.Legs = append(t.Legs, Leg{len(t.Mesh) - 1, t.jumps, s})
		t.jumps = nil
	}
}

func (t *Trail) jump(index int, y, hidden []float64) {
	if t != nil {
		t.jumps = append(t.jumps, Jump{index, Snapshot{Y: t.keep(y), hidden: t.keep(hidden)}})
	}
}

func (t *Trail) node(at float64) {
	if t == nil {
		return
	}
	if len(t.Mesh) == cap(t.Mesh) { // append would leave four times the garbage
		t.Mesh = append(make([]float64, 0, 2*len(t.Mesh)+16), t.Mesh...)
	}
	t.Mesh = append(t.Mesh, at)
}

// tap adds a tap in the step from the last node.
func (t *Trail) tap(theta float64, output, lane int) {
	if t != nil {
		t.Taps = append(t.Taps, Tap{len(t.Mesh) - 1, theta, output, lane})
	}
}
