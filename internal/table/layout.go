package table

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A reader finds which cell of a row holds which column, and gathers them.
type reader struct {
	splitter
	known   headings
	sep     rune
	header  line     // of number 0 if the file has none
	names   []string // as written
	width   int      // cells in a row
	at      []int    // the cell of each column of the Spec, or -1
	rows    []string
	lines   []int    // of the rows
	columns []column // as in the Spec
	marks   marks
}

var (
	// A caption, such as "η versus ω", names columns in no particular order.
	caption      = regexp.MustCompile(`(?i)^[^,;\t]* (vs\.?|versus|against|and|of|at|for) [^,;\t]*$`)
	label        = regexp.MustCompile(`^[#%!/\s]+(\pL+\.? ?(\d*) ?:)?`)     // "# columns: z f" or "# column 2: f"
	rowName      = regexp.MustCompile(`^"[^".,]*".*[^"]$`)                  // R's, which its header does not count
	pandasHeader = regexp.MustCompile(`^0[,;\t ]1[,;\t ]2([,;\t ]3\b.*)?$`) // its names for columns that have none
)

// firstRow returns the index of the first row, and its separator. Below a header
// a row is any line with a number. Otherwise it has numbers and nothing else.
func (r *reader) firstRow(lines []line) (int, rune, error) {
	headed := false
	for i, ln := range lines[:min(len(lines), maxOthers+1)] {
		if r.readings(ln.text) != nil {
			headed = true
		} else if !isComment(ln.text) {
			if sep, numbers, texts := r.separator(ln.text); numbers > 1 && texts == 0 || numbers > 0 && headed {
				return i, sep, nil
			}
		}
	}
	if len(lines) > maxOthers && (headed || isComment(lines[maxOthers].text)) {
		return 0, 0, errOthers
	}
	if headed {
		return 0, 0, errors.New("no rows of data below the header")
	}
	return 0, 0, lines[0].errorf("the file starts %s, and has no rows of numbers alone and no header with the columns needed from %s", quote(lines[0].text), r.known.list)
}

// readings returns the ways to cut a line into headings that name every required
// column. A header in a comment often has another separator than its rows.
func (r *reader) readings(text string) (all [][]string) {
	for i, sep := range separators + " " {
		names := slices.Clone(r.split(label.ReplaceAllString(text, ""), sep))
		if i == len(separators) { // with spaces within headings too
			names = r.known.join(names)
		}
		if r.known.missing(names) == "" && !caption.MatchString(text) {
			all = append(all, names)
		}
	}
	return all
}

// findHeader takes the nearest header above the first row, but for comments of
// another width. It returns the index of the line below that, or 0.
func (r *reader) findHeader(above []line, first line) int {
	row := slices.Clone(r.split(first.text, r.sep))
	for i, ln := range slices.Backward(above) {
		all := r.readings(ln.text)
		fits := slices.IndexFunc(all, func(names []string) bool { return filled(row) <= len(names) && filled(names) <= len(row) })
		if fits >= 0 || all != nil && !isComment(ln.text) { // a row that does not fit is reported later
			r.header, r.names = ln, all[max(fits, 0)]
			if len(row) == len(r.names)+1 && rowName.MatchString(first.text) {
				r.names = slices.Insert(r.names, 0, "")
			}
			return i + 1
		}
	}
	return 0
}

// byName finds the columns among the names of the header.
func (r *reader) byName() error {
	r.width = filled(r.names)
	for i, name := range r.names {
		k, divisor := r.known.find(name)
		if k < 0 {
			continue
		}
		own := r.known.columns[k].heading()
		if name != own && slices.Contains(r.names, own) && (strings.EqualFold(name, own) || divisor != "") {
			continue // t beside T, or omega/T beside omega
		}
		if r.at[k] >= 0 {
			return r.header.errorf("both %s and %s could be column %s; rename one", quote(r.names[r.at[k]]), quote(name), own)
		}
		r.at[k], r.columns[k].heading, r.columns[k].divisor = i, name, divisor
	}
	return nil
}

// byPosition puts the columns of a file with no header in the order of the
// Spec. No title may look like a header, or like a damaged row.
func (r *reader) byPosition(above []line, first line, most int) error {
	if pandasHeader.MatchString(first.text) {
		r.header = first
	}
	row := r.split(first.text, r.sep)
	r.width = max(filled(row), min(len(row), most))
	for _, ln := range slices.Backward(above) {
		cells := r.split(ln.text, r.sep)
		numbers, texts := census(cells)
		leading, _ := census(cells[:min(1, len(cells))])
		if !isComment(ln.text) && (numbers > texts || leading > 0 || filled(cells) == r.width) {
			return r.unclear(ln, cells)
		}
	}
	for k, c := range r.known.columns {
		if r.width > most || rowName.MatchString(first.text) || c.Heading != "" || k >= r.width && !c.Optional {
			return first.errorf("cannot tell what %d columns with no header hold; add a first line that names them, from %s", r.width, r.known.list)
		}
		if k < r.width {
			r.at[k] = k
		}
	}
	return nil
}

// unclear reports a line that is neither a row nor the table's header.
func (r *reader) unclear(ln line, names []string) error {
	if r.names != nil {
		return ln.errorf("%s names other columns than line %d; give the table one header, with the columns side by side", quote(ln.text), r.header.n)
	}
	return ln.errorf("%s is not a row of numbers, and as a header it has no column %s; head the columns from %s, or correct or remove the line",
		quote(ln.text), cmp.Or(r.known.missing(names), "for each cell"), r.known.list)
}

// checkSkipped reports a line that is not read although it may be a row, or
// that names the columns otherwise than they are read.
func (r *reader) checkSkipped(ln line) error {
	row := r.split(ln.text, r.sep)
	if numbers, _ := census(row); numbers > 1 && filled(row) == r.width && !slices.Contains(r.at, 0) && !strings.Contains(row[0], " ") {
		return ln.errorf("%s may start a comment or be the label of a row; change the label, or delete the row", quote(row[0]))
	}
	words := strings.FieldsFunc(label.ReplaceAllString(ln.text, ""), func(c rune) bool { return strings.ContainsRune(separators+`"\$`, c) })
	if r.names != nil && plain(strings.Join(words, "")) == plain(strings.Join(r.names, "")) {
		return nil
	}
	names := r.known.join(words)
	var cells []int // whence the columns that it names are read, or -1
	for _, name := range names {
		if k, divisor := r.known.find(name); k >= 0 && divisor == "" {
			cells = append(cells, r.at[k])
		} else if k != unknown {
			cells = append(cells, -1)
		}
	}
	m, wide := label.FindStringSubmatch(ln.text), len(names) == r.width || len(words) == r.width
	misplaced := m != nil && m[2] != "" && len(cells) == 1 && strconv.Itoa(cells[0]+1) != m[2]
	differs := misplaced || slices.Contains(cells, -1) || !slices.IsSorted(cells) && !caption.MatchString(ln.text)
	partial := wide && r.names == nil && slices.Equal(cells, []int{0}) && !caption.MatchString(ln.text) // as in "omega |eta| arg"
	if r.readings(ln.text) != nil || partial || differs && (wide || len(cells) >= min(r.width, len(names), 3)) {
		return r.unclear(ln, names)
	}
	return nil
}
