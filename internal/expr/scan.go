// Package expr reads mathematical text into expressions, differentiates them,
// and traces them for the vector engine.
//
// [Parse] makes a syntax tree, a [Scope] gives its names their meaning, and the
// result is a [Node] of a [Graph]. The notation is that of a paper, of
// Mathematica's InputForm or of SymPy. Text can run no code and read no file.
package expr

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits on text.
const (
	MaxLength  = 50_000  // bytes in one expression
	MaxNesting = 200     // brackets and powers within one another
	MaxOrder   = 12      // of a derivative
	MaxNodes   = 200_000 // operations in a graph, with definitions and derivatives written out
)

// An Error is a fault at a place in a text.
type Error struct {
	Text   string
	Offset int // in bytes
	Reason string
}

func (e *Error) Error() string {
	const context = 40
	before, after := []rune(e.Text[:e.Offset]), []rune(e.Text[e.Offset:])
	column := len(before) + 1
	if len(before) > context {
		before = append([]rune{'…'}, before[len(before)-context:]...)
	}
	if len(after) > context {
		after = append(after[:context], '…')
	}
	return fmt.Sprintf("column %d of %q: %s", column, string(before)+string(after), e.Reason)
}

// fail abandons the reading of a text. Every entry point recovers it with catch.
func fail(text string, offset int, format string, args ...any) {
	panic(&Error{text, offset, fmt.Sprintf(format, args...)})
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// A token is a number, a name, an operator, or the end.
type token struct {
	kind   string // number, name, end, or the operator in its plain spelling
	text   string
	value  float64
	offset int
}

const (
	number = "number"
	name   = "name"
	end    = "end"
)

var (
	space        = regexp.MustCompile(`^[\s\pZ]*`)
	numberSyntax = regexp.MustCompile("^(\\d+\\.?\\d*|\\.\\d+)(?:`[`\\d.]*)?(?:(?:[eE]|\\*\\^)([-+]?\\d+))?")
	nameSyntax   = regexp.MustCompile(`^(?:[\pL_]|\\\[\pL+\])(?:[\pL\pM\d_₀-₉]|\\\[\pL+\])*`)
	escape       = regexp.MustCompile(`\\\[\pL+\]`)
	superscript  = regexp.MustCompile(`^⁻?[⁰¹²³⁴-⁹]+`)
	operator     = regexp.MustCompile(`^(?:\*\*|[:=]=|[-+*/^=~,()\[\]{}'−×·′’″])`)

	lowered   = strings.NewReplacer(strings.Fields("⁻ - ⁰ 0 ¹ 1 ² 2 ³ 3 ⁴ 4 ⁵ 5 ⁶ 6 ⁷ 7 ⁸ 8 ⁹ 9")...)
	spellings = strings.NewReplacer(strings.Fields("** ^ == = := = − - × * · * ′ ' ’ ' ″ ''")...)
	greek     = strings.Fields("Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho FinalSigma Sigma Tau Upsilon Phi Chi Psi Omega")
)

// IsName reports whether text is a single name.
func IsName(text string) bool {
	return text != "" && nameSyntax.FindString(text) == text && !escape.MatchString(text)
}

func scan(text string) []token {
	if len(text) > MaxLength {
		fail(text, 0, "the text is past the limit of %d bytes; split it into definitions", MaxLength)
	}
	var tokens []token
	for at := 0; ; {
		at += len(space.FindString(text[at:]))
		rest := text[at:]
		if rest == "" {
			return append(tokens, token{kind: end, offset: at})
		}
		word, next := scanWord(rest)
		if word == "" {
			r, _ := utf8.DecodeRuneInString(rest)
			fail(text, at, "%q has no meaning here; the operators are + - * / ^ and the prime", r)
		}
		for _, t := range next {
			if math.IsInf(t.value, 0) {
				fail(text, at, "the number %s is too large", word)
			}
			t.offset = at
			tokens = append(tokens, t)
		}
		at += len(word)
	}
}

// scanWord returns the word that text begins with, and the tokens it stands for.
func scanWord(text string) (word string, tokens []token) {
	numeral := func(word, digits string) token {
		value, _ := strconv.ParseFloat(digits, 64) // an overflow is Inf
		return token{kind: number, text: word, value: value}
	}
	word = operator.FindString(text)
	if word != "" {
		for _, r := range spellings.Replace(word) {
			tokens = append(tokens, token{kind: string(r), text: word})
		}
		return word, tokens
	}
	word = nameSyntax.FindString(text)
	if word != "" {
		return word, []token{{kind: name, text: escape.ReplaceAllStringFunc(word, unescape)}}
	}
	if m := numberSyntax.FindStringSubmatch(text); m != nil {
		return m[0], []token{numeral(m[0], strings.TrimSuffix(m[1]+"e"+m[2], "e"))}
	}
	word = superscript.FindString(text)
	return word, []token{{kind: "^", text: word}, numeral(word, lowered.Replace(word))}
}

// unescape returns the Greek letter that Mathematica writes as \[Omega].
func unescape(escaped string) string {
	letter, capital := strings.CutPrefix(escaped[2:len(escaped)-1], "Capital")
	i := slices.Index(greek, strings.TrimPrefix(letter, "Curly"))
	switch {
	case i < 0:
		return escaped
	case capital:
		return string('Α' + rune(i))
	}
	return string('α' + rune(i))
}
