package shear_test

import (
	"errors"
	"math"
	"math/cmplx"
	"testing"

	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
)

func modesOf(t testing.TB, f metricfn.Blackening, n int) []shear.Mode {
	t.Helper()
	modes, err := shear.Modes(f, n)
	if err != nil || len(modes) != n {
		t.Fatalf("%d of %d modes, error %v", len(modes), n, err)
	}
	return modes
}

func TestModesMatchPublishedValues(t *testing.T) {
	schwarzschild := modesOf(t, metricfn.Schwarzschild(), 3)
	for _, c := range []struct {
		got, want complex128
		tol       float64
	}{
		{schwarzschild[0].Omega, 1.8494213136 - 2.6638526612i, 1e-9},
		{schwarzschild[1].Omega, 3.16125703 - 4.91641788i, 1e-8},
		{schwarzschild[2].Omega, 4.46434815 - 7.16754119i, 1e-6},
		{modesOf(t, metricfn.ReissnerNordstrom(1), 1)[0].Omega, 1.54185392 - 2.89289404i, 1e-8},
	} {
		if miss := cmplx.Abs(c.got - c.want); !(miss < c.tol) {
			t.Errorf("mode %v misses %v by %.1e", c.got, c.want, miss)
		}
	}
}

// Near extremality the AdS₂ throat puts modes at -2πiTn.
func TestModesOfAColdBlackHole(t *testing.T) {
	f := metricfn.ReissnerNordstrom(3.44)
	for n, m := range modesOf(t, f, 2) {
		want := complex(0, -2*math.Pi*f.Temperature()*float64(n+1))
		if !(cmplx.Abs(m.Omega/want-1) < 0.01) {
			t.Errorf("mode %d is %v, want about %v", n, m.Omega, want)
		}
	}
}

func TestPerturbedIsTheFirstOrderShift(t *testing.T) {
	for _, q := range []float64{1, 3.2} {
		near := metricfn.ReissnerNordstrom(q + 1e-5)
		moved := modesOf(t, near, 2)
		for i, m := range modesOf(t, metricfn.ReissnerNordstrom(q), 2) {
			got, want := m.Perturbed(near)-m.Omega, moved[i].Omega-m.Omega
			if !(cmplx.Abs(got/want-1) < 1e-3) {
				t.Errorf("q = %v, mode %d: shift %v, want %v", q, i, got, want)
			}
		}
	}
}

func TestRoughMetricHasNoModes(t *testing.T) {
	rough := metricfn.Blackening{G: metricfn.Fixed(func(z float64) float64 { return 1 + math.Floor(5*z) })}
	if modes, err := shear.Modes(rough, 1); !errors.Is(err, shear.ErrNoModes) {
		t.Errorf("got %v, error %v", modes, err)
	}
}

func TestRelaxationTime(t *testing.T) {
	cold := metricfn.ReissnerNordstrom(3.4)
	for _, c := range []struct {
		f         metricfn.Blackening
		want, tol float64
	}{
		{metricfn.Schwarzschild(), 1 - math.Log(3)/2 + math.Pi/(6*math.Sqrt(3)), 1e-12},
		{cold, imag(solve(t, cold, nil, 1e-7)[0]) / 1e-7, 1e-7},
	} {
		if got, err := shear.RelaxationTime(c.f); err != nil || !(math.Abs(got-c.want) < c.tol) {
			t.Errorf("got %v, error %v; want %v", got, err, c.want)
		}
	}
}

func BenchmarkModes(b *testing.B) {
	for b.Loop() {
		modesOf(b, metricfn.EMD(5), 3)
	}
}
