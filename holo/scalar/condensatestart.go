package scalar

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
)

// approach returns a model near the data. From far off the likeliest account of a
// few points is that they are noise, so it holds the noise at a few per cent. A
// given radius is reached in steps from the natural one.
func (c Condensate) approach(ctx context.Context, s FitSettings, rough bool) (near *holo.Model, err error) {
	const noise, stride = 0.03, 0.3
	if c.Sampling != "" && len(c.Sample) == len(c.Mass) { // one sample will do
		all := c
		c = Condensate{Radius: c.Radius}
		for i, label := range all.Sample {
			if label == all.Sample[0] {
				c.Mass, c.Value.Values = append(c.Mass, all.Mass[i]), append(c.Value.Values, all.Value.Values[i])
			}
		}
	}
	radius, way := c.Radius, 0.0
	if radius > 0 {
		way = math.Log(c.naturalRadius() / radius)
	}
	steps := min(math.Ceil(math.Abs(way)/stride), 12)
	for left := steps; left >= 0; left-- {
		c.Radius = radius * math.Exp(way*left/max(steps, 1))
		result, err := holo.Fit(ctx, withFixedNoise(s.condensates(rough, c), noise), &holo.Settings{Start: near, NoKnots: true})
		if result == nil {
			return nil, err
		}
		near = result.Model
	}
	return near, nil
}

// withFixedNoise returns p with the noise of its first data set fixed at a share
// of each value. The prior is fixed too, since from far off the evidence is no guide.
func withFixedNoise(p holo.Problem, share float64) holo.Problem {
	for k, f := range p.Functions {
		p.Functions[k].Size = f.Scale / 5
	}
	p.Data = slices.Clone(p.Data)
	d := &p.Data[0]
	bind, values := d.Bind, d.Columns[0].Values
	d.Analytic, d.Loss, d.Covariance, d.Columns = false, true, nil, []holo.Column{{Values: slices.Clone(values)}}
	floats.Div(d.Columns[0].Values, floats.ScaleTo(make([]float64, len(values)), share, values))
	d.Bind = func(m *holo.Model, x []float64, tol float64) (holo.Predictor, error) {
		predict, err := bind(m, x, tol)
		return func(ctx context.Context, dst, jac, p []float64) error {
			err := predict(ctx, dst, jac, p)
			for i, v := range values {
				dst[i] /= share * v
				if jac != nil {
					floats.Scale(1/(share*v), jac[i*len(p):][:len(p)])
				}
			}
			return err
		}, err
	}
	return p
}
