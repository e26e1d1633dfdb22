package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/internal/output"
)

func solveScalar() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scalar --metric M (--phi LIST --pi LIST | --points FILE | --amplitude LIST | --draw N)",
		Short: "Propagate a scalar field, trace its response curve, or draw a labelled set",
		Long: `Solve φ′ = π, π′ = -R(z)π + m²φ + λφ³, with the horizon at z = 0 and the data at
z = 1, and print CSV. The BTZ paper's field is m² = -1, λ = -1 in these signs.

--phi and --pi, or --points, carry points inward to the cutoff and give
phi,pi,phi_end,pi_end,F,label. The label is 0 if |F| = |2π/z - m²φ - λφ³| is under
the threshold, and 1 otherwise. A field that blows up has empty cells and label 1.

--amplitude gives phi,pi,amplitude at z = 1 of the solutions that are regular at
the horizon, where φ is the amplitude.

--draw gives phi,pi,label of N random points of each label.`,
		Example: `  holode solve scalar --metric btz --amplitude 0.05:1.5:30
  holode solve scalar --metric quintessence:w=-0.5 --layers 9 --phi 0.25 --pi -0.125
  holode solve scalar --metric planar:d=3 --lambda 1 --layers 9 --draw 1000 --seed 7
  holode solve scalar --metric out/model.json --points labelled.csv`,
		Args: atMost(0),
	}
	var phi, pi, amplitudes, box list
	var sampling scalar.Sampling
	flags := cmd.Flags()
	metric := flags.String("metric", "", "the background `M`: "+frictionNames+", a model.json, or a table z,R")
	flags.Var(&phi, "phi", "φ at z = 1, "+listHelp)
	flags.Var(&pi, "pi", "π at z = 1, a `LIST` to pair with that of φ; a single value goes with each of the other")
	file := flags.String("points", "", "take the points from a `FILE` with the columns phi,pi")
	flags.Var(&amplitudes, "amplitude", "φ at the horizon, a `LIST`")
	define(cmd, &sampling.Count, parseCount, "draw", "draw `N` points that pass the horizon test and N that fail it")
	flags.Var(&box, "box", "draw from `PHI0,PHI1,PI0,PI1` (default 0,1.5,-0.2,0.2)")
	define(cmd, &sampling.Seed, parseSeed, "seed", "the seed `N` of the draw")
	flow := newScalarFlags(cmd, "default -1, or the model's")
	cmd.MarkFlagsRequiredTogether("phi", "pi")
	cmd.MarkFlagsMutuallyExclusive("phi", "points", "amplitude", "draw")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(require(cmd, "metric"), require(cmd, "phi", "points", "amplitude", "draw"),
			refuse(cmd, sampling.Count == 0, "needs --draw", "box", "seed"),
			refuse(cmd, amplitudes != nil, "does not go with --amplitude, whose flow is continuous from the horizon", "layers", "staggered", "cutoff", "threshold")); err != nil {
			return err
		}
		r, v, set, err := flow.background(cmd, *metric)
		if err != nil {
			return err
		}
		switch {
		case amplitudes != nil:
			points, err := scalar.Response(cmd.Context(), r, v, amplitudes, nil)
			if err != nil {
				return err
			}
			return printCSV(cmd, append(pointColumns(points), output.Column{Name: "amplitude", Values: amplitudes})...)
		case sampling.Count > 0:
			if len(box) == 4 && box[0] < box[1] {
				sampling.Box = scalar.Box{Min: scalar.Point{Phi: box[0], Pi: box[2]}, Max: scalar.Point{Phi: box[1], Pi: box[3]}}
			} else if box != nil {
				return errors.New("--box needs four numbers: the least and the greatest φ, then those of π")
			}
			samples, err := scalar.Draw(cmd.Context(), r, v, &sampling, &set)
			if err != nil {
				return err
			}
			labels := output.Column{Name: "label", Values: pluck(samples, func(s scalar.Sample) float64 { return float64(s.Label) })}
			return printCSV(cmd, append(pointColumns(pluck(samples, func(s scalar.Sample) scalar.Point { return s.Point })), labels)...)
		case flags.Changed("points"):
			d, err := load(cmd, *file, func(r io.Reader) (observable.Data, error) { return scalar.Describe(nil).Read(r, nil) })
			if err != nil {
				return err
			}
			phi, pi = d.Columns[0].Values, d.Columns[1].Values
		}
		if len(phi) != len(pi) && min(len(phi), len(pi)) != 1 {
			return fmt.Errorf("--phi has %d values and --pi has %d; they need as many, or one of them just one", len(phi), len(pi))
		}
		points := pairUp(phi, pi)
		ends, err := scalar.Propagate(cmd.Context(), r, v, points, &set)
		if err != nil {
			return err
		}
		return printCSV(cmd, append(pointColumns(points), endColumns(ends)...)...)
	}
	return cmd
}

// pairUp returns the points, where a single φ or π goes with each of the other.
func pairUp(phi, pi []float64) []scalar.Point {
	points := make([]scalar.Point, max(len(phi), len(pi)))
	for i := range points {
		points[i] = scalar.Point{Phi: phi[i%len(phi)], Pi: pi[i%len(pi)]}
	}
	return points
}

func pointColumns(points []scalar.Point) []output.Column {
	return []output.Column{
		{Name: "phi", Values: pluck(points, func(p scalar.Point) float64 { return p.Phi })},
		{Name: "pi", Values: pluck(points, func(p scalar.Point) float64 { return p.Pi })},
	}
}

func endColumns(ends []scalar.End) []output.Column {
	return []output.Column{
		{Name: "phi_end", Values: pluck(ends, func(e scalar.End) float64 { return e.Phi })},
		{Name: "pi_end", Values: pluck(ends, func(e scalar.End) float64 { return e.Pi })},
		{Name: "F", Values: pluck(ends, func(e scalar.End) float64 { return e.F })},
		{Name: "label", Values: pluck(ends, func(e scalar.End) float64 { return float64(e.Label) })},
	}
}
