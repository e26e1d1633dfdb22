package shear

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/cblas128"
	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/metricfn"
)

// A wave is the wave equation behind the flow, for a boundary of n dimensions. For
// an ingoing wave without a source, h = exp(iωz*) zⁿφ, it reads Aφ = iωBφ with
//
//	A = f (zD + n + 1)D + f′(zD + n),   B = -(2zD + n + 1).
type wave struct {
	stretch
	metric   metricfn.Blackening
	boundary float64
	f, df    []float64 // the series of f and f′
}

func newWave(f metricfn.Blackening, boundary float64) wave {
	// A cold black hole has an inner horizon just behind the outer one.
	a := stretch(max(0, 1/math.Sqrt(math.Pi*f.Temperature())-2))
	c := a.series(f.At)
	return wave{a, f, boundary, c, a.derivative(c)}
}

// terms returns what f and f′ multiply in Aφ.
func (w wave) terms(phi []float64) (byF, byDF []float64) {
	return w.scaling(w.derivative(phi), w.boundary+1), w.scaling(phi, w.boundary)
}

// matrices returns A and B on n coefficients.
func (w wave) matrices(n int) (a, b *mat.Dense) {
	a, b = mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for j := range n {
		phi := make([]float64, j+1)
		phi[j] = 1
		byF, byDF := w.terms(phi)
		column := product(byF, w.f, n)
		floats.Add(column, product(byDF, w.df, n))
		a.SetCol(j, column)
		for i, v := range w.scaling(phi, (w.boundary+1)/2)[:min(j+2, n)] {
			b.Set(i, j, -2*v)
		}
	}
	return a, b
}

// confirmed returns the n least damped modes that two resolutions agree on, and the
// largest relative error among them. Only the coarse one needs its whole spectrum.
func (w wave) confirmed(coarse, fine, n int) (modes []Mode, worst float64) {
	a, b := w.matrices(fine)
	p := pencil{a, b, make([]complex128, fine*fine), make([]int, fine)}
	for _, guess := range eigenvalues(a.Slice(0, coarse, 0, coarse), b.Slice(0, coarse, 0, coarse)) {
		value, right, left := p.nearest(guess)
		if gap := cmplx.Abs(value - guess); gap < modeResolved*cmplx.Abs(value) {
			modes = append(modes, Mode{complex(math.Abs(imag(value)), -real(value)), gap, w.metric, w.stretch, w.kernel(right, left)})
			worst = max(worst, gap/cmplx.Abs(value))
		}
		if len(modes) == n {
			break
		}
	}
	return modes, worst
}

// eigenvalues returns the iω of B⁻¹A that have Re ω ≥ 0, the least damped first, or
// none if a factorisation fails.
func eigenvalues(a, b mat.Matrix) []complex128 {
	var m mat.Dense
	var eigen mat.Eigen
	if m.Solve(b, a) != nil || math.IsNaN(0*mat.Sum(&m)) || !eigen.Factorize(&m, mat.EigenNone) {
		return nil
	}
	values := slices.DeleteFunc(eigen.Values(nil), func(v complex128) bool { return imag(v) < 0 })
	slices.SortFunc(values, func(u, v complex128) int { return cmp.Compare(real(u), real(v)) })
	return values
}

// kernel returns the derivatives of an eigenfrequency by the series of f and of f′.
// With φ and u its right and left eigenvectors, and uᵀBφ = 1, i δω = uᵀ δA φ.
func (w wave) kernel(phi, u []complex128) []complex128 {
	kernel, parts := make([]complex128, 2*seriesLength), func(v []complex128) [2][]float64 {
		return [2][]float64{cmplxs.Real(make([]float64, len(v)), v), cmplxs.Imag(make([]float64, len(v)), v)}
	}
	unit := [2]complex128{1, 1i}
	for p, phi := range parts(phi) {
		byF, byDF := w.terms(phi)
		for q, u := range parts(u) {
			for k, term := range [][]float64{byF, byDF} {
				for i, v := range overlaps(term, u, seriesLength) {
					kernel[k*seriesLength+i] += complex(v, 0) * unit[p] * unit[q] * -1i
				}
			}
		}
	}
	return kernel
}

// A pencil is the problem Aφ = λBφ, with room for the factors of A − λB.
type pencil struct {
	a, b  *mat.Dense
	lu    []complex128
	order []int // of the rows in it
}

// nearest returns the eigenvalue that is far nearer to the guess than any other, by
// inverse iteration. Its eigenvectors have leftᵀ B right = 1.
func (p pencil) nearest(guess complex128) (value complex128, right, left []complex128) {
	const iterations = 4
	shift := guess * (1 + 1e-9) // which is no eigenvalue itself
	p.factor(shift)
	right = slices.Repeat([]complex128{1}, len(p.order))
	left = slices.Clone(right)
	var last complex128
	for range iterations {
		left = p.solveTransposed(times(p.b.T(), left))
		image := times(p.b, right)
		right, last = p.solve(image), dot(left, image)
	}
	overlap := dot(left, times(p.b, right))
	cmplxs.Scale(1/overlap, left)
	return shift + last/overlap, right, left
}

// factor eliminates A − λB with row pivoting, which gonum has only for real matrices.
func (p pencil) factor(lambda complex128) {
	n, b := len(p.order), p.b.RawMatrix().Data
	for i, v := range p.a.RawMatrix().Data {
		p.lu[i] = complex(v-real(lambda)*b[i], -imag(lambda)*b[i])
	}
	row := func(i, from int) cblas128.Vector { return vector(p.lu[i*n+from : (i+1)*n]) }
	for k := range n {
		p.order[k] = k
	}
	for k := range n {
		pivot := k + cblas128.Iamax(cblas128.Vector{N: n - k, Inc: n, Data: p.lu[k*n+k:]})
		cblas128.Swap(row(k, 0), row(pivot, 0))
		p.order[k], p.order[pivot] = p.order[pivot], p.order[k]
		inverse := 1 / p.lu[k*n+k]
		for i := k + 1; i < n; i++ {
			if p.lu[i*n+k] != 0 {
				p.lu[i*n+k] *= inverse
				cmplxs.AddScaled(row(i, k+1).Data, -p.lu[i*n+k], row(k, k+1).Data)
			}
		}
	}
}

// triangles returns the factors L and U.
func (p pencil) triangles() (l, u cblas128.Triangular) {
	n := len(p.order)
	return cblas128.Triangular{N: n, Stride: n, Data: p.lu, Uplo: blas.Lower, Diag: blas.Unit},
		cblas128.Triangular{N: n, Stride: n, Data: p.lu, Uplo: blas.Upper, Diag: blas.NonUnit}
}

func (p pencil) solve(v []complex128) []complex128 {
	x := make([]complex128, len(v))
	for k, i := range p.order {
		x[k] = v[i]
	}
	l, u := p.triangles()
	cblas128.Trsv(blas.NoTrans, l, vector(x))
	cblas128.Trsv(blas.NoTrans, u, vector(x))
	return x
}

// solveTransposed overwrites v.
func (p pencil) solveTransposed(v []complex128) []complex128 {
	l, u := p.triangles()
	cblas128.Trsv(blas.Trans, u, vector(v))
	cblas128.Trsv(blas.Trans, l, vector(v))
	x := make([]complex128, len(v))
	for k, i := range p.order {
		x[i] = v[k]
	}
	return x
}

func vector(v []complex128) cblas128.Vector { return cblas128.Vector{N: len(v), Inc: 1, Data: v} }

func dot(u, v []complex128) complex128 { return cblas128.Dotu(vector(u), vector(v)) }

// times returns the product of a real matrix and a complex vector.
func times(m mat.Matrix, v []complex128) []complex128 {
	var re, im mat.VecDense
	re.MulVec(m, mat.NewVecDense(len(v), cmplxs.Real(make([]float64, len(v)), v)))
	im.MulVec(m, mat.NewVecDense(len(v), cmplxs.Imag(make([]float64, len(v)), v)))
	return cmplxs.Complex(make([]complex128, len(v)), re.RawVector().Data, im.RawVector().Data)
}
