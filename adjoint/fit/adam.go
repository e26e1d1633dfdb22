package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// A Descent moves parameters downhill, one gradient at a time. The gradient may
// come from any loss, or from a different mini-batch at each step. A Descent
// keeps running averages, so it serves one run and one goroutine.
type Descent interface {
	// Step updates p in place. On an error it changes nothing.
	Step(p, grad []float64) error
}

// ErrDiverged reports a gradient that a [Descent] cannot follow.
var ErrDiverged = errors.New("fit: the run diverged")

// Adam is the optimiser of Kingma and Ba (arXiv:1412.6980). A zero field means
// the default, and the fields may change between steps.
type Adam struct {
	Rate    float64 // the learning rate; 1e-3
	Beta1   float64 // the decay of the mean gradient; 0.9
	Beta2   float64 // the decay of the mean squared gradient; 0.999
	Epsilon float64 // added to the root mean square; 1e-8

	mean, square   []float64
	power1, power2 float64 // the share of each average that is still its zero start
}

// Step implements [Descent].
func (a *Adam) Step(p, grad []float64) error {
	rate, eps := cmp.Or(a.Rate, 1e-3), cmp.Or(a.Epsilon, 1e-8)
	beta1, beta2 := cmp.Or(a.Beta1, 0.9), cmp.Or(a.Beta2, 0.999)
	if err := checkDescent(p, grad, a.square, rate, eps, beta1, beta2); err != nil {
		return err
	}
	if a.square == nil {
		a.mean, a.square = make([]float64, len(p)), make([]float64, len(p))
		a.power1, a.power2 = 1, 1
	}
	a.power1, a.power2 = flush(a.power1*beta1), flush(a.power2*beta2)
	rate /= 1 - a.power1
	unbias := 1 / (1 - a.power2)
	for i, g := range grad {
		a.mean[i] = flush(beta1*a.mean[i] + (1-beta1)*g)
		a.square[i] = flush(beta2*a.square[i] + (1-beta2)*g*g)
		p[i] -= rate * a.mean[i] / (math.Sqrt(a.square[i]*unbias) + eps)
	}
	return nil
}

// flush keeps a decaying number out of the subnormal range, where it would
// stick and slow every later step.
func flush(x float64) float64 {
	if math.Abs(x) < 0x1p-1000 {
		return 0
	}
	return x
}

// checkDescent checks a step's arguments; state is nil before the first step.
func checkDescent(p, grad, state []float64, rate, eps float64, decays ...float64) error {
	switch {
	case len(grad) != len(p):
		return fmt.Errorf("fit: a gradient of length %d for %d parameters", len(grad), len(p))
	case state != nil && len(state) != len(p):
		return fmt.Errorf("fit: the optimiser began with %d parameters and now has %d", len(state), len(p))
	case !(rate > 0 && eps > 0) || math.IsInf(rate+eps, 1):
		return fmt.Errorf("fit: the learning rate %v and epsilon %v have to be positive and finite", rate, eps)
	}
	for _, decay := range decays {
		if !(decay >= 0 && decay < 1) {
			return fmt.Errorf("fit: the decay or momentum %v is not between 0 and 1", decay)
		}
	}
	for i, g := range grad {
		if !(g*g <= math.MaxFloat64) {
			return fmt.Errorf("%w: entry %d of the gradient is %v; try a lower learning rate or another start", ErrDiverged, i, g)
		}
	}
	return nil
}
