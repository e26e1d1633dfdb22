// Package trial makes imperfect data for the observables' tests, and scores
// what is learned from them.
package trial

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo"
	"github.com/holode/holode/metricfn"
)

// Must returns v, and panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Span returns n even steps with both ends.
func Span(from, to float64, n int) []float64 { return floats.Span(make([]float64, n), from, to) }

// Z returns the points at which a learned function is judged.
func Z() []float64 { return Span(0.01, 0.99, 99) }

// Metrics returns black holes that lie in no spline space.
func Metrics() []metricfn.Blackening {
	return []metricfn.Blackening{
		metricfn.EMD(3),
		{G: metricfn.Fixed(func(z float64) float64 { return 1 + math.Sin(3*z)/2 })},
		{G: metricfn.Fixed(func(z float64) float64 { return 1 / (1 + 3*z*z) })},
	}
}

// Bump returns a Gaussian of height 1.
func Bump(z, centre, width float64) float64 {
	return math.Exp(-(z - centre) * (z - centre) / (width * width))
}

// Noisy returns the values with Gaussian noise of the given size, which is
// relative to each value half of the time.
func Noisy(random *rand.Rand, values []float64, size float64) holo.Column {
	var c holo.Column
	relative := float64(random.IntN(2))
	for _, v := range values {
		c.Values = append(c.Values, v+size*math.Pow(math.Abs(v), relative)*random.NormFloat64())
	}
	return c
}

// Rounded returns the values as a file with so many decimals has them.
func Rounded(values []float64, decimals int) holo.Column {
	var c holo.Column
	for _, v := range values {
		c.Values = append(c.Values, math.Round(v*math.Pow10(decimals))/math.Pow10(decimals))
		c.Steps = append(c.Steps, math.Pow10(-decimals))
	}
	return c
}

// A Score compares estimates with the truth.
type Score struct {
	Mean, Worst float64 // relative error
	Width       float64 // the mean relative half-width of the band
	Held        float64 // the share of the bands that hold the truth
}

// Judge scores the estimates of a function at z.
func Judge(estimates []holo.Estimate, z []float64, truth func(float64) float64) (s Score) {
	n := float64(len(z))
	for i, z := range z {
		want := truth(z)
		miss, width := math.Abs(estimates[i].Value/want-1), holo.Coverage95*estimates[i].Error/math.Abs(want)
		s.Mean, s.Worst, s.Width = s.Mean+miss/n, max(s.Worst, miss), s.Width+width/n
		if miss <= width {
			s.Held += 1 / n
		}
	}
	return s
}

var rounds = flag.Int("rounds", 1, "repeat the trials of the error bands so many times")

// Bands checks that, over seeded trials with each metric, few and many rows and
// little and much noise, the bands hold the truth and are not needlessly wide.
func Bands(t *testing.T, fit func(random *rand.Rand, f metricfn.Blackening, rows int, noise float64) Score) {
	t.Helper()
	random := rand.New(rand.NewPCG(7, 7))
	var held, excess, count float64
	for _, f := range slices.Repeat(Metrics(), *rounds) {
		for _, rows := range []int{12, 80} {
			for _, noise := range []float64{1e-5, 1e-3} {
				s := fit(random, f, rows, noise)
				held, excess, count = held+s.Held, excess+math.Log(s.Width/s.Mean), count+1
			}
		}
	}
	held, excess = held/count, math.Exp(excess/count)
	t.Logf("in %v trials the bands hold %.0f%%, at %.1f times the error", count, 100*held, excess)
	if held < 0.85 || excess > 10 {
		t.Error("want 85% or more, at 10 times or less")
	}
}

// Fails checks that there is an error, and that it names the cause.
func Fails(t *testing.T, cause string, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want one with %q", err, cause)
	}
}

// Misfit is [Fails] for a fit that does not explain its data.
func Misfit(t *testing.T, cause string, err error) {
	t.Helper()
	if _, ok := errors.AsType[*holo.MisfitError](err); !ok {
		t.Errorf("got the error %v, want a misfit", err)
	}
	Fails(t, cause, err)
}
