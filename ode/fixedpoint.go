package ode

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/vec"
)

const (
	maxIterations      = 30 // of an adaptive step of Gauss
	maxFixedIterations = 200
)

// fixedPoint follows the iteration for the stages of Gauss. Changes of the stages
// are the largest squares, in units of the tolerance.
type fixedPoint struct {
	iterates []iterate // by lane
	lost     []int     // the lanes that will not converge
	done     int       // iterations

	loose    float64 // the change that an adaptive step may leave undone
	rounding float64 // and a fixed one
	noise    float64 // a change that has stopped falling below this has met rounding
}

// An iterate is one member's part of the scheme's slices, and its progress.
type iterate struct {
	// Positions follow the new stages of their velocities, which speeds convergence.
	vec.Collocation

	places     []int
	tolerances []tolerance
	weights    []float64 // the inverses of those at the member's size, or 0 for want of a scale

	open                bool
	scaled              bool
	last, before, least float64 // changes
	idle                int     // iterations since the least
}

// A tolerance is that of a component's stages. One that is not under step control must
// still converge.
type tolerance struct {
	absolute, relative float64
	floored            bool // the member's floor, while it is low, stands for the absolute part
}

func (g *gauss) newFixedPoint() fixedPoint {
	rtol := floats.Min(g.norm.rtol)
	last := epsilon / rtol / 100 // a hundredth of the last place
	p := fixedPoint{iterates: make([]iterate, g.lanes), lost: make([]int, 0, g.lanes), rounding: last * last}
	// The end of a step errs by nearly the square of what its interpolant does.
	p.loose = max(p.rounding, min(math.Pow(rtol, 1.4), 1e-3))
	p.noise = max(1e8*p.rounding, 1e-4)
	dim, weights := len(g.y)/g.lanes, make([]float64, len(g.y))
	tolerances := make([]tolerance, dim)
	for k, i := range g.places[:dim] {
		n, c := &g.norm, i/g.lanes
		tolerances[k] = tolerance{n.rtol[0] * floorSize, n.rtol[0], false}
		if n.controls(c) {
			tolerances[k] = tolerance{n.atol[c], n.rtol[c], true}
		}
	}
	for lane := range p.iterates {
		from, to := lane*dim, (lane+1)*dim
		p.iterates[lane] = iterate{
			Collocation: vec.Collocation{
				Dst: g.stages[from*rowLen:], Base: g.base[from:to], Src: g.slopes[from*rowLen:],
				Scale: &g.lengths, Matrix: &g.a, Late: g.positions,
			},
			places: g.places[from:to], tolerances: tolerances, weights: weights[from:to],
		}
	}
	return p
}

// iterate solves for the stages of a step of length h. An adaptive step gives up as
// soon as one member is lost.
func (g *gauss) iterate(h float64, adaptive bool) (converged bool) {
	limit, allowed := maxIterations, g.loose
	if !adaptive {
		limit, allowed = maxFixedIterations, g.rounding
	}
	if g.norm.floors.low {
		g.norm.floors.follow(g.y, g.y)
	}
	open := 0
	for lane := range g.iterates {
		p := &g.iterates[lane]
		if p.open = g.members.errs[lane] == nil; p.open {
			p.last, p.least, p.idle = 0, math.MaxFloat64, 0
			g.weigh(lane, h)
			open++
		}
	}
	g.lost = g.lost[:0]
	for g.done = 0; open > 0 && (len(g.lost) == 0 || !adaptive); {
		g.evalStages()
		for lane := range g.iterates {
			p := &g.iterates[lane]
			if !p.open {
				continue
			}
			var change float64
			if adaptive {
				change = g.descend(p)
			} else {
				rest := len(p.Base) - p.Late
				change = max(g.byIncrements(p, 0, rest), g.byIncrements(p, rest, len(p.Base)))
			}
			if p.idle++; change < p.least {
				p.least, p.idle = change, 0
			}
			// In a mechanical system the rate alternates, so the last two must both do.
			near := change*change <= allowed*(p.last-change) && (change <= allowed || g.done > 2 && change*p.last <= allowed*p.before)
			switch {
			case !p.scaled && g.done < limit && g.weigh(lane, 0):
				p.least = math.MaxFloat64
			case near && change < 1, p.idle > 1 && change < g.noise:
				p.open, open = false, open-1
			case p.idle > limit/10, g.done == limit, change > math.MaxFloat64:
				p.open, open, g.lost = false, open-1, append(g.lost, lane)
			case p.idle == 1:
				g.weigh(lane, 0)
			}
			p.last, p.before = change, p.last
		}
	}
	return len(g.lost) == 0
}

// descend sets a member's stages from the slopes, and returns their change. A lone member
// goes on for as long as it is plainly converging and far from done.
func (g *gauss) descend(p *iterate) float64 {
	for {
		change := p.Measure(p.weights)
		if g.together == nil || !p.scaled || !(change < p.least && change*change > g.loose*p.last) || g.done == maxIterations {
			return change
		}
		p.before, p.last, p.least, p.idle = p.last, change, change, 0
		g.done++
		g.stats.Evals += rowLen
		g.together.Eval()
	}
}

// byIncrements sets some rows of stages from the slopes times the step and their weights.
// A fixed step goes by those, so that the rounding of the coefficients adds no drift.
func (g *gauss) byIncrements(p *iterate, from, to int) (change float64) {
	slopes := p.Src[from*rowLen : to*rowLen]
	for j, h := range g.lengths {
		weight := h * g.a[j][maxNodes]
		for at := j; at < len(slopes); at += rowLen {
			g.rows[at] = weight * slopes[at]
		}
	}
	c := vec.Collocation{Dst: p.Dst[from*rowLen:], Base: p.Base[from:to], Src: g.rows, Scale: &units, Matrix: &g.mu}
	return c.Measure(p.weights[from:])
}

// weigh sets a member's weights from its size over the step: by an Euler step of h or,
// if that is 0, by its stages. It reports whether a component has gained a scale.
func (g *gauss) weigh(lane int, h float64) (gained bool) {
	p, floors := &g.iterates[lane], &g.norm.floors
	base, weights, tolerances, slope := p.Base[:len(p.places)], p.weights[:len(p.places)], p.tolerances[:len(p.places)], g.slope
	var peak float64
	if floors.low {
		if peak = floors.peaks[lane]; peak == 0 && h == 0 { // a member at zero takes its scale from the end
			peak = largest(p.Dst[maxNodes:len(base)*rowLen], rowLen)
		}
	}
	p.scaled = true
	for k, i := range p.places {
		t, end := tolerances[k], h*slope[i]
		if h == 0 {
			end = p.Dst[k*rowLen+maxNodes]
		}
		if floors.low && t.floored {
			t.absolute = t.relative * peak
		}
		allowed := t.absolute + t.relative*(math.Abs(base[k])+math.Abs(end)/2)
		if allowed < 1e-290 {
			weights[k], p.scaled = 0, false
			continue
		}
		gained = gained || weights[k] == 0
		weights[k] = 1 / allowed
	}
	return gained
}
