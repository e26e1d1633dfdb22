package vec

// Stages are those of an explicit Runge–Kutta step. After the first, stage i has the
// state Y + H·Σⱼ A[i][j]·K[j] in row i of States, and its slope in row i of K.
type Stages struct {
	Y, K   []float64
	States Matrix
	H      float64
	A      [][]float64
}

// A Slope says which segments of a Memory hold a stage's state, its slope, and its
// scalars. Those of each stage start one number after those of the last.
type Slope struct{ State, Result, Scalars *[]float64 }

// RunStages takes the stages with p for their slope, unless the path in use is the
// portable one, and reports whether it did. It spares the calls between the stages,
// which cost a small system as much as some of its arithmetic.
func (p *Program) RunStages(m *Memory, width int, s *Stages, at Slope) bool {
	return p.runStages(m, width, s, at)
}
