package fit

import (
	"cmp"
	"math"
)

// RMSProp divides each entry of the gradient by its running root mean square
// (Tieleman and Hinton, 2012). A zero field means the default, as in PyTorch,
// and the fields may change between steps.
type RMSProp struct {
	Rate    float64 // the learning rate; 1e-2
	Decay   float64 // of the mean squared gradient; 0.99
	Epsilon float64 // added to the root mean square; 1e-8

	square []float64
}

// Step implements [Descent].
func (r *RMSProp) Step(p, grad []float64) error {
	rate, decay, eps := cmp.Or(r.Rate, 1e-2), cmp.Or(r.Decay, 0.99), cmp.Or(r.Epsilon, 1e-8)
	if err := checkDescent(p, grad, r.square, rate, eps, decay); err != nil {
		return err
	}
	if r.square == nil {
		r.square = make([]float64, len(p))
	}
	for i, g := range grad {
		r.square[i] = flush(decay*r.square[i] + (1-decay)*g*g)
		p[i] -= rate * g / (math.Sqrt(r.square[i]) + eps)
	}
	return nil
}
