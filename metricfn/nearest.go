package metricfn

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Match is the named black hole nearest to some metric.
type Match struct {
	Name     string  // "schwarzschild", "rn" or "emd"
	Param    string  // "", "q" or "Q"
	Value    float64 // of the parameter
	Distance float64 // the root mean square relative difference in f
	Slack    float64 // the change of Value that moves f by as much

	extra int     // dimensions, beyond those of AdS4
	u     float64 // of the family, at Value
}

// String returns the match in the form that [Named] reads.
func (m Match) String() string {
	if m.Param == "" {
		return m.Name
	}
	return fmt.Sprintf("%s:%s=%v", m.Name, m.Param, m.Value)
}

// Nearest returns the named black hole that is closest to the metric f on
// 0 < z < 1, or at the nodes of [Layers]. That is Schwarzschild unless a
// parameter at least halves the distance.
func Nearest(f Func) Match { return NearestIn(f, 4) }

// NearestIn is [Nearest] among the black holes of [NamedIn]. If there are none,
// the distance is NaN.
func NearestIn(f Func, ads int) Match {
	best := Match{Name: schwarzschildName, extra: ads - 4}.Refit(f)
	if ads != 4 {
		return best
	}
	bar := best.Distance/2 - 1e-12
	for _, fam := range families {
		if m := (Match{Name: fam.name, Param: fam.param}).Refit(f); m.Distance < bar {
			best, bar = m, m.Distance
		}
	}
	return best
}

// Refit returns the member of m's family that is closest to f. Over the metrics
// that data allow, the spread of its Value is the parameter's error.
func (m Match) Refit(f Func) Match {
	zs := floats.Span(make([]float64, 50), 0.01, 0.99)
	if l, ok := f.(*Layers); ok {
		zs = l.nodes
	}
	want := make([]float64, len(zs))
	for i, z := range zs {
		want[i] = f.At(z)
	}
	misses := func(b Blackening) []float64 {
		r := make([]float64, len(zs))
		for i, z := range zs {
			r[i] = b.At(z)/want[i] - 1
		}
		return r
	}
	plain, err := Brane(4 + m.extra)
	if err != nil {
		return Match{Distance: math.NaN()}
	}
	r := misses(plain)
	for _, fam := range families {
		if fam.name != m.Name {
			continue
		}
		r = misses(fam.metric(fam.value(m.u)))
		for range 30 { // Gauss–Newton
			h := 1e-6 * (1 + m.u)
			slope := misses(fam.metric(fam.value(m.u + h)))
			floats.Sub(slope, r)
			step := max(-h*floats.Dot(slope, r)/floats.Dot(slope, slope), -0.9*m.u)
			m.u += step
			m.Value = fam.value(m.u)
			r = misses(fam.metric(m.Value))
			m.Slack = fam.value(m.u+h*floats.Norm(r, 2)/floats.Norm(slope, 2)) - m.Value
			if moving := math.Abs(step) > 1e-12*(1+m.u); !moving {
				break
			}
		}
	}
	m.Distance = floats.Norm(r, 2) / math.Sqrt(float64(len(r)))
	return m
}
