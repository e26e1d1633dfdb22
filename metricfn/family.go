package metricfn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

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
// or "axion:alpha2=VALUE" in AdS4. Case and spaces between the parts do not matter,
// and a value may be a fraction such as 1/3.
func Named(spec string) (Blackening, error) {
	b, err := NamedIn(spec, 4)
	f, _ := b.Functions["f"].(Blackening)
	return f, err
}

// A BlackHole is a named solution, with all that observables need of it.
type BlackHole struct {
	// Family is "schwarzschild", "rn", "emd" or "axion".
	Family string

	// Functions holds the metric "f", its radial component "h" = 1/B², and the
	// graviton mass "mu" = m²/z² if it has one.
	Functions map[string]Func

	// Numbers holds the charge density "q" if it solves Einstein–Maxwell theory.
	Numbers map[string]float64
}

// NamedIn returns the black hole that [Named] reads, in a bulk of ads dimensions.
// Only "schwarzschild" has other dimensions than 4.
func NamedIn(spec string, ads int) (BlackHole, error) {
	name, hasSetting := nameOf(spec)
	if name == schwarzschildName {
		if hasSetting {
			return BlackHole{}, fmt.Errorf("metricfn: %q: Schwarzschild has no parameter", spec)
		}
		f, err := Brane(ads)
		return BlackHole{name, map[string]Func{"f": f, "h": f}, map[string]float64{"q": 0}}, err
	}
	all := append([]family{axion}, families...)
	k := slices.IndexFunc(all, func(fam family) bool { return fam.name == name })
	if k < 0 {
		return BlackHole{}, fmt.Errorf("%w: %q", ErrUnknownName, spec)
	}
	value, err := parameterOf(spec, all[k].param)
	switch {
	case err != nil:
		return BlackHole{}, err
	case ads != 4:
		return BlackHole{}, fmt.Errorf("metricfn: %q is a black hole of AdS4; in AdS%d use schwarzschild, or give the metric as a table", spec, ads)
	case name == "rn" && value*value >= 12:
		return BlackHole{}, fmt.Errorf("metricfn: %q has no regular horizon, which needs q² < 12", spec)
	case name == "emd" && value < 0:
		return BlackHole{}, fmt.Errorf("metricfn: %q needs Q ≥ 0", spec)
	}
	f := all[k].metric(value)
	b := BlackHole{name, map[string]Func{"f": f, "h": f}, map[string]float64{}}
	switch name {
	case "rn":
		b.Numbers["q"] = value
	case "emd":
		b.Functions["h"] = EMDRadial(value)
	case "axion":
		b.Functions["mu"] = Constant(value)
	}
	return b, f.Check()
}

// nameOf returns the NAME of NAME:PARAMETER=VALUE, and whether anything follows it.
func nameOf(spec string) (name string, more bool) {
	name, _, more = strings.Cut(spec, ":")
	return strings.ToLower(strings.TrimSpace(name)), more
}

// parameterOf returns the VALUE, a number or a quotient, of NAME:PARAMETER=VALUE.
func parameterOf(spec, parameter string) (float64, error) {
	name, setting, _ := strings.Cut(spec, ":")
	given, text, _ := strings.Cut(setting, "=")
	top, bottom, quotient := strings.Cut(text, "/")
	if !quotient {
		bottom = "1"
	}
	a, errA := strconv.ParseFloat(strings.TrimSpace(top), 64)
	b, errB := strconv.ParseFloat(strings.TrimSpace(bottom), 64)
	if !strings.EqualFold(strings.TrimSpace(given), parameter) || errA != nil || errB != nil || !finite.Is(a/b) {
		return 0, fmt.Errorf("metricfn: %q needs one finite parameter, as in %s:%s=2", spec, strings.TrimSpace(name), parameter)
	}
	return a / b, nil
}
