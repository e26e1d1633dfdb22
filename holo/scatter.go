package holo

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A scatter is what is left of a short run of values once a polynomial has
// taken up all that is smooth in them.
type scatter struct {
	residual []float64
	freedom  []float64 // the share of a value's own noise that stays in its residual

	// resolved says that the residuals are noise, since higher degrees did not
	// lower them. Otherwise the points are too few or too far apart to tell,
	// and the residuals only bound the noise.
	resolved bool
}

// A smoother measures scatter, and keeps its buffers between runs.
type smoother struct {
	factor           func(x float64) float64 // that makes the values smooth
	basis, residuals []float64
}

// scatter fits y against the sorted x with polynomials of rising degree, which
// it makes orthogonal on x as it goes. A variance under floor is rounding.
func (s *smoother) scatter(x, y []float64, floor float64) scatter {
	const (
		maxTerms = 32
		patience = 6 // the degrees that have to bring nothing
		minSpare = 4 // the degrees of freedom that make a variance worth comparing
	)
	n := len(x)
	s.basis, s.residuals = slices.Grow(s.basis[:0], maxTerms*n), slices.Grow(s.residuals[:0], maxTerms*n)
	r, t := slices.Clone(y), make([]float64, n)
	first := s.basis[:n]
	for i := range t {
		first[i] = 1 / s.factor(x[i])
		r[i] -= y[n/2] * s.factor(x[n/2]) * first[i]
		if x[0] < x[n-1] {
			t[i] = 2*(x[i]-x[0])/(x[n-1]-x[0]) - 1
		}
	}

	var variance []float64 // after each term
	flat, resolved := 0, false
	for k := range min(maxTerms, n-1-min(n/4, 2)) {
		q := s.extend(t, k)
		if q == nil { // every distinct x is fitted, and only repeats are left
			resolved = n-k >= minSpare
			break
		}
		floats.AddScaled(r, -floats.Dot(q, r), q)
		s.residuals = append(s.residuals, r...)
		variance = append(variance, floats.Dot(r, r)/float64(n-k-1))
		for variance[flat] > 3*variance[k] {
			flat++
		}
		if n-k-1 >= minSpare && (variance[k] <= floor || k-flat >= patience) {
			resolved = true
			break
		}
	}
	if variance == nil {
		return scatter{residual: make([]float64, n), freedom: make([]float64, n)}
	}
	last := min(flat+2, len(variance)-1)
	freedom := slices.Repeat([]float64{1}, n)
	for q := range slices.Chunk(s.basis[:(last+1)*n], n) {
		for i, v := range q {
			freedom[i] -= v * v
		}
	}
	// Neighbours that err alike are a curve that the polynomials are slow to follow.
	copy(r, s.residuals[last*n:])
	alike := floats.Dot(r[1:], r[:n-1]) > 0.4*floats.Dot(r, r) && variance[last] > floor
	return scatter{r, freedom, resolved && !alike}
}

// extend appends and returns the orthonormal polynomial of degree k on t, or
// nil if t has too few distinct points for it. The basis starts from the shape
// that it finds in its first place.
func (s *smoother) extend(t []float64, k int) []float64 {
	n := len(t)
	s.basis = s.basis[:(k+1)*n]
	q := s.basis[k*n:]
	if k == 0 {
		floats.Scale(1/floats.Norm(q, 2), q)
		return q
	}
	// The three-term recurrence, then a full pass against its drift.
	floats.MulTo(q, t, s.basis[(k-1)*n:][:n])
	for _, from := range []int{max(k-2, 0), 0} {
		for old := range slices.Chunk(s.basis[from*n:k*n], n) {
			floats.AddScaled(q, -floats.Dot(old, q), old)
		}
	}
	norm := math.Sqrt(floats.Dot(q, q))
	if norm < 1e-12 {
		return nil
	}
	floats.Scale(1/norm, q)
	return q
}
