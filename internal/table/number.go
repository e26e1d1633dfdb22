package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A number is a real number as it was written.
type number struct {
	value float64
	text  string // with the exponent marked by e or E; empty for an absent part
}

// parseCell reads a real or complex number in the spelling of C, Fortran,
// NumPy, MATLAB, Julia or Mathematica. NaN and infinities count as numbers.
func parseCell(s string) (re, im number, ok bool) {
	if re, ok = parseReal(s); ok {
		return re, im, true
	}
	bracketed := strings.HasPrefix(s, "(") && strings.HasSuffix(s, ")")
	if bracketed {
		s = s[1 : len(s)-1]
	}
	a, b, ok := cutSum(respell.Replace(s))
	if !ok && bracketed {
		a, b, ok = strings.Cut(s, ",")
	}
	if !ok {
		return re, im, false
	}
	re, reOK := parseReal(strings.TrimSpace(a))
	im, imOK := parseReal(strings.TrimSpace(b))
	return re, im, reOK && imOK
}

var respell = strings.NewReplacer(
	"D", "e", "d", "e", "*^", "e", "*10^", "e", "×10^", "e",
	"−", "-", "+-", "-", "+ ", "+", "- ", "-", "− ", "-",
)

// cutSum cuts a+bi into a and +b.
func cutSum(s string) (re, im string, ok bool) {
	for _, unit := range []string{"im", "i", "I", "j"} {
		if s, ok = strings.CutSuffix(s, unit); ok {
			break
		}
	}
	if !ok {
		return "", "", false
	}
	s = strings.TrimRight(s, "* ")
	for i := len(s) - 1; i > 0; i-- {
		if (s[i] == '+' || s[i] == '-') && s[i-1] != 'e' && s[i-1] != 'E' {
			return s[:i], s[i:], true
		}
	}
	return "0", s, true
}

// Mathematica follows a number's digits with their precision.
var precisionMark = regexp.MustCompile("`+[0-9.]*")

func parseReal(s string) (number, bool) {
	v, err := strconv.ParseFloat(s, 64)
	if err != nil {
		if strings.Contains(s, "`") {
			s = precisionMark.ReplaceAllString(s, "")
		}
		if strings.Trim(s, ",") != s {
			return number{}, false // that comma separates cells
		}
		s = respell.Replace(s)
		v, err = strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	}
	// ParseFloat also takes Go's hexadecimal and grouped digits.
	if err != nil || strings.Contains(s, "x") || strings.Contains(s, "X") || strings.Contains(s, "_") {
		return number{}, false
	}
	return number{v, s}, true
}

// precision returns the count of significant digits written, and the power of
// ten of the last one.
func (n number) precision() (digits, place int) {
	fraction := false
	for i := range len(n.text) {
		switch c := n.text[i]; {
		case c == '.' || c == ',':
			fraction = true
		case c == 'e' || c == 'E':
			exp, _ := strconv.ParseInt(n.text[i+1:], 10, 16) // saturates
			return digits, place + min(int(exp), 308)
		case '0' <= c && c <= '9':
			if digits > 0 || c != '0' {
				digits++
			}
			if fraction {
				place--
			}
		}
	}
	return digits, place
}

// marks watches the points and commas in a file's numbers, either of which
// may be a decimal mark or may group thousands.
type marks struct {
	point, comma sighting
	decimalComma bool // some comma cannot be grouping thousands
}

// A sighting is the first number seen with a mark.
type sighting struct {
	text string
	line int
}

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

func (m *marks) see(text string, line int) {
	if m.point.line == 0 && strings.Contains(text, ".") {
		m.point = sighting{text, line}
	}
	if !m.decimalComma && strings.Contains(text, ",") {
		m.decimalComma = !thousands.MatchString(text)
		if m.comma.line == 0 {
			m.comma = sighting{text, line}
		}
	}
}

func (m *marks) err() error {
	switch {
	case m.comma.line == 0:
		return nil
	case m.point.line != 0:
		return fmt.Errorf("line %d has %s and line %d has %s; use one decimal mark, and no mark between thousands",
			m.comma.line, quote(m.comma.text), m.point.line, quote(m.point.text))
	case !m.decimalComma:
		return fmt.Errorf("line %d: the comma in %s may mark decimals or thousands; use a decimal point, and no mark between thousands",
			m.comma.line, quote(m.comma.text))
	}
	return nil
}
