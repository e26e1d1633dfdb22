package holo

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/lsq"
)

// A linear is the problem with its residuals linearised at the current model.
// That makes the posterior Gaussian, and gives the evidence for any prior
// without solving anything again.
type linear struct {
	*learner
	rows   []float64 // Jacobian rows that say all that the full one does
	rhs    []float64 // their residuals, with every feature taken out of the model
	owner  []int     // their data sets
	rest   []float64 // the χ² of each data set that the rows leave out
	origin []float64 // theta, with every feature's at zero

	volume float64  // what the drifts of the data sets cost
	trials []*decay // drifts on trial, by data set
	orders []int    // of the rows, if there are trials

	design []float64  // the rows' derivatives by theta, column by column
	known  []*float64 // which values of each family design holds
	block  []float64

	// The posterior of theta/widths is Gaussian, with the triangle's leading
	// block for the square root of its precision.
	widths   []float64
	triangle *lsq.Triangle
}

// linear returns the linearised problem. Any trials are a drift, or nil, for each
// data set, which is left to the evidence.
func (l *learner) linear(trials ...*decay) *linear {
	lin := &linear{learner: l, trials: trials, rest: make([]float64, len(l.sets))}
	n, first := l.size(), 0
	for k, s := range l.sets {
		r, jac := l.r[first:][:s.count], l.jac[first*n:][:s.count*n]
		orders := s.orders()
		for _, order := range orders {
			lin.volume += 2 * math.Log(s.drift.spread(order))
		}
		if first += s.count; trials != nil {
			lin.orders = append(lin.orders, orders...)
		} else if s.count > n {
			r, jac, lin.rest[k] = compress(r, jac)
		}
		lin.rows, lin.rhs = append(lin.rows, jac...), append(lin.rhs, r...)
		lin.owner = append(lin.owner, slices.Repeat([]int{k}, len(r))...)
	}
	lin.origin = l.theta()
	m := len(lin.rhs)
	lin.design, lin.block = make([]float64, m*len(lin.origin)), make([]float64, m*(len(lin.origin)+1))
	lin.triangle = lsq.New(len(lin.origin) + 1)
	lin.refresh()
	end := 0
	for _, u := range l.unknowns {
		end += len(u.theta)
		for k := end - len(u.theta) + u.smooth.count; k < end; k++ {
			floats.AddScaled(lin.rhs, -lin.origin[k], lin.design[k*m:][:m])
			lin.origin[k] = 0
		}
	}
	return lin
}

// compress returns as few residuals and Jacobian rows as there are parameters,
// and the sum of squares that is lost with the others.
func compress(r, jac []float64) (fewR, fewJac []float64, rest float64) {
	const blockRows = 128
	n := len(jac) / len(r)
	t, block := lsq.New(n+1), make([]float64, (n+1)*blockRows)
	for first := 0; first < len(r); first += blockRows {
		m := min(blockRows, len(r)-first)
		for i := range m {
			for k, v := range jac[(first+i)*n:][:n] {
				block[k*m+i] = v
			}
		}
		copy(block[n*m:], r[first:][:m])
		t.Fold(block[:(n+1)*m])
	}
	for row := range slices.Chunk(t.R[:n*(n+1)], n+1) {
		fewJac, fewR = append(fewJac, row[:n]...), append(fewR, row[n])
	}
	return fewR, fewJac, t.At(n, n) * t.At(n, n)
}

// refresh brings the design up to date with the families of terms.
func (lin *linear) refresh() {
	m, index := len(lin.rhs), 0
	lin.eachFamily(func(f *family, term, param int) {
		if index == len(lin.known) {
			lin.known = append(lin.known, nil)
		}
		if lin.known[index] != &f.values[0] {
			lin.known[index] = &f.values[0]
			f.chain(lin.design[term*m:], 1, m, lin.rows, lin.size(), param)
		}
		index++
	})
}

// chain turns the rows of jac, whose columns from first on are derivatives by
// the coefficients of the family's space, into derivatives by its terms.
func (f *family) chain(dst []float64, rowStride, termStride int, jac []float64, columns, first int) {
	n := len(f.coef) / f.count
	for i := range len(jac) / columns {
		row := jac[i*columns+first:][:n]
		for k := range f.count {
			dst[i*rowStride+k*termStride] = floats.Dot(row, f.coef[k*n:][:n])
		}
	}
}

// score computes the posterior under the hypers as they stand, and returns −2
// times the logarithm of their own posterior probability.
func (lin *linear) score() float64 {
	lin.refresh()
	lin.widths = lin.appendWidths(lin.widths[:0])
	m, n, t := len(lin.rhs), len(lin.widths), lin.triangle
	cost := lin.volume
	trust := make([]float64, len(lin.sets))
	for k, s := range lin.sets {
		trust[k] = math.Exp(-s.heat.value)
		cost += lin.rest[k]*trust[k]*trust[k] + 2*float64(s.count)*s.heat.value
		if !s.sparse() { // a known noise stands unless the data speak against it
			cost += s.heat.value
		}
	}
	weights := lin.block[n*m:]
	for i, k := range lin.owner {
		weights[i] = trust[k]
	}
	for k, d := range lin.trials {
		if d != nil {
			cost += lin.try(weights, k, drift{trust[k] * math.Exp(d.size.value), d.ratio()})
		}
	}
	clear(t.R)
	for k, width := range lin.widths {
		floats.Scale(width, floats.MulTo(lin.block[k*m:][:m], lin.design[k*m:][:m], weights))
		t.R[k*(n+2)], t.R[k*(n+1)+n] = 1, lin.origin[k]/width
	}
	floats.Mul(weights, lin.rhs)
	t.Fold(lin.block)
	for k := range n {
		cost += 2 * math.Log(math.Abs(t.At(k, k)))
	}
	for _, h := range lin.all {
		const tail = 4 // the degrees of freedom of a Student distribution, which data can overrule
		off := (h.value - h.mean) / h.width
		cost += (tail + 1) * math.Log1p(off*off/tail)
	}
	if cost += t.At(n, n) * t.At(n, n); math.IsNaN(cost) {
		return math.Inf(1)
	}
	return cost
}

// The methods below read the posterior that the last call of score computed.

// mean returns the posterior mean of theta.
func (lin *linear) mean() []float64 {
	n := len(lin.widths)
	theta := make([]float64, n)
	for k := range theta {
		theta[k] = -lin.triangle.At(k, n)
	}
	lin.triangle.Solve(theta)
	floats.Mul(theta, lin.widths)
	floats.Add(theta, lin.origin)
	return theta
}

// least returns the sum of the squared residuals and prior terms at the mean.
func (lin *linear) least() float64 {
	n := len(lin.widths)
	sum := lin.triangle.At(n, n) * lin.triangle.At(n, n)
	for k, s := range lin.sets {
		sum += lin.rest[k] * math.Exp(-2*s.heat.value)
	}
	return sum
}

// deviations returns independent standard deviations of theta/widths.
func (lin *linear) deviations() [][]float64 {
	n := len(lin.widths)
	all := make([][]float64, n)
	for k := range all {
		all[k] = make([]float64, n)
		all[k][k] = 1
		lin.triangle.Solve(all[k][:k+1])
	}
	return all
}

// determined returns the share of each term's variance that the data remove.
func (lin *linear) determined() []float64 {
	share := slices.Repeat([]float64{1}, len(lin.widths))
	for _, deviation := range lin.deviations() {
		for k, v := range deviation {
			share[k] -= v * v
		}
	}
	return share
}
