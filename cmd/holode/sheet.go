package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"

	"github.com/holode/holode/internal/output"
)

// A sheet is a table of text and numbers, below its header. NaN is an empty cell.
type sheet [][]any

func cell(value any) string {
	if v, ok := value.(float64); ok && math.IsNaN(v) {
		return ""
	}
	return fmt.Sprint(value)
}

// file returns the table as NAME.csv.
func (s sheet) file(name string) file {
	return func() (output.File, error) {
		var b bytes.Buffer
		err := csv.NewWriter(&b).WriteAll(pluck(s, func(row []any) []string { return pluck(row, cell) }))
		return output.File{Name: name + ".csv", Data: b.Bytes()}, err
	}
}

// objects returns the rows for JSON, without their empty cells.
func (s sheet) objects() []map[string]any {
	return pluck(s[1:], func(row []any) map[string]any {
		object := map[string]any{}
		for k, value := range row {
			if cell(value) != "" {
				object[cell(s[0][k])] = forJSON(value)
			}
		}
		return object
	})
}
