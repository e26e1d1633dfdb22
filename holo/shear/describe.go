package shear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/internal/spectral"
	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// The names in a fitted [holo.Model].
const (
	MetricName        = observable.MetricName
	NormalisationName = "normalisation"
	ContactName       = "contact"
)

const minAdS, maxAdS = 4, 7

const massive = "its graviton has a mass, so use graviton in place of shear"

// freeLayers is the most layers whose weights the spline can follow exactly.
const freeLayers = 16

// Observable describes the shear viscosity. Its options are "layers", "cutoffs",
// "uv", "ir" and "contact", as in the command.
var Observable = spectral.Describe(observable.Observable{
	Name: "shear", Title: "Shear viscosity",
	Outputs: []observable.Output{{Symbol: "η", Aliases: []string{"eta", "viscosity"}, Complex: true}},
	Options: []observable.Option{
		{Name: "layers", Kind: observable.Count, Help: "use the layered network: `N` Euler steps between the cutoffs"},
		{Name: "cutoffs", Kind: observable.Switch, Help: "run the continuous flow between the cutoffs, not from horizon to boundary"},
		{Name: "uv", Help: fmt.Sprintf("put the cutoff near the boundary at `Z` (default %v)", PaperUV)},
		{Name: "ir", Help: fmt.Sprintf("put the cutoff near the horizon at `Z` (default %v)", PaperIR)},
		{Name: ContactName, Kind: observable.Unknown, Help: "learn the contact term -iωM"},
	},
	Foreign:       map[string]string{"axion": massive, "graviton": massive},
	Normalisation: NormalisationName, MaxAdS: maxAdS,
	Adapt: adapt, Vet: checkLayers, Rivals: rivals, Findings: findings,
}, nil)

// FlowSettings returns the flow that the options of [Observable] choose, or the
// Settings of a fitted model.
func FlowSettings(options map[string]float64) (*Settings, error) {
	s := &Settings{Layers: int(min(max(options["layers"], -1), metricfn.MaxLayers+1))}
	uv, hasUV := options["uv"]
	ir, hasIR := options["ir"]
	if !hasUV {
		uv = PaperUV
	}
	if !hasIR {
		ir = PaperIR
	}
	switch {
	case options["cutoffs"] != 0 && s.Layers != 0:
		return nil, errors.New("shear: the flow is either layered or continuous between the cutoffs, so choose one")
	case uv == 0 && ir == 0: // which Settings would take for no choice
		return nil, errors.New("shear: the cutoffs are out of order; they need 0 ≤ UV < IR ≤ 1")
	case options["cutoffs"] != 0 || hasUV || hasIR:
		s.Cutoffs = Cutoffs{uv, ir}
	}
	return s, nil
}

func adapt(o *observable.Observable) error {
	if o.Setup.AdS != minAdS {
		return adaptDimension(o)
	}
	form, err := FlowSettings(o.Setup.Options)
	if err != nil {
		return err
	}
	full, err := form.resolve(nil)
	if err != nil {
		return err
	}
	contact := o.Setup.Options[ContactName] != 0
	o.Equation = "η′ = −(iω/f)[(zη − iω)² − (1 − f)/z²], " + full.describe()
	if *form != (Settings{}) { // a model keeps the cutoffs, whatever their defaults become
		o.Setup.Options = maps.Clone(o.Setup.Options)
		o.Setup.Options["uv"], o.Setup.Options["ir"] = full.Cutoffs.UV, full.Cutoffs.IR
	}
	if full.Layers > 0 {
		// N terms could give any weights, but only by swinging wildly between the nodes.
		f, curve := o.Functions[0], o.Curves[0]
		f.MaxSize, f.Nodes = 3*full.Layers/2, full.grid().Points()[1:]
		curve.Points, curve.Weights = f.Nodes, true
		o.Functions, o.Curves, o.Exact = []holo.Function{f}, []observable.Curve{curve}, full.Layers <= freeLayers
	}
	if contact {
		o.Numbers, o.Equation = []holo.Scalar{{Name: ContactName}}, o.Equation+", with a contact term"
	}
	spectral.Follow(o, func(m *holo.Model) (holo.Flow, error) {
		if _, weights := m.Functions[MetricName].(*metricfn.Layers); weights && form.Layers == 0 && *form != (Settings{}) {
			return holo.Flow{}, errors.New("the metric is a set of layer weights, which has no continuous flow")
		}
		flow, err := NewFlow(m.Functions[MetricName], form)
		if err != nil {
			return holo.Flow{}, err
		}
		if contact {
			flow.System = withContact(flow.System)
		}
		return holo.Flow(*flow), nil
	})
	return nil
}

// adaptDimension is adapt beyond AdS4, where Im η depends on a scheme.
func adaptDimension(o *observable.Observable) error {
	ads := o.Setup.AdS
	if len(o.Setup.Options) > 0 {
		return fmt.Errorf("shear: layers, cutoffs and the contact term belong to AdS4, not AdS%d", ads)
	}
	o.Equation = fmt.Sprintf("z^%[1]d (f φ′/z^%[1]d)′ + ω²φ/f = 0, with Re η = |φ(1)/φ(0)|²", ads-2)
	o.Functions, o.Outputs = []holo.Function{spectral.UnknownMetric(ads)}, slices.Clone(o.Outputs)
	o.Outputs[0].RealPart = true
	spectral.Follow(o, func(m *holo.Model) (holo.Flow, error) {
		f, err := spectral.BlackHole(m)
		if err != nil {
			return holo.Flow{}, err
		}
		return spectral.RealViscosity(f, nil, ads-2), nil
	})
	return nil
}

func (s *Settings) describe() string {
	switch {
	case s.Layers > 0:
		return fmt.Sprintf("as %d layers from z = %v to %v", s.Layers, s.Cutoffs.IR, s.Cutoffs.UV)
	case s.Cutoffs != Cutoffs{0, 1}:
		return fmt.Sprintf("continuous from z = %v to %v", s.Cutoffs.IR, s.Cutoffs.UV)
	}
	return "continuous from horizon to boundary"
}

// withContact returns the system that gives η - iωM, with M its last parameter.
func withContact(plain sym.System) sym.System {
	n, sys := plain.Params, plain
	sys.Params++
	sys.Start = func(y []sym.Real, z sym.Real, p, x []sym.Real) { plain.Start(y, z, p[:n], x) }
	sys.Slope = func(slope []sym.Real, z sym.Real, y, p, x []sym.Real) { plain.Slope(slope, z, y, p[:n], x) }
	sys.Output = func(_ sym.Real, y, p, x []sym.Real) []sym.Real { return []sym.Real{y[0], y[1].Sub(x[0].Mul(p[n]))} }
	return sys
}

func checkLayers(d *observable.Data) error {
	if n := int(d.Observable.Setup.Options["layers"]); n > maxFitLayers {
		return fmt.Errorf("a fit takes at most %d layers, not %d; the continuous flow is their limit", maxFitLayers, n)
	}
	return nil
}

func findings(_ context.Context, r *observable.Result) (list []observable.Finding, err error) {
	if r.Verdict != "" || r.Bare {
		return nil, nil
	}
	p, err := predict(r.Sets[0].Observable, r.Model)
	if err != nil {
		return nil, err
	}
	inData, differ := cmp.Or(p.InDataUnits, p), p.InDataUnits != nil
	if observable.Dimension(r.Model) == minAdS {
		list = observable.Both("relaxation_time", "relaxation time", p.RelaxationTime, inData.RelaxationTime, differ)
	}
	for k, mode := range p.Modes {
		line := observable.Finding{Label: fmt.Sprint("quasinormal mode ", k+1), Text: mode.String()}
		if differ {
			line.Text += fmt.Sprintf(" in the horizon's unit; %v in the data's", inData.Modes[k])
		}
		list = append(list, line)
	}
	list = append(list, observable.Finding{Key: "quasinormal_modes", Value: p.Modes})
	if differ {
		list = append(list, observable.Finding{Key: "quasinormal_modes" + observable.InDataUnits, Value: inData.Modes})
	}
	name, nearest := p.Nearest.Name, map[string]any{"name": p.Nearest.Name, "distance": p.Nearest.Distance}
	if p.Nearest.Param != "" {
		name, nearest[p.Nearest.Param] = fmt.Sprintf("%s, %s = %v", name, p.Nearest.Param, p.Parameter), p.Parameter
	}
	text := fmt.Sprintf("%s (f differs by %.2g rms)", name, p.Nearest.Distance)
	return append(list, observable.Finding{Label: "nearest black hole", Text: text, Key: "nearest", Value: nearest}), nil
}
