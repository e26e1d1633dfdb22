package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a table.
const (
	MaxRows      = 4_000_000
	MaxMatrix    = 2000      // rows
	maxOthers    = 100_000   // lines that are neither rows nor empty
	maxLineBytes = 1 << 20   // one line
	maxBytes     = 512 << 20 // the whole text
)

var (
	errRows   = fmt.Errorf("more than the limit of %d rows; thin or bin the data", MaxRows)
	errOthers = fmt.Errorf("more than the limit of %d lines of titles, headers and comments", maxOthers)

	listStart = regexp.MustCompile(`^(\s*\(\*.*\*\)\s*?\n)?\s*(?:\w+\s*=\s*)?\{\s*[-{"\d]`)
	unbrace   = strings.NewReplacer("\\\n", "", "\n", "", "{", "", "},", "\n", "};", "\n", "}", "\n")
)

// A line is one that is not empty, with its number in the file.
type line struct {
	text string
	n    int
}

func (l line) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.n, fmt.Errorf(format, args...))
}

// readLines parses no numbers, so that a file past a limit is refused at the
// speed of reading it. Each row of a Mathematica list counts as a line.
func readLines(r io.Reader) ([]line, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB; thin or bin the data", maxBytes>>20)
	}
	all := unsafe.String(unsafe.SliceData(data), len(data)) // a copy would double the memory
	all = strings.ReplaceAll(strings.ReplaceAll(all, "\r\n", "\n"), "\r", "\n")
	if m := listStart.FindStringSubmatch(all); m != nil {
		if strings.Count(all, "{") != strings.Count(all, "}") {
			return nil, errors.New("the braces of the list do not match; the file may be cut short")
		}
		all = strings.Repeat("\n", strings.Count(m[1], "\n")) + unbrace.Replace(all[len(m[0])-1:])
	}
	lines := make([]line, 0, min(strings.Count(all, "\n")+1, MaxRows+maxOthers))
	var ln line
	for text := range strings.SplitSeq(all, "\n") {
		ln = line{strings.TrimPrefix(text, "\ufeff"), ln.n + 1} // where files were joined
		switch {
		case strings.Contains(text, "\x00"):
			return nil, errors.New("the file holds binary data; save the table as CSV or plain text in UTF-8")
		case len(text) > maxLineBytes:
			return nil, ln.errorf("longer than the limit of %d MiB; a table has one point on each line", maxLineBytes>>20)
		case strings.Trim(ln.text, separators) == "":
		case len(lines) == MaxRows+maxOthers:
			return nil, errRows
		default:
			lines = append(lines, ln)
		}
	}
	if len(lines) == 0 {
		return nil, errors.New("the file is empty")
	}
	return lines, nil
}

// A spreadsheet's error value starts like a comment, but stands for a number.
var errorValue = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/[AVD]|N[AV]\b|#+[,;\t] *[-\d])`)

func isComment(text string) bool {
	text = strings.TrimLeft(text, " \t")
	return text != "" && strings.Contains("#%!", text[:1]) && !errorValue.MatchString(text) || strings.HasPrefix(text, "//")
}

// separators lists what may stand between cells. A space means any run of
// spaces and tabs.
const separators = ";\t, "

var signs = map[string]bool{"+": true, "-": true, "±": true, "+-": true, "+/-": true}

// A splitter cuts lines into cells.
type splitter struct {
	text strings.Reader
	csv  *csv.Reader
}

// split returns the trimmed cells of a line, which the next call overwrites.
// A separator within brackets, or a space beside a sign that stands alone, as
// in "1 + 2 I" and "1 ± 0.1", is part of its cell.
func (s *splitter) split(text string, sep rune) []string {
	if s.csv == nil {
		s.csv = csv.NewReader(&s.text)
		s.csv.FieldsPerRecord, s.csv.LazyQuotes, s.csv.ReuseRecord = -1, true, true
	}
	if i := strings.Index(text, "# "); i > 0 && (text[i-1] == ' ' || text[i-1] == '\t') && strings.Count(text[:i], `"`)%2 == 0 {
		text = text[:i]
	}
	if sep == ' ' {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	s.text.Reset(strings.TrimRight(text, " "))
	s.csv.Comma, s.csv.TrimLeadingSpace = sep, sep != '\t'
	fields, _ := s.csv.Read() // with lazy quotes, only an empty line fails
	cells, last := fields[:0], ""
	for _, field := range fields {
		spaced := sep == ' ' && last != "" && (signs[field] || signs[last[strings.LastIndexByte(last, ' ')+1:]] || field == "I" && strings.Contains(last, " "))
		if len(last) < 100 && (spaced || (sep == ' ' || strings.HasPrefix(last, "(")) && strings.Count(last, "(") > strings.Count(last, ")")) {
			cells, field = cells[:len(cells)-1], last+string(sep)+field
		}
		last = strings.TrimSpace(field)
		cells = append(cells, last)
	}
	return cells
}

// filled returns the number of cells up to the last that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// census counts the cells that are numbers, and those that are other text.
func census(cells []string) (numbers, texts int) {
	for _, cell := range cells {
		if _, ok := parseCell(cell); ok {
			numbers++
		} else if cell != "" {
			texts++
		}
	}
	return numbers, texts
}

// separator returns the one that finds several numbers in a line and leaves the
// least of it unexplained, with the census of its cells.
func (s *splitter) separator(text string) (sep rune, numbers, texts int) {
	for _, c := range separators {
		n, t := census(s.split(text, c))
		if sep == 0 || min(n, 2) > min(numbers, 2) || min(n, 2) == min(numbers, 2) && t < texts {
			sep, numbers, texts = c, n, t
		}
	}
	return sep, numbers, texts
}
