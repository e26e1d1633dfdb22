package main

import (
	"errors"
	"math"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/entropy"
	"github.com/holode/holode/internal/figure"
	"github.com/holode/holode/internal/output"
	"github.com/holode/holode/internal/table"
)

var entropyTable = table.Spec{Columns: []table.Column{
	{Name: "l", Aliases: []string{"ell", "ℓ", "width", "strip width"}, Check: aboveZero},
	{Name: "S", Aliases: []string{"entropy", "entanglement entropy", "EE", "S_EE", "S_A"}, Gaps: true},
	table.Errors("S_err", "S", "entropy"),
}, Positional: 2}

func fitEntropy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "entropy FILE [--shear FILE]",
		Short: "Learn B(z) from entanglement entropy, and A(z) with a shear spectrum",
		Long: `Learn B(z) of the metric (-A dt² + B² dz² + dx²)/z² and its 95% band from the
entanglement entropy of strips. With a spectrum of shear viscosity, which fixes
√A/B, learn A(z) too. The entropy says nothing past its deepest surface, and the
band opens there. direct.csv has B from the closed formula, as a check.

FILE, or - for standard input, has the columns l,S, and may have standard errors as
S_err or err. l is the full width with the horizon at z = 1. S is per unit length
with 16πG = 1, and may include any constant.

The exit status is 2 if the best metric does not explain the data.`,
		Example: `  holode fit entropy strips.csv --out out
  holode fit entropy strips.csv --shear spectrum.csv --out out`,
		Args: oneFile,
	}
	r := newReport(cmd, "direct.csv, "+fitFiles)
	var set entropy.FitSettings
	spectrumFile := cmd.Flags().String("shear", "", "also fit the viscosity omega,re,im in `FILE`, and give A")
	cmd.Flags().BoolVar(&set.Normalisation, "normalisation", false, "learn an overall factor of S")
	cmd.Flags().BoolVar(&set.NoKnots, "no-knots", false, "keep every spline a single polynomial")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "-" && *spectrumFile == "-" {
			return errors.New("only one of the two tables can come from standard input")
		}
		t, err := r.readTable(cmd, args[0], entropyTable)
		if err != nil {
			return err
		}
		data := entropy.Table{Width: t.Values("l"), WidthSteps: t.Steps("l"), Entropy: measurements(t, "S", "S_err")}
		if cmd.Flags().Changed("shear") {
			t, err := loadTable(cmd, *spectrumFile, table.Spectrum("eta", "viscosity"))
			if err != nil {
				return err
			}
			r.add("shear_rows", "shear data", "%d rows", t.Rows)
			set.Shear = new(spectrumOf(t))
		}
		res, verdict := entropy.Fit(cmd.Context(), data, &set)
		if res == nil {
			return verdict
		}
		r.describe(res, entropy.ConstantName, entropy.NormalisationName)
		r.add("deepest_z", "deepest surface", "z = %.4g; the entropy says nothing beyond it", res.Scalars[entropy.ReachName])
		z := hundredths(0, 99)
		b, err := entropy.B(res.Model, z...)
		if err != nil {
			return err
		}
		curves := []curve{newCurve("B", z, b, false)}
		direct := r.invert(data, res.Scalars[entropy.NormalisationName], curves[0])
		panels := dataPanels("l", "S(l)", data.Width, fitted{"S", data.Entropy.Values, res.Data[0].Fitted[0]})
		if s := set.Shear; s != nil {
			a, err := entropy.A(res.Model, z...)
			if err == nil && verdict == nil {
				err = r.predict(res.Model, 0)
			}
			if err != nil {
				return err
			}
			curves = append(curves, newCurve("A", z, a, false))
			model := res.Data[1].Fitted
			panels = append(append(panels, curves[1].panel()), dataPanels("ω", "η(ω)", s.Omega, fitted{"Re η", s.Re.Values, model[0]}, fitted{"Im η", s.Im.Values, model[1]})...)
		}
		return r.finish(cmd, verdict, metricFile(curves...), direct, modelFile(res.Model), r.plotFile("fit", func() figure.Figure {
			return figure.Figure{Columns: 3, Panels: append([]figure.Panel{curves[0].panel()}, panels...)}
		}))
	}
	return cmd
}

// invert adds to the summary how the closed formula compares with the learned B,
// and returns its table, which is empty if the data do not allow it. factor is
// their normalisation, or 0.
func (r *report) invert(data entropy.Table, factor float64, b curve) file {
	if factor != 0 {
		values := make([]float64, len(data.Width))
		data.Entropy.Values = floats.ScaleTo(values, 1/factor, data.Entropy.Values)
	}
	direct, err := entropy.Invert(data, b.z)
	if err != nil {
		r.line("closed formula", "not used: the data are too noisy or too sparse")
	} else {
		// Close to the horizon B diverges, and the formula's cubics cannot follow it.
		var worst, last float64
		for i := 0; i < len(direct) && b.z[i] <= 0.9; i++ {
			worst, last = max(worst, math.Abs(direct[i]/b.values[i]-1)), b.z[i]
		}
		r.line("closed formula", "within %.2g of B up to z = %g", worst, last)
		r.set("direct_difference", worst)
	}
	return csvFile("direct", func() []output.Column {
		return []output.Column{{Name: "z", Values: b.z[:len(direct)]}, {Name: "B", Values: direct}}
	})
}
