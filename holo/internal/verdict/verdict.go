// Package verdict says whether a fit can be trusted: it has converged, its
// residuals look like its noise, its unknowns are plausible under their prior, and no
// rival account of the data is decisively likelier.
package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/holode/holode/adjoint/fit"
	"github.com/holode/holode/holo/internal/likelihood"
	"github.com/holode/holode/holo/internal/search"
)

const (
	chance    = 1e-6 // the probability under which something is no accident
	maxPull   = 4.9  // the standard deviations that have that chance
	roughness = 4    // the factor by which a variance may well be misjudged
)

// A Report is a holo.Report.
type Report struct {
	Fitted, Errors                [][]float64
	Noise                         likelihood.Source
	Correlated                    bool
	Residual, Relative, ChiSquare float64
}

// A Fault is a reason to reject a fit.
type Fault struct {
	Set, Row       int     // that are at fault; the row is -1 if there is no one
	Symptom, Cause string  // the last only if it lies in the data themselves
	Noise          float64 // the root mean square of the errors
}

// Judge reports on every set, and returns the first fault, whose Symptom is empty if there is none.
func Judge(s *search.State) ([]Report, Fault) {
	reports, scales, fault := examine(s)
	for k, set := range s.Sets {
		reports[k].tabulate(set, scales[k])
	}
	return reports, fault
}

// Explains reports whether a model has no fault, but for one that lies in the data themselves.
func Explains(s *search.State) bool {
	_, _, fault := examine(s)
	return fault.Symptom == "" || fault.Cause != ""
}

// examine is Judge with the rows in their sorted order, and with a factor in place of their errors.
func examine(s *search.State) (reports []Report, scales []float64, first Fault) {
	count := 0
	for _, set := range s.Sets {
		count += set.Count
	}
	for k, set := range s.Sets {
		report, scale, fault := judge(set, floats.Sum(s.Determined)*float64(set.Count)/float64(count))
		reports, scales, fault.Set = append(reports, report), append(scales, scale), k
		if first.Symptom == "" {
			first = fault
		}
	}
	if first.Symptom == "" {
		first = Fault{Row: -1, Symptom: implausible(s)}
	}
	if s.Slip != nil {
		first.Set, first.Row, first.Cause = s.Slip.Set, s.Slip.Row, "does not go with the other rows, which are explained far better without it: correct it or leave it out"
		first.Symptom = cmp.Or(first.Symptom, "the residuals do not look like noise")
	}
	return reports, scales, first
}

// implausible says what is wrong with a model whatever its residuals, or nothing.
func implausible(s *search.State) string {
	for k, share := range s.Prior.Split(s.Determined) {
		// The data move a number by only the share of the way that they determine.
		if u := s.Prior[k]; u.Number && u.Strain() > maxPull*math.Sqrt(max(share[0], 0.1)) {
			return fmt.Sprintf("%s has to be %.6g, which is %.0f standard deviations from the %.6g that was expected", u.Name, u.Params(u.Theta)[0], u.Strain(), u.Guess)
		} else if u.Contorted() {
			return fmt.Sprintf("%s has to bend %.0f times as much as expected, which is a contorted model", u.Name, u.Strain())
		}
	}
	if s.Stop != fit.Converged && slices.ContainsFunc(s.Sets, func(set *search.Set) bool { return !set.Loss && set.Relative() > likelihood.Computed }) {
		return fmt.Sprintf("it has not converged (%v)", s.Stop)
	}
	return ""
}

// judge weighs the residuals of a set, to which the model has fitted so many directions.
func judge(s *search.Set, directions float64) (Report, float64, Fault) {
	r, fault := Report{Fitted: s.Fitted(s.Out), Correlated: s.Covaries() || s.Noise.Kind != likelihood.Plain}, Fault{Row: -1}
	var residuals, noise, ceiling, noiseDOF float64 // sums of squares, but for the last
	var scaled, values float64                      // those of the residuals and the values, over the size of their unit
	for _, m := range s.Measured {
		off := likelihood.Gather(r.Fitted[m.Index], m.Rows)
		floats.Sub(off, m.Values)
		squares, unit := floats.Dot(off, off), m.Scale*m.Scale
		residuals, noise = residuals+squares, noise+floats.Dot(m.Sigma, m.Sigma)*m.Ceiling*m.Ceiling
		scaled, values = scaled+squares/unit, values+floats.Dot(m.Values, m.Values)/unit
		if k := outlier(m, off); k >= 0 && !s.Loss {
			fault.Row, fault.Cause = s.Origin[m.Rows[k]], fmt.Sprintf("lies %.3g from the fit, far more than its neighbours: correct it or leave it out", math.Abs(off[k]))
		} else if fault.Row < 0 && twoValued(m.Scatter) {
			fault.Cause = "rows at the same or neighbouring points disagree systematically, as if they came from two different systems: fit each on its own"
		}
		floats.Div(off, m.Sigma)
		ceiling, noiseDOF = ceiling+floats.Dot(off, off)/(m.Ceiling*m.Ceiling), noiseDOF+m.DOF
		if r.Noise != likelihood.FromResiduals && (r.Noise == "" || m.Source != likelihood.FromRounding) {
			r.Noise = m.Source
		}
	}
	count := float64(s.Count)
	r.Residual, r.Relative, fault.Noise = math.Sqrt(residuals/count), math.Sqrt(scaled/cmp.Or(values, math.Inf(1))), math.Sqrt(noise/count)

	scale, wrong := r.weigh(s, max(count-directions, 1), ceiling, noiseDOF)
	switch {
	case wrong && r.Residual < 1.5*fault.Noise:
		fault.Symptom = fmt.Sprintf("the residuals (rms %.2g) have a trend that noise would not", r.Residual)
	case wrong:
		fault.Symptom = fmt.Sprintf("the residuals (rms %.2g) are more than noise (%.2g)", r.Residual, fault.Noise)
	case fault.Cause != "":
		fault.Symptom = "the residuals do not look like noise"
	case !s.Given && !s.Loss && values == 0 && r.Residual > likelihood.Computed:
		fault.Symptom = "every value is 0, which says nothing of the noise unless the table gives its errors"
	case !s.Given && !s.Loss && r.Relative > likelihood.MaxNoise:
		fault.Symptom = fmt.Sprintf("the residuals are %.0f%% of the values, too much to take for noise unless the table gives its errors", 100*r.Relative)
	}
	return r, scale, fault
}

// tabulate puts the fitted values in the order of the table, beside its errors times a scale.
func (r *Report) tabulate(s *search.Set, scale float64) {
	sigma := make([]float64, len(s.Origin))
	for c := range r.Fitted {
		floats.AddConst(math.NaN(), sigma)
		for _, m := range s.Measured {
			for k := 0; m.Index == c && k < len(m.Rows); k++ {
				sigma[m.Rows[k]] = scale * m.Sigma[k]
			}
		}
		r.Fitted[c], r.Errors = likelihood.Gather(r.Fitted[c], s.Row), append(r.Errors, likelihood.Gather(sigma, s.Row))
	}
}

// weigh sets χ² and the source of the noise. It returns the factor by which the errors turn
// out larger, and whether the residuals are more than noise. Ceiling is their χ² under the
// largest noise that the table allows, and noiseDOF is the freedom behind that.
func (r *Report) weigh(s *search.Set, dof, ceiling, noiseDOF float64) (scale float64, wrong bool) {
	// A smooth misfit shows best in the residuals that a model can change.
	variances, own, variance := s.Variances(nil, &s.Noise), float64(len(s.R))*s.Excess*s.Excess, 0.0
	for k, c := range s.Classes {
		variance += float64(c.Count) * variances[k] / float64(s.Count)
	}
	ownDOF := max(dof-float64(s.Count-len(s.R)), 1)
	r.ChiSquare = (own + s.Rest/variances[len(variances)-1]) / dof
	wrong = !s.Loss && (significant(own/ownDOF, ownDOF, noiseDOF) || significant(r.ChiSquare, dof, noiseDOF))
	if s.Sparse && !r.Correlated {
		wrong = ceiling > dof && s.Slack > 0 || significant(ceiling/dof, dof, max(noiseDOF, 6))
	}
	excused := r.Relative < likelihood.Numerical
	if s.Exact { // its constants, rounded to the working precision, err alike in every row
		excused = r.Relative < likelihood.Solved || excused && own < 1e3*ownDOF
	}

	scale, plain := 1.0, (floats.Dot(s.R, s.R)+s.Rest)/dof
	if s.Given && !s.Covaries() {
		r.ChiSquare = plain
	} else if !s.Given && (!wrong || excused) {
		scale = math.Sqrt(variance)
		if level := math.Exp(s.Noise.Level.Value); s.Sparse || wrong {
			scale, r.ChiSquare = scale*level, r.ChiSquare/(level*level)
		}
		if (wrong || s.Noise.Kind == likelihood.Smooth) && r.Relative > likelihood.Solved/10 {
			r.Noise = likelihood.FromResiduals
		} else if s.Sparse && s.Slack == 0 && plain < roughness { // they are no more than the least that it can be
			r.Noise = likelihood.FromRounding
			if slices.ContainsFunc(s.Measured, func(m *likelihood.Measured) bool { return m.Source == likelihood.FromScatter }) {
				r.Noise = likelihood.FromScatter // of another column
			}
		}
		wrong = false
	}
	return scale, wrong
}

// significant reports whether a ratio of two variances, with the given degrees
// of freedom, is too large for chance or for a rough idea of the noise.
func significant(ratio, dof, noiseDOF float64) bool {
	return ratio >= roughness && distuv.F{D1: min(dof, 1e3), D2: min(max(noiseDOF, 1), 1e4)}.Survival(ratio) < chance
}

// outlier returns the value that is far off the fit, both in itself and in units of
// its error, and far more so than its neighbours. It is -1 if there is none.
func outlier(m *likelihood.Measured, off []float64) int {
	const (
		neighbours = likelihood.Lonely // on either side
		far        = 9                 // means of theirs, which is 7 standard deviations
	)
	n := len(off)
	distance := func(i int) float64 { return math.Abs(off[i]) }
	pull := func(i int) float64 { return distance(i) / m.Sigma[i] }
	k, largest := 0, 0.0
	for i := range off {
		if p := pull(i); p > largest {
			k, largest = i, p
		}
	}
	// Errors that come from the scatter have grown with the outlier, but not so far.
	stands := largest > maxPull/2 && distance(k) > likelihood.Numerical*math.Abs(m.Values[k])
	if m.Source == likelihood.FromErrors {
		stands = largest*largest > maxPull*maxPull+2*math.Log(float64(n))
	}
	alike := func(size func(int) float64) bool {
		var near []float64
		for i := max(k-neighbours, 0); i < min(k+1+neighbours, n); i++ {
			if i != k {
				near = append(near, size(i))
			}
		}
		next := max(size(max(k-1, 1-k)), size(min(k+1, 2*n-3-k))) // a misfit would show there too
		return size(k) <= far*max(stat.Mean(near, nil), next/3)
	}
	if n < neighbours || !stands || alike(distance) || alike(pull) {
		return -1
	}
	return k
}

// twoValued reports whether a column's scatter jumps between two smooth curves. Its
// size then changes far less from row to row than it does itself; for noise the ratio
// of their squares is a quarter or more.
func twoValued(scatter []float64) bool {
	var jumps, changes float64
	for k := 1; k < len(scatter); k++ {
		a, b := scatter[k-1], scatter[k]
		jumps, changes = jumps+(a-b)*(a-b), changes+(math.Abs(a)-math.Abs(b))*(math.Abs(a)-math.Abs(b))
	}
	return changes < jumps/8*math.Exp(-10/math.Sqrt(float64(len(scatter))))
}
