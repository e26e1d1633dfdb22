package shear

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
)

func rivals(d observable.Data) (list []observable.Rival) {
	options := d.Observable.Setup.Options
	if d.Observable.Setup.AdS != minAdS {
		return nil
	}
	if options["layers"] == 0 {
		list = append(list, observable.Rival{
			Name: fmt.Sprint(PaperLayers, " layers"), Odds: observable.ChoiceOdds,
			Change: observable.Assume(func(s *observable.Setup) {
				s.Options["layers"], s.Options["cutoffs"] = PaperLayers, 0
			}),
			Advice: observable.Say(fmt.Sprint("the data seem to come from a layered network: give --layers ", PaperLayers)),
		})
	}
	if _, cut := options["uv"]; cut {
		list = append(list, observable.Rival{
			Name: "the continuous flow", Odds: observable.ChoiceOdds,
			Change: observable.Assume(func(s *observable.Setup) {
				maps.DeleteFunc(s.Options, func(name string, _ float64) bool { return name != ContactName })
			}),
			Advice: observable.Say("the data seem to come from the continuous flow: fit them without layers or cutoffs"),
		})
	}
	if options[ContactName] == 0 && d.Columns[1].Values != nil {
		list = append(list, observable.Rival{
			Name: "a contact term", Odds: observable.SlipOdds,
			Change: observable.Assume(func(s *observable.Setup) { s.Options[ContactName] = 1 }),
			Advice: observable.Say("η seems to have a contact term -iωM with M = %.6g: give --contact to learn it", ContactName),
		})
	}
	return append(list, axion)
}

// axion is the account of a named black hole with another equation. Its Re η is also
// that of an ordinary metric in another unit and with another normalisation.
var axion = observable.Rival{
	Name: "a graviton mass", Odds: observable.SlipOdds,
	Advice: observable.Say("the data seem to come from the black hole axion:alpha2=%.4g: "+massive, "alpha2"),
	Change: func(o *observable.Observable) (*observable.Observable, error) {
		tied := &observable.Observable{
			Name: o.Name, Inputs: o.Inputs, Outputs: slices.Clone(o.Outputs), Analytic: true, Steady: true,
			Numbers: []holo.Scalar{{Name: "alpha2", Value: 1, Scale: 2}}, Bind: bindAxion,
		}
		tied.Outputs[0].RealPart = true
		return tied, nil
	},
}

// bindAxion predicts Re η from α² alone, which gives both G = 1 - α²/2 and μ = α².
func bindAxion(m *holo.Model, omega []float64, tol float64) (observable.Predictor, error) {
	predict, err := observable.Solved(func(*holo.Model) (holo.Flow, error) {
		flow := spectral.RealViscosity(metricfn.Axion(1), metricfn.Constant(1), 2)
		flow.ODE.AbsTols, flow.ODE.MaxSteps = nil, 5000
		return flow, nil
	})(m, omega, tol)
	return func(ctx context.Context, dst, byAlpha, _, p, omega []float64) error {
		both := slices.Concat(byAlpha, byAlpha)
		err := predict(ctx, dst, both, nil, []float64{1 - p[0]/2, p[0]}, omega)
		for i := range byAlpha {
			byAlpha[i] = both[2*i+1] - both[2*i]/2
		}
		return err
	}, err
}
