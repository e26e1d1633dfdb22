package shear

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/metricfn"
)

// A Mode is a quasinormal mode, a pole of η(ω).
type Mode struct {
	Omega complex128 // with Re ≥ 0; its mirror image -conj(Omega) is a mode too
	Error float64    // how far it moved between two resolutions

	metric  metricfn.Blackening
	stretch stretch
	kernel  []complex128 // the derivatives of Omega by the series of f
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
	var bestSpectrum *spectrum
	bestError := math.Inf(1)
	var coarse *spectrum
	var first sync.WaitGroup
	first.Go(func() { coarse = w.spectrum(34, mat.EigenNone) })
	for _, size := range []int{44, 58, maxWaveSize} {
		fine := w.spectrum(size, mat.EigenBoth)
		first.Wait()
		modes, worst := fine.confirmed(coarse, n)
		if len(modes) > len(best) || len(modes) == len(best) && worst < bestError {
			best, bestSpectrum, bestError = modes, fine, worst
		}
		if len(best) == n && bestError < modeConverged {
			break
		}
		coarse = fine
	}
	if len(best) == 0 {
		return nil, ErrNoModes
	}
	for i := range best {
		m := &best[i]
		m.metric, m.stretch, m.kernel = f, w.stretch, w.kernel(bestSpectrum, m.Omega)
	}
	return best, nil
}

const maxWaveSize = 76

// A wave is the wave equation behind the flow, for a boundary of n dimensions. For
// an ingoing wave without a source, h = exp(iωz*) zⁿφ, it reads Aφ = iωBφ with
//
//	A = f (zD + n + 1)D + f′(zD + n),   B = -(2zD + n + 1).
type wave struct {
	stretch   stretch
	d         *mat.Dense // D on whole series
	byF, byDF *mat.Dense // what f and f′ multiply in A
	a, b      *mat.Dense
}

func newWave(f metricfn.Blackening, boundary float64) *wave {
	// A cold black hole has an inner horizon just behind the outer one.
	w := &wave{stretch: stretch(max(0, 1/math.Sqrt(math.Pi*f.Temperature())-2))}
	w.d = w.stretch.derivative(seriesLength)
	const n = maxWaveSize + 8
	d := w.d.Slice(0, n, 0, n)
	var zd, term mat.Dense
	zd.Mul(product(w.stretch.series(func(z float64) float64 { return z }), n), d)
	plus := func(c float64) *mat.Dense { // zD + c
		m := product([]float64{c}, n)
		m.Add(m, &zd)
		return m
	}
	w.byF, w.byDF, w.a, w.b = new(mat.Dense), plus(boundary), new(mat.Dense), plus((boundary+1)/2)
	w.byF.Mul(plus(boundary+1), d)
	w.b.Scale(-2, w.b)
	c := w.stretch.series(f.At)
	w.a.Mul(product(c, n), w.byF)
	term.Mul(product(apply(w.d, c), n), w.byDF)
	w.a.Add(w.a, &term)
	return w
}

// A spectrum is the eigensystem of B⁻¹A on a number of coefficients.
type spectrum struct {
	b     mat.LU
	eigen mat.Eigen
	omega []complex128 // empty if a factorisation failed
}

func (w *wave) spectrum(n int, vectors mat.EigenKind) *spectrum {
	s := new(spectrum)
	s.b.Factorize(w.b.Slice(0, n, 0, n))
	var m mat.Dense
	if s.b.SolveTo(&m, false, w.a.Slice(0, n, 0, n)) == nil && !math.IsNaN(0*mat.Sum(&m)) && s.eigen.Factorize(&m, vectors) {
		for _, v := range s.eigen.Values(nil) {
			s.omega = append(s.omega, complex(imag(v), -real(v)))
		}
	}
	return s
}

// confirmed returns the n least damped modes that coarse has too, and the
// largest relative error among them.
func (s *spectrum) confirmed(coarse *spectrum, n int) (modes []Mode, worst float64) {
	for _, omega := range s.omega {
		gap := math.Inf(1)
		for _, other := range coarse.omega {
			gap = min(gap, cmplx.Abs(omega-other))
		}
		if real(omega) >= 0 && gap < modeResolved*cmplx.Abs(omega) {
			modes = append(modes, Mode{Omega: omega, Error: gap})
		}
	}
	slices.SortFunc(modes, func(a, b Mode) int { return cmp.Compare(imag(b.Omega), imag(a.Omega)) })
	modes = modes[:min(n, len(modes))]
	for _, m := range modes {
		worst = max(worst, m.Error/cmplx.Abs(m.Omega))
	}
	return modes, worst
}

// kernel returns the derivatives of an eigenfrequency by the series of f. With
// φ and u the right and left eigenvectors, i δω = uᴴB⁻¹ δA φ / uᴴφ.
func (w *wave) kernel(s *spectrum, omega complex128) []complex128 {
	n, k := len(s.omega), slices.Index(s.omega, omega)
	var right, left mat.CDense
	s.eigen.VectorsTo(&right)
	s.eigen.LeftVectorsTo(&left)
	size, _ := w.a.Dims()
	phi, u := mat.NewDense(2, size, nil), mat.NewDense(n, 2, nil) // real and imaginary parts
	var overlap complex128
	for i := range n {
		r, l := right.At(i, k), cmplx.Conj(left.At(i, k))
		phi.SetCol(i, []float64{real(r), imag(r)})
		u.SetRow(i, []float64{real(l), imag(l)})
		overlap += l * r
	}
	_ = s.b.SolveTo(u, true, u) // these factors have served already

	kernel := make([]complex128, seriesLength)
	unit := []complex128{1, 1i}
	for p := range unit {
		byF, byDF := apply(w.byF, phi.RawRowView(p)), apply(w.byDF, phi.RawRowView(p))
		for q := range unit {
			part := mat.Col(nil, q, u)
			sum := overlaps(byF, part)
			floats.Add(sum, apply(w.d.T(), overlaps(byDF, part)))
			factor := unit[p] * unit[q] / (1i * overlap)
			for i, v := range sum {
				kernel[i] += complex(v, 0) * factor
			}
		}
	}
	return kernel
}
