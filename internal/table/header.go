package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A header says which cell of a row holds which column.
type header struct {
	line  int      // its index, or -1 if the file has none
	names []string // as written
	width int      // cells in a row
	at    []int    // the cell of each column of the Spec, or -1
}

// findHeader returns the nearest line above lines[first] that names every
// required column. Failing that, the columns stand in the order of the Spec.
func (s Spec) findHeader(lines []string, first int, sep byte) (header, error) {
	known := s.headings()
	row := split(nil, lines[first], sep)
	for i := first - 1; i >= 0; i-- {
		var misfit []string
		for _, names := range readings(lines[i], known) {
			if s.missing(names, known) != nil {
				continue
			}
			if filled(row) <= len(names) && filled(names) <= len(row) {
				return s.named(i, names, known)
			}
			if misfit == nil && !isComment(lines[i]) {
				misfit = names
			}
		}
		if misfit != nil {
			return s.named(i, misfit, known) // the row will be reported
		}
	}
	return s.positional(lines, first, sep, known)
}

// named returns the header that has the given names.
func (s Spec) named(line int, names []string, known headings) (header, error) {
	h := header{line: line, names: names, width: filled(names), at: slices.Repeat([]int{-1}, len(s.Columns))}
	for i, name := range names {
		k := known.find(name)
		if k < 0 {
			continue
		}
		if h.at[k] >= 0 {
			return h, fmt.Errorf("line %d: both %s and %s could be column %s; rename one",
				line+1, quote(names[h.at[k]]), quote(name), s.Columns[k].Name)
		}
		h.at[k] = i
	}
	return h, nil
}

// positional returns the header of a file that has none, unless a line above
// the data looks like a header that says something else.
func (s Spec) positional(lines []string, first int, sep byte, known headings) (header, error) {
	h := header{line: -1, at: slices.Repeat([]int{-1}, len(s.Columns))}
	firstRow := split(nil, lines[first], sep)
	for _, line := range lines[first:min(len(lines), first+100)] { // the first rows may end in gaps
		if row := split(nil, line, sep); len(row) == len(firstRow) && !isComment(line) {
			h.width = max(h.width, filled(row))
		}
	}
	if lines[first] == "0,1,2" { // what pandas calls columns that have no names
		h.line = first
	}
	for i, line := range slices.Backward(lines[:first]) {
		for k, names := range readings(line, known) {
			numbers, _ := census(names)
			likeData := k == slices.Index(separators, sep) && numbers == 0 && !isComment(line)
			if c := s.missing(names, known); c != nil && filled(names) == h.width && (likeData || known.outOfOrder(names)) {
				return h, fmt.Errorf("line %d: no column %s in %s; head the columns %s, or remove the line if it is not a header",
					i+1, c.Name, quote(line), s.names())
			}
		}
	}
	required := len(slices.DeleteFunc(slices.Clone(s.Columns), func(c Column) bool { return c.Optional }))
	if h.width < required || h.width > cmp.Or(s.Positional, len(s.Columns)) {
		return h, fmt.Errorf("line %d: cannot tell what %d columns with no header hold; add a first line that names them, from %s",
			first+1, h.width, s.names())
	}
	for k := range h.width {
		h.at[k] = k
	}
	return h, nil
}

// checkWidth reports a row whose cells may have slipped from their columns.
func (h header) checkWidth(cells []string, sep byte) error {
	least := h.width
	if sep != ' ' {
		least = slices.Max(h.at) + 1 // remarks at the end may be left off
	}
	if len(cells) < least {
		return fmt.Errorf("%d cells in a table of %d columns; a missing value needs an empty cell between commas, semicolons or tabs", len(cells), h.width)
	}
	if n := filled(cells); n > h.width {
		return fmt.Errorf("%d cells in a table of %d columns; name every column, and write numbers with a decimal point and no mark between thousands", n, h.width)
	}
	for i := 1; i < min(len(h.names), len(cells)); i++ { // the first may be an index
		if h.names[i] == "" && cells[i] != "" {
			return fmt.Errorf("%s stands in a column with no heading", quote(cells[i]))
		}
	}
	return nil
}

// missing returns a required column that is not among names, or nil.
func (s Spec) missing(names []string, known headings) *Column {
	for k, c := range s.Columns {
		if !c.Optional && !slices.ContainsFunc(names, func(name string) bool { return known.find(name) == k }) {
			return &c
		}
	}
	return nil
}

// names lists the columns for a message.
func (s Spec) names() string {
	var names []string
	for _, c := range s.Columns {
		names = append(names, c.Name)
	}
	return strings.Join(names, ",")
}

// A caption such as "η versus ω" names the columns, but not in their order.
var caption = regexp.MustCompile(`(?i)^[^,;\t]* (vs\.?|versus|against|function of) [^,;\t]*$`)

// readings returns the ways to cut a line into headings, first at each of the
// separators. A header in a comment often has another one than its data, and
// spaces within its names.
func readings(line string, known headings) [][]string {
	if caption.MatchString(line) {
		return nil
	}
	line = strings.TrimLeft(line, " ")
	if isComment(line) {
		line = strings.TrimLeft(line, "#%!/ \t")
		if label, rest, ok := strings.Cut(line, ":"); ok && len(strings.Fields(label)) == 1 {
			line = rest // "# columns: z f"
		}
	}
	var all [][]string
	for _, sep := range separators {
		all = append(all, split(nil, line, sep))
	}
	words := all[len(all)-1]
	wide := slices.DeleteFunc(split(nil, strings.ReplaceAll(line, "  ", "\t"), '\t'), func(s string) bool { return s == "" })
	return append(all, wide, known.join(words))
}

// headings maps each accepted heading, in plain form, to its column.
type headings map[string]int

func (s Spec) headings() headings {
	known := headings{}
	for k, c := range slices.Backward(s.Columns) { // the earlier column wins
		for _, name := range append([]string{c.Name}, c.Aliases...) {
			known[plain(name)] = k
		}
	}
	return known
}

// find returns the column that name stands for, or -1. Up to two arguments
// or units in brackets may follow the name, as in "Re η(ω) [GeV³]".
func (known headings) find(name string) int {
	for range 3 {
		if k, ok := known[plain(name)]; ok {
			return k
		}
		open := strings.LastIndexAny(name, "([（")
		if open < 0 || strings.TrimRight(name, ")]）") == name {
			break
		}
		name = strings.TrimSpace(name[:open])
	}
	return -1
}

// join makes one heading of each run of words that is a known one.
func (known headings) join(words []string) []string {
	var names []string
	for len(words) > 0 {
		n := min(len(words), 3)
		for n > 1 && known.find(strings.Join(words[:n], " ")) < 0 {
			n--
		}
		names, words = append(names, strings.Join(words[:n], " ")), words[n:]
	}
	return names
}

// outOfOrder reports whether names are a header, by holding two known ones,
// that puts some column away from its position.
func (known headings) outOfOrder(names []string) bool {
	found, moved := 0, false
	for i, name := range names {
		if k := known.find(name); k >= 0 {
			found, moved = found+1, moved || k != i
		}
	}
	return found >= 2 && moved
}

var latin = strings.NewReplacer(
	"ω", "omega", "η", "eta", "σ", "sigma", "φ", "phi", "ϕ", "phi", "π", "pi", "δ", "d", "ℓ", "l",
)

// plain returns a heading without its case, spacing, brackets and TeX. Signs,
// primes and slashes stay, since they make it another quantity.
func plain(name string) string {
	name = latin.Replace(strings.ToLower(name))
	bare := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`_-.()[]{}（）\$"`, r) {
			return -1
		}
		return r
	}, name)
	if strings.HasPrefix(name, "-") {
		return "-" + bare
	}
	return bare
}
