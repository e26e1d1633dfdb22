package scalar

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
)

// sampleMeans returns, for the k-th value of each sample, the mean of them all.
func sampleMeans(values, sample []float64) []float64 {
	seen, place := map[float64]int{}, make([]int, len(values))
	sums, counts := make([]float64, len(values)), make([]float64, len(values))
	for i, label := range sample {
		place[i], seen[label] = seen[label], seen[label]+1
		sums[place[i]], counts[place[i]] = sums[place[i]]+values[i], counts[place[i]]+1
	}
	means := make([]float64, len(values))
	for i, k := range place {
		means[i] = sums[k] / counts[k]
	}
	return means
}

// straight reports whether what a line leaves is rounding, or noise that a cubic
// term hardly improves on.
func (p *polar) straight() bool {
	const significant = 16 // as a ratio of variances
	n := len(p.order)
	line, bend, rest := make([]float64, n), make([]float64, n), make([]float64, n)
	for k, i := range p.order {
		line[k], bend[k], rest[k] = p.radius[i], p.radius[i]*p.radius[i]*p.radius[i], p.radius[i]*p.angle[i]
	}
	remove := func(from, along []float64) float64 {
		floats.AddScaled(from, -floats.Dot(from, along)/floats.Dot(along, along), along)
		return floats.Dot(from, from)
	}
	remove(bend, line)
	before := remove(rest, line)
	jumps := floats.Distance(rest[1:], rest[:n-1], 2)
	after := remove(rest, bend)
	noisy := jumps*jumps > before/2 && after > before/4
	return before < 1e-26*floats.Dot(line, line) || noisy && (before-after)*float64(n-2) < significant*after
}

// gains returns the derivatives of each row's residual by φ and by π.
func (p *polar) gains() []complex128 {
	gains, reach := make([]complex128, len(p.along)), 1+len(p.order)/16
	for k, i := range p.order {
		a, b := p.order[max(k-reach, 0)], p.order[min(k+reach, len(p.order)-1)]
		var twist float64 // t dθ/dt
		if p.along[a] != p.along[b] {
			twist = p.along[i] * (p.angle[b] - p.angle[a]) / (p.along[b] - p.along[a])
		}
		gain := complex(-twist, 1+p.pitch*twist) * cmplx.Rect(p.along[i]/p.radius[i], p.angle[i])
		gains[i] = complex(real(gain), imag(gain)/p.stretch)
	}
	return gains
}

// carryErrors turns the errors, the covariance and the rounding of φ and π into
// those of the ordinate.
func (p *polar) carryErrors(c Curve, gains []complex128) {
	n := len(gains)
	at := func(list []float64, i int) float64 {
		if list == nil {
			return 0
		}
		return list[i]
	}
	for i, g := range gains {
		if c.Phi.Steps != nil && c.Pi.Steps != nil { // one of them may be a grid of round numbers
			p.across.Steps = append(p.across.Steps, min(c.Phi.Steps[i], c.Pi.Steps[i]/p.stretch)*math.Exp(-p.pitch*p.angle[i]))
		}
		if c.Phi.Errors != nil || c.Pi.Errors != nil {
			p.across.Errors = append(p.across.Errors, math.Hypot(real(g)*at(c.Phi.Errors, i), imag(g)*at(c.Pi.Errors, i)))
		}
		if v := c.Covariance; v != nil {
			p.covariance = append(p.covariance, make([]float64, n))
			for j, h := range gains {
				p.covariance[i][j] = real(g)*(v[i][j]*real(h)+v[i][n+j]*imag(h)) + imag(g)*(v[n+i][j]*real(h)+v[n+i][n+j]*imag(h))
			}
		}
	}
}
