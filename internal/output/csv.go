package output

import (
	"math"
	"strconv"
)

// A Column is a named column of numbers. The name is written as it is.
type Column struct {
	Name   string
	Values []float64
}

// CSV returns a table of columns of equal length. Each number has the fewest
// digits that read back to it exactly, and NaN is an empty cell.
func CSV(columns ...Column) []byte {
	var b []byte
	for _, c := range columns {
		b = append(append(b, c.Name...), ',')
	}
	b[len(b)-1] = '\n'
	for i := range columns[0].Values {
		for _, c := range columns {
			if v := c.Values[i]; !math.IsNaN(v) {
				b = strconv.AppendFloat(b, v, 'g', -1, 64)
			}
			b = append(b, ',')
		}
		b[len(b)-1] = '\n'
	}
	return b
}
