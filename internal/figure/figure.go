// Package figure draws panels of lines, points, bands and bars, on gonum/plot.
//
// All text is shown as it is, with no markup; Unicode superscripts such as
// those of 10⁻⁹ work in every format. Values that cannot be shown (NaN,
// infinities, and anything not positive on a log axis) are left out. Long
// series are thinned to what the eye can tell apart.
package figure

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"io"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Formats lists the file formats, by their extensions.
var Formats = []string{"png", "svg", "pdf"}

// A Figure is a grid of panels, filled row by row.
type Figure struct {
	Name    string // of its file, less the extension
	Title   string
	Columns int     // zero means one row
	Panels  []Panel // one with no series and no title is left blank
}

// A Panel is a pair of axes and what is drawn on them.
type Panel struct {
	Title  string
	X, Y   Axis
	Series []Series  // later ones lie on top
	Levels []float64 // values of Y that a faint line marks
}

// An Axis is fitted to the data unless Min < Max.
type Axis struct {
	Label    string
	Log      bool
	Min, Max float64
}

// A Style is a way to draw a series.
type Style int

// The styles.
const (
	Line   Style = iota // through the points in their order
	Dashed              // a dashed Line
	Points              // a marker at each point
	Band                // shaded from Y to High
	Bars                // from zero, or the foot of a log axis, to Y

	guide // a thin Line
)

// A Series is one curve or set of points.
type Series struct {
	Style  Style
	Label  string // for the legend; empty means no entry
	Color  Color
	X, Y   []float64
	High   []float64 // the upper edge of a Band
	Width  float64   // of each of the Bars
	Errors []float64 // if not nil, the half-lengths of the error bars of Points
}

// A panel has the width of a journal's column, so it prints at its own size.
const (
	panelWidth  = 86 * vg.Millimeter
	panelHeight = 68 * vg.Millimeter
	margin      = 2 * vg.Millimeter
	dotsPerInch = 200
)

// Render returns the figure as a file in one of the Formats.
func (f Figure) Render(format string) ([]byte, error) {
	if len(f.Panels) == 0 {
		return nil, errors.New("figure: no panels")
	}
	tiles := draw.Tiles{
		Cols: f.Columns, PadX: 2 * margin, PadY: 2 * margin,
		PadLeft: margin, PadRight: margin, PadTop: margin, PadBottom: margin,
	}
	if tiles.Cols <= 0 {
		tiles.Cols = len(f.Panels)
	}
	tiles.Rows = (len(f.Panels) + tiles.Cols - 1) / tiles.Cols

	grid := make([][]*plot.Plot, tiles.Rows)
	for row := range grid {
		grid[row] = make([]*plot.Plot, tiles.Cols)
	}
	for i, panel := range f.Panels {
		p, err := panel.plot()
		if err != nil {
			return nil, fmt.Errorf("figure: panel %d: %w", i+1, err)
		}
		if panel.Series != nil || panel.Title != "" {
			grid[i/tiles.Cols][i%tiles.Cols] = p
		}
	}

	title := plot.New().Title.TextStyle
	restyle(&title, 11)
	if room := panelWidth*vg.Length(tiles.Cols) - 2*margin; title.Width(f.Title) > room {
		title.Font.Size *= room / title.Width(f.Title)
	}
	if f.Title != "" {
		tiles.PadTop += margin + title.Height(f.Title)
	}
	canvas, file, err := newCanvas(format, panelWidth*vg.Length(tiles.Cols), panelHeight*vg.Length(tiles.Rows)+tiles.PadTop-margin)
	if err != nil {
		return nil, err
	}
	page := draw.New(canvas)
	page.FillText(title, vg.Point{X: page.Center().X, Y: page.Max.Y - margin}, f.Title)
	for row, cells := range plot.Align(grid, tiles, page) {
		for col, cell := range cells {
			if p := grid[row][col]; p != nil {
				p.Draw(cell)
			}
		}
	}
	var b bytes.Buffer
	_, err = file.WriteTo(&b)
	return b.Bytes(), err
}

func newCanvas(format string, w, h vg.Length) (vg.CanvasSizer, io.WriterTo, error) {
	switch format {
	case "png":
		c := vgimg.NewWith(vgimg.UseWH(w, h), vgimg.UseDPI(dotsPerInch))
		return c, vgimg.PngCanvas{Canvas: c}, nil
	case "svg":
		c := vgsvg.New(w, h)
		return outlined{c}, c, nil
	case "pdf":
		c := vgpdf.New(w, h)
		return outlined{straightAlpha{c}}, c, nil
	}
	return nil, nil, fmt.Errorf("figure: unknown format %q", format)
}

// straightAlpha makes up for the PDF canvas, which takes premultiplied
// colours for straight ones and so turns what is translucent grey.
type straightAlpha struct{ vg.CanvasSizer }

func (c straightAlpha) SetColor(clr color.Color) {
	if straight, ok := clr.(color.NRGBA); ok {
		clr = color.RGBA(straight)
	}
	c.CanvasSizer.SetColor(clr)
}

// plot lays the panel out on the unit square, so that gonum/plot, which
// panics on an empty range or a log of zero, never sees the data's own.
func (panel Panel) plot() (*plot.Plot, error) {
	xs, ys := [][]float64{}, [][]float64{panel.Levels}
	for _, s := range panel.Series {
		if len(s.Y) != len(s.X) || s.Style == Band && len(s.High) != len(s.X) || s.Errors != nil && len(s.Errors) != len(s.X) {
			return nil, fmt.Errorf("series %q has columns of different lengths", s.Label)
		}
		xs, ys = append(xs, s.X), append(ys, s.Y, s.High)
		if s.Errors != nil {
			ys = append(ys, s.barRange())
		}
		if s.Style == Bars {
			low, high := Extent(s.X)
			xs, ys = append(xs, []float64{low - s.Width/2, high + s.Width/2}), append(ys, []float64{0})
		}
	}
	x, y := newScale(panel.X, xs), newScale(panel.Y, ys)

	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.Padding = panel.Title, vg.Points(3)
	restyle(&p.Title.TextStyle, 10)
	x.configure(&p.X)
	y.configure(&p.Y)
	var c contents
	for _, level := range panel.Levels {
		c = append(c, shape{Series: Series{Style: guide, Color: Grey}, paths: [][]point{{{0, y.at(level)}, {1, y.at(level)}}}})
	}
	for _, s := range panel.Series {
		c = append(c, newShape(s, x, y))
	}
	p.Add(c)
	return p, nil
}
