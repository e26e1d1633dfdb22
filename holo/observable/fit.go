package observable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
)

// Fit learns what the tables depend on, each with its own noise. They may be of
// different observables, which share their functions and numbers by name.
//
// It also weighs the rivals of what was assumed. If the best model does not
// explain the data, or a rival is far likelier, the result comes with a
// [*holo.MisfitError] that names the cause. With any other error it is nil.
func Fit(ctx context.Context, settings *holo.Settings, sets ...Data) (*Result, error) {
	if len(sets) == 0 || slices.ContainsFunc(sets, func(d Data) bool { return d.Observable == nil }) {
		return nil, errors.New("observable: a fit needs data, each with its Observable")
	}
	o, s := sets[0].Observable, *cmp.Or(settings, &holo.Settings{})
	if k, _, err := confirm(ctx, sets, s.Start, nil); err != nil {
		return nil, fmt.Errorf("%s: the model that the fit starts from cannot be solved: %w", sets[k].label(), err)
	}
	var result *holo.Result
	var verdict error
	if o.Learn != nil {
		result, verdict = o.Learn(ctx, sets)
	} else {
		result, verdict = learnLong(ctx, s, sets)
	}
	if result == nil {
		return nil, verdict
	}
	k, caution, err := confirm(ctx, sets, result.Model, result.Data)
	if err != nil && verdict == nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		verdict = &holo.MisfitError{Data: sets[k].label(), Index: k, Residual: result.Data[k].Residual, Symptom: "its own model cannot be solved", Cause: err.Error()}
	} else if ctx.Err() == nil {
		caution = cmp.Or(caution, err)
	}
	result.Observable, result.Source = o.Name, o.Source
	if verdict != nil {
		result.Verdict = verdict.Error()
	}
	return &Result{Result: result, Sets: sets, caution: caution}, verdict
}

// confirm returns the first table whose observable does not confirm the model, and why, and
// the first caution.
func confirm(ctx context.Context, sets []Data, m *holo.Model, reports []holo.Report) (_ int, caution, _ error) {
	for k, d := range sets {
		if d.Observable.Confirm == nil {
			continue
		}
		d, err := d.checked()
		if err != nil { // which the fit reports
			continue
		}
		var fitted *holo.Report
		if reports != nil {
			fitted = &reports[k]
		}
		own, err := d.Observable.Confirm(ctx, d, m, fitted)
		if err != nil {
			return k, caution, err
		}
		caution = cmp.Or(caution, own)
	}
	return 0, caution, nil
}

// fit fits the problem against no rivals but those of the settings.
func (p posed) fit(ctx context.Context, s holo.Settings) (*holo.Result, error) {
	s.Start = cmp.Or(s.Start, p.start)
	result, verdict := holo.Fit(ctx, p.Problem, &s)
	for k := 0; result != nil && k < len(p.shifts); k++ {
		for _, fitted := range result.Data[k].Fitted {
			floats.AddConst(p.shifts[k], fitted)
		}
	}
	return result, verdict
}

// learn fits the tables against their rivals, and names the cause of a misfit.
func learn(ctx context.Context, s holo.Settings, sets []Data) (*holo.Result, error) {
	p, err := pose(ctx, sets)
	if err != nil {
		return nil, err
	}
	s.Advice = cmp.Or(s.Advice, sets[0].Observable.Advice, "check the errors, and the dimension, the equation and the unit that were assumed")
	var unmeasured error
	for _, d := range sets {
		unmeasured = cmp.Or(unmeasured, placeholder(d))
	}
	if unmeasured == nil {
		s.Rivals = slices.Concat(s.Rivals, rivals(ctx, sets))
	}
	result, verdict := p.fit(ctx, s)
	if result == nil {
		return nil, verdict
	}
	switch misfit, ok := errors.AsType[*holo.MisfitError](verdict); {
	case unmeasured != nil:
		verdict = unmeasured
	case ok && advice(result) != "":
		misfit.Cause = advice(result)
	case ok && misfit.Cause == s.Advice:
		misfit.Cause = cmp.Or(blameImaginary(ctx, sets), misfit.Cause)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return result, verdict
}

// Plain returns the [holo.Result] of what [Fit] returned.
func Plain(r *Result, verdict error) (*holo.Result, error) {
	if r == nil {
		return nil, verdict
	}
	return r.Result, verdict
}
