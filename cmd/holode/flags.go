package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/internal/table"
)

const listHelp = "a `LIST` such as 0.5,1, or FROM:TO:COUNT with both ends included"

// A list is a flag that holds numbers and ranges FROM:TO:COUNT, separated by commas.
type list []float64

func (l *list) Type() string   { return "list" }
func (l *list) String() string { return strings.Trim(fmt.Sprint(*l), "[]") }

func (l *list) Set(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		var v []float64
		for part := range strings.SplitSeq(item, ":") {
			x, err := parseFinite(part)
			if err != nil {
				return err
			}
			v = append(v, x)
		}
		switch {
		case len(v) == 1 && len(*l) < table.MaxRows:
			*l = append(*l, v[0])
		case len(v) != 1 && len(v) != 3:
			return errors.New("a range is FROM:TO:COUNT")
		case len(v) == 1 || v[2] > float64(table.MaxRows-len(*l)):
			return fmt.Errorf("more than the limit of %d values", table.MaxRows)
		case v[2] != math.Trunc(v[2]) || v[2] < 1 || v[2] == 1 && v[0] != v[1]:
			return errors.New("the COUNT of FROM:TO:COUNT is a whole number, at least 2 to include both ends")
		default:
			*l = append(*l, span(v[0], v[1], int(v[2]))...)
		}
	}
	return nil
}

// span returns n even steps with both ends, rounded so that 0.3 prints as 0.3.
func span(from, to float64, n int) []float64 {
	if from == to {
		return slices.Repeat([]float64{from}, n)
	}
	v := floats.Span(make([]float64, n), from, to)
	decimals := 15 - int(math.Ceil(math.Log10(max(math.Abs(from), math.Abs(to)))))
	for i := 1; i < n-1; i++ {
		v[i] = scalar.Round(v[i], decimals)
	}
	v[n-1] = to
	return v
}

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

// pair splits the value NAME=VALUE of a flag.
func pair(text string) (name, value string) {
	name, value, _ = strings.Cut(text, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value)
}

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

// require marks flags that must be given.
func require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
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
