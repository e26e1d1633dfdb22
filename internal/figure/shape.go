package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/thin"
)

// A Color is a place in the palette, which repeats. Each has its own marker,
// so that points stay distinct in grey.
type Color int

// The colours of Okabe and Ito, which colour-blind readers can tell apart.
const (
	Blue Color = iota
	Red
	Green
	Orange
	Purple
	Sky
	Black
	Grey
)

var (
	palette = []color.NRGBA{
		{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {230, 159, 0, 255},
		{204, 121, 167, 255}, {86, 180, 233, 255}, {0, 0, 0, 255}, {128, 128, 128, 255},
	}
	markers = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}}
)

// A point lies on the unit square of a panel, or beyond it.
type point struct{ x, y float64 }

func (p point) inside() bool { return 0 <= p.x && p.x <= 1 && 0 <= p.y && p.y <= 1 }

// A shape is a series that is ready to draw.
type shape struct {
	Series
	paths [][]point // lines, polygons, or one list of markers
	bars  [][]point // of errors
}

func newShape(s Series, x, y scale) shape {
	sh := shape{Series: s}
	at := func(i int) point { return point{x.at(s.X[i]), y.at(s.Y[i])} }
	// A band or bar that reaches zero runs off the foot of a log axis.
	edge := func(v float64) float64 {
		if y.Log && v <= 0 {
			return -1
		}
		return y.at(v)
	}
	switch s.Style {
	case Points:
		kept := scatter(len(s.X), at)
		sh.paths = [][]point{make([]point, len(kept))}
		for k, i := range kept {
			sh.paths[0][k] = at(i)
		}
		for _, i := range thin.Evenly(kept, mostBars) {
			if s.Errors != nil && s.Errors[i] > 0 {
				low, high := edge(s.Y[i]-s.Errors[i]), edge(s.Y[i]+s.Errors[i])
				sh.bars = append(sh.bars, trace(2, func(end int) point { return point{at(i).x, [2]float64{low, high}[end]} })...)
			}
		}
	case Band:
		side := func(values []float64) [][]point {
			return trace(len(s.X), func(i int) point {
				gap := 0 * edge(s.Y[i]) * edge(s.High[i]) // both sides break together
				return point{x.at(s.X[i]), edge(values[i]) + gap}
			})
		}
		sh.paths = side(s.Y)
		for i, high := range side(s.High) {
			slices.Reverse(high)
			sh.paths[i] = append(sh.paths[i], high...)
		}
	case Bars:
		for i := range s.X {
			left, right, foot, top := x.at(s.X[i]-s.Width/2), x.at(s.X[i]+s.Width/2), edge(0), at(i).y
			if !math.IsNaN(left + right + top) {
				sh.paths = append(sh.paths, []point{{left, foot}, {left, top}, {right, top}, {right, foot}})
			}
		}
	default:
		sh.paths = trace(len(s.X), at)
	}
	return sh
}

// mostBars is the number of error bars that can be told apart in a panel.
const mostBars = 300

// barRange returns the ends of the error bars that reach furthest. An error
// far above the spread of the values marks a row to disregard, and is cut off.
func (s Series) barRange() []float64 {
	low, high := Extent(s.Y)
	reach := max(high-low, math.Abs(high))
	for i, y := range s.Y {
		if e := min(s.Errors[i], reach); finite.Is(y + e) {
			low, high = min(low, y-e), max(high, y+e)
		}
	}
	return []float64{low, high}
}

// Extent returns the least and the greatest of the finite values.
func Extent(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if finite.Is(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

// scatter returns the indices of the visible points. Of many, it keeps one in each cell of a
// grid as fine as a marker, so that no outlier is lost.
func scatter(n int, at func(int) point) []int {
	const few, cells = 2500, 100
	var taken [cells + 1][cells + 1]bool
	var kept []int
	for i := range n {
		if p := at(i); p.inside() {
			if cell := &taken[int(p.x*cells)][int(p.y*cells)]; n <= few || !*cell {
				kept, *cell = append(kept, i), true
			}
		}
	}
	return kept
}

// trace returns the stretches of a line between its gaps. Of the successive
// points within a hairline's width it keeps the ends and the extremes.
func trace(n int, at func(int) point) [][]point {
	const hairline, most = 1.0 / 800, 8000
	var paths [][]point
	var path []point
	for i := 0; i < n; {
		start := at(i)
		if math.IsNaN(start.x + start.y) {
			i++
			if path != nil {
				paths, path = append(paths, path), nil
			}
			continue
		}
		keep := [4]int{i, i, i, i} // first, lowest, highest, last
		low, high := start.y, start.y
		for i++; i < n; i++ {
			p := at(i)
			if math.IsNaN(p.y) || !(math.Abs(p.x-start.x) < hairline) {
				break
			}
			if p.y < low {
				keep[1], low = i, p.y
			}
			if p.y > high {
				keep[2], high = i, p.y
			}
			keep[3] = i
		}
		slices.Sort(keep[:])
		for _, k := range slices.Compact(keep[:]) {
			path = append(path, at(k))
		}
	}
	if path != nil {
		paths = append(paths, path)
	}
	// What remains of a line that keeps breaking or doubling back is sampled.
	paths = thin.Evenly(paths, most/4)
	for i := range paths {
		paths[i] = thin.Evenly(paths[i], most)
	}
	return paths
}

func (s shape) draw(c draw.Canvas, paths [][]point) {
	ink := palette[uint(s.Color)%uint(len(palette))]
	for _, path := range paths {
		pts := make([]vg.Point, len(path))
		for i, p := range path {
			pts[i] = vg.Point{X: c.X(p.x), Y: c.Y(p.y)}
		}
		switch s.Style {
		case Points:
			marker := draw.GlyphStyle{Color: ink, Radius: vg.Points(1.9), Shape: markers[uint(s.Color)%uint(len(markers))]}
			if len(pts) > 60 {
				marker.Radius = vg.Points(1.2)
			}
			for _, pt := range pts {
				c.DrawGlyphNoClip(marker, pt)
			}
		case Band:
			ink.A = 70
			fallthrough
		case Bars:
			c.FillPolygon(ink, c.ClipPolygonXY(pts))
		default:
			line := draw.LineStyle{Color: ink, Width: vg.Points(1)}
			switch s.Style {
			case Dashed:
				line.Dashes = []vg.Length{4, 2.5}
			case guide:
				line.Width = vg.Points(0.5)
			}
			c.StrokeLines(line, c.ClipLinesXY(pts)...)
		}
	}
}

// Thumbnail implements plot.Thumbnailer.
func (s shape) Thumbnail(c *draw.Canvas) {
	path := []point{{0, 0.5}, {1, 0.5}}
	switch s.Style {
	case Points:
		path = []point{{0.5, 0.5}}
	case Band, Bars:
		path = []point{{0, 0.2}, {1, 0.2}, {1, 0.8}, {0, 0.8}}
	}
	s.draw(*c, [][]point{path})
}
