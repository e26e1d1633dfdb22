package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/internal/finite"
)

func parseFinite(text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !finite.Is(v) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	return v, nil
}

// define adds a flag that sets dst to what parse reads.
func define[T any](cmd *cobra.Command, dst *T, parse func(string) (T, error), name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*dst, err = parse(text)
		return err
	})
}

// parseCount reads a whole number from 1 up. Unlike the flag package's integers, it is
// decimal even with a leading zero.
func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("want a whole number, at least 1")
	}
	return n, nil
}

func parseSeed(text string) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("want a whole number from 0 to %d", uint64(math.MaxUint64))
	}
	return n, nil
}

func parsePositive(text string) (float64, error) {
	v, err := parseFinite(text)
	if err != nil || v <= 0 {
		return 0, errors.New("want a positive number")
	}
	return v, nil
}

var plusMinus = regexp.MustCompile(`\+/?-|±`)

// parseMeasured reads a positive number, which may have an error.
func parseMeasured(text string) (holo.Estimate, error) {
	parts := append(plusMinus.Split(text, 2), "0")
	value, errValue := parsePositive(parts[0])
	spread, err := parseFinite(parts[1])
	return holo.Estimate{Value: value, Error: spread}, cmp.Or(err, errValue)
}

func parseExact(text string) (holo.Estimate, error) {
	if plusMinus.MatchString(text) {
		return holo.Estimate{}, errors.New("only a fit can use an error")
	}
	return parseMeasured(text)
}

// pair splits the value NAME=VALUE of a flag.
func pair(text string) (name, value string) {
	name, value, _ = strings.Cut(text, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value)
}

// pairs is a flag that may be repeated, and holds NAME=VALUE for each of several names.
type pairs struct {
	names  []string // in the order given
	values map[string]string
}

func (p *pairs) Type() string   { return "pairs" }
func (p *pairs) String() string { return "" }

func (p *pairs) Set(text string) error {
	name, value := pair(text)
	if value == "" || p.has(name) {
		return errors.New("want NAME=VALUE, once for each name")
	}
	if p.values == nil {
		p.values = map[string]string{}
	}
	p.names, p.values[name] = append(p.names, name), value
	return nil
}

func (p *pairs) has(name string) bool { return p.values[name] != "" }

// A choice is a flag that holds one of some words.
type choice struct {
	value   *string
	options []string
}

// choiceVar defines a flag whose default is the first option.
func choiceVar(cmd *cobra.Command, value *string, name, usage string, options ...string) {
	*value = options[0]
	cmd.Flags().Var(choice{value, options}, name, usage)
}

func (c choice) Type() string   { return strings.Join(c.options, "|") }
func (c choice) String() string { return *c.value }

func (c choice) Set(text string) error {
	i := slices.IndexFunc(c.options, func(o string) bool { return strings.EqualFold(o, text) })
	if i < 0 {
		return fmt.Errorf("choose from %s", strings.Join(c.options, ", "))
	}
	*c.value = c.options[i]
	return nil
}

// atLeast is the Args of a command that takes n or more, which want describes.
func atLeast(n int, want string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < n {
			return usageError(cmd, errors.New("want "+want))
		}
		return nil
	}
}

// atMost is the Args of a command that takes up to n.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return usageError(cmd, fmt.Errorf("unexpected argument %q; a list has no spaces", args[n]))
		}
		return nil
	}
}

var someFiles = atLeast(1, "one FILE or more, or - for standard input")

// require reports that none of the named flags is given. Cobra's own check does not
// point to the help.
func require(cmd *cobra.Command, names ...string) error {
	if slices.ContainsFunc(names, cmd.Flags().Changed) {
		return nil
	}
	return usageError(cmd, fmt.Errorf("give --%s", strings.Join(names, " or --")))
}

// refuse reports the first of the named flags that is given, if they are unusable.
func refuse(cmd *cobra.Command, unusable bool, why string, names ...string) error {
	for _, name := range names {
		if unusable && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s %s", name, why)
		}
	}
	return nil
}
