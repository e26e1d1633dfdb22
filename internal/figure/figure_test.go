package figure

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func render(t *testing.T, p Panel, format string) []byte {
	t.Helper()
	b, err := Figure{Panels: []Panel{p}}.Render(format)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestPointIsDrawnInItsPlace(t *testing.T) {
	// centre returns the mean position of the red pixels.
	centre := func(x, y float64) (cx, cy float64) {
		img, err := png.Decode(bytes.NewReader(render(t, Panel{
			X: Axis{Min: 0, Max: 10}, Y: Axis{Min: 1, Max: 1e4, Log: true},
			Series: []Series{{Style: Points, Color: Red, X: []float64{x}, Y: []float64{y}}},
		}, "png")))
		if err != nil {
			t.Fatal(err)
		}
		n := 0.0
		for i := range img.Bounds().Dx() {
			for j := range img.Bounds().Dy() {
				if r, _, b, _ := img.At(i, j).RGBA(); r > 0xc000 && b < 0x4000 {
					cx, cy, n = cx+float64(i), cy+float64(j), n+1
				}
			}
		}
		return cx / n, cy / n
	}
	x0, y0 := centre(1, 10)
	x1, y1 := centre(5, 100)
	x2, y2 := centre(9, 1000)
	if !(x0 < x2 && y0 > y2 && math.Abs(x0+x2-2*x1) < 2 && math.Abs(y0+y2-2*y1) < 2) {
		t.Errorf("not evenly spaced up and to the right: (%g, %g) (%g, %g) (%g, %g)", x0, y0, x1, y1, x2, y2)
	}
}

func TestAwkwardValues(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, v := range [][]float64{
		nil, {0}, {1}, {nan, nan}, {-1, 0, 1, nan, inf, 2}, {1, 1 + 3e-16}, {1, 1 + 1e-12},
		{-math.MaxFloat64, math.MaxFloat64}, {-1e300, 1e300}, {5e-324, 1e-320}, {1e-300, 1e300}, {1e300}, {1e-300},
	} {
		for _, log := range []bool{false, true} {
			p := Panel{X: Axis{Log: log}, Y: Axis{Log: log}}
			for style := Line; style <= Bars; style++ {
				p.Series = append(p.Series, Series{Style: style, Label: "s", Color: -1, X: v, Y: v, High: v, Errors: v})
			}
			for _, tick := range newScale(p.X, [][]float64{v}).ticks() {
				if strings.Contains(tick.Label, "Inf") || strings.Contains(tick.Label, "NaN") {
					t.Errorf("%v, log %v: a tick is labelled %s", v, log, tick.Label)
				}
			}
			if svg := string(render(t, p, "svg")); strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
				t.Errorf("%v, log %v: the figure has a coordinate that is not finite", v, log)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	svg := render(t, Panel{Title: "</svg><script>$\\frac{&\x01\xff\n%s"}, "svg")
	if err := xml.Unmarshal(svg, new(struct{})); err != nil || bytes.Contains(svg, []byte("script")) {
		t.Errorf("the title became markup: %v", err)
	}
}

func TestGreekHasGlyphs(t *testing.T) {
	missing := render(t, Panel{Title: "\u4e2d"}, "svg")
	for _, r := range "ηωφπχσ⁰⁹⁻" {
		if bytes.Equal(render(t, Panel{Title: string(r)}, "svg"), missing) {
			t.Errorf("%c is drawn as a missing glyph", r)
		}
	}
	if pdf := render(t, Panel{Title: "η(ω)", Series: []Series{{Label: "χ²"}}}, "pdf"); !bytes.HasPrefix(pdf, []byte("%PDF")) || bytes.Contains(pdf, []byte("/BaseFont")) {
		t.Error("want a PDF that depends on no font's encoding")
	}
}

func TestThinningKeepsOutliers(t *testing.T) {
	const n, outlier = 200_000, 123_457
	rng := rand.New(rand.NewPCG(1, 2))
	pts := make([]point, n)
	for i := range pts {
		pts[i] = point{float64(i) / n, 0.4 * rng.Float64()}
	}
	pts[outlier].y = 0.9
	at := func(i int) point { return pts[i] }
	var scattered []point
	for _, i := range scatter(n, at) {
		scattered = append(scattered, pts[i])
	}
	for name, kept := range map[string][]point{"scatter": scattered, "trace": slices.Concat(trace(n, at)...)} {
		if len(kept) > 5000 || !slices.Contains(kept, pts[outlier]) {
			t.Errorf("%s kept %d points, outlier %v", name, len(kept), slices.Contains(kept, pts[outlier]))
		}
	}
}

func TestTickLabels(t *testing.T) {
	for _, c := range []struct {
		axis Axis
		want string
	}{
		{Axis{Min: 0, Max: 1}, "0 0.2 0.4 0.6 0.8 1.0"},
		{Axis{Min: -2e-12, Max: 2e-12}, "−2×10⁻¹² −1×10⁻¹² 0 1×10⁻¹² 2×10⁻¹²"},
		{Axis{Min: -1e-3, Max: 1.1e-3}, "−0.0010 −0.0005 0 0.0005 0.0010 0.0015"},
		{Axis{Min: 1e-3, Max: 1, Log: true}, "10⁻³ 10⁻² 10⁻¹ 10⁰"},
	} {
		var got []string
		for _, tick := range newScale(c.axis, nil).ticks() {
			if !tick.IsMinor() {
				got = append(got, tick.Label)
			}
		}
		if diff := cmp.Diff(strings.Fields(c.want), got); diff != "" {
			t.Errorf("%+v: %s", c.axis, diff)
		}
	}
}

func TestErrors(t *testing.T) {
	if _, err := (Figure{Panels: []Panel{{}}}).Render("gif"); err == nil {
		t.Error("no error for an unknown format")
	}
	if _, err := (Figure{Panels: []Panel{{Series: []Series{{X: []float64{1}}}}}}).Render("svg"); err == nil {
		t.Error("no error for columns of different lengths")
	}
}

func TestErrorBarsSpanTheErrors(t *testing.T) {
	unit := newScale(Axis{Min: 0, Max: 1}, nil)
	s := Series{Style: Points, X: []float64{0.25, 0.5}, Y: []float64{0.5, 0.5}, Errors: []float64{0.125, 0}}
	if diff := cmp.Diff([][]point{{{0.25, 0.375}, {0.25, 0.625}}}, newShape(s, unit, unit).bars, cmp.AllowUnexported(point{})); diff != "" {
		t.Error(diff)
	}
}
