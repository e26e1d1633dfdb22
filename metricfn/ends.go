package metricfn

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/internal/thin"
)

// Recovering G from values of f divides by z²(1 - z), which magnifies their
// last digits without bound at both ends. There, G comes from a polynomial
// that is fitted to f instead.

const (
	rounding     = 2e-16 // the least scatter that values of f near 1 can have
	maxFitDegree = 20
	maxFitRows   = 512
)

// rows are values of f at rising z.
type rows struct{ z, f []float64 }

// impliedG returns the G that a value of f implies, for z strictly inside (0, 1).
func impliedG(z, f float64) float64 { return (f/(1-z) - (1 + z)) / (z * z) }

// A form writes f as offset + factor·p for a polynomial p.
type form func(z float64) (offset, factor float64)

func freeForm(float64) (offset, factor float64) { return 0, 1 }

func blackeningForm(z float64) (offset, factor float64) { return (1 - z) * (1 + z), (1 - z) * z * z }

// A patch is a polynomial fitted to the rows on [lo, hi].
type patch struct {
	*Spline
	lo, hi  float64
	rms     float64 // of the residuals in f
	settled bool    // they are only noise, so the patch is better than the rows
}

// fitPatch fits the lowest degree that does about as well as any up to top.
func fitPatch(r rows, lo, hi float64, shape form, top int) patch {
	var zs, ys, factors []float64
	n := min(len(r.z), maxFitRows)
	for _, i := range thin.Indices(len(r.z), n) {
		offset, factor := shape(r.z[i])
		zs, ys, factors = append(zs, r.z[i]), append(ys, r.f[i]-offset), append(factors, factor)
	}
	var best patch
	var roughness float64
	residual := make([]float64, n)
	for degree := 0; degree <= top && (degree == 0 || best.rms > rounding); degree++ {
		s := newSpline(degree, []float64{lo, hi}).leastSquares(zs, ys, factors)
		s.Eval(residual, zs, s.coef)
		floats.Mul(residual, factors)
		floats.Sub(residual, ys)
		norm := floats.Norm(residual, 2)
		if rms := norm / math.Sqrt(float64(n-degree-1)); degree == 0 || rms < 0.8*best.rms {
			best = patch{Spline: s, lo: lo, hi: hi, rms: rms}
			roughness = floats.Distance(residual[1:], residual[:n-1], 2) / norm
		}
	}
	// Noise has a roughness of √2, and more degrees do not lower it.
	best.settled = best.rms <= rounding || n >= 32 && roughness > 1.1 && best.degree <= min(top, n/6)-2
	for i := 0; best.settled && i < len(r.z); i++ {
		offset, factor := shape(r.z[i])
		best.settled = math.Abs(offset+factor*best.At(r.z[i])-r.f[i]) <= 10*max(best.rms, rounding)
	}
	return best
}

// fitEnd returns the patch of G on the first of a run of shrinking windows
// where it settles, or else on the last. It fails if the values do not have the
// form of a blackening factor.
func fitEnd(windows []window) (p patch, err error) {
	for i, w := range windows {
		n := len(w.z)
		top := min(maxFitDegree, n-n/4-3)
		p = fitPatch(w.rows, w.lo, w.hi, blackeningForm, top)
		if p.settled {
			break
		}
		free := fitPatch(w.rows, w.lo, w.hi, freeForm, top+1)
		spare := float64(n - free.degree - 1)
		if (free.settled || i == len(windows)-1) && p.rms > 1e-13+(10+1000/(spare*spare))*free.rms {
			return p, wrongEnd(free)
		}
	}
	return p, nil
}

// A window holds the rows on [lo, hi]; there are at least three.
type window struct {
	rows
	lo, hi float64
}

// wrongEnd names the condition that a free fit to f misses by most.
func wrongEnd(f patch) error {
	value, slope, horizon := f.At(0), f.Derivative().At(0), f.At(1)
	miss := make([]float64, 3)
	if f.lo == 0 {
		miss[0], miss[1] = math.Abs(value-1), math.Abs(slope)*f.hi/100
	}
	if f.hi == 1 {
		miss[2] = math.Abs(horizon)
	}
	switch slices.Index(miss, slices.Max(miss)) {
	case 0:
		return wrongBoundary(value)
	case 1:
		return fmt.Errorf("metricfn: the metric has f′(0) = %.3g, but needs f′(0) = 0 at the boundary, or the viscosity diverges", slope)
	}
	return wrongHorizon(horizon)
}

func wrongBoundary(f float64) error {
	return fmt.Errorf("metricfn: the metric has f(0) = %.10g, but needs f(0) = 1 at the boundary; rescale f", f)
}

func wrongHorizon(f float64) error {
	return fmt.Errorf("metricfn: the metric has f(1) = %.6g, but needs a horizon there, f(1) = 0; rescale z", f)
}
