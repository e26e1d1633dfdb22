package plot

import (
	"context"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/observable"
)

// wave is y = sin(kx), whose rows are (k, x).
var wave = &observable.Observable{
	Name: "wave", Inputs: []observable.Input{{Name: "k"}, {Name: "x"}}, Outputs: []observable.Output{{Name: "y"}},
	Forward: func(_ context.Context, _ *holo.Model, rows []float64) (y []float64, _ error) {
		for i := 0; i < len(rows); i += 2 {
			y = append(y, math.Sin(rows[i]*rows[i+1]))
		}
		return y, nil
	},
}

func parts(t *testing.T, d observable.Data, fitted, noise []float64) []part {
	t.Helper()
	report := holo.Report{Fitted: [][]float64{fitted}, Errors: [][]float64{noise}}
	panels := newSet(&observable.Result{Result: &holo.Result{Model: &holo.Model{}, Data: []holo.Report{report}}, Sets: []observable.Data{d}}, 0).panels(t.Context())
	if len(panels) != 1 || panels[0].XLabel != "x" {
		t.Fatalf("got %+v", panels)
	}
	return panels[0].Parts
}

func TestEachGroupHasASmoothCurve(t *testing.T) {
	y, errs := []float64{1, 2, 3, 4, 5}, []float64{6, 7, 8, 9, 10}
	got := parts(t, wave.NewData([]float64{1, 0.5, 2, 0.5, 1, 3, 2, 4, 1, 1}, holo.Column{Values: y, Errors: errs}), y, errs)
	want := []part{
		{Label: "k = 1", X: []float64{0.5, 3, 1}, Y: []float64{1, 3, 5}, Errors: []float64{6, 8, 10}},
		{Label: "k = 2", Color: 1, X: []float64{0.5, 4}, Y: []float64{2, 4}, Errors: []float64{7, 9}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(part{}, "Fitted", "Noise", "CurveX", "CurveY")); diff != "" {
		t.Fatal(diff)
	}
	for k, p := range got {
		if len(p.CurveX) < smoothPoints {
			t.Errorf("%s: a curve of %d points", p.Label, len(p.CurveX))
		}
		for i, x := range p.CurveX {
			if p.CurveY[i] != math.Sin(float64(k+1)*x) {
				t.Fatalf("%s: the curve is %v at %v", p.Label, p.CurveY[i], x)
			}
		}
	}
}

func TestSamplesAreShownByTheirMeans(t *testing.T) {
	d := wave.NewData([]float64{1, 1, 1, 2, 1, 1, 1, 2}, holo.Column{Values: []float64{1, 2, 3, 6}})
	d.Sampling = holo.Jackknife
	noise := []float64{1, 2, 1, 2}
	p := parts(t, d, noise, noise)[0]
	if diff := cmp.Diff([][]float64{{2, 4, 2, 4}, noise, nil}, [][]float64{p.Y, p.Errors, p.CurveX}); diff != "" {
		t.Error(diff)
	}
}

func TestFitFigure(t *testing.T) {
	x := []float64{1, 0}
	f := function{Curve: observable.Curve{Points: x}, y: []float64{3, 5}, low: []float64{2, 3}, high: []float64{4, 8}}
	compared := f
	compared.reference = []float64{1, 1}
	p := part{X: x, Y: []float64{2, 1}, Errors: []float64{1, 1}, Fitted: []float64{1, 2}, Noise: []float64{0.5, 2}}
	fig := arrange("", []stack{{f.panel(""), f.difference()}, {compared.panel(""), compared.difference()}, measured{Parts: []part{p}}.stack()})
	var got [][][]float64
	for _, p := range fig.Panels {
		var ys [][]float64
		for _, s := range p.Series {
			ys = append(ys, append(s.Y[:2:2], s.High...))
		}
		got = append(got, ys)
	}
	want := [][][]float64{
		{{2, 3, 4, 8}, {3, 5}}, {{2, 3, 4, 8}, {3, 5}, {1, 1}}, {{2, 1}, {2, 1}},
		{{-1, -2, 1, 3}, {0, 0}}, {{1, 2, 3, 7}, {2, 4}}, {{2, -0.5}},
	}
	if diff := cmp.Diff(want, got); diff != "" || fig.Columns != 3 {
		t.Errorf("%d columns: %s", fig.Columns, diff)
	}
}

func TestOpenBandDoesNotFlattenTheRest(t *testing.T) {
	f := function{Curve: observable.Curve{Points: []float64{0, 1, 2, 3}}, y: []float64{-1, -10, -100, -1000}, low: []float64{-2, -20, -200, -1e9}, high: []float64{0, 0, 0, 0}}
	if y := f.panel("").Y; !(-3000 < y.Min && y.Min < -1000 && y.Max > 0) {
		t.Errorf("the function is shown from %v to %v", y.Min, y.Max)
	}
	p := f.difference()
	if band := p.Series[0]; !cmp.Equal(band.Y, []float64{-1, -1, -1, -1}) || band.High[2] != 1 || p.Y.Max > 10 {
		t.Errorf("the relative band is %v to %v, shown up to %v", band.Y, band.High, p.Y.Max)
	}
}
