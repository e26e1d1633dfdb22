package metricfn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/thin"
)

const (
	minTableRows = 5
	maxEndGap    = 0.15 // how far from z = 0 and z = 1 a table may stop
	maxRowGap    = 1.0 / 3
	zSlack       = 1e-12
)

// FromTable returns the metric with the values f at the points z, in any order.
// The points lie in [0, 1] and come within 0.15 of each end and 1/3 of one
// another, and the values have to describe a black hole as for [FromFunc]. The
// cost is linear in the rows.
//
// Between the rows G is a not-a-knot cubic. Where a polynomial
// explains the rows down to their noise it is used instead, which keeps rounded
// digits near z = 0 out of (1 - f)/z².
func FromTable(z, f []float64) (Blackening, error) {
	r, err := tidyRows(z, f)
	if err != nil {
		return Blackening{}, err
	}
	var ends [2]patch
	for side := range ends {
		if ends[side], err = fitEnd(r.windows(side)); err != nil {
			return Blackening{}, err
		}
		if p := ends[side]; p.settled && p.hi-p.lo == 1 {
			b := Blackening{p.freeze(0, nil)}
			return b, b.Check()
		}
	}
	if err := r.checkMissingEnds(ends); err != nil {
		return Blackening{}, err
	}
	g, err := r.interpolate(ends)
	if err != nil {
		return Blackening{}, err
	}
	b := Blackening{g}
	return b, b.Check()
}

// sortRows checks that a table of the named function is whole and finite, and
// returns a copy of it in rising z.
func sortRows(name string, z, values []float64) (sortedZ, sortedValues []float64, err error) {
	if len(z) != len(values) {
		return nil, nil, fmt.Errorf("metricfn: the table has %d values of z but %d of %s", len(z), len(values), name)
	}
	if err := cmp.Or(checkFinite("table z", z), checkFinite("table "+name, values)); err != nil {
		return nil, nil, err
	}
	sortedZ, sortedValues, order := slices.Clone(z), make([]float64, len(z)), make([]int, len(z))
	floats.Argsort(sortedZ, order)
	for i, row := range order {
		sortedValues[i] = values[row]
	}
	return sortedZ, sortedValues, nil
}

// tidyRows sorts and checks a table, and drops repeated rows.
func tidyRows(z, f []float64) (r rows, err error) {
	sorted, f, err := sortRows("f", z, f)
	if err != nil {
		return r, err
	}
	for i, z := range sorted {
		v, last := f[i], len(r.z)-1
		switch {
		case z < -zSlack || z > 1+zSlack:
			return r, fmt.Errorf("metricfn: the table has z = %v, outside the boundary at 0 and the horizon at 1; rescale z", z)
		case z <= zSlack:
			z = 0
		case z >= 1-zSlack:
			z = 1
		case v <= 0 && (z < 0.9 || v < -1e-3): // next to the horizon, f may round to zero
			return r, notPositive(z, v)
		}
		switch {
		case z == 0 && math.Abs(v-1) > 0.05:
			return r, wrongBoundary(v)
		case z == 1 && math.Abs(v) > 0.05:
			return r, wrongHorizon(v)
		case last < 0 || z-r.z[last] > zSlack:
			r.z, r.f = append(r.z, z), append(r.f, v)
		case math.Abs(v-r.f[last]) > 1e-9:
			return r, fmt.Errorf("metricfn: the table has both f = %v and f = %v at z = %v", r.f[last], v, z)
		}
	}
	switch n := len(r.z); {
	case n < minTableRows:
		return r, fmt.Errorf("metricfn: the table has too few rows: %d values of z, and a metric needs %d", n, minTableRows)
	case r.z[0] > maxEndGap || r.z[n-1] < 1-maxEndGap:
		return r, fmt.Errorf("metricfn: the table covers only z = %v to %v, and has to come within %v of both 0 and 1", r.z[0], r.z[n-1], maxEndGap)
	}
	for i, z := range r.z[1:] {
		if z-r.z[i] > maxRowGap {
			return r, fmt.Errorf("metricfn: the table has no rows between z = %v and %v, too wide a gap to bridge", r.z[i], z)
		}
	}
	return r, nil
}

// windows returns the whole table and then ever fewer rows, down to a dozen,
// next to the boundary (side 0) or the horizon (side 1).
func (r rows) windows(side int) []window {
	const fewest = 12
	ws := []window{{r, 0, 1}}
	for n := len(r.z); n > fewest; {
		n = max(n*2/3, fewest)
		first := side * (len(r.z) - n)
		w := window{rows{r.z[first:][:n], r.f[first:][:n]}, 0, 1}
		if side == 0 {
			w.hi = w.z[n-1]
		} else {
			w.lo = w.z[0]
		}
		if w.z[n-1]-w.z[0] < (w.hi-w.lo)*2/3 { // too few to be continued to a missing end
			break
		}
		ws = append(ws, w)
	}
	return ws
}

// checkMissingEnds refuses a patch that swings away between the last row and the end.
func (r rows) checkMissingEnds(ends [2]patch) error {
	for side, last := range []float64{r.z[0], r.z[len(r.z)-1]} {
		end, g := float64(side), ends[side].At(last)
		if !(math.Abs(ends[side].At(end)-g) <= 3*(1+math.Abs(g))) {
			return fmt.Errorf("metricfn: the table stops at z = %v and changes too fast there to be continued to z = %v; add rows", last, end)
		}
	}
	return nil
}

// interpolate returns G through the rows, with the ends taken from the patches.
// Of a long table it keeps only the rows that the others do not predict.
func (r rows) interpolate(ends [2]patch) (Func, error) {
	zs, gs := []float64{0}, []float64{ends[0].At(0)}
	tol := 1e-12
	for _, p := range ends {
		if p.settled {
			tol = max(tol, 6*p.rms)
		}
	}
	for i, z := range r.z {
		if z == 0 || z == 1 {
			continue
		}
		g := impliedG(z, r.f[i])
		if ends[0].settled && z <= ends[0].hi {
			g = ends[0].At(z)
		} else if ends[1].settled && z >= ends[1].lo {
			g = ends[1].At(z)
		}
		zs, gs = append(zs, z), append(gs, g)
	}
	zs, gs = append(zs, 1), append(gs, ends[1].At(1))

	kept := thin.Indices(len(zs), 129)
	for {
		knots, values := make([]float64, len(kept)), make([]float64, len(kept))
		for k, i := range kept {
			knots[k], values[k] = zs[i], gs[i]
		}
		cubic, err := notAKnot(knots, values)
		if err != nil {
			return nil, err
		}
		for k := range len(knots) - 1 {
			for i := kept[k] + 1; i < kept[k+1]; i++ {
				if _, factor := blackeningForm(zs[i]); factor*math.Abs(cubic.At(zs[i])-gs[i]) > tol {
					kept = append(kept, (kept[k]+kept[k+1])/2)
					break
				}
			}
		}
		if len(kept) == len(knots) {
			return cubic.freeze(0, knots[1:len(knots)-1]), nil
		}
		slices.Sort(kept)
	}
}
