package reproduce

import "math"

// A Band is a range of frequencies, From < ω ≤ To.
type Band struct {
	Name     string
	From, To float64
}

// omega returns n evenly spaced frequencies in the band.
func (b Band) omega(n int) []float64 {
	omega := make([]float64, n)
	for i := range omega {
		omega[i] = b.From + (b.To-b.From)*float64(i+1)/float64(n)
	}
	return omega
}

// ShearTable returns the 15 cases of Table S.1 in Yan, Wu, Ge and Tian,
// arXiv:2004.12112, with that table's regularisers and results.
func ShearTable() []ShearCase {
	a, b, c := wideBand, Band{"B", 0.99, 1}, Band{"C", 0.01, 0.02}
	none := math.NaN()
	row := func(metric string, band Band, c1, c2, loss, metricError, dataError float64) ShearCase {
		return ShearCase{
			Metric: metric, Band: band, C1: c1, C2: c2,
			Paper: Score{Loss: loss, MetricError: metricError, DataError: dataError, C1: c1, C2: c2},
		}
	}
	return []ShearCase{
		row("schwarzschild", a, 1.2e-3, 2.02, 1e-13, 1e-3, none),
		row("schwarzschild", b, 1.4e-4, 1.52, 6e-13, 2e-3, 5e-6),
		row("schwarzschild", c, 3.4e-4, 1.49, 1e-14, 5e-3, 4e-4),
		row("rn:q=1", a, 9e-5, 2.00, 1e-13, 1e-3, none),
		row("rn:q=1", b, 2.6e-4, 1.30, 7e-13, 4e-3, 3e-5),
		row("rn:q=1", c, 1.1e-4, 0.90, 1e-14, 3e-2, 2e-3),
		row("rn:q=2", a, 7e-5, 1.25, 1e-12, 7e-4, none),
		row("rn:q=2", b, 6e-5, 1.15, 2e-11, 1e-2, 5e-5),
		row("rn:q=2", c, 4.2e-4, 0.50, 2e-14, 4e-2, 7e-3),
		row("emd:Q=1", a, 8.5e-4, 1.85, 2e-13, 1e-3, none),
		row("emd:Q=1", b, 2.2e-4, 1.20, 1e-12, 6e-3, 5e-5),
		row("emd:Q=1", c, 2.6e-4, 1.00, 1e-14, 1e-2, 1e-3),
		row("emd:Q=5", a, 2.5e-4, 1.16, 6e-13, 6e-4, none),
		row("emd:Q=5", b, 1.1e-4, 0.85, 2e-12, 4e-3, 2e-5),
		row("emd:Q=5", c, 3.0e-4, 0.40, 2e-14, 4e-2, 7e-3),
	}
}

var wideBand = Band{"A", 0, 1}

// ShearVariations returns the cases that the paper only remarks on: points
// deleted at random, windows at high frequency, and ten layers on exact data.
func ShearVariations() []ShearCase {
	var wide []ShearCase
	for _, c := range ShearTable() {
		if c.Band == wideBand {
			c.Paper = noScore("")
			wide = append(wide, c)
		}
	}
	few, most, high, higher := wide[2], wide[2], wide[4], wide[4]
	few.Deleted, most.Deleted = 20, 1600
	high.Band, higher.Band = Band{"(1.99, 2]", 1.99, 2}, Band{"(9.99, 10]", 9.99, 10}
	cases := []ShearCase{few, most, high, higher}
	for i, c := range wide {
		c.Exact = true
		if i > 0 {
			c.C1, c.C2 = 0, 0 // one slow training makes the point
		}
		cases = append(cases, c)
	}
	return cases
}
