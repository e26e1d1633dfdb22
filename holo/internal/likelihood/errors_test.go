package likelihood

import (
	"math"
	"math/rand/v2"
	"testing"
)

// errorsOf returns those of a column, by the rows as they were given.
func errorsOf(t *testing.T, x []float64, c Column) *Measured {
	t.Helper()
	d, err := Prepare(Table{X: x, Inputs: 1, Columns: []Column{c}})
	if err != nil {
		t.Fatal(err)
	}
	e := d.Measured[0]
	e.Sigma = Gather(e.Sigma, d.Row)
	return e
}

func TestNoiseComesFromTheData(t *testing.T) {
	const n = 960
	random := rand.New(rand.NewPCG(3, 4))
	even := func(i int) float64 { return 5 * float64(i) / n }
	constant := func(_, _ float64) float64 { return 1e-6 }
	for name, c := range map[string]struct {
		x     func(i int) float64
		sigma func(x, y float64) float64
	}{
		"constant":    {even, constant},
		"relative":    {even, func(_, y float64) float64 { return 1e-3 * y }},
		"two sources": {even, func(x, _ float64) float64 { return 1e-7 + 1e-5*math.Floor(x/2.5) }},
		"logarithmic": {func(i int) float64 { return 5 * math.Pow(1e-4, float64(i)/n) }, constant},
		"unsorted":    {func(int) float64 { return 5 * random.Float64() }, constant},
		"repeated":    {func(i int) float64 { return float64(i % 6) }, constant},
	} {
		x, y, want := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range x {
			x[i] = c.x(i)
			y[i] = math.Exp(x[i]/2) + math.Sin(3*x[i])/3
			want[i] = c.sigma(x[i], y[i])
			y[i] += want[i] * random.NormFloat64()
		}
		got, off := errorsOf(t, x, Column{Values: y}), 0
		for i := range x {
			if math.Abs(math.Log(got.Sigma[i]/want[i])) > 0.4 {
				off++
			}
		}
		if got.Source != FromScatter || off > n/10 {
			t.Errorf("%s: from %s, and off by half in %d rows of %d", name, got.Source, off, n)
		}
	}
}

func TestNoiseOfCleanData(t *testing.T) {
	table := func(n int, step float64) (x []float64, c Column) {
		for i := range n {
			x = append(x, 3*float64(i)/float64(n))
			y := 1 / (1 + x[i]*x[i])
			if step > 0 {
				y, c.Steps = step*math.Round(y/step), append(c.Steps, step)
			}
			c.Values = append(c.Values, y)
		}
		return x, c
	}
	for _, c := range []struct {
		rows       int
		step, want float64
		source     Source
	}{
		{2000, 0, rounding, FromRounding},
		{2000, 1e-6, 1e-6 / math.Sqrt(12), FromRounding},
		{6, 0, rounding, FromResiduals}, // the curve is no noise, and hides what there may be
	} {
		x, column := table(c.rows, c.step)
		got := errorsOf(t, x, column)
		if got.Source != c.source || math.Abs(got.Sigma[0]/c.want-1) > 1e-9 {
			t.Errorf("%+v: got %v from %s", c, got.Sigma[0], got.Source)
		}
	}
}

// Polynomials are slow to follow a peak at the edge, which is no noise for all that.
func TestPeakIsNoNoise(t *testing.T) {
	for _, width := range []float64{0.03, 0.1, 0.3} {
		var x, y []float64
		for i := range 40 {
			w := float64(i+1) / 8
			x, y = append(x, w), append(y, w/(w*w+width*width))
		}
		if got := errorsOf(t, x, Column{Values: y}); got.Source == FromScatter {
			t.Errorf("width %v: a scatter of %v", width, got.Sigma[0])
		}
	}
}

func TestCopiedRowsDoNotHideNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var x, y []float64
	for i := range 200 {
		v := 1e-3 * random.NormFloat64()
		x, y = append(x, float64(i), float64(i), float64(i)), append(y, v, v, v)
	}
	if got := errorsOf(t, x, Column{Values: y}).Sigma[300]; math.Abs(got/1e-3-1) > 0.25 {
		t.Errorf("got %v, want 1e-3", got)
	}
}
