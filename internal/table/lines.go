package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a table.
const (
	MaxRows = 4_000_000

	maxPreamble  = 10_000    // lines above the first row
	maxLineBytes = 64 << 10  // one line
	maxBytes     = 512 << 20 // the whole text
)

// readLines returns the lines of r. It takes the text in blocks and parses
// nothing, so that a file past a limit is refused at the speed of reading it.
func readLines(r io.Reader) ([]string, error) {
	sc := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, maxLineBytes), unicode.BOMOverride(transform.Nop)))
	sc.Buffer(nil, maxLineBytes)
	sc.Split(scanWholeLines)
	var blocks []string
	count, size := 0, 0
	for sc.Scan() {
		block := strings.ReplaceAll(strings.ReplaceAll(sc.Text(), "\r\n", "\n"), "\r", "\n")
		blocks, count, size = append(blocks, block), count+strings.Count(block, "\n"), size+len(block)
		switch {
		case count > MaxRows+maxPreamble:
			return nil, fmt.Errorf("more than the limit of %d rows; thin or bin the data", MaxRows)
		case size > maxBytes:
			return nil, fmt.Errorf("larger than the limit of %d MiB; thin or bin the data", maxBytes>>20)
		case strings.Contains(block, "\x00"):
			return nil, errors.New("the file holds binary data; save the table as CSV or plain text in UTF-8")
		}
	}
	if errors.Is(sc.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is longer than the limit of %d KiB; a table has one point on each line", count+1, maxLineBytes>>10)
	}
	lines := make([]string, 0, count+1)
	for _, block := range blocks {
		lines = slices.AppendSeq(lines, strings.SplitSeq(strings.TrimSuffix(block, "\n"), "\n"))
	}
	return lines, sc.Err()
}

// scanWholeLines is a bufio.SplitFunc that takes all the lines that are complete.
func scanWholeLines(data []byte, atEOF bool) (advance int, block []byte, err error) {
	advance = len(data)
	if !atEOF { // a last CR may have its LF to come
		advance = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// A spreadsheet's error value starts like a comment, but stands for a number.
var errorValue = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/[AVD]|N[AV]\b|#+[,;\t] *[-\d])`)

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") {
		return !errorValue.MatchString(line)
	}
	return strings.HasPrefix(line, "%") || strings.HasPrefix(line, "!") ||
		strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
}

// separators lists what may stand between cells. A space means any run of
// spaces and tabs.
var separators = []byte{';', '\t', ',', ' '}

var tightenSums = strings.NewReplacer(" + ", "+", " - ", "-", " I", "I")

// split appends the trimmed cells of line to dst. A cell that opens with a
// quote or a bracket runs at least to the one that closes it.
func split(dst []string, line string, sep byte) []string {
	if i := strings.Index(line, "# "); i > 0 && (line[i-1] == ' ' || line[i-1] == '\t') {
		line = line[:i]
	}
	if sep == ' ' {
		line = strings.TrimSpace(strings.ReplaceAll(line, "\t", " "))
		if strings.Contains(line, " + ") || strings.Contains(line, " - ") {
			line = tightenSums.Replace(line)
		}
	}
	for {
		line = strings.TrimLeft(line, " ")
		end := enclosed(line)
		next := strings.IndexByte(line[end:], sep)
		if next < 0 {
			return append(dst, unquote(line))
		}
		dst = append(dst, unquote(line[:end+next]))
		line = line[end+next+1:]
	}
}

// enclosed returns the length of the quoted or bracketed text that s starts with.
func enclosed(s string) int {
	if strings.HasPrefix(s, "(") {
		return strings.IndexByte(s, ')') + 1
	}
	n := 0
	for strings.HasPrefix(s[n:], `"`) { // a doubled quote opens the next stretch
		i := strings.IndexByte(s[n+1:], '"')
		if i < 0 {
			break
		}
		n += i + 2
	}
	return n
}

func unquote(cell string) string {
	cell = strings.TrimSpace(cell)
	if n := len(cell); n >= 2 && cell[0] == '"' && cell[n-1] == '"' {
		return strings.TrimSpace(cell[1 : n-1])
	}
	return cell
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
		if _, _, ok := parseCell(cell); ok {
			numbers++
		} else if cell != "" {
			texts++
		}
	}
	return numbers, texts
}

// findData returns the first line that holds two numbers or more, and the
// separator that leaves the least of it unexplained.
func findData(lines []string) (first int, sep byte, err error) {
	blank := true
	for i, line := range lines[:min(len(lines), maxPreamble)] {
		blank = blank && strings.TrimSpace(line) == ""
		if isComment(line) {
			continue
		}
		fewest := len(line)
		for _, s := range separators {
			numbers, texts := census(split(nil, line, s))
			prose := s == ' ' && texts >= numbers
			if numbers >= 2 && texts < fewest && !prose {
				sep, fewest = s, texts
			}
		}
		if sep != 0 {
			return i, sep, nil
		}
	}
	if blank {
		return 0, 0, errors.New("the file is empty")
	}
	return 0, 0, errors.New("no rows of data: a row has two numbers or more, separated by commas, semicolons, tabs or spaces")
}
