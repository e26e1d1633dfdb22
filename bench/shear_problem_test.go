package main

import (
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/holode/holode/holo/shear"
	"github.com/holode/holode/metricfn"
	"github.com/holode/holode/ode/sym"
)

// This file restates the shear inputs of peers/workloads.py, and finds their answers
// without the code that is timed.

const zIR, zUV, layerCount = 0.99, 0.01, 10

var (
	omega = floats.Span(make([]float64, 2000), 0.0005, 1)
	theta = []float64{1, -0.5, 0.25, -0.125, 0.0625, -0.03125, 0.015625, -0.0078125}
)

// powers is the peers' form of g, a polynomial with its coefficients for parameters.
type powers []float64

func (g powers) Params() []float64                       { return g }
func (g powers) With(p []float64) metricfn.Func          { return powers(p) }
func (g powers) Trace(z sym.Real, p []sym.Real) sym.Real { return sym.Apply(g, z, p) }

func (g powers) At(z float64) (v float64) {
	for k := len(g) - 1; k >= 0; k-- {
		v = v*z + g[k]
	}
	return v
}

// Eval sums the even and the odd powers apart, which halves the latency. The
// number of coefficients is even.
func (powers) Eval(dst, zs, p []float64) {
	for i, z := range zs {
		even, odd, square := p[len(p)-2], p[len(p)-1], z*z
		for k := len(p) - 3; k > 0; k -= 2 {
			even, odd = even*square+p[k-1], odd*square+p[k]
		}
		dst[i] = even + z*odd
	}
}

func (powers) Formula(z sym.Real, p []sym.Real) (v sym.Real) {
	for _, c := range slices.Backward(p) {
		v = v.Mul(z).Add(c)
	}
	return v
}

func (powers) Grad(dst []float64, z float64, _ []float64) (first, n int) {
	for k, power := 0, 1.0; k < len(dst); k, power = k+1, power*z {
		dst[k] = power
	}
	return 0, len(dst)
}

var metric = metricfn.Blackening{G: powers(theta)}

func shearFlow(t testing.TB) *shear.Flow {
	f, err := shear.NewFlow(metric, &shear.Settings{Cutoffs: shear.Cutoffs{UV: zUV, IR: zIR}})
	check(t, err)
	return f
}

// misfit is a member's squared distance from the target 1 + ω²/2 + iω/2.
func misfit(m int, eta, grad []float64) float64 {
	w := omega[m]
	re, im := eta[0]-1-w*w/2, eta[1]-w/2
	grad[0], grad[1] = 2*re, 2*im
	return re*re + im*im
}

func shearSlope(z, w, f float64, eta complex128) complex128 {
	u := complex(z, 0)*eta - complex(0, w)
	return complex(0, -w/f) * (u*u - complex((1-f)/(z*z), 0))
}

// referenceFlow returns η at every frequency, by Richardson extrapolation of the
// midpoint rule over steps that grow away from the horizon.
func referenceFlow(p []float64) []complex128 {
	f := metricfn.Blackening{G: powers(p)}
	mesh := floats.LogSpan(make([]float64, 25), 1-zIR, 1-zUV)
	eta := make([]complex128, len(omega))
	for m, w := range omega {
		slope := func(s float64, y complex128) complex128 { return -shearSlope(1-s, w, f.At(1-s), y) }
		y := complex(1, w)
		for i, s := range mesh[:len(mesh)-1] {
			var table [5]complex128
			for k := range table {
				n := 2 * (k + 1)
				h := (mesh[i+1] - s) / float64(n)
				a, b := y, y+complex(h, 0)*slope(s, y)
				for j := 1; j < n; j++ {
					a, b = b, a+complex(2*h, 0)*slope(s+float64(j)*h, b)
				}
				table[k] = b
				for j := k - 1; j >= 0; j-- {
					r := float64(k+1) / float64(j+1)
					table[j] = table[j+1] + (table[j+1]-table[j])*complex(1/(r*r-1), 0)
				}
			}
			y = table[0]
		}
		eta[m] = y
	}
	return eta
}

var exactFlow = sync.OnceValue(func() []complex128 { return referenceFlow(theta) })

var exactJacobian = sync.OnceValue(func() []float64 {
	jac := mat.NewDense(2*len(omega), len(theta), nil)
	fd.Jacobian(jac, func(dst, p []float64) {
		for m, eta := range referenceFlow(p) {
			dst[2*m], dst[2*m+1] = real(eta), imag(eta)
		}
	}, theta, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-4, Concurrent: true})
	return jac.RawMatrix().Data
})

// layeredLoss returns a layered network with the misfit for its output.
func layeredLoss(t testing.TB, layers int) (sym.System, *shear.Flow, []float64) {
	nodes, err := (&shear.Settings{Layers: layers}).Nodes()
	check(t, err)
	weights, err := metricfn.Sample(metric, nodes)
	check(t, err)
	f, err := shear.NewFlow(weights, nil)
	check(t, err)
	return withMisfit(f.System), f, weights.Params()
}

// withMisfit returns a shear system with the misfit for its output.
func withMisfit(sys sym.System) sym.System {
	sys.Output = func(_ sym.Real, eta, _, x []sym.Real) []sym.Real {
		target := sym.Complex{Re: x[0].Square().Scale(0.5).Shift(1), Im: x[0].Scale(0.5)}
		return []sym.Real{sym.Complex{Re: eta[0], Im: eta[1]}.Sub(target).Abs2()}
	}
	return sys
}

func layeredGradient(weights []float64) []float64 {
	const step = (zIR - zUV) / layerCount
	return fd.Gradient(nil, func(weights []float64) (loss float64) {
		for m, w := range omega {
			eta := complex(1, w)
			for n := layerCount; n > 0; n-- {
				eta -= step * shearSlope(zUV+step*float64(n), w, weights[n-1], eta)
			}
			loss += misfit(m, []float64{real(eta), imag(eta)}, make([]float64, 2))
		}
		return loss
	}, weights, &fd.Settings{Formula: fd.Central, Step: 1e-6})
}
