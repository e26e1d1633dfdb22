package reproduce

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

// shearPoints is the size of each of the paper's data sets.
const shearPoints = 2000

// A ShearCase is a metric to be learned from 2000 values of its viscosity.
type ShearCase struct {
	Metric  string // as for [metricfn.Named]
	Band    Band
	Deleted int // how many of the points are dropped at random

	// Exact gives the layered networks the continuous flow's data. Otherwise,
	// as in the paper, the same ten layers make their data.
	Exact bool

	C1, C2 float64 // for the paper's recipe, which is skipped if C1 is zero
	Paper  Score
}

// InTable reports whether the paper has figures for the case.
func (c ShearCase) InTable() bool { return !math.IsNaN(c.Paper.Loss) }

// Label names the case.
func (c ShearCase) Label() string {
	label := c.Metric + " " + c.Band.Name
	if c.Deleted > 0 {
		label += fmt.Sprintf(", %d deleted", c.Deleted)
	}
	if c.Exact {
		label += ", exact data"
	}
	return label
}

// A Score is how well one method learned a metric. A missing figure is NaN.
type Score struct {
	// Loss is the mean of |η - data|².
	Loss float64
	// MetricError is the mean of |learned/true - 1| over the weights, or over
	// z = 0.01, 0.02 … 0.99 for a continuous metric.
	MetricError float64
	// DataError is the same for the η that the metric generates on 0 < ω ≤ 1.
	DataError float64

	C1, C2 float64 // of the recipe: the case's, or what a scan found

	Learned metricfn.Func // nil if the method gave nothing
	Problem string        // why not, or what the method reports against its result
}

func noScore(problem string) Score {
	return Score{Loss: math.NaN(), MetricError: math.NaN(), DataError: math.NaN(), C1: math.NaN(), C2: math.NaN(), Problem: problem}
}

// A Method is a way to learn a metric.
type Method int

// The methods, in the order of the table's columns.
const (
	Paper      Method = iota // the figures that the paper prints
	Recipe                   // [shear.Train]
	Layered                  // [shear.Fit] with ten layers
	Continuous               // [shear.Fit] with none
)

// Methods holds the name of each.
var Methods = [...]string{"paper", "recipe", "layered", "continuous"}

// A Measure is one of the figures of a [Score].
type Measure struct {
	Name string
	Of   func(Score) float64
}

// Measures are the loss and then the two errors.
var Measures = []Measure{
	{"loss", func(s Score) float64 { return s.Loss }},
	{"MRE of the metric", func(s Score) float64 { return s.MetricError }},
	{"MRE of the generated data", func(s Score) float64 { return s.DataError }},
}

// A ShearResult holds the scores of a case, by [Method].
type ShearResult struct {
	ShearCase
	Scores [len(Methods)]Score
}

// ShearSettings control [Shear].
type ShearSettings struct {
	// Scan, Starts and Seed are as in [shear.Recipe]. The seed also picks the
	// points to delete.
	Scan   bool
	Starts int
	Seed   uint64

	Progress Progress // of the cases
}

// Shear runs the cases on all cores. A method that fails on a case
// says so in its score. If ctx ends, the cases that were finished come beside
// the error.
func Shear(ctx context.Context, cases []ShearCase, s ShearSettings) ([]ShearResult, error) {
	if s.Starts < 0 || s.Starts > shear.MaxStarts {
		return nil, fmt.Errorf("%d starts is outside 1 to %d", s.Starts, shear.MaxStarts)
	}
	results := make([]ShearResult, len(cases))
	err := sideBySide(len(cases), s.Progress, func(i int) error {
		r, err := cases[i].run(ctx, s)
		if err == nil {
			results[i] = r
		}
		return err
	})
	return slices.DeleteFunc(results, func(r ShearResult) bool { return r.Metric == "" }), err
}

func (c ShearCase) run(ctx context.Context, s ShearSettings) (ShearResult, error) {
	r := ShearResult{ShearCase: c}
	r.Scores[Paper], r.Scores[Recipe] = c.Paper, noScore("")
	truth, err := metricfn.Named(c.Metric)
	if err != nil {
		return r, err
	}
	omega := c.Band.omega(shearPoints)
	rand.New(rand.NewPCG(s.Seed, 0)).Shuffle(len(omega), func(i, j int) { omega[i], omega[j] = omega[j], omega[i] })
	omega = slices.Sorted(slices.Values(omega[c.Deleted:]))

	fit := func(layers int) shearLearner {
		return func(eta []complex128) (metricfn.Func, error) {
			result, verdict := shear.Fit(ctx, shear.NewSpectrum(omega, eta), &shear.FitSettings{Layers: layers})
			if result == nil {
				return nil, verdict
			}
			f, err := shear.Metric(result.Model)
			if err != nil {
				return nil, err
			}
			return f, verdict
		}
	}
	c1, c2 := c.C1, c.C2
	train := func(eta []complex128) (metricfn.Func, error) {
		t, err := shear.Train(ctx, omega, eta, &shear.Recipe{C1: c.C1, C2: c.C2, Scan: s.Scan, Starts: s.Starts, Seed: s.Seed})
		if err != nil {
			return nil, err
		}
		c1, c2 = t.C1, t.C2
		return t.Weights, nil
	}
	source := shearSource{truth, &shear.Settings{Layers: shear.PaperLayers}}
	exact := shearSource{truth, nil}
	if c.Exact {
		source = exact
	}
	if c.C1 != 0 {
		r.Scores[Recipe] = source.score(ctx, omega, train)
		r.Scores[Recipe].C1, r.Scores[Recipe].C2 = c1, c2
	}
	r.Scores[Layered] = source.score(ctx, omega, fit(shear.PaperLayers))
	r.Scores[Continuous] = exact.score(ctx, omega, fit(0))
	return r, ctx.Err()
}

// A shearLearner sees only the data. It may give both a metric and a complaint.
type shearLearner func(eta []complex128) (metricfn.Func, error)

// A shearSource is the true metric, and the flow that makes data from it.
type shearSource struct {
	truth metricfn.Blackening
	flow  *shear.Settings
}

func (s shearSource) score(ctx context.Context, omega []float64, learn shearLearner) Score {
	eta, err := shear.Solve(ctx, s.truth, omega, s.flow)
	if err != nil {
		return noScore(err.Error())
	}
	f, verdict := learn(eta)
	if f == nil {
		return noScore(verdict.Error())
	}
	wide := wideBand.omega(shearPoints)
	fitted, errFitted := shear.Solve(ctx, f, omega, nil)
	got, errGot := shear.Solve(ctx, f, wide, nil)
	want, errWant := shear.Solve(ctx, s.truth, wide, s.flow)
	if err := errors.Join(errFitted, errGot, errWant); err != nil {
		return noScore(err.Error())
	}

	distance := cmplxs.Distance(fitted, eta, 2)
	score := Score{Loss: distance * distance / float64(len(eta)), C1: math.NaN(), C2: math.NaN(), Learned: f}
	if verdict != nil {
		score.Problem = verdict.Error()
	}
	for i := range want {
		score.DataError += cmplx.Abs(got[i]-want[i]) / cmplx.Abs(want[i]) / shearPoints
	}
	zs := floats.Span(make([]float64, 99), 0.01, 0.99)
	if l, ok := f.(*metricfn.Layers); ok {
		zs = l.Nodes()
	}
	for _, z := range zs {
		score.MetricError += math.Abs(f.At(z)/s.truth.At(z)-1) / float64(len(zs))
	}
	return score
}
