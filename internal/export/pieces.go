package export

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
)

// A piece is a Chebyshev series on an interval.
type piece struct {
	From, To     float64
	Coefficients []float64
}

// A sampler returns the values of a function at rising points.
type sampler func(x []float64) ([]float64, error)

// interpolate returns the series through n Chebyshev points, none of which is an end.
func interpolate(f sampler, from, to float64, n int) (piece, error) {
	cos := func(k, j int) float64 { return math.Cos(math.Pi * float64(k*(2*(n-j)-1)%(4*n)) / float64(2*n)) }
	x := make([]float64, n)
	for j := range x {
		x[j] = (from+to)/2 + (to-from)/2*cos(1, j)
	}
	y, err := f(x)
	if err != nil {
		return piece{}, err
	}
	if !finite.Is(floats.Sum(y)) {
		return piece{}, errors.New("it is not finite throughout its range")
	}
	p := piece{from, to, make([]float64, n)}
	for k := range p.Coefficients {
		for j, v := range y {
			p.Coefficients[k] += 2 * v * cos(k, j) / float64(n)
		}
	}
	p.Coefficients[0] /= 2
	return p, nil
}

const (
	terms     = 32    // of a series that approximates
	rounding  = 1e-15 // of its coefficients, relative to the largest
	mostNoise = 1e-9  // that a function's own values may have, likewise
	mostDepth = 40    // of halving, which closes in on a kink
)

func size(coefficients []float64) float64 { return floats.Norm(coefficients, math.Inf(1)) }

// tail returns the size of the last coefficients, relative to the largest.
func (p piece) tail() float64 {
	return size(p.Coefficients[terms*3/4:]) / max(size(p.Coefficients), math.SmallestNonzeroFloat64)
}

// approximate returns pieces that match f to within its rounding.
func approximate(f sampler, from, to float64) ([]piece, error) {
	whole, err := interpolate(f, from, to, terms)
	if err != nil {
		return nil, err
	}
	return refine(f, whole, size(whole.Coefficients), 0)
}

// refine halves a piece until its series has converged, or halving gains
// nothing because what remains is noise. That is judged against the size of the whole
// function too, since near a zero its values may have no digit right.
func refine(f sampler, p piece, whole float64, depth int) ([]piece, error) {
	if p.tail() < rounding || depth == mostDepth {
		return []piece{p.trimmed()}, nil
	}
	middle := (p.From + p.To) / 2
	left, errLeft := interpolate(f, p.From, middle, terms)
	right, errRight := interpolate(f, middle, p.To, terms)
	if err := errors.Join(errLeft, errRight); err != nil {
		return nil, err
	}
	switch stuck := p.tail()/min(left.tail(), right.tail()) < 4; {
	case stuck && p.tail() < mostNoise*max(1, whole/size(p.Coefficients)):
		return []piece{p.trimmed()}, nil
	case stuck && depth > mostDepth/4:
		return nil, errors.New("it is too rough to write as a series")
	}
	lefts, err := refine(f, left, whole, depth+1)
	if err != nil {
		return nil, err
	}
	rights, err := refine(f, right, whole, depth+1)
	return slices.Concat(lefts, rights), err
}

// trimmed drops the last coefficients that are mere rounding.
func (p piece) trimmed() piece {
	least := rounding / 2 * size(p.Coefficients)
	for n := len(p.Coefficients); n > 1 && math.Abs(p.Coefficients[n-1]) <= least; n-- {
		p.Coefficients = p.Coefficients[:n-1]
	}
	return p
}

// steps returns the function whose value is that at the nearest node.
func steps(nodes, values []float64) []piece {
	pieces := make([]piece, len(nodes))
	for i, x := range nodes {
		pieces[i] = piece{(nodes[max(i-1, 0)] + x) / 2, (x + nodes[min(i+1, len(nodes)-1)]) / 2, values[i : i+1]}
	}
	return pieces
}
