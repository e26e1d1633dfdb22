package shear

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/metricfn"
)

// A Mode is a quasinormal mode, a pole of η(ω).
type Mode struct {
	Omega complex128 // with Re ≥ 0; its mirror image -conj(Omega) is a mode too
	Error float64    // how far it moved between two resolutions

	z, g   []float64    // the collocation points, and G there
	kernel []complex128 // the derivatives of Omega by those values of G
}

// Perturbed returns the mode's frequency under a nearby metric, to first order
// in the difference. It costs microseconds, so it suits propagating errors.
func (m Mode) Perturbed(f metricfn.Blackening) complex128 {
	omega := m.Omega
	for i, z := range m.z {
		omega += m.kernel[i] * complex(f.G.At(z)-m.g[i], 0)
	}
	return omega
}

// A mode is kept if two resolutions agree to modeResolved, relative, and the
// resolution rises until they agree to modeConverged.
const (
	modeResolved  = 1e-4
	modeConverged = 1e-7
)

// ErrNoModes reports a metric that is too rough for any mode to be resolved.
var ErrNoModes = errors.New("shear: no quasinormal mode is resolved; the metric is too rough or too near extremality")

// Modes returns up to n quasinormal modes of f, the least damped first. They are
// eigenvalues of the wave equation on Chebyshev points, and only those that two
// resolutions agree on are returned. Overtones are ever more sensitive to f, so
// expect about five from an exact metric and fewer from a rough one.
func Modes(f metricfn.Blackening, n int) ([]Mode, error) {
	if n < 1 {
		return nil, fmt.Errorf("shear: %d modes asked for; want at least 1", n)
	}
	if err := f.Check(); err != nil {
		return nil, err
	}
	var best []Mode
	bestError := math.Inf(1)
	coarse := newWaveOperator(f, 20)
	for _, size := range []int{26, 34, 44, 58} {
		fine := newWaveOperator(f, size)
		modes, worst := fine.modes(coarse, n)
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

// A waveOperator is the wave equation on Chebyshev points. For the ingoing wave
// h = exp(iωz*) z³φ without a source, and s = iω, it reads Aφ = sBφ with
//
//	A = z f D² + (4f + z f′) D + 3f′,   B = -2(zD + 2).
type waveOperator struct {
	z, g     []float64
	d, d2, b *mat.Dense
	eigen    mat.Eigen    // of B⁻¹A
	omega    []complex128 // empty if the factorisation failed
}

func newWaveOperator(f metricfn.Blackening, n int) *waveOperator {
	w := &waveOperator{g: make([]float64, n), d2: new(mat.Dense), b: mat.NewDense(n, n, nil)}
	w.z, w.d = chebyshev(n)
	w.d2.Mul(w.d, w.d)
	values := mat.NewVecDense(n, nil)
	for i, z := range w.z {
		w.g[i] = f.G.At(z)
		values.SetVec(i, f.At(z))
	}
	a := mat.NewDense(n, n, nil)
	for i, z := range w.z {
		v, slope := values.AtVec(i), mat.Dot(w.d.RowView(i), values)
		for j := range n {
			a.Set(i, j, z*v*w.d2.At(i, j)+(4*v+z*slope)*w.d.At(i, j))
			w.b.Set(i, j, -2*z*w.d.At(i, j))
		}
		a.Set(i, i, a.At(i, i)+3*slope)
		w.b.Set(i, i, w.b.At(i, i)-4)
	}
	var m mat.Dense
	if m.Solve(w.b, a) != nil || math.IsNaN(0*mat.Sum(&m)) || !w.eigen.Factorize(&m, mat.EigenBoth) {
		return w
	}
	for _, s := range w.eigen.Values(nil) {
		w.omega = append(w.omega, complex(imag(s), -real(s)))
	}
	return w
}

// modes returns the n least damped modes that coarse confirms, and the largest
// relative error among them.
func (w *waveOperator) modes(coarse *waveOperator, n int) (modes []Mode, worst float64) {
	for _, omega := range w.omega {
		gap := math.Inf(1)
		for _, other := range coarse.omega {
			gap = min(gap, cmplx.Abs(omega-other))
		}
		if real(omega) >= 0 && gap < modeResolved*cmplx.Abs(omega) {
			modes = append(modes, Mode{Omega: omega, Error: gap, z: w.z, g: w.g})
		}
	}
	slices.SortFunc(modes, func(a, b Mode) int { return cmp.Compare(imag(b.Omega), imag(a.Omega)) })
	modes = modes[:min(n, len(modes))]
	for i, m := range modes {
		modes[i].kernel = w.kernel(slices.Index(w.omega, m.Omega))
		worst = max(worst, m.Error/cmplx.Abs(m.Omega))
	}
	return modes, worst
}

// kernel returns the derivatives of eigenfrequency k by the values of G. With φ
// and u the right and left eigenvectors, δs = uᴴB⁻¹ δA φ / uᴴφ.
func (w *waveOperator) kernel(k int) []complex128 {
	n := len(w.z)
	var right, left mat.CDense
	w.eigen.VectorsTo(&right)
	w.eigen.LeftVectorsTo(&left)
	phi, u := mat.NewDense(n, 2, nil), mat.NewDense(n, 2, nil) // real and imaginary parts
	var overlap complex128
	for i := range n {
		r, l := right.At(i, k), cmplx.Conj(left.At(i, k))
		phi.SetRow(i, []float64{real(r), imag(r)})
		u.SetRow(i, []float64{real(l), imag(l)})
		overlap += l * r
	}
	var phi1, phi2 mat.Dense
	phi1.Mul(w.d, phi)
	phi2.Mul(w.d2, phi)
	_ = u.Solve(w.b.T(), u) // B was inverted once already
	at := func(m *mat.Dense, i int) complex128 { return complex(m.At(i, 0), m.At(i, 1)) }

	kernel := make([]complex128, n)
	for i, x := range w.z {
		z := complex(x, 0)
		kernel[i] += at(u, i) * (z*at(&phi2, i) + 4*at(&phi1, i)) // through f
		bySlope := at(u, i) * (z*at(&phi1, i) + 3*at(phi, i))     // through f′
		for j := range kernel {
			kernel[j] += bySlope * complex(w.d.At(i, j), 0)
		}
	}
	for i, z := range w.z {
		kernel[i] *= complex(0, -z*z*(1-z)) / overlap
	}
	return kernel
}

// chebyshev returns n Chebyshev–Lobatto points on [0, 1] and the matrix that
// differentiates the polynomial through them.
func chebyshev(n int) (z []float64, d *mat.Dense) {
	z, d = make([]float64, n), mat.NewDense(n, n, nil)
	weight := make([]float64, n) // barycentric
	for i := range z {
		sin := math.Sin(math.Pi / 2 * float64(i) / float64(n-1))
		z[i], weight[i] = sin*sin, float64(1-2*(i%2))
	}
	weight[0] /= 2
	weight[n-1] /= 2
	for i := range z {
		row := d.RawRowView(i)
		for j := range z {
			if j != i {
				row[j] = weight[j] / weight[i] / (z[i] - z[j])
				row[i] -= row[j]
			}
		}
	}
	return z, d
}
