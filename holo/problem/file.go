package problem

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Limits on a problem. Those on its expressions are in package expr.
const (
	MaxBytes  = 256 << 10
	maxLayers = 100_000

	maxEntries = 64 // inputs, outputs, shoots, functions or numbers
)

// A file holds the keys of a problem file. A value of type any is a number or an
// expression.
type file struct {
	Title      string
	Inputs     []string
	Coordinate string
	From, To   any

	Define, Equations, Start, Outputs []string

	Shoot map[string]struct {
		Guess, Nodes any
		Between      []any
		Until        string
	}
	Functions map[string]functionKeys
	Numbers   map[string]struct {
		Guess    any
		Positive bool
	}

	// Cut replaces the ends, or the solver by Euler steps.
	Cut struct {
		Layers   int
		From, To any
	}
}

type functionKeys struct {
	Argument   string
	Range      []any
	Guess      any
	Conditions []string
	Positive   bool
}

// keys lists those of each table.
var keys = map[string]string{
	"":          "title, inputs, coordinate, from, to, define, equations, start and outputs, all before the first of [shoot.NAME], [functions.NAME] and [numbers.NAME]",
	"shoot":     "guess, between, nodes and until",
	"functions": "argument, range, guess, conditions and positive",
	"numbers":   "guess and positive",
	"cut":       "layers, from and to",
}

var (
	// bareName matches a heading such as [numbers.Δ], whose name TOML wants in quotes.
	bareName = regexp.MustCompile(`(?m)^([ \t]*\[(?:shoot|functions|numbers)\.)([\pL\pM\pN_]+)\]`)

	wrongType = regexp.MustCompile(`cannot (?:decode|store) (?:TOML |an? )?(\w+) in.*`)
)

func decode(text string) (*file, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the text is past the limit of %d bytes", MaxBytes)
	}
	var f file
	text = bareName.ReplaceAllString(strings.TrimPrefix(text, "\ufeff"), `$1"$2"]`)
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&f)
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		key, advice := missing.Errors[0].Key(), keys[""]
		if len(key) > 1 && keys[key[0]] != "" {
			advice = keys[key[0]] + " there; those of the whole problem go before the first [table]"
		}
		line, _ := missing.Errors[0].Position()
		return nil, fmt.Errorf("line %d: the key %s is unknown; use %s", line, strings.Join(key, "."), advice)
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := fault.Position()
		return nil, fmt.Errorf(`line %d, column %d: %s; an expression goes in "double quotes" or, with a backslash, in triple single ones, and a list in [brackets]`,
			line, column, wrongType.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "this key takes no $1"))
	}
	if err != nil {
		return nil, err
	}
	return &f, f.check()
}

func (f *file) check() error {
	for _, k := range []struct {
		missing      bool
		key, example string
	}{
		{f.Coordinate == "", "coordinate", `"z"`}, {f.From == nil, "from", "1"}, {f.To == nil, "to", "0"},
		{len(f.Inputs) == 0, "inputs", `["omega"]`}, {len(f.Equations) == 0, "equations", `["y'' + y = 0"]`},
		{len(f.Start) == 0, "start", `["y = 1", "y' = 0"]`}, {len(f.Outputs) == 0, "outputs", `["value = y"]`},
	} {
		if k.missing {
			return fmt.Errorf("the key %s is missing; add a line such as %[1]s = %s", k.key, k.example)
		}
	}
	if max(len(f.Inputs), len(f.Outputs), len(f.Shoot), len(f.Functions), len(f.Numbers)) > maxEntries {
		return fmt.Errorf("inputs, outputs, shoots, functions and numbers are each limited to %d", maxEntries)
	}
	if f.Cut.Layers < 0 || f.Cut.Layers > maxLayers {
		return fmt.Errorf("layers is %d; it must be from 1 to %d", f.Cut.Layers, maxLayers)
	}
	return nil
}

// expression returns the text of a value that is a number or an expression.
func expression(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return v, nil
	case int64:
		return strconv.FormatInt(v, 10), nil
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64), nil
	case nil:
		return "", errors.New("it is missing")
	}
	return "", errors.New("it must be a number, or an expression in quotes")
}

// argument returns the name of a function's argument.
func (f *file) argument(function string) string {
	return cmp.Or(f.Functions[function].Argument, f.Coordinate)
}

func names[T any](table map[string]T) []string { return slices.Sorted(maps.Keys(table)) }

// under puts a key before an error, if there is one.
func under(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}

// entry returns the key of an entry of a list.
func entry(key string, i int) string { return fmt.Sprintf("%s, entry %d", key, i+1) }
