package observable

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// A Finding is an entry of a fit's summary. It is a line of text if it has a
// Label, and a value for scripts if it has a Key. One with a Profile is a table.
type Finding struct {
	Label, Text string
	Key         string
	Value       any
	Profile     *Profile
}

// Found returns the finding of one estimate.
func Found(key, label string, e holo.Estimate) Finding {
	return Finding{Label: label, Text: e.String(), Key: key, Value: e}
}

func cautioned(text string) Finding {
	return Finding{Label: "caution", Text: text, Key: "caution", Value: text}
}

// Findings returns what follows from the fit. One that does not explain its data
// predicts nothing.
func (r *Result) Findings(ctx context.Context) (findings []Finding, err error) {
	if o := r.Sets[0].Observable; o.Horizon && r.Verdict == "" && !r.Bare {
		findings = r.thermal()
	}
	all := observables(r.Sets)
	if len(all) == 1 && all[0].Alone != nil {
		if caution := all[0].Alone(slices.Clone(all[0].Functions)); caution != "" {
			findings = append(findings, cautioned(caution))
		}
	}
	if r.caution != nil {
		findings = append(findings, cautioned(r.caution.Error()))
	}
	for _, o := range all {
		if o.Findings == nil {
			continue
		}
		own, err := o.Findings(ctx, r)
		if err != nil {
			return nil, err
		}
		findings = append(findings, own...)
	}
	return findings, nil
}

// thermal returns the temperature and the horizon, in as far as the model has them.
func (r *Result) thermal() (findings []Finding) {
	o := r.Sets[0].Observable
	horizon, t := o.thermal(r.Model)
	scaled := o.Setup.Units != Units{}
	if scaled {
		findings = []Finding{Found("horizon", "horizon", horizon), {Key: "frequency_unit", Value: 1 / horizon.Value}}
		findings[0].Text = "z = " + findings[0].Text + " in the data's unit"
	}
	if _, ok := r.Functions[MetricName].(metricfn.Blackening); ok {
		findings = append(findings, Both("temperature", "temperature", t[0], t[1], scaled)...)
	}
	return findings
}

// Both returns the findings of an estimate in the horizon's units and, if they
// differ, in the data's.
func Both(key, label string, own, inData holo.Estimate, differ bool) []Finding {
	f := Found(key, label, own)
	if !differ {
		return []Finding{f}
	}
	if inData.Error < 1e-9*own.Error*math.Abs(inData.Value/own.Value) { // it was given, and that is rounding
		inData.Error = 0
	}
	f.Text = fmt.Sprintf("%v in the horizon's unit, %v in the data's", own, inData)
	return []Finding{f, {Key: key + InDataUnits, Value: inData}}
}

// InDataUnits ends the key of a finding that is in the units of the data.
const InDataUnits = "_in_data_units"
