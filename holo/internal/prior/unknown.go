package prior

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/holode/holode/internal/lsq"
	"github.com/holode/holode/internal/vec"
	"github.com/holode/holode/metricfn"
)

// A Spec describes an unknown. Most of its fields are those of holo.Function.
type Spec struct {
	Name                                string
	Guess, Scale, Decay, MinDecay, Size float64
	MaxSize                             int
	Range                               [2]float64
	Shape                               metricfn.Func
	Conditions                          []Condition
	Nodes                               []float64
	Positive, Blackening                bool

	// Number makes the unknown a constant with the standard deviation Scale. If it
	// is Positive, the constant is its logarithm.
	Number bool
}

// form returns how the function is made of its spline: as offset + gain·spline.
func (s *Spec) form(x float64) (offset, gain float64) {
	if s.Blackening {
		return (1 - x) * (1 + x), (1 - x) * x * x
	}
	return 0, 1
}

// x returns the point that is the share t of the way through the range.
func (s *Spec) x(t float64) float64 { return (1-t)*s.Range[0] + t*s.Range[1] }

// An Unknown is a function or a number that is being learned.
type Unknown struct {
	Spec
	Theta []float64 // which clones share, so it is replaced and never changed

	guess []float64 // its Chebyshev series
	space *space
	base  []float64 // the guess in the space
	parts []Part    // the smooth one first

	grid, level []float64 // the points at which it is looked at, and the size of its guess there
}

// New returns the unknown at its guess.
func New(s Spec) *Unknown {
	const points, inside = 260, 1e-9 // a zero at an end is allowed, but not the wrong slope there
	s.Range = cmp.Or(s.Range, [2]float64{0, 1})
	u := &Unknown{Spec: s, guess: []float64{0}}
	if s.Shape != nil {
		u.guess = expand(func(t float64) float64 { return s.Shape.At(u.x(t)) })
	}
	u.Scale, u.MaxSize = cmp.Or(s.Scale, floats.Norm(u.guess, 1), 1), cmp.Or(s.MaxSize, math.MaxInt)
	u.guess[0] += s.Guess
	u.parts = []Part{u.smooth()}
	u.resize(firstTerms)
	for k := 0; k <= points && !s.Number; k++ {
		u.grid = append(u.grid, u.x(min(max(float64(k)/points, inside), 1-inside)))
	}
	u.level = u.onGrid(u.base)
	return u
}

// onGrid returns the function that has the parameters, at the points of the grid.
func (u *Unknown) onGrid(params []float64) []float64 {
	values := make([]float64, len(u.grid))
	u.space.spline.Eval(values, u.grid, params)
	for i, x := range u.grid {
		offset, gain := u.form(x)
		values[i] = offset + gain*values[i]
	}
	return values
}

// Margin returns the least ratio of a positive function to its guess. The
// parameters are out of bounds unless that is positive.
func (u *Unknown) Margin(params []float64) float64 {
	least := math.Inf(1)
	if u.Positive {
		for i, v := range u.onGrid(params) {
			least = min(least, v/math.Abs(u.level[i]))
		}
	}
	return least
}

// Size returns the number of parameters.
func (u *Unknown) Size() int { return len(u.base) }

// Spline returns the spline that has the parameters.
func (u *Unknown) Spline(params []float64) *metricfn.Spline {
	return u.space.spline.With(params).(*metricfn.Spline)
}

// Params returns the parameters for the coefficients theta.
func (u *Unknown) Params(theta []float64) []float64 {
	if u.Number && u.Positive {
		return []float64{u.Guess * math.Exp(theta[0])}
	}
	return u.series(slices.Clone(u.base), theta)
}

// series adds to p the parameters of the series with the coefficients theta, and returns it.
func (u *Unknown) series(p, theta []float64) []float64 {
	for k := range u.parts {
		t := u.part(k)
		vec.Combine(p, p, 1, theta[:t.Count], t.Coef, len(p))
		theta = theta[t.Count:]
	}
	return p
}

// Slope returns the derivative of a parameter by the sum of the series.
func (u *Unknown) Slope(param float64) float64 {
	if u.Number && u.Positive {
		return param
	}
	return 1
}

// Free returns the span of the parameters that no condition fixes.
func (u *Unknown) Free() (from, to int) { return u.space.fixed[0], u.Size() - u.space.fixed[1] }

// Unit returns a change that is large for the unknown.
func (u *Unknown) Unit() float64 {
	switch {
	case !u.Number:
		return u.Scale
	case u.Positive:
		return u.Guess * math.Exp(u.Theta[0])
	}
	return max(math.Abs(u.Guess+u.Theta[0]), u.Scale/20)
}

// Change returns the change of the parameters that has the given [Prior.Values].
func (u *Unknown) Change(values []float64) []float64 {
	return u.space.changes(floats.ScaleTo(make([]float64, u.Size()), u.Unit(), values[:u.Size()]))
}

// Follow sets theta to the likeliest series that follows f.
func (u *Unknown) Follow(f metricfn.Func) {
	u.resize(safeTerms / 2)
	n, slack, points := len(u.Theta), 1e-6, make([]float64, safeTerms) // a start needs to be no closer
	for i := range points {
		points[i] = u.x(chebyshevPoint(i, safeTerms))
	}
	if layers, ok := f.(*metricfn.Layers); ok { // whose weights a series follows only by swinging between them
		slack, points = 1e-3, layers.Nodes()
	}
	t := lsq.New(n + 1)
	for k, width := range u.parts[0].appendWidths(nil) {
		t.R[k*(n+2)] = slack * u.Scale / width
	}
	for _, x := range points {
		row := t.Next()
		offset, gain := u.form(x)
		for k := range n {
			row[k] = gain * u.Spline(u.parts[0].Coef[k*u.Size():][:u.Size()]).At(x)
		}
		row[n] = f.At(x) - offset - gain*u.Spline(u.base).At(x)
	}
	t.Fold()
	u.Theta = t.Solution()
	if u.Number && u.Positive {
		u.Theta[0] = math.Log(max(f.At(0)/u.Guess, slack))
	}
}

// Contorted reports whether a function bends far more than its prior expects.
func (u *Unknown) Contorted() bool {
	const most = 10
	return !u.Number && u.Strain() > most
}

// Strain returns how many of its expected sizes the unknown lies from its guess. A
// guess says little of a function's level and slope, so that is how far it bends
// from a straight line, beside how near it comes to the guess.
func (u *Unknown) Strain() float64 {
	if u.Number {
		return math.Abs(u.Theta[0]) / u.Scale
	}
	theta, change := slices.Clone(u.Theta), make([]float64, len(u.grid))
	if u.Features() == 0 { // a scatter is no bend
		clear(theta[u.parts[0].Count:])
	}
	u.space.spline.Eval(change, u.grid, u.series(make([]float64, u.Size()), theta))
	nearest := max(slices.Min(change), -slices.Max(change), 0)
	_, slope := stat.LinearRegression(u.grid, change, nil, false)
	floats.AddScaled(change, -slope, u.grid)
	return stat.StdDev(change, nil) / max(u.Spec.Size, variation*math.Hypot(u.Scale, nearest))
}
