package block

import (
	"slices"

	"github.com/holode/holode/internal/tape"
	"github.com/holode/holode/internal/vec"
)

// A Parallel evaluates the slope of a worker's one member at [vec.Nodes] times and
// states at once, with a lane for each.
type Parallel struct {
	// States and Slopes hold a row for each component in Order. The last Positions rows
	// of Slopes are the first of States, which are their velocities.
	States, Slopes []float64
	Order          []int
	Positions      int
	Timed          bool // the slope reads the time, and so needs Prepare

	worker *Worker
	frame  *tape.Frame
	linked vec.Linked
	direct bool      // that stands for the frame
	inputs []float64 // the worker's as rows, and then the times
}

// arrange puts the components whose slopes are other components last, and those first.
func arrange(slope []*tape.Node) (order []int, count int) {
	velocity := func(i int) (int, bool) {
		segment, j, ok := slope[i].Variable()
		return j, ok && segment == tape.State
	}
	var velocities, positions []int
	paired := make([]bool, len(slope))
	for i := range slope {
		if j, ok := velocity(i); ok && i != j && !paired[i] && !paired[j] {
			positions, velocities = append(positions, i), append(velocities, j)
			paired[i], paired[j] = true, true
		}
	}
	for i := range slope {
		if !paired[i] {
			order = append(order, i)
		}
	}
	return slices.Concat(velocities, order, positions), len(positions)
}

// NewParallel compiles the slope of a worker of width 1 again, with the time as one
// more input.
func (w *Worker) NewParallel() (*Parallel, error) {
	order, positions := arrange(w.Slope)
	rows, slope := make([]*tape.Node, len(order)), make([]*tape.Node, len(order))
	for row, i := range order {
		rows[i], slope[row] = tape.Var(tape.State, row), w.Slope[i]
	}
	time := tape.Var(tape.Input, w.Rows)
	slope = tape.Replace(slope[:len(slope)-positions], func(old, _ *tape.Node) *tape.Node {
		switch segment, i, ok := old.Variable(); {
		case old.IsTime():
			return time
		case ok && segment == tape.State:
			return rows[i]
		}
		return nil
	})
	k, err := tape.Compile(Vars(tape.Out, 0, len(slope)), slope, nil)
	if err != nil {
		return nil, w.Refusal("%v", err)
	}
	p := &Parallel{Order: order, Positions: positions, worker: w, frame: k.NewFrame(vec.Nodes), inputs: vec.Make((w.Rows + 1) * vec.Nodes)}
	p.Timed = tape.ReadsTime(w.Slope)
	all := vec.Make((len(slope) + len(order)) * vec.Nodes)
	p.Slopes, p.States = all[:len(order)*vec.Nodes], all[len(slope)*vec.Nodes:]
	p.frame.Memory[tape.Input], p.frame.Members = p.inputs, vec.Nodes
	p.frame.Memory[tape.State], p.frame.Memory[tape.Out] = p.States, p.Slopes
	return p, nil
}

// Load takes up the worker's parameters and inputs, which hold for a leg.
func (p *Parallel) Load() {
	slope := p.worker.slope
	p.frame.Bind(slope.Memory[tape.Param])
	p.frame.Prepare([]float64{0})
	p.direct = p.frame.Link(&p.linked)
	for i := range p.worker.Rows {
		Fill(p.inputs[i*vec.Nodes:][:vec.Nodes], slope.Memory[tape.Input][i])
	}
}

// Prepare sets the times.
func (p *Parallel) Prepare(times []float64) {
	*(*[vec.Nodes]float64)(p.inputs[len(p.inputs)-vec.Nodes:]) = [vec.Nodes]float64(times)
}

// Eval computes the slopes.
func (p *Parallel) Eval() {
	if p.direct {
		p.linked.Run()
	} else {
		p.frame.Run(0)
	}
}
