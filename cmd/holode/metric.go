package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/internal/table"
	"github.com/holode/holode/metricfn"
)

const metricHelp = "`M`: schwarzschild, rn:q=2, emd:Q=5, axion:alpha2=1, a model.json, or a table z,f"

var metricTable = table.Spec{Columns: []table.Column{
	{Name: "z"},
	{Name: "f", Aliases: []string{"metric", "blackening", "blackening factor"}},
}}

// loadMetric returns a model that holds the f(z) that a flag names. A table
// whose rows lie on the given nodes, which may be nil, holds those layers' weights.
func loadMetric(cmd *cobra.Command, spec string, nodes []float64) (*holo.Model, error) {
	if f, err := metricfn.Named(spec); !errors.Is(err, metricfn.ErrUnknownName) {
		return bareModel(f), err
	}
	if isModel(spec) {
		return load(cmd, spec, holo.ReadModel)
	}
	f, err := load(cmd, spec, func(r io.Reader) (metricfn.Func, error) {
		t, err := table.Read(r, metricTable)
		if err != nil {
			return nil, err
		}
		z, f := t.Values("z"), t.Values("f")
		if weights := atNodes(nodes, z, f); weights != nil {
			return metricfn.NewLayers(nodes, weights)
		}
		return metricfn.FromTable(z, f)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknownMetric(spec)
	}
	return bareModel(f), err
}

func unknownMetric(spec string) error {
	return fmt.Errorf("the metric %q is neither a file nor one of schwarzschild, rn:q=VALUE, emd:Q=VALUE and axion:alpha2=VALUE", spec)
}

// isModel reports whether a file is a model, and not a table.
func isModel(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// bareModel returns the model of a metric that has no uncertainty.
func bareModel(f metricfn.Func) *holo.Model {
	return &holo.Model{Functions: map[string]metricfn.Func{shear.MetricName: f}}
}

// atNodes returns the values in rising z if there is one row for each node,
// in rising or falling order, and otherwise nil.
func atNodes(nodes, z, values []float64) []float64 {
	z, values = slices.Clone(z), slices.Clone(values)
	if z[0] > z[len(z)-1] {
		slices.Reverse(z)
		slices.Reverse(values)
	}
	if slices.EqualFunc(nodes, z, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
		return values
	}
	return nil
}
