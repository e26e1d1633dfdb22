package adjoint

import "github.com/holode/holode/internal/vec"

// A memo keeps the activations of networks at each stage of the first steps of a
// solve, as many as fit. The sweep back computes those of later steps again.
type memo struct {
	stages   int // of a step, as logged
	end      int // the stage at the end of a step, which may start the next
	size     int // of one stage's activations
	capacity int // in steps
	steps    [][]float64

	spare   [2][]float64 // for a stage that may start the next step, and for others
	carried []float64    // where the last of the former went
}

func newMemo(stages, end, size, bytes int) *memo {
	return &memo{
		stages: stages, end: end, size: size, capacity: bytes / (8 * stages * size),
		spare: [2][]float64{vec.Make(size), vec.Make(size)},
	}
}

// at returns the activations of a stage, or nil if they are not kept.
func (m *memo) at(step, stage int) []float64 {
	if m == nil || step < 0 || step >= m.capacity || stage >= m.stages {
		return nil
	}
	for step >= len(m.steps) {
		m.steps = append(m.steps, vec.Make(m.stages*m.size))
	}
	return m.steps[step][stage*m.size:][:m.size]
}

// place returns where an evaluation is to leave its activations.
func (m *memo) place(step, stage int) []float64 {
	rows := m.at(step, stage)
	switch {
	case rows == nil && (stage == 0 || stage == m.end):
		rows, m.carried = m.spare[0], m.spare[0]
	case rows == nil:
		rows = m.spare[1]
	case stage == m.end:
		m.carried = rows
	}
	return rows
}

// of returns the activations of a step, with a row for each stage, or no data if they
// are not kept.
func (m *memo) of(step int) vec.Matrix {
	if m.at(step, 0) == nil {
		return vec.Matrix{}
	}
	return vec.Matrix{Data: m.steps[step], Stride: m.size}
}

// places is place for the stages between the first and the end of a step, a row each.
func (m *memo) places(step int) vec.Matrix {
	rows := m.of(step)
	if m != nil && rows.Data == nil {
		rows.Data = m.spare[1]
	}
	return rows
}

// begin opens a step. Its first stage may have been evaluated already.
func (m *memo) begin(step int) {
	if m != nil && m.carried != nil {
		copy(m.at(step, 0), m.carried)
		m.carried = nil
	}
}
