package scalar

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
)

// minPoints is the fewest distinct points, other than the origin, that [FitCurve]
// and [FitCondensate] accept.
const minPoints = 4

// A Curve is a table of φ and π at z = 1 of solutions that are regular at the
// horizon. The rows may come in any order, and their amplitudes are not needed.
type Curve struct {
	Phi, Pi holo.Column

	// These are as in [holo.Data], with φ for the first column and π for the second.
	// Each sample lists the same points in the same order.
	Name       string
	Lines      []int
	Covariance [][]float64
	Sampling   holo.Sampling
	Sample     []float64
}

// NewCurve returns the curve through the points.
func NewCurve(points []Point) Curve {
	var c Curve
	for _, p := range points {
		c.Phi.Values, c.Pi.Values = append(c.Phi.Values, p.Phi), append(c.Pi.Values, p.Pi)
	}
	return c
}

// FitCurve learns the friction behind a response curve, with the continuous flow.
// Read it with [Friction], [Profile] and [Couplings]. The report on the data has
// one column, which measures across the curve; see [Curve.Fitted].
//
// If no friction explains the curve, the best one comes with a
// [*holo.MisfitError], which names the likely cause where there is one.
func FitCurve(ctx context.Context, curve Curve, settings *FitSettings) (*holo.Result, error) {
	return FitCurves(ctx, []Curve{curve}, settings)
}

// FitCurves is like [FitCurve] for several curves of one black hole, each with its own noise.
func FitCurves(ctx context.Context, curves []Curve, settings *FitSettings) (*holo.Result, error) {
	s, err := settings.resolve()
	if err != nil {
		return nil, err
	}
	problem, err := s.curves(curves)
	if err != nil {
		return nil, err
	}
	// A prior that can stretch to any odd R shows R's scale. It also stretches to a bump,
	// and hides that, so its own fits count only where no other prior will do.
	stretch := func(s FitSettings) attempt {
		a := attempted(holo.Fit(ctx, problem(s, false), nil))
		a.LogWeight -= roughOdds + residueOdds
		return a
	}
	open := s
	open.LearnResidue = s.Residue == 0
	first := []attempt{stretch(open)}
	if open.LearnResidue != s.LearnResidue && first[0].allowsUnitResidue() {
		first = append(first, stretch(s))
	}
	scale := likeliest(first)
	if scale.Result == nil {
		return nil, scale.err
	}
	result, err := fitter(func(s FitSettings, rough bool) (*holo.Result, error) {
		p := problem(s, rough)
		s.scaleOdd(&p, scale.Model)
		if rest := &p.Functions[1]; rough { // a curve hardly shows how its terms fall, so they allow for a narrow bump
			rest.Scale, rest.Decay, rest.MinDecay = 0.12, 0.88, 0.85
		}
		return holo.Fit(ctx, p, nil)
	}).blend(ctx, s, first...)
	if result == nil {
		return nil, err
	}
	rivals := []holo.Rival{{
		Name: "the other sign of π", Odds: slipOdds,
		Advice: advise("π seems to have the opposite sign: here it is dφ/dz, with z rising away from the horizon, so negate that column"),
		Problem: func() (holo.Problem, error) {
			mirrored := slices.Clone(curves)
			for k, c := range curves {
				mirrored[k] = c.mirrored()
			}
			problem, err := s.curves(mirrored)
			if err != nil {
				return holo.Problem{}, err
			}
			return problem(s, false), nil
		},
	}}
	if free, rival, given := s.freeCouplings(); given {
		rival.Problem = func() (holo.Problem, error) { return problem(free, false), nil }
		rivals = append(rivals, rival)
	}
	return holo.Weigh(ctx, result, err, &holo.Settings{Rivals: rivals})
}

// Problem returns the curve's problem with a smooth R, for [holo.Join].
func (c Curve) Problem(settings *FitSettings) (holo.Problem, error) {
	s, err := settings.resolve()
	if err != nil {
		return holo.Problem{}, err
	}
	problem, err := s.curves([]Curve{c})
	if err != nil {
		return holo.Problem{}, err
	}
	return problem(s, false), nil
}

// curves checks them, and returns their problem for any prior.
func (s *FitSettings) curves(curves []Curve) (func(s FitSettings, rough bool) holo.Problem, error) {
	if s.Layers > 0 {
		return nil, errors.New("scalar: a response curve is fitted with the continuous flow; layers need labelled points")
	}
	if s.linear() {
		return nil, errors.New("scalar: at λ = 0 the response curve is a straight line, which fixes one number and cannot fix R")
	}
	polars, field := make([]*polar, len(curves)), 1/maxField
	for k, c := range curves {
		var err error
		polars[k], err = newPolar(c)
		if err != nil {
			return nil, err
		}
		field = max(field, floats.Norm(polars[k].radius, math.Inf(1)))
	}
	return func(s FitSettings, rough bool) holo.Problem {
		problem, uses := s.problem(rough, min(1, field))
		for k, p := range polars {
			problem.Data = append(problem.Data, p.data(curves[k], uses))
		}
		return problem
	}, nil
}

// mirrored returns the curve with π negated.
func (c Curve) mirrored() Curve {
	n := len(c.Pi.Values)
	c.Pi.Values, c.Covariance = floats.ScaleTo(make([]float64, n), -1, c.Pi.Values), slices.Clone(c.Covariance)
	for i, row := range c.Covariance {
		c.Covariance[i] = slices.Clone(row)
		floats.Scale(-1, c.Covariance[i][n*(1-i/n):][:n])
	}
	return c
}

// linear reports whether the field is known to be free.
func (s *FitSettings) linear() bool {
	for n := range s.guess() {
		if g, known := s.Known[n]; n != M2 && (!known || g != 0) {
			return false
		}
	}
	return true
}

// Fitted returns, for each row, the point of the fitted curve beside it and the
// row's signed distance from that point. It also lists the rows in their order
// along the curve. It panics unless the result's first report is on c.
func (c Curve) Fitted(result *holo.Result) (points []Point, distances []float64, order []int) {
	p, err := newPolar(c)
	across := result.Data[0].Fitted[0]
	if err != nil || len(across) != len(p.along) {
		panic("scalar: the result is not that of the curve")
	}
	points, distances = make([]Point, len(across)), make([]float64, len(across))
	for _, i := range p.order {
		angle := across[i] / p.along[i]
		w := cmplx.Rect(p.along[i]*math.Exp(p.pitch*angle), angle)
		points[i] = Point{real(w), imag(w) * p.stretch}
		distances[i] = math.Copysign(math.Hypot(points[i].Phi-c.Phi.Values[i], points[i].Pi-c.Pi.Values[i]), p.across.Values[i]-across[i])
	}
	return points, distances, p.order
}
