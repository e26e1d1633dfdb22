package metricfn

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/finite"
)

// A family is a named black hole with its one parameter, which is 0 for Schwarzschild.
type family struct {
	name, param string
	metric      func(value float64) Blackening
	value       func(u float64) float64 // the parameter from a u ≥ 0 in which f is nearly linear
}

const schwarzschildName = "schwarzschild"

var families = []family{
	{"rn", "q", ReissnerNordstrom, math.Sqrt},
	{"emd", "Q", EMD, func(u float64) float64 { return u * (4 + u) / 4 }},
}

// axion has a massive graviton, so it is no candidate for [Nearest].
var axion = family{name: "axion", param: "alpha2", metric: Axion}

// ErrUnknownName reports that [Named] was not given the name of a black hole.
var ErrUnknownName = errors.New(`metricfn: not a named black hole, such as "schwarzschild", "rn:q=2" or "emd:Q=5"`)

// Named returns the checked metric "schwarzschild", "rn:q=VALUE", "emd:Q=VALUE"
// or "axion:alpha2=VALUE". Case and spaces between the parts do not matter.
func Named(spec string) (Blackening, error) {
	name, setting, hasSetting := strings.Cut(spec, ":")
	name = strings.ToLower(strings.TrimSpace(name))
	if name == schwarzschildName {
		if hasSetting {
			return Blackening{}, fmt.Errorf("metricfn: %q: Schwarzschild has no parameter", spec)
		}
		return Schwarzschild(), nil
	}
	for _, fam := range append([]family{axion}, families...) {
		if name != fam.name {
			continue
		}
		param, text, _ := strings.Cut(setting, "=")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		switch {
		case !strings.EqualFold(strings.TrimSpace(param), fam.param) || err != nil || !finite.Is(value):
			return Blackening{}, fmt.Errorf("metricfn: %q needs one finite parameter, as in %s:%s=2", spec, fam.name, fam.param)
		case name == "rn" && value*value >= 12:
			return Blackening{}, fmt.Errorf("metricfn: %q has no regular horizon, which needs q² < 12", spec)
		case name == "emd" && value < 0:
			return Blackening{}, fmt.Errorf("metricfn: %q needs Q ≥ 0", spec)
		}
		b := fam.metric(value)
		return b, b.Check()
	}
	return Blackening{}, fmt.Errorf("%w: %q", ErrUnknownName, spec)
}

// A Match is the named black hole nearest to some metric.
type Match struct {
	Name     string  // "schwarzschild", "rn" or "emd"
	Param    string  // "", "q" or "Q"
	Value    float64 // of the parameter
	Distance float64 // the root mean square relative difference in f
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
func Nearest(f Func) Match {
	best := Match{Name: schwarzschildName}.Refit(f)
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
	r := misses(Schwarzschild())
	for _, fam := range families {
		if fam.name != m.Name {
			continue
		}
		for u, i := 0.0, 0; i < 30; i++ { // Gauss–Newton
			h := 1e-6 * (1 + u)
			slope := misses(fam.metric(fam.value(u + h)))
			floats.Sub(slope, r)
			step := max(-h*floats.Dot(slope, r)/floats.Dot(slope, slope), -0.9*u)
			u += step
			m.Value = fam.value(u)
			r = misses(fam.metric(m.Value))
			if moving := math.Abs(step) > 1e-12*(1+u); !moving {
				break
			}
		}
	}
	m.Distance = floats.Norm(r, 2) / math.Sqrt(float64(len(r)))
	return m
}
