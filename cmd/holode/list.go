package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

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
