package entropy

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/suspect"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// The names in a fitted [holo.Model].
const (
	RadialName        = "h" // 1/B²
	ConstantName      = "constant"
	NormalisationName = "entropy_normalisation"

	// ReachName is the deepest turning point of the data, which [Fit] records.
	ReachName = "deepest z"
)

// FitSettings describe the model behind a table. A nil pointer or a zero field
// means the default.
type FitSettings struct {
	// Shear, if not nil, is the viscosity of the same black hole, and is fitted
	// too. The model then has both components of the metric.
	Shear *shear.Spectrum

	// Normalisation says that the entropies have an overall factor, to be learned.
	Normalisation bool

	// Start and NoKnots are as in [holo.Settings].
	Start   *holo.Model
	NoKnots bool
}

// Fit learns B and the entropy's constant from a table. Read the metric with [B]
// and [A], and continue the data with [Entropy]. The data say nothing past their
// deepest surface. There B is the smoothest continuation, and its band opens.
//
// If no metric explains the data, the best one comes with a
// [*holo.MisfitError], which names the likely cause where there is one.
func Fit(ctx context.Context, t Table, settings *FitSettings) (*holo.Result, error) {
	s := cmp.Or(settings, &FitSettings{})
	problem, err := t.Problem(s)
	if err != nil {
		return nil, err
	}
	set := &holo.Settings{Start: s.Start, NoKnots: s.NoKnots}
	var shearErr error
	if s.Shear != nil { // its own fit knows its slips
		var alone *holo.Result
		if alone, shearErr = shear.Fit(ctx, *s.Shear, &shear.FitSettings{Start: set.Start, NoKnots: set.NoKnots}); alone == nil {
			return nil, shearErr
		}
		set.Start = cmp.Or(set.Start, alone.Model)
	}
	result, err := suspect.Fit(ctx, problem, set, s.suspects(t), advice)
	if result == nil {
		return nil, err
	}
	floats.AddConst(problem.Scalars[0].Value, result.Data[0].Fitted[0])
	result.Scalars[ReachName] = result.Unseen[RadialName].Reach
	if misfit, ok := errors.AsType[*holo.MisfitError](shearErr); ok {
		misfit.Index, err = 1, misfit
	}
	return result, err
}

// beyond returns the depths past where the given strip turns. No entropy can show
// a feature there, however smooth the metric is further out.
func beyond(width float64) func(context.Context, metricfn.Func) (holo.Unseen, error) {
	return func(ctx context.Context, h metricfn.Func) (holo.Unseen, error) {
		strips, err := Solve(ctx, h.(metricfn.Blackening), []float64{width})
		if err != nil {
			return holo.Unseen{}, err
		}
		return holo.Unseen{Reach: strips[0].Turning, Size: 0.3}, nil
	}
}

// Problem returns the problem that [Fit] solves, for [holo.Join]. Where A = 1/B²,
// rename [RadialName] to the metric of the other data. The problem's data are the
// entropies less the guess of the constant, so that no constant changes the fit.
func (t Table) Problem(settings *FitSettings) (holo.Problem, error) {
	s := cmp.Or(settings, &FitSettings{})
	widths, entropies, err := t.distinct()
	if err != nil {
		return holo.Problem{}, err
	}
	uses, factor := []string{RadialName, ConstantName}, 1.0
	if s.Normalisation {
		// The narrow strips give it, or failing them the slope along the horizon.
		k := len(widths) / 2
		factor = (entropies[k] - entropies[0]) / (vacuum(widths[k]) - vacuum(widths[0]) + 4*math.Pi*max(0, widths[k]-max(widths[0], 1.5)))
		if uses = append(uses, NormalisationName); factor == 0 {
			return holo.Problem{}, errors.New("entropy: S does not change with the width")
		}
	}
	constant, size := entropies[0]-factor*vacuum(widths[0]), math.Abs(factor)
	p := holo.Problem{
		Functions: []holo.Function{{Name: RadialName, Blackening: true, Guess: 1, MinDecay: 0.25}},
		Scalars:   []holo.Scalar{{Name: ConstantName, Value: constant, Scale: size * (100 + 20*widths[0] - vacuum(widths[0]))}},
		Data: []holo.Data{{
			Name: "the entropies", X: t.Width, Columns: []holo.Column{t.shifted(constant, size, widths)},
			Uses: uses, Analytic: true, Bind: bind(constant), Unseen: beyond(widths[len(widths)-1]),
		}},
	}
	if s.Normalisation {
		p.Scalars = append(p.Scalars, holo.Scalar{Name: NormalisationName, Value: factor, Scale: size})
	}
	if s.Shear == nil {
		return p, nil
	}
	viscous, err := s.Shear.Problem(nil)
	if err != nil {
		return holo.Problem{}, err
	}
	return holo.Join(p, viscous)
}

// bind predicts l(S - shift), from the parameters of h, the constant and, if
// there is one, the normalisation.
func bind(shift float64) holo.Binder {
	return func(m *holo.Model, widths []float64, tol float64) (holo.Predictor, error) {
		form, err := radial(m)
		if err != nil {
			return nil, err
		}
		n := len(form.Params())
		curve, learned := form.G.(sym.Curve)
		return func(ctx context.Context, dst, jac, p []float64) error {
			factor := 1.0
			if len(p) > n+1 {
				factor = p[n+1]
			}
			clear(jac)
			return eachSurface(ctx, form.With(p[:n]).(metricfn.Blackening), widths, tol, math.Sqrt(tol)/10, func(i int, s *surface) {
				l, entropy := widths[i], s.entropy(widths[i])
				if dst[i] = l * (factor*entropy + (p[n] - shift)); jac == nil {
					return
				}
				row := jac[i*len(p):][:len(p)]
				if learned {
					s.gradient(row[:n], curve.Grad)
					floats.Scale(l*factor, row[:n])
				}
				copy(row[n:], []float64{l, l * entropy})
			})
		}, nil
	}
}

const advice = "check the errors, and that l is in units where the horizon is at z = 1, so that the slope of S falls towards 4π"

func (s FitSettings) suspects(t Table) (list []suspect.Suspect) {
	doubled := Table{slices.Clone(t.Width), t.Entropy, slices.Clone(t.WidthSteps)}
	floats.Scale(2, doubled.Width)
	floats.Scale(2, doubled.WidthSteps)
	list = append(list, suspect.New(doubled.Problem, s, "l seems to be half the width of the strip: double that column"))
	if other := s; !s.Normalisation {
		other.Normalisation = true
		list = append(list, suspect.New(t.Problem, other, "S seems to have an overall factor of %.6g, against 16πG = 1: divide the data by it, or let the fit learn the normalisation", NormalisationName))
	}
	return list
}
