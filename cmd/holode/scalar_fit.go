package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/table"
)

var condensateTable = table.Spec{Columns: []table.Column{
	{Name: "mass", Aliases: []string{"m", "mq", "m_q", "quark mass"}},
	{Name: "condensate", Aliases: []string{"c", "chiral condensate", "qq", "qbarq", "pbp"}},
	table.Errors("err", "condensate", "c"),
}}

func fitScalar() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scalar FILE",
		Short: "Learn R(z) from a scalar field's labelled points, response curve or condensate",
		Long: `Learn R(z) and its 95% band in φ′ = π, π′ = -R(z)π + m²φ + λφ³, where the horizon
is at z = 0 and the data at z = 1. A coupling that is left out is learned too.
The BTZ paper's field is m² = -1, λ = -1 in these signs.

FILE, or - for standard input, is one of:
  phi,pi,label      points that pass (0) or fail (1) the horizon test
  phi,pi            the response curve of the regular solutions, with errors
                    as phi_err,pi_err or err if there are any
  mass,condensate   with --condensate: the chiral condensate against the quark
                    mass, in GeV and GeV³ or another unit, and perhaps err

metric.csv also has √(fg) = exp ∫R, scaled to 1 at z = 1.
The exit status is 2 if the best R does not explain the data.`,
		Example: `  holode fit scalar labelled.csv --m2 -1 --lambda -1 --layers 9 --out out
  holode fit scalar curve.csv --out out
  holode fit scalar curve.csv --m2 -1 --learn 6 --learn-residue
  holode fit scalar lattice.csv --condensate
  holode fit scalar labelled.csv --m2 -1 --lambda 1 --train paper`,
		Args: oneFile,
	}
	r := newReport(cmd, fitFiles)
	flow := newScalarFlags(cmd, "learned if left out")
	var set scalar.FitSettings
	var residue, radius positive
	flags := cmd.Flags()
	flags.IntSliceVar(&set.Learn, "learn", nil, "also learn the potential's terms of these `POWERS` of φ")
	flags.Var(&residue, "residue", "R has the pole `X`/z at the horizon (default 1, unless the data speak against it)")
	flags.BoolVar(&set.LearnResidue, "learn-residue", false, "learn the pole's residue, with no preference for 1")
	condensate := flags.Bool("condensate", false, "FILE is a chiral condensate; then m² = -3 and R(1) = 4")
	flags.Var(&radius, "radius", "with --condensate, the AdS radius is `L` (learned if left out)")
	cmd.MarkFlagsMutuallyExclusive("residue", "learn-residue")
	training := newScalarTraining(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set.Settings, set.Known, set.Residue = flow.settings(scalar.Settings{}), flow.given, float64(residue)
		if err := cmp.Or(training.check(cmd), refuse(cmd, !*condensate, "needs --condensate", "radius")); err != nil {
			return err
		}
		spec := pointTable
		if *condensate {
			spec = condensateTable
		}
		t, err := r.readTable(cmd, args[0], spec)
		if err != nil {
			if !*condensate && strings.Contains(err.Error(), "condensate") { // in the header that it quotes
				err = fmt.Errorf("%w; for a chiral condensate, add --condensate", err)
			}
			return err
		}
		labels := t.Values("label")
		if err := refuse(cmd, labels == nil, "needs labelled points, and the table has no column label", "layers", "staggered", "cutoff", "threshold", "train"); err != nil {
			return err
		}
		switch {
		case *condensate:
			return r.fitCondensate(cmd, scalar.Condensate{Mass: t.Values("mass"), Value: measurements(t, "condensate", "err"), Radius: float64(radius)}, &set)
		case labels == nil:
			return r.fitResponse(cmd, t, &set)
		}
		samples := make([]scalar.Sample, t.Rows)
		for i, p := range pairUp(t.Values("phi"), t.Values("pi")) {
			samples[i] = scalar.Sample{Point: p, Label: int(labels[i])}
		}
		if training.chosen() {
			return r.trainScalar(cmd, samples, &set, training)
		}
		return r.fitLabels(cmd, samples, &set)
	}
	return cmd
}

func (r *report) fitLabels(cmd *cobra.Command, samples []scalar.Sample, set *scalar.FitSettings) error {
	res, verdict := scalar.FitLabels(cmd.Context(), samples, set)
	if res == nil {
		return verdict
	}
	panels, err := r.judgeLabels(cmd.Context(), res.Model, samples)
	if err != nil {
		return err
	}
	return r.finishScalar(cmd, verdict, res, panels)
}

// judgeLabels adds a model's accuracy to the summary, and returns the maker of
// the panels that show the labels and the horizon test.
func (r *report) judgeLabels(ctx context.Context, m *holo.Model, samples []scalar.Sample) (func() []figure.Panel, error) {
	friction, err := scalar.Friction(m)
	if err != nil {
		return nil, err
	}
	data, set := sampleColumns(samples), scalar.FlowSettings(m)
	ends, err := scalar.Propagate(ctx, friction, scalar.Couplings(m), pairUp(data[0].Values, data[1].Values), set)
	if err != nil {
		return nil, err
	}
	r.line("flow", "%s", describeFlow(set))
	wrong := 0
	test := figure.Panel{X: figure.Axis{Label: "φ"}, Y: figure.Axis{Label: "F at the cutoff", Min: -2 * set.Threshold, Max: 2 * set.Threshold}, Series: labelSeries()}
	for i, end := range ends {
		if end.Label != samples[i].Label {
			wrong++
		}
		if s := &test.Series[1-samples[i].Label]; math.Abs(end.F) < test.Y.Max {
			s.X, s.Y = append(s.X, samples[i].Phi), append(s.Y, end.F)
		}
	}
	accuracy := 1 - float64(wrong)/float64(len(samples))
	r.line("accuracy", "%.2f%% (%d of %d wrong)", 100*accuracy, wrong, len(samples))
	r.set("accuracy", accuracy)
	return func() []figure.Panel { return []figure.Panel{samplePanel(samples), test} }, nil
}

// describeFlow names the flow. Labels do not always show which one made them, and
// under another R comes out distorted.
func describeFlow(set *scalar.Settings) string {
	switch {
	case set.Layers == 0:
		return "continuous (labels from the paper's network need --layers 9)"
	case set.Staggered:
		return fmt.Sprintf("%d staggered layers", set.Layers)
	}
	return fmt.Sprintf("%d layers", set.Layers)
}

// labelSeries returns empty series for the failing points and, on top, the passing ones.
func labelSeries() []figure.Series {
	return []figure.Series{{Style: figure.Points, Label: "fails (1)", Color: figure.Orange}, {Style: figure.Points, Label: "passes (0)"}}
}

func samplePanel(samples []scalar.Sample) figure.Panel {
	p := figure.Panel{X: figure.Axis{Label: "φ"}, Y: figure.Axis{Label: "π"}, Series: labelSeries()}
	for _, sample := range samples {
		s := &p.Series[1-sample.Label]
		s.X, s.Y = append(s.X, sample.Phi), append(s.Y, sample.Pi)
	}
	return p
}

// mayBeCondensate reports whether the two columns of a curve are as well explained
// as a condensate, given what the fit of the curve returned.
func mayBeCondensate(ctx context.Context, c scalar.Curve, set *scalar.FitSettings, res *holo.Result, verdict error) bool {
	const precise = 1e-3
	if verdict == nil && res.Data[0].Relative < precise {
		return false
	}
	if verdict != nil { // the couplings may be part of the mistake
		set = nil
	}
	_, err := scalar.FitCondensate(ctx, scalar.Condensate{Mass: c.Phi.Values, Value: c.Pi}, set)
	return err == nil
}

func (r *report) fitResponse(cmd *cobra.Command, t *table.Table, set *scalar.FitSettings) error {
	c := scalar.Curve{Phi: measurements(t, "phi", "phi_err", "err"), Pi: measurements(t, "pi", "pi_err", "err")}
	res, verdict := scalar.FitCurve(cmd.Context(), c, set)
	if !t.Headed && mayBeCondensate(cmd.Context(), c, set, res, verdict) {
		const ambiguous = "the table has no header, and can be read as a chiral condensate against the quark mass: " +
			"add --condensate if it is one, or a first line phi,pi if it is a response curve"
		if res == nil {
			return fmt.Errorf("%w; %s", verdict, ambiguous)
		}
		return errors.New(ambiguous)
	}
	if res == nil {
		return verdict
	}
	return r.finishScalar(cmd, verdict, res, func() []figure.Panel {
		points, distances, order := c.Fitted(res)
		line, phi := figure.Series{Label: "fit", Color: figure.Black}, figure.Axis{Label: "φ"}
		for _, i := range order {
			line.X, line.Y = append(line.X, points[i].Phi), append(line.Y, points[i].Pi)
		}
		return []figure.Panel{
			{X: phi, Y: figure.Axis{Label: "π"}, Series: []figure.Series{{Style: figure.Points, Label: "data", X: c.Phi.Values, Y: c.Pi.Values}, line}},
			{X: phi, Y: figure.Axis{Label: "distance from the fit"}, Series: []figure.Series{{Style: figure.Points, X: c.Phi.Values, Y: distances}}},
		}
	})
}

func (r *report) fitCondensate(cmd *cobra.Command, c scalar.Condensate, set *scalar.FitSettings) error {
	res, verdict := scalar.FitCondensate(cmd.Context(), c, set)
	if res == nil {
		return verdict
	}
	r.line("misfit", "%.2g%% rms of each value", 100*c.Misfit(res))
	r.set("relative_misfit", c.Misfit(res))
	radius, low, high, separate := scalar.Radius(res.Model)
	r.line("AdS radius L", "%.4g (95%%: %.3g to %.3g)", radius, low, high)
	r.set("radius", map[string]number{"value": number(radius), "low": number(low), "high": number(high)})
	r.set("radius_and_lambda_separate", separate)
	if _, given := set.Known[scalar.Lambda]; !separate && !given {
		r.line("note", "L and λ are not separately determined: λ makes up for another L. Give --radius or --lambda")
	}
	return r.finishScalar(cmd, verdict, res, func() []figure.Panel {
		model := slices.Clone(res.Data[0].Fitted[0])
		floats.Scale(math.Copysign(1, floats.Sum(c.Value.Values)), model)
		for i, mass := range c.Mass {
			if mass == 0 {
				model[i] = math.NaN()
			}
		}
		return dataPanels("quark mass", "condensate", c.Mass, fitted{"data", c.Value.Values, model})
	})
}

// finishScalar reports a fit, whose data the panels show.
func (r *report) finishScalar(cmd *cobra.Command, verdict error, res *holo.Result, panels func() []figure.Panel) error {
	var names []string
	for _, power := range slices.Sorted(maps.Keys(scalar.Couplings(res.Model))) {
		names = append(names, scalar.CouplingName(power))
	}
	r.describe(res, append(names, scalar.ResidueName)...)
	return r.finishFriction(cmd, verdict, res.Model, true, panels)
}

// finishFriction writes a model's R and √(fg), with or without their bands.
func (r *report) finishFriction(cmd *cobra.Command, verdict error, m *holo.Model, bands bool, panels func() []figure.Panel) error {
	z, err := scalar.FlowSettings(m).Nodes()
	layered := err == nil
	if !layered {
		z = hundredths(10, 100)
	}
	friction, volume, err := scalar.Profile(m, z...)
	if err != nil {
		return err
	}
	curves := []curve{newCurve("R", z, friction, layered), newCurve("sqrt_fg", z, volume, layered)}
	for i := 0; !bands && i < len(curves); i++ {
		curves[i].low, curves[i].high = nil, nil
	}
	return r.finish(cmd, verdict, metricFile(curves...), modelFile(m), r.plotFile("fit", func() figure.Figure {
		return figure.Figure{Panels: append([]figure.Panel{curves[0].panel()}, panels()...)}
	}))
}
