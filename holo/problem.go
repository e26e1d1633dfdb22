package holo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/holode/holode/holo/internal/prior"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// A Problem is a model to learn and the data to learn it from. The data sets
// share its functions and scalars by name.
type Problem struct {
	Functions []Function
	Scalars   []Scalar
	Data      []Data

	// Settings go into the model as they are. A [Binder] finds them there.
	Settings map[string]float64
}

// A Function is a named function. Unless it is known, it is learned as a
// [metricfn.Spline] whose size the data decide.
type Function struct {
	Name string

	// Known, if not nil, is the function, and the other fields are unused.
	Known metricfn.Func

	// Blackening makes the function the [metricfn.Blackening] of the spline,
	// and keeps it positive with a regular horizon.
	Blackening bool

	// The spline starts from Guess, plus Shape if that is not nil, and Scale is about
	// how far from there it may be. The default is the size of Shape, or else 1.
	Guess, Scale float64
	Shape        metricfn.Func

	// Range is the domain. The default is [0, 1].
	Range [2]float64

	// Conditions fix values and derivatives at the ends of the range, and
	// Positive keeps the function so between them.
	Conditions []Condition
	Positive   bool

	// Nodes, if not nil, are the only points at which the predictions see the
	// function, as in a layered network. It need not be smooth from one to the next.
	Nodes []float64

	// Decay, if positive, is the expected ratio between successive terms of the
	// Chebyshev series; the default is 0.45. The data overrule it, down to MinDecay.
	Decay, MinDecay float64

	// Size, if positive, fixes the prior instead of leaving it to the evidence. The
	// k-th term after the constant then has the standard deviation Size·Decay^(k-1).
	Size float64

	// MaxSize, if positive, limits the terms of the series. N layers need 3N/2.
	MaxSize int
}

// A Condition fixes the derivative of some Order, from 0 to 6, At an end of a range.
type Condition struct {
	At    float64
	Order int
	Value float64
}

// A Scalar is a named number.
type Scalar struct {
	Name string

	// Value is the number if it is Known, and otherwise a guess.
	Value float64
	Known bool

	// Scale is the standard deviation of the guess, so a measurement with its error
	// will do. The default is ten times the guess, and at least 10.
	Scale float64

	// Positive keeps the number so. Its logarithm is then Gaussian, with the
	// standard deviation Scale/Value, or by default that of a factor of ten.
	Positive bool
}

func (s Scalar) unknown() (*prior.Unknown, error) {
	spec := prior.Spec{Name: s.Name, Number: true, Positive: s.Positive, Guess: s.Value, Scale: cmp.Or(s.Scale, 10*max(1, math.Abs(s.Value)))}
	if s.Positive {
		spec.Scale = cmp.Or(s.Scale/s.Value, math.Ln10)
	}
	if !finite.Is(s.Value+spec.Scale) || s.Scale < 0 || s.Positive && s.Value <= 0 {
		return nil, fmt.Errorf("holo: scalar %q needs a finite Value, above 0 if it is Positive, and a Scale that is not negative", s.Name)
	}
	return prior.New(spec), nil
}

func (f Function) unknown() (*prior.Unknown, error) {
	const maxOrder = 6 // under the degree of a spline with knots
	spec := prior.Spec{
		Name: f.Name, Guess: f.Guess, Scale: f.Scale, Decay: f.Decay, MinDecay: f.MinDecay, Size: f.Size, MaxSize: f.MaxSize,
		Range: cmp.Or(f.Range, [2]float64{0, 1}), Shape: f.Shape, Nodes: f.Nodes, Positive: f.Positive || f.Blackening, Blackening: f.Blackening,
	}
	switch width := spec.Range[1] - spec.Range[0]; {
	case !finite.Is(f.Guess+f.Scale+f.Size) || min(f.Scale, f.Size) < 0 || f.MaxSize < 0 || !(min(f.Decay, f.MinDecay) >= 0 && max(f.Decay, f.MinDecay) < 1):
		return nil, fmt.Errorf("holo: function %q needs a finite Guess, a Scale, Size and MaxSize that are not negative, and a Decay and MinDecay from 0 to under 1", f.Name)
	case !(width > 1e-9*math.Abs(spec.Range[0]) && width > 1/MaxValue && width < MaxValue) || finite.FirstNot(f.Nodes) >= 0:
		return nil, fmt.Errorf("holo: function %q needs a finite range that rises, not %v, and finite nodes", f.Name, spec.Range)
	case f.Blackening && (spec.Range != [2]float64{0, 1} || f.Conditions != nil):
		return nil, fmt.Errorf("holo: function %q is a Blackening, which has its own range and conditions", f.Name)
	}
	for i, c := range f.Conditions {
		twice := slices.ContainsFunc(f.Conditions[:i], func(d Condition) bool { return d.At == c.At && d.Order == c.Order })
		if twice || !slices.Contains(spec.Range[:], c.At) || c.Order < 0 || c.Order > maxOrder || !finite.Is(c.Value) {
			return nil, fmt.Errorf("holo: condition %d of %q has to fix, once, a value or a derivative up to order %d at an end of the range %v", i+1, f.Name, maxOrder, spec.Range)
		}
		spec.Conditions = append(spec.Conditions, prior.Condition(c))
	}
	if f.Blackening {
		spec.Scale = cmp.Or(f.Scale, 1)
	}
	u := prior.New(spec)
	if p := u.Params(u.Theta); finite.FirstNot(p) >= 0 || !(u.Margin(p) > 0) {
		return nil, fmt.Errorf("holo: the guess of %q has to be finite on its range, and positive inside if the function is", f.Name)
	}
	return u, nil
}

// unknowns checks the problem, and returns its unknowns and a model of the rest.
func (p Problem) unknowns() (unknowns prior.Prior, known *Model, err error) {
	known = &Model{Functions: map[string]metricfn.Func{}, Scalars: map[string]float64{}, Settings: p.Settings}
	var names, used []string
	learn := func(u *prior.Unknown, fault error) { unknowns, err = append(unknowns, u), cmp.Or(err, fault) }
	for _, f := range p.Functions {
		names = append(names, f.Name)
		if f.Known == nil {
			learn(f.unknown())
		} else {
			known.Functions[f.Name] = f.Known
		}
	}
	for _, s := range p.Scalars {
		names = append(names, s.Name)
		if s.Known && finite.Is(s.Value) {
			known.Scalars[s.Name] = s.Value
		} else {
			learn(s.unknown())
		}
	}
	if name, ok := repeated(names); ok {
		err = fmt.Errorf("holo: two functions or scalars are named %q", name)
	} else if len(unknowns) == 0 {
		err = errors.New("holo: the problem has nothing to learn")
	}
	for _, d := range p.Data {
		if fault := d.check(names); fault != nil && err == nil {
			err = fmt.Errorf("holo: %s: %w", d.name(), fault)
		}
		used = append(used, d.Uses...)
	}
	for _, u := range unknowns {
		if err == nil && !slices.Contains(used, u.Name) {
			err = fmt.Errorf("holo: %q is unknown, and no data set uses it", u.Name)
		}
	}
	return unknowns, known, err
}

func repeated(names []string) (string, bool) {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return name, true
		}
	}
	return "", false
}
