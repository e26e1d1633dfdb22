package observable

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holode/holode/holo"
)

// Assumptions are what a fit took for granted. Some wrong ones leave no trace,
// because an ordinary metric explains the data all the same.
type Assumptions struct {
	Dimension string `json:"dimension"`
	Equation  string `json:"equation"`
	Unit      string `json:"unit"`
	Errors    string `json:"errors"`
}

// Assumed returns the assumptions of the fit.
func (r *Result) Assumed() Assumptions {
	each := func(of func(k int, d Data) string) string {
		var texts []string
		for k, d := range r.Sets {
			if text := of(k, d); !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
		return strings.Join(texts, "; ")
	}
	return Assumptions{
		Dimension: each(func(_ int, d Data) string { return d.Observable.dimension() }),
		Equation:  each(func(_ int, d Data) string { return d.Observable.Equation }),
		Unit:      each(func(_ int, d Data) string { return d.units() }),
		Errors:    each(func(k int, d Data) string { return r.errors(k, d) }),
	}
}

func (o *Observable) dimension() string {
	if o.Setup.AdS == 0 {
		return cmp.Or(o.Bulk, "that of the equations")
	}
	return fmt.Sprintf("AdS%d, with a boundary of %d dimensions", o.Setup.AdS, o.Setup.AdS-1)
}

func (d Data) units() string {
	o, u := d.Observable, d.Observable.Setup.Units
	switch {
	case !o.Horizon:
		return cmp.Or(o.Unit, "that of the equations")
	case d.unit != nil:
		return fmt.Sprintf("%s/%s, as the heading says", o.Inputs[0].Label(), d.unit.name)
	case u.LearnHorizon:
		return "the data's own, in which the horizon's z is learned"
	case u.Temperature.Value > 0:
		return fmt.Sprintf("the data's own, in which the temperature is %v", u.Temperature)
	case u.Horizon.Value > 0:
		return fmt.Sprintf("the data's own, in which the horizon is at z = %v", u.Horizon)
	}
	return "the horizon's, which is at z = 1"
}

func (r *Result) errors(k int, d Data) string {
	var report holo.Report
	if k < len(r.Data) {
		report = r.Data[k]
	}
	switch {
	case d.Covariance != nil:
		return "correlated, as the covariance gives them"
	case d.Sampling != "":
		return fmt.Sprintf("correlated, as the %s samples give them", d.Sampling)
	case report.Noise == "":
		return "none"
	case report.Correlated:
		return "correlated, as the fit found; sizes from " + string(report.Noise)
	}
	return "independent; sizes from " + string(report.Noise)
}
