package scalar

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/ode/sym"
)

// The model of arXiv:1809.10536: a field of dimension 3 in AdS₅.
const (
	chiralM2       = -3
	chiralFriction = 4 // R(1)
)

func (s FitSettings) condensates(rough bool, tables ...Condensate) holo.Problem {
	c := tables[0]
	radius := cmp.Or(c.Radius, c.naturalRadius())
	p, uses := s.problem(rough, math.Pow(radius/c.naturalRadius(), 3)) // φ goes as L³
	p.Functions[0].Guess, p.Functions[0].Scale = chiralFriction-1, 10
	p.Functions[1].Scale *= 20
	p.Scalars = append(p.Scalars, holo.Scalar{Name: logRadiusName, Value: math.Log(radius), Known: c.Radius > 0, Scale: 0.7})
	uses = append(uses, logRadiusName)
	for _, c := range tables {
		p.Data = append(p.Data, c.data(uses, radius))
	}
	p.Data = append(p.Data, holo.Data{Name: "R(1) = 4", X: []float64{1}, Columns: []holo.Column{{Values: []float64{0}}}, Uses: uses[:3], Loss: true, Bind: bindBoundary})
	return p
}

func (c Condensate) data(uses []string, radius float64) holo.Data {
	const slack = 0.1                                                // the most that the effective model may be off
	coupling := slices.Index(uses, CouplingName(Lambda)) - len(uses) // from the end of the parameters
	largest := slices.Max(c.Mass)
	r := &reading{
		extra: 1,
		row: func(mass float64) (amplitude float64, at [2]float64) {
			mass = cmp.Or(mass, largest) // the row is skipped
			return mass * radius, [2]float64{mass}
		},
		// In 3φ + π the response β drops out.
		read: func(phi, pi sym.Real, p, at []sym.Real) (miss, value sym.Real) {
			lambda, radius := p[len(p)+coupling], p[len(p)-1].Exp()
			alpha := radius.Mul(at[0]).Scale(math.Sqrt(3) / (2 * math.Pi))
			source, cubic := alpha.Scale(1/math.E), lambda.Mul(alpha.Pow(3)).Scale(0.5)
			beta := phi.Sub(source).Scale(math.Exp(3)).Add(cubic)
			return sym.Sum(phi.Scale(3), pi, source.Scale(-2), cubic.Scale(math.Exp(-3))), beta.Div(radius.Pow(3)).Scale(math.Sqrt(3) / math.Pi)
		},
	}
	return holo.Data{
		Name: cmp.Or(c.Name, "the condensate"), X: c.Mass, Columns: []holo.Column{c.Value}, Uses: uses, Analytic: true, Steady: true, Bind: r.bind,
		Slack: slack, Lines: c.Lines, Covariance: c.Covariance, Sampling: c.Sampling, Sample: c.Sample,
	}
}

// bindBoundary predicts how far R(1) is from its value in AdS, in small units.
// A spline's value at its end is its last coefficient.
func bindBoundary(m *holo.Model, _ []float64, _ float64) (holo.Predictor, error) {
	const unit = 1e-6
	odd, rest := len(m.Params(oddName)), len(m.Params(restName))
	gradient := make([]float64, odd+rest+1)
	gradient[odd-1], gradient[odd+rest-1], gradient[odd+rest] = 1/unit, 1/unit, 1/unit
	return func(_ context.Context, dst, jac, p []float64) error {
		dst[0] = floats.Dot(gradient, p) - chiralFriction/unit
		copy(jac, gradient)
		return nil
	}, nil
}
