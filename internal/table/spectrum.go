package table

import (
	"fmt"
	"slices"
)

// Spectrum describes a complex quantity against frequency, with the columns
// omega, re, im, err, re_err and im_err. Only the first two are required.
// The symbols, such as "eta", are what headings may call the quantity.
func Spectrum(symbols ...string) Spec {
	re := compounds([]string{"re", "real", "real part"}, symbols)
	im := compounds([]string{"im", "imag", "imaginary", "imaginary part"}, symbols)
	for _, s := range symbols {
		re, im = append(re, s+"_r", s+"1"), append(im, s+"_i", s+"2")
	}
	// A conductivity's sigma is no standard deviation.
	errs := slices.DeleteFunc(slices.Clone(errorWords), func(w string) bool { return slices.Contains(symbols, w) })
	return Spec{
		Columns: []Column{
			{Name: "omega", Aliases: []string{"w", "om", "freq", "frequency", "angular frequency"}},
			{Name: "re", Aliases: slices.Concat(re, symbols), Gaps: true, Imag: "im"},
			{Name: "im", Aliases: im, Optional: true, Gaps: true},
			uncertainty("err", compounds(errs, symbols)),
			uncertainty("re_err", compounds(errs, re)),
			uncertainty("im_err", compounds(errs, im)),
		},
		Positional: 3,
	}
}

var errorWords = []string{"err", "error", "sigma", "std", "sd", "stderr", "unc", "uncertainty", "delta", "d"}

// Errors describes the optional standard errors of the quantity that headings
// call by the given symbols.
func Errors(name string, symbols ...string) Column {
	return uncertainty(name, compounds(errorWords, symbols))
}

func uncertainty(name string, aliases []string) Column {
	return Column{Name: name, Aliases: aliases, Optional: true, Gaps: true, Check: notNegative}
}

// compounds returns the words, alone and on either side of each of the others.
func compounds(words, others []string) []string {
	all := slices.Clone(words)
	for _, w := range words {
		for _, o := range others {
			all = append(all, w+o, o+w)
		}
	}
	return all
}

func notNegative(v float64) error {
	if v < 0 {
		return fmt.Errorf("an error of %g is negative", v)
	}
	return nil
}
