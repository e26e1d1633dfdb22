package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Column describes one quantity that a table may hold. The errors of cells such
// as 1.002(5) and 1 ± 0.1 go to the column NAME_err.
type Column struct {
	Name     string
	Aliases  []string            // other headings; case, spacing and Greek spelling do not matter
	Heading  string              // if not empty, the only heading that it may have
	Ratio    bool                // its heading may divide it, as omega/T does; see [Table.Heading]
	Optional bool                // the column may be absent
	Gaps     bool                // cells may be empty, and then read as NaN
	Imag     string              // the column that receives the imaginary parts of complex cells
	Check    func(float64) error // if not nil, is called on every value

	labels bool // cells are any text, and read as 0, 1 … in order of appearance
}

func (c Column) heading() string { return cmp.Or(c.Heading, c.Name) }

// A Spec describes a kind of table. A file with no header holds the first
// columns in order, so the required ones come first.
type Spec struct {
	Columns    []Column
	Positional int // the most columns of a file with no header; zero means all
}

// Sample is the optional column that names each row's jackknife or bootstrap sample.
var Sample = Column{Name: "sample", Optional: true, labels: true}

var errorWords = []string{"err", "error", "sigma", "std", "sd", "stderr", "unc", "uncertainty", "delta", "d"}

// Complex describes a complex quantity by the columns NAME_re, NAME_im, NAME_err,
// NAME_re_err and NAME_im_err, or with no name re, im and so on. Only the first
// is required. The symbols, such as "eta", are what else headings may call it.
func Complex(name string, symbols ...string) []Column {
	if name != "" {
		name, symbols = name+"_", append([]string{name}, symbols...)
	}
	re := compounds([]string{"re", "real", "real part"}, symbols)
	im := compounds([]string{"im", "imag", "imaginary", "imaginary part"}, symbols)
	for _, s := range symbols {
		re, im = append(re, s+"_r", s+"1"), append(im, s+"_i", s+"2")
	}
	return []Column{
		{Name: name + "re", Aliases: slices.Concat(re, symbols), Gaps: true, Imag: name + "im"},
		{Name: name + "im", Aliases: im, Optional: true, Gaps: true},
		Errors(name+"err", symbols...), Errors(name+"re_err", re...), Errors(name+"im_err", im...),
	}
}

// Errors describes the optional standard errors of the quantity that headings
// call by the given symbols.
func Errors(name string, symbols ...string) Column {
	return Column{Name: name, Aliases: compounds(errorWords, symbols), Optional: true, Gaps: true, Check: func(v float64) error {
		if v < 0 {
			return fmt.Errorf("an error of %g is negative", v)
		}
		return nil
	}}
}

// compounds returns the words, alone and on either side of each of the others.
func compounds(words, others []string) []string {
	all := slices.Grow(slices.Clone(words), 2*len(words)*len(others))
	for _, w := range words {
		for _, o := range others {
			all = append(all, w+o, o+w)
		}
	}
	return all
}

// headings maps each accepted heading, as it is and in plain form, to its column.
type headings struct {
	columns      []Column
	exact, loose map[string]int
	list         string // for messages
}

func newHeadings(columns []Column) headings {
	count := len(columns)
	for _, c := range columns {
		count += len(c.Aliases)
	}
	known := headings{columns, map[string]int{}, make(map[string]int, count), ""}
	for k, c := range slices.Backward(columns) { // the earlier column wins
		known.exact[c.heading()], known.loose[plain(c.heading())] = k, k
		known.list = strings.TrimSuffix(c.heading()+","+known.list, ",")
		for i := 0; c.Heading == "" && i < len(c.Aliases); i++ {
			known.loose[plain(c.Aliases[i])] = k
		}
	}
	return known
}

// A heading that is no column's is unknown, or has one divided where it may not be.
const unknown, divided = -1, -2

var (
	numbering = regexp.MustCompile(`^[(\[]?\d+[:)\]] *`)
	bracket   = regexp.MustCompile(` *[(\[（][^(\[（]*[)\]）]$`)
	latin     = map[rune]string{'ω': "omega", 'η': "eta", 'σ': "sigma", 'φ': "phi", 'ϕ': "phi", 'π': "pi", 'δ': "d", 'ℓ': "l"}
)

// find returns the column that a heading stands for, and what it is divided by.
// A number may come first, as in "1:omega", and up to two arguments or units
// in brackets last, as in "Re η(ω) [GeV³]".
func (known headings) find(heading string) (k int, divisor string) {
	if k, ok := known.exact[heading]; ok {
		return k, ""
	}
	heading = numbering.ReplaceAllString(heading, "")
	for name, i := heading, 0; i < 3; name, i = bracket.ReplaceAllString(name, ""), i+1 {
		if k, ok := known.loose[plain(name)]; ok {
			return k, ""
		}
	}
	name, divisor, _ := strings.Cut(plain(heading), "/")
	switch k, ok := known.loose[name]; {
	case !ok:
		return unknown, ""
	case known.columns[k].Ratio:
		return k, strings.ReplaceAll(divisor, "*", "")
	}
	return divided, ""
}

// missing returns the heading of a required column that is not among names, or "".
func (known headings) missing(names []string) string {
	for k, c := range known.columns {
		if !c.Optional && !slices.ContainsFunc(names, func(name string) bool { found, _ := known.find(name); return found == k }) {
			return c.heading()
		}
	}
	return ""
}

// join makes one heading of each run of words that is a known one.
func (known headings) join(words []string) (names []string) {
	for n := 0; len(words) > 0; words = words[n:] {
		for n = min(len(words), 3); n > 1; n-- {
			if k, divisor := known.find(strings.Join(words[:n], " ")); k >= 0 && divisor == "" {
				break
			}
		}
		names = append(names, strings.Join(words[:n], " "))
	}
	return names
}

// plain returns a heading without its case, spacing and brackets. Signs, primes
// and slashes stay, since they make it another quantity.
func plain(name string) string {
	letters := make([]byte, 0, 32)
	for _, r := range strings.ToLower(name) {
		switch {
		case 'a' <= r && r <= 'z':
			letters = append(letters, byte(r))
		case !unicode.IsSpace(r) && !strings.ContainsRune(`_.()[]{}（）`, r) && (r != '-' || name[0] == '-'):
			letters = append(letters, cmp.Or(latin[r], string(r))...)
		}
	}
	return string(letters)
}
