package scalar

import (
	"context"
	"errors"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
)

// MinPoints is the fewest distinct points, other than the origin, that [FitCurve]
// and [FitCondensate] accept.
const MinPoints = 4

// A Curve is a table of φ and π at z = 1 of solutions that are regular at the
// horizon. The rows may come in any order, and their amplitudes are not needed.
type Curve struct{ Phi, Pi holo.Column }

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
	s, err := settings.resolve()
	if err != nil {
		return nil, err
	}
	if s.Layers > 0 {
		return nil, errors.New("scalar: a response curve is fitted with the continuous flow; layers need labelled points")
	}
	if s.linear() {
		return nil, errors.New("scalar: at λ = 0 the response curve is a straight line, which fixes one number and cannot fix R")
	}
	polar, err := newPolar(curve)
	if err != nil {
		return nil, err
	}
	fit := polar.fitter(ctx)
	result, err := fit.blend(ctx, s, curveOdds)
	mirrored := suspect{
		func() (*holo.Result, error) { return curve.fitMirrored(ctx, s) },
		func(*holo.Result) string {
			return "π seems to have the opposite sign: here it is dφ/dz, with z rising away from the horizon, so negate that column"
		},
	}
	return result, diagnose(ctx, result, err, append([]suspect{mirrored}, s.suspectCouplings(fit)...)...)
}

func (p *polar) fitter(ctx context.Context) fitter {
	return func(s FitSettings, rough bool) (*holo.Result, error) {
		problem, uses := s.problem(rough, min(1, floats.Norm(p.radius, math.Inf(1))))
		problem.Data = []holo.Data{p.data(uses)}
		return holo.Fit(ctx, problem, nil)
	}
}

// fitMirrored fits a smooth R to the curve with π negated.
func (c Curve) fitMirrored(ctx context.Context, s FitSettings) (*holo.Result, error) {
	c.Pi.Values = floats.ScaleTo(make([]float64, len(c.Pi.Values)), -1, c.Pi.Values)
	p, err := newPolar(c)
	if err != nil {
		return nil, err
	}
	return p.fitter(ctx)(s, false)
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
// along the curve. It panics unless [FitCurve] gave the result for c.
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
