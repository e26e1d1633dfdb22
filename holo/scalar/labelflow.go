package scalar

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo"
	"github.com/holode/holode/ode/sym"
)

// A pointLoss gives a point's residual from its F and |∇F|, and the derivatives by both.
type pointLoss func(i int, f, slope float64) (r, byF, bySlope float64)

// data returns the residuals of the points as a data set.
func (b *band) data(points []Point, slopes bool, loss pointLoss) holo.Data {
	zeros := make([]float64, len(points))
	d := holo.Data{Name: "the labels", X: zeros, Columns: []holo.Column{{Values: zeros}}, Uses: b.uses, Loss: true}
	d.Bind = func(m *holo.Model, _ []float64, _ float64) (holo.Predictor, error) {
		solver, err := b.solver(m, slopes)
		if err != nil {
			return nil, err
		}
		width, n := solver.Outputs(), len(m.Params(b.uses...))
		x, out, dp := flatten(points), make([]float64, width*len(points)), make([]float64, width*len(points)*n)
		return func(ctx context.Context, dst, jac, p []float64) error {
			var err error
			if jac == nil {
				err = solver.Solve(ctx, out, p, x)
			} else {
				err = solver.Jacobian(ctx, out, dp, nil, p, x)
			}
			if err := exceptBlowUps(err); err != nil {
				return err
			}
			clear(jac)
			for i := range dst {
				var by [2]float64
				dst[i], by[0], by[1] = loss(i, out[width*i], out[width*i+width-1])
				if !(math.Abs(dst[i]+by[0]+by[1]) < 1e100) {
					dst[i] = wrongOdds // it blew up
					continue
				}
				for k := 0; jac != nil && k < width; k++ {
					floats.AddScaled(jac[i*n:][:n], by[k], dp[(width*i+k)*n:][:n])
				}
			}
			return nil
		}, nil
	}
	return d
}

// A solverKey tells the band's solvers apart. Its splines have no knots, so their
// sizes fix the form of a model.
type solverKey struct {
	odd, rest int
	slopes    bool
}

// solver returns the inward flow of models like m. Its outputs are F and, on
// request, the length of its gradient by the point at z = 1.
func (b *band) solver(m *holo.Model, slopes bool) (*adjoint.Solver, error) {
	key := solverKey{len(m.Params(oddName)), len(m.Params(restName)), slopes}
	if solver := b.solvers[key]; solver != nil {
		return solver, nil
	}
	f, err := modelFlow(NewFlow, m, labelTol)
	if err != nil {
		return nil, err
	}
	full := f.System.Output
	f.System.Output = func(z sym.Real, y, p, x []sym.Real) []sym.Real { return slices.Clone(full(z, y, p, x)[2:]) }
	f.ODE.AbsTol, f.ODE.MaxSteps = labelTol, 10_000
	if slopes {
		f.System = withTangents(f.System, 2)
		wide := f.System.Output
		f.System.Output = func(z sym.Real, y, p, x []sym.Real) []sym.Real {
			out := wide(z, y, p, x)
			return []sym.Real{out[0], out[1].Square().Add(out[2].Square()).Sqrt()}
		}
	}
	b.solvers[key], err = adjoint.New(f.System, f.From, f.To, &adjoint.Settings{ODE: f.ODE, StateOnly: true})
	return b.solvers[key], err
}

// evaluate returns F and, on request, |∇F| at each point under the result so far.
// They are NaN where the field blows up, or varies too fast to be near the band.
func (b *band) evaluate(ctx context.Context, points []Point, slopes bool) (f, slope []float64, err error) {
	solver, err := b.solver(b.result.Model, slopes)
	if err != nil {
		return nil, nil, err
	}
	width := solver.Outputs()
	out := make([]float64, width*len(points))
	err = exceptBlowUps(solver.Solve(ctx, out, b.result.Params(b.uses...), flatten(points)))
	if err != nil && !errors.Is(err, errTooFast) {
		return nil, nil, err
	}
	if !slopes {
		return out, nil, nil
	}
	f, slope = make([]float64, len(points)), make([]float64, len(points))
	for i := range f {
		f[i], slope[i] = out[2*i], out[2*i+1]
	}
	return f, slope, nil
}
