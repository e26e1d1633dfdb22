package holo

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/vec"
)

// A dataset is Data made ready for fitting. It turns predictions into residuals
// of unit variance: a few for each panel, and one for each value elsewhere.
type dataset struct {
	Data
	noise  []noise // by column
	drift  drift
	values int     // that are measured
	signal float64 // the norm of the values, in standard errors

	panels []*panel
	direct []int // the rows that are predicted one by one

	predict     Predictor
	bound       []float64 // the parameters at which it was made, or nil if it is stale
	tol         float64
	out, outJac []float64 // at the panels' nodes, then at the direct rows
}

func newDataset(d Data) *dataset {
	s := &dataset{Data: d, noise: make([]noise, len(d.Columns))}
	all := make([]int, len(d.X))
	for i := range all {
		all[i] = i
	}
	// Ties go by a hash of the values, so that the order of the rows changes
	// nothing, and yet repeated measurements do not come out in a smooth order.
	hash := func(v float64) uint64 { return rand.NewPCG(math.Float64bits(v), 0).Uint64() }
	sorted := slices.Clone(all)
	slices.SortFunc(sorted, func(i, j int) int {
		order := cmp.Compare(d.X[i], d.X[j])
		for c := 0; order == 0 && c < len(d.Columns); c++ {
			order = cmp.Compare(hash(d.Columns[c].Values[i]), hash(d.Columns[c].Values[j]))
		}
		return order
	})
	var largest float64
	for _, column := range d.Columns {
		largest = max(largest, column.size())
	}
	measured := make([][]int, len(d.Columns))
	for c, column := range d.Columns {
		measured[c] = slices.DeleteFunc(slices.Clone(sorted), func(i int) bool { return math.IsNaN(column.Values[i]) })
		if d.Loss {
			s.noise[c] = noise{source: FromLoss, sigma: slices.Repeat([]float64{1}, len(d.X))}
		} else if len(measured[c]) > 0 {
			s.noise[c] = columnNoise(d.X, column, measured[c], largest)
			s.noise[c].allowForStairs(d.X, column, measured[c])
		}
	}
	s.shareNoise(measured)
	for c, rows := range measured {
		for _, i := range rows {
			ratio := d.Columns[c].Values[i] / s.noise[c].sigma[i]
			s.values, s.signal = s.values+1, s.signal+ratio*ratio
		}
	}
	s.signal = math.Sqrt(s.signal)
	if d.Analytic && len(sorted) > panelNodes/2 { // it saves no work, but shows a drift
		s.panels = []*panel{newPanel(s, sorted, 0)}
	} else {
		s.direct = all
	}
	return s
}

// sparse reports whether any column is too sparse to show its noise.
func (s *dataset) sparse() bool {
	return slices.ContainsFunc(s.noise, func(n noise) bool { return n.source == FromResiduals })
}

// shareNoise settles the columns that are too sparse to show their noise. They
// take that of the noisiest column, as far as their own ceiling allows: with
// nothing to go by, no value should count for much more than another.
func (s *dataset) shareNoise(measured [][]int) {
	if !s.sparse() {
		return
	}
	var level float64
	for c, rows := range measured {
		sigma := make([]float64, 0, len(rows))
		for _, i := range rows {
			sigma = append(sigma, s.noise[c].sigma[i])
		}
		if len(rows) > 0 {
			level = max(level, median(sigma))
		}
	}
	for c, n := range s.noise {
		if n.source == FromResiduals {
			for _, i := range measured[c] {
				n.sigma[i] = max(n.sigma[i], min(level, n.ceiling)*n.spread(s.Columns[c].Values[i]))
			}
		}
	}
}

// cover takes on rows, which are sorted, as a panel if that saves work.
func (s *dataset) cover(rows []int, depth int) {
	if len(rows) > panelNodes {
		s.panels = append(s.panels, newPanel(s, rows, depth))
	} else {
		s.direct = append(s.direct, rows...)
	}
}

// refine splits the panels that did not resolve the last predictions, and
// reports whether there were any. A drift keeps the panels that it was found on.
func (s *dataset) refine() (changed bool) {
	if s.drift.size > 0 {
		return false
	}
	old, size := s.panels, panelNodes*len(s.Columns)
	s.panels = nil
	for k, p := range old {
		if p.resolves(s.out[k*size:][:size], s.tol) {
			s.panels = append(s.panels, p)
			continue
		}
		changed, s.bound = true, nil
		for _, rows := range p.halves(s.X) {
			s.cover(rows, p.depth+1)
		}
	}
	return changed
}

// bind prepares the predictions of models like m, unless those it has will do.
func (s *dataset) bind(m *Model, tol float64) (err error) {
	const near = 0.01
	params := m.Params(s.Uses...)
	if s.bound != nil && tol == s.tol && floats.EqualApprox(params, s.bound, near) {
		return nil
	}
	s.bound = nil
	var x []float64
	for _, p := range s.panels {
		x = p.appendNodes(x)
	}
	for _, i := range s.direct {
		x = append(x, s.X[i])
	}
	s.tol, s.out = tol, resize(s.out, len(x)*len(s.Columns))
	if s.predict, err = s.Bind(m, x, tol); err == nil {
		s.bound = params
	}
	return err
}

// size returns the number of residuals, and the χ² that they leave out.
func (s *dataset) size() (residuals int, rest float64) {
	for c, column := range s.Columns {
		for _, p := range s.panels {
			residuals, rest = residuals+len(p.columns[c].target), rest+p.columns[c].rest
		}
		for _, i := range s.direct {
			if !math.IsNaN(column.Values[i]) {
				residuals++
			}
		}
	}
	return residuals, rest
}

// residuals sets r for the parameters p and, unless it is nil, jac.
func (s *dataset) residuals(ctx context.Context, r, jac, p []float64) error {
	var outJac []float64
	if jac != nil {
		s.outJac = resize(s.outJac, len(s.out)*len(p))
		outJac = s.outJac
	}
	if err := s.predict(ctx, s.out, outJac, p); err != nil {
		return err
	}
	columns, n := len(s.Columns), len(p)
	row, at := 0, 0 // the next residual, and the next point's first prediction
	var v [panelNodes]float64
	for _, panel := range s.panels {
		for c, reduced := range panel.columns {
			for j := range v {
				v[j] = s.out[at+j*columns+c] - reduced.offset
			}
			for k, target := range reduced.target {
				weights := reduced.weights[k*panelNodes:][:panelNodes]
				trust := 1 / s.drift.spread(k)
				if r[row] = trust * (floats.Dot(weights, v[:]) - target); jac != nil {
					vec.Combine(jac[row*n:][:n], nil, trust, weights, outJac[(at+c)*n:], columns*n)
				}
				row++
			}
		}
		at += panelNodes * columns
	}
	for _, i := range s.direct {
		for c, column := range s.Columns {
			if y := column.Values[i]; !math.IsNaN(y) {
				sigma, factor := s.noise[c].sigma[i], column.factor(s.X[i])
				if r[row] = (s.out[at]/factor - y) / sigma; jac != nil {
					floats.ScaleTo(jac[row*n:][:n], 1/(factor*sigma), outJac[at*n:][:n])
				}
				row++
			}
			at++
		}
	}
	return nil
}

// fitted returns the last predictions, by column and row.
func (s *dataset) fitted() [][]float64 {
	columns := len(s.Columns)
	all := make([][]float64, columns)
	for c := range all {
		all[c] = make([]float64, len(s.X))
		for k, p := range s.panels {
			p.interpolate(all[c], s.X, s.out[k*panelNodes*columns+c:], columns)
		}
		for k, i := range s.direct {
			all[c][i] = s.out[(len(s.panels)*panelNodes+k)*columns+c]
		}
		if s.Columns[c].Pole {
			floats.Div(all[c], s.X)
		}
	}
	return all
}

// resize returns a slice of length n, in the memory of x if that is enough.
func resize(x []float64, n int) []float64 { return slices.Grow(x[:0], n)[:n] }
