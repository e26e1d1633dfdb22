package prior

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/internal/vec"
	"github.com/holode/holode/metricfn"
)

// A Condition fixes the derivative of some Order At an end of the range.
type Condition struct {
	At    float64
	Order int
	Value float64
}

// Terms are functions that keep the conditions.
type Terms struct {
	Count int
	Coef  []float64 // in their space, one function after another
}

// A space is the splines of one degree on equal pieces. Its members are known by
// their values at as many sites as there are coefficients.
type space struct {
	spline  *metricfn.Spline
	sites   []float64      // as shares of the range
	points  []float64      // the same, in it
	lu      blas64.General // of the B-splines at the sites
	pivots  []int
	damping []float64 // at the sites: the powers of the distances from the ends that keep the conditions
	ties    []tie
	fixed   [2]int // how many orders at each end, from 0 on, have a condition
}

// A tie is a condition on the coefficients c: c[at] = value − weights·c.
type tie struct {
	at      int
	value   float64
	weights []float64
	remedy  []float64 // a polynomial that changes it by 1, and no lower order at either end
}

// spare returns the degrees that it takes to meet the conditions.
func spare(conditions []Condition) int {
	highest := map[float64]int{}
	for _, c := range conditions {
		highest[c.At] = max(highest[c.At], c.Order+1)
	}
	n := 0
	for _, orders := range highest {
		n += orders
	}
	return n
}

func newSpace(degree, pieces int, span [2]float64, conditions []Condition) *space {
	knots := floats.Span(make([]float64, pieces+1), span[0], span[1])
	knots[pieces] = span[1]
	spline, err := metricfn.NewSpline(degree, knots, nil)
	if err != nil {
		panic(err) // the sizes are ours, and the range has been checked
	}
	n := degree + pieces
	s := &space{spline: spline, sites: make([]float64, n)}
	b, basis := mat.NewDense(n, n, nil), make([]float64, n)
	for i := range s.sites {
		if pieces == 1 {
			s.sites[i] = chebyshevPoint(i, n)
		} else { // Greville's
			for j := range degree {
				s.sites[i] += float64(min(max(i+j+1-degree, 0), pieces)) / float64(pieces*degree)
			}
		}
		s.points = append(s.points, span[0]+s.sites[i]*(span[1]-span[0]))
		first, count := spline.Grad(basis, s.points[i], nil)
		copy(b.RawRowView(i)[first:], basis[:count])
	}
	s.lu, s.pivots = b.RawMatrix(), make([]int, n)
	lapack64.Getrf(s.lu, s.pivots)
	for _, c := range slices.SortedFunc(slices.Values(conditions), func(a, b Condition) int { return cmp.Compare(a.Order, b.Order) }) {
		end := slices.Index(span[:], c.At)
		if s.fixed[end] == c.Order {
			s.fixed[end]++
		}
		others := slices.DeleteFunc(slices.Clone(conditions), func(d Condition) bool { return d.At == c.At })
		s.ties = append(s.ties, s.tie(c, end, spare(others)))
	}
	for _, t := range s.sites {
		s.damping = append(s.damping, math.Pow(t, float64(s.fixed[0]))*math.Pow(1-t, float64(s.fixed[1])))
	}
	return s
}

// tie returns that of a condition at one end, where the other has so many orders.
func (s *space) tie(c Condition, end, others int) tie {
	n := len(s.sites)
	index := func(j int) int { return j + end*(n-1-2*j) } // of the j-th coefficient from the end
	t := tie{at: index(c.Order), weights: make([]float64, n), remedy: make([]float64, n)}
	for j := range c.Order + 1 {
		unit := make([]float64, n)
		unit[index(j)] = 1
		d := s.spline.With(unit).(*metricfn.Spline)
		for range c.Order {
			d = d.Derivative()
		}
		t.weights[index(j)] = d.Params()[end*(len(d.Params())-1)]
	}
	own := t.weights[t.at]
	t.value, t.weights[t.at] = c.Value/own, 0
	for j, site := range s.sites {
		near := math.Abs(site - float64(end))
		t.weights[j], t.remedy[j] = t.weights[j]/own, math.Pow(near, float64(c.Order))*math.Pow(1-near, float64(others))
	}
	t.remedy = s.coefficients(t.remedy)
	floats.Scale(1/t.remedy[t.at], t.remedy)
	return t
}

// meet makes the coefficients meet the conditions, with their values times scale:
// first smoothly, and then to the last bit.
func (s *space) meet(c []float64, scale float64) {
	for _, t := range s.ties {
		floats.AddScaled(c, scale*t.value-floats.Dot(t.weights, c)-c[t.at], t.remedy)
	}
	for _, t := range s.ties {
		c[t.at] = scale*t.value - floats.Dot(t.weights, c)
	}
}

// coefficients replaces values at the sites by the splines that take them, and returns
// those. Both are stored one function after another. The condition number is about
// 2^degree, which harms the coefficients but not the function that they make.
func (s *space) coefficients(values []float64) []float64 {
	n, count := len(s.sites), len(values)/len(s.sites)
	byFunction, bySite := vec.Matrix{Data: values, Stride: n}, vec.Matrix{Data: make([]float64, len(values)), Stride: count}
	vec.Transpose(bySite, byFunction, count, n)
	lapack64.Getrs(blas.NoTrans, s.lu, blas64.General{Rows: n, Cols: count, Stride: count, Data: bySite.Data}, s.pivots)
	vec.Transpose(byFunction, bySite, n, count)
	return values
}

// changes is like coefficients, for changes that have to keep the conditions.
func (s *space) changes(values []float64) []float64 {
	all := s.coefficients(values)
	for c := range slices.Chunk(all, len(s.sites)) {
		s.meet(c, 0)
	}
	return all
}

// project returns the coefficients of a Chebyshev series, made to meet the conditions.
func (s *space) project(series []float64) []float64 {
	values, terms := make([]float64, len(s.sites)), make([]float64, len(series))
	for i, t := range s.sites {
		chebyshev(terms, t)
		values[i] = floats.Dot(terms[1:], series[1:])
	}
	c := s.coefficients(values)
	floats.AddConst(series[0], c)
	s.meet(c, 1)
	return c
}

// sample returns the count functions that eval gives, damped to keep the conditions.
func (s *space) sample(count int, eval func(dst []float64, t float64)) *Terms {
	n := len(s.sites)
	values, at := make([]float64, count*n), make([]float64, count)
	for i, t := range s.sites {
		eval(at, t)
		for k, v := range at {
			values[k*n+i] = s.damping[i] * v
		}
	}
	return &Terms{count, s.changes(values)}
}

// chebyshev sets dst to the Chebyshev polynomials of [0, 1] at t.
func chebyshev(dst []float64, t float64) {
	value, next := 1.0, 2*t-1
	for k := range dst {
		dst[k] = value
		value, next = next, (4*t-2)*next-value
	}
}

func chebyshevPoint(i, n int) float64 { return (1 - math.Cos(math.Pi*(float64(i)+0.5)/float64(n))) / 2 }

// expand returns the Chebyshev series of f on [0, 1], as far as it is above rounding.
func expand(f func(t float64) float64) []float64 {
	series, terms := make([]float64, safeTerms), make([]float64, safeTerms)
	for i := range safeTerms {
		t := chebyshevPoint(i, safeTerms)
		chebyshev(terms, t)
		floats.AddScaled(series, 2*f(t)/safeTerms, terms)
	}
	series[0] /= 2
	for size := floats.Norm(series, 1); len(series) > 1 && math.Abs(series[len(series)-1]) <= 1e-13*size; {
		series = series[:len(series)-1]
	}
	return series
}
