package fit

import (
	"cmp"
	"math"
)

// RMSProp divides each entry of the gradient by its running root mean square
// (Tieleman and Hinton, 2012). A zero field means the default, as in PyTorch,
// and the fields may change between steps.
type RMSProp struct {
	Rate     float64 // the learning rate; 1e-2
	Decay    float64 // of the mean squared gradient; 0.99
	Epsilon  float64 // added to the root mean square; 1e-8
	Momentum float64 // the share of each step that the next one repeats; 0

	square, velocity []float64
}

// Step implements [Descent].
func (r *RMSProp) Step(p, grad []float64) error {
	rate, decay, eps := cmp.Or(r.Rate, 1e-2), cmp.Or(r.Decay, 0.99), cmp.Or(r.Epsilon, 1e-8)
	if err := checkDescent(p, grad, r.square, rate, eps, decay, r.Momentum); err != nil {
		return err
	}
	if r.square == nil {
		r.square, r.velocity = make([]float64, len(p)), make([]float64, len(p))
	}
	for i, g := range grad {
		r.square[i] = flush(decay*r.square[i] + (1-decay)*g*g)
		r.velocity[i] = flush(r.Momentum*r.velocity[i] + g/(math.Sqrt(r.square[i])+eps))
		p[i] -= rate * r.velocity[i]
	}
	return nil
}
