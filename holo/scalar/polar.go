package scalar

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/thin"
	"github.com/holode/holode/ode/sym"
)

// A polar is a response curve as a graph. The curve folds back in φ and then
// spirals, so it is written as φ + iπ/stretch = r exp(iθ), with r < 0 on the arm of
// negative amplitudes. The abscissa is t = r exp(-pitch θ), and the ordinate tθ.
type polar struct {
	stretch, pitch       float64
	radius, angle, along []float64 // r, θ and t by row
	order                []int     // of the rows off the origin, by rising t
	across               holo.Column
	covariance           [][]float64 // of across, if the curve has one
}

func newPolar(c Curve) (*polar, error) {
	phi, pi := c.Phi.Values, c.Pi.Values
	rows := len(phi)
	for k, list := range [][]float64{pi, c.Phi.Errors, c.Pi.Errors, c.Phi.Steps, c.Pi.Steps} {
		if len(list) != rows && (list != nil || k == 0) {
			return nil, fmt.Errorf("scalar: the curve has %d values of φ, and a column of length %d", rows, len(list))
		}
	}
	if n := len(c.Covariance); c.Covariance != nil && (n != 2*rows || slices.ContainsFunc(c.Covariance, func(row []float64) bool { return len(row) != n })) {
		return nil, fmt.Errorf("scalar: the covariance has the wrong size: %d rows of φ and π need %d by %d, with every φ first", rows, 2*rows, 2*rows)
	}
	if c.Sampling != "" && len(c.Sample) == rows {
		phi, pi = sampleMeans(phi, c.Sample), sampleMeans(pi, c.Sample)
	}
	p := &polar{radius: make([]float64, rows), angle: make([]float64, rows), along: make([]float64, rows)}
	p.stretch = max(1, floats.Norm(pi, math.Inf(1))/max(floats.Norm(phi, math.Inf(1)), 1/maxField))
	for i := range rows {
		if err := (Point{phi[i], pi[i]}).check(i, rows); err != nil {
			return nil, err
		}
		p.radius[i], p.angle[i] = cmplx.Polar(complex(phi[i], pi[i]/p.stretch))
		if p.radius[i] != 0 {
			p.order = append(p.order, i)
		}
	}
	if err := checkEnough(p.radius); err != nil {
		return nil, err
	}
	p.unwind()
	p.choosePitch()
	p.across.Values = slices.Repeat([]float64{math.NaN()}, rows) // every curve has the origin
	for _, i := range p.order {
		p.across.Values[i] = p.along[i] * p.angle[i]
	}
	if p.straight() {
		return nil, errors.New("scalar: the curve is a straight line as far as its noise shows, as at λ = 0; that fixes one number and cannot fix R")
	}
	gains := p.gains()
	for _, i := range p.order { // a sample's own distance from the mean
		p.across.Values[i] += real(gains[i])*(c.Phi.Values[i]-phi[i]) + imag(gains[i])*(c.Pi.Values[i]-pi[i])
	}
	p.carryErrors(c, gains)
	return p, nil
}

// checkEnough reports too few distinct values other than 0.
func checkEnough(values []float64) error {
	var seen []float64
	for _, v := range values {
		if v != 0 && !slices.Contains(seen, v) {
			seen = append(seen, v)
			if len(seen) == minPoints {
				return nil
			}
		}
	}
	return fmt.Errorf("scalar: too few points: %d distinct ones other than the origin, and a fit needs %d", len(seen), minPoints)
}

func (p *polar) point(row int) complex128 { return cmplx.Rect(p.radius[row], p.angle[row]) }

// turn brings a row's angle within a quarter turn of another. A half turn is a change of arm.
func (p *polar) turn(row int, toward float64) {
	halves := math.Round((toward - p.angle[row]) / math.Pi)
	p.angle[row] += halves * math.Pi
	if math.Mod(halves, 2) != 0 {
		p.radius[row] = -p.radius[row]
	}
}

// unwind makes the angle continuous along the curve. From the outermost point,
// where the angle is surest, it grows a shortest spanning tree over some of the
// rows, and each other row follows the nearest of those.
func (p *polar) unwind() {
	p.sortBy(p.radius)
	marks := thin.Evenly(p.order, 256)
	points, reach, parent := make([]complex128, len(marks)), make([]float64, len(marks)), make([]int, len(marks))
	for k, row := range marks {
		points[k], reach[k] = p.point(row), math.MaxFloat64
	}
	// gap is the squared distance to the nearer arm.
	gap := func(a, b complex128) float64 {
		return real(a)*real(a) + imag(a)*imag(a) + real(b)*real(b) + imag(b)*imag(b) - 2*math.Abs(real(a)*real(b)+imag(a)*imag(b))
	}
	last := len(marks) - 1
	for k := last; !math.IsInf(reach[k], 1); k = floats.MinIdx(reach) {
		reach[k] = math.Inf(1)
		if k != last {
			p.turn(marks[k], p.angle[parent[k]])
		}
		for j := range marks {
			if d := gap(points[j], points[k]); d < reach[j] && !math.IsInf(reach[j], 1) {
				reach[j], parent[j] = d, marks[k]
			}
		}
	}
	// A small positive amplitude gives a positive φ.
	shift := -math.Pi * math.Round(p.angle[marks[last/8]]/math.Pi)
	for _, row := range marks {
		p.turn(row, p.angle[row]+shift)
	}
	for _, row := range p.order {
		w := p.point(row)
		for k := range marks {
			reach[k] = gap(w, points[k])
		}
		p.turn(row, p.angle[marks[floats.MinIdx(reach)]])
	}
}

func (p *polar) sortBy(key []float64) {
	slices.SortFunc(p.order, func(i, j int) int { return cmp.Or(cmp.Compare(key[i], key[j]), cmp.Compare(p.angle[i], p.angle[j])) })
}

// choosePitch sets t with the least pitch that puts the rows in their order along
// the curve, which makes the path through them shortest, and then a margin.
func (p *polar) choosePitch() {
	const step = 0.5
	// The angle is monotonic along an arm, and its far end shows which way.
	way := math.Copysign(1, p.angle[p.order[len(p.order)/8]]-p.angle[p.order[len(p.order)-1]])
	sort := func(pitch float64) (length float64) {
		for _, i := range p.order {
			p.pitch, p.along[i] = pitch, p.radius[i]*math.Exp(-pitch*p.angle[i])
		}
		p.sortBy(p.along)
		for k, i := range p.order[1:] {
			length += cmplx.Abs(p.point(i) - p.point(p.order[k]))
		}
		return length
	}
	all, lengths := p.order, make([]float64, 5)
	p.order = thin.Evenly(all, 256)
	for k := range lengths {
		lengths[k] = sort(way * step * float64(k-1))
	}
	p.order = all
	sort(way * step * float64(slices.IndexFunc(lengths, func(l float64) bool { return l <= 1.02*slices.Min(lengths) })))
}

func (p *polar) data(c Curve, uses []string) holo.Data {
	r := &reading{
		row: func(t float64) (amplitude float64, at [2]float64) {
			k, _ := slices.BinarySearchFunc(p.order, t, func(i int, t float64) int { return cmp.Compare(p.along[i], t) })
			near := p.angle[p.order[min(k, len(p.order)-1)]]
			t = cmp.Or(t, 1e-100)
			return t * math.Exp(p.pitch*near), [2]float64{t, near}
		},
		// The angle is measured from that of the nearest row, which picks its branch.
		read: func(phi, pi sym.Real, _, at []sym.Real) (miss, value sym.Real) {
			t, near := at[0], at[1]
			w := sym.Complex{Re: phi, Im: pi.Scale(1 / p.stretch)}.Scale(t.Inv())
			angle := near.Add(w.Mul(sym.Complex{Re: near.Cos(), Im: near.Sin().Neg()}).Arg())
			return w.Abs2().Sqrt().Mul(angle.Scale(-p.pitch).Exp()).Shift(-1), t.Mul(angle)
		},
	}
	return holo.Data{
		Name: cmp.Or(c.Name, "the response curve"), X: p.along, Columns: []holo.Column{p.across}, Uses: uses, Analytic: true, Steady: true, Bind: r.bind,
		Lines: c.Lines, Covariance: p.covariance, Sampling: c.Sampling, Sample: c.Sample,
	}
}
