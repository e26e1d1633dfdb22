package observable

import (
	"cmp"
	"fmt"
	"math"

	"github.com/holode/holode/holo"
)

// differs reports whether an estimate is clearly not the value.
func differs(e holo.Estimate, value float64) bool { return math.Abs(e.Value-value) > 3*e.Error }

// scaleRival returns the rival whose horizon is learned, in some dimension and with or without a normalisation.
func scaleRival(d Data, ads int, normalisation bool) Rival {
	o, r := d.Observable, Rival{Name: "another unit", Odds: SlipOdds}
	if normalisation {
		r = Rival{Name: "another unit and an overall factor", Odds: 2 * SlipOdds}
	}
	origin, dimension := "", ""
	if ads != o.Setup.AdS {
		origin, dimension = fmt.Sprintf("come from AdS%d and to ", ads), fmt.Sprintf("--ads %d ", ads)
		r.Name, r.Odds = fmt.Sprintf("AdS%d in another unit", ads), r.Odds+ChoiceOdds
	}
	r.Change = Assume(func(s *Setup) {
		s.AdS, s.Units, s.Normalisation = ads, Units{LearnHorizon: true}, s.Normalisation || normalisation
	})
	r.Advice = func(r *holo.Result) string {
		horizon, t := o.thermal(r.Model)
		fits, flags := fmt.Sprintf("the horizon that fits is at z = %v", horizon), dimension+"--learn-horizon"
		if o.Functions[0].Name == MetricName || o.Setup.Units.Temperature.Value > 0 {
			fits = fmt.Sprintf("the temperature that fits is %v, with the horizon at z = %v", t[1], horizon)
		}
		if normalisation && differs(r.Scalar(o.Normalisation), 1) {
			flags += " --normalisation"
		}
		return fmt.Sprintf("the %s seem to %sbe in another unit, where %s: give %s%s", o.Inputs[0].plural(), origin, fits, flags, d.instead())
	}
	return r
}

// instead says which flag a flag for other units has to replace.
func (d Data) instead() string {
	switch u := d.Observable.Setup.Units; {
	case u.Horizon.Value > 0:
		return " in place of the horizon"
	case u.Temperature.Value > 0 && d.unit == nil:
		return " in place of the temperature"
	}
	return ""
}

// unitRival takes the frequencies to be in a multiple of the temperature.
func unitRival(d Data, u thermalUnit) Rival {
	o := d.Observable
	in, own, t := o.Inputs[0], o.Setup.Units, 1/u.multiple
	ratio := in.Label() + "/" + u.name
	advice := fmt.Sprintf("the %s seem to be in another unit, as %s: head their column %s/%s", in.plural(), ratio, in.Name, u.heading)
	if d.unit == nil {
		advice += fmt.Sprintf(", or give --temperature %v%s", t, d.instead())
	}
	return Rival{
		Name: "the unit " + ratio, Odds: ChoiceOdds,
		Change: Assume(func(s *Setup) { s.Units = Units{Temperature: holo.Estimate{Value: t}} }),
		Advice: func(r *holo.Result) string {
			// Some black holes have this very temperature in the unit that was assumed.
			if horizon, _ := o.thermal(r.Model); own.Temperature.Value == 0 && !differs(horizon, cmp.Or(own.Horizon.Value, 1)) {
				return ""
			}
			return advice
		},
	}
}
