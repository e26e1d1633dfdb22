package spectral

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/layers"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/metricfn"
)

// minFrequencies is the fewest distinct values of |ω|, other than 0, that a fit accepts.
const minFrequencies = 4

// A FlowOf returns the flow of a model. A member's one input is ω.
type FlowOf = func(*holo.Model) (holo.Flow, error)

// Describe completes the description of a response to a frequency, whose first
// unknown becomes the metric. flow may be nil if Adapt calls [Follow].
func Describe(o observable.Observable, flow FlowOf) *observable.Observable {
	o.Inputs = []observable.Input{{
		Name: "omega", Symbol: "ω", Plural: "frequencies", Aliases: []string{"w", "om", "freq", "frequency", "angular frequency"},
		Length: -1, Check: CheckOmega,
	}}
	o.Functions = append([]holo.Function{UnknownMetric(observable.DefaultAdS)}, o.Functions...)
	o.Givens = append([]observable.Given{Metric}, o.Givens...)
	o.Curves = append([]observable.Curve{{Name: observable.MetricName, File: "metric", Points: observable.Hundredths(0, 100)}}, o.Curves...)
	o.MinAdS, o.MaxAdS = observable.DefaultAdS, max(o.MaxAdS, observable.DefaultAdS)
	o.Horizon, o.Analytic, o.Steady, o.Fewest, o.Unseen = true, true, true, minFrequencies, unseen
	Follow(&o, flow)
	return observable.Must(o)
}

// Follow makes o predict by the flow, once its unknowns are declared.
func Follow(o *observable.Observable, flow FlowOf) {
	uses := o.Uses()
	o.Forward = func(ctx context.Context, m *holo.Model, omega []float64) ([]float64, error) {
		f, err := flow(m)
		if err != nil {
			return nil, err
		}
		return Solve(ctx, f, m.Functions[observable.MetricName], m.Params(uses...), omega)
	}
	o.Bind = func(m *holo.Model, omega []float64, tol float64) (observable.Predictor, error) {
		highest, cold := floats.Norm(omega, math.Inf(1)), 1.0
		b, continuous := m.Functions[observable.MetricName].(metricfn.Blackening)
		if continuous {
			cold = max(1, 0.1/b.Temperature())
		}
		predict, err := observable.Solved(func(m *holo.Model) (holo.Flow, error) {
			f, err := flow(m)
			// The rounding of the slope grows with ω and near extremality, and so does the
			// number of steps. A trial metric that needs far more is not worth following.
			f.ODE.AbsTol, f.ODE.AbsTols, f.ODE.MaxSteps = rounding*highest*cold, nil, 5000+int(min(2000*highest*cold, 1e7))
			return f, err
		})(m, omega, tol)
		if err != nil || !continuous {
			return predict, err
		}
		return warm(predict, b, highest), nil
	}
}

// warm makes a fit pass over trial metrics that are too cold for its highest
// frequency. A solve takes about ω/T steps, and wrong data often drive T to zero.
func warm(predict observable.Predictor, f metricfn.Blackening, highest float64) observable.Predictor {
	n, least := len(f.Params()), min(highest/stiffOmega, f.Temperature())
	return func(ctx context.Context, dst, byParams, byInputs, p, omega []float64) error {
		if t := f.With(p[:n]).(metricfn.Blackening).Temperature(); t < least {
			return fmt.Errorf("a temperature of %.3g is too low to follow up to ω = %.3g", t, highest)
		}
		return predict(ctx, dst, byParams, byInputs, p, omega)
	}
}

// unseen returns the depths that a spectrum does not reach. A wave of high
// frequency feels the metric near the boundary, and what lies deeper only through
// an exponentially faint echo, which quite different metrics can share.
func unseen(_ context.Context, _ metricfn.Func, omega []float64) (holo.Unseen, error) {
	const high = 6
	lowest := math.Inf(1)
	for _, w := range omega {
		if w != 0 { // which is the same for all metrics
			lowest = min(lowest, math.Abs(w))
		}
	}
	if lowest < high {
		return holo.Unseen{Reach: math.Inf(1)}, nil
	}
	return holo.Unseen{Reach: 0.5 / lowest, Size: 1}, nil
}

// UnknownMetric declares the metric, with the black brane of its dimension for a guess.
func UnknownMetric(ads int) holo.Function {
	f := holo.Function{Name: observable.MetricName, Blackening: true, Guess: 1, Scale: 1}
	if brane, err := metricfn.Brane(ads); err == nil && ads != observable.DefaultAdS {
		rest := brane.Params()
		floats.AddConst(-f.Guess, rest)
		f.Shape = brane.G.With(rest)
	}
	return f
}

// MetricTable is a table of the metric.
var MetricTable = table.Spec{Columns: []table.Column{
	{Name: "z"},
	{Name: "f", Aliases: []string{"metric", "blackening", "blackening factor"}},
}}

// Metric is the metric as a user gives it.
var Metric = observable.Given{
	Name: observable.MetricName, Flag: "metric",
	Help: "the metric `M`: schwarzschild, rn:q=2, emd:Q=5, axion:alpha2=1, a model.json, or a table z,f",
	Read: func(r io.Reader, nodes []float64) (*holo.Model, error) {
		t, err := table.Read(r, MetricTable)
		if err != nil {
			return nil, err
		}
		var f metricfn.Func
		if weights := layers.AtNodes(nodes, t.Values("z"), t.Values("f")); weights != nil {
			f, err = metricfn.NewLayers(nodes, weights)
		} else {
			f, err = metricfn.FromTable(t.Values("z"), t.Values("f"))
		}
		return &holo.Model{Functions: map[string]metricfn.Func{observable.MetricName: f}}, err
	},
	// A layered fit vouches for its spline only at the nodes.
	Take: func(m *holo.Model) (f metricfn.Func, note string, err error) {
		f, n := m.Functions[observable.MetricName], min(m.Settings["layers"], metricfn.MaxLayers)
		if f == nil {
			return nil, "", errors.New("the model has no metric f; it comes from another kind of fit")
		}
		if n >= 1 {
			f, err = metricfn.Sample(f, layers.Grid{N: int(n), Low: m.Settings["uv"], High: m.Settings["ir"]}.Points()[1:])
		}
		return f, "", err
	},
}

// BlackHole returns the checked metric of a model, which has to reach the horizon.
func BlackHole(m *holo.Model) (metricfn.Blackening, error) {
	f, ok := m.Functions[observable.MetricName].(metricfn.Blackening)
	if !ok {
		return f, errors.New("the metric is a set of layer weights, which does not reach the horizon")
	}
	return f, f.Check()
}
