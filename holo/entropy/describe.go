package entropy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// The names in a fitted [holo.Model].
const (
	RadialName        = "h" // 1/B²
	ConstantName      = "constant"
	NormalisationName = "entropy_normalisation"
)

const minAdS, maxAdS = 3, 7

// Observable describes the entanglement entropy of strips.
var Observable = observable.Must(observable.Observable{
	Name: "entropy", Title: "Entanglement entropy",
	Equation: "the least area of a strip of full width l, with 16πG = 1",
	Inputs: []observable.Input{{
		Name: "l", Plural: "widths", Flag: "width", Aliases: []string{"ell", "ℓ", "width", "strip width"},
		Length: 1, Valid: aboveZero, Check: checkWidths,
	}},
	Extras: []observable.Output{{Name: "z_star", Length: 1}},
	Givens: []observable.Given{{Name: RadialName, Flag: "metric", Help: spectral.Metric.Help + " or z,B", Read: readRadial, Take: takeRadial}},
	Curves: []observable.Curve{
		{Name: "B", File: "metric", Points: observable.Hundredths(0, 99), At: B},
		{Name: "A", File: "metric", Points: observable.Hundredths(0, 99), At: A, Needs: shear.MetricName},
	},
	Analytic: true, Vet: countWidthRounding,
	Horizon: true, Normalisation: NormalisationName, Offset: ConstantName, MinAdS: minAdS, MaxAdS: maxAdS,
	Companions: []*observable.Observable{shear.Observable},
	Adapt:      adapt, Rivals: rivals, Findings: findings,
})

func adapt(o *observable.Observable) error {
	ads := o.Setup.AdS
	h := spectral.UnknownMetric(ads)
	h.Name, h.MinDecay = RadialName, 0.25
	o.Functions, o.Bind = []holo.Function{h}, bind(ads-2)
	o.Outputs = []observable.Output{{Name: "S", Aliases: []string{"entropy", "entanglement entropy", "EE", "S_EE", "S_A"}, Pole: true, Length: 3 - ads}}
	o.Forward = func(ctx context.Context, m *holo.Model, widths []float64) ([]float64, error) {
		h, err := radial(m)
		if err != nil {
			return nil, err
		}
		out := make([]float64, 2*len(widths))
		return out, eachSurface(ctx, h, ads-2, widths, exactly, func(i int, s *surface) {
			out[2*i], out[2*i+1] = widths[i]*s.entropy(widths[i]), s.turning
		})
	}
	// No entropy can show a feature past the deepest surface, however smooth the metric is further out.
	o.Unseen = func(ctx context.Context, h metricfn.Func, widths []float64) (holo.Unseen, error) {
		strips, err := SolveIn(ctx, ads, h.(metricfn.Blackening), []float64{floats.Max(widths)})
		if err != nil {
			return holo.Unseen{}, err
		}
		return holo.Unseen{Reach: strips[0].Turning, Size: 0.3}, nil
	}
	return nil
}

// bind predicts lS, for a boundary of n spatial dimensions.
func bind(n int) observable.Binder {
	return func(m *holo.Model, _ []float64, tol float64) (observable.Predictor, error) {
		form, err := radial(m)
		curve, learned := form.G.(sym.Curve)
		return func(ctx context.Context, dst, byParams, byWidth, p, widths []float64) error {
			clear(byParams)
			return eachSurface(ctx, form.With(p).(metricfn.Blackening), n, widths, inFit(tol), func(i int, s *surface) {
				l := widths[i]
				dst[i] = l * s.entropy(l)
				if byWidth != nil {
					byWidth[i] = s.entropy(l) + l*s.slope()
				}
				if byParams != nil && learned {
					row := byParams[i*len(p):][:len(p)]
					s.gradient(row, curve.Grad)
					floats.Scale(l, row)
				}
			})
		}, err
	}
}

func rivals(observable.Data) []observable.Rival {
	return []observable.Rival{{
		Name: "half widths", Odds: observable.SlipOdds,
		Change: func(o *observable.Observable) (*observable.Observable, error) {
			doubled := *o
			doubled.Inputs = slices.Clone(o.Inputs)
			doubled.Inputs[0].Factor = 2
			return &doubled, nil
		},
		Advice: observable.Say("l seems to be half the width of the strip: double that column"),
	}}
}

func findings(_ context.Context, r *observable.Result) ([]observable.Finding, error) {
	reach := r.Unseen[RadialName].Reach
	direct := observable.Profile{Curve: observable.Curve{Name: "B", Argument: "z", File: "direct"}, Bare: true}
	formula := observable.Finding{Label: "closed formula", Text: "not used: it is that of AdS4", Profile: &direct}
	if observable.Dimension(r.Model) == observable.DefaultAdS {
		formula.Text = "not used: the data are too noisy or too sparse"
		z := observable.Hundredths(0, 99)
		b, _ := Invert(inHorizonUnits(r), z)
		// Close to the horizon B diverges, and the formula's cubics cannot follow it.
		var worst float64
		for i, v := range b {
			direct.Points, direct.Values = z[:i+1], append(direct.Values, holo.Estimate{Value: v})
			if z[i] <= 0.9 {
				worst = max(worst, math.Abs(v*math.Sqrt(r.Functions[RadialName].At(z[i]))-1))
				formula.Text, formula.Key, formula.Value = fmt.Sprintf("within %.2g of B up to z = %g", worst, z[i]), "direct_difference", worst
			}
		}
	}
	return []observable.Finding{
		{Label: "deepest surface", Text: fmt.Sprintf("z = %.4g; the entropy says nothing beyond it", reach), Key: "deepest_z", Value: reach},
		formula,
	}, nil
}

// inHorizonUnits returns the first table of a fit in AdS4, without its normalisation.
func inHorizonUnits(r *observable.Result) Table {
	t, z := tableOf(r.Sets[0]), r.Sets[0].Observable.HorizonOf(r.Model)
	n := len(t.Width)
	return Table{
		Width:   floats.ScaleTo(make([]float64, n), 1/z, t.Width),
		Entropy: holo.Column{Values: floats.ScaleTo(make([]float64, n), z/cmp.Or(r.Scalars[NormalisationName], 1), t.Entropy.Values)},
	}
}

func aboveZero(v float64) error {
	if v <= 0 {
		return fmt.Errorf("%g is not positive", v)
	}
	return nil
}

// readRadial reads a table of B, or of f.
func readRadial(r io.Reader, _ []float64) (*holo.Model, error) {
	f := spectral.MetricTable.Columns[1]
	f.Optional = true
	t, err := table.Read(r, table.Spec{Positional: 2, Columns: []table.Column{{Name: "z"}, {Name: "B", Optional: true, Check: aboveZero}, f}})
	if err != nil {
		return nil, err
	}
	name, values := shear.MetricName, t.Values("f")
	if b := t.Values("B"); b != nil {
		name, values = RadialName, make([]float64, len(b))
		for i, v := range b {
			values[i] = 1 / (v * v)
		}
	}
	if values == nil {
		return nil, errors.New("the table needs a column B, or f")
	}
	h, err := metricfn.FromTable(t.Values("z"), values)
	if err != nil && name == RadialName {
		err = fmt.Errorf("with f = 1/B²: %w", err)
	}
	return &holo.Model{Functions: map[string]metricfn.Func{name: h}}, err
}

func takeRadial(m *holo.Model) (h metricfn.Func, note string, err error) {
	if h := m.Functions[RadialName]; h != nil {
		return h, "", nil
	}
	h, _, err = spectral.Metric.Take(m)
	if _, layered := h.(*metricfn.Layers); layered && err == nil {
		return nil, "", errors.New("the metric is a set of layer weights, which does not reach the horizon")
	}
	return h, "the metric gives only f, so B is taken to be 1/√f", err
}
