package shear

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/metricfn"
)

// A Mode is a quasinormal mode, a pole of η(ω).
type Mode struct {
	Omega complex128 // with Re ≥ 0; its mirror image -conj(Omega) is a mode too
	Error float64    // how far it moved between two resolutions

	metric  metricfn.Blackening
	stretch stretch
	kernel  []complex128 // the derivatives of Omega by the series of f, and then of f′
}

// Perturbed returns the mode's frequency under a nearby metric, to first order
// in the difference. It costs microseconds, so it suits propagating errors.
func (m Mode) Perturbed(f metricfn.Blackening) complex128 { return perturbed([]Mode{m}, f)[0] }

// perturbed is [Mode.Perturbed] for modes of one metric, which share most of the work.
func perturbed(modes []Mode, f metricfn.Blackening) (all []complex128) {
	var change []float64
	for _, m := range modes {
		if change == nil {
			change = m.stretch.series(func(z float64) float64 { return f.At(z) - m.metric.At(z) })
			change = slices.Concat(change, m.stretch.derivative(change))
		}
		omega := m.Omega
		for k, c := range change {
			omega += m.kernel[k] * complex(c, 0)
		}
		all = append(all, omega)
	}
	return all
}

// A mode is kept if two resolutions agree to modeResolved, relative, and the
// resolution rises until they agree to modeConverged.
const (
	modeResolved  = 1e-4
	modeConverged = 2e-6
)

// ErrNoModes reports a metric for which no mode can be resolved.
var ErrNoModes = errors.New("shear: no quasinormal mode is resolved; the metric is too rough or too near extremality")

// Modes returns up to n quasinormal modes of f, the least damped first. They are
// eigenvalues of the wave equation on Chebyshev series, and only those that two
// resolutions agree on are returned. Overtones are ever more sensitive to f, so
// expect about five from an exact metric and fewer from a rough one.
func Modes(f metricfn.Blackening, n int) ([]Mode, error) { return ModesIn(minAdS, f, n) }

// ModesIn is [Modes] in a bulk of ads dimensions, from 4 to 7.
func ModesIn(ads int, f metricfn.Blackening, n int) ([]Mode, error) {
	if ads < minAdS || ads > maxAdS {
		return nil, fmt.Errorf("shear: the bulk can be AdS%d to AdS%d, not AdS%d", minAdS, maxAdS, ads)
	}
	if n < 1 {
		return nil, fmt.Errorf("shear: %d modes asked for; want at least 1", n)
	}
	if err := f.Check(); err != nil {
		return nil, err
	}
	w := newWave(f, float64(ads-1))
	var best []Mode
	bestError, coarse := math.Inf(1), 34
	for _, fine := range []int{44, 58, 76} {
		modes, worst := w.confirmed(coarse, fine, n)
		if len(modes) > len(best) || len(modes) == len(best) && worst < bestError {
			best, bestError = modes, worst
		}
		if len(best) == n && bestError < modeConverged {
			break
		}
		coarse = fine
	}
	if len(best) == 0 {
		return nil, ErrNoModes
	}
	return best, nil
}
