package scalar

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/holode/holode/adjoint"
	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/thin"
	"github.com/holode/holode/ode/sym"
)

const (
	labelTol   = 1e-9   // of the continuous flow, far below what labels resolve
	wrongOdds  = 10     // the loss at which a label counts as wrong
	maxOnEdges = 10_000 // the points of one label that a stage of the fit takes
)

// An edge is that of the band |F| < threshold, under Gaussian noise of size blur.
// For passing points it lies inset blurs inside the threshold.
type edge struct{ threshold, blur, inset float64 }

// sharpInset takes out the bias of blurring a band that is in truth sharp. It is
// where -log Φ(-x) = 1.
const sharpInset = 0.3375

// beyond returns how far a point is on the wrong side of its edge, in blurs, and
// the derivative by F.
func (e edge) beyond(f float64, label int) (x, byF float64) {
	x, byF = (math.Abs(f)-e.threshold)/e.blur, math.Copysign(1/e.blur, f)
	if label == Pass {
		return x + e.inset, byF
	}
	return -x, -byF
}

// chance returns the probability of the label, and its derivative by F.
func (e edge) chance(f float64, label int) (p, byF float64) {
	normal := distuv.UnitNormal
	x, xByF := e.beyond(f, label)
	p, byF = normal.CDF(-x), -normal.Prob(x)*xByF
	if label == Pass { // the band's other side
		x += 2 * (e.threshold/e.blur - e.inset)
		p, byF = p-normal.CDF(-x), byF+normal.Prob(x)*xByF
	}
	return p, byF
}

// logLikelihood returns that of all the labels under the result so far. The
// density of a passing point across the band is |∇F| times that of its F.
func (b *band) logLikelihood(e edge) (sum float64) {
	width, stray := 2*(e.threshold-e.inset*e.blur), math.Exp(-wrongOdds/2)/extent(b.pass)
	for i, f := range b.passF {
		density := stray
		if p, _ := e.chance(f, Pass); p*b.slope[i] > 0 {
			density += p * b.slope[i] / width
		}
		sum += math.Log(density)
	}
	for _, f := range b.failF {
		if math.Abs(f) < e.threshold {
			sum -= 2
		}
	}
	return sum
}

// edgeData returns the likelihood as residuals, near the result so far. Points far
// on the right side of their edge cannot matter, and those more than reach blurs
// on the wrong side are taken for wrong labels. If no passing point is left, it is nil.
func (b *band) edgeData(e edge, reach float64) []holo.Data {
	const safe = 8
	var points []Point
	var kept []int
	for i, f := range b.passF {
		if r, _ := e.beyond(f, Pass); r < reach {
			kept = append(kept, i)
			if r > -safe {
				points = append(points, b.pass[i])
			}
		}
	}
	// Of very many points, a share places blurred edges as well as all do.
	share := min(1, maxOnEdges/float64(len(points)+1))
	points = thin.Evenly(points, maxOnEdges)
	passing := len(points)
	for i, f := range b.failF {
		if r, _ := e.beyond(f, Fail); r > -safe && r < 2 && e.blur < e.threshold/5 {
			points = append(points, b.fail[i])
		}
	}
	if passing == 0 {
		return nil
	}
	points = append(points[:passing], thin.Evenly(points[passing:], min(maxOnEdges, int(math.Ceil(share*float64(len(points)-passing)))))...)
	edges := b.data(points, false, func(i int, f, _ float64) (r, byF, _ float64) {
		label := Pass
		if i >= passing {
			label = Fail
		}
		x, xByF := e.beyond(f, label)
		if x > 20 { // where the chance underflows
			return x + 0.2, xByF, 0
		}
		p, pByF := e.chance(f, label)
		r = math.Sqrt(-2 * math.Log(p))
		if r > 0 {
			return r, -pByF / (p * r), 0
		}
		return 0, 0, 0
	})

	// The term -Σ log |∇F| draws the edges in. It is smooth, so a few points stand
	// for all, and near a change of Δ = 0 it is ½Σ(1 - Δ)² less a constant.
	few := thin.Evenly(kept, 48)
	points, slopes := make([]Point, len(few)), make([]float64, len(few))
	for k, i := range few {
		points[k], slopes[k] = b.pass[i], b.slope[i]
	}
	weight := math.Sqrt(share * float64(len(kept)) / float64(len(few)))
	return []holo.Data{edges, b.data(points, true, func(k int, _, slope float64) (r, _, bySlope float64) {
		return weight * (1 - math.Log(slope/slopes[k])), 0, -weight / slope
	})}
}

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
