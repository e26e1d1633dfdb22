package holo

import (
	"github.com/holode/holode/holo/internal/layers"
	"github.com/holode/holode/metricfn"
)

// formerScalars are the settings that a version 1 model file keeps among its
// scalars, by their names there.
var formerScalars = map[string]string{
	"layers": "layers", "uv cutoff": "uv", "ir cutoff": "ir",
	"scalar layers": "scalar layers", "staggered": "staggered", "cutoff": "cutoff", "threshold": "threshold",
}

// migrate brings a model from a version 1 file up to date.
func migrate(m *Model) {
	settings := map[string]float64{}
	for former, name := range formerScalars {
		if value, ok := m.Scalars[former]; ok {
			settings[name] = value
			delete(m.Scalars, former)
		}
	}
	// The shear paper's training left its layers to be read off the nodes.
	if weights, ok := m.Functions["f"].(*metricfn.Layers); ok {
		const paperUV = 0.01
		if grid := layers.Implied(weights.Nodes(), paperUV); grid.Check(weights) == nil {
			settings["layers"], settings["uv"], settings["ir"] = float64(grid.N), grid.Low, grid.High
		}
	}
	if len(settings) > 0 {
		m.Settings = settings
	}
}
