package ode

// Event is a function whose zeros [Solve] locates.
type Event struct {
	Func      func(t float64, y []float64) float64
	Direction int
	Terminal  bool
}
