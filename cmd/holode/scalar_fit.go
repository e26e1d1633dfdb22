package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holode/holode/holo/observable"
	"github.com/holode/holode/holo/scalar"
	"github.com/holode/holode/metricfn"
)

func fitScalar() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scalar FILE...",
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
		Args: someFiles,
	}
	f := newFitter(cmd)
	flow := newScalarFlags(cmd, "learned if left out")
	var set scalar.FitSettings
	var radius float64
	flags := cmd.Flags()
	flags.IntSliceVar(&set.Learn, "learn", nil, "also learn the potential's terms of these `POWERS` of φ")
	define(cmd, &set.Residue, parsePositive, "residue", "R has the pole `X`/z at the horizon (default 1, unless the data speak against it)")
	flags.BoolVar(&set.LearnResidue, "learn-residue", false, "learn the pole's residue, with no preference for 1")
	condensate := flags.Bool("condensate", false, "FILE is a chiral condensate; then m² = -3 and R(1) = 4")
	define(cmd, &radius, parsePositive, "radius", "with --condensate, the AdS radius is `L` (learned if left out)")
	cmd.MarkFlagsMutuallyExclusive("residue", "learn-residue")
	training := newScalarTraining(cmd)

	f.reference = func(_ *observable.Observable, spec string) (map[string]metricfn.Func, error) {
		r, _, _, err := flow.background(cmd, spec)
		curves := map[string]metricfn.Func{"R": r}
		if _, layered := r.(*metricfn.Layers); !layered {
			curves["sqrt_fg"] = metricfn.Fixed(func(z float64) float64 { return scalar.Volume(r, z)[0] })
		}
		return curves, err
	}
	fit := f.learn
	f.learn = func(sets []observable.Data) error {
		labelled := !*condensate && sets[0].Columns[2].Values != nil
		if err := refuse(cmd, !labelled, "needs labelled points, and the table has no column label", "layers", "staggered", "cutoff", "threshold", "train"); err != nil {
			return err
		}
		if training.chosen() {
			return training.train(f, sets, &set)
		}
		return fit(sets)
	}
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		set.Settings, set.Known = flow.form, flow.given
		if err := cmp.Or(training.check(cmd), refuse(cmd, !*condensate, "needs --condensate", "radius")); err != nil {
			return err
		}
		if *condensate {
			return f.run(scalar.DescribeCondensate(&set, radius), files)
		}
		if training.chosen() {
			set.Layers = cmp.Or(set.Layers, scalar.PaperLayers)
		}
		err := f.run(scalar.Describe(&set), files)
		if err != nil && strings.Contains(err.Error(), "condensate") && !strings.Contains(err.Error(), "--condensate") { // in the header that it quotes
			err = fmt.Errorf("%w; for a chiral condensate, add --condensate", err)
		}
		return err
	}
	return cmd
}
