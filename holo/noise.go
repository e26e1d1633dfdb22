package holo

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
)

// A NoiseSource says where the standard errors of a data set came from.
type NoiseSource string

// The sources of noise.
const (
	FromErrors    NoiseSource = "given errors"
	FromScatter   NoiseSource = "scatter"
	FromRounding  NoiseSource = "rounding"
	FromResiduals NoiseSource = "residuals" // too few points to show any scatter, or a solver's smooth error
	FromLoss      NoiseSource = "loss"
)

// rounding is the relative error that rounding leaves in the best of solves.
const rounding = 2e-15

// noise is what a column of data says about its own errors, before any fit.
type noise struct {
	source NoiseSource
	sigma  []float64 // by row
	dof    float64   // behind an estimate or a bound

	// ceiling is, for FromResiduals, the most that the noise can be. Then
	// sigma is the least.
	ceiling float64

	// seen is the size of the values whose scatter was measured. Those next to a
	// pole, or at a sparse end, can be far larger and show none of their own.
	seen float64
}

// spread returns how many times the measured noise that of the value y may be.
func (n noise) spread(y float64) float64 {
	if n.seen > 0 {
		return max(1, math.Abs(y)/n.seen)
	}
	return 1
}

// seen returns the size of value up to which the samples vouch for the noise.
func (c Column) seen(samples []sample) float64 {
	var squares, dof float64
	for _, s := range samples {
		squares, dof = squares+s.freedom*c.Values[s.row]*c.Values[s.row], dof+s.freedom
	}
	if !c.Pole { // a value that is only somewhat larger than the rest is no cause for doubt
		squares *= 4
	}
	return math.Sqrt(squares / max(dof, 1e-3))
}

// columnNoise finds the noise of c. order lists its measured rows by rising x,
// and largest is the size of the table's largest column, which rounds the others.
func columnNoise(x []float64, c Column, order []int, largest float64) noise {
	size := cmp.Or(c.size(), largest, 1)
	sigma := make([]float64, len(x))
	var given []float64
	for _, i := range order {
		sigma[i] = rounding * max(math.Abs(c.Values[i]), size, largest/8)
		if c.Steps != nil && c.Steps[i] > 0 {
			sigma[i] = max(sigma[i], c.Steps[i]/math.Sqrt(12))
		}
		if c.Errors != nil && c.Errors[i] > 0 {
			given = append(given, c.Errors[i])
		}
	}
	if given != nil {
		typical := median(given)
		for _, i := range order {
			if c.Errors[i] > 0 {
				sigma[i] = max(sigma[i], c.Errors[i])
			} else {
				sigma[i] = max(sigma[i], typical)
			}
		}
		return noise{source: FromErrors, sigma: sigma, dof: math.Inf(1)}
	}

	// A row that is there twice is no evidence that its noise is small.
	distinct := slices.CompactFunc(slices.Clone(order), func(i, j int) bool { return x[i] == x[j] && c.Values[i] == c.Values[j] })
	good, rest := measure(x, c, sigma, distinct)
	if len(good) == 0 {
		squares, dof := moments(rest, func(sample) float64 { return 1 })
		n := noise{source: FromResiduals, sigma: sigma, dof: max(dof, 1), ceiling: size, seen: c.seen(rest)}
		if dof > 0.5 {
			n.ceiling = math.Sqrt(squares / dof)
		}
		return n
	}
	var squares, expected, dof float64
	for _, s := range good {
		squares, expected, dof = squares+s.square, expected+s.freedom*sigma[s.row]*sigma[s.row], dof+s.freedom
	}
	if squares <= (1.2+4/math.Sqrt(dof))*expected {
		return noise{source: FromRounding, sigma: sigma, dof: dof}
	}
	// The noise may grow with the curve, but must not grow with a value's own error.
	curve := slices.Clone(c.Values)
	for _, s := range good {
		curve[s.row] -= s.residual
	}
	for k := 1; k < len(order); k++ {
		if i, before := order[k], order[k-1]; x[i] == x[before] {
			curve[i] = curve[before]
		}
	}
	variance := bestVariance(good, x, curve, max(size, math.Sqrt(squares/dof)*16))
	for _, i := range order {
		sigma[i] = max(sigma[i], math.Sqrt(variance(i)))
	}
	n := noise{source: FromScatter, sigma: sigma, dof: dof, seen: c.seen(good)}
	freedom := make([]float64, len(x))
	for _, s := range good {
		freedom[s.row] = s.freedom
	}
	for _, i := range order {
		if spread := n.spread(c.Values[i]); spread > 1 && freedom[i] < 0.25 {
			sigma[i] = max(sigma[i], spread*math.Sqrt(squares/dof))
		}
	}
	return n
}

// allowForStairs raises the noise of values that are rounded so coarsely that runs
// of them are equal. The errors along a run do not average out, so it counts as
// one value. Without Steps, the smallest rise between runs gives the step.
func (n *noise) allowForStairs(x []float64, c Column, order []int) {
	y, rise, ties := c.Values, math.Inf(1), 0
	for k := 1; k < len(order); k++ {
		if i, before := order[k], order[k-1]; y[i] != y[before] {
			rise = min(rise, math.Abs(y[i]-y[before]))
		} else if x[i] != x[before] {
			ties++
		}
	}
	if n.source == FromErrors || ties < len(order)/4+1 {
		return
	}
	for len(order) > 0 {
		length := 1
		for length < len(order) && y[order[length]] == y[order[0]] {
			length++
		}
		for _, i := range order[:length] {
			step := rise
			if c.Steps != nil && c.Steps[i] > 0 {
				step = c.Steps[i]
			}
			if finite.Is(step) {
				n.sigma[i] = max(n.sigma[i], step*math.Sqrt(float64(length)/12))
			}
		}
		order = order[length:]
	}
}

// size returns the root mean square of the values or, since a pole would
// dominate that, their median size.
func (c Column) size() float64 {
	if c.Pole && slices.ContainsFunc(c.Values, finite.Is) {
		sizes := slices.DeleteFunc(slices.Clone(c.Values), math.IsNaN)
		for i, v := range sizes {
			sizes[i] = math.Abs(v)
		}
		return median(sizes)
	}
	var squares, count float64
	for _, v := range c.Values {
		if !math.IsNaN(v) {
			squares, count = squares+v*v, count+1
		}
	}
	return math.Sqrt(squares / max(count, 1))
}

// A sample is one row's scatter. The expectation of its square is freedom·σ².
type sample struct {
	row                       int
	residual, square, freedom float64
}

// measure returns the scatter of the rows in order, run by run: first from the
// runs in which it is resolved, then from the rest.
func measure(x []float64, c Column, floor []float64, order []int) (good, rest []sample) {
	const runLength = 48
	runs := max(len(order)/runLength, 1)
	good = make([]sample, 0, len(order))
	s, y := smoother{factor: c.factor}, c.Values
	var xs, ys []float64
	for k := range runs {
		rows := order[k*len(order)/runs : (k+1)*len(order)/runs]
		xs, ys = xs[:0], ys[:0]
		var least float64
		for _, i := range rows {
			xs, ys, least = append(xs, x[i]), append(ys, y[i]), least+floor[i]*floor[i]/float64(len(rows))
		}
		found, list := s.scatter(xs, ys, least), &rest
		if found.resolved {
			list = &good
		}
		for j, i := range rows {
			if found.freedom[j] > 0.01 {
				*list = append(*list, sample{i, found.residual[j], found.residual[j] * found.residual[j], found.freedom[j]})
			}
		}
	}
	return good, rest
}

// moments returns the sum of the squares over shape, and their degrees of freedom.
func moments(samples []sample, shape func(sample) float64) (squares, dof float64) {
	for _, s := range samples {
		squares, dof = squares+s.square/shape(s), dof+s.freedom
	}
	return squares, dof
}

// bestVariance returns the variance by row under the law that explains the
// samples best for its number of parameters: constant, growing with the value,
// or different in each stretch of x.
func bestVariance(samples []sample, x, y []float64, size float64) func(row int) float64 {
	const (
		stretchLength = 32
		maxStretches  = 24
		maxJudges     = 4096
		perParameter  = 4 // on the scale of −2 log likelihood
	)
	var best func(int) float64
	least := math.Inf(1)
	consider := func(variance func(int) float64, parameters int) {
		cost := float64(perParameter * parameters)
		for k := 0; k < len(samples); k += 1 + len(samples)/maxJudges {
			s, v := samples[k], variance(samples[k].row)
			cost += s.square/v + s.freedom*math.Log(v)
		}
		if cost < least || best == nil {
			best, least = variance, cost
		}
	}

	squares, dof := moments(samples, func(sample) float64 { return 1 })
	pooled := squares / dof
	consider(func(int) float64 { return pooled }, 0)
	for _, knee := range []float64{size, size / 4, size / 16} {
		shape := func(i int) float64 { return 1 + (y[i]/knee)*(y[i]/knee) }
		squares, _ := moments(samples, func(s sample) float64 { return shape(s.row) })
		consider(func(i int) float64 { return squares / dof * shape(i) }, 1)
	}

	stretches := min(len(samples)/stretchLength, maxStretches)
	if stretches < 2 {
		return best
	}
	var ends, levels []float64
	for k := range stretches {
		part := samples[k*len(samples)/stretches : (k+1)*len(samples)/stretches]
		squares, dof := moments(part, func(sample) float64 { return 1 })
		// The limit keeps a flat step of rounded values from looking exact.
		ends, levels = append(ends, x[part[len(part)-1].row]), append(levels, max(squares/dof, pooled/1e4))
	}
	consider(func(i int) float64 {
		k, _ := slices.BinarySearch(ends[:stretches-1], x[i])
		return levels[k]
	}, stretches)
	return best
}

// median returns a middle entry of x, which it sorts.
func median(x []float64) float64 {
	slices.Sort(x)
	return x[len(x)/2]
}

func rms(x []float64) float64 { return math.Sqrt(floats.Dot(x, x) / float64(len(x))) }
