package scalar

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode"
)

// A Point is the field and its momentum π = φ′.
type Point struct{ Phi, Pi float64 }

// The labels, as in the paper.
const (
	Pass = 0
	Fail = 1
)

// A Sample is a point at z = 1 with the outcome of its horizon test.
type Sample struct {
	Point
	Label int // Pass or Fail
}

// An End is a point after its way inward. If the field blew up before the
// cutoff, the numbers are NaN and the label is Fail.
type End struct {
	Point
	F     float64 // 2π/z - V′(φ)
	Label int
}

// Propagate carries each point from z = 1 to the cutoff, and tests it there.
// To do so again and again with other parameters, use [NewFlow].
func Propagate(ctx context.Context, r metricfn.Func, v Potential, points []Point, s *Settings) ([]End, error) {
	t, err := newTester(r, v, s)
	if err != nil {
		return nil, err
	}
	for i, p := range points {
		if err := p.check(i, len(points)); err != nil {
			return nil, err
		}
	}
	return t.test(ctx, points)
}

// Accuracy returns the share of the samples whose label the flow reproduces.
func Accuracy(ctx context.Context, r metricfn.Func, v Potential, samples []Sample, s *Settings) (float64, error) {
	ends, err := Propagate(ctx, r, v, pointsOf(samples), s)
	if err != nil {
		return 0, err
	}
	return agreement(ends, samples), nil
}

func agreement(ends []End, samples []Sample) float64 {
	var right float64
	for i, end := range ends {
		if end.Label == samples[i].Label {
			right++
		}
	}
	return right / float64(len(ends))
}

func pointsOf(samples []Sample) []Point {
	points := make([]Point, len(samples))
	for i, s := range samples {
		points[i] = s.Point
	}
	return points
}

// flatten returns the points as the inputs of a flow.
func flatten(points []Point) []float64 {
	x := make([]float64, 0, 2*len(points))
	for _, p := range points {
		x = append(x, p.Phi, p.Pi)
	}
	return x
}

// check reports a point, the i-th of n, that is past the limit or not a number.
func (p Point) check(i, n int) error {
	if !(math.Abs(p.Phi) <= maxField && math.Abs(p.Pi) <= maxField) {
		return fmt.Errorf("scalar: point %d of %d is (%v, %v), and φ and π may be at most %g in size", i+1, n, p.Phi, p.Pi, maxField)
	}
	return nil
}

// A tester applies one flow's horizon test.
type tester struct {
	batch     *ode.Batch
	params    []float64
	threshold float64
}

func newTester(r metricfn.Func, v Potential, s *Settings) (*tester, error) {
	f, err := NewFlow(r, v, s)
	if err != nil {
		return nil, err
	}
	set, _ := s.resolve(r) // NewFlow has checked them
	batch, err := ode.NewBatch(f.System, f.From, f.To, &f.ODE)
	return &tester{batch, f.Params, set.Threshold}, err
}

func (t *tester) test(ctx context.Context, points []Point) ([]End, error) {
	out := make([]float64, 3*len(points))
	if err := exceptBlowUps(t.batch.Solve(ctx, out, t.params, flatten(points))); err != nil {
		return nil, err
	}
	ends := make([]End, len(points))
	for i := range ends {
		ends[i] = End{Point{out[3*i], out[3*i+1]}, out[3*i+2], Fail}
		if math.Abs(ends[i].F) < t.threshold {
			ends[i].Label = Pass
		}
	}
	return ends, nil
}

var errTooFast = errors.New("varies too fast to follow")

// exceptBlowUps returns err, unless it only says that some fields blew up. That
// includes stiffness, since checkFriction rules out its other cause.
func exceptBlowUps(err error) error {
	if err == nil {
		return nil
	}
	batch, ok := errors.AsType[*ode.BatchError](err)
	if !ok {
		return err
	}
	for i, cause := range batch.Errs {
		if errors.Is(cause, ode.ErrStepLimit) {
			return fmt.Errorf("scalar: the field of point %d %w: %w", batch.Members[i]+1, errTooFast, cause)
		}
	}
	return nil
}

// Response returns φ and π at z = 1 of the solution that is regular at the
// horizon, for each amplitude φ(0). Together they trace the response curve.
func Response(ctx context.Context, r metricfn.Func, v Potential, amplitudes []float64, s *Settings) ([]Point, error) {
	f, err := NewRegularFlow(r, v, s)
	if err != nil {
		return nil, err
	}
	for i, a := range amplitudes {
		if !(math.Abs(a) <= maxField) {
			return nil, fmt.Errorf("scalar: amplitude %d of %d is %v, and may be at most %g in size", i+1, len(amplitudes), a, maxField)
		}
	}
	f.ODE.AbsTol = f.ODE.RelTol / 1000 * min(1, floats.Norm(amplitudes, math.Inf(1)))
	batch, err := ode.NewBatch(f.System, f.From, f.To, &f.ODE)
	if err != nil {
		return nil, err
	}
	out := make([]float64, 2*len(amplitudes))
	if err := batch.Solve(ctx, out, f.Params, amplitudes); err != nil {
		if failed, ok := errors.AsType[*ode.BatchError](err); ok {
			err = fmt.Errorf("scalar: the field of amplitude %v does not reach z = 1; it blows up or varies too fast: %w", amplitudes[failed.Members[0]], failed.Errs[0])
		}
		return nil, err
	}
	points := make([]Point, len(amplitudes))
	for i := range points {
		points[i] = Point{out[2*i], out[2*i+1]}
	}
	return points, nil
}
