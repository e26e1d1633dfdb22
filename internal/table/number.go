package table

import (
	"cmp"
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

// A value is a real number, with an imaginary part or an error or neither.
type value struct{ re, im, err number }

var (
	lastDigits = regexp.MustCompile(`^([-+−]?[\d.,]+)\(([\d.]+)\)([eE].+)?$`) // 1.002(5)
	plusMinus  = regexp.MustCompile(`^(.+?) *(?:±|\+/?-) *([^ijI]+)$`)
	pair       = regexp.MustCompile(`^\( *(\S+?) *, *(\S+) *\)$`)

	precisionMark = regexp.MustCompile("`+[0-9.]*")                 // Mathematica's
	bareExponent  = regexp.MustCompile(`^(.?\d?\.\d+)([-+]\d{3})$`) // Fortran drops the E of three digits
	fraction      = regexp.MustCompile(`^([-+]?\d+)/(\d+)$`)
	thousands     = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

	respell = strings.NewReplacer(
		"D", "e", "d", "e", "f", "e", "*^", "e", "*10^", "e", "×10^", "e",
		"−", "-", "+-", "-", "+ ", "+", "- ", "-", "− ", "-",
	)
)

// parseCell reads a number in the spelling of C, Fortran, NumPy, MATLAB, Julia
// or Mathematica. NaN and infinities count as numbers.
func parseCell(s string) (v value, ok bool) {
	if v.re, ok = parseReal(s); ok || !strings.ContainsAny(s, "0123456789") {
		return v, ok
	}
	first, second, part := "", "", &v.im
	if re, im, isSum := cutSum(s); isSum {
		first, second = re, im
	} else if m := lastDigits.FindStringSubmatch(s); m != nil {
		first, second, part = m[1]+m[3], m[2]+m[3], &v.err
		if _, place := (number{text: first}).precision(); !strings.Contains(m[2], ".") {
			second = fmt.Sprint(m[2], "e", place)
		}
	} else if m := plusMinus.FindStringSubmatch(s); m != nil {
		first, second, part = m[1], m[2], &v.err
	} else if m := pair.FindStringSubmatch(s); m != nil {
		first, second = m[1], m[2]
	}
	if v.re, ok = parseReal(first); ok {
		*part, ok = parseReal(second)
	}
	return v, ok
}

// cutSum cuts a+bi, which may be in brackets, into a and +b.
func cutSum(s string) (re, im string, ok bool) {
	s = strings.TrimSuffix(strings.Trim(s, "()"), "m")
	if s == "" || !strings.Contains("iIj", s[len(s)-1:]) {
		return "", "", false
	}
	s = strings.TrimRight(respell.Replace(s[:len(s)-1]), "* ")
	if strings.HasSuffix(s, "+") || strings.HasSuffix(s, "-") {
		s += "1"
	}
	for i := len(s) - 1; i > 0; i-- {
		if (s[i] == '+' || s[i] == '-') && s[i-1] != 'e' && s[i-1] != 'E' {
			return strings.TrimSpace(s[:i]), s[i:], true
		}
	}
	return "0", s, true
}

func parseReal(s string) (number, bool) {
	v, err := strconv.ParseFloat(s, 64)
	if err != nil && strings.Trim(s, ",") == s { // a comma at an end separates cells
		if strings.Contains(s, "`") {
			s = precisionMark.ReplaceAllString(s, "")
		}
		s = respell.Replace(s)
		v, err = strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	}
	switch {
	case err == nil: // ParseFloat also takes Go's hexadecimal and grouped digits
		return number{v, s}, !strings.Contains(s, "x") && !strings.Contains(s, "X") && !strings.Contains(s, "_")
	case bareExponent.MatchString(s):
		return parseReal(bareExponent.ReplaceAllString(s, "${1}e$2"))
	case fraction.MatchString(s):
		var above, below float64
		_, _ = fmt.Sscanf(s, "%f/%f", &above, &below)
		return parseReal(fmt.Sprintf("%.16e", above/below))
	}
	return number{}, false
}

// precision returns the count of significant digits written, and the power of
// ten of the last one.
func (n number) precision() (digits, place int) {
	decimals := 0 // 1 past the mark
	for i := range len(n.text) {
		switch c := n.text[i]; {
		case c == '.' || c == ',':
			decimals = 1
		case c == 'e' || c == 'E':
			exp, _ := strconv.ParseInt(n.text[i+1:], 10, 16) // saturates
			return digits, place + min(int(exp), 308)
		case '0' <= c && c <= '9':
			if place -= decimals; digits > 0 || c != '0' {
				digits++
			}
		}
	}
	return digits, place
}

// marks watches the points and commas in a file's numbers, either of which
// may be a decimal mark or may group thousands.
type marks struct {
	point, comma line // the first number with each
	decimalComma bool // some comma cannot be grouping thousands
}

func (m *marks) see(text string, n int) {
	if m.point.n == 0 && strings.Contains(text, ".") {
		m.point = line{text, n}
	}
	if !m.decimalComma && strings.Contains(text, ",") {
		m.comma, m.decimalComma = cmp.Or(m.comma, line{text, n}), !thousands.MatchString(text)
	}
}

// join takes in the marks of later lines.
func (m *marks) join(later marks) {
	*m = marks{cmp.Or(m.point, later.point), cmp.Or(m.comma, later.comma), m.decimalComma || later.decimalComma}
}

func (m *marks) err() error {
	switch {
	case m.comma.n != 0 && m.point.n != 0:
		return m.comma.errorf("%s has a comma, and %s on line %d a point; use one decimal mark, and no mark between thousands", quote(m.comma.text), quote(m.point.text), m.point.n)
	case m.comma.n != 0 && !m.decimalComma:
		return m.comma.errorf("the comma in %s may mark decimals or thousands; use a decimal point, and no mark between thousands", quote(m.comma.text))
	}
	return nil
}
