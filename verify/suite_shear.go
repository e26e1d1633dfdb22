package verify

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
)

func (r *Report) shear(ctx context.Context) error {
	return cmp.Or(r.shearClosedForms(ctx), r.shearModes(), r.shearDerivatives(ctx), r.shearLayers(ctx))
}

func (r *Report) shearClosedForms(ctx context.Context) error {
	const nodes, small, large = 100, 1e-6, 20
	omega, weights := make([]float64, nodes), make([]float64, nodes)
	quad.Legendre{}.FixedLocations(omega, weights, 0, large)
	eta, err := shear.Solve(ctx, metricfn.Schwarzschild(), append(omega, small, large), nil)
	if err != nil {
		return err
	}
	tau := 1 - math.Log(3)/2 + math.Pi/(6*math.Sqrt(3))
	r.check("shear", math.Abs(imag(eta[nodes])/small-tau), 1e-10, "Schwarzschild: Im η/ω → 1 − ln(3)/2 + π/(6√3)")
	sum := (real(eta[nodes+1]) - large*large) * large / 3 // the tail, which falls as ω⁻⁴
	for i, w := range omega {
		sum += weights[i] * (real(eta[i]) - w*w)
	}
	r.check("shear", math.Abs(2/math.Pi*sum-0.75), 1e-8, "Schwarzschild: (2/π) ∫ (Re η − ω²) dω = 3/4")

	if eta, err = shear.Solve(ctx, metricfn.EMD(5), []float64{0, 2, -2}, nil); err != nil {
		return err
	}
	r.check("shear", cmplx.Abs(eta[0]-1), 1e-12, "EMD Q = 5: η(0) = 1")
	r.check("shear", cmplx.Abs(eta[1]-cmplx.Conj(eta[2])), 1e-12, "EMD Q = 5: η(−ω) = η(ω)*")
	return nil
}

func (r *Report) shearModes() error {
	for _, c := range []struct {
		name   string
		metric metricfn.Blackening
		poles  []complex128
	}{
		{"Schwarzschild", metricfn.Schwarzschild(), []complex128{
			1.8494213136 - 2.6638526612i, 3.16125703 - 4.91641788i, 4.46434815 - 7.16754119i,
		}},
		{"RN q = 1", metricfn.ReissnerNordstrom(1), []complex128{1.54185392 - 2.89289404i}},
	} {
		modes, err := shear.Modes(c.metric, 2*len(c.poles))
		if err != nil {
			return err
		}
		limit := 1e-7
		for _, pole := range c.poles {
			miss := math.Inf(1)
			for _, m := range modes {
				miss = min(miss, cmplx.Abs(m.Omega-pole))
			}
			r.check("shear", miss, limit, "%s: quasinormal mode %.3f − %.3fi", c.name, real(pole), -imag(pole))
			limit = 1e-4 // overtones are far more sensitive
		}
	}
	return nil
}

func (r *Report) shearDerivatives(ctx context.Context) error {
	g, err := metricfn.NewSpline(3, []float64{0, 0.4, 1}, []float64{1, 0.6, 1.3, 0.9, 0.5})
	if err != nil {
		return err
	}
	flow, err := shear.NewFlow(metricfn.Blackening{G: g}, nil)
	if err != nil {
		return err
	}
	return r.derivatives(ctx, "shear", family{flow.System, flow.From, flow.To, flow.ODE, g.Params(), []float64{0.5, 3}})
}

func (r *Report) shearLayers(ctx context.Context) error {
	// The errors of the paper's network at ω = 1, known to three decimals.
	for _, c := range []struct {
		name          string
		metric        metricfn.Blackening
		total, cutoff float64
	}{
		{"Schwarzschild", metricfn.Schwarzschild(), 0.050, 0.006},
		{"RN q = 2", metricfn.ReissnerNordstrom(2), 0.134, 0.013},
	} {
		solve := func(ctx context.Context, s shear.Settings) ([]float64, error) {
			eta, err := shear.Solve(ctx, c.metric, []float64{1}, &s)
			return ode.AsReal(eta), err
		}
		exact, errExact := solve(ctx, shear.Settings{})
		cut, errCut := solve(ctx, shear.Settings{Cutoffs: shear.Cutoffs{UV: shear.PaperUV, IR: shear.PaperIR}})
		if err := cmp.Or(errExact, errCut); err != nil {
			return err
		}
		e, err := r.layers(ctx, "shear", c.name, Flow{
			Layers:  func(ctx context.Context, n int) ([]float64, error) { return solve(ctx, shear.Settings{Layers: n}) },
			Cutoffs: cut,
			Exact:   exact,
		}, shear.PaperLayers)
		if err != nil {
			return err
		}
		r.check("shear", math.Abs(e.Total-c.total), 5e-4, "%s: ten layers miss η(1) by %.1f%%", c.name, 100*c.total)
		r.check("shear", math.Abs(e.Cutoff-c.cutoff), 5e-4, "%s: the cutoffs alone by %.1f%%", c.name, 100*c.cutoff)
	}
	return nil
}
