package holo

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/holode/holode/holo/internal/posterior"
	"github.com/holode/holode/internal/finite"
	"github.com/holode/holode/metricfn"
)

// Coverage95 is the half-width of a 95% band, in standard errors.
const Coverage95 = posterior.Normal

// An Estimate is a value with its standard error: that of the normal distribution
// whose 95% band is as wide as its own.
type Estimate struct {
	Value float64 `json:"value"`
	Error float64 `json:"error"`

	// Skew is how many standard errors the middle of the band lies above Value.
	Skew float64 `json:"-"`
}

func between(value, below, above float64) Estimate {
	e := Estimate{Value: value, Error: (below + above) / (2 * Coverage95)}
	if e.Error > 0 {
		e.Skew = (above - below) / (2 * e.Error)
	}
	return e
}

// Band returns the interval that holds the truth 95 times in 100.
func (e Estimate) Band() (low, high float64) {
	return e.Value + (e.Skew-Coverage95)*e.Error, e.Value + (e.Skew+Coverage95)*e.Error
}

// Times returns the estimate of c times the quantity.
func (e Estimate) Times(c float64) Estimate {
	return Estimate{c * e.Value, math.Abs(c) * e.Error, math.Copysign(1, c) * e.Skew}
}

// String shows the error to two digits, and the value down to the same place.
func (e Estimate) String() string {
	if !(e.Error > 0) || !finite.Is(e.Error+e.Value) {
		return fmt.Sprintf("%.12g", e.Value)
	}
	if e.Error >= 10 && math.Abs(e.Value)+e.Error < 1e6 {
		unit := math.Pow(10, math.Floor(math.Log10(e.Error))-1)
		return fmt.Sprintf("%.0f ± %.0f", unit*math.Round(e.Value/unit), unit*math.Round(e.Error/unit))
	}
	digits := math.Floor(math.Log10(math.Abs(e.Value))) - math.Floor(math.Log10(e.Error)) + 2
	return fmt.Sprintf("%#.*g ± %.2g", int(min(max(digits, 2), 15)), e.Value, e.Error)
}

// linear returns the estimate of a value that changes by slopes along the axes, and
// then with each unseen change.
func (m *Model) linear(value float64, slopes []float64) Estimate {
	unseen := slopes[len(m.axes):]
	below, above := m.mixture.Band(slopes, floats.Dot(unseen, unseen), math.Inf(1))
	return between(value, below, above)
}

// signed is like linear for a quantity that keeps its sign, and of which some power is linear.
func (m *Model) signed(value float64, slopes []float64, power float64) Estimate {
	floats.Scale(1/value, slopes)
	unseen := slopes[len(m.axes):]
	below, above := m.mixture.Band(slopes, floats.Dot(unseen, unseen), 1/power)
	return between(1, 1-grow(-below, power), grow(above, power)-1).Times(value)
}

// grow returns the factor by which a quantity grows if, to first order, it does so by
// some share. The given power of it is linear, or for 0 its logarithm.
func grow(share, power float64) float64 {
	if power == 0 {
		return min(math.Exp(share), MaxValue)
	}
	return math.Pow(max(1+power*share, 0), 1/power)
}

// Estimate returns the quantities that f computes from the model, with their
// errors. These cover what the data leave open as well as their noise.
//
// It calls f on the model and on a few dozen that differ from it by 1e-6, so f
// should be smooth, and accurate to 1e-8 or better. If an error is not small beside its
// quantity, it also calls f on [Model.Draws]. The band keeps a sign that they all keep,
// and bends as they do, as far as that of an exponential.
func (m *Model) Estimate(f func(*Model) ([]float64, error)) ([]Estimate, error) {
	return m.estimate(f, true)
}

// estimate makes the draws only if the quantities may bend, or keep a sign.
func (m *Model) estimate(f func(*Model) ([]float64, error), bends bool) ([]Estimate, error) {
	values, err := f(m)
	if err != nil {
		return nil, err
	}
	values = slices.Clone(values)
	n := len(m.axes) + len(m.unseen())
	slopes := make([]float64, len(values)*n)
	for j := range n {
		point := make([]float64, n)
		point[j] = 1e-6
		if j < len(m.axes) {
			point[j] /= max(m.axes[j].Size, 1/MaxValue)
		}
		moved, err := f(m.moved(point))
		if err != nil { // perhaps the model is at the edge of the domain
			point[j] = -point[j]
			moved, err = f(m.moved(point))
		}
		if err != nil {
			return nil, err
		} else if len(moved) != len(values) {
			return nil, fmt.Errorf("holo: the number of quantities changes from %d to %d within their errors", len(values), len(moved))
		}
		for i, v := range values {
			slopes[i*n+j] = (moved[i] - v) / point[j]
		}
	}
	var powers map[int]float64
	if bends {
		powers = m.powers(f, values, slopes)
	}
	estimates := make([]Estimate, len(values))
	for i, v := range values {
		if power, ok := powers[i]; ok {
			estimates[i] = m.signed(v, slopes[i*n:][:n], power)
		} else {
			estimates[i] = m.linear(v, slopes[i*n:][:n])
		}
	}
	return estimates, nil
}

// powers finds the quantities that are near zero, given their slopes, and yet never cross
// it. For each it returns the power, from 1 to 0, that is most nearly linear over the draws.
func (m *Model) powers(f func(*Model) ([]float64, error), values, slopes []float64) map[int]float64 {
	const (
		near, few     = 8, 6  // standard errors within which the power matters, and the draws that show it
		crosses, many = 3, 48 // the same for a crossing: one that they miss is too rare to change a band much
	)
	tried, draws := []float64{1, 0.75, 0.5, 0.25, 0}, few
	n, random, misses := len(slopes)/max(len(values), 1), rand.New(rand.NewPCG(1, 1)), map[int][]float64{}
	for i, v := range values {
		if distance := math.Abs(v) / floats.Norm(slopes[i*n:][:n], 2); v != 0 && distance < near {
			misses[i] = make([]float64, len(tried))
			if distance < crosses {
				draws = many
			}
		}
	}
	for k := 0; k < draws && len(misses) > 0; k++ {
		model, point := m.draw(random)
		drawn, err := f(model)
		for i := 0; err == nil && i < min(len(values), len(drawn)); i++ {
			ratio := drawn[i] / values[i]
			if ratio < 0 {
				delete(misses, i)
			}
			for j := 0; j < len(misses[i]) && ratio > 0 && finite.Is(ratio); j++ {
				guess := grow(floats.Dot(slopes[i*n:][:n], point)/values[i], tried[j])
				misses[i][j] += math.Abs(ratio-guess) / (ratio + guess)
			}
		}
	}
	powers := map[int]float64{}
	for i, miss := range misses {
		powers[i] = tried[floats.MinIdx(miss)]
	}
	return powers
}

// At returns the named function at each z, or nil if there is no such function.
func (m *Model) At(name string, z ...float64) []Estimate {
	if m.Functions[name] == nil {
		return nil
	}
	_, linear := m.Functions[name].(*metricfn.Spline) // whose draws could keep a sign only by chance
	estimates, _ := m.estimate(func(m *Model) ([]float64, error) {
		values, f := make([]float64, len(z)), m.Functions[name]
		for i := range z {
			values[i] = f.At(z[i])
		}
		return values, nil
	}, !linear || slices.Contains(m.positive, name))
	return estimates
}

// Scalar returns the named scalar. Its value is NaN if there is none.
func (m *Model) Scalar(name string) Estimate {
	v, ok := m.Scalars[name]
	if !ok {
		return Estimate{Value: math.NaN()}
	}
	slopes := make([]float64, len(m.axes))
	for j, axis := range m.axes {
		slopes[j] = axis.Size * floats.Sum(axis.Direction[name])
	}
	if slices.Contains(m.positive, name) { // its logarithm is what is Gaussian
		return m.signed(v, slopes, 0)
	}
	return m.linear(v, slopes)
}

// Predict returns the count predictions of a predictor that is bound to the
// model, with their errors. It is like [Model.Estimate], but costs one Jacobian,
// leaves out the unseen depths, and makes no draws.
func (m *Model) Predict(ctx context.Context, predict Predictor, count int, uses ...string) ([]Estimate, error) {
	p, values := m.Params(uses...), make([]float64, count)
	var jac []float64
	if len(m.axes) > 0 {
		jac = make([]float64, count*len(p))
	}
	if err := predict(ctx, values, jac, p); err != nil {
		return nil, err
	}
	directions := make([]float64, len(p)*len(m.axes)) // by parameter
	for k, name := range uses {
		first, size := len(m.Params(uses[:k]...)), len(m.Params(name))
		for j, axis := range m.axes {
			for i, v := range axis.Direction[name][:min(size, len(axis.Direction[name]))] {
				directions[(first+i)*len(m.axes)+j] = axis.Size * v
			}
		}
	}
	estimates, slopes := make([]Estimate, count), make([]float64, len(m.axes))
	for i, v := range values {
		clear(slopes)
		for k := 0; jac != nil && k < len(p); k++ {
			if along := directions[k*len(slopes):][:len(slopes)]; floats.Norm(along, 1) > 0 { // a condition may fix it
				floats.AddScaled(slopes, jac[i*len(p)+k], along)
			}
		}
		estimates[i] = m.linear(v, slopes)
	}
	return estimates, nil
}
