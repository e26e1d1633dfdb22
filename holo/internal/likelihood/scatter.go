package likelihood

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// runLength is the number of rows that one polynomial smooths, or up to twice as many.
const runLength = 48

// scatterErrors raises the errors of a column from its rounding to its scatter about
// polynomials, which are fitted run by run. Where most do not resolve the noise, what
// the polynomials leave is only a ceiling.
func (d *Data) scatterErrors(m *Measured, size float64) {
	n := len(m.Rows)
	// The expectation of a residual's square is its freedom times σ².
	residual, freedom, resolved := slices.Clone(m.Values), make([]float64, n), make([]float64, n)
	basis := make([]float64, maxDegree*2*runLength)
	for k, end := range d.starts[1:] {
		from, to := m.within(d.starts[k], end)
		runs := max((to-from)/runLength, min(to-from, 1))
		for run := range runs {
			lo, hi := from+run*(to-from)/runs, from+(run+1)*(to-from)/runs
			if m.smooth(residual[lo:hi], freedom[lo:hi], basis, lo) {
				floats.AddConst(1, resolved[lo:hi])
			}
		}
	}
	sparse := 2*floats.Sum(resolved) < float64(n)
	if !sparse {
		floats.Mul(residual, resolved)
		floats.Mul(freedom, resolved)
	}
	var expected, values float64
	for k, share := range freedom {
		expected, values = expected+share*m.Sigma[k]*m.Sigma[k], values+share*m.Values[k]*m.Values[k]
	}
	m.DOF = floats.Sum(freedom)
	switch squares := floats.Dot(residual, residual); {
	case m.DOF < 0.5:
		m.Source, m.Ceiling = FromResiduals, max(1, size/median(m.Sigma))
	case sparse:
		m.Source, m.Ceiling = FromResiduals, max(1, math.Sqrt(squares/expected))
	case squares <= (1.2+4/math.Sqrt(m.DOF))*expected: // within three of its standard errors
		m.Source = FromRounding
	default:
		m.Source, m.Scatter = FromScatter, residual
		pooled := math.Sqrt(squares / m.DOF)
		for k, variance := range m.likeliest(freedom, max(size, 16*pooled)) {
			m.Sigma[k] = max(m.Sigma[k], math.Sqrt(variance))
			// A value next to a pole, or at a sparse end, can be far larger than those
			// whose scatter was measured, and show none of its own. Its noise may be too.
			if beyond := math.Abs(m.Values[k]) / cmp.Or(math.Sqrt(values/m.DOF), size); freedom[k] < 0.25 && beyond > 2 {
				m.Sigma[k] = max(m.Sigma[k], beyond*pooled)
			}
		}
	}
}

// likeliest returns the variance of each value under the law that explains the scatter
// best for its number of parameters: constant, growing with the smooth curve past some
// share of its size, or different in each stretch of rows.
func (m *Measured) likeliest(freedom []float64, size float64) (best []float64) {
	const (
		stretchLength, maxStretches = 32, 24
		perParameter                = 4    // on the scale of −2 ln likelihood
		pull                        = 3e-3 // of the whole on a stretch, as a freedom; so none looks exact
	)
	n, least, flat := len(freedom), math.Inf(1), math.Inf(1)
	pooled := floats.Dot(m.Scatter, m.Scatter) / m.DOF
	best, variance := make([]float64, n), make([]float64, n)
	for k, knee := range []float64{flat, flat, size, size / 4, size / 16} {
		stretches, cost := 1, perParameter*float64(min(k, 1))
		if k == 1 {
			stretches = min(max(n/stretchLength, 1), maxStretches)
			cost *= float64(stretches)
		}
		for s := range stretches {
			lo, hi := s*n/stretches, (s+1)*n/stretches
			squares, dof := pull*pooled, pull
			for i := lo; i < hi; i++ {
				curve := (m.Values[i] - m.Scatter[i]) / knee
				variance[i] = 1 + curve*curve
				squares, dof = squares+m.Scatter[i]*m.Scatter[i]/variance[i], dof+freedom[i]
				if knee != flat {
					cost += freedom[i] * math.Log(variance[i])
				}
			}
			floats.Scale(squares/dof, variance[lo:hi])
			cost += (dof - pull) * math.Log(squares/dof)
		}
		if cost < least || k == 0 {
			best, variance, least = variance, best, cost
		}
	}
	return best
}

// maxDegree limits the polynomials of a run, and leaves it a third of its freedom.
const maxDegree = 32

// smooth takes polynomials of rising degree off r, the values from first on, and sets
// the share of each one's own noise that stays in it. It reports whether what is left
// is noise: higher degrees do not lower it, or it is under the rounding.
func (m *Measured) smooth(r, freedom, basis []float64, first int) (resolved bool) {
	const (
		patience = 6 // the degrees that have to bring nothing
		nothing  = 3 // as a factor in the variance
		minSpare = 4 // the degrees of freedom that make a variance worth comparing
	)
	n := len(r)
	t, span, floor := make([]float64, n), between(m.x[first], m.x[first+n-1]), RMS(m.Sigma[first:][:n])
	for i := range t {
		t[i], basis[i] = span.share(m.x[first+i]), 1/m.factor(first+i)
	}
	floats.AddScaled(r, -r[n/2]/basis[n/2], basis[:n])
	coef, variance := make([]float64, 0, maxDegree), make([]float64, 0, maxDegree) // of each orthonormal polynomial, and after it
	flat := 0
	for k := 0; !resolved && k < min(maxDegree, n-1-min(n/4, 2)); k++ {
		q := basis[k*n:][:n]
		if k > 0 {
			floats.MulTo(q, t, basis[(k-1)*n:][:n])
		}
		for _, from := range []int{max(k-2, 0), 0} { // the three-term recurrence, then a full pass against its drift
			for j := from; j < k; j++ {
				old := basis[j*n:][:n]
				floats.AddScaled(q, -floats.Dot(old, q), old)
			}
		}
		norm := math.Sqrt(floats.Dot(q, q))
		if k > 0 && norm < 1e-12 { // every distinct x is fitted, and only repeats are left
			resolved = n-k >= minSpare
			break
		}
		floats.Scale(1/norm, q)
		coef = append(coef, floats.Dot(q, r))
		floats.AddScaled(r, -coef[k], q)
		variance = append(variance, floats.Dot(r, r)/float64(n-k-1))
		for variance[flat] > nothing*variance[k] {
			flat++
		}
		resolved = n-k-1 >= minSpare && (variance[k] <= floor*floor || k-flat >= patience)
	}
	floats.AddConst(min(1, float64(len(coef))), freedom)
	for k, c := range coef {
		q := basis[k*n:][:n]
		if k > flat+2 { // it has only followed the noise
			floats.AddScaled(r, c, q)
		} else {
			floats.Sub(freedom, floats.MulTo(t, q, q))
		}
	}
	return resolved && (variance[min(flat+2, len(coef)-1)] <= floor*floor || jagged(r))
}

// jagged reports whether residuals are noise, and not a curve that the polynomials
// are slow to follow. Noise, even if it wanders, has rises that are unlike the last,
// and sixth differences that are mostly far larger than itself.
func jagged(r []float64) bool {
	const alike, order = 0.3, 6
	d := append(make([]float64, 0, 2*runLength), r...)
	for k := 0; k < order && len(d) > order; k++ {
		for i := range d[1:] {
			d[i] = d[i+1] - d[i]
		}
		d = d[:len(d)-1]
		if k == 0 && floats.Dot(d[1:], d[:len(d)-1]) > alike*floats.Dot(d, d) {
			return false
		}
	}
	size := RMS(r)
	return len(r) < 2*order || 2*floats.Count(func(v float64) bool { return math.Abs(v) > size }, d) >= len(d)
}
