package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// contents is all that lies within a panel's axes.
type contents []shape

// Plot implements plot.Plotter.
func (all contents) Plot(c draw.Canvas, p *plot.Plot) {
	legend := plot.NewLegend()
	restyle(&legend.TextStyle, 8.5)
	legend.ThumbnailWidth, legend.Padding, legend.YPosition = vg.Points(14), vg.Points(2), -0.5
	for _, s := range all {
		shape{Series: Series{Style: guide, Color: s.Color}}.draw(c, s.bars)
		s.draw(c, s.paths)
		if s.Label != "" {
			legend.Add(shortened(s.Label), s)
		}
	}
	c.StrokeLines(p.X.Tick.LineStyle, []vg.Point{c.Min, {X: c.Min.X, Y: c.Max.Y}, c.Max, {X: c.Max.X, Y: c.Min.Y}, c.Min})
	all.drawLegend(c, legend)
}

// drawLegend puts the legend where it hides the least, on a pale ground.
func (all contents) drawLegend(c draw.Canvas, legend plot.Legend) {
	const pad = 3 // points
	size := legend.Rectangle(c).Size()
	if size.X == 0 {
		return
	}
	size = size.Add(vg.Point{X: 2 * pad, Y: 2 * pad})
	w, h := float64(size.X/c.Size().X), float64(size.Y/c.Size().Y)
	var best point
	least := math.MaxInt
	for _, place := range []point{{1, 1}, {0, 1}, {0, 0}, {1, 0}, {0.5, 1}, {0.5, 0}, {1, 0.5}, {0, 0.5}} {
		corner := point{0.01 + place.x*max(0, 0.98-w), 0.01 + place.y*max(0, 0.98-h)}
		if n := all.count(corner, w, h); n < least {
			best, least = corner, n
		}
	}
	c.Min = vg.Point{X: c.X(best.x), Y: c.Y(best.y)}
	c.Max = c.Min.Add(size)
	c.SetColor(color.NRGBA{255, 255, 255, 200})
	c.Fill(c.Path())
	legend.Left, legend.Top = true, true
	legend.Draw(draw.Crop(c, pad, -pad, 0, -1))
}

// count measures how much is drawn in the w by h box above and right of corner.
func (all contents) count(corner point, w, h float64) (n int) {
	for _, s := range all {
		for _, path := range slices.Concat(s.paths, s.bars) {
			for i, p := range path {
				from, parts := p, 1.0
				if (s.Style != Points || len(path) == 2) && i > 0 {
					from = path[i-1]
					parts = min(100, math.Ceil(50*math.Hypot(p.x-from.x, p.y-from.y)))
				}
				for j := range int(parts) {
					t := float64(j) / parts
					if (point{(p.x + t*(from.x-p.x) - corner.x) / w, (p.y + t*(from.y-p.y) - corner.y) / h}).inside() {
						n++
					}
				}
			}
		}
	}
	return n
}
