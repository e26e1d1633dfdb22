package holo

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/posterior"
	"github.com/holode/holode/holo/internal/search"
	"github.com/holode/holode/holo/internal/verdict"
	"github.com/holode/holode/metricfn"
)

// A Result is a learned model, and how well it does.
type Result struct {
	// Model holds every function and scalar of the problem, with its errors.
	*Model

	Splines   map[string]*metricfn.Spline // inside each learned function
	Data      []Report                    // on each data set
	ChiSquare float64                     // per degree of freedom, over all the data

	// Determined is the number of directions in the model that the data, rather
	// than the prior, decide.
	Determined float64

	// LogEvidence is the logarithm of the probability density of the data under the
	// problem. Of two problems with the same data, the one with more is the likelier.
	LogEvidence float64

	// Undetermined names the scalars whose 95% band is wider than they are large.
	Undetermined []string

	// Rivals lists those that explain the data about as well, or better, with
	// the likeliest first.
	Rivals []Finding

	// Stop says why the fit ended, and Steps after how many steps.
	Stop  fit.Stop
	Steps int

	state *search.State // at the end of the search
}

// A Report says how the model meets one data set.
type Report struct {
	// Fitted and Errors hold the prediction and the standard error of each value,
	// by column and row. For samples, the error is that of their mean.
	Fitted, Errors [][]float64

	// Noise says where the errors came from, and Correlated that rows err alike.
	Noise      NoiseSource
	Correlated bool

	// Residual is the root mean square of prediction less value, Relative is that
	// over the root mean square of the values, and ChiSquare is χ² per degree of freedom.
	Residual, Relative, ChiSquare float64
}

// A NoiseSource says where the standard errors of a data set came from.
type NoiseSource = likelihood.Source

// The sources of noise.
const (
	FromErrors    = likelihood.FromErrors // or a covariance, or samples
	FromScatter   = likelihood.FromScatter
	FromRounding  = likelihood.FromRounding
	FromResiduals = likelihood.FromResiduals // too few points to show any scatter, or a solver's smooth error
	FromLoss      = likelihood.FromLoss
)

// A MisfitError says why a model is not to be trusted.
type MisfitError struct {
	Data  string // the data set's name
	Index int    // and its place in the problem
	Line  int    // of the row that is at fault, if the data have Lines, or 0

	// Residual is the root mean square residual, and Noise that of the errors.
	Residual, Noise float64

	// Symptom is what is wrong. It is empty if the model is only Strained: it
	// follows the data, but is far less likely than a rival.
	Symptom  string
	Strained bool

	// Cause is the likely cause, if one is known.
	Cause string
}

func (e *MisfitError) Error() string {
	text := fmt.Sprintf("the fit does not explain %s: %s", e.Data, e.Symptom)
	if e.Strained {
		text = fmt.Sprintf("the fit does not explain %s except by a contorted model", e.Data)
	}
	if e.Cause != "" {
		text += "; " + e.Cause
	}
	return text
}

func (p Problem) result(ctx context.Context, s *search.State, known *Model) (*Result, error) {
	m := known.with(s.Prior)
	m.Settings, m.Unseen = maps.Clone(m.Settings), map[string]Unseen{}
	m.axes, m.mixture = posterior.Of(s)
	r := &Result{Model: m, Splines: map[string]*metricfn.Spline{}, Determined: floats.Sum(s.Determined), LogEvidence: s.Evidence(), Stop: s.Stop, Steps: s.Steps, state: s}
	for _, u := range s.Prior {
		if u.Positive && !u.Blackening {
			m.positive = append(m.positive, u.Name)
		}
		if !u.Number {
			r.Splines[u.Name] = u.Spline(m.Params(u.Name))
			if err := p.findUnseen(ctx, m, u.Name, u.Range[1]-u.Range[0]); err != nil {
				return nil, fmt.Errorf("holo: %w", err)
			}
		} else if low, high := m.Scalar(u.Name).Band(); high-low > u.Unit() {
			r.Undetermined = append(r.Undetermined, u.Name)
		}
	}
	reports, fault := verdict.Judge(s)
	var count float64
	for k, report := range reports {
		values := float64(s.Sets[k].Count)
		r.Data, r.ChiSquare, count = append(r.Data, Report(report)), (count*r.ChiSquare+values*report.ChiSquare)/(count+values), count+values
	}
	if fault.Symptom == "" {
		return r, nil
	}
	d := p.Data[fault.Set]
	misfit := &MisfitError{Data: d.name(), Index: fault.Set, Residual: r.Data[fault.Set].Residual, Noise: fault.Noise, Symptom: fault.Symptom, Cause: fault.Cause}
	if fault.Row >= 0 {
		misfit.Cause = d.row(fault.Row) + " " + fault.Cause
		if d.Lines != nil {
			misfit.Line = d.Lines[fault.Row]
		}
	}
	m.Verdict = misfit.Error()
	return r, misfit
}

// findUnseen records in m the depths of a function that no data set reaches.
func (p Problem) findUnseen(ctx context.Context, m *Model, name string, span float64) error {
	deepest := Unseen{Reach: math.Inf(-1)}
	for _, d := range p.Data {
		if k := slices.Index(d.Uses, name); k < 0 {
			continue
		} else if k > 0 || d.Unseen == nil {
			return nil
		}
		unseen, err := d.Unseen(ctx, m.Functions[name])
		if err != nil {
			return err
		} else if unseen.Reach > deepest.Reach {
			deepest = unseen
		}
	}
	if deepest.Size > 0 {
		m.Unseen[name] = Unseen{deepest.Reach, deepest.Size, span}
	}
	return nil
}
